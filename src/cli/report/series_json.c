/* A series as JSON, for the page's charts. */
#include "cli/report/series_json.h"

#include "base/compiler.h"

#include <math.h>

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
