/* The process monitor: the GPU memory, GPU load and resident memory of processes, as Linux and NVML report them.
 * On other systems it gives GPULAP_ERROR_UNSUPPORTED. Needs no Vulkan, and no help from the processes. */
#ifndef GPULAP_MONITOR_H
#define GPULAP_MONITOR_H

#include <gpulap/base.h>

/* ---- Samples ---- */

/* A figure that no driver gives, or that cannot be read, is GPULAP_UNKNOWN. */
typedef struct gpulap_usage {
    int64_t dedicated_bytes;  /* the GPU's own memory */
    int64_t gpu_system_bytes; /* system memory that the GPU driver holds */
    int64_t resident_bytes;   /* pages in RAM, which may overlap the last */
    double busy_percent;      /* of the busiest engine since the sample before, so unknown in the first */
    uint64_t reserved[4];
} gpulap_usage;

/* Texts in a sample are free of control characters. */
typedef struct gpulap_process_usage {
    uint32_t process_id;
    char name[32];
    char driver[32]; /* of its first GPU client, such as "amdgpu" or "nvidia"; "" when it has none */
    gpulap_usage usage;
    uint64_t reserved[2];
} gpulap_process_usage;

typedef struct gpulap_engine_usage {
    char device[64]; /* such as "amdgpu 0000:03:00.0" */
    char name[32];   /* such as "gfx" */
    double busy_percent;
    uint64_t reserved[2];
} gpulap_engine_usage;

typedef struct gpulap_monitor_sample {
    int64_t time_ns;
    gpulap_usage total;
    /* By rising id; none once all have gone. A GPU client that several share counts for the first alone. */
    const gpulap_process_usage *processes;
    size_t process_count;
    const gpulap_engine_usage *engines; /* those whose load is known */
    size_t engine_count;
} gpulap_monitor_sample;

/* ---- Sampling by hand ---- */

typedef enum gpulap_monitor_target {
    GPULAP_MONITOR_PROCESS,
    GPULAP_MONITOR_TREE,  /* a process, its descendants, and each process that carries the marker */
    GPULAP_MONITOR_SYSTEM /* each process that uses a GPU and that we may read */
} gpulap_monitor_target;

/* Texts are copied. */
typedef struct gpulap_monitor_desc {
    gpulap_monitor_target target;
    uint32_t process_id; /* default: this process */
    /* "NAME=value": put it in the environment of the tree's root, and processes that leave the tree are still found. */
    const char *marker;
    const char *proc_root;    /* default "/proc" */
    const char *dri_root;     /* the kernel's client lists; default, with the default /proc, "/sys/kernel/debug/dri" */
    const char *nvml_library; /* default "libnvidia-ml.so.1"; "" for none */
    /* The share of a core for searching for new processes and descriptors, and for asking NVML, whose last answer
     * stands in between. Default: a monitor does all in each sample, and a watcher takes 0.25%. */
    float search_percent;
    gpulap_host host;
    uint64_t reserved[4];
} gpulap_monitor_desc;

/* Threads: one at a time for each monitor. A null monitor is valid, and its sample is null. */
typedef struct gpulap_monitor gpulap_monitor;

/* `desc` may be null. A process that is missing, now or later, is no error. On failure *monitor is null. */
GPULAP_API gpulap_result gpulap_create_monitor(const gpulap_monitor_desc *desc, gpulap_monitor **monitor);
GPULAP_API void gpulap_destroy_monitor(gpulap_monitor *monitor);

/* Valid until the next call on the monitor. It may wait for the GPU driver, so keep it off the render thread. */
GPULAP_API const gpulap_monitor_sample *gpulap_sample_monitor(gpulap_monitor *monitor);

/* Has the next sample search and ask NVML, whatever `search_percent` allows. */
GPULAP_API void gpulap_refresh_monitor(gpulap_monitor *monitor);

/* ---- Sampling on a thread ---- */

typedef struct gpulap_watcher_desc {
    gpulap_monitor_desc monitor;
    int64_t interval_ns;       /* default 100 ms; at least 1 ms */
    gpulap_profiler *profiler; /* gets each known total and engine as a counter; may be destroyed first */
    void (*on_sample)(void *user, const gpulap_monitor_sample *sample); /* on the watcher's thread, until exit */
    void *user;
    uint64_t reserved[4];
} gpulap_watcher_desc;

typedef struct gpulap_watcher gpulap_watcher;

/* Samples at once, at each interval, and, refreshed but without engines, when stopped. `desc` may be null. On failure
 * *watcher is null. Exit stops the thread; a destructor that then stops the watcher takes the last sample itself.
 * Threads: any. */
GPULAP_API gpulap_result gpulap_start_watcher(const gpulap_watcher_desc *desc, gpulap_watcher **watcher);

/* Frees the watcher, which may be null, and returns the peak of each total.
 * Threads: any but the watcher's own, and not while its profiler is being destroyed. */
GPULAP_API gpulap_usage gpulap_stop_watcher(gpulap_watcher *watcher);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_create_monitor(const gpulap_monitor_desc *desc, gpulap_monitor **monitor) {
    (void)desc;
    if (!monitor)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *monitor = NULL;
    return GPULAP_OK;
}
static inline gpulap_result gpulap_off_start_watcher(const gpulap_watcher_desc *desc, gpulap_watcher **watcher) {
    (void)desc;
    if (!watcher)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *watcher = NULL;
    return GPULAP_OK;
}
static inline gpulap_usage gpulap_off_stop_watcher(const gpulap_watcher *watcher) {
    const gpulap_usage unknown = {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};
    (void)watcher;
    return unknown;
}
#define gpulap_create_monitor gpulap_off_create_monitor
#define gpulap_start_watcher gpulap_off_start_watcher
#define gpulap_stop_watcher gpulap_off_stop_watcher
#define gpulap_destroy_monitor(...) GPULAP_OFF_VOID(gpulap_destroy_monitor(__VA_ARGS__))
#define gpulap_refresh_monitor(...) GPULAP_OFF_VOID(gpulap_refresh_monitor(__VA_ARGS__))
#define gpulap_sample_monitor(...) GPULAP_OFF_POINTER(gpulap_sample_monitor(__VA_ARGS__))
#endif

#endif
