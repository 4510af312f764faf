/* The controller that keeps to the budget.
 *
 * Each retired frame says what rate would have met the budget in it: the rate that it was planned with, plus what it
 * left unspent. The next rate is a running mean of those. So it holds for the mean over uneven frames, whatever else is
 * sampled, and however many frames are in flight. */
#include "core/budget/schedule.h"

#include "model/tree.h"

#include <math.h>

/* The rest of the budget is room for error in the cost. Where a round of the window is quick, less is enough. */
#define MOST_SPENT_SHARE 0.82
#define LEAST_SPENT_SHARE 0.64
#define QUICK_ROUND_FRAMES 48

/* Of the budget, for the stamps of batches that may sit out. */
#define BATCH_SHARE 0.25

#define RATE_FRAMES 8      /* that the rate is a mean over */
#define SPENDING_FRAMES 32 /* the same for the warning */

/* Even where the frame's total alone uses up the budget, this many scopes a frame are sampled. */
#define MIN_RATE (1.0 / 16)

/* A path is large if its calls take this share of the frame, by their root mean square. Such paths together get this
 * many samples for each of the window's. */
#define LARGE_PATH_SHARE 0.0075
#define BOOSTED_SAMPLES 0.3
#define FIRST_BOOST 0.01
#define MIN_BOOST 1e-4
#define MAX_BOOST 12.0
#define PATH_MEMORY_CALLS 2000.0

/* A path that is new may never run again, so one frame may time this many at the cost of later frames. */
#define MAX_NEW_SAMPLES 48

#define MIN_SPAN_LENGTH 4
#define MAX_SPAN_LENGTH 32
#define MAX_HURRIED_SPANS 24
#define MAX_SPAN_REPEATS 2
#define MAX_FRAMES_BETWEEN_SPANS 256

/* A frame's counters are used again long after its recorders have ended. */
#define COUNTER_SETS 8

/* What retired frames have shown of a sampled_path. */
struct path_history {
    uint32_t key;
    float calls;       /* that its samples stand for, up to a limit */
    float mean_square; /* of their shares of the frame */
    uint32_t frame;    /* the number of the plan of its last sample */
    float frame_calls; /* that its samples in that frame stand for */
};

struct schedule {
    struct host *host;
    double share; /* the budget of the last plan */
    double rate;  /* the width of the window, before rounding */
    double boost;
    uint32_t plan_count;
    uint32_t retired_count;
    struct recent position_counts;
    uint32_t cursor;
    uint32_t swept;
    struct plan last;
    double overdue_credit; /* in samples */

    struct recent paces_ns; /* frames' times for each scope */
    struct recent stamp_counts;
    double allowed_ns, spent_ns, fixed_ns; /* running means; the last is of stamps that cannot sit out */
    uint32_t frames_over;                  /* in a row, with next to nothing sampled */

    struct span_plan next_span; /* its path and call, from a recent sample */
    uint32_t frames_since_span;
    uint32_t hurried_spans;
    uint32_t span_repeats;
    struct {
        uint32_t pair;
        struct span_sample spans[2]; /* without stamps, and with */
        double paces_ns[2];
    } compared;

    struct sampling_counters counters[COUNTER_SETS];
    struct sampled_path paths[GPULAP_SAMPLED_PATHS];
    struct path_history histories[GPULAP_SAMPLED_PATHS];
};

struct schedule *gpulap_schedule_create(struct host *host) {
    struct schedule *schedule = gpulap_allocate_zeroed(host, sizeof *schedule);
    if (schedule) {
        schedule->host = host;
        schedule->rate = 1;
        schedule->boost = FIRST_BOOST;
        schedule->overdue_credit = MAX_NEW_SAMPLES;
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
    schedule->overdue_credit -= GPULAP_MIN(atomic_load(&last->counters->overdue_samples), last->max_new_samples);
    /* A frame with few scopes, such as an upload between others, must not use up the window that they are to have. */
    if (positions <= last->positions / 8) {
        schedule->cursor = last->first;
        schedule->swept = last->swept;
    }
}

/* Spans take over a third of the samples until they have shown the cost, and a sixteenth from then on. The first few
 * come in a hurry where the budget could pay for more than the stamps that cannot sit out: the rate stays low without
 * them. */
static double frames_between_spans(const struct schedule *schedule, const struct stamp_cost *cost, uint32_t length) {
    if (cost->comparison_count < GPULAP_MIN_COMPARISONS && schedule->hurried_spans < MAX_HURRIED_SPANS &&
        gpulap_recent_quantile(&schedule->stamp_counts, 0) * cost->stamp_ns < schedule->allowed_ns)
        return 0;
    const bool is_needed = gpulap_needs_comparisons(cost);
    if (!is_needed && schedule->rate >= schedule->last.positions)
        return 64;
    return fmin((is_needed ? 2.5 : 16) * (length + 2) / schedule->rate, MAX_FRAMES_BETWEEN_SPANS);
}

/* Two frames in a row get the same span. One that did not come to it leaves it to the next. */
static struct span_plan plan_span(struct schedule *schedule, const struct stamp_cost *cost) {
    struct span_plan span = schedule->last.span;
    const struct sampling_counters *counters = schedule->last.counters;
    if (span.length && atomic_load(&counters->next_position) && atomic_load(&counters->span_calls) <= span.call &&
        schedule->span_repeats++ < MAX_SPAN_REPEATS)
        return span;
    if (span.length && !span.is_timed) {
        span.is_timed = true;
        return span;
    }
    span = schedule->next_span;
    span.length = (uint32_t)fmin(fmax(0.7 * schedule->rate, MIN_SPAN_LENGTH), MAX_SPAN_LENGTH);
    if (!span.key || ++schedule->frames_since_span + 1 < frames_between_spans(schedule, cost, span.length))
        return (struct span_plan){0};
    schedule->frames_since_span = schedule->span_repeats = 0;
    schedule->hurried_spans = cost->comparison_count < GPULAP_MIN_COMPARISONS ? schedule->hurried_spans + 1 : 0;
    span.pair = schedule->plan_count;
    return span;
}

void gpulap_schedule_plan(struct schedule *schedule, const struct stamp_cost *cost, double share, struct plan *plan) {
    review_last_plan(schedule);
    if (share < schedule->share) /* the running mean alone would overspend for tens of frames */
        schedule->rate = fmax(schedule->rate * share / schedule->share, MIN_RATE);
    schedule->share = share;
    plan->is_sampled = true;
    plan->number = ++schedule->plan_count;
    plan->paths = schedule->paths;
    plan->counters = &schedule->counters[plan->number % COUNTER_SETS];
    atomic_store(&plan->counters->next_position, 0);
    atomic_store(&plan->counters->overdue_samples, 0);
    atomic_store(&plan->counters->span_calls, 0);
    atomic_store(&plan->counters->span_left, 0);
    plan->positions = (uint32_t)fmax(gpulap_recent_max(&schedule->position_counts), 1);
    plan->span = plan_span(schedule, cost);
    plan->rate = (float)schedule->rate;
    plan->boost = (float)schedule->boost;
    const double batch_ns = gpulap_safe_cost_ns(cost, (struct stamp_counts){2, 1});
    plan->timed_batches =
        batch_ns > 0 ? (float)fmax(BATCH_SHARE * schedule->allowed_ns / batch_ns, MIN_RATE) : INFINITY;

    /* A span that is timed takes the place of part of the window, unless every scope fits. */
    const bool makes_room = plan->span.is_timed && schedule->rate < plan->positions;
    const double width =
        fmin(makes_room ? fmax(schedule->rate - plan->span.length - 1, schedule->rate / 4) : schedule->rate,
             plan->positions);
    plan->chance = (float)(width / plan->positions);
    plan->width = (uint32_t)(width + gpulap_sampling_random(plan->number, UINT32_MAX));
    plan->first = schedule->cursor % plan->positions;
    plan->swept = schedule->swept;
    schedule->cursor = plan->first + plan->width;
    schedule->swept += plan->width;

    schedule->overdue_credit =
        fmin(schedule->overdue_credit + schedule->rate / 2, fmax(schedule->rate, MAX_NEW_SAMPLES));
    plan->max_new_samples = (uint32_t)fmax(schedule->overdue_credit, 0);
    plan->max_overdue_samples = (uint32_t)fmin(plan->max_new_samples, fmax(schedule->rate, 2));
    schedule->last = *plan;
}

/* ---- Learning ---- */

static double move_mean(double mean, double value, uint32_t count, uint32_t frames) {
    return mean + (value - mean) / GPULAP_MIN(count, frames);
}

/* Finds the large paths, and picks where the next span begins: at a scope that is as likely as any other. */
static void learn_paths(struct schedule *schedule, const struct plan *plan, const struct frame_measurements *measured,
                        const gpulap_frame *frame) {
    const double large_share = fmax(LARGE_PATH_SHARE, 2.0 / measured->sampling.candidates);
    const struct path_history *picked = NULL;
    double all_calls = 0;
    for (size_t i = 0; i < measured->sample_count; i++) {
        const struct scope_sample *sample = &measured->samples[i];
        const gpulap_scope *scope = &frame->scopes[sample->scope];
        if (scope->status != GPULAP_STATUS_TIMED || sample->path == GPULAP_NO_SAMPLED_PATH)
            continue;
        struct sampled_path *path = &schedule->paths[sample->path];
        struct path_history *history = &schedule->histories[sample->path];
        const uint32_t key = atomic_load_explicit(&path->key, memory_order_relaxed);
        if (history->key != key)
            *history = (struct path_history){.key = key};
        const double calls = gpulap_calls_of_sample(scope);
        const double share = (double)scope->duration_ns / (double)frame->duration_ns;
        history->calls = (float)(fmin(history->calls, PATH_MEMORY_CALLS) + calls);
        history->mean_square += (float)((share * share - history->mean_square) * calls / history->calls);
        const double typical_share = sqrt(fmax(history->mean_square, 0));
        atomic_store_explicit(&path->importance, typical_share >= large_share ? (float)sqrt(typical_share) : 0,
                              memory_order_relaxed);

        history->frame_calls = history->frame == plan->number ? history->frame_calls + (float)calls : 1;
        history->frame = plan->number;
        all_calls += calls;
        if (gpulap_sampling_random(plan->number, sample->scope) * all_calls < calls)
            picked = history;
    }
    if (picked) /* not too late among its calls, which the next frames may have fewer of */
        schedule->next_span = (struct span_plan){
            .key = picked->key,
            .call = (uint32_t)(gpulap_sampling_random(plan->number, UINT32_MAX - 1) * 0.75 * picked->frame_calls)};
}

static void learn_span(struct schedule *schedule, struct stamp_cost *cost, const struct span_plan *span,
                       struct span_sample sample, double pace_ns) {
    if (!span->length || sample.duration_ns == GPULAP_UNKNOWN)
        return;
    schedule->compared.spans[span->is_timed] = sample;
    schedule->compared.paces_ns[span->is_timed] = pace_ns;
    if (schedule->compared.pair == span->pair)
        gpulap_stamp_cost_compare(cost, schedule->compared.spans, schedule->compared.paces_ns);
    schedule->compared.pair = span->pair;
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
    if (schedule->frames_over < SPENDING_FRAMES)
        return;
    gpulap_log_warning(
        schedule->host, GPULAP_ERROR_OVER_BUDGET,
        "%.0f stamps a frame cannot sit out, and %s the GPU budget: those of pinned scopes, of each submit or "
        "primary, and of command buffers that are recorded once",
        gpulap_recent_quantile(&schedule->stamp_counts, 0), is_sure ? "exceed" : "may exceed");
}

static double share_to_spend(const struct schedule *schedule, const struct stamp_cost *cost) {
    const double round_frames = schedule->last.positions / schedule->rate;
    if (gpulap_needs_comparisons(cost) || round_frames < 1.5) /* nearly every scope fits */
        return MOST_SPENT_SHARE;
    return fmin(LEAST_SPENT_SHARE * fmax(round_frames / QUICK_ROUND_FRAMES, 1), MOST_SPENT_SHARE);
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
        learn_paths(schedule, plan, measured, frame);
        learn_span(schedule, cost, &plan->span, measured->span, pace_ns);
    }

    /* A hitch earns no more than a slow frame, or the frames after it would spend that. */
    gpulap_recent_add(&schedule->paces_ns, pace_ns);
    gpulap_recent_add(&schedule->stamp_counts, measured->stamps.stamps);
    const double allowed_ns =
        share * frame->scope_count * fmin(pace_ns, 3 * gpulap_recent_quantile(&schedule->paces_ns, 0.4));
    const double sample_ns = gpulap_safe_cost_ns(cost, (struct stamp_counts){2, 1});
    const double spent_ns = sample_ns < 0 ? likely_ns : gpulap_safe_cost_ns(cost, measured->stamps) + resolves_ns;
    schedule->allowed_ns = move_mean(schedule->allowed_ns, allowed_ns, count, SPENDING_FRAMES);
    schedule->spent_ns = move_mean(schedule->spent_ns, spent_ns, count, SPENDING_FRAMES);
    const double fixed_ns = gpulap_likely_cost_ns(cost, count_fixed_stamps(measured)) + resolves_ns;
    schedule->fixed_ns = move_mean(schedule->fixed_ns, fixed_ns, count, SPENDING_FRAMES);
    warn_if_over_budget(schedule, measured->sampling.candidates != 0);
    if (sample_ns < 0)
        return;

    const double rate = plan->rate + (share_to_spend(schedule, cost) * allowed_ns - spent_ns) / fmax(sample_ns, 1e-3);
    /* A little room above the positions keeps every scope timed while the frames vary. */
    schedule->rate =
        fmin(fmax(move_mean(schedule->rate, rate, count, RATE_FRAMES), MIN_RATE), 1.25 * schedule->last.positions + 1);
    const double wanted = BOOSTED_SAMPLES * plan->rate, lack = (wanted - measured->sampling.boosted) / fmax(wanted, 1);
    schedule->boost =
        fmin(fmax(move_mean(schedule->boost, plan->boost * (1 + 2 * lack), count, RATE_FRAMES), MIN_BOOST), MAX_BOOST);
}
