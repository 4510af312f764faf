/* The compiler extensions that the library uses, and a few macros that C lacks. */
#ifndef GPULAP_BASE_COMPILER_H
#define GPULAP_BASE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)
#define GPULAP_LIKELY(condition) (condition)
#define GPULAP_UNLIKELY(condition) (condition)
#define GPULAP_NOINLINE __declspec(noinline)
#define GPULAP_INLINE __forceinline
#define GPULAP_THREAD_LOCAL __declspec(thread)
#define GPULAP_PRINTF(format_index)
#else
#define GPULAP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define GPULAP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define GPULAP_NOINLINE __attribute__((noinline))
#define GPULAP_INLINE inline __attribute__((always_inline))
#define GPULAP_THREAD_LOCAL _Thread_local
#ifdef __MINGW32__
#define GPULAP_PRINTF(format_index) __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#else
#define GPULAP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#endif
#endif

#define GPULAP_CACHE_LINE_BYTES 64
#define GPULAP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GPULAP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GPULAP_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
