/* Asks for memory ahead of its use, so that the waits for its cache lines overlap. */
#ifndef GPULAP_BASE_PREFETCH_H
#define GPULAP_BASE_PREFETCH_H

#include "base/compiler.h"

#include <stdbool.h>

static GPULAP_INLINE void gpulap_prefetch(const void *memory, size_t size_bytes, bool to_write) {
#if defined(_MSC_VER) && !defined(__clang__)
    (void)memory, (void)size_bytes, (void)to_write;
#else
    for (size_t done = 0; done < size_bytes; done += GPULAP_CACHE_LINE_BYTES) {
        const char *line = (const char *)memory + done;
        if (!to_write) {
            __builtin_prefetch(line, 0);
            continue;
        }
#ifdef __x86_64__
        __asm__("prefetchw (%0)" : : "r"(line)); /* for plain x86-64 the builtin only prefetches to read */
#else
        __builtin_prefetch(line, 1);
#endif
    }
#endif
}

#endif
