/* Turns a workload into the steps of one frame. */
#include "budget/workload.h"

#include <stdio.h>
#include <string.h>

#define MENU_FRAMES 8
#define DRIFT_FRAMES 2000
#define UNNUMBERED UINT32_MAX

/* Where the numbers for step.scope start. */
enum {
    SCOPE_MENU,
    SCOPE_UPLOAD,
    SCOPE_PARTICLES,
    SCOPE_REFLECTIONS,
    SCOPE_PROBES,
    FIRST_RARE_DRAW,
    FIRST_DISPATCH = FIRST_RARE_DRAW + 20,
    FIRST_PASS = FIRST_DISPATCH + 40,
    FIRST_HALF = FIRST_PASS + 50,
    FIRST_DRAW = FIRST_HALF + 100
};

struct planner {
    struct frame_plan *plan;
    const struct workload *workload;
    struct workload_size size;
    uint32_t frame;
    uint64_t random;
    double load;        /* scales all work */
    double count_scale; /* scales the number of draws */
};

/* From 0 to 1. */
static double fraction_of(uint64_t number) {
    return (double)(hash_number(hash_number(number)) >> 11) / 0x1p53;
}

static double roll(struct planner *planner) {
    return fraction_of(planner->random++);
}

static double vary(struct planner *planner, double share) {
    return 1 + share * (2 * roll(planner) - 1);
}

static struct step *add_step(struct planner *planner, enum step_kind kind) {
    struct step *step = array_push(&planner->plan->steps);
    *step = (struct step){.kind = kind};
    return step;
}

static void begin_scope(struct planner *planner, uint32_t scope, const char *name, uint32_t number) {
    struct step *step = add_step(planner, STEP_BEGIN_SCOPE);
    step->scope = scope;
    if (number == UNNUMBERED)
        memcpy(step->name, name, strlen(name) + 1);
    else
        (void)snprintf(step->name, sizeof step->name, "%s %u", name, number % WORKLOAD_MAX_SCOPES);
}

/* A weight of 1 is an average draw. */
static void add_work(struct planner *planner, double weight) {
    const double scale = planner->load * vary(planner, planner->workload->draw_noise);
    const uint32_t work_ns = (uint32_t)(planner->size.draw_ns * weight * scale);
    add_step(planner, STEP_WORK)->work_ns = work_ns;
    planner->plan->work_ns += work_ns;
}

static void add_leaf(struct planner *planner, uint32_t scope, const char *name, uint32_t number, double weight) {
    begin_scope(planner, scope, name, number);
    add_work(planner, weight);
    add_step(planner, STEP_END_SCOPE);
}

static uint32_t count_groups(const struct workload *workload) {
    return MAX(1, MAX(workload->passes, workload->buffers));
}

/* Most draws weigh from 0.4 to 1.4, and every 25th is a large one. */
static void add_draws(struct planner *planner, uint32_t group, uint32_t first, uint32_t end) {
    const struct workload *workload = planner->workload;
    const double drift = 1 + (group % 2 ? -1 : 1) * workload->drift * MIN(planner->frame, DRIFT_FRAMES) / DRIFT_FRAMES;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t draw = i * count_groups(workload) + group;
        const double weight = workload->has_heavy_draw && draw == 3 ? 150
                              : draw % 25 == 12                     ? 3.4
                                                                    : 0.4 + fraction_of(draw + 1);
        if (roll(planner) >= workload->culled)
            add_leaf(planner, FIRST_DRAW + draw, "draw", workload->has_distinct_names ? draw : UNNUMBERED,
                     weight * drift);
    }
}

static void add_render_pass(struct planner *planner, uint32_t group, uint32_t draws) {
    add_work(planner, 1);
    add_step(planner, STEP_BEGIN_RENDER_PASS);
    for (uint32_t half = 0; half < 2; half++) {
        add_step(planner, STEP_BEGIN_BUFFER);
        begin_scope(planner, FIRST_HALF + 2 * group + half, half ? "transparent" : "opaque", UNNUMBERED);
        add_draws(planner, group, half * draws / 2, (half + 1) * draws / 2);
        add_step(planner, STEP_END_SCOPE);
        add_step(planner, STEP_END_BUFFER);
    }
    add_step(planner, STEP_END_RENDER_PASS);
}

/* The draws of one pass, or of one buffer if there are no passes. */
static void add_group(struct planner *planner, uint32_t group) {
    const struct workload *workload = planner->workload;
    const uint32_t draws = (uint32_t)(planner->count_scale * planner->size.draws / count_groups(workload) + 0.5);
    if (workload->passes)
        begin_scope(planner, FIRST_PASS + group, "pass", group);
    if (workload->has_secondaries)
        add_render_pass(planner, group, draws);
    else
        add_draws(planner, group, 0, draws);
    if (workload->passes)
        add_step(planner, STEP_END_SCOPE);
    if (workload->has_secondaries)
        add_work(planner, 0.5); /* in no scope */
}

static void add_rare_pass(struct planner *planner, uint32_t scope, const char *name, double draw_weight) {
    begin_scope(planner, scope, name, UNNUMBERED);
    for (uint32_t i = 0; i < 10; i++)
        add_leaf(planner, FIRST_RARE_DRAW + 10 * (scope - SCOPE_REFLECTIONS) + i, "draw", UNNUMBERED, draw_weight);
    add_step(planner, STEP_END_SCOPE);
}

/* What runs in the middle of some frames. */
static void add_occasional_scopes(struct planner *planner) {
    const struct workload *workload = planner->workload;
    if (workload->opening == OPENING_NEW_SCOPES && planner->frame == MENU_FRAMES)
        add_leaf(planner, SCOPE_UPLOAD, "upload", UNNUMBERED, 100.0 * planner->size.draws);
    if (workload->has_rare_passes && planner->frame % 2 == 0)
        add_rare_pass(planner, SCOPE_REFLECTIONS, "reflections", 2);
    if (workload->has_rare_passes && planner->frame % 10 == 3)
        add_rare_pass(planner, SCOPE_PROBES, "probes", 4);
    if (workload->has_spikes)
        add_leaf(planner, SCOPE_PARTICLES, "particles", UNNUMBERED, roll(planner) < 0.03 ? 100 : 1);
}

static void begin_primary(struct planner *planner, bool begins_submit) {
    if (begins_submit)
        add_step(planner, STEP_BEGIN_SUBMIT);
    add_step(planner, STEP_BEGIN_BUFFER);
    planner->plan->submit_count += begins_submit;
    planner->plan->primary_count++;
}

static void end_primary(struct planner *planner, bool ends_submit) {
    add_step(planner, STEP_END_BUFFER);
    if (ends_submit)
        add_step(planner, STEP_END_SUBMIT);
}

static void add_game(struct planner *planner) {
    const struct workload *workload = planner->workload;
    const uint32_t groups = count_groups(workload);
    const uint32_t per_buffer = groups / MAX(workload->buffers, 1), per_submit = groups / MAX(workload->submits, 1);
    for (uint32_t group = 0; group < groups; group++) {
        if (group % per_buffer == 0)
            begin_primary(planner, group % per_submit == 0);
        if (group == groups / 2)
            add_occasional_scopes(planner);
        add_group(planner, group);
        if ((group + 1) % per_buffer == 0)
            end_primary(planner, (group + 1) % per_submit == 0);
    }
}

static void add_unlike_submit(struct planner *planner) {
    static const uint32_t counts[] = {1, 2, 4, 8, 40};
    begin_primary(planner, true);
    for (uint32_t i = 0; i < counts[planner->frame % COUNT_OF(counts)]; i++)
        add_leaf(planner, FIRST_DISPATCH + i, "dispatch", UNNUMBERED, planner->workload->has_no_draws ? 5 : 1);
    end_primary(planner, true);
}

void plan_frame(struct frame_plan *plan, const struct workload *workload, struct workload_size size, uint64_t seed,
                uint32_t frame) {
    struct planner planner = {plan, workload, size, frame, .random = hash_number(hash_number(seed + 1) + frame)};
    *plan = (struct frame_plan){.steps = plan->steps};
    plan->steps.count = 0;
    planner.load = vary(&planner, workload->frame_noise);
    planner.count_scale = vary(&planner, workload->count_noise);
    if (workload->opening == OPENING_SAME_SCOPES && frame <= MENU_FRAMES)
        planner.load *= frame < MENU_FRAMES ? 0.05 : 100;
    if (workload->opening == OPENING_NEW_SCOPES && frame < MENU_FRAMES) {
        begin_primary(&planner, true);
        add_leaf(&planner, SCOPE_MENU, "menu", UNNUMBERED, 0.05 * size.draws);
        end_primary(&planner, true);
        return;
    }
    if (!workload->has_no_draws)
        add_game(&planner);
    if (workload->has_unlike_submit)
        add_unlike_submit(&planner);
}
