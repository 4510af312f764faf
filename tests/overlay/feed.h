/* Gives the overlay's test ways to deliver side work and a whole game, since the profiler's own header is C only. */
#ifndef TESTS_OVERLAY_FEED_H
#define TESTS_OVERLAY_FEED_H

#include <gpulap/sink.h>

GPULAP_API void deliver_side_work(gpulap_profiler *profiler, const gpulap_scope *scope);

/* That of pacing/player.h. */
GPULAP_API void deliver_game_with_hitch(gpulap_profiler *profiler);

#endif
