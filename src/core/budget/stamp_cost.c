/* A robust regression of frame time on the number of stamps. */
#include "core/budget/stamp_cost.h"

#include "base/compiler.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

#define MIN_WINDOW 32
#define REFITS 3

/* The cost has risen when this many comparisons put it this many standard errors above this multiple of the old. */
#define RISE_WINDOW 6
#define RISE_ERRORS 4
#define RISE_FACTOR 1.2

/* Least squares through the origin over the latest comparisons, with each residual clipped. */
static struct cost_estimate fit_cost(const struct stamp_cost *cost, uint32_t window, double noise_ns, double clip_ns) {
    struct cost_estimate fit = cost->stamp;
    for (int refit = 0; refit < REFITS; refit++) {
        double stamps_squared = 0, pull = 0, residuals_squared = 0;
        for (uint32_t age = 1; age <= window; age++) {
            const struct frame_difference *pair =
                &cost->comparisons[(cost->comparison_count - age) % GPULAP_MAX_COMPARISONS];
            const double stamps = pair->more_stamps, raw_ns = pair->more_ns - fit.ns * stamps;
            const double residual_ns = GPULAP_MIN(GPULAP_MAX(raw_ns, -clip_ns), clip_ns);
            stamps_squared += stamps * stamps;
            pull += stamps * residual_ns;
            residuals_squared += residual_ns * residual_ns;
        }
        fit.ns += pull / stamps_squared;
        /* A baseline frame is in two comparisons, so they are not independent. */
        fit.error_ns = sqrt(1.5 * fmax(residuals_squared / window, noise_ns * noise_ns) / stamps_squared);
    }
    return fit;
}

/* The noisier the frames, the longer the window. A clear rise in the cost cuts it short. */
static void refit_cost(struct stamp_cost *cost, double budget_ns) {
    const double noise_ns = 1.5 * gpulap_recent_quantile(&cost->residuals_ns, 0.5); /* a standard deviation, robustly */
    const double clip_ns = fmax(3 * noise_ns, budget_ns), needed = fmax(pow(8 * noise_ns / budget_ns, 2), MIN_WINDOW);
    cost->current_count = GPULAP_MIN(cost->current_count + 1, GPULAP_MAX_COMPARISONS);
    cost->stamp = fit_cost(cost, (uint32_t)fmin(needed, cost->current_count), noise_ns, clip_ns);
    if (cost->current_count <= RISE_WINDOW)
        return;
    const struct cost_estimate lately = fit_cost(cost, RISE_WINDOW, noise_ns, 2 * clip_ns);
    if (lately.ns - RISE_ERRORS * lately.error_ns > RISE_FACTOR * fmax(cost->stamp.ns, 0) + cost->stamp.error_ns) {
        cost->stamp = lately;
        cost->current_count = RISE_WINDOW;
    }
}

void gpulap_stamp_cost_add(struct stamp_cost *cost, struct frame_cost frame, double budget_ns) {
    struct frame_cost *slot = &cost->frames[cost->frame_count % 2];
    const struct frame_cost earlier = *slot;
    *slot = frame;
    if (cost->frame_count++ < 2)
        return;
    const double more_stamps = (double)frame.stamps - earlier.stamps, more_ns = frame.duration_ns - earlier.duration_ns;
    gpulap_recent_add(&cost->residuals_ns, fabs(more_ns - cost->stamp.ns * more_stamps));
    /* Only baselines are picked by chance. Frames that differ in stamps for any other reason differ in work too. */
    if (frame.is_baseline == earlier.is_baseline || frame.stamps == earlier.stamps)
        return;
    cost->comparisons[cost->comparison_count++ % GPULAP_MAX_COMPARISONS] =
        (struct frame_difference){(float)more_stamps, (float)more_ns};
    refit_cost(cost, fmax(budget_ns, 1));
}
