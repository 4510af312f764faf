/* The monitor's lifetime, and putting a sample together. */
#include "base/host.h"

#include <gpulap/monitor.h>

#ifdef __linux__
#include "base/sort.h"
#include "base/text.h"
#include "monitor/clients.h"
#include "monitor/fdinfo.h"
#include "monitor/nvml.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct gpulap_monitor {
    struct host host;
    struct procfs procfs;
    struct process_set processes;
    struct drm_clients clients;
    struct nvml *nvml; /* or null */
    struct throttle nvml_memory_throttle, nvml_search_throttle;

    gpulap_monitor_sample sample; /* points into the next two */
    GPULAP_ARRAY(gpulap_process_usage) usages;
    struct engine_loads loads;
};

static const gpulap_usage monitor_unknown_usage = {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};

static gpulap_result check_monitor_desc(struct host *host, const gpulap_monitor_desc *desc) {
    const char *fault = NULL;
    if ((unsigned)desc->target > GPULAP_MONITOR_SYSTEM)
        fault = "target is not a gpulap_monitor_target";
    else if (desc->marker && (!strchr(desc->marker, '=') || strlen(desc->marker) > GPULAP_MAX_NAME_BYTES))
        fault = "marker is not NAME=value, in at most 1024 bytes";
    else if (desc->search_percent != 0 && !(desc->search_percent >= 0.001f && desc->search_percent <= 100))
        fault = "search_percent is not from 0.001 to 100";
    return fault ? gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "the monitor's %s", fault)
                 : gpulap_check_reserved(host, gpulap_monitor_desc, desc);
}

/* Our id as this /proc knows it, which in a container need not be what getpid says. */
static uint32_t own_id_in(int proc) {
    char id[16] = "";
    return readlinkat(proc, "self", id, sizeof id - 1) > 0 ? (uint32_t)strtoul(id, NULL, 10) : gpulap_process_id();
}

/* Divides the share of a core among the kinds of work that this monitor has. A first call into a library may cost far
 * more than later ones, so NVML's throttles start with a last cost of zero, and the first puts nothing off. */
static void divide_search_share(gpulap_monitor *monitor, double share) {
    const double part = share / (1 + (monitor->processes.target == GPULAP_MONITOR_TREE) + (monitor->nvml ? 3 : 0));
    monitor->processes.descriptor_throttle = (struct throttle){.share = part, .cost_ns = INT64_MAX};
    monitor->processes.tree_throttle = (struct throttle){.share = part, .cost_ns = INT64_MAX};
    monitor->nvml_memory_throttle = (struct throttle){.share = 2 * part};
    monitor->nvml_search_throttle = (struct throttle){.share = part};
}

static gpulap_result open_monitor(gpulap_monitor *monitor, const gpulap_monitor_desc *desc) {
    const char *proc_root = desc->proc_root ? desc->proc_root : "/proc";
    /* The ids in the client lists are those of our own /proc. */
    const char *dri_root = desc->dri_root || desc->proc_root ? desc->dri_root : "/sys/kernel/debug/dri";
    const char *nvml_library = desc->nvml_library ? desc->nvml_library : "libnvidia-ml.so.1";
    struct host *host = &monitor->host;
    monitor->procfs.host = host;
    monitor->processes = (struct process_set){.host = host, .procfs = &monitor->procfs, .target = desc->target};
    monitor->clients =
        (struct drm_clients){.host = host, .procfs = &monitor->procfs, .loads = &monitor->loads, .sample_number = 1};
    monitor->processes.dri = dri_root ? open(dri_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    monitor->procfs.root = open(proc_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (monitor->procfs.root < 0)
        return gpulap_fail(host, GPULAP_ERROR_FILE, "cannot open %s: %s", proc_root, strerror(errno));
    monitor->processes.marker = desc->marker ? gpulap_text_copy_name(host, desc->marker) : NULL;
    monitor->nvml = *nvml_library ? gpulap_nvml_open(host, nvml_library, &monitor->processes) : NULL;
    divide_search_share(monitor, desc->search_percent / 100.0);
    if (desc->target != GPULAP_MONITOR_SYSTEM)
        gpulap_processes_add(&monitor->processes,
                             desc->process_id ? desc->process_id : own_id_in(monitor->procfs.root));
    return host->occurrences[GPULAP_ERROR_OUT_OF_MEMORY] ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_OK;
}

static gpulap_result make_monitor(struct host *host, const gpulap_monitor_desc *desc, gpulap_monitor **out) {
    gpulap_result result = check_monitor_desc(host, desc);
    if (result != GPULAP_OK)
        return result;
    gpulap_monitor *monitor = gpulap_allocate_zeroed(host, sizeof *monitor);
    if (!monitor)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    monitor->host.callbacks = host->callbacks;
    result = open_monitor(monitor, desc);
    if (result == GPULAP_OK)
        *out = monitor;
    else
        gpulap_destroy_monitor(monitor);
    return result;
}

void gpulap_destroy_monitor(gpulap_monitor *monitor) {
    if (!monitor)
        return;
    struct host *host = &monitor->host;
    gpulap_clients_free(&monitor->clients);
    gpulap_processes_free(&monitor->processes);
    gpulap_nvml_close(monitor->nvml);
    gpulap_array_free(host, &monitor->procfs.text);
    gpulap_array_free(host, &monitor->usages);
    gpulap_array_free(host, &monitor->loads.of_sample);
    gpulap_array_free(host, &monitor->loads.of_process);
    gpulap_free(host, monitor->processes.marker);
    if (monitor->procfs.root >= 0)
        close(monitor->procfs.root);
    if (monitor->processes.dri >= 0)
        close(monitor->processes.dri);
    gpulap_free(host, monitor);
}

static int compare_process_ids(const void *a, const void *b) {
    return GPULAP_COMPARE(((const gpulap_process_usage *)a)->process_id, ((const gpulap_process_usage *)b)->process_id);
}

static void list_monitored(gpulap_monitor *monitor) {
    monitor->usages.count = 0;
    for (size_t i = 0; i < monitor->processes.by_id.capacity; i++) {
        const struct monitored_process *process = monitor->processes.by_id.entries[i].pointer;
        gpulap_process_usage *usage = process ? gpulap_array_push(&monitor->host, &monitor->usages) : NULL;
        if (usage) {
            *usage = (gpulap_process_usage){.process_id = process->id, .usage = monitor_unknown_usage};
            memcpy(usage->name, process->name, sizeof usage->name);
        }
    }
    gpulap_sort(monitor->usages.items, monitor->usages.count, sizeof *monitor->usages.items, compare_process_ids);
}

/* False for a process that does not belong in the sample. */
static bool measure_process(gpulap_monitor *monitor, gpulap_process_usage *process) {
    monitor->loads.of_process.count = 0;
    gpulap_clients_read(&monitor->clients, gpulap_map_find(&monitor->processes.by_id, process->process_id)->pointer,
                        process);
    gpulap_nvml_add_usage(monitor->nvml, process, &monitor->loads);
    if (monitor->processes.target == GPULAP_MONITOR_SYSTEM && !*process->driver)
        return false;
    process->usage.resident_bytes = gpulap_procfs_resident_bytes(&monitor->procfs, process->process_id);
    process->usage.busy_percent = gpulap_busiest_percent(&monitor->loads.of_process);
    return true;
}

const gpulap_monitor_sample *gpulap_sample_monitor(gpulap_monitor *monitor) {
    if (!monitor)
        return NULL;
    gpulap_monitor_sample *sample = &monitor->sample;
    *sample = (gpulap_monitor_sample){.time_ns = gpulap_now_ns(), .total = monitor_unknown_usage};
    monitor->loads.of_sample.count = 0;
    gpulap_processes_update(&monitor->processes, sample->time_ns);
    gpulap_nvml_sample(monitor->nvml, sample->time_ns, &monitor->nvml_memory_throttle, &monitor->nvml_search_throttle);

    list_monitored(monitor);
    gpulap_usage *total = &sample->total;
    for (size_t i = 0; i < monitor->usages.count; i++) {
        gpulap_process_usage process = monitor->usages.items[i];
        if (!measure_process(monitor, &process))
            continue;
        total->dedicated_bytes = gpulap_add_known(total->dedicated_bytes, process.usage.dedicated_bytes);
        total->gpu_system_bytes = gpulap_add_known(total->gpu_system_bytes, process.usage.gpu_system_bytes);
        total->resident_bytes = gpulap_add_known(total->resident_bytes, process.usage.resident_bytes);
        monitor->usages.items[sample->process_count++] = process;
    }
    gpulap_clients_end_sample(&monitor->clients);
    total->busy_percent = gpulap_busiest_percent(&monitor->loads.of_sample);
    sample->processes = monitor->usages.items;
    sample->engines = monitor->loads.of_sample.items;
    sample->engine_count = monitor->loads.of_sample.count;
    return sample;
}

void gpulap_refresh_monitor(gpulap_monitor *monitor) {
    if (!monitor)
        return;
    monitor->processes.tree_throttle.due_ns = monitor->processes.descriptor_throttle.due_ns = 0;
    monitor->nvml_memory_throttle.due_ns = monitor->nvml_search_throttle.due_ns = 0;
}
#else
static gpulap_result make_monitor(struct host *host, const gpulap_monitor_desc *desc, gpulap_monitor **out) {
    (void)desc, (void)out;
    return gpulap_fail(host, GPULAP_ERROR_UNSUPPORTED, "the process monitor needs Linux");
}

void gpulap_destroy_monitor(gpulap_monitor *monitor) {
    (void)monitor;
}

const gpulap_monitor_sample *gpulap_sample_monitor(gpulap_monitor *monitor) {
    (void)monitor;
    return NULL;
}

void gpulap_refresh_monitor(gpulap_monitor *monitor) {
    (void)monitor;
}
#endif

gpulap_result gpulap_create_monitor(const gpulap_monitor_desc *desc, gpulap_monitor **out) {
    const gpulap_monitor_desc defaults = {0};
    desc = desc ? desc : &defaults;
    struct host host;
    const gpulap_result result = gpulap_host_init(&host, &desc->host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the monitor is null");
    *out = NULL;
    return result != GPULAP_OK ? result : make_monitor(&host, desc, out);
}
