/* The host clock, beyond gpulap_now_ns. */
#ifndef GPULAP_OS_CLOCK_H
#define GPULAP_OS_CLOCK_H

#include <gpulap/base.h>

/* Converts a reading of the operating system's clock, in its own ticks, to ours. */
int64_t gpulap_clock_ticks_to_ns(uint64_t ticks);

/* CLOCK_MONOTONIC_RAW less our clock, and CLOCK_BOOTTIME less our clock, now. 0 where there is no such clock. */
int64_t gpulap_clock_raw_offset_ns(void);
int64_t gpulap_clock_boottime_offset_ns(void);

#endif
