/* The largest recent value of a demand, which says how much to keep in reserve. */
#ifndef GPULAP_CORE_QUERIES_PEAK_H
#define GPULAP_CORE_QUERIES_PEAK_H

#include "base/compiler.h"

/* A value is remembered for between one and two periods of this many frames. */
#define GPULAP_DEMAND_PERIOD_FRAMES 120

/* Zero is no demand. */
struct recent_peak {
    uint32_t of_period[2]; /* this one and the last */
    uint32_t period_frames;
};

static inline uint32_t gpulap_peak(const struct recent_peak *peak) {
    return GPULAP_MAX(peak->of_period[0], peak->of_period[1]);
}

static inline void gpulap_peak_note(struct recent_peak *peak, uint32_t value) {
    peak->of_period[0] = GPULAP_MAX(peak->of_period[0], value);
}

/* Call once a frame. */
static inline void gpulap_peak_tick(struct recent_peak *peak) {
    if (++peak->period_frames == GPULAP_DEMAND_PERIOD_FRAMES)
        *peak = (struct recent_peak){.of_period = {0, peak->of_period[0]}};
}

#endif
