/* The sink interface: how frames and events leave a profiler. sinks.h has the ready-made ones. Needs no Vulkan. */
#ifndef GPULAP_SINK_H
#define GPULAP_SINK_H

#include <gpulap/event.h>
#include <gpulap/frame.h>

/* Where a timeline comes from. Texts are "" and numbers 0 for a profiler without a GPU. */
typedef struct gpulap_timeline_info {
    uint32_t process_id;
    const char *process_name;
    const char *device_name;
    uint32_t vendor_id; /* these four as in VkPhysicalDeviceProperties */
    uint32_t device_id;
    uint32_t driver_version;
    uint32_t api_version;
    int64_t start_ns;           /* when the profiler was created */
    int64_t boottime_offset_ns; /* CLOCK_BOOTTIME less our clock, to line up with a system trace; else 0 */
} gpulap_timeline_info;

/* For a sink that writes on a thread of its own. gpulap_flush calls these two in place of the sink's `flush`, so that
 * frames go on being delivered while it waits. It must live until the sink is closed. */
typedef struct gpulap_writer {
    void *user;
    /* Asks for all that the sink was given to be written, and returns at once. No other callback runs meanwhile. */
    void (*begin_flush)(void *user);
    /* Returns once that is written. The sink's `frame` and `events` may run meanwhile, on other threads. */
    gpulap_result (*await_flush)(void *user);
    bool is_safe_at_exit; /* the sink's `events` may be called after main has returned */
    uint64_t reserved[2];
} gpulap_writer;

/* A receiver of frames and events. Any callback may be null. They are called one at a time, from whichever thread
 * ends, retires or flushes, and must not call the profiler. What they are given is valid only during the call.
 * While a sink with `flush` or a writer is attached, such as a file sink, a thread of the profiler's own calls
 * every sink's `events` when no other thread has for a while, so that what led up to a hang gets out. */
typedef struct gpulap_sink {
    void *user;
    void (*start)(void *user, const gpulap_timeline_info *info); /* once, before anything else */
    void (*frame)(void *user, const gpulap_frame *frame);        /* in the order of retiring, which need not be by id */
    void (*events)(void *user, const gpulap_event *events, size_t count);
    gpulap_result (*flush)(void *user); /* returns once all that it was given is written */
    gpulap_result (*close)(void *user); /* once, last; frees `user` */
    gpulap_writer *writer;              /* null, unless the sink is flushed in two steps */
    void *reserved[4];
} gpulap_sink;

/* Names an attached sink. 0 is no sink. */
typedef uint64_t gpulap_sink_id;

/* Attaches a copy of `sink`. The profiler closes it from now on, and at once if this fails. `id` may be null.
 * Threads: any. */
GPULAP_API gpulap_result gpulap_add_sink(gpulap_profiler *profiler, const gpulap_sink *sink, gpulap_sink_id *id);

/* Detaches and closes a sink, and returns what its `close` returns. Threads: any. */
GPULAP_API gpulap_result gpulap_remove_sink(gpulap_profiler *profiler, gpulap_sink_id id);

/* Hands waiting events to the sinks and flushes each, which may wait for the disk. Returns the first error.
 * Threads: any; frames go on being delivered while it waits for a sink that has a writer. */
GPULAP_API gpulap_result gpulap_flush(gpulap_profiler *profiler);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_add_sink(gpulap_profiler *profiler, const void *sink, gpulap_sink_id *id) {
    (void)profiler, (void)sink;
    if (id)
        *id = 0;
    return GPULAP_OK;
}
static inline gpulap_result gpulap_off_close_sink(gpulap_profiler *profiler, const gpulap_sink *sink,
                                                  gpulap_sink_id *id) {
    gpulap_off_add_sink(profiler, sink, id);
    return sink && sink->close ? sink->close(sink->user) : GPULAP_OK;
}
static inline void gpulap_off_start(void *user, const gpulap_timeline_info *info) {
    (void)user, (void)info;
}
static inline void gpulap_off_frame(void *user, const gpulap_frame *frame) {
    (void)user, (void)frame;
}
static inline void gpulap_off_events(void *user, const gpulap_event *events, size_t count) {
    (void)user, (void)events, (void)count;
}
static inline gpulap_result gpulap_off_flush(void *user) {
    (void)user;
    return GPULAP_OK;
}
static inline gpulap_sink gpulap_off_sink(const void *unused) {
    const gpulap_sink idle = {
        NULL, gpulap_off_start, gpulap_off_frame, gpulap_off_events, gpulap_off_flush, gpulap_off_flush, NULL, {NULL}};
    (void)unused;
    return idle;
}
#define gpulap_add_sink gpulap_off_close_sink
#define gpulap_remove_sink(...) GPULAP_OFF_RESULT(gpulap_remove_sink(__VA_ARGS__))
#define gpulap_flush(...) GPULAP_OFF_RESULT(gpulap_flush(__VA_ARGS__))
#endif

#endif
