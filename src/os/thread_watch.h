/* Tells whether a thread has exited. Asking needs no destructor, which could run while its data is being freed or
 * after the library is unloaded. */
#ifndef GPULAP_OS_THREAD_WATCH_H
#define GPULAP_OS_THREAD_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct thread_watch {
    uintptr_t thread;
    uint32_t process_id;
};

struct thread_watch gpulap_thread_watch_open(void);

/* False when in doubt. It costs a system call or two. */
bool gpulap_thread_has_exited(const struct thread_watch *watch);

void gpulap_thread_watch_close(struct thread_watch *watch);

#endif
