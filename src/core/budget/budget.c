/* The controller that keeps to the budget. */
#include "core/budget/budget.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

/* A baseline frame samples no scope. They are frequent while little is known, and rare when every scope fits. */
#define ENOUGH_COMPARISONS 6
#define BASELINE_ONE_IN_WHILE_LEARNING 2
#define BASELINE_ONE_IN 6
#define BASELINE_ONE_IN_WHEN_ALL_FIT 16

/* The cost surely lies below its estimate plus CAUTION standard errors, and above it less DOUBT. The second is larger,
 * since a rate that falls by chance also slows the learning that would put it right. */
#define CAUTION 1
#define DOUBT 3

/* Where every scope is sampled within this many frames, half the budget is kept for stamps that cost more than most. */
#define QUICK_ROUND_FRAMES 24

/* Even where the frame's total alone uses up the budget, sampling goes on at this rate. */
#define MIN_SAMPLES_A_FRAME (1.0 / 16)

/* A frame's counters are read when they are next needed, long after its recorders have ended. */
#define COUNTER_SETS 8

#define MAX_RETRIES 16

struct sampling_window {
    uint32_t first;
    uint32_t width;
};

struct schedule {
    double samples_a_frame; /* what the budget pays for */
    double credit;          /* samples that were paid for and not taken; negative after overdue ones */
    uint32_t positions;
    double positions_a_sample; /* recorders leave some unused */
    uint32_t cursor;
    uint32_t swept;
    uint64_t plan_count;
    struct sampling_window retries[MAX_RETRIES]; /* windows that fell on atypical frames */
    uint32_t retry_count;

    /* Of every frame, to tell the typical ones. */
    struct recent scope_counts;
    struct recent first_queue_uses;

    /* Of typical frames. */
    struct recent durations_ns;
    struct recent position_counts;
    struct recent sample_counts;
    double fixed_stamps; /* in a baseline frame */
    double resolves_ns;
    double stamps_a_sample;
    struct stamp_cost cost;

    struct sampling_counters counters[COUNTER_SETS];
    uint32_t max_overdue_samples[COUNTER_SETS];
    _Atomic uint64_t history[GPULAP_SAMPLING_HISTORY];
};

/* ---- Settings ---- */

void gpulap_budget_init(struct budget *budget, struct host *host, _Atomic uint32_t *full_timing_frames) {
    budget->host = host;
    budget->full_timing_frames = full_timing_frames;
    gpulap_mutex_init(&budget->lock);
}

void gpulap_budget_free(struct budget *budget) {
    gpulap_free(budget->host, budget->schedule);
    gpulap_mutex_destroy(&budget->lock);
}

static bool has_limits(const struct budget *budget) {
    return budget->share > 0 || budget->filters.levels || !gpulap_category_filter_is_empty(&budget->filters.categories);
}

static void unlock_budget(struct budget *budget) {
    atomic_store(&budget->may_be_selective, has_limits(budget) || budget->latest.is_selective);
    gpulap_unlock(&budget->lock);
}

gpulap_result gpulap_budget_set_share(struct budget *budget, double share) {
    gpulap_lock(&budget->lock);
    if (share > 0 && !budget->schedule) {
        struct schedule *schedule = budget->schedule = gpulap_allocate_zeroed(budget->host, sizeof *schedule);
        if (schedule) {
            schedule->samples_a_frame = schedule->positions_a_sample = 1;
            schedule->stamps_a_sample = 2;
        }
    }
    const bool is_set = share <= 0 || budget->schedule;
    budget->share = is_set ? share : 0;
    unlock_budget(budget);
    return is_set ? GPULAP_OK : GPULAP_ERROR_OUT_OF_MEMORY;
}

void gpulap_budget_set_levels(struct budget *budget, uint32_t levels) {
    gpulap_lock(&budget->lock);
    budget->filters.levels = levels;
    unlock_budget(budget);
}

bool gpulap_budget_set_category(struct budget *budget, const char *category, bool on) {
    gpulap_lock(&budget->lock);
    const bool fits = gpulap_category_filter_set(&budget->filters.categories, category, on);
    unlock_budget(budget);
    return fits;
}

/* ---- Planning ---- */

static bool is_baseline_frame(const struct schedule *schedule) {
    const bool all_fit = schedule->samples_a_frame * schedule->positions_a_sample >= schedule->positions;
    const uint32_t one_in = schedule->cost.comparison_count < ENOUGH_COMPARISONS ? BASELINE_ONE_IN_WHILE_LEARNING
                            : all_fit                                            ? BASELINE_ONE_IN_WHEN_ALL_FIT
                                                                                 : BASELINE_ONE_IN;
    return (gpulap_hash_number(gpulap_hash_number(schedule->plan_count)) >> 32) % one_in == 0;
}

static void plan_sampling(struct schedule *schedule, struct plan *plan) {
    const size_t set = schedule->plan_count++ % COUNTER_SETS;
    struct sampling_counters *counters = &schedule->counters[set];
    const uint32_t overdue_samples = atomic_exchange(&counters->overdue_samples, 0);
    schedule->credit -= GPULAP_MIN(overdue_samples, schedule->max_overdue_samples[set]);
    atomic_store(&counters->next_position, 0);

    double samples = 0;
    if (!is_baseline_frame(schedule)) {
        schedule->credit += schedule->samples_a_frame;
        samples = fmax(floor(schedule->credit), 0);
        schedule->credit -= samples;
    }
    plan->is_sampled = true;
    plan->counters = counters;
    plan->history = schedule->history;
    plan->positions = schedule->positions;
    plan->width = (uint32_t)lround(samples * schedule->positions_a_sample);
    plan->swept = schedule->swept;
    plan->max_overdue_samples = schedule->max_overdue_samples[set] = (uint32_t)ceil(samples / 4);
    if (plan->width && schedule->retry_count) {
        plan->first = schedule->retries[0].first % schedule->positions;
        plan->width = schedule->retries[0].width;
        memmove(schedule->retries, schedule->retries + 1, --schedule->retry_count * sizeof *schedule->retries);
    } else if (plan->width < plan->positions) {
        plan->first = schedule->cursor % plan->positions;
        schedule->cursor = plan->first + plan->width;
    }
    schedule->swept += GPULAP_MIN(plan->width, plan->positions);
}

static bool count_down(_Atomic uint32_t *counter) {
    uint32_t left = atomic_load(counter);
    while (left && !atomic_compare_exchange_weak(counter, &left, left - 1)) {
    }
    return left != 0;
}

void gpulap_budget_plan_frame(struct budget *budget, struct plan *plan) {
    plan->is_selective = plan->is_sampled = false;
    plan->width = 0;
    const bool times_everything = count_down(budget->full_timing_frames);
    if (!atomic_load(&budget->may_be_selective))
        return;
    gpulap_lock(&budget->lock);
    *plan = (struct plan){.is_selective = !times_everything && has_limits(budget), .filters = budget->filters};
    if (plan->is_selective && budget->share > 0)
        plan_sampling(budget->schedule, plan);
    budget->latest = *plan;
    unlock_budget(budget);
}

void gpulap_budget_plan_outside_frame(struct budget *budget, bool runs_once, struct plan *plan) {
    plan->is_selective = plan->is_sampled = false;
    if (!atomic_load(&budget->may_be_selective))
        return;
    gpulap_lock(&budget->lock);
    *plan = runs_once ? budget->latest : (struct plan){.is_selective = has_limits(budget), .filters = budget->filters};
    gpulap_unlock(&budget->lock);
}

/* ---- Learning ---- */

/* The probe of a resolve includes one stamp. */
static double resolves_ns(const struct budget *budget, const struct frame_measurements *measured) {
    return measured->resolves * fmax(budget->probe_ns[PROBE_RESOLVE] - budget->probe_ns[PROBE_STAMP], 0);
}

/* How many samples fit in a frame if a stamp costs this many standard errors more than its estimate. */
static double samples_affordable(const struct budget *budget, double budget_ns, double errors) {
    const struct schedule *schedule = budget->schedule;
    const struct cost_estimate stamp = schedule->cost.stamp;
    const double least_ns = fmax(budget->probe_ns[PROBE_STAMP], 1e-3);
    const double fixed_ns = schedule->fixed_stamps * fmax(stamp.ns - DOUBT * stamp.error_ns, least_ns);
    const double stamp_ns = fmax(fmax(stamp.ns, 0) + errors * stamp.error_ns, least_ns);
    /* Half of what baseline frames save goes towards the resolves. */
    const double left_ns = budget_ns - fixed_ns, saved_ns = left_ns / (2 * BASELINE_ONE_IN);
    return (left_ns - fmax(schedule->resolves_ns - saved_ns, 0)) / stamp_ns / schedule->stamps_a_sample;
}

/* Goes above one sample a frame only where that is shown to fit, and below only where one is shown not to. */
static double choose_rate(const struct budget *budget, double budget_ns) {
    const struct schedule *schedule = budget->schedule;
    if (schedule->cost.comparison_count < ENOUGH_COMPARISONS)
        return 1;
    const double most = samples_affordable(budget, budget_ns, CAUTION);
    const double surely =
        fmin(most, fmax(most / 2, schedule->positions / schedule->positions_a_sample / QUICK_ROUND_FRAMES));
    const double possibly = samples_affordable(budget, budget_ns, -DOUBT);
    /* The cost was measured at today's rate, and says little about a much higher one. */
    const double tried = 4 * gpulap_recent_max(&schedule->sample_counts) + 1;
    return fmax(fmin(surely, tried), fmax(fmin(possibly, 1), MIN_SAMPLES_A_FRAME));
}

/* A frame with few scopes, or with none on the first queue, does other work than the rest. Compared with them it would
 * teach nothing true. */
static bool is_atypical_frame(struct schedule *schedule, const struct frame_measurements *measured,
                              const gpulap_frame *frame) {
    const bool has_first_queue = frame->scope_count && frame->scopes[0].queue == 0;
    gpulap_recent_add(&schedule->scope_counts, measured->scopes);
    gpulap_recent_add(&schedule->first_queue_uses, has_first_queue);
    if (!has_first_queue && gpulap_recent_max(&schedule->first_queue_uses) > 0)
        return true;
    return 2.0 * measured->scopes < gpulap_recent_quantile(&schedule->scope_counts, 0.75);
}

/* A later frame gets the window that this one had no use for. */
static void retry_window(struct schedule *schedule, const struct plan *plan) {
    if (!plan->width || plan->width >= plan->positions || schedule->retry_count == MAX_RETRIES)
        return;
    schedule->retries[schedule->retry_count++] = (struct sampling_window){plan->first, plan->width};
    schedule->swept -= plan->width;
}

static void learn_sampling(struct budget *budget, const struct frame_measurements *measured,
                           const gpulap_frame *frame) {
    struct schedule *schedule = budget->schedule;
    gpulap_recent_add(&schedule->position_counts, measured->sampling.positions);
    gpulap_recent_add(&schedule->sample_counts, measured->sampling.samples);
    gpulap_recent_add(&schedule->durations_ns, (double)frame->duration_ns);
    schedule->positions = (uint32_t)gpulap_recent_max(&schedule->position_counts);
    schedule->positions_a_sample = (double)measured->sampling.positions / measured->sampling.candidates;
    if (!measured->sampling.samples) {
        schedule->fixed_stamps = frame->stamp_count;
    } else {
        const double stamps_a_sample = (frame->stamp_count - schedule->fixed_stamps) / measured->sampling.samples;
        schedule->stamps_a_sample += (fmin(fmax(stamps_a_sample, 1), 2) - schedule->stamps_a_sample) / 4;
    }
    const double budget_ns = gpulap_recent_quantile(&schedule->durations_ns, 0.5) * budget->share / (1 + budget->share);
    gpulap_stamp_cost_add(
        &schedule->cost,
        (struct frame_cost){(double)frame->duration_ns, frame->stamp_count, !measured->sampling.samples}, budget_ns);
    schedule->resolves_ns = resolves_ns(budget, measured);
    schedule->samples_a_frame = choose_rate(budget, budget_ns);
    if (schedule->cost.comparison_count >= ENOUGH_COMPARISONS && samples_affordable(budget, budget_ns, 0) <= 0)
        gpulap_log_warning(
            budget->host, GPULAP_ERROR_OVER_BUDGET,
            "%.0f stamps a frame cannot sit out, and exceed the GPU budget: pin fewer scopes, resolve less "
            "often, and give GPULAP_COMMANDS_INTERIOR to buffers that are neither first nor last",
            schedule->fixed_stamps);
}

static void estimate_added_time(const struct budget *budget, const struct frame_measurements *measured,
                                gpulap_frame *frame) {
    const struct stamp_cost *cost = budget->schedule ? &budget->schedule->cost : NULL;
    const bool is_measured =
        cost && cost->comparison_count >= ENOUGH_COMPARISONS && cost->stamp.ns > 2 * cost->stamp.error_ns;
    if (!is_measured && !budget->probes_ns[PROBE_STAMP].count) {
        frame->added_ns = GPULAP_UNKNOWN;
        return;
    }
    const double stamp_ns = is_measured ? cost->stamp.ns : budget->probe_ns[PROBE_STAMP];
    frame->added_ns = llround(frame->stamp_count * stamp_ns + resolves_ns(budget, measured));
    frame->added_basis = is_measured ? GPULAP_COST_COMPARED_FRAMES : GPULAP_COST_ADJACENT_STAMPS;
}

void gpulap_budget_learn(struct budget *budget, const struct plan *plan, const struct frame_measurements *measured,
                         gpulap_frame *frame) {
    gpulap_lock(&budget->lock);
    for (int probe = 0; probe < PROBE_NONE; probe++) {
        if (measured->probes_ns[probe] == GPULAP_UNKNOWN)
            continue;
        gpulap_recent_add(&budget->probes_ns[probe], (double)measured->probes_ns[probe]);
        budget->probe_ns[probe] = gpulap_recent_quantile(&budget->probes_ns[probe], 0.5);
    }
    const bool learns = budget->share > 0 && !frame->is_side_work;
    if (learns && is_atypical_frame(budget->schedule, measured, frame))
        retry_window(budget->schedule, plan);
    else if (learns && measured->sampling.candidates && frame->duration_ns != GPULAP_UNKNOWN)
        learn_sampling(budget, measured, frame);
    estimate_added_time(budget, measured, frame);
    gpulap_unlock(&budget->lock);
}
