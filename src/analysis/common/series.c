/* A series of any length in constant memory: when its buckets are full, neighbours merge. */
#include "analysis/common/series.h"

#include "base/compiler.h"

static void merge_bucket(struct series_bucket *into, struct series_bucket later) {
    if (!into->count)
        *into = later;
    else if (later.count)
        *into = (struct series_bucket){into->count + later.count,
                                       GPULAP_MIN(into->min, later.min),
                                       GPULAP_MAX(into->max, later.max),
                                       into->sum + later.sum,
                                       later.last,
                                       later.max > into->max ? later.max_place : into->max_place};
}

static void halve(struct series *series) {
    for (size_t i = 1; i < series->bucket_count; i++) {
        merge_bucket(&series->buckets[i / 2], series->buckets[i]);
        series->buckets[i].count = 0;
    }
    series->bucket_count = (series->bucket_count + 1) / 2;
    series->shift++;
}

void series_add(struct series *series, uint64_t place, double value) {
    if (!series->bucket_count)
        series->first = place;
    const uint64_t offset = GPULAP_MAX(place, series->first) - series->first;
    while (offset >> series->shift >= SERIES_BUCKETS)
        halve(series);
    const size_t index = (size_t)(offset >> series->shift);
    merge_bucket(&series->buckets[index], (struct series_bucket){1, value, value, value, value, place});
    series->bucket_count = GPULAP_MAX(series->bucket_count, index + 1);
}
