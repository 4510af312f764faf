/* The processor's own counter, which is cheaper to read than the host clock, and its conversion to that clock. */
#ifndef GPULAP_OS_CYCLES_H
#define GPULAP_OS_CYCLES_H

#include "base/compiler.h"

#include <gpulap/base.h>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#endif

struct cycle_reading {
    uint64_t cycles;
    int64_t time_ns;
};

/* Where the counter cannot be trusted, a cycle is a nanosecond of the host clock. */
struct cycle_counter {
    bool is_hardware;
    uint64_t per_second; /* a rough figure, good only for timeouts */
};

struct cycle_counter gpulap_cycles_choose_counter(void);

static inline uint64_t gpulap_cycles_read(const struct cycle_counter *counter) {
    if (GPULAP_LIKELY(counter->is_hardware)) {
#if defined(_MSC_VER) && defined(_M_X64)
        return __rdtsc();
#elif defined(__x86_64__)
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
        uint64_t cycles;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
        return cycles;
#endif
    }
    return (uint64_t)gpulap_now_ns();
}

/* A line through two readings of both clocks. The rate is measured anew each time, so it follows the host clock's. */
struct cycle_scale {
    struct cycle_reading now;
    double ns_per_cycle;
    struct cycle_reading base;
    struct cycle_reading next_base;
};

void gpulap_cycles_start_scale(struct cycle_scale *scale, const struct cycle_counter *counter);

/* Takes a new reading of both clocks. The scale then converts any count that was read since the previous update. */
void gpulap_cycles_update_scale(struct cycle_scale *scale, const struct cycle_counter *counter);

/* Never later than `scale->now`. */
static inline int64_t gpulap_cycles_to_ns(const struct cycle_scale *scale, uint64_t cycles) {
    const int64_t age = (int64_t)(scale->now.cycles - cycles);
    return scale->now.time_ns - (int64_t)((double)GPULAP_MAX(age, 0) * scale->ns_per_cycle);
}

#endif
