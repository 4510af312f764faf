/* Estimates the cost of a drain from the comparisons of spans. */
#include "core/budget/stamp_cost.h"

#include "base/compiler.h"

#include <math.h>

#define EARLY_COMPARISONS 24
#define FIT_PASSES 8

/* In standard errors: how far the truth may lie above the estimate, and how far from a value that it rules out. */
#define SAFETY_ERRORS 1.5
#define TELLING_ERRORS 2.5

/* While its cost is unknown, a drain is allowed the most that was measured between dispatches on a real GPU. */
#define UNKNOWN_DRAIN_NS 8500

/* A shorter gap says only that the driver takes neighbouring stamps at one moment. */
#define LEAST_TELLING_PROBE_NS 20

/* The cost has changed when this many comparisons lie this many standard errors from the others. */
#define CHANGE_WINDOW 6
#define CHANGE_ERRORS 5

void gpulap_stamp_cost_add_probe(struct stamp_cost *cost, int64_t gap_ns) {
    gpulap_recent_add(&cost->probes_ns, (double)gap_ns);
    /* The last three outvote the others if they agree, so that a change shows soon. */
    const uint32_t count = cost->probes_ns.count;
    double least = INFINITY, most = 0;
    for (uint32_t age = 1; age <= GPULAP_MIN(count, 3); age++) {
        least = fmin(least, cost->probes_ns.values[(count - age) % GPULAP_RECENT_SAMPLES]);
        most = fmax(most, cost->probes_ns.values[(count - age) % GPULAP_RECENT_SAMPLES]);
    }
    const double before_ns = cost->stamp_ns;
    cost->stamp_ns = fmin(fmax(gpulap_recent_quantile(&cost->probes_ns, 0.5), least), most);
    /* The comparisons since the change took it for the cost of a drain. */
    if (fabs(cost->stamp_ns - before_ns) > fmin(cost->stamp_ns, before_ns) + LEAST_TELLING_PROBE_NS) {
        cost->comparison_count = cost->current_count = 0;
        cost->drain = (struct cost_estimate){0};
    }
}

static const struct span_difference *comparison_at(const struct stamp_cost *cost, uint32_t age) {
    return &cost->comparisons[(cost->comparison_count - 1 - age) % GPULAP_MAX_COMPARISONS];
}

/* The mean over the latest comparisons. Hitches are clipped, but gently: drains do cost more at some places. The noise
 * of a comparison grows with the root of its length. */
static struct cost_estimate fit_drain_cost(const struct stamp_cost *cost, uint32_t count, int scaling) {
    struct cost_estimate fit = {0};
    double clip_ns = INFINITY;
    for (int pass = 0; pass < FIT_PASSES; pass++) {
        double drains = 0, unclipped_drains = 0, pull_ns = 0, spread_ns = 0, squares = 0;
        for (uint32_t age = 0; age < count; age++) {
            const struct span_difference *each = comparison_at(cost, age);
            const double raw_ns = each->more_ns[scaling] - fit.ns * each->more_drains, root = sqrtf(each->more_drains);
            const double residual_ns = GPULAP_MIN(GPULAP_MAX(raw_ns, -clip_ns * root), clip_ns * root);
            drains += each->more_drains;
            unclipped_drains += residual_ns == raw_ns ? each->more_drains : 0;
            pull_ns += residual_ns;
            spread_ns += fabs(residual_ns) / root;
            squares += residual_ns * residual_ns;
        }
        fit.ns += pull_ns / drains;
        /* With few comparisons the spread itself is uncertain. */
        fit.error_ns = sqrt(squares * (count + 10) / GPULAP_MAX(count - 1, 1)) / fmax(unclipped_drains, drains / 2);
        clip_ns = (pass ? 2 : 5) * spread_ns / count;
    }
    return fit;
}

static struct cost_estimate fit_best_scaling(const struct stamp_cost *cost, uint32_t count) {
    const struct cost_estimate plain = fit_drain_cost(cost, count, 0), scaled = fit_drain_cost(cost, count, 1);
    return plain.error_ns <= scaled.error_ns ? plain : scaled;
}

void gpulap_stamp_cost_compare(struct stamp_cost *cost, const struct span_sample spans[2], const double paces[2]) {
    const double more_drains = (double)spans[1].inside.drains - spans[0].inside.drains;
    if (spans[0].scopes != spans[1].scopes || more_drains <= 0 || !(paces[0] > 0 && paces[1] > 0))
        return;
    double work_ns[2];
    for (int i = 0; i < 2; i++)
        work_ns[i] = (double)spans[i].duration_ns - spans[i].inside.stamps * cost->stamp_ns;
    /* Each is scaled alike, to the pace between the two, so that noise in the paces cancels on average. */
    const double ratio = sqrt(paces[1] / paces[0]), drains_ns = more_drains * cost->drain.ns;
    cost->comparisons[cost->comparison_count++ % GPULAP_MAX_COMPARISONS] = (struct span_difference){
        (float)more_drains,
        {(float)(work_ns[1] - work_ns[0]), (float)((work_ns[1] - drains_ns) / ratio - work_ns[0] * ratio + drains_ns)}};
    cost->current_count = GPULAP_MIN(cost->current_count + 1, GPULAP_MAX_COMPARISONS);

    const struct cost_estimate before = cost->drain;
    if (cost->comparison_count % (cost->current_count / 32 + 1) == 0) /* one among many changes little */
        cost->drain = fit_best_scaling(cost, cost->current_count);
    if (cost->current_count < 2 * CHANGE_WINDOW)
        return;
    const struct cost_estimate lately = fit_best_scaling(cost, CHANGE_WINDOW);
    if (fabs(lately.ns - before.ns) > CHANGE_ERRORS * (lately.error_ns + before.error_ns) + cost->stamp_ns / 4) {
        cost->drain = lately;
        cost->current_count = CHANGE_WINDOW;
    }
}

/* A stamp after work can cost less than the probe's: one that ends a command buffer hides in the pause after that. */
static double least_drain_ns(const struct stamp_cost *cost) {
    return -0.75 * cost->stamp_ns;
}

static bool drains_stand_out(const struct stamp_cost *cost) {
    const double margin_ns = TELLING_ERRORS * cost->drain.error_ns;
    return cost->comparison_count >= GPULAP_MIN_COMPARISONS &&
           (cost->drain.ns > margin_ns || (cost->drain.ns < -margin_ns && margin_ns < cost->stamp_ns / 2));
}

bool gpulap_knows_drain_cost(const struct stamp_cost *cost) {
    return drains_stand_out(cost) ||
           (cost->comparison_count >= GPULAP_MIN_COMPARISONS && cost->drain.error_ns < cost->stamp_ns / 3);
}

double gpulap_likely_cost_ns(const struct stamp_cost *cost, struct stamp_counts counts) {
    return counts.stamps * cost->stamp_ns +
           counts.drains * (drains_stand_out(cost) ? fmax(cost->drain.ns, least_drain_ns(cost)) : 0);
}

/* The most that the comparisons leave possible. Where they are mostly noise that would stop all sampling, so it exceeds
 * what an unknown drain is allowed only as they come to rule that out. */
static double safe_drain_ns(const struct stamp_cost *cost) {
    if (cost->comparison_count < GPULAP_MIN_COMPARISONS)
        return UNKNOWN_DRAIN_NS;
    const double margin_ns = SAFETY_ERRORS * cost->drain.error_ns;
    const double most_ns = fmax(cost->drain.ns, least_drain_ns(cost)) + margin_ns;
    const double believed_ns = fmax(UNKNOWN_DRAIN_NS, 3 * (cost->drain.ns - margin_ns));
    return fmin(drains_stand_out(cost) ? most_ns : fmax(most_ns, 0), believed_ns);
}

double gpulap_safe_cost_ns(const struct stamp_cost *cost, struct stamp_counts counts) {
    return counts.stamps * cost->stamp_ns + counts.drains * safe_drain_ns(cost);
}

bool gpulap_needs_comparisons(const struct stamp_cost *cost) {
    return cost->comparison_count < EARLY_COMPARISONS ||
           (cost->current_count < GPULAP_MAX_COMPARISONS &&
            cost->drain.error_ns > (cost->stamp_ns + fmax(cost->drain.ns, 0)) / 12);
}
