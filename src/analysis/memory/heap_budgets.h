/* How near each heap came to the budget that the driver gave it, from the ledger's counters. */
#ifndef GPULAP_ANALYSIS_HEAP_BUDGETS_H
#define GPULAP_ANALYSIS_HEAP_BUDGETS_H

#include "analysis/common/allocate.h"

#include <gpulap/event.h>

struct heap_level {
    double used_bytes, budget_bytes;
    int64_t time_ns;
};

struct heap_budget {
    char *name;                /* "heap 0", or "Device 2 / heap 0" */
    struct heap_level fullest; /* when the share was largest */

    /* The latest samples. The driver is asked only now and then, so the ledger may know of more. */
    double budget_bytes, driver_bytes, ledger_bytes;
    int64_t time_ns;
};

/* Zero is empty. */
struct heap_budgets {
    GPULAP_ARRAY(struct heap_budget) heaps;
    bool has_several_devices;
};

/* Takes every sample of a memory counter. */
void add_heap_sample(struct host *host, struct heap_budgets *budgets, const gpulap_event *sample);

/* Keeps the heaps that have a budget and were used, fullest first. */
void finish_heap_budgets(struct host *host, struct heap_budgets *budgets);
void free_heap_budgets(struct host *host, struct heap_budgets *budgets);

static inline double share_of_budget(const struct heap_level *level) {
    return level->budget_bytes > 0 ? level->used_bytes / level->budget_bytes : 0;
}

/* Whether a counter is one of the driver's two estimates for a heap. */
bool is_budget_counter(const char *name);

#endif
