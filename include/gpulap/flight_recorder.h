/* Keeps the last seconds of a timeline in fixed memory, and writes them to a file after a hitch or on request.
 * Needs no Vulkan. */
#ifndef GPULAP_FLIGHT_RECORDER_H
#define GPULAP_FLIGHT_RECORDER_H

#include <gpulap/base.h>

typedef struct gpulap_flight_recorder gpulap_flight_recorder;

typedef struct gpulap_flight_desc {
    /* As for gpulap_add_file_sink, but not "-". Each dump takes the next free number: "a.json" gives a-1.json first. */
    const char *path;
    int64_t window_ns;   /* how far back a dump reaches; default 10 s */
    size_t memory_bytes; /* default 32 MiB. The window shrinks to fit. */

    /* A hitch is a frame that takes longer than this on the GPU, or this long from the previous gpulap_end_frame.
     * Default: none is. A frame that is a second past the CPU threshold is dumped without waiting for its end. */
    int64_t gpu_threshold_ns;
    int64_t cpu_threshold_ns;
    uint32_t max_hitch_dumps;    /* so that a slow machine does not fill its disk; default 20 */
    uint32_t full_timing_frames; /* after a hitch, set the GPU budget and the filters aside for this many frames */

    /* Called on the recorder's thread when a dump has been written, or has failed, but not for one that is written as
     * the program exits. It must not call gpulap. */
    void (*on_dump)(void *user, const char *path, gpulap_result result);
    void *user;
    uint64_t reserved[4];
} gpulap_flight_desc;

/* Attaches a flight recorder, which lives until it is removed or the profiler is destroyed. `recorder` may be null.
 * Threads: any. */
GPULAP_API gpulap_result gpulap_add_flight_recorder(gpulap_profiler *profiler, const gpulap_flight_desc *desc,
                                                    gpulap_flight_recorder **recorder);

/* Asks for a dump and returns at once; gpulap_flush waits for it. Threads: any. */
GPULAP_API void gpulap_request_dump(gpulap_flight_recorder *recorder);

/* Writes a dump that is due, and frees the recorder. Returns the first error of any dump.
 * Threads: any, while no other call uses this recorder. */
GPULAP_API gpulap_result gpulap_remove_flight_recorder(gpulap_flight_recorder *recorder);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_flight_recorder(gpulap_profiler *profiler, const gpulap_flight_desc *desc,
                                                       gpulap_flight_recorder **recorder) {
    (void)profiler, (void)desc;
    if (recorder)
        *recorder = NULL;
    return GPULAP_OK;
}
#define gpulap_add_flight_recorder gpulap_off_flight_recorder
#define gpulap_request_dump(...) GPULAP_OFF_VOID(gpulap_request_dump(__VA_ARGS__))
#define gpulap_remove_flight_recorder(...) GPULAP_OFF_RESULT(gpulap_remove_flight_recorder(__VA_ARGS__))
#endif

#endif
