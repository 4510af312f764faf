/* The controller that keeps to the budget. */
#include "core/budget.h"

#include "base/map.h"

#include <math.h>
#include <string.h>

/* Frames rest more often while little is known, and seldom when every scope fits. */
#define ENOUGH_COMPARISONS 6
#define REST_ONE_IN_WHILE_LEARNING 2
#define REST_ONE_IN 6
#define REST_ONE_IN_WHEN_ALL_FIT 16

/* The cost surely lies below its estimate plus CAUTION standard errors, and above it less DOUBT. The second is larger,
 * since a rate that falls by chance also slows the learning that would put it right. */
#define CAUTION 1
#define DOUBT 3

/* A round quicker than this is worth only half the budget. The rest is room for stamps that cost more than the mean. */
#define QUICK_ROUND_FRAMES 24

/* Even where the frame's total alone uses up the budget, turns go on at this rate. */
#define MIN_TURNS_A_FRAME (1.0 / 16)

/* A frame's counters are read when they are next needed, long after its recorders have ended. */
#define COUNTER_SETS 8

#define MAX_REFUNDS 16

struct window {
    uint32_t first;
    uint32_t width;
};

struct rotation {
    double turns_a_frame; /* what the budget pays for */
    double credit;        /* turns that were paid for and not taken; negative after turns out of turn */
    uint32_t positions;
    double positions_a_turn; /* recorders leave some unused */
    uint32_t cursor;
    uint32_t swept;
    uint64_t plan_count;
    struct window refunds[MAX_REFUNDS];
    uint32_t refund_count;

    struct recent scope_counts; /* these two of every frame, and the rest of all but side frames */
    struct recent first_queue_uses;
    struct recent durations_ns;
    struct recent position_counts;
    struct recent turn_counts;
    double fixed_stamps; /* in a frame that rests */
    double resolves_ns;
    double stamps_a_turn;
    struct stamp_cost cost;

    struct turn_counters counters[COUNTER_SETS];
    uint32_t max_out_of_turn[COUNTER_SETS];
    _Atomic uint64_t history[GPULAP_TURN_HISTORY];
};

gpulap_result gpulap_budget_prepare(struct host *host, struct budget *budget) {
    if (budget->rotation)
        return GPULAP_OK;
    struct rotation *rotation = budget->rotation = gpulap_allocate_zeroed(host, sizeof *rotation);
    if (!rotation)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    rotation->turns_a_frame = rotation->positions_a_turn = 1;
    rotation->stamps_a_turn = 2;
    return GPULAP_OK;
}

void gpulap_budget_free(struct host *host, struct budget *budget) {
    gpulap_free(host, budget->rotation);
}

/* ---- Planning ---- */

static bool is_resting(const struct rotation *rotation) {
    const bool all_fit = rotation->turns_a_frame * rotation->positions_a_turn >= rotation->positions;
    const uint32_t one_in = rotation->cost.comparison_count < ENOUGH_COMPARISONS ? REST_ONE_IN_WHILE_LEARNING
                            : all_fit                                            ? REST_ONE_IN_WHEN_ALL_FIT
                                                                                 : REST_ONE_IN;
    return (gpulap_hash_number(gpulap_hash_number(rotation->plan_count)) >> 32) % one_in == 0;
}

static void plan_turns(struct rotation *rotation, struct plan *plan) {
    const size_t set = rotation->plan_count++ % COUNTER_SETS;
    struct turn_counters *counters = &rotation->counters[set];
    const uint32_t out_of_turn = atomic_exchange(&counters->out_of_turn, 0);
    rotation->credit -= GPULAP_MIN(out_of_turn, rotation->max_out_of_turn[set]);
    atomic_store(&counters->next_position, 0);

    double turns = 0;
    if (!is_resting(rotation)) {
        rotation->credit += rotation->turns_a_frame;
        turns = fmax(floor(rotation->credit), 0);
        rotation->credit -= turns;
    }
    plan->takes_turns = true;
    plan->counters = counters;
    plan->history = rotation->history;
    plan->positions = rotation->positions;
    plan->width = (uint32_t)lround(turns * rotation->positions_a_turn);
    plan->swept = rotation->swept;
    plan->max_out_of_turn = rotation->max_out_of_turn[set] = (uint32_t)ceil(turns / 4);
    if (plan->width && rotation->refund_count) {
        plan->first = rotation->refunds[0].first % rotation->positions;
        plan->width = rotation->refunds[0].width;
        memmove(rotation->refunds, rotation->refunds + 1, --rotation->refund_count * sizeof *rotation->refunds);
    } else if (plan->width < plan->positions) {
        plan->first = rotation->cursor % plan->positions;
        rotation->cursor = plan->first + plan->width;
    }
    rotation->swept += GPULAP_MIN(plan->width, plan->positions);
}

static bool count_down(_Atomic uint32_t *counter) {
    uint32_t left = atomic_load(counter);
    while (left && !atomic_compare_exchange_weak(counter, &left, left - 1)) {
    }
    return left != 0;
}

static struct plan plan_filters(const struct budget *budget) {
    return (struct plan){.is_selective = budget->share > 0 || budget->filters.levels || budget->filters.category_count,
                         .filters = budget->filters};
}

struct plan gpulap_budget_plan(struct budget *budget, _Atomic uint32_t *full_timing_frames) {
    budget->latest = count_down(full_timing_frames) ? (struct plan){0} : plan_filters(budget);
    if (budget->latest.is_selective && budget->share > 0)
        plan_turns(budget->rotation, &budget->latest);
    return budget->latest;
}

struct plan gpulap_budget_reusable_plan(const struct budget *budget, bool runs_once) {
    return runs_once ? budget->latest : plan_filters(budget);
}

/* ---- Learning ---- */

/* The probe of a resolve includes one stamp. */
static double resolves_ns(const struct budget *budget, const struct tally *tally) {
    return tally->resolves * fmax(budget->probe_ns[PROBE_RESOLVE] - budget->probe_ns[PROBE_STAMP], 0);
}

/* How many turns fit in a frame if a stamp costs this many standard errors more than its estimate. */
static double turns_affordable(const struct budget *budget, double budget_ns, double errors) {
    const struct rotation *rotation = budget->rotation;
    const struct estimate stamp = rotation->cost.stamp;
    const double least_ns = fmax(budget->probe_ns[PROBE_STAMP], 1e-3);
    const double fixed_ns = rotation->fixed_stamps * fmax(stamp.ns - DOUBT * stamp.error_ns, least_ns);
    const double stamp_ns = fmax(fmax(stamp.ns, 0) + errors * stamp.error_ns, least_ns);
    /* Half of what frames save by resting goes towards the resolves. */
    const double left_ns = budget_ns - fixed_ns, saved_ns = left_ns / (2 * REST_ONE_IN);
    return (left_ns - fmax(rotation->resolves_ns - saved_ns, 0)) / stamp_ns / rotation->stamps_a_turn;
}

/* Goes above one turn a frame only where that is shown to fit, and below only where one is shown not to. */
static double choose_rate(const struct budget *budget, double budget_ns) {
    const struct rotation *rotation = budget->rotation;
    if (rotation->cost.comparison_count < ENOUGH_COMPARISONS)
        return 1;
    const double most = turns_affordable(budget, budget_ns, CAUTION);
    const double surely =
        fmin(most, fmax(most / 2, rotation->positions / rotation->positions_a_turn / QUICK_ROUND_FRAMES));
    const double possibly = turns_affordable(budget, budget_ns, -DOUBT);
    /* The cost was measured at today's rate, and says little about a much higher one. */
    const double tried = 4 * gpulap_recent_max(&rotation->turn_counts) + 1;
    return fmax(fmin(surely, tried), fmax(fmin(possibly, 1), MIN_TURNS_A_FRAME));
}

/* A frame with few scopes, or with none on the first queue, does other work than the rest. Compared with them it would
 * teach nothing true. */
static bool is_side_frame(struct rotation *rotation, const struct tally *tally, const gpulap_frame *frame) {
    const bool has_first_queue = frame->scope_count && frame->scopes[0].queue == 0;
    gpulap_recent_add(&rotation->scope_counts, tally->scopes);
    gpulap_recent_add(&rotation->first_queue_uses, has_first_queue);
    if (!has_first_queue && gpulap_recent_max(&rotation->first_queue_uses) > 0)
        return true;
    return 2.0 * tally->scopes < gpulap_recent_quantile(&rotation->scope_counts, 0.75);
}

/* A later frame gets the window that this one had no use for. */
static void refund_window(struct rotation *rotation, const struct plan *plan) {
    if (!plan->width || plan->width >= plan->positions || rotation->refund_count == MAX_REFUNDS)
        return;
    rotation->refunds[rotation->refund_count++] = (struct window){plan->first, plan->width};
    rotation->swept -= plan->width;
}

static void learn_turns(struct budget *budget, struct host *host, const struct tally *tally,
                        const gpulap_frame *frame) {
    struct rotation *rotation = budget->rotation;
    gpulap_recent_add(&rotation->position_counts, tally->turn_positions);
    gpulap_recent_add(&rotation->turn_counts, tally->turns_taken);
    gpulap_recent_add(&rotation->durations_ns, (double)frame->duration_ns);
    rotation->positions = (uint32_t)gpulap_recent_max(&rotation->position_counts);
    rotation->positions_a_turn = (double)tally->turn_positions / tally->turn_candidates;
    if (!tally->turns_taken) {
        rotation->fixed_stamps = tally->stamps;
    } else {
        const double stamps_a_turn = (tally->stamps - rotation->fixed_stamps) / tally->turns_taken;
        rotation->stamps_a_turn += (fmin(fmax(stamps_a_turn, 1), 2) - rotation->stamps_a_turn) / 4;
    }
    const double budget_ns = gpulap_recent_quantile(&rotation->durations_ns, 0.5) * budget->share / (1 + budget->share);
    gpulap_stamp_cost_add(&rotation->cost,
                          (struct frame_sample){(double)frame->duration_ns, tally->stamps, !tally->turns_taken},
                          budget_ns);
    rotation->resolves_ns = resolves_ns(budget, tally);
    rotation->turns_a_frame = choose_rate(budget, budget_ns);
    if (rotation->cost.comparison_count >= ENOUGH_COMPARISONS && turns_affordable(budget, budget_ns, 0) <= 0)
        gpulap_log_warning(
            host, GPULAP_ERROR_OVER_BUDGET,
            "%.0f stamps a frame cannot sit out, and exceed the GPU budget: pin fewer scopes, resolve less "
            "often, and give GPULAP_COMMANDS_INTERIOR to buffers that are neither first nor last",
            rotation->fixed_stamps);
}

static void estimate_added_time(const struct budget *budget, const struct tally *tally, gpulap_frame *frame) {
    const struct stamp_cost *cost = budget->rotation ? &budget->rotation->cost : NULL;
    const bool is_measured =
        cost && cost->comparison_count >= ENOUGH_COMPARISONS && cost->stamp.ns > 2 * cost->stamp.error_ns;
    if (!is_measured && !budget->probes_ns[PROBE_STAMP].count) {
        frame->added_ns = GPULAP_UNKNOWN;
        return;
    }
    const double stamp_ns = is_measured ? cost->stamp.ns : budget->probe_ns[PROBE_STAMP];
    frame->added_ns = llround(tally->stamps * stamp_ns + resolves_ns(budget, tally));
    frame->added_basis = is_measured ? GPULAP_COST_COMPARED_FRAMES : GPULAP_COST_ADJACENT_STAMPS;
}

void gpulap_budget_learn(struct budget *budget, struct host *host, const struct plan *plan, const struct tally *tally,
                         const int64_t probes_ns[PROBE_NONE], gpulap_frame *frame) {
    for (int probe = 0; probe < PROBE_NONE; probe++) {
        if (probes_ns[probe] == GPULAP_UNKNOWN)
            continue;
        gpulap_recent_add(&budget->probes_ns[probe], (double)probes_ns[probe]);
        budget->probe_ns[probe] = gpulap_recent_quantile(&budget->probes_ns[probe], 0.5);
    }
    const bool learns = budget->share > 0 && !frame->is_side_work;
    if (learns && is_side_frame(budget->rotation, tally, frame))
        refund_window(budget->rotation, plan);
    else if (learns && tally->turn_candidates && frame->duration_ns != GPULAP_UNKNOWN)
        learn_turns(budget, host, tally, frame);
    estimate_added_time(budget, tally, frame);
}
