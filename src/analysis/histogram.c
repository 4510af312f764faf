/* How many frames took how long, in constant memory, for the page to draw. */
#include "analysis/histogram.h"

#include "base/compiler.h"

#include <math.h>

void histogram_add(struct histogram *histogram, int64_t time_ns) {
    const size_t bucket = (size_t)(log2(fmax((double)time_ns, 1)) * BUCKETS_PER_OCTAVE);
    histogram->counts[GPULAP_MIN(bucket, GPULAP_COUNT_OF(histogram->counts) - 1)]++;
}

void write_histogram(struct json *json, const char *key, const struct histogram *histogram) {
    json_array(json, key);
    for (size_t bucket = 0; bucket < GPULAP_COUNT_OF(histogram->counts); bucket++) {
        if (!histogram->counts[bucket])
            continue;
        json_array(json, NULL);
        json_rounded(json, NULL, exp2((double)bucket / BUCKETS_PER_OCTAVE));
        json_rounded(json, NULL, exp2((double)(bucket + 1) / BUCKETS_PER_OCTAVE));
        json_count(json, NULL, histogram->counts[bucket]);
        json_end(json);
    }
    json_end(json);
}
