/* A game that never calls gpulap_destroy. */
#include "sinks/leaver.h"

#include "model/profiler.h"

#include <gpulap/cpu.h>
#include <gpulap/flight_recorder.h>
#include <gpulap/sinks.h>

#include <stdlib.h>

gpulap_profiler *leaver_start(const gpulap_host *host) {
    static const char *const paths[] = {"left.gpulap", "left.pftrace", "left.json", "left.csv", "left.folded"};
    gpulap_profiler *profiler;
    bool has_failed = gpulap_create_without_gpu(host, &profiler) != GPULAP_OK;
    for (size_t i = 0; i < GPULAP_COUNT_OF(paths); i++)
        has_failed |= gpulap_add_file_sink(profiler, paths[i]) != GPULAP_OK;
    const gpulap_flight_desc desc = {.path = "left.gpulap", .gpu_threshold_ns = 1};
    if (has_failed || gpulap_add_flight_recorder(profiler, &desc, NULL) != GPULAP_OK)
        abort();
    return profiler;
}

void leaver_play(gpulap_profiler *profiler) {
    static gpulap_frame_id id;
    const gpulap_scope scope = {"pass", &gpulap_no_site, .duration_ns = 10, .parent = GPULAP_NO_SCOPE};
    for (int i = 0; i < LEAVER_FRAMES; i++)
        gpulap_emit_frame(profiler, &(gpulap_frame){++id, .scopes = &scope, .scope_count = 1, .duration_ns = 10,
                                                    .queues = &(gpulap_queue_activity){.name = "q"}, .queue_count = 1});
    gpulap_name_thread(profiler, "last");
}
