/* Turns the GPU's ticks into time on the host's clock. */
#ifndef GPULAP_CORE_FRAME_GPU_CLOCK_H
#define GPULAP_CORE_FRAME_GPU_CLOCK_H

#include "vulkan/device.h"

#include <math.h>

/* One moment on both clocks. */
struct clock_pair {
    uint64_t tick;
    int64_t ns;
    uint32_t valid_bits; /* 0 if there is none */
};

struct gpu_clock {
    double period_ns; /* 0 while the driver's is not a usable number */
    bool was_refreshed;
    int64_t refreshed_ns;
    struct clock_pair calibrated;
    int64_t deviation_ns;
    struct clock_pair estimated; /* without calibration: where the last frame was put */
    int64_t last_end_ns;
    _Atomic uint64_t calibration_count;
};

/* What is known of where a frame lies, in terms of one of its stamps. */
struct frame_bounds {
    uint64_t tick;
    uint32_t valid_bits;
    int64_t earliest_ns; /* for that stamp, if no work ran before it was begun or submitted */
    int64_t latest_ns;   /* and if none ran after it was retired */
    int64_t before_ns;   /* how far the frame reaches from that stamp */
    int64_t after_ns;
};

struct alignment {
    int64_t ns; /* of that stamp */
    int64_t error_ns;
    bool is_calibrated;
};

/* Reads the period and calibrates, unless that was done a short while ago. */
void gpulap_gpu_clock_refresh(struct gpu_clock *clock, const struct device *device, int64_t now_ns);

struct alignment gpulap_gpu_clock_align(struct gpu_clock *clock, struct host *host, const struct frame_bounds *bounds);

/* Raw ticks are too large for a double, so they are subtracted first. Over half the counter's range is negative. */
static inline int64_t gpulap_ticks_between(uint64_t from, uint64_t to, uint32_t valid_bits) {
    const uint64_t sign = (uint64_t)1 << (valid_bits - 1);
    return (int64_t)((((to - from) & (sign - 1 + sign)) ^ sign) - sign);
}

static inline int64_t gpulap_ticks_to_ns(double period_ns, int64_t ticks) {
    const double ns = (double)ticks * period_ns;
    return (int64_t)(ns + copysign(0.5, ns));
}

#endif
