/* Calls NVML, which is loaded if it is installed. Each call goes into the driver and can take half a millisecond, so
 * the answers are kept and the calls are throttled. */
#include "monitor/nvml.h"

#ifdef __linux__
#include "monitor/fdinfo.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

/* What we need of nvml.h: results, nvmlProcessInfo_v2_t and nvmlProcessUtilizationSample_t. */
enum {
    NVML_RESULT_SUCCESS = 0,
    NVML_RESULT_NOT_FOUND = 6,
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
#define NVML_SPARE_ITEMS 64           /* for processes that start between two calls */
#define NVML_IDLE_AFTER_NS 1500000000 /* NVML's own samples are up to a second apart */

/* A process may be in both, with the same memory. */
enum nvml_list {
    NVML_LIST_GRAPHICS,
    NVML_LIST_COMPUTE,
    NVML_LIST_COUNT
};

/* What NVML last said of one process on one device. */
struct nvml_use {
    uint32_t process_id, device;
    bool listed[NVML_LIST_COUNT];
    int64_t bytes;
    double busy_percent[3]; /* of the shaders, the encoder and the decoder */
    int64_t busy_time_ns;   /* when it was last given a load, or else first listed */
};

typedef int (*nvml_list_processes)(void *device, unsigned *count, struct nvml_process *processes);

struct nvml {
    struct host *host;
    struct process_set *monitored;
    uint64_t sample_number;
    int64_t sample_ns;

    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*count_devices)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    nvml_list_processes list_processes[NVML_LIST_COUNT];
    int (*list_loads)(void *device, struct nvml_load *loads, unsigned *count, unsigned long long since_us);

    unsigned device_count;
    struct nvml_device {
        void *handle;
        unsigned long long loads_time_us;
        uint64_t listed_in_sample[NVML_LIST_COUNT];
    } devices[NVML_MAX_DEVICES];
    GPULAP_ARRAY(struct nvml_use) uses;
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
           load_nvml_function(nvml->library, &nvml->list_processes[NVML_LIST_GRAPHICS],
                              "nvmlDeviceGetGraphicsRunningProcesses_v2") &&
           load_nvml_function(nvml->library, &nvml->list_processes[NVML_LIST_COMPUTE],
                              "nvmlDeviceGetComputeRunningProcesses_v2");
}

struct nvml *gpulap_nvml_open(struct host *host, const char *library, struct process_set *processes) {
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    struct nvml *nvml = loaded ? gpulap_allocate_zeroed(host, sizeof *nvml) : NULL;
    if (nvml)
        *nvml = (struct nvml){.host = host, .monitored = processes, .library = loaded};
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

void gpulap_nvml_close(struct nvml *nvml) {
    if (!nvml)
        return;
    nvml->shutdown();
    dlclose(nvml->library);
    gpulap_array_free(nvml->host, &nvml->uses);
    gpulap_array_free(nvml->host, &nvml->processes);
    gpulap_array_free(nvml->host, &nvml->loads);
    gpulap_free(nvml->host, nvml);
}

static struct nvml_use *find_nvml_use(const struct nvml *nvml, uint32_t process_id, uint32_t device) {
    for (size_t i = 0; i < nvml->uses.count; i++)
        if (nvml->uses.items[i].process_id == process_id && nvml->uses.items[i].device == device)
            return &nvml->uses.items[i];
    return NULL;
}

/* Fills nvml->processes. A list that cannot be had is empty. */
static void fetch_nvml_list(struct nvml *nvml, uint32_t device, enum nvml_list list) {
    unsigned count = 0;
    int result = NVML_RESULT_INSUFFICIENT_SIZE;
    for (int attempt = 0; attempt < 2 && result == NVML_RESULT_INSUFFICIENT_SIZE; attempt++) {
        if (!gpulap_array_reserve(nvml->host, &nvml->processes, (size_t)count + NVML_SPARE_ITEMS))
            break;
        count = (unsigned)nvml->processes.capacity;
        result = nvml->list_processes[list](nvml->devices[device].handle, &count, nvml->processes.items);
    }
    nvml->processes.count = result == NVML_RESULT_SUCCESS ? count : 0;
}

static void note_nvml_process(struct nvml *nvml, uint32_t device, enum nvml_list list,
                              const struct nvml_process *process) {
    if (!process->pid ||
        (nvml->monitored->target != GPULAP_MONITOR_SYSTEM && !gpulap_map_find(&nvml->monitored->by_id, process->pid)))
        return;
    struct nvml_use *use = find_nvml_use(nvml, process->pid, device);
    if (!use && (use = gpulap_array_push(nvml->host, &nvml->uses)) != NULL)
        *use = (struct nvml_use){.process_id = process->pid,
                                 .device = device,
                                 .busy_percent = {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN},
                                 .busy_time_ns = nvml->sample_ns};
    if (!use)
        return;
    use->listed[list] = true;
    if (list == NVML_LIST_GRAPHICS || !use->listed[NVML_LIST_GRAPHICS])
        use->bytes = process->used_bytes <= INT64_MAX ? (int64_t)process->used_bytes : GPULAP_UNKNOWN;
}

static void read_nvml_list(struct nvml *nvml, uint32_t device, enum nvml_list list) {
    if (!nvml->devices[device].handle || nvml->devices[device].listed_in_sample[list] == nvml->sample_number)
        return;
    nvml->devices[device].listed_in_sample[list] = nvml->sample_number;
    fetch_nvml_list(nvml, device, list);
    for (size_t i = 0; i < nvml->uses.count; i++)
        if (nvml->uses.items[i].device == device)
            nvml->uses.items[i].listed[list] = false;
    for (size_t i = 0; i < nvml->processes.count; i++)
        note_nvml_process(nvml, device, list, &nvml->processes.items[i]);
    for (size_t i = nvml->uses.count; i-- > 0;)
        if (!nvml->uses.items[i].listed[NVML_LIST_GRAPHICS] && !nvml->uses.items[i].listed[NVML_LIST_COMPUTE])
            nvml->uses.items[i] = nvml->uses.items[--nvml->uses.count];
}

/* Whether some process's memory comes from this list. */
static bool is_nvml_list_used(const struct nvml *nvml, uint32_t device, enum nvml_list list) {
    for (size_t i = 0; i < nvml->uses.count; i++)
        if (nvml->uses.items[i].device == device &&
            nvml->uses.items[i].listed[NVML_LIST_GRAPHICS] == (list == NVML_LIST_GRAPHICS))
            return true;
    return false;
}

/* NVML lists only processes that were busy. On a device that gives loads at all, one that it leaves out is idle. */
static void note_idle_nvml_uses(struct nvml *nvml, uint32_t device) {
    for (size_t i = 0; nvml->devices[device].loads_time_us && i < nvml->uses.count; i++) {
        struct nvml_use *use = &nvml->uses.items[i];
        if (use->device == device && nvml->sample_ns - use->busy_time_ns >= NVML_IDLE_AFTER_NS)
            use->busy_percent[0] = use->busy_percent[1] = use->busy_percent[2] = 0;
    }
}

static void read_nvml_loads(struct nvml *nvml, uint32_t device) {
    struct nvml_device *state = &nvml->devices[device];
    const unsigned long long since_us = state->loads_time_us;
    unsigned count = 0;
    int result = NVML_RESULT_INSUFFICIENT_SIZE;
    for (int attempt = 0; attempt < 2 && result == NVML_RESULT_INSUFFICIENT_SIZE; attempt++) {
        if (!gpulap_array_reserve(nvml->host, &nvml->loads, (size_t)count + NVML_SPARE_ITEMS))
            return;
        count = (unsigned)nvml->loads.capacity;
        result = nvml->list_loads(state->handle, nvml->loads.items, &count, since_us);
    }
    for (unsigned i = 0; result == NVML_RESULT_SUCCESS && i < count; i++) {
        const struct nvml_load *load = &nvml->loads.items[i];
        struct nvml_use *use = find_nvml_use(nvml, load->pid, device);
        state->loads_time_us = GPULAP_MAX(state->loads_time_us, load->time_us);
        if (use && load->time_us > since_us && nvml->sample_number > 1) {
            use->busy_percent[0] = load->shader_percent;
            use->busy_percent[1] = load->encoder_percent;
            use->busy_percent[2] = load->decoder_percent;
            use->busy_time_ns = nvml->sample_ns;
        }
    }
    if (result == NVML_RESULT_SUCCESS || result == NVML_RESULT_NOT_FOUND)
        note_idle_nvml_uses(nvml, device);
}

/* Until a process is found, this reads the graphics list, where one that uses Vulkan will appear. */
static void read_nvml_memory(struct nvml *nvml) {
    const bool is_empty = !nvml->uses.count;
    for (uint32_t device = 0; device < nvml->device_count; device++)
        for (enum nvml_list list = NVML_LIST_GRAPHICS; list < NVML_LIST_COUNT; list++)
            if (is_empty ? list == NVML_LIST_GRAPHICS : is_nvml_list_used(nvml, device, list))
                read_nvml_list(nvml, device, list);
}

static void search_nvml_and_read_loads(struct nvml *nvml) {
    for (uint32_t device = 0; device < nvml->device_count; device++) {
        bool is_used = false;
        for (enum nvml_list list = NVML_LIST_GRAPHICS; list < NVML_LIST_COUNT; list++) {
            /* When one process is monitored and the graphics list has it, the compute list adds nothing. */
            if (!is_nvml_list_used(nvml, device, list) &&
                !(is_used && nvml->monitored->target == GPULAP_MONITOR_PROCESS))
                read_nvml_list(nvml, device, list);
            is_used |= is_nvml_list_used(nvml, device, list);
        }
        if (is_used && nvml->list_loads)
            read_nvml_loads(nvml, device);
    }
}

void gpulap_nvml_sample(struct nvml *nvml, int64_t sample_ns, struct throttle *memory, struct throttle *search) {
    if (!nvml)
        return;
    nvml->sample_number++;
    nvml->sample_ns = sample_ns;
    if (gpulap_throttle_begin(memory, sample_ns)) {
        read_nvml_memory(nvml);
        gpulap_throttle_end(memory, sample_ns);
    }
    if (gpulap_throttle_begin(search, sample_ns)) {
        search_nvml_and_read_loads(nvml);
        gpulap_throttle_end(search, sample_ns);
    }
    for (size_t i = 0; nvml->monitored->target == GPULAP_MONITOR_SYSTEM && i < nvml->uses.count; i++)
        gpulap_processes_add(nvml->monitored, nvml->uses.items[i].process_id);
}

void gpulap_nvml_add_usage(const struct nvml *nvml, gpulap_process_usage *usage, struct engine_loads *loads) {
    static const char *const engines[] = {"shaders", "encoder", "decoder"};
    for (size_t i = 0; nvml && i < nvml->uses.count; i++) {
        const struct nvml_use *use = &nvml->uses.items[i];
        if (use->process_id != usage->process_id)
            continue;
        (void)snprintf(usage->driver, sizeof usage->driver, "nvidia");
        usage->usage.dedicated_bytes = gpulap_add_known(usage->usage.dedicated_bytes, use->bytes);
        for (size_t engine = 0; engine < GPULAP_COUNT_OF(engines) && use->busy_percent[engine] >= 0; engine++) {
            gpulap_engine_usage load = {.busy_percent = use->busy_percent[engine]};
            (void)snprintf(load.device, sizeof load.device, "nvidia %" PRIu32, use->device);
            (void)snprintf(load.name, sizeof load.name, "%s", engines[engine]);
            gpulap_loads_add(nvml->host, loads, &load);
        }
    }
}
#endif
