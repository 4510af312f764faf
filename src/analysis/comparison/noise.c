/* How far noise may have moved the ratio of two runs.
 *
 * Each segment of the new run is set against the same moment of the old, so a scene that varies alike in both adds no
 * noise. There are two estimates, each too wide in a case that the other gets right, and the narrower one holds. */
#include "analysis/comparison/noise.h"

#include <math.h>

#define MAX_CORRELATION 0.9 /* the most that can be measured from COARSE_SEGMENTS values */
#define LEAST_STEPS 12      /* for their median to be trusted */
#define CLEAR_DRIFT 4       /* times the expected variance; a median of so few steps is itself uncertain */
#define EDGE_DEVIATIONS 3.5 /* a larger step is no noise */
#define HALF_PI 1.57079632679489662

/* P(|T| < sqrt(freedom) tan(angle)) for Student's t, by the finite series for whole degrees of freedom. */
static double student_probability(double angle, size_t freedom) {
    const size_t odd = freedom % 2;
    double sum = 0, term = odd ? cos(angle) : 1;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / HALF_PI : sin(angle) * sum;
}

static double student_quantile(double risk, size_t freedom) {
    double low = 0, high = HALF_PI;
    for (int step = 0; step < 30; step++) {
        const double middle = (low + high) / 2;
        *(student_probability(middle, freedom) < 1 - risk ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}

struct confidence make_confidence(double risk) {
    struct confidence confidence = {{NAN}};
    for (size_t freedom = 1; freedom < COARSE_SEGMENTS; freedom++)
        confidence.deviations[freedom] = student_quantile(risk, freedom);
    return confidence;
}

static double log_ratio_of(const struct segment_pair *segment) {
    return log(segment->new_ns / segment->old_ns);
}

/* The margin from the segments' spread about their mean, and the correlation between neighbours. It is too wide where
 * only a part of the run changed, since it takes that for noise. */
static double margin_from_spread(const struct segment_pair *segments, size_t count,
                                 const struct confidence *confidence) {
    double ratios[COARSE_SEGMENTS], mean = 0, squares = 0, neighbours = 0;
    for (size_t i = 0; i < count; i++)
        mean += (ratios[i] = log_ratio_of(&segments[i])) / (double)count;
    for (size_t i = 0; i < count; i++) {
        squares += (ratios[i] - mean) * (ratios[i] - mean);
        neighbours += i ? (ratios[i] - mean) * (ratios[i - 1] - mean) : 0;
    }
    /* A short series understates its own correlation by about (1 + 4r) / n. */
    double correlation = squares > 0 ? neighbours / squares : 0;
    correlation = fmin(fmax(correlation + (1 + 4 * correlation) / (double)count, 0), MAX_CORRELATION);
    const double independent = (double)count * (1 - correlation) / (1 + correlation);
    const size_t freedom = (size_t)fmin(fmax(independent, MIN_SEGMENTS - 1), (double)count - 1);
    return confidence->deviations[freedom] * sqrt(squares / (double)(count - 1) / independent);
}

/* The variance of the mean of `span` segments. Steps are taken at every place, which steadies their median. */
static double variance_of_span(const struct segment_pair *segments, size_t count, size_t span) {
    double sums[FINE_SEGMENTS + 1] = {0}, steps[FINE_SEGMENTS];
    for (size_t i = 0; i < count; i++)
        sums[i + 1] = sums[i] + log_ratio_of(&segments[i]);
    for (size_t i = 0; i + 2 * span <= count; i++)
        steps[i] = fabs(sums[i + 2 * span] - 2 * sums[i + span] + sums[i]) / (double)span;
    /* Each edge of a slow part is in several steps, and a few such parts would move the median. */
    const double limit = EDGE_DEVIATIONS * sqrt(variance_from_steps(steps, count + 1 - 2 * span));
    size_t kept = 0;
    for (size_t i = 0; i + 2 * span <= count; i++)
        if (steps[i] <= limit)
            steps[kept++] = steps[i];
    return variance_from_steps(steps, kept);
}

/* The error from the usual step between neighbours, which no regression widens. What longer segments fail to average
 * out is drift. It is too wide where that drift does average out over the run. */
static double error_from_steps(const struct segment_pair *fine, size_t fine_count, size_t coarse_count) {
    const size_t span = (size_t)fmax(round((double)fine_count / (double)coarse_count), 1);
    const double averaged = variance_of_span(fine, fine_count, 1) / (double)span;
    const double variance = variance_of_span(fine, fine_count, span);
    const double drift = variance > CLEAR_DRIFT * averaged ? variance - averaged : 0;
    return sqrt(fmax(variance, averaged) * (double)span / (double)fine_count + drift);
}

/* Where a few heavy segments carry the mean, the others average little out. */
static double find_imbalance(const struct segment_pair *segments, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += segments[i].old_ns * segments[i].frames;
        squares += pow(segments[i].old_ns * segments[i].frames, 2);
    }
    return sqrt((double)count * squares) / sum;
}

double find_level_margin(const struct segment_pair *fine, size_t fine_count, const struct segment_pair *coarse,
                         size_t coarse_count, const struct confidence *confidence) {
    if (coarse_count < MIN_SEGMENTS) { /* as for a path that runs in a short part only */
        coarse = fine;
        coarse_count = fine_count;
    }
    if (coarse_count < MIN_SEGMENTS || coarse_count > COARSE_SEGMENTS)
        return NAN;
    double margin = margin_from_spread(coarse, coarse_count, confidence);
    if (coarse_count > LEAST_STEPS && fine_count >= coarse_count)
        margin =
            fmin(margin, confidence->deviations[coarse_count / 2] * error_from_steps(fine, fine_count, coarse_count));
    return margin * find_imbalance(coarse, coarse_count);
}
