/* Runs whole frames through a contender, on one thread or several, and times its share of them. */
#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include "contender.h"

struct frame_cost {
    double record_ns; /* inside the command buffers, summed over the threads */
    double retire_ns; /* all the rest: beginning the frame, resolving, ending and collecting it */
};

/* Names of 12 to 16 bytes, all different, for free(). */
struct run_time_name *rig_make_names(uint32_t count);

/* Null for a null contender. */
struct rig *rig_open(const struct contender *contender, const struct workload *workload);
void rig_close(struct rig *rig);

/* Records a frame of at most the workload's scopes, waits for the device and collects the results. */
struct frame_cost rig_run_frame(struct rig *rig, uint32_t scopes);

/* Trials for bench_measure, whose `user` is a rig. They give nanoseconds per scope. */
double rig_record_cost(void *rig);
double rig_retire_cost(void *rig);
double rig_whole_cost(void *rig);

struct lane {
    const struct contender *contender;
    struct workload workload;
    struct bench_result result;
};

/* Measures the lanes against each other, for as many rounds as suit the size of the first. A software driver
 * sits out the largest frames. */
void rig_compare(struct lane *lanes, size_t count, double (*trial)(void *rig));

/* Begins a row that is labelled with the workload's shape, and prints the result of each lane. */
void rig_print_row(const struct lane *lanes, size_t count);

static inline double lane_ratio(const struct lane *numerator, const struct lane *denominator) {
    return numerator->result.median / denominator->result.median;
}

#endif
