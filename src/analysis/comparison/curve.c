/* One path's time over one run, split into its level and the spikes that stand out from it. */
#include "analysis/comparison/curve.h"

#include <math.h>
#include <string.h>

/* The level is the median of a block. A tenth of the run spans three blocks, so a slow tenth is level and no spike. */
#define LEVEL_BLOCKS 32
#define LEAST_BLOCK_SAMPLES 5
#define LEAST_SPIKE 0.5 /* over the level, as a fraction of it */
#define SPIKE_DEVIATIONS 5
#define MEDIAN_NORMAL_STEP 0.9539 /* between two draws of unit variance */

/* By Hoare's selection. Reorders the values, of which there is at least one. */
static double median_of(double *values, size_t count) {
    const ptrdiff_t middle = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[middle];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < middle ? left : low;
        high = left > middle ? right : high;
    }
    return values[middle];
}

double variance_from_steps(double *steps, size_t count) {
    return pow(median_of(steps, count) / MEDIAN_NORMAL_STEP, 2);
}

/* `scratch` has room for `count` values. */
static double find_spike_factor(const double *times_ns, size_t count, double *scratch) {
    for (size_t i = 1; i < count; i++)
        scratch[i - 1] = fabs(times_ns[i] - times_ns[i - 1]) / ((times_ns[i] + times_ns[i - 1]) / 2 + 1);
    return 1 + fmax(LEAST_SPIKE, SPIKE_DEVIATIONS * sqrt(variance_from_steps(scratch, count - 1)));
}

/* A spike must stand out from the neighbouring blocks too, or the first frames of a heavier scene would be taken for
 * one. `times_ns` has the mean of each sample that was timed. */
static void split_spikes(struct curve *curve, const double *times_ns, size_t count) {
    double *scratch = gpulap_allocate_zeroed(curve->host, count * sizeof *scratch), levels_ns[LEVEL_BLOCKS + 2] = {0};
    const double factor = find_spike_factor(times_ns, count, scratch);
    const size_t blocks = GPULAP_MIN(count / LEAST_BLOCK_SAMPLES, LEVEL_BLOCKS);
    memcpy(scratch, times_ns, count * sizeof *scratch);
    for (size_t block = 0; block < blocks; block++) {
        const size_t first = block * count / blocks;
        levels_ns[block + 1] = median_of(scratch + first, (block + 1) * count / blocks - first);
    }
    struct sample *sample = curve->samples;
    for (size_t block = 0, i = 0; block < blocks; block++) {
        const double *level_ns = &levels_ns[block + 1];
        const double limit_ns = factor * fmax(*level_ns, fmax(level_ns[-1], level_ns[1]));
        for (const size_t end = (block + 1) * count / blocks; i < end; sample++) {
            if (sample->own.timed > 0 && times_ns[i++] > limit_ns) {
                sample->spike_ns = sample->own.level_ns - *level_ns * sample->own.timed;
                sample->own.level_ns -= sample->spike_ns;
            }
        }
    }
    gpulap_free(curve->host, scratch);
}

void prepare_curve(struct curve *curve) {
    double *times_ns = gpulap_allocate_zeroed(curve->host, curve->count * sizeof *times_ns), least_ns = INFINITY,
           most_ns = 0;
    size_t count = 0;
    for (const struct sample *sample = curve->samples; sample != curve->samples + curve->count; sample++) {
        if (sample->own.timed > 0) {
            const double time_ns = times_ns[count++] = sample->own.level_ns / sample->own.timed;
            least_ns = GPULAP_MIN(least_ns, time_ns);
            most_ns = GPULAP_MAX(most_ns, time_ns);
        }
    }
    if (count >= LEAST_BLOCK_SAMPLES && most_ns > least_ns * (1 + LEAST_SPIKE))
        split_spikes(curve, times_ns, count);
    gpulap_free(curve->host, times_ns);
    for (struct sample *at = curve->samples; at != curve->samples + curve->count; at++)
        at[1].before = (struct sums){at->before.level_ns + at->own.level_ns, at->before.timed + at->own.timed,
                                     at->before.frames + at->own.frames};
}

void free_curve(struct curve *curve) {
    gpulap_free(curve->host, curve->samples);
}

/* Most curves are evenly spread, so a walk from the proportional index is short. */
size_t find_sample(const struct curve *curve, double place) {
    const double share = place / curve->length;
    size_t index = share <= 0 ? 0 : share < 1 ? (size_t)(share * (double)curve->count) : curve->count;
    while (index && curve->samples[index - 1].place >= place)
        index--;
    while (index < curve->count && curve->samples[index].place < place)
        index++;
    return index;
}

struct sums sum_part(const struct curve *curve, struct part part) {
    const struct sums first = curve->samples[find_sample(curve, part.from)].before,
                      end = curve->samples[find_sample(curve, fmax(part.from, part.to))].before;
    return (struct sums){end.level_ns - first.level_ns, end.timed - first.timed, end.frames - first.frames};
}

/* One nanosecond keeps the ratio of two levels finite. */
double level_in(const struct curve *curve, struct part part) {
    const struct sums sums = sum_part(curve, part);
    return sums.timed > 0 ? fmax(sums.level_ns / sums.timed, 1) : (double)NAN;
}
