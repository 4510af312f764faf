/* Plays a made-up game whose frames are uneven into a sink, with its scopes sampled as under a GPU budget. The same
 * seed gives the same work whatever is sampled, so a run with every scope timed is the truth for the others. */
#ifndef TESTS_STATS_SAMPLED_GAME_H
#define TESTS_STATS_SAMPLED_GAME_H

#include <gpulap/sink.h>

enum game_trait {
    TRAIT_MENU = 1 << 0,        /* eight cheap frames, and then one in which every scope is 200 times as slow */
    TRAIT_HITCH = 1 << 1,       /* one pass takes 30 frames' time, once */
    TRAIT_NOISE = 1 << 2,       /* of 5 to 20%, in each scope and in the whole frame */
    TRAIT_DRIFT = 1 << 3,       /* of 30% either way */
    TRAIT_DRAW_COUNTS = 1 << 4, /* 200 draws, and up to 100 more or fewer */
    TRAIT_CULLING = 1 << 5,     /* a draw is visible with a chance of 0.7, and one is 150 times as heavy */
    TRAIT_SKIPPING = 1 << 6,    /* a pass runs in every tenth frame, and another in a third of them */
    TRAIT_SUBMITS = 1 << 7,     /* 1, 2, 4, 8 and 40 dispatches in turn */
    TRAIT_QUEUES = 1 << 8,      /* compute work runs beside the rest */
    TRAIT_SIDE_WORK = 1 << 9,   /* uploads come between frames */
    TRAIT_SPIKES = 1 << 10,     /* "particles" is 100 times as slow in 3% of the frames */
    TRAIT_OVERLAP = 1 << 11,    /* a timed draw takes half as long again */
    TRAIT_COUNT = 12
};

struct sampled_game {
    uint64_t seed;
    unsigned traits;
    uint32_t frames;
    double chance;      /* of a scope in the window that sweeps over them all, or 0 to time every scope */
    bool favours_large; /* a path's chance rises with its share of the frame, up to certainty */
};

void play_sampled_game(const struct sampled_game *game, const gpulap_sink *sink);

#endif
