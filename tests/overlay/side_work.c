/* Gives the overlay's test a way to deliver side work, since the profiler's own header is C only. */
#include "side_work.h"

#include "model/profiler.h"

void deliver_side_work(gpulap_profiler *profiler, const gpulap_scope *scope) {
    static const gpulap_queue_activity queue = {.name = "graphics"};
    const gpulap_frame frame = {.scopes = scope,
                                .scope_count = 1,
                                .queues = &queue,
                                .queue_count = 1,
                                .duration_ns = scope->duration_ns,
                                .is_side_work = true};
    gpulap_emit_frame(profiler, &frame);
}
