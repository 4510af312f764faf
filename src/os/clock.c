/* The host clock. */
#include "os/clock.h"

#define NS_PER_SECOND 1000000000

#ifdef _WIN32
#include <windows.h>

int64_t gpulap_clock_ticks_to_ns(uint64_t ticks) {
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    const uint64_t per_second = (uint64_t)frequency.QuadPart;
    return (int64_t)(ticks / per_second * NS_PER_SECOND + ticks % per_second * NS_PER_SECOND / per_second);
}

int64_t gpulap_now_ns(void) {
    LARGE_INTEGER counter;
    QueryPerformanceCounter(&counter);
    return gpulap_clock_ticks_to_ns((uint64_t)counter.QuadPart);
}
#else
#include <time.h>

static int64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t gpulap_clock_ticks_to_ns(uint64_t ticks) {
    return (int64_t)ticks;
}

int64_t gpulap_now_ns(void) {
    return read_clock_ns(CLOCK_MONOTONIC);
}
#endif

#ifdef __linux__
/* Of three tries, keeps the one that was least disturbed. */
static int64_t clock_offset_ns(clockid_t clock) {
    int64_t offset_ns = 0, shortest_ns = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        const int64_t before_ns = read_clock_ns(CLOCK_MONOTONIC), other_ns = read_clock_ns(clock);
        const int64_t taken_ns = read_clock_ns(CLOCK_MONOTONIC) - before_ns;
        if (taken_ns < shortest_ns) {
            shortest_ns = taken_ns;
            offset_ns = other_ns - before_ns - taken_ns / 2;
        }
    }
    return offset_ns;
}

int64_t gpulap_clock_raw_offset_ns(void) {
    return clock_offset_ns(CLOCK_MONOTONIC_RAW);
}

int64_t gpulap_clock_boottime_offset_ns(void) {
    return clock_offset_ns(CLOCK_BOOTTIME);
}
#else
int64_t gpulap_clock_raw_offset_ns(void) {
    return 0;
}

int64_t gpulap_clock_boottime_offset_ns(void) {
    return 0;
}
#endif
