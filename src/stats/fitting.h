/* Makes estimated times possible: the children of each part add up to no more than it. */
#ifndef GPULAP_STATS_FITTING_H
#define GPULAP_STATS_FITTING_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_TIME_PART UINT32_MAX

/* The time of a path, or the time that the roots of a queue have to fit into. */
struct time_part {
    double time_ns;
    double least_ns, most_ns; /* which the time stays between */
    double variance;
    double stamps_ns;                   /* how much of the time may be the cost of each sample's two timestamps */
    bool is_guess;                      /* it rises to the sum of its children, whatever their variance */
    uint32_t parent;                    /* an earlier part, or NO_TIME_PART */
    uint32_t first_child, next_sibling; /* set by the fitting */
};

/* One that never moves. A negative time is unknown, and gives a part that is as long as its children. */
static inline struct time_part gpulap_measured_part(double time_ns) {
    if (time_ns < 0)
        return (struct time_part){.most_ns = INFINITY, .is_guess = true, .parent = NO_TIME_PART};
    return (struct time_part){.time_ns = time_ns, .least_ns = time_ns, .most_ns = time_ns, .parent = NO_TIME_PART};
}

/* Moves the times, and narrows the bounds to what each part's children, siblings and parent leave possible. */
void gpulap_fit_parts(struct time_part *parts, uint32_t count);

#endif
