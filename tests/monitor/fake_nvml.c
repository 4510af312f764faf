/* An NVML with two GPUs. Process 10 draws and computes on the first and computes on the second, process 11's memory is
 * not available, and a crowd of others makes the list longer than a first guess. */
#include "fake_nvml.h"

#include <time.h>

enum {
    SUCCESS = 0,
    NOT_FOUND = 6,
    INSUFFICIENT_SIZE = 7,
    CROWD = 100
};

struct process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
};

struct load {
    unsigned pid;
    unsigned long long time_us;
    unsigned shader, memory, encoder, decoder;
};

struct fake_nvml fake_nvml = {.drawn_bytes = 5000};
static char devices[2];

static long long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

static void pay_for_call(void) {
    const long long until_ns = cpu_ns() + fake_nvml.call_cost_ns;
    fake_nvml.calls++;
    while (cpu_ns() < until_ns)
        continue;
}

int nvmlInit_v2(void) {
    return SUCCESS;
}

int nvmlShutdown(void) {
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 2;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    *device = &devices[index];
    return SUCCESS;
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(void *device, unsigned *count, struct process *processes) {
    const unsigned room = *count;
    pay_for_call();
    *count = device == devices ? CROWD : 0;
    if (room < *count)
        return INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++)
        processes[i] = (struct process){10 + i, i == 1 ? ~0ull : fake_nvml.drawn_bytes, 0, 0};
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, struct process *processes) {
    pay_for_call();
    *count = 1;
    *processes = (struct process){10, device == devices ? fake_nvml.drawn_bytes : 300, 0, 0};
    return SUCCESS;
}

int nvmlDeviceGetProcessUtilization(void *device, struct load *loads, unsigned *count, unsigned long long since_us) {
    pay_for_call();
    if (fake_nvml.is_idle)
        return NOT_FOUND;
    *count = device == devices;
    *loads = (struct load){10, since_us + 1, 40, 99, 5, 0};
    return SUCCESS;
}
