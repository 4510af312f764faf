/* Tells the spikes that belong to a path's work from hitches. */
#ifndef GPULAP_ANALYSIS_SPIKES_H
#define GPULAP_ANALYSIS_SPIKES_H

#include "analysis/comparison/matching.h"

/* What spikes add to the mean of a frame that has the path. */
struct spike_load {
    double regular_ns;   /* those that both runs are sure to have again */
    double irregular_ns; /* the others */
    double variance;     /* of irregular_ns, were they to come by chance */
    size_t irregular_count;
};

struct spike_loads {
    struct spike_load old, new;
    bool are_hitches; /* the irregular ones are rare, and chance explains how the runs differ in them */
};

struct spike_loads weigh_spikes(const struct curve_pair *pair, const struct matching *matching, struct part part);

#endif
