/* How much a time changed between two runs, and how sure that is.
 *
 * Each stretch of the new run is set against the same stretch of the old, so a scene that varies alike in both adds no
 * noise. The estimate is a trimmed mean of the log ratios, which a warm-up or a hitch does not move. Its error is Tukey
 * and McLaughlin's, from the winsorised variance, inflated by the correlation that is left between stretches. */
#include "cli/change.h"

#include "base/compiler.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

#define TRIMMED_SHARE 5     /* a fifth at each end */
#define MAX_CORRELATION 0.8 /* twenty stretches cannot measure more */
#define HALF_PI 1.57079632679489662

/* A value and its standard error, on the log scale. */
struct estimate {
    double value, error;
    size_t freedom;
};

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

static int compare_numbers(const void *left, const void *right) {
    return GPULAP_COMPARE(*(const double *)left, *(const double *)right);
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

/* The mean of a series in time order, less `trimmed` values at each extreme. */
static struct estimate trimmed_mean(const double *values, size_t count, size_t trimmed) {
    double sorted[STRETCH_COUNT], winsorised[STRETCH_COUNT];
    memcpy(sorted, values, count * sizeof *values);
    gpulap_sort(sorted, count, sizeof *sorted, compare_numbers);
    for (size_t i = 0; i < count; i++)
        winsorised[i] = fmin(fmax(values[i], sorted[trimmed]), sorted[count - 1 - trimmed]);

    const double centre = mean_of(winsorised, count);
    double squares = 0, neighbours = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (winsorised[i] - centre) * (winsorised[i] - centre);
        neighbours += i ? (winsorised[i] - centre) * (winsorised[i - 1] - centre) : 0;
    }
    const size_t kept = count - 2 * trimmed;
    /* A short series understates its own correlation by about (1 + 4r) / n. */
    double correlation = squares > 0 ? neighbours / squares : 0;
    correlation = fmin(fmax(correlation + (1 + 4 * correlation) / (double)kept, 0), MAX_CORRELATION);

    const double variance = squares / (double)(kept * (kept - 1)) * (1 + correlation) / (1 - correlation);
    return (struct estimate){mean_of(sorted + trimmed, kept), sqrt(variance), kept - 1};
}

static size_t count_timed_stretches(struct observations run) {
    size_t count = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        count += run.stretches[i].samples != 0;
    return count;
}

bool can_be_judged(struct observations run) {
    return run.stretches && count_timed_stretches(run) >= MIN_TIMED_STRETCHES;
}

/* Merges the stretches that have samples into `count` groups, and gives the log of each group's mean. A scope that is
 * rare, or seldom sampled, falls in different stretches of the two runs. One nanosecond keeps the log of 0 finite. */
static void group_stretches(struct observations run, size_t count, double *log_means) {
    double sums_ns[STRETCH_COUNT] = {0}, samples[STRETCH_COUNT] = {0};
    const size_t timed = count_timed_stretches(run);
    for (size_t i = 0, place = 0; i < STRETCH_COUNT && place < timed; i++) {
        if (!run.stretches[i].samples)
            continue;
        const size_t group = place++ * count / timed;
        sums_ns[group] += run.stretches[i].sum_ns;
        samples[group] += run.stretches[i].samples;
    }
    for (size_t group = 0; group < count; group++)
        log_means[group] = log(fmax(sums_ns[group] / samples[group], 1));
}

/* The share of the run's frames in which the scope ran. */
static double rate_of(struct observations run) {
    double ran = 0, frames = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        ran += run.stretches[i].ran;
        frames += run.frames[i];
    }
    return ran / frames;
}

/* The error of the log ratio of the two rates: none for a scope that runs in every frame. */
static double rate_error(struct observations old, struct observations new) {
    const double old_rate = rate_of(old), new_rate = rate_of(new);
    double differences[STRETCH_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        if (old.frames[i] && new.frames[i])
            differences[count++] =
                new.stretches[i].ran / (new.frames[i] * new_rate) - old.stretches[i].ran / (old.frames[i] * old_rate);
    return count > 1 ? trimmed_mean(differences, count, 0).error : 0;
}

uint64_t count_samples(struct observations run) {
    uint64_t samples = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        samples += run.stretches[i].samples;
    return samples;
}

double time_per_frame(struct observations run) {
    double sum_ns = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        sum_ns += run.stretches[i].sum_ns;
    const uint64_t samples = count_samples(run);
    return samples ? sum_ns / (double)samples * rate_of(run) : (double)NAN;
}

/* The time per frame of one stretch; NAN if the scope ran there and was not timed. */
static double time_in_stretch(struct observations run, size_t index) {
    const struct stretch *stretch = &run.stretches[index];
    return stretch->ran ? stretch->sum_ns / stretch->samples * stretch->ran / run.frames[index] : 0;
}

struct stretch_range find_slowest_part(struct observations old, struct observations new) {
    double lost_ns[STRETCH_COUNT];
    size_t peak = 0;
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        lost_ns[i] = fmax(time_in_stretch(new, i) - time_in_stretch(old, i), 0);
        peak = lost_ns[i] > lost_ns[peak] ? i : peak;
    }
    struct stretch_range part = {peak, peak};
    while (part.first && lost_ns[part.first - 1] > lost_ns[peak] / 2)
        part.first--;
    while (part.last + 1 < STRETCH_COUNT && lost_ns[part.last + 1] > lost_ns[peak] / 2)
        part.last++;
    return part;
}

struct change estimate_change(struct observations old, struct observations new, double risk, double run_noise) {
    const size_t old_count = count_timed_stretches(old), new_count = count_timed_stretches(new);
    const size_t count = GPULAP_MIN(old_count, new_count);
    if (count < MIN_TIMED_STRETCHES) {
        const double old_ns = time_per_frame(old), new_ns = time_per_frame(new);
        return (struct change){old_ns, new_ns, new_ns / old_ns - 1, NAN, NAN};
    }

    double old_logs[STRETCH_COUNT], new_logs[STRETCH_COUNT], ratios[STRETCH_COUNT], levels[STRETCH_COUNT];
    group_stretches(old, count, old_logs);
    group_stretches(new, count, new_logs);
    for (size_t i = 0; i < count; i++) {
        ratios[i] = new_logs[i] - old_logs[i];
        levels[i] = exp((new_logs[i] + old_logs[i]) / 2);
    }
    /* Few stretches have no freedom to spare for trimming. */
    const size_t trimmed = count >= STRETCH_COUNT / 2 ? count / TRIMMED_SHARE : 0;
    const struct estimate ratio = trimmed_mean(ratios, count, trimmed);
    const double level_ns = trimmed_mean(levels, count, trimmed).value;
    const double old_ns = level_ns * exp(-ratio.value / 2) * rate_of(old);
    const double new_ns = level_ns * exp(ratio.value / 2) * rate_of(new);

    const double factor = new_ns / old_ns;
    const double margin =
        exp(student_quantile(risk, ratio.freedom) * hypot(ratio.error, rate_error(old, new))) * (1 + run_noise);
    return (struct change){old_ns, new_ns, factor - 1, factor / margin - 1, factor * margin - 1};
}
