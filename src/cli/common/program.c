/* Messages on stderr, and the allocator of the command. */
#include "cli/common/program.h"

#include "base/text.h"
#include "cli/common/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void say_line(enum style style, const char *label, const char *format, va_list arguments) {
    char line[8192];
    (void)vsnprintf(line, sizeof line, format, arguments);
    gpulap_text_make_printable(line);
    (void)fflush(stdout);
    clear_progress();
    (void)fprintf(stderr, "gpulap: %s%s%s%s\n", paint(stderr, style), label, paint(stderr, STYLE_PLAIN), line);
}

#define SAY_VARIADIC(style, label)                 \
    do {                                           \
        va_list arguments;                         \
        va_start(arguments, format);               \
        say_line(style, label, format, arguments); \
        va_end(arguments);                         \
    } while (0)

void say_error(const char *format, ...) {
    SAY_VARIADIC(STYLE_BAD, "error: ");
}

void say_warning(const char *format, ...) {
    SAY_VARIADIC(STYLE_WARNING, "warning: ");
}

void say(const char *format, ...) {
    SAY_VARIADIC(STYLE_PLAIN, "");
}

static void *allocate_or_exit(void *user, size_t size_bytes) {
    (void)user;
    void *memory = malloc(GPULAP_MAX(size_bytes, 1));
    if (!memory) {
        say_error("out of memory");
        exit(EXIT_TROUBLE);
    }
    return memory;
}

static void free_memory(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void log_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    if (diagnostic->severity == GPULAP_SEVERITY_ERROR)
        say_error("%s%s", diagnostic->code == GPULAP_ERROR_DAMAGED ? "damaged capture: " : "", diagnostic->message);
    else
        say_warning("%s", diagnostic->message);
}

struct host program_host = {.callbacks = {.allocate = allocate_or_exit, .free = free_memory, .log = log_diagnostic}};

void *allocate_zeroed(size_t count, size_t item_bytes) {
    return gpulap_allocate_zeroed(&program_host, count * item_bytes);
}

void release(void *memory) {
    gpulap_free(&program_host, memory);
}
