/* What the harness gives the benchmark's main function, and no suite. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "bench.h"

void bench_start(bool quick);

/* False if a measurement was invalid. */
bool bench_print_tally(void);

#endif
