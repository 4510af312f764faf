/* The part of the budget suite that runs frames as uneven as a game's. */
#ifndef BENCH_BUDGET_UNEVEN_H
#define BENCH_BUDGET_UNEVEN_H

#include <stdint.h>

/* Measures, and prints its tables. The arguments size a dispatch of workload.comp.
 * Each workload runs for 2,000 frames or 8 seconds, or as many seconds as GPULAP_BENCH_SECONDS says. */
void budget_measure_uneven(uint32_t groups, double iterations_per_ns);

#endif
