/* The controller that keeps to the budget.
 *
 * Each retired frame says what rate would have met the budget in it: the width of its window, plus what it
 * left unspent. The next rate is a running mean of those. So it holds for the mean over uneven frames, whatever else is
 * sampled, and however many frames are in flight. */
#include "core/budget/schedule.h"

#include "model/tree.h"

#include <math.h>

/* The rest of the budget is room for error in the cost. While that is being learnt, it has a margin of its own. Where a
 * round of the window is quick, less is enough. */
#define LEARNING_SPENT_SHARE 0.88
#define MOST_SPENT_SHARE 0.82
#define LEAST_SPENT_SHARE 0.64
#define QUICK_ROUND_FRAMES 48

/* Of the budget, for the stamps of batches that may sit out. */
#define BATCH_SHARE 0.25

/* The frames that running means are over. */
#define MEAN_FRAMES 32
#define QUICK_FRAMES 8
#define NEW_COST_RATIO 1.5

/* Even where the frame's total alone uses up the budget, this many scopes a frame are sampled. */
#define MIN_RATE (1.0 / 16)

/* Overspending takes the rate this far below zero at most, so that sampling soon starts again when it ends. */
#define MAX_DEBT_RATE 4

/* Important paths together get at most this many samples for each of the window's. */
#define BOOSTED_SAMPLES 0.3
#define FIRST_BOOST 0.1
#define MIN_BOOST 1e-4
#define MAX_BOOST 2.0 /* gives a mean to about 1.5% in 2,000 frames */
#define PATH_MEMORY_FRAMES 2000.0
#define SMALL_PATH_SHARE 0.01
#define MAX_PATH_IMPORTANCE 4.0 /* of all its calls, so that one wild path leaves samples for the others */

/* A path that is new may never run again, so one frame may time this many at the cost of later frames. */
#define MAX_NEW_SAMPLES 48

/* Overdue scopes get at most this many samples for each of the window's, and can save up a few. */
#define OVERDUE_SAMPLES 0.5
#define SAVED_OVERDUE_SAMPLES 6

/* A window costs one stamp more than it has scopes. So at a low rate some frames have none, and the others a wider
 * one: as wide as this many frames pay for, within these limits. */
#define SAVING_FRAMES 3
#define MIN_WIDTH 4
#define ECONOMICAL_WIDTH 8

#define MAX_SPAN_LENGTH 64
#define MAX_SPAN_TRIES 6 /* frames in which the second of a pair may find its start */
#define MAX_FRAMES_BETWEEN_SPANS 256

/* The rate is at least 1 for so many frames, if spans may yet show that the budget can pay for that. */
#define MAX_HURRIED_FRAMES 64

/* A frame's counters are used again long after its recorders have ended. */
#define COUNTER_SETS 8

/* What retired frames have shown of a sampled_path. */
struct path_history {
    uint32_t key;
    float calls;             /* that its samples stand for, up to a limit */
    float mean, mean_square; /* of their shares of the frame */
};

struct schedule {
    struct host *host;
    double share;         /* the budget of the last plan */
    double rate;          /* the window's mean width */
    double rate_cost_ns;  /* a sample's, when that mean began */
    uint32_t rate_frames; /* since then */
    double boost;
    double path_count; /* in a frame; a running mean */
    uint32_t plan_count;
    uint32_t retired_count;
    struct recent position_counts;
    uint32_t cursor, round;
    uint32_t swept;
    struct plan last;
    double new_credit, overdue_credit; /* in samples */

    struct recent paces_ns; /* frames' times for each scope */
    struct recent stamp_counts;
    double allowed_ns, spent_ns, fixed_ns; /* running means; the last is of stamps that cannot sit out */
    uint32_t frames_over;                  /* in a row, with next to nothing sampled */

    uint32_t hurried_frames;
    uint32_t pair;                 /* the number of the plan of its first span */
    uint32_t pair_tries;           /* that are left for its second */
    struct span_sample first_span; /* of the pair that retired last */
    double first_span_pace_ns;

    struct sampling_counters counters[COUNTER_SETS];
    struct sampled_paths paths;
    struct path_history histories[GPULAP_SAMPLED_PATHS];
};

struct schedule *gpulap_schedule_create(struct host *host) {
    struct schedule *schedule = gpulap_allocate_zeroed(host, sizeof *schedule);
    if (schedule) {
        schedule->host = host;
        schedule->rate = schedule->rate_cost_ns = 1;
        schedule->boost = FIRST_BOOST;
        schedule->new_credit = MAX_NEW_SAMPLES;
    }
    return schedule;
}

/* ---- Planning ---- */

/* The last frame has mostly been recorded by now, so its counters say more than the frames that have retired. */
static void review_last_plan(struct schedule *schedule) {
    const struct plan *last = &schedule->last;
    const uint32_t positions = last->counters ? atomic_load(&last->counters->next_position) : 0;
    if (!positions)
        return;
    gpulap_recent_add(&schedule->position_counts, positions);
    const uint32_t taken = GPULAP_MIN(atomic_load(&last->counters->overdue_samples), last->max_new_samples);
    const uint32_t overdue = GPULAP_MIN(taken, last->max_overdue_samples);
    schedule->overdue_credit -= overdue;
    schedule->new_credit -= taken - overdue;
    /* A frame with few scopes, such as an upload between others, must not use up the window that they are to have. */
    if (positions <= last->positions / 8) {
        schedule->cursor = last->first;
        schedule->round = last->round;
        schedule->swept = last->swept;
    }
}

static double sample_cost_ns(const struct stamp_cost *cost) {
    return fmax(gpulap_safe_cost_ns(cost, (struct stamp_counts){2, 1}), 1e-3);
}

static double least_rate(struct schedule *schedule, const struct stamp_cost *cost) {
    const bool is_known = cost->comparison_count >= GPULAP_MIN_COMPARISONS;
    const bool hurries = !is_known && schedule->hurried_frames < MAX_HURRIED_FRAMES &&
                         gpulap_recent_quantile(&schedule->stamp_counts, 0) * cost->stamp_ns < schedule->allowed_ns;
    schedule->hurried_frames = is_known ? 0 : schedule->hurried_frames + hurries;
    return hurries ? 1 : MIN_RATE;
}

static void plan_window(struct schedule *schedule, struct plan *plan) {
    const double rate = fmin(plan->rate, plan->positions);
    const double least_width = fmin(fmax(fmin(SAVING_FRAMES * rate, ECONOMICAL_WIDTH), MIN_WIDTH), plan->positions);
    const double width = fmax(rate, least_width);
    plan->chance = (float)(rate / plan->positions);
    if (gpulap_sampling_phase(plan->number) * width < rate)
        plan->width = (uint32_t)(width + gpulap_sampling_random(plan->number, UINT32_MAX));
    schedule->round += schedule->cursor >= plan->positions;
    plan->round = schedule->round;
    plan->first = schedule->cursor % plan->positions;
    plan->swept = schedule->swept;
    schedule->cursor = plan->first + plan->width;
    schedule->swept += plan->width;
}

/* A pair costs about as much as two samples. So pairs take about a quarter of the rate, and little once they have
 * shown the cost. At a low rate each window has one, since a cost that is too high may be what keeps the rate low. */
static double frames_between_pairs(const struct plan *plan, const struct stamp_cost *cost) {
    if (cost->comparison_count < GPULAP_MIN_COMPARISONS)
        return 0;
    const bool is_needed = gpulap_needs_comparisons(cost);
    if (plan->chance >= 1) /* scopes have to sit out for it */
        return is_needed ? 8 : 64;
    return is_needed ? fmin(8 / (double)plan->rate, 8) : fmin(64 / (double)plan->rate, MAX_FRAMES_BETWEEN_SPANS);
}

/* Whether the pair's second span is still wanted: the first was or may yet be recorded, and no second as long. */
static bool awaits_second_span(const struct schedule *schedule, const struct sampling_counters *first) {
    const struct plan *last = &schedule->last;
    const bool has_no_first = atomic_load(&first->next_position) && !atomic_load(&first->span_start);
    const bool has_second = last->span.start && atomic_load(&last->counters->span_length) == last->span.length;
    return schedule->pair_tries && !has_no_first && !has_second;
}

static struct span_plan plan_span(struct schedule *schedule, const struct stamp_cost *cost, const struct plan *plan) {
    const struct sampling_counters *first = &schedule->counters[schedule->pair % COUNTER_SETS];
    if (awaits_second_span(schedule, first)) {
        schedule->pair_tries--;
        const uint32_t length = atomic_load(&first->span_length);
        return (struct span_plan){length, 0, length ? atomic_load(&first->span_start) : 0, (uint16_t)schedule->pair};
    }
    schedule->pair_tries = 0;
    if (plan->width < 2 || plan->number - schedule->pair < frames_between_pairs(plan, cost))
        return (struct span_plan){0};
    const uint32_t length = GPULAP_MIN(GPULAP_MIN(plan->width, MAX_SPAN_LENGTH), GPULAP_MAX(plan->positions / 3, 2));
    const double offset = gpulap_sampling_random(plan->number, UINT32_MAX - 1) * (plan->width - length);
    schedule->pair = plan->number;
    schedule->pair_tries = MAX_SPAN_TRIES;
    return (struct span_plan){length, (plan->first + (uint32_t)offset) % plan->positions, 0, (uint16_t)plan->number};
}

void gpulap_schedule_plan(struct schedule *schedule, const struct stamp_cost *cost, double share, struct plan *plan) {
    review_last_plan(schedule);
    if (share < schedule->share) /* the running mean alone would overspend for tens of frames */
        schedule->rate = schedule->rate * share / schedule->share;
    schedule->share = share;
    plan->is_sampled = true;
    plan->number = ++schedule->plan_count;
    plan->paths = &schedule->paths;
    plan->counters = &schedule->counters[plan->number % COUNTER_SETS];
    atomic_store(&plan->counters->next_position, 0);
    atomic_store(&plan->counters->overdue_samples, 0);
    atomic_store(&plan->counters->span_start, 0);
    atomic_store(&plan->counters->span_left, 0);
    atomic_store(&plan->counters->span_length, 0);
    plan->positions = (uint32_t)fmax(gpulap_recent_max(&schedule->position_counts), 1);
    plan->rate = (float)fmax(schedule->rate, least_rate(schedule, cost));
    plan->boost = (float)schedule->boost;
    plan->timed_batches = schedule->retired_count
                              ? (float)fmax(BATCH_SHARE * schedule->allowed_ns / sample_cost_ns(cost), MIN_RATE)
                              : INFINITY;

    plan_window(schedule, plan);
    plan->span = plan_span(schedule, cost, plan);

    const double earned = OVERDUE_SAMPLES * plan->rate;
    schedule->new_credit = fmin(schedule->new_credit + earned / 2, MAX_NEW_SAMPLES);
    schedule->overdue_credit = fmin(schedule->overdue_credit + earned, fmax(plan->rate, SAVED_OVERDUE_SAMPLES));
    plan->max_overdue_samples = (uint32_t)fmax(schedule->overdue_credit, 0);
    plan->max_new_samples = plan->max_overdue_samples + (uint32_t)fmax(schedule->new_credit, 0);
    schedule->last = *plan;
}

/* ---- Learning ---- */

static double move_mean(double mean, double value, uint32_t count, uint32_t frames) {
    return mean + (value - mean) / GPULAP_MIN(count, frames);
}

/* For the same relative error, a path needs samples in proportion to the square of its relative spread. Small paths
 * count for less. Each gets a little more, since one that looks steady may have spikes that no sample has met. */
static double path_importance(const struct path_history *history, double calls, double paths) {
    const double share = history->mean * calls;
    const double size = sqrt(10 * share) * fmin(pow(share / SMALL_PATH_SHARE, 2), 1);
    const double spread = history->mean > 0 ? history->mean_square / pow(history->mean, 2) - 1 : 0;
    return (fmin(size * spread, MAX_PATH_IMPORTANCE) + fmin(4 / paths, 0.2)) / calls;
}

static void learn_paths(struct schedule *schedule, const struct frame_measurements *measured,
                        const gpulap_frame *frame) {
    schedule->path_count =
        move_mean(schedule->path_count, measured->sampling.paths, schedule->retired_count, QUICK_FRAMES);
    for (size_t i = 0; i < measured->sample_count; i++) {
        const struct scope_sample *sample = &measured->samples[i];
        const gpulap_scope *scope = &frame->scopes[sample->scope];
        if (scope->status != GPULAP_STATUS_TIMED || sample->path == GPULAP_NO_SAMPLED_PATH)
            continue;
        struct sampled_path *path = &schedule->paths.items[sample->path];
        struct path_history *history = &schedule->histories[sample->path];
        const uint32_t key = atomic_load_explicit(&path->key, memory_order_relaxed);
        if (history->key != key)
            *history = (struct path_history){.key = key};
        const double calls = gpulap_calls_of_sample(scope);
        const double share = (double)scope->duration_ns / (double)frame->duration_ns;
        const double frame_calls = fmax(atomic_load_explicit(&path->last_calls, memory_order_relaxed), 1);
        history->calls = (float)(fmin(history->calls, PATH_MEMORY_FRAMES * frame_calls) + calls);
        history->mean += (float)((share - history->mean) * calls / history->calls);
        history->mean_square += (float)((share * share - history->mean_square) * calls / history->calls);
        atomic_store_explicit(&path->importance,
                              (float)path_importance(history, frame_calls, fmax(schedule->path_count, 1)),
                              memory_order_relaxed);
    }
}

static void learn_span(struct schedule *schedule, struct stamp_cost *cost, struct span_sample span, double pace_ns) {
    if (span.duration_ns == GPULAP_UNKNOWN)
        return;
    if (span.pair == schedule->first_span.pair) {
        gpulap_stamp_cost_compare(cost, (struct span_sample[]){span, schedule->first_span},
                                  (double[]){pace_ns, schedule->first_span_pace_ns});
    } else {
        schedule->first_span = span;
        schedule->first_span_pace_ns = pace_ns;
    }
}

/* The stamps that cannot sit out, at the least. Each sample, and a span, takes at most two of the others. */
static struct stamp_counts count_fixed_stamps(const struct frame_measurements *measured) {
    const uint32_t pairs = measured->sampling.samples + (measured->span.duration_ns != GPULAP_UNKNOWN);
    const struct stamp_counts all = measured->stamps;
    return (struct stamp_counts){all.stamps - GPULAP_MIN(all.stamps, 2 * pairs),
                                 all.drains - GPULAP_MIN(all.drains, 2 * pairs)};
}

static void warn_if_over_budget(struct schedule *schedule, bool has_candidates) {
    const bool is_sure = schedule->fixed_ns > schedule->allowed_ns;
    /* Without scopes that can sit out, nothing will ever show what a drain costs. */
    const bool is_over = has_candidates ? is_sure && schedule->rate < 1 : schedule->spent_ns > schedule->allowed_ns;
    schedule->frames_over = is_over ? schedule->frames_over + 1 : 0;
    if (schedule->frames_over < MEAN_FRAMES)
        return;
    gpulap_log_warning(
        schedule->host, GPULAP_ERROR_OVER_BUDGET,
        "%.0f stamps a frame cannot sit out, and %s the GPU budget: those of pinned scopes, of each submit or "
        "primary, and of command buffers that are recorded once",
        gpulap_recent_quantile(&schedule->stamp_counts, 0), is_sure ? "exceed" : "may exceed");
}

static double share_to_spend(const struct schedule *schedule, const struct stamp_cost *cost) {
    const double round_frames = schedule->last.positions / (double)schedule->last.rate;
    if (gpulap_needs_comparisons(cost))
        return LEARNING_SPENT_SHARE;
    if (round_frames < 1.5) /* nearly every scope fits */
        return MOST_SPENT_SHARE;
    return fmin(LEAST_SPENT_SHARE * fmax(round_frames / QUICK_ROUND_FRAMES, 1), MOST_SPENT_SHARE);
}

/* The rate is a long mean, since samples with like chances give the best estimates. A new cost starts it afresh. */
static void learn_rate(struct schedule *schedule, const struct plan *plan, double unspent_ns, double sample_ns) {
    if (fmax(sample_ns / schedule->rate_cost_ns, schedule->rate_cost_ns / sample_ns) > NEW_COST_RATIO) {
        schedule->rate_cost_ns = sample_ns;
        schedule->rate_frames = GPULAP_MIN(schedule->rate_frames, QUICK_FRAMES / 2);
    }
    schedule->rate_frames++;
    const double rate =
        move_mean(schedule->rate, plan->width + unspent_ns / sample_ns, schedule->rate_frames / 2 + 1, MEAN_FRAMES);
    /* A little room above the positions keeps every scope timed while the frames vary. */
    schedule->rate = fmin(fmax(rate, -MAX_DEBT_RATE), 1.25 * schedule->last.positions + 1);
}

static void learn_boost(struct schedule *schedule, const struct plan *plan, double boosted) {
    const double wanted = BOOSTED_SAMPLES * plan->rate;
    const double boost = plan->boost * 2 * wanted / (wanted + boosted);
    schedule->boost = fmin(fmax(move_mean(schedule->boost, boost, QUICK_FRAMES, QUICK_FRAMES), MIN_BOOST), MAX_BOOST);
}

void gpulap_schedule_learn(struct schedule *schedule, struct stamp_cost *cost, double share, double resolves_ns,
                           const struct plan *plan, const struct frame_measurements *measured,
                           const gpulap_frame *frame) {
    if (frame->duration_ns <= 0 || !frame->scope_count)
        return;
    const uint32_t count = ++schedule->retired_count;
    const double likely_ns = gpulap_likely_cost_ns(cost, measured->stamps) + resolves_ns;
    const double pace_ns = fmax((double)frame->duration_ns - likely_ns, 0) / frame->scope_count;
    if (measured->sampling.candidates) {
        if (schedule->plan_count - plan->number > COUNTER_SETS) /* frames may be recorded long after they began */
            gpulap_recent_add(&schedule->position_counts, measured->sampling.positions);
        learn_paths(schedule, measured, frame);
        learn_span(schedule, cost, measured->span, pace_ns);
    }

    /* A hitch earns no more than a slow frame, or the frames after it would spend that. */
    gpulap_recent_add(&schedule->paces_ns, pace_ns);
    gpulap_recent_add(&schedule->stamp_counts, measured->stamps.stamps);
    const double allowed_ns =
        share * frame->scope_count * fmin(pace_ns, 3 * gpulap_recent_quantile(&schedule->paces_ns, 0.4));
    const double spent_ns = gpulap_safe_cost_ns(cost, measured->stamps) + resolves_ns;
    schedule->allowed_ns = move_mean(schedule->allowed_ns, allowed_ns, count, MEAN_FRAMES);
    schedule->spent_ns = move_mean(schedule->spent_ns, spent_ns, count, MEAN_FRAMES);
    const double fixed_ns = gpulap_likely_cost_ns(cost, count_fixed_stamps(measured)) + resolves_ns;
    schedule->fixed_ns = move_mean(schedule->fixed_ns, fixed_ns, count, MEAN_FRAMES);
    warn_if_over_budget(schedule, measured->sampling.candidates != 0);

    learn_rate(schedule, plan, share_to_spend(schedule, cost) * allowed_ns - spent_ns, sample_cost_ns(cost));
    if (measured->sampling.candidates)
        learn_boost(schedule, plan, measured->sampling.boosted);
}
