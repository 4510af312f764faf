/* How much a time changed between two runs, and how sure that is.
 *
 * Neighbouring frames are correlated, so a run is cut into stretches and each stretch counts as one observation. */
#ifndef GPULAP_CLI_CHANGE_H
#define GPULAP_CLI_CHANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STRETCH_COUNT 20
#define MIN_TIMED_STRETCHES 5 /* with fewer in either run, a change has no interval */

/* One scope path, over a twentieth of a run. */
struct stretch {
    double sum_ns;    /* over the samples */
    uint32_t samples; /* frames in which it was timed */
    uint32_t ran;     /* frames in which it ran, timed or not */
};

/* One scope path in one run. */
struct observations {
    const struct stretch *stretches; /* STRETCH_COUNT of each */
    const uint32_t *frames;
};

/* What is not known is NAN. */
struct change {
    double old_ns, new_ns; /* per frame of the run, so a scope in every tenth frame counts a tenth */
    double fraction;       /* new / old - 1 */
    double low, high;      /* its confidence interval */
};

/* The stretch that a frame falls in, by its place among the run's frames. */
static inline size_t stretch_of(uint64_t place, uint64_t frame_count) {
    return (size_t)(place * STRETCH_COUNT / frame_count);
}

uint64_t count_samples(struct observations run);

/* Whether it ran, and was timed in enough stretches for an interval. */
bool can_be_judged(struct observations run);

/* The time per frame of one run by itself. */
double time_per_frame(struct observations run);

/* Consecutive stretches, both ends included. */
struct stretch_range {
    size_t first, last;
};

/* The stretch in which the new run lost the most time, with its neighbours that lost at least half as much. */
struct stretch_range find_slowest_part(struct observations old, struct observations new);

/* The interval misses the true change with probability `risk`. It is then widened on both sides by the fraction
 * `run_noise`, for what differs between runs and so cannot be seen inside either. */
struct change estimate_change(struct observations old, struct observations new, double risk, double run_noise);

#endif
