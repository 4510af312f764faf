/* The processor's own counter: whether it can be trusted, and its conversion to the host clock. */
#include "os/cycles.h"

#include <stdio.h>
#include <string.h>

/* Over a shorter time, the error of the two readings would show in the rate. */
#define SHORTEST_CYCLE_BASE_NS 10000000

#if defined(__x86_64__) || defined(_M_X64)
#if !defined(__linux__) && !defined(_MSC_VER)
#include <cpuid.h>
#endif

static bool is_tsc_steady(void) {
#if defined(__linux__)
    /* The kernel takes the TSC off this list when it stops, changes rate or differs between cores. */
    char sources[256] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
    if (!file)
        return false;
    const bool is_listed = fgets(sources, sizeof sources, file) && strstr(sources, "tsc ");
    (void)fclose(file);
    return is_listed;
#elif defined(_MSC_VER)
    int registers[4];
    __cpuid(registers, 0x80000007);
    return registers[3] >> 8 & 1; /* "invariant TSC" */
#else
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx >> 8 & 1; /* "invariant TSC" */
#endif
}
#endif

struct cycle_counter gpulap_cycles_choose_counter(void) {
#if defined(__x86_64__) || defined(_M_X64)
    if (is_tsc_steady())
        return (struct cycle_counter){.is_hardware = true, .per_second = 2500000000};
#elif defined(__aarch64__)
    uint64_t per_second;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(per_second));
    if (per_second)
        return (struct cycle_counter){.is_hardware = true, .per_second = per_second};
#endif
    return (struct cycle_counter){.per_second = 1000000000};
}

/* Of three tries, keeps the one that was least disturbed. */
static struct cycle_reading read_cycles_and_clock(const struct cycle_counter *counter) {
    struct cycle_reading best = {0};
    uint64_t shortest = UINT64_MAX, before = gpulap_cycles_read(counter);
    if (!counter->is_hardware)
        return (struct cycle_reading){before, (int64_t)before};
    for (int attempt = 0; attempt < 3; attempt++) {
        const int64_t time_ns = gpulap_now_ns();
        const uint64_t after = gpulap_cycles_read(counter);
        if (after - before <= shortest) {
            shortest = after - before;
            best = (struct cycle_reading){before + shortest / 2, time_ns};
        }
        before = after;
    }
    return best;
}

void gpulap_cycles_start_scale(struct cycle_scale *scale, const struct cycle_counter *counter) {
    const struct cycle_reading now = read_cycles_and_clock(counter);
    *scale = (struct cycle_scale){now, 1e9 / (double)counter->per_second, now, now};
}

void gpulap_cycles_update_scale(struct cycle_scale *scale, const struct cycle_counter *counter) {
    const struct cycle_reading now = scale->now = read_cycles_and_clock(counter);
    if (now.time_ns - scale->next_base.time_ns >= SHORTEST_CYCLE_BASE_NS) {
        scale->base = scale->next_base;
        scale->next_base = now;
    }
    if (now.cycles > scale->base.cycles) /* the counter may start again after a suspend */
        scale->ns_per_cycle = (double)(now.time_ns - scale->base.time_ns) / (double)(now.cycles - scale->base.cycles);
}
