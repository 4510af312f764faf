/* Keeps costly work within a share of a core, by putting it off in proportion to what it cost the last time. */
#ifndef GPULAP_MONITOR_THROTTLE_H
#define GPULAP_MONITOR_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

struct throttle {
    double share;    /* of a core; 0 is no limit */
    int64_t cost_ns; /* of the last time */
    int64_t due_ns;
    int64_t started_ns, started_cpu_ns;
};

/* Whether the work is due in the sample of this time. If so, call the second when it is done. */
bool gpulap_throttle_begin(struct throttle *throttle, int64_t sample_ns);
void gpulap_throttle_end(struct throttle *throttle, int64_t sample_ns);

#endif
