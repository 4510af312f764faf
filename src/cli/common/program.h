/* What every command shares: exit codes, messages on stderr, and memory that cannot run out unnoticed. */
#ifndef GPULAP_CLI_PROGRAM_H
#define GPULAP_CLI_PROGRAM_H

#include "base/array.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_REGRESSION = 1,
    EXIT_TROUBLE = 2,
    /* `run` passes on the program's code, so its own are those of env and timeout. */
    EXIT_RUN_FAILED = 125,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127
};

/* The commands. `arguments` follow the command's name and end with null. */
int report_command(char **arguments);
int diff_command(char **arguments);
int convert_command(char **arguments);
int mem_command(char **arguments);
int run_command(char **arguments);

/* Write one line to stderr, free of control characters. */
GPULAP_PRINTF(1) void say_error(const char *format, ...);
GPULAP_PRINTF(1) void say_warning(const char *format, ...);
GPULAP_PRINTF(1) void say(const char *format, ...);

/* Logs through the functions above, and ends the program rather than fail to allocate. */
extern struct host program_host;

/* A new string, for release(). */
GPULAP_PRINTF(1) char *format_text(const char *format, ...);

void *allocate_zeroed(size_t count, size_t item_bytes);
void release(void *memory);

/* Appends an item that is not initialised to a GPULAP_ARRAY, and returns its address. */
#define APPEND(array) \
    ((void)gpulap_array_reserve(&program_host, array, (array)->count + 1), &(array)->items[(array)->count++])

#define RELEASE_ARRAY(array) gpulap_array_free(&program_host, array)

#endif
