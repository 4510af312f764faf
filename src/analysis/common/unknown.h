/* The analysis holds a figure that it does not know as NAN, which then carries through arithmetic. */
#ifndef GPULAP_ANALYSIS_UNKNOWN_H
#define GPULAP_ANALYSIS_UNKNOWN_H

#include <gpulap/base.h>

#include <math.h>

static inline double known(int64_t value) {
    return value == GPULAP_UNKNOWN ? (double)NAN : (double)value;
}

#endif
