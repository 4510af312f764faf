/* Running totals of times: a distribution in constant memory, and the sums of each path over many frames. */
#include "stats/totals.h"

#include <math.h>
#include <string.h>

/* The bits of a float are a logarithmic scale already: a bucket is its exponent and the top of its mantissa. */
#define OCTAVE_BUCKETS 128u
#define BUCKET_SHIFT 16

int64_t gpulap_round_ns(double time_ns) {
    return time_ns > 0 ? (int64_t)(GPULAP_MIN(time_ns, 0x1p62) + 0.5) : 0;
}

static uint32_t bucket_of_time(int64_t time_ns) {
    const float time = time_ns ? (float)time_ns : 0.5f; /* so that 0 is next to 1 */
    uint32_t bits;
    memcpy(&bits, &time, sizeof bits);
    return bits >> BUCKET_SHIFT;
}

double gpulap_bucket_floor_ns(uint32_t bucket) {
    const uint32_t bits = bucket << BUCKET_SHIFT;
    float time;
    memcpy(&time, &bits, sizeof time);
    return time;
}

static GPULAP_NOINLINE bool widen_distribution(struct host *host, struct distribution *distribution, uint32_t bucket) {
    const uint32_t octave = bucket / OCTAVE_BUCKETS * OCTAVE_BUCKETS;
    const uint32_t old_first = distribution->buckets ? distribution->first_bucket : octave;
    const uint32_t first = GPULAP_MIN(old_first, octave);
    const uint32_t count = GPULAP_MAX(old_first + distribution->bucket_count, octave + OCTAVE_BUCKETS) - first;
    uint32_t *buckets = gpulap_allocate_zeroed(host, count * sizeof *buckets);
    if (!buckets)
        return false;
    if (distribution->buckets)
        memcpy(buckets + (old_first - first), distribution->buckets, distribution->bucket_count * sizeof *buckets);
    gpulap_free(host, distribution->buckets);
    distribution->buckets = buckets;
    distribution->first_bucket = first;
    distribution->bucket_count = count;
    return true;
}

static void count_distribution_time(struct distribution *distribution, int64_t time_ns) {
    distribution->min_ns = distribution->count++ ? GPULAP_MIN(distribution->min_ns, time_ns) : time_ns;
    distribution->max_ns = GPULAP_MAX(distribution->max_ns, time_ns);
    distribution->last_ns = time_ns;
}

static GPULAP_INLINE bool add_to_bucket(struct host *host, struct distribution *distribution, int64_t time_ns,
                                        uint32_t weight) {
    const uint32_t bucket = bucket_of_time(time_ns);
    if (GPULAP_UNLIKELY(bucket - distribution->first_bucket >= distribution->bucket_count) &&
        !widen_distribution(host, distribution, bucket))
        return false;
    distribution->buckets[bucket - distribution->first_bucket] += weight;
    return true;
}

static void sum_distribution_time(struct distribution *distribution, int64_t time_ns) {
    count_distribution_time(distribution, time_ns);
    distribution->sum_ns += (double)time_ns;
}

static GPULAP_INLINE void add_distribution_time(struct host *host, struct distribution *distribution, int64_t time_ns) {
    if (time_ns >= 0 && add_to_bucket(host, distribution, time_ns, 1))
        sum_distribution_time(distribution, time_ns);
}

void gpulap_distribution_add(struct host *host, struct distribution *distribution, int64_t time_ns) {
    add_distribution_time(host, distribution, time_ns);
}

void gpulap_distribution_merge(struct host *host, struct distribution *distribution, const struct distribution *other) {
    const uint32_t first = other->first_bucket, last = first + other->bucket_count - 1;
    if (!other->buckets || !widen_distribution(host, distribution, first) ||
        !widen_distribution(host, distribution, last))
        return;
    for (uint32_t i = 0; i < other->bucket_count; i++)
        distribution->buckets[first - distribution->first_bucket + i] += other->buckets[i];
    distribution->min_ns = distribution->count ? GPULAP_MIN(distribution->min_ns, other->min_ns) : other->min_ns;
    distribution->max_ns = GPULAP_MAX(distribution->max_ns, other->max_ns);
    distribution->last_ns = other->last_ns;
    distribution->count += other->count;
    distribution->sum_ns += other->sum_ns;
    distribution->extra_weight += other->extra_weight;
}

static int64_t clamp_to_distribution(const struct distribution *distribution, double time_ns) {
    if (time_ns >= (double)distribution->max_ns)
        return distribution->max_ns;
    return GPULAP_MAX((int64_t)time_ns, distribution->min_ns);
}

static int64_t middle_of_bucket(const struct distribution *distribution, uint32_t index) {
    const uint32_t bucket = distribution->first_bucket + index;
    return clamp_to_distribution(
        distribution, round((gpulap_bucket_floor_ns(bucket) + gpulap_bucket_floor_ns(bucket + 1)) / 2 - 0.5));
}

static int64_t find_percentile(const struct distribution *distribution, uint64_t percent) {
    if (!distribution->buckets)
        return GPULAP_UNKNOWN;
    /* Counted from the top, where most of the percentiles are. */
    const uint64_t weight = distribution->count + (uint64_t)distribution->extra_weight;
    uint64_t above = weight - (weight * percent + 99) / 100;
    if (above == 0 && !distribution->extra_weight)
        return distribution->max_ns;
    uint32_t index =
        GPULAP_MIN(bucket_of_time(distribution->max_ns) - distribution->first_bucket, distribution->bucket_count - 1);
    for (; index && distribution->buckets[index] <= above; index--)
        above -= distribution->buckets[index];
    return middle_of_bucket(distribution, index);
}

double gpulap_distribution_top_mean_ns(const struct distribution *distribution, double share) {
    const double count = ceil(share * (double)distribution->count);
    double sum_ns = 0, left = count;
    for (uint32_t index = distribution->bucket_count; index-- > 0 && left > 0;) {
        const double taken = fmin(distribution->buckets[index], left);
        sum_ns += taken * (double)middle_of_bucket(distribution, index);
        left -= taken;
    }
    return fmax(sum_ns / count, distribution->sum_ns / (double)distribution->count);
}

gpulap_timing gpulap_distribution_timing(const struct distribution *distribution) {
    const int64_t none = GPULAP_UNKNOWN;
    if (!distribution->count)
        return (gpulap_timing){0, none, none, none, none, none, none, none};
    return (gpulap_timing){
        .frame_count = distribution->count,
        .last_ns = distribution->last_ns,
        .mean_ns = clamp_to_distribution(distribution, round(distribution->sum_ns / (double)distribution->count)),
        .min_ns = distribution->min_ns,
        .max_ns = distribution->max_ns,
        .p50_ns = find_percentile(distribution, 50),
        .p95_ns = find_percentile(distribution, 95),
        .p99_ns = find_percentile(distribution, 99),
    };
}

/* Returns whether any call ran. */
static GPULAP_NOINLINE bool count_unusual_calls(struct path_totals *path, const gpulap_path_time *time) {
    uint32_t ran = time->calls[GPULAP_STATUS_TIMED];
    for (int status = GPULAP_STATUS_TIMED + 1; status < GPULAP_STATUS_COUNT; status++) {
        path->calls[status] += time->calls[status];
        ran |= status == GPULAP_STATUS_NOT_EXECUTED ? 0 : time->calls[status];
    }
    path->untracked_children += time->untracked_children;
    return ran;
}

static void count_path_time(struct path_totals *path, const gpulap_path_time *time, bool is_side_work) {
    uint64_t untimed[(GPULAP_STATUS_COUNT - 1) / 2]; /* two counts at a time */
    _Static_assert(sizeof untimed == sizeof time->calls - sizeof *time->calls, "every count but the first");
    memcpy(untimed, &time->calls[GPULAP_STATUS_TIMED + 1], sizeof untimed);
    const bool is_usual = !(untimed[0] | untimed[1] | untimed[2] | untimed[3] | time->untracked_children);
    const bool ran = GPULAP_LIKELY(is_usual) || count_unusual_calls(path, time);
    path->calls[GPULAP_STATUS_TIMED] += time->calls[GPULAP_STATUS_TIMED];
    path->frames_run += ran;
    if (is_side_work)
        path->side_work_runs += ran;
    if (time->self_ns >= 0) {
        path->self_sum_ns += (double)time->self_ns;
        path->self_count++;
    }
}

static GPULAP_NOINLINE void add_sampled_path_time(struct host *host, struct stats_totals *totals,
                                                  const gpulap_path_time *time, const struct path_sample *sample) {
    if (sample->stays_out)
        return;
    struct distribution *distribution = &totals->paths.items[time->path].time;
    const bool is_whole = !time->calls[GPULAP_STATUS_SAT_OUT], is_sure = is_whole && sample->frame_weight <= 1;
    uint32_t weight = is_sure ? 1 : gpulap_sample_sums_add(&totals->samples.items[time->path], sample, time);
    if (time->time_ns < 0)
        return;
    distribution->last_ns = time->time_ns;
    if (!is_whole)
        return;
    if (totals->omits_percentiles || !add_to_bucket(host, distribution, time->time_ns, weight))
        weight = 0;
    count_distribution_time(distribution, time->time_ns);
    distribution->sum_ns += is_sure ? (double)time->time_ns : 0;
    distribution->extra_weight += (int64_t)weight - 1;
}

bool gpulap_totals_add(struct host *host, struct stats_totals *totals, const struct stats_frame *frame,
                       size_t path_count) {
    if (!gpulap_array_reserve(host, &totals->paths, path_count) ||
        (frame->samples.count && !gpulap_array_reserve(host, &totals->samples, path_count)))
        return false;
    while (frame->samples.count && totals->samples.count < path_count)
        totals->samples.items[totals->samples.count++] = (struct sample_sums){0};
    while (totals->paths.count < path_count)
        totals->paths.items[totals->paths.count++] = (struct path_totals){0};
    totals->untracked_scopes += frame->untracked_scopes;
    totals->side_work_count += frame->is_side_work;
    totals->frame_count += !frame->is_side_work;
    if (frame->is_side_work)
        totals->side_work_ns += fmax((double)frame->duration_ns, 0);
    else
        gpulap_distribution_add(host, &totals->frame, frame->duration_ns);

    struct path_totals *paths = totals->paths.items;
    const gpulap_path_time *times = frame->times.items;
    const size_t count = frame->times.count;
    const bool has_percentiles = !totals->omits_percentiles, is_side_work = frame->is_side_work;
    for (size_t i = 0; i < count; i++)
        count_path_time(&paths[times[i].path], &times[i], is_side_work);
    for (size_t i = 0; i < frame->samples.count; i++)
        add_sampled_path_time(host, totals, &times[i], &frame->samples.items[i]);
    if (frame->samples.count)
        return true;
    /* In a short loop of their own, the cache misses of many histograms overlap. */
    for (size_t i = 0; has_percentiles && i < count; i++)
        add_distribution_time(host, &paths[times[i].path].time, times[i].time_ns);
    for (size_t i = 0; !has_percentiles && i < count; i++)
        if (times[i].time_ns >= 0)
            sum_distribution_time(&paths[times[i].path].time, times[i].time_ns);
    return true;
}

void gpulap_totals_free(struct host *host, struct stats_totals *totals) {
    for (size_t i = 0; i < totals->paths.count; i++)
        gpulap_free(host, totals->paths.items[i].time.buckets);
    gpulap_array_free(host, &totals->paths);
    gpulap_array_free(host, &totals->samples);
    gpulap_free(host, totals->frame.buckets);
}
