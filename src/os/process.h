/* Who is running: the process and the thread, as the operating system knows them. */
#ifndef GPULAP_OS_PROCESS_H
#define GPULAP_OS_PROCESS_H

#include <stddef.h>
#include <stdint.h>

uint32_t gpulap_process_id(void);
uint32_t gpulap_thread_id(void);

/* The program's file name, without its folder. */
void gpulap_process_name(char *name, size_t size);

#endif
