/* Plays planned frames on the mock, as an engine with frames in flight does. */
#ifndef TESTS_BUDGET_PLAYER_H
#define TESTS_BUDGET_PLAYER_H

#include "budget/workload.h"
#include "track/app.h"

#define FRAMES_IN_FLIGHT 3

enum way {
    WAY_EXPLICIT,
    WAY_AUTOMATIC,
    WAY_LAYER, /* debug labels, and a scope for each submit and render pass */
    WAY_COUNT
};

/* Creates the fixture's device and profiler. */
struct player *player_open(struct fixture *fixture, enum way way, float budget_percent);

/* Waits for the frame that last used this one's command buffers, and then records and submits it. */
void player_play(struct player *player, const struct frame_plan *plan);

/* Waits for every frame, and destroys the profiler. */
void player_close(struct player *player);

#endif
