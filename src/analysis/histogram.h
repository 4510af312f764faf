/* How many frames took how long, in constant memory, for the page to draw. */
#ifndef GPULAP_ANALYSIS_HISTOGRAM_H
#define GPULAP_ANALYSIS_HISTOGRAM_H

#include "cli/common/json.h"

#define HISTOGRAM_OCTAVES 40 /* from 1 ns to 18 minutes */
#define BUCKETS_PER_OCTAVE 256

/* Zero is empty. */
struct histogram {
    uint64_t counts[HISTOGRAM_OCTAVES * BUCKETS_PER_OCTAVE];
};

void histogram_add(struct histogram *histogram, int64_t time_ns);

/* An array of [low_ns, high_ns, count], for the buckets that are not empty. */
void write_histogram(struct json *json, const char *key, const struct histogram *histogram);

#endif
