/* A series of any length in constant memory: when its buckets are full, neighbours merge. */
#ifndef GPULAP_ANALYSIS_SERIES_H
#define GPULAP_ANALYSIS_SERIES_H

#include "cli/common/json.h"

#define SERIES_BUCKETS 1024

struct series_bucket {
    uint64_t count;
    double min, max, sum, last;
};

/* Zero is empty. Bucket i begins at first + (i << shift). */
struct series {
    uint64_t first;
    unsigned shift;
    size_t bucket_count;
    struct series_bucket buckets[SERIES_BUCKETS];
};

/* A place before the first one counts as that. */
void series_add(struct series *series, uint64_t place, double value);

/* Separate measurements, such as frame times: each bucket's least, mean and greatest. */
void write_samples(struct json *json, const char *key, const struct series *series);

/* A level that holds until it is next set, such as memory in use: each bucket's greatest. */
void write_levels(struct json *json, const char *key, const struct series *series);

#endif
