/* How the analysis allocates. */
#include "analysis/common/allocate.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *format_after(struct host *host, const char *start, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t length = strlen(start), size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = gpulap_allocate(host, length + size);
    memcpy(text, start, length + 1);
    (void)vsnprintf(text + length, size, format, again);
    va_end(again);
    return text;
}

char *allocate_text(struct host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_after(host, "", format, arguments);
    va_end(arguments);
    return text;
}

void append_text(struct host *host, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *longer = format_after(host, *text, format, arguments);
    va_end(arguments);
    gpulap_free(host, *text);
    *text = longer;
}
