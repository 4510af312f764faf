/* The last few values of something, for their median or their largest. */
#ifndef GPULAP_BASE_RECENT_H
#define GPULAP_BASE_RECENT_H

#include <stdint.h>

#define GPULAP_RECENT_SAMPLES 15

/* Zero is empty. The quantile and the largest of none are 0. */
struct recent {
    double values[GPULAP_RECENT_SAMPLES];
    uint32_t count; /* ever */
};

void gpulap_recent_add(struct recent *recent, double value);
double gpulap_recent_quantile(const struct recent *recent, double fraction);
double gpulap_recent_max(const struct recent *recent);

#endif
