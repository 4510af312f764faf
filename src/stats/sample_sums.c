/* Estimates a path's time over many frames, with a regression estimator: the calls that sat out took the weighted mean
 * of those that were timed, corrected by how their portions of the frame differ. */
#include "stats/sample_sums.h"

#include <math.h>

#define LEAST_PORTION_SPREAD 0.001  /* as a ratio. Portions that differ by less count as the same. */
#define STAMPS_PORTION_SPREAD 0.005 /* timestamps alone can make them differ by so much */
#define FEW_SAMPLES_ERROR 0.4       /* as a ratio. It stands in for a standard error, in fitting. */
#define SAMPLES_ABOVE_PERCENTILE 5

static void add_sample_moments(struct sample_sums *sums, double weight, double weighted_x, double weighted_y) {
    sums->moments.one += weight * weight;
    sums->moments.x += weight * weighted_x;
    sums->moments.y += weight * weighted_y;
    sums->moments.xx += weighted_x * weighted_x;
    sums->moments.xy += weighted_x * weighted_y;
    sums->moments.yy += weighted_y * weighted_y;
}

uint32_t gpulap_sample_sums_add(struct sample_sums *sums, const struct path_sample *sample,
                                const gpulap_path_time *time) {
    const double timed = time->calls[GPULAP_STATUS_TIMED], sat_out = time->calls[GPULAP_STATUS_SAT_OUT];
    sums->frames++;
    sums->whole_frames += sat_out == 0;
    sums->frames_with_time += time->time_ns >= 0;
    sums->time_ns += fmax((double)time->time_ns, 0);
    sums->real_ns += (double)sample->real_ns;
    sums->sat_out += sat_out;
    sums->sat_out_portion_ns += (double)sample->sat_out_portion_ns;
    sums->room_ns += (double)sample->room_ns;
    sums->unexplained_ns += (double)sample->unexplained_ns;
    sums->stamps_ns += (double)sample->stamps_ns;
    sums->hitch_portion_ns += (double)sample->hitch_portion_ns;
    sums->weight += (double)sample->weight;
    sums->weight_squares += (double)sample->weight_squares;
    sums->weighted_ns += (double)sample->weighted_ns;
    sums->weighted_portion_ns += (double)sample->weighted_portion_ns;
    sums->weighted_inner_ns += (double)sample->weighted_inner_ns;
    add_sample_moments(sums, sample->weight, sample->weighted_portion_ns, sample->weighted_ns);

    const double frames = sat_out > 0 ? 0 : (double)sample->frame_weight, frames_before = sums->frame_weights;
    sums->calls += timed + sat_out;
    sums->calls_stood_for += timed * frames;
    sums->frame_weights += frames;
    sums->frame_weight_variance += frames * (frames - 1);
    return (uint32_t)(round(sums->frame_weights) - round(frames_before));
}

/* Student's t for 95%, to within 7%, for at least one degree of freedom. */
static double student_quantile(double degrees) {
    return 1.96 + (2.4 + (3 + 5.4 / degrees) / degrees) / degrees;
}

/* A path is mostly steady, or in proportion to its portion, or between the two. It is taken to be steeper, as one that
 * causes the slow frames is, only as far as the samples are sure of that. */
static double fit_slope(double xx, double xy, double yy, double degrees, double x, double proportion) {
    const double slope = fmax(xy / xx, 0);
    if (degrees < 1 || xx < pow(x * STAMPS_PORTION_SPREAD, 2))
        return fmin(slope, proportion);
    const double margin = student_quantile(degrees) * sqrt(fmax(yy - slope * xy, 0) / (degrees * xx));
    return fmin(slope, fmax(proportion, slope - 2 * margin));
}

struct sat_out_estimate gpulap_estimate_sat_out(const struct sample_sums *sums, double fallback_ns) {
    const double calls = sums->sat_out, squares = sums->moments.one;
    if (calls == 0)
        return (struct sat_out_estimate){0};
    if (squares == 0)
        return (struct sat_out_estimate){fallback_ns, fallback_ns * fallback_ns, INFINITY, INFINITY};
    const double x = sums->weighted_portion_ns / sums->weight, y = sums->weighted_ns / sums->weight;
    const double xx = fmax((sums->moments.xx - 2 * x * sums->moments.x) / squares + x * x, 0);
    const double yy = (sums->moments.yy - 2 * y * sums->moments.y) / squares + y * y;
    const double xy = (sums->moments.xy - x * sums->moments.y - y * sums->moments.x) / squares + x * y;

    const double samples = sums->weight * sums->weight / squares, proportion = y / x;
    const bool has_slope = xx > pow(x * LEAST_PORTION_SPREAD, 2);
    const double degrees = samples - 1 - has_slope;
    const double slope = has_slope ? fit_slope(xx, xy, yy, degrees, x, proportion) : proportion;
    const double other_x = sums->sat_out_portion_ns / calls, hitches_ns = sums->hitch_portion_ns * proportion;
    const double shift = has_slope || fabs(other_x - x) > x * LEAST_PORTION_SPREAD ? other_x - x : 0;
    const double time_ns = calls * fmax(y + slope * shift, 0) + hitches_ns;
    if (degrees < 1)
        return (struct sat_out_estimate){time_ns, pow(FEW_SAMPLES_ERROR * time_ns, 2), INFINITY, INFINITY};

    const double mean_variance = fmax(yy - 2 * slope * xy + slope * slope * xx, 0) / degrees;
    const double slope_variance = fmin(has_slope ? mean_variance / xx : (double)INFINITY, proportion * proportion / 4);
    /* The calls that sat out stray from their own mean too, which matters where they are fewer than the timed. */
    const double timed_calls = sums->weight * sums->weight / sums->weight_squares;
    const double variance = calls * (calls + timed_calls) * mean_variance + pow(calls * shift, 2) * slope_variance;
    const double margin_ns =
        student_quantile(degrees) * sqrt(variance) + hitches_ns + calls * sums->weighted_inner_ns / sums->weight;
    return (struct sat_out_estimate){time_ns, variance + hitches_ns * hitches_ns / 4, margin_ns,
                                     margin_ns + sums->unexplained_ns};
}

/* Samples that stand for more or fewer calls than ran are no fair picture, and count as fewer. */
bool gpulap_samples_tell_percentile(const struct sample_sums *sums, uint64_t frame_count, unsigned percent) {
    const double missed_frames = sums->frames ? (double)sums->frames * (1 - sums->calls_stood_for / sums->calls) : 0;
    const double variance = sums->frame_weight_variance + missed_frames * missed_frames;
    return pow((double)frame_count, 2) * (100 - percent) / 100 >= SAMPLES_ABOVE_PERCENTILE * variance;
}
