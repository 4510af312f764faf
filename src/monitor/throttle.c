/* Times throttled work, and sets when it is next due. */
#include "monitor/throttle.h"

#ifdef __linux__
#include "base/compiler.h"

#include <gpulap/base.h>

#include <time.h>

static int64_t throttle_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool gpulap_throttle_begin(struct throttle *throttle, int64_t sample_ns) {
    if (sample_ns < throttle->due_ns)
        return false;
    throttle->started_cpu_ns = throttle_cpu_ns();
    throttle->started_ns = gpulap_now_ns();
    return true;
}

void gpulap_throttle_end(struct throttle *throttle, int64_t sample_ns) {
    const int64_t wall_ns = gpulap_now_ns() - throttle->started_ns;
    const int64_t cpu_ns = throttle_cpu_ns() - throttle->started_cpu_ns;
    /* Some sandboxes count CPU time in whole ticks, and so give none or far too much. */
    const int64_t cost_ns = cpu_ns > 0 ? GPULAP_MIN(cpu_ns, wall_ns) : wall_ns;
    /* The lesser of the last two costs, so that one slow call does not put the work off for long. */
    if (throttle->share > 0)
        throttle->due_ns = sample_ns + (int64_t)((double)GPULAP_MIN(cost_ns, throttle->cost_ns) / throttle->share);
    throttle->cost_ns = cost_ns;
}
#endif
