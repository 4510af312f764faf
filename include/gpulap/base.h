/* What every part of gpulap shares: results, diagnostics, the allocator, the clock and the profiler's lifetime.
 * Needs no Vulkan.
 *
 * Conventions of all the headers:
 * - A zero field in a struct that you fill in means its default. Leave `reserved` zero: later versions grow into it.
 * - A null profiler or recorder is valid and does nothing, so a failed gpulap_create needs no special path.
 * - Times are integer nanoseconds on the clock of gpulap_now_ns. Text is UTF-8.
 * - Later versions add values to enumerations, so allow for ones that you do not know.
 * - Macros that only serve other macros, such as GPULAP_OFF_* and GPULAP_AT_SITE, may change: do not use them.
 * - Define GPULAP_DISABLE to compile every call away. Arguments are then type-checked but not evaluated, except by
 *   calls that have something to give back, such as gpulap_create and gpulap_result_name. */
#ifndef GPULAP_BASE_H
#define GPULAP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPULAP_VERSION "0.2.0"

#if defined(GPULAP_SHARED) && defined(_WIN32) && defined(GPULAP_BUILDING)
#define GPULAP_LINKAGE __declspec(dllexport)
#elif defined(GPULAP_SHARED) && defined(_WIN32)
#define GPULAP_LINKAGE __declspec(dllimport)
#elif defined(GPULAP_SHARED)
#define GPULAP_LINKAGE __attribute__((visibility("default")))
#else
#define GPULAP_LINKAGE
#endif

#ifdef __cplusplus
#define GPULAP_API extern "C" GPULAP_LINKAGE
#else
#define GPULAP_API GPULAP_LINKAGE
#endif

/* Stands in a time, size or count that is not known. Zero always means zero. */
#define GPULAP_UNKNOWN (-1)

/* The longest name in bytes, without its terminator. A longer one is cut, with GPULAP_ERROR_NAME_LIMIT. */
#define GPULAP_MAX_NAME_BYTES 1024

/* What a call returns, and the code of a diagnostic. */
typedef enum gpulap_result {
    GPULAP_OK = 0,
    GPULAP_ERROR_INVALID_ARGUMENT,  /* the message names the argument or field */
    GPULAP_ERROR_OUT_OF_MEMORY,     /* the host allocator returned null */
    GPULAP_ERROR_UNSUPPORTED,       /* the device or platform cannot do it */
    GPULAP_ERROR_VULKAN,            /* a Vulkan call failed; the message names it */
    GPULAP_ERROR_DEVICE_LOST,       /* timing has stopped for good */
    GPULAP_ERROR_NO_TIMESTAMPS,     /* the queue family or device cannot tell the time */
    GPULAP_ERROR_NEEDS_RESET,       /* queries cannot be reset; the message says what to enable or call */
    GPULAP_ERROR_POOL_LIMIT,        /* the driver cannot be trusted with more query pools */
    GPULAP_ERROR_RING_FULL,         /* a frame was skipped */
    GPULAP_ERROR_STALE_FRAME,       /* the frame id is unknown, ended or retired */
    GPULAP_ERROR_FRAME_NOT_RETIRED, /* a frame has been pending for hundreds of frames */
    GPULAP_ERROR_RECORDER_LEFT_OPEN,
    GPULAP_ERROR_SCOPE_LEFT_OPEN,
    GPULAP_ERROR_EXTRA_END,
    GPULAP_ERROR_SIMULTANEOUS_USE, /* one recording runs twice at once, so its stamps would collide */
    GPULAP_ERROR_SCOPE_LIMIT,
    GPULAP_ERROR_DEPTH_LIMIT,
    GPULAP_ERROR_NAME_LIMIT,
    GPULAP_ERROR_IMPLAUSIBLE_TIME, /* the driver returned a time that cannot be right */
    GPULAP_ERROR_CLOCK_MISMATCH,   /* calibration disagrees with the queries, so alignment is approximate */
    GPULAP_ERROR_FILE,             /* the message names the file and the cause */
    GPULAP_ERROR_UNKNOWN_FORMAT,   /* an extension or a file's content is not a format that gpulap knows */
    GPULAP_ERROR_NEWER_VERSION,    /* a capture comes from a later gpulap */
    GPULAP_ERROR_DAMAGED,          /* a capture fails its checks */
    GPULAP_ERROR_TRUNCATED,        /* a capture ends early; what came before was read */
    GPULAP_ERROR_BUFFER_FULL,      /* a bounded buffer filled, and frames or events were skipped */
    GPULAP_ERROR_UNKNOWN_ALLOCATION,
    GPULAP_ERROR_UNKNOWN_DRIVER,
    GPULAP_ERROR_OVER_BUDGET,       /* stamps that cannot sit out exceed the GPU budget */
    GPULAP_ERROR_FILE_IN_USE,       /* another sink, in any process, is writing the file, which is left as it is */
    GPULAP_ERROR_RETIRED_TOO_SOON,  /* a frame was retired before its fence */
    GPULAP_ERROR_QUERY_NOT_ALLOWED, /* a scope has no time or counts, since Vulkan allows no query at its place */
    GPULAP_ERROR_NOT_INTERCEPTED,   /* gpulap did not see a device or a swapchain being created */
    GPULAP_ERROR_HANG,              /* a line of a report on a hang or a lost device; see hang.h */
    GPULAP_RESULT_MAX_ENUM = 0x7fffffff
} gpulap_result;

typedef enum gpulap_severity {
    GPULAP_SEVERITY_WARNING, /* something was left out for a reason outside your code */
    GPULAP_SEVERITY_ERROR    /* a call failed, or gpulap was used wrongly */
} gpulap_severity;

typedef struct gpulap_diagnostic {
    gpulap_result code;
    gpulap_severity severity;
    const char *message; /* one line, free of control characters, valid during the callback */
    uint64_t count;      /* how often it has occurred. A message that can recur is logged 3 times, then at 10, 100... */
} gpulap_diagnostic;

/* Services of the program around gpulap. They are called from any thread, and must not call gpulap. */
typedef struct gpulap_host {
    void *(*allocate)(void *user, size_t size_bytes); /* as malloc; give both this and `free`, or neither */
    void (*free)(void *user, void *memory);
    void (*log)(void *user, const gpulap_diagnostic *diagnostic); /* default: stderr */
    void *user;
    void *reserved[2];
} gpulap_host;

/* A place in the code that begins scopes. The macros make one; it must live until its scopes are delivered. */
typedef struct gpulap_site {
    const char *name;     /* "" where the name is made at run time */
    const char *category; /* "" for none */
    const char *file;     /* "" when unknown */
    uint32_t line;
    uint32_t flags; /* GPULAP_SITE_* */
} gpulap_site;

#define GPULAP_SITE_PINNED 1u /* timed in every frame, whatever the budget and the filters */

/* Initialises a gpulap_site for this line. Both texts are literals; an overlong name does not compile. */
#define GPULAP_SITE(name, category, flags)                                                                           \
    {                                                                                                                \
        "" name, "" category, __FILE__, __LINE__ * sizeof(char[sizeof(name) <= GPULAP_MAX_NAME_BYTES + 1 ? 1 : -1]), \
            flags                                                                                                    \
    }

/* One timeline of GPU scopes, CPU events and memory, with its sinks. Profilers share nothing with each other. */
typedef struct gpulap_profiler gpulap_profiler;

/* Creates a profiler for CPU events and memory alone; gpulap_create in gpulap.h makes one that times a GPU too.
 * `host` may be null. On failure *profiler is null. */
GPULAP_API gpulap_result gpulap_create_without_gpu(const gpulap_host *host, gpulap_profiler **profiler);

/* Delivers what is pending, closes the sinks and frees the profiler. Its GPU work must be finished or abandoned.
 * Returns the first error of a sink. Threads: no other call on this profiler may be running. */
GPULAP_API gpulap_result gpulap_destroy(gpulap_profiler *profiler);

/* The clock of every time that gpulap gives: CLOCK_MONOTONIC, or QueryPerformanceCounter on Windows. */
GPULAP_API int64_t gpulap_now_ns(void);

/* A result as a few lower-case words, such as "out of memory". */
GPULAP_API const char *gpulap_result_name(gpulap_result result);

#ifdef GPULAP_DISABLE
/* These pass a value through a function, so that a call whose result goes unused raises no warning. */
static inline gpulap_result gpulap_off_result(gpulap_result result) {
    return result;
}
static inline uint64_t gpulap_off_number(uint64_t number) {
    return number;
}
static inline gpulap_result gpulap_off_create(const void *desc, gpulap_profiler **profiler) {
    (void)desc;
    if (!profiler)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *profiler = NULL;
    return GPULAP_OK;
}
/* Names the results that a disabled call gives by itself. */
static inline const char *gpulap_off_result_name(gpulap_result result) {
    return result == GPULAP_OK                       ? "ok"
           : result == GPULAP_ERROR_INVALID_ARGUMENT ? "invalid argument"
           : result == GPULAP_ERROR_UNSUPPORTED      ? "unsupported"
                                                     : "error";
}
#define GPULAP_OFF_VOID(call) (0 ? (void)(call) : (void)0)
#define GPULAP_OFF_RESULT(call) gpulap_off_result(0 ? (call) : GPULAP_OK)
#define GPULAP_OFF_NUMBER(call) gpulap_off_number(0 ? (uint64_t)(call) : 0)
#define GPULAP_OFF_POINTER(call) ((void)0, 0 ? (call) : NULL)

#define gpulap_create_without_gpu gpulap_off_create
#define gpulap_destroy(...) GPULAP_OFF_RESULT(gpulap_destroy(__VA_ARGS__))
#define gpulap_now_ns() ((int64_t)0)
#define gpulap_result_name gpulap_off_result_name
#endif

#endif
