/* Names the scope in which the GPU hung, or in which the device was lost. Needs no Vulkan.
 *
 * A report goes to the log, to the sinks as GPULAP_EVENT_HANG, and to a callback. The automatic way and the layer need
 * none of these calls. With the explicit calls, start the watchdog and say when the device is lost:
 *
 *     gpulap_watch_for_hangs(profiler, NULL);
 *     if (vkWaitForFences(...) == VK_ERROR_DEVICE_LOST)
 *         gpulap_report_device_lost(profiler);
 *
 * Threads: every call may be made from any. */
#ifndef GPULAP_HANG_H
#define GPULAP_HANG_H

#include <gpulap/base.h>

/* The `value` of a GPULAP_EVENT_HANG, which is one line of a report. */
typedef enum gpulap_hang_line {
    /* Each of these begins a report, which takes the place of the one before. `name` sums it up in a sentence. */
    GPULAP_HANG_STUCK,       /* submitted work makes no progress */
    GPULAP_HANG_WAITING,     /* the same, but it has not begun, and waits for a semaphore or may do so */
    GPULAP_HANG_DEVICE_LOST, /* no report follows it */
    GPULAP_HANG_RECOVERED,   /* the work of the last report has moved on, so there was no hang. It has only this line */

    /* `name` is the line's text. */
    GPULAP_HANG_NOTE,    /* such as what the driver says of a fault */
    GPULAP_HANG_QUEUE,   /* the lines up to the next of these are about one queue */
    GPULAP_HANG_SUBMIT,  /* and about one submit */
    GPULAP_HANG_OMITTED, /* stands for many lines that lie far from the suspects */

    /* A scope, with its `name`, its `depth`, and the file and line of its site. Parents come before their children. */
    GPULAP_HANG_FINISHED,
    GPULAP_HANG_SUSPECT,        /* work of its own may be the cause */
    GPULAP_HANG_AROUND_SUSPECT, /* only a scope inside it is a suspect */
    GPULAP_HANG_NOT_REACHED     /* it comes after the suspects */
} gpulap_hang_line;

typedef struct gpulap_hang_options {
    /* How long submitted work may make no progress. Default: 1.5 s, and 5 s on a software driver. */
    int64_t timeout_ns;
    bool no_thread;   /* start no watchdog thread: only gpulap_check_for_hang looks for a hang */
    bool markers_off; /* write no buffer markers, and rely on timestamps */
    /* Put a barrier at each begin and end of a scope, so that there is one suspect. It slows the GPU down.
     * With the explicit calls, every render pass must then be declared with gpulap_begin_pass. */
    bool is_hunting;

    /* Gets each report as lines of text, after the log and the sinks. `kind` is one of the first four above. It runs on
     * the thread that made the report, and must call neither gpulap nor Vulkan. It may end the process: the sinks have
     * been flushed, unless another thread was in one. */
    void (*on_report)(void *user, gpulap_hang_line kind, const char *text);
    void *user;
    uint64_t reserved[4];
} gpulap_hang_options;

/* Starts the watchdog, or changes its options; null means the defaults. `markers_off` and `is_hunting` apply to command
 * buffers that begin afterwards. */
GPULAP_API gpulap_result gpulap_watch_for_hangs(gpulap_profiler *profiler, const gpulap_hang_options *options);

/* Does what the watchdog thread does, for an engine with a watchdog of its own. Call it at least four times in each
 * timeout: a longer gap counts as a quarter, since the program may have been paused. It never waits for the GPU,
 * and for the sinks only to flush them before `on_report`. */
GPULAP_API void gpulap_check_for_hang(gpulap_profiler *profiler);

/* Call when Vulkan returns VK_ERROR_DEVICE_LOST, before retiring any more frames. The report has been written, and the
 * sinks flushed, when it returns. A second call adds nothing. */
GPULAP_API void gpulap_report_device_lost(gpulap_profiler *profiler);

/* Says that a buffer or an image lies at these GPU addresses, so that a fault there can name it. `object` is its
 * handle, and `name` is copied and may be null. The addresses come from vkGetBufferDeviceAddress or
 * VK_EXT_device_address_binding_report. */
GPULAP_API void gpulap_bind_address(gpulap_profiler *profiler, uint64_t object, const char *name, uint64_t address,
                                    uint64_t size_bytes);

/* Says that the object is gone. The last 1,024 are remembered, for a fault from a use after free. */
GPULAP_API void gpulap_unbind_address(gpulap_profiler *profiler, uint64_t object);

#ifdef GPULAP_DISABLE
#define gpulap_watch_for_hangs(...) GPULAP_OFF_RESULT(gpulap_watch_for_hangs(__VA_ARGS__))
#define gpulap_check_for_hang(...) GPULAP_OFF_VOID(gpulap_check_for_hang(__VA_ARGS__))
#define gpulap_report_device_lost(...) GPULAP_OFF_VOID(gpulap_report_device_lost(__VA_ARGS__))
#define gpulap_bind_address(...) GPULAP_OFF_VOID(gpulap_bind_address(__VA_ARGS__))
#define gpulap_unbind_address(...) GPULAP_OFF_VOID(gpulap_unbind_address(__VA_ARGS__))
#endif

#endif
