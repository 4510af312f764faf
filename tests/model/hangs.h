/* A random engine whose GPU hangs or faults in a random command. */
#ifndef TESTS_MODEL_HANGS_H
#define TESTS_MODEL_HANGS_H

#include <stdbool.h>
#include <stdint.h>

struct hang_coverage {
    uint64_t stops;
    uint64_t faults;
    uint64_t hangs_reported;
    uint64_t hangs_unseen; /* nothing that the device offers could show them */
    uint64_t in_scope;     /* of those that were reported, as are the rest */
    uint64_t alone;        /* the true scope was the only suspect */
    uint64_t with_barriers;
    uint64_t in_secondary;
    uint64_t in_resubmitted;
    uint64_t on_other_queue;
};

/* Returns false, having printed why, if the report misses the scope that stopped, or names more than it may. */
bool hang_engine_run(uint64_t seed, struct hang_coverage *coverage);

#endif
