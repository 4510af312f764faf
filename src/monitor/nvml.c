/* NVIDIA's driver writes nothing in fdinfo, so its figures come from NVML, which is loaded if it is there. */
#include "monitor/monitor.h"

#ifdef __linux__
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

/* What we need of nvml.h: results, nvmlProcessInfo_v2_t and nvmlProcessUtilizationSample_t. */
enum {
    NVML_RESULT_SUCCESS = 0,
    NVML_RESULT_INSUFFICIENT_SIZE = 7
};

struct nvml_process {
    unsigned pid;
    unsigned long long used_bytes; /* all ones where it is not available */
    unsigned gpu_instance, compute_instance;
};

struct nvml_load {
    unsigned pid;
    unsigned long long time_us;
    unsigned shader_percent, memory_percent, encoder_percent, decoder_percent;
};

#define NVML_MAX_DEVICES 64
#define NVML_SPARE_ITEMS 64 /* for processes that start between two calls */

typedef int (*nvml_list_processes)(void *device, unsigned *count, struct nvml_process *processes);

struct nvml {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*count_devices)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    nvml_list_processes list_processes[2]; /* of graphics and of compute; a process may be in both */
    int (*list_loads)(void *device, struct nvml_load *loads, unsigned *count, unsigned long long since_us);

    unsigned device_count;
    struct nvml_device {
        void *handle;
        unsigned long long loads_time_us;
    } devices[NVML_MAX_DEVICES];
    GPULAP_ARRAY(struct nvml_process) processes;
    GPULAP_ARRAY(struct nvml_load) loads;
};

static bool load_nvml_function(void *library, void *function, const char *name) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* The _v2 lists have the same layout as the _v3 ones, and drivers from 460 on have them. */
static bool load_nvml_functions(struct nvml *nvml) {
    load_nvml_function(nvml->library, &nvml->list_loads, "nvmlDeviceGetProcessUtilization");
    return load_nvml_function(nvml->library, &nvml->init, "nvmlInit_v2") &&
           load_nvml_function(nvml->library, &nvml->shutdown, "nvmlShutdown") &&
           load_nvml_function(nvml->library, &nvml->count_devices, "nvmlDeviceGetCount_v2") &&
           load_nvml_function(nvml->library, &nvml->get_device, "nvmlDeviceGetHandleByIndex_v2") &&
           load_nvml_function(nvml->library, &nvml->list_processes[0], "nvmlDeviceGetGraphicsRunningProcesses_v2") &&
           load_nvml_function(nvml->library, &nvml->list_processes[1], "nvmlDeviceGetComputeRunningProcesses_v2");
}

struct nvml *gpulap_nvml_open(struct host *host, const char *library) {
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    struct nvml *nvml = loaded ? gpulap_allocate_zeroed(host, sizeof *nvml) : NULL;
    if (nvml)
        nvml->library = loaded;
    if (!nvml || !load_nvml_functions(nvml) || nvml->init() != NVML_RESULT_SUCCESS) {
        if (loaded)
            dlclose(loaded);
        gpulap_free(host, nvml);
        return NULL;
    }
    unsigned count = 0;
    nvml->device_count = nvml->count_devices(&count) == NVML_RESULT_SUCCESS ? GPULAP_MIN(count, NVML_MAX_DEVICES) : 0;
    for (unsigned i = 0; i < nvml->device_count; i++)
        if (nvml->get_device(i, &nvml->devices[i].handle) != NVML_RESULT_SUCCESS)
            nvml->devices[i].handle = NULL;
    return nvml;
}

void gpulap_nvml_close(struct host *host, struct nvml *nvml) {
    if (!nvml)
        return;
    nvml->shutdown();
    dlclose(nvml->library);
    gpulap_array_free(host, &nvml->processes);
    gpulap_array_free(host, &nvml->loads);
    gpulap_free(host, nvml);
}

static struct nvml_use *find_nvml_use(gpulap_monitor *monitor, uint32_t process_id, uint32_t device) {
    for (size_t i = 0; i < monitor->nvml_uses.count; i++)
        if (monitor->nvml_uses.items[i].process_id == process_id && monitor->nvml_uses.items[i].device == device)
            return &monitor->nvml_uses.items[i];
    return NULL;
}

static void read_nvml_processes(gpulap_monitor *monitor, uint32_t device, nvml_list_processes list) {
    struct nvml *nvml = monitor->nvml;
    unsigned count = 0;
    int result = NVML_RESULT_INSUFFICIENT_SIZE;
    for (int attempt = 0; attempt < 2 && result == NVML_RESULT_INSUFFICIENT_SIZE; attempt++) {
        if (!gpulap_array_reserve(&monitor->host, &nvml->processes, (size_t)count + NVML_SPARE_ITEMS))
            return;
        count = (unsigned)nvml->processes.capacity;
        result = list(nvml->devices[device].handle, &count, nvml->processes.items);
    }
    for (unsigned i = 0; result == NVML_RESULT_SUCCESS && i < count; i++) {
        const struct nvml_process *process = &nvml->processes.items[i];
        const bool is_wanted = monitor->target == GPULAP_MONITOR_SYSTEM ||
                               (process->pid && gpulap_map_find(&monitor->processes, process->pid));
        const int64_t bytes = process->used_bytes <= INT64_MAX ? (int64_t)process->used_bytes : GPULAP_UNKNOWN;
        struct nvml_use *use = find_nvml_use(monitor, process->pid, device);
        if (use)
            use->bytes = GPULAP_MAX(use->bytes, bytes);
        else if (is_wanted && (use = gpulap_array_push(&monitor->host, &monitor->nvml_uses)) != NULL)
            *use = (struct nvml_use){process->pid, device, bytes, {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN}};
    }
}

/* NVML samples at its own pace, and lists only processes that were busy. With nothing new, the load is unknown. */
static void read_nvml_loads(gpulap_monitor *monitor, uint32_t device) {
    struct nvml *nvml = monitor->nvml;
    struct nvml_device *state = &nvml->devices[device];
    const unsigned long long since_us = state->loads_time_us;
    unsigned count = 0;
    int result = NVML_RESULT_INSUFFICIENT_SIZE;
    for (int attempt = 0; attempt < 2 && result == NVML_RESULT_INSUFFICIENT_SIZE; attempt++) {
        if (!gpulap_array_reserve(&monitor->host, &nvml->loads, (size_t)count + NVML_SPARE_ITEMS))
            return;
        count = (unsigned)nvml->loads.capacity;
        result = nvml->list_loads(state->handle, nvml->loads.items, &count, since_us);
    }
    for (unsigned i = 0; result == NVML_RESULT_SUCCESS && i < count; i++) {
        const struct nvml_load *load = &nvml->loads.items[i];
        struct nvml_use *use = find_nvml_use(monitor, load->pid, device);
        state->loads_time_us = GPULAP_MAX(state->loads_time_us, load->time_us);
        if (use && load->time_us > since_us && monitor->sample_number > 1) {
            use->busy_percent[0] = load->shader_percent;
            use->busy_percent[1] = load->encoder_percent;
            use->busy_percent[2] = load->decoder_percent;
        }
    }
}

void gpulap_nvml_sample(gpulap_monitor *monitor) {
    const struct nvml *nvml = monitor->nvml;
    monitor->nvml_uses.count = 0;
    for (uint32_t device = 0; nvml && device < nvml->device_count; device++) {
        const size_t before = monitor->nvml_uses.count;
        for (size_t i = 0; nvml->devices[device].handle && i < GPULAP_COUNT_OF(nvml->list_processes); i++)
            read_nvml_processes(monitor, device, nvml->list_processes[i]);
        if (monitor->nvml_uses.count > before && nvml->list_loads)
            read_nvml_loads(monitor, device);
    }
}

void gpulap_nvml_add_usage(gpulap_monitor *monitor, gpulap_process_usage *usage) {
    static const char *const engines[] = {"shaders", "encoder", "decoder"};
    for (size_t i = 0; i < monitor->nvml_uses.count; i++) {
        const struct nvml_use *use = &monitor->nvml_uses.items[i];
        if (use->process_id != usage->process_id)
            continue;
        (void)snprintf(usage->driver, sizeof usage->driver, "nvidia");
        usage->usage.dedicated_bytes = gpulap_add_known(usage->usage.dedicated_bytes, use->bytes);
        for (size_t engine = 0; engine < GPULAP_COUNT_OF(engines) && use->busy_percent[engine] >= 0; engine++) {
            gpulap_engine_usage load = {.busy_percent = use->busy_percent[engine]};
            (void)snprintf(load.device, sizeof load.device, "nvidia %" PRIu32, use->device);
            (void)snprintf(load.name, sizeof load.name, "%s", engines[engine]);
            gpulap_monitor_add_load(monitor, &load);
        }
    }
}
#endif
