/* Calibration, and the estimate that stands in for it. */
#include "core/frame/gpu_clock.h"

#include "os/clock.h"

#include <stdlib.h>

/* Clocks that are 100 ppm apart drift by 10 microseconds in this time. */
#define REFRESH_INTERVAL_NS 100000000

/* The most that the kernel slews CLOCK_MONOTONIC, and well above the error of a crystal. */
#define WORST_DRIFT 500e-6

#define CALIBRATION_TRIES 3
#define GOOD_DEVIATION_NS 5000

/* A distance that is no time at all, but the sign of a counter that was reset. It keeps sums from overflowing. */
#define ABSURD_NS 1e18

static void read_period(struct gpu_clock *clock, const struct device *device) {
    const double period_ns = gpulap_device_properties(device).limits.timestampPeriod;
    const bool is_usable = period_ns > 1e-6 && period_ns < 1e9;
    if (!is_usable)
        gpulap_log_warning(device->host, GPULAP_ERROR_NO_TIMESTAMPS, "timestampPeriod is %g, so scopes are untimed",
                           period_ns);
    clock->period_ns = is_usable ? period_ns : 0;
}

static void calibrate(struct gpu_clock *clock, const struct device *device) {
    const VkCalibratedTimestampInfoEXT domains[] = {
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT},
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, .timeDomain = device->host_domain},
    };
    const bool is_raw = device->host_domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT;
    uint64_t best_ns = INT32_MAX;
    for (int attempt = 0; attempt < CALIBRATION_TRIES && best_ns > GOOD_DEVIATION_NS; attempt++) {
        uint64_t ticks[2], deviation_ns;
        atomic_fetch_add(&clock->calibration_count, 1);
        if (device->GetCalibratedTimestamps(device->handle, 2, domains, ticks, &deviation_ns) != VK_SUCCESS ||
            deviation_ns >= best_ns)
            continue;
        best_ns = deviation_ns;
        const int64_t host_ns = gpulap_clock_ticks_to_ns(ticks[1]) - (is_raw ? gpulap_clock_raw_offset_ns() : 0);
        clock->calibrated = (struct clock_pair){ticks[0], host_ns, 64};
        clock->deviation_ns = (int64_t)deviation_ns;
    }
}

void gpulap_gpu_clock_refresh(struct gpu_clock *clock, const struct device *device, int64_t now_ns) {
    if (clock->was_refreshed && now_ns - clock->refreshed_ns < REFRESH_INTERVAL_NS)
        return;
    clock->was_refreshed = true;
    clock->refreshed_ns = now_ns;
    read_period(clock, device);
    if (device->GetCalibratedTimestamps)
        calibrate(clock, device);
}

static double wrap_ns(const struct gpu_clock *clock, uint32_t valid_bits) {
    return ldexp(clock->period_ns, (int)valid_bits);
}

/* A stamp is a whole tick, and is then rounded to nanoseconds a few times. */
static int64_t rounding_ns(const struct gpu_clock *clock) {
    return 2 * (int64_t)ceil(clock->period_ns) + 3;
}

/* A narrow counter may have wrapped any number of times since the pair was taken, so the host's clock says how many. */
static bool convert_from(const struct gpu_clock *clock, const struct clock_pair *pair,
                         const struct frame_bounds *bounds, int64_t *ns) {
    const uint32_t bits = GPULAP_MIN(pair->valid_bits, bounds->valid_bits);
    if (!bits)
        return false;
    const double leeway_ns = fmin((double)(bounds->latest_ns - bounds->earliest_ns), 0.99 * wrap_ns(clock, bits));
    const double expected_ticks = ((double)(bounds->earliest_ns - pair->ns) + leeway_ns / 2) / clock->period_ns;
    if (fabs(expected_ticks) > ABSURD_NS)
        return false;
    const int64_t whole_ticks = (int64_t)expected_ticks;
    const int64_t more_ticks = gpulap_ticks_between(pair->tick + (uint64_t)whole_ticks, bounds->tick, bits);
    const double elapsed_ns = ((double)whole_ticks + (double)more_ticks) * clock->period_ns;
    if (fabs(elapsed_ns) > ABSURD_NS)
        return false;
    *ns = pair->ns + llround(elapsed_ns);
    return true;
}

static bool align_by_calibration(const struct gpu_clock *clock, struct host *host, const struct frame_bounds *bounds,
                                 struct alignment *alignment) {
    int64_t ns = INT64_MIN / 2;
    if (!clock->calibrated.valid_bits)
        return false;
    if (convert_from(clock, &clock->calibrated, bounds, &ns)) {
        const int64_t reach_ns = llabs(ns - clock->calibrated.ns) + GPULAP_MAX(bounds->before_ns, bounds->after_ns);
        const int64_t error_ns = clock->deviation_ns + (int64_t)((double)reach_ns * WORST_DRIFT) + rounding_ns(clock);
        if (ns >= bounds->earliest_ns - error_ns && ns <= bounds->latest_ns + error_ns) {
            /* A frame that was pending for longer than a wrap could lie at more than one place. */
            const int64_t leeway_ns = bounds->latest_ns - bounds->earliest_ns;
            const bool is_certain = (double)leeway_ns < wrap_ns(clock, bounds->valid_bits);
            *alignment = (struct alignment){ns, is_certain ? error_ns : leeway_ns + error_ns, is_certain};
            return true;
        }
    }
    gpulap_log_warning(
        host, GPULAP_ERROR_CLOCK_MISMATCH,
        "by calibration a frame ran before it was submitted or after it was retired, so its place on the "
        "host's clock is approximate");
    return false;
}

/* Keeps the offset of the last frame, and moves it no further than this one demands. */
static struct alignment align_by_estimate(const struct gpu_clock *clock, const struct frame_bounds *bounds) {
    int64_t ns = bounds->earliest_ns;
    if (convert_from(clock, &clock->estimated, bounds, &ns) && ns > bounds->latest_ns) {
        const int64_t after_last_frame_ns = clock->last_end_ns + bounds->before_ns;
        ns = GPULAP_MIN(ns, GPULAP_MAX(bounds->latest_ns, after_last_frame_ns));
    }
    ns = GPULAP_MAX(ns, bounds->earliest_ns);
    const int64_t leeway_ns = GPULAP_MAX(ns - bounds->earliest_ns, llabs(bounds->latest_ns - ns));
    return (struct alignment){ns, leeway_ns + rounding_ns(clock), false};
}

struct alignment gpulap_gpu_clock_align(struct gpu_clock *clock, struct host *host, const struct frame_bounds *bounds) {
    struct alignment alignment;
    if (!align_by_calibration(clock, host, bounds, &alignment))
        alignment = align_by_estimate(clock, bounds);
    clock->estimated = (struct clock_pair){bounds->tick, alignment.ns, bounds->valid_bits};
    clock->last_end_ns = alignment.ns + bounds->after_ns;
    return alignment;
}
