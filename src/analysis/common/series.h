/* A series of any length in constant memory: when its buckets are full, neighbours merge. */
#ifndef GPULAP_ANALYSIS_SERIES_H
#define GPULAP_ANALYSIS_SERIES_H

#include <stddef.h>
#include <stdint.h>

#define SERIES_BUCKETS 1024

struct series_bucket {
    uint64_t count;
    double min, max, sum, last;
    uint64_t max_place;
};

/* Zero is empty. Bucket i begins at first + (i << shift). */
struct series {
    uint64_t first;
    unsigned shift;
    size_t bucket_count;
    struct series_bucket buckets[SERIES_BUCKETS];
};

/* `place` is a frame id or a time. One before the first that was added goes into the first bucket. */
void series_add(struct series *series, uint64_t place, double value);

#endif
