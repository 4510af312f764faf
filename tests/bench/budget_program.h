/* A compute program that plays planned frames on a device of its own, timed in one of several ways. */
#ifndef BENCH_BUDGET_PROGRAM_H
#define BENCH_BUDGET_PROGRAM_H

#include "device.h"

#include "budget/workload.h"

/* The first three have a budget of 1%. */
enum budget_way {
    BUDGET_EXPLICIT,
    BUDGET_AUTOMATIC,
    BUDGET_LAYER,
    BUDGET_WAY_COUNT,
    BUDGET_REFERENCE = BUDGET_WAY_COUNT, /* times every outermost scope */
    BUDGET_UNPROFILED,
    BUDGET_PROGRAM_COUNT
};

struct dispatch_shape {
    uint32_t groups;
    double iterations_per_ns;
    bool has_barrier;
};

struct frame_times {
    double gpu_ns;  /* between the program's own timestamps, which begin its first buffer and end its last */
    double done_ns; /* on the host, from the first submit until the second of those has arrived */
    double idle_ns; /* the same, to the end of the wait */
};

struct budget_program *budget_program_create(enum budget_way way);
void budget_program_destroy(struct budget_program *program);

/* The frames between these two calls have a profiler of their own. Under a budget it writes them to `capture`. */
void budget_program_start(struct budget_program *program, const char *capture);
void budget_program_stop(struct budget_program *program);

/* Records a frame that has no render pass, submits it and waits for it. */
struct frame_times budget_program_run(struct budget_program *program, const struct frame_plan *plan,
                                      struct dispatch_shape shape);

/* The tree of the last frame, for BUDGET_REFERENCE. */
const gpulap_frame *budget_program_frame(const struct budget_program *program);

#endif
