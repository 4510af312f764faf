/* Seeded frames that are as uneven as a game's, as lists of steps. The tests play them on the mock, and the benchmark
 * on a GPU. */
#ifndef TESTS_BUDGET_WORKLOAD_H
#define TESTS_BUDGET_WORKLOAD_H

#include "support/array.h"
#include "support/basics.h"

#include <stdbool.h>

/* What comes before the game: eight cheap frames, and then one that takes as long as a hundred. */
enum opening {
    OPENING_NONE,
    OPENING_SAME_SCOPES, /* the game's own scopes are cheap, and then slow */
    OPENING_NEW_SCOPES   /* "menu" and then "upload" run, and never again */
};

/* Zero is a steady frame of draws that share one name, in one command buffer. */
struct workload {
    const char *name;
    uint32_t passes;  /* scopes that share out the draws */
    uint32_t buffers; /* primaries, which share out the passes, or the draws if there are none */
    uint32_t submits;
    bool has_secondaries; /* each pass is a render pass with two, and has work of its own */
    bool has_distinct_names;

    enum opening opening;
    double frame_noise;     /* a frame's work is up to this share more or less */
    double draw_noise;      /* and so is each draw's, independently */
    double drift;           /* by the 2,000th frame, alternate passes have gained or lost this share */
    double count_noise;     /* a frame has up to this share more or fewer draws */
    double culled;          /* the chance that a draw is left out */
    bool has_heavy_draw;    /* one is 150 times as heavy as the average */
    bool has_spikes;        /* "particles" is 100 times slower in 3% of frames */
    bool has_rare_passes;   /* one runs every other frame, and one every tenth */
    bool has_unlike_submit; /* a further submit has 1, 2, 4, 8 and 40 dispatches in turn */
    bool has_no_draws;      /* that submit is the whole frame, and its dispatches are five times as long */
};

struct workload_size {
    uint32_t draws;
    uint32_t draw_ns; /* on average */
};

enum step_kind {
    STEP_BEGIN_SUBMIT,
    STEP_END_SUBMIT,
    STEP_BEGIN_BUFFER, /* a secondary, if it is in a render pass */
    STEP_END_BUFFER,
    STEP_BEGIN_RENDER_PASS,
    STEP_END_RENDER_PASS,
    STEP_BEGIN_SCOPE,
    STEP_END_SCOPE,
    STEP_WORK
};

#define WORKLOAD_MAX_SCOPES 2048
#define WORKLOAD_MAX_BUFFERS 256

struct step {
    enum step_kind kind;
    uint32_t work_ns;
    uint32_t scope; /* below WORKLOAD_MAX_SCOPES. It tells a scope from its namesakes, from frame to frame. */
    char name[20];
};

struct frame_plan {
    ARRAY(struct step) steps;
    uint32_t primary_count;
    uint32_t submit_count;
    uint64_t work_ns;
};

/* Replaces what `plan` holds. The same arguments give the same frame. Frames are numbered from 0. */
void plan_frame(struct frame_plan *plan, const struct workload *workload, struct workload_size size, uint64_t seed,
                uint32_t frame);

#endif
