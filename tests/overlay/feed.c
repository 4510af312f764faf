/* Gives the overlay's test ways to deliver side work and a whole game, since the profiler's own header is C only. */
#include "feed.h"

#include "model/profiler.h"
#include "pacing/player.h"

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

static void emit_frame(void *profiler, const gpulap_frame *frame) {
    gpulap_emit_frame(profiler, frame);
}

static void emit_events(void *profiler, const gpulap_event *events, size_t count) {
    gpulap_emit_events(profiler, events, count);
}

void deliver_game_with_hitch(gpulap_profiler *profiler) {
    play_game_with_hitch((gpulap_sink){profiler, .frame = emit_frame, .events = emit_events}, &profiler->host);
}
