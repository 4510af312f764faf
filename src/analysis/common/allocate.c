/* How the analysis allocates. */
#include "analysis/common/allocate.h"

#include <stdarg.h>
#include <stdio.h>

char *allocate_text(struct host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = gpulap_allocate(host, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
