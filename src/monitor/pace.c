/* Pacing: costly work waits until what it cost the last time is within its share of a core. */
#include "monitor/monitor.h"

#ifdef __linux__
#include <time.h>

static int64_t monitor_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void gpulap_pace_init(gpulap_monitor *monitor, double share) {
    const int weights[PACED_COUNT] = {
        [PACED_DESCRIPTORS] = 1,
        [PACED_TREE] = monitor->target == GPULAP_MONITOR_TREE,
        [PACED_NVML_MEMORY] = monitor->nvml ? 2 : 0,
        [PACED_NVML_REST] = monitor->nvml ? 1 : 0,
    };
    int total = 0;
    for (int work = 0; work < PACED_COUNT; work++)
        total += weights[work];
    /* A first call into a library may cost far more than later ones, so it is not held against NVML. */
    for (int work = 0; work < PACED_COUNT; work++)
        monitor->paces[work] =
            (struct pace){.share = share * weights[work] / total, .cost_ns = work >= PACED_NVML_MEMORY ? 0 : INT64_MAX};
}

bool gpulap_pace_begin(gpulap_monitor *monitor, enum paced_work work) {
    struct pace *pace = &monitor->paces[work];
    if (monitor->sample.time_ns < pace->due_ns)
        return false;
    pace->started_cpu_ns = monitor_cpu_ns();
    pace->started_ns = gpulap_now_ns();
    return true;
}

void gpulap_pace_end(gpulap_monitor *monitor, enum paced_work work) {
    struct pace *pace = &monitor->paces[work];
    const int64_t wall_ns = gpulap_now_ns() - pace->started_ns, cpu_ns = monitor_cpu_ns() - pace->started_cpu_ns;
    /* Some sandboxes count CPU time in whole ticks, and so give none or far too much. */
    const int64_t cost_ns = cpu_ns > 0 ? GPULAP_MIN(cpu_ns, wall_ns) : wall_ns;
    /* The lesser of two costs, so that one slow call does not blind the monitor for a thousand times as long. */
    if (pace->share > 0)
        pace->due_ns = monitor->sample.time_ns + (int64_t)((double)GPULAP_MIN(cost_ns, pace->cost_ns) / pace->share);
    pace->cost_ns = cost_ns;
}

void gpulap_refresh_monitor(gpulap_monitor *monitor) {
    for (int work = 0; monitor && work < PACED_COUNT; work++)
        monitor->paces[work].due_ns = 0;
}
#else
void gpulap_refresh_monitor(gpulap_monitor *monitor) {
    (void)monitor;
}
#endif
