/* Adds up batches of neighbouring stretches, and estimates the change between their sides. */
#include "analysis/groups/flips.h"

#include "base/sort.h"

#include <math.h>

#define BATCH_STRETCHES 3
#define MAX_BATCHES 256
#define MAX_BATCH_SUMS (1u << 20) /* of all series together, unless that leaves too few batches */
#define ENOUGH_BATCHES 32
#define TRIMMED_SHARE 0.2 /* of the batches, at each end */

/* ---- Adding ---- */

static void merge_neighbouring_batches(struct flips *flips) {
    flips->shift++;
    flips->sum_count = 0;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t index = 0; index < flips->series[side].count; index++) {
            batch_series *series = &flips->series[side].items[index];
            for (size_t i = 1; i < series->count; i++) {
                const struct batch_sums from = series->items[i], into = series->items[i / 2];
                series->items[i / 2] = i % 2 ? (struct batch_sums){into.sum_ns + from.sum_ns, into.timed + from.timed,
                                                                   into.frames + from.frames}
                                             : from;
            }
            series->count = (series->count + 1) / 2;
            flips->sum_count += series->count;
        }
    }
}

struct flip_place place_in_stretch(struct flips *flips, size_t side, gpulap_frame_id id, bool is_side_work) {
    if (!flips->stretch_count || (side != flips->stretch_side && id > flips->stretch_first_id && !is_side_work)) {
        flips->stretch_count++;
        flips->stretch_first_id = id;
        flips->stretch_side = side;
    }
    const uint64_t latest = flips->stretch_count - 1;
    const uint64_t latest_batch = latest / BATCH_STRETCHES;
    while (latest_batch >> flips->shift >= (flips->sum_count > MAX_BATCH_SUMS ? ENOUGH_BATCHES : MAX_BATCHES))
        merge_neighbouring_batches(flips);
    const uint64_t stretch = latest - (latest && side != flips->stretch_side); /* it retired late */
    return (struct flip_place){side, (size_t)(stretch / BATCH_STRETCHES >> flips->shift),
                               stretch % BATCH_STRETCHES == 1 ? 1 : 0.5f};
}

void add_flip_time(struct flips *flips, struct flip_place place, size_t series, int64_t time_ns) {
    while (flips->series[place.side].count <= series)
        *APPEND_TO(flips->host, &flips->series[place.side]) = (batch_series){0};
    batch_series *batches = &flips->series[place.side].items[series];
    for (; batches->count <= place.batch; flips->sum_count++)
        *APPEND_TO(flips->host, batches) = (struct batch_sums){0};
    struct batch_sums *sums = &batches->items[place.batch];
    sums->frames += place.weight;
    if (time_ns >= 0) {
        sums->timed += place.weight;
        sums->sum_ns += (double)place.weight * (double)time_ns;
    }
}

void free_flips(struct flips *flips) {
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < flips->series[side].count; i++)
            gpulap_array_free(flips->host, &flips->series[side].items[i]);
        gpulap_array_free(flips->host, &flips->series[side]);
    }
}

/* ---- Estimating ---- */

struct batch_pair {
    double old_ns, new_ns; /* for each frame */
    double weight;
};

static struct batch_sums sums_at(const struct flips *flips, size_t side, size_t series, size_t batch) {
    const bool has_it = series < flips->series[side].count && batch < flips->series[side].items[series].count;
    return has_it ? flips->series[side].items[series].items[batch] : (struct batch_sums){0};
}

/* NAN if the side has no frame in the batch, or the series is in some and has a time in none. */
static double time_in_batch(const struct flips *flips, size_t side, size_t series, size_t batch) {
    const struct batch_sums own = sums_at(flips, side, series, batch), all = sums_at(flips, side, 0, batch);
    if (all.frames == 0 || (own.frames > 0 && own.timed == 0))
        return NAN;
    return own.frames == 0 ? 0 : own.sum_ns / (double)own.timed * (double)own.frames / (double)all.frames;
}

static struct log_ratio ratio_of_means(const struct batch_pair *pairs, size_t count) {
    double old_ns = 0, new_ns = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        old_ns += pairs[i].weight * pairs[i].old_ns;
        new_ns += pairs[i].weight * pairs[i].new_ns;
    }
    if (!(old_ns > 0 && new_ns > 0))
        return (struct log_ratio){NAN, NAN, 0};
    if (count < MIN_SEGMENTS)
        return (struct log_ratio){log(new_ns / old_ns), NAN, 0};
    for (size_t i = 0; i < count; i++)
        squares += pow(pairs[i].weight * (pairs[i].new_ns / new_ns - pairs[i].old_ns / old_ns), 2);
    return (struct log_ratio){log(new_ns / old_ns), sqrt(squares * (double)count / (double)(count - 1)), count - 1};
}

static int compare_numbers(const void *left, const void *right) {
    return GPULAP_COMPARE(*(const double *)left, *(const double *)right);
}

/* With the error of Tukey and McLaughlin. Unknown unless each batch has time on both sides. */
static struct log_ratio trimmed_mean_of_ratios(const struct batch_pair *pairs, size_t count) {
    double ratios[MAX_BATCHES];
    for (size_t i = 0; i < count; i++) {
        ratios[i] = log(pairs[i].new_ns / pairs[i].old_ns);
        if (!isfinite(ratios[i]))
            return (struct log_ratio){NAN, NAN, 0};
    }
    gpulap_sort(ratios, count, sizeof *ratios, compare_numbers);
    const size_t cut = GPULAP_MIN((size_t)(TRIMMED_SHARE * (double)count), (count - MIN_SEGMENTS) / 2);
    const size_t kept = count - 2 * cut;
    double kept_sum = 0, clamped_sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        kept_sum += i >= cut && i < cut + kept ? ratios[i] : 0;
        clamped_sum += ratios[i] = fmin(fmax(ratios[i], ratios[cut]), ratios[cut + kept - 1]);
    }
    for (size_t i = 0; i < count; i++)
        squares += pow(ratios[i] - clamped_sum / (double)count, 2);
    return (struct log_ratio){kept_sum / (double)kept, sqrt(squares / (double)(kept * (kept - 1))), kept - 1};
}

double margin_of(struct log_ratio ratio, const struct confidence *confidence) {
    return ratio.error * confidence->deviations[GPULAP_MIN(ratio.freedom, COARSE_SEGMENTS - 1)];
}

/* The trimmed mean is proof against hitches, but also blind to a change in a small part of the run. So the plain mean
 * holds where it is sure of a change, and of one that the trimmed mean does not show. */
struct log_ratio compare_flips(const struct flips *flips, size_t old_series, size_t new_series,
                               const struct confidence *confidence) {
    struct batch_pair pairs[MAX_BATCHES];
    size_t count = 0;
    for (size_t batch = 0; batch < MAX_BATCHES; batch++) {
        pairs[count] = (struct batch_pair){
            time_in_batch(flips, 0, old_series, batch), time_in_batch(flips, 1, new_series, batch),
            (double)GPULAP_MIN(sums_at(flips, 0, 0, batch).frames, sums_at(flips, 1, 0, batch).frames)};
        if (!isnan(pairs[count].old_ns + pairs[count].new_ns))
            count++;
    }
    const struct log_ratio plain = ratio_of_means(pairs, count);
    if (isnan(plain.error))
        return plain;
    const struct log_ratio trimmed = trimmed_mean_of_ratios(pairs, count);
    const double margin = margin_of(plain, confidence);
    const bool is_plain_surer = fabs(plain.value) > margin && (fabs(plain.value - trimmed.value) > margin ||
                                                               fabs(trimmed.value) <= margin_of(trimmed, confidence));
    return isnan(trimmed.value) || is_plain_surer ? plain : trimmed;
}
