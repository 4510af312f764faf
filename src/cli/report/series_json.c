/* Series and distributions as JSON, for the page's charts. */
#include "cli/report/series_json.h"

#include "base/compiler.h"

#include <math.h>

static void begin_series(struct json *json, const char *key, const struct series *series) {
    json_object(json, key);
    json_count(json, "first", series->first);
    json_count(json, "step", (uint64_t)1 << series->shift);
}

void write_samples(struct json *json, const char *key, const struct series *series) {
    static const char *const columns[] = {"count", "min", "mean", "max", "max_at"};
    begin_series(json, key, series);
    for (size_t column = 0; column < GPULAP_COUNT_OF(columns); column++) {
        json_array(json, columns[column]);
        for (const struct series_bucket *at = series->buckets; at != series->buckets + series->bucket_count; at++) {
            const double count = (double)at->count;
            const double values[] = {count, at->min, at->sum / count, at->max, (double)at->max_place};
            json_rounded(json, NULL, at->count ? values[column] : (double)NAN);
        }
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

void write_histogram(struct json *json, const char *key, const struct distribution *times) {
    json_array(json, key);
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        if (!times->buckets[i])
            continue;
        json_array(json, NULL);
        json_rounded(json, NULL, gpulap_bucket_floor_ns(times->first_bucket + i));
        json_rounded(json, NULL, gpulap_bucket_floor_ns(times->first_bucket + i + 1));
        json_count(json, NULL, times->buckets[i]);
        json_end(json);
    }
    json_end(json);
}
