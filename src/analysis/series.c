/* A series of any length in constant memory: when its buckets are full, neighbours merge. */
#include "analysis/series.h"

#include "base/compiler.h"

#include <math.h>

static void merge_bucket(struct series_bucket *into, struct series_bucket later) {
    if (!into->count)
        *into = later;
    else if (later.count)
        *into = (struct series_bucket){into->count + later.count, GPULAP_MIN(into->min, later.min),
                                       GPULAP_MAX(into->max, later.max), into->sum + later.sum, later.last};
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
    merge_bucket(&series->buckets[index], (struct series_bucket){1, value, value, value, value});
    series->bucket_count = GPULAP_MAX(series->bucket_count, index + 1);
}

static void begin_series(struct json *json, const char *key, const struct series *series) {
    json_object(json, key);
    json_count(json, "first", series->first);
    json_count(json, "step", (uint64_t)1 << series->shift);
}

void write_samples(struct json *json, const char *key, const struct series *series) {
    static const char *const columns[] = {"min", "mean", "max"};
    begin_series(json, key, series);
    for (size_t column = 0; column < GPULAP_COUNT_OF(columns); column++) {
        json_array(json, columns[column]);
        for (const struct series_bucket *at = series->buckets; at != series->buckets + series->bucket_count; at++)
            json_rounded(json, NULL,
                         at->count ? (double[]){at->min, at->sum / (double)at->count, at->max}[column] : (double)NAN);
        json_end(json);
    }
    json_end(json);
}

void write_levels(struct json *json, const char *key, const struct series *series) {
    begin_series(json, key, series);
    json_array(json, "max");
    double level = NAN;
    for (const struct series_bucket *at = series->buckets; at != series->buckets + series->bucket_count; at++) {
        json_rounded(json, NULL, at->count ? at->max : level);
        level = at->count ? at->last : level;
    }
    json_end(json);
    json_rounded(json, "last", level);
    json_end(json);
}
