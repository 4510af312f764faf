/* What a test can set and see of the fake NVML, through its symbol "fake_nvml". */
#ifndef TESTS_MONITOR_FAKE_NVML_H
#define TESTS_MONITOR_FAKE_NVML_H

#include <stdbool.h>

struct fake_nvml {
    int calls;
    long call_cost_ns;              /* of CPU time */
    unsigned long long drawn_bytes; /* of each process that draws */
    bool is_idle;
};

#endif
