/* What every command shares: exit codes, messages on stderr, and memory that cannot run out unnoticed. */
#ifndef GPULAP_CLI_PROGRAM_H
#define GPULAP_CLI_PROGRAM_H

#include "analysis/common/allocate.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_REGRESSION = 1,
    EXIT_TROUBLE = 2,
    /* `run` passes on the program's code, so its own are those of env and timeout. */
    EXIT_RUN_FAILED = 125,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127
};

/* Write one line to stderr, free of control characters. */
GPULAP_PRINTF(1) void say_error(const char *format, ...);
GPULAP_PRINTF(1) void say_warning(const char *format, ...);
GPULAP_PRINTF(1) void say(const char *format, ...);

/* Logs through the functions above, and ends the program rather than fail to allocate. */
extern struct host program_host;

/* The following use that host. A text or an allocation is for release(). */
#define format_text(...) allocate_text(&program_host, __VA_ARGS__)
#define APPEND(array) APPEND_TO(&program_host, array)
#define RELEASE_ARRAY(array) gpulap_array_free(&program_host, array)

void *allocate_zeroed(size_t count, size_t item_bytes);
void release(void *memory);

#endif
