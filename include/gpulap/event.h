/* What sinks receive beside frames: CPU scopes, instants, counters and memory events. Needs no Vulkan. */
#ifndef GPULAP_EVENT_H
#define GPULAP_EVENT_H

#include <gpulap/base.h>
#include <gpulap/memory_event.h>

typedef enum gpulap_event_kind {
    GPULAP_EVENT_BEGIN, /* a CPU scope begins at `depth` on its thread */
    GPULAP_EVENT_END,   /* it ends: the same name and depth, and `value` is its duration in nanoseconds */
    GPULAP_EVENT_INSTANT,
    GPULAP_EVENT_COUNTER,     /* a sample of the process-wide counter `name`: `number`, in `unit` */
    GPULAP_EVENT_THREAD_NAME, /* the thread is called `name` from now on */
    GPULAP_EVENT_FRAME_MARK,  /* gpulap_end_frame was called; `value` is the frame's id */
    GPULAP_EVENT_FRAMES_LOST, /* `value` frames are missing; `name` says why */
    GPULAP_EVENT_EVENTS_LOST, /* `value` events are missing, so a BEGIN or an END may lack its partner; likewise */
    GPULAP_EVENT_MEMORY,      /* see `memory`; `name` is the name of its object, or "" */
    /* The log was told that data was lost or a figure is distorted. `name` is the message, the same each time, and
     * `value` how often it has occurred so far. The site's category is the gpulap_result_name of its code. It
     * belongs to no thread. */
    GPULAP_EVENT_DIAGNOSTIC,
    /* The thread was found to have exited, with `depth` scopes open. Its id may come again, for another thread. */
    GPULAP_EVENT_THREAD_EXIT,

    /* A fact about the pipelines to which tracking gave the name `name`. The site's category is one of
     * GPULAP_PIPELINE_*, or else the name of one of the compiler's statistics, and its file then names the shader.
     * `value` replaces any earlier one of that name, category and file. It belongs to no thread. */
    GPULAP_EVENT_PIPELINE,

    /* One line of a report that the GPU has hung or the device is lost. `value` is a gpulap_hang_line of hang.h, which
     * says what the other members mean. It belongs to no thread. */
    GPULAP_EVENT_HANG,

    /* The tag `name` has the site's category as its value, or is removed if that is "", in the frames whose ids are
     * `value` or more. It comes before those frames and their marks, and belongs to no thread. */
    GPULAP_EVENT_TAG
} gpulap_event_kind;

#define GPULAP_PIPELINE_CREATIONS "creations"         /* how many have been created */
#define GPULAP_PIPELINE_CREATION_TIME "creation time" /* in how many nanoseconds in all */
#define GPULAP_PIPELINE_CACHE_HITS "cache hits"       /* how many were in the program's cache, if the driver says */
#define GPULAP_PIPELINE_CODE_SIZE "code size"         /* the bytes of SPIR-V in its stages, if they are known */
#define GPULAP_PIPELINE_DEBUG_NAME "debug name"       /* the site's file is a name that the program gave to one */

typedef enum gpulap_unit {
    GPULAP_UNIT_NONE,
    GPULAP_UNIT_BYTES,
    GPULAP_UNIT_NANOSECONDS,
    GPULAP_UNIT_PERCENT
} gpulap_unit;

/* Events of one thread arrive in time order, and so do those of one ledger. */
typedef struct gpulap_event {
    int64_t time_ns;
    const char *name;        /* never null */
    const gpulap_site *site; /* category, file and line; never null */
    union {
        int64_t value;
        double number;
        const gpulap_memory_event *memory;
    } as;
    uint32_t thread_id;
    uint16_t depth;
    uint8_t kind;      /* a gpulap_event_kind */
    uint8_t unit;      /* a gpulap_unit */
    uint64_t reserved; /* zero */
} gpulap_event;

#endif
