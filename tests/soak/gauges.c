/* Measures what gpulap and the process hold, and judges whether it stayed flat. The first quarter of a run warms up.
 * A gauge grew if all of its readings in the last quarter are above all of those in the second. */
#include "soak/soak.h"

#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALLOCATED,
    DESCRIPTORS,
    THREADS,
    QUERY_POOLS,
    READBACK,
    RESIDENT,
    GAUGE_COUNT
};

#ifdef SOAK_IGNORES_RESIDENT
#define JUDGED_COUNT RESIDENT
#else
#define JUDGED_COUNT GAUGE_COUNT
#endif

/* Slack is for what depends on timing: how far a writer thread fell behind, and what the budget chose to time. It is
 * the same for a run of any length. */
static struct gauge {
    const char *name;
    uint64_t slack;
    uint64_t lowest[QUARTERS], highest[QUARTERS];
} gauges[GAUGE_COUNT] = {
    [ALLOCATED] = {.name = "allocated KiB", .slack = 1024},
    [RESIDENT] = {.name = "resident KiB", .slack = 4096},
    [DESCRIPTORS] = {.name = "descriptors"},
    [THREADS] = {.name = "threads"},
    [QUERY_POOLS] = {.name = "query pools", .slack = 2},
    [READBACK] = {.name = "readback KiB", .slack = 512},
};

static uint64_t reading_counts[QUARTERS];
static _Atomic uint64_t allocated_bytes;

static void *allocate_gauged(void *user, size_t size_bytes) {
    (void)user;
    void *memory = malloc(size_bytes);
    atomic_fetch_add_explicit(&allocated_bytes, malloc_usable_size(memory), memory_order_relaxed);
    return memory;
}

static void free_gauged(void *user, void *memory) {
    (void)user;
    atomic_fetch_sub_explicit(&allocated_bytes, malloc_usable_size(memory), memory_order_relaxed);
    free(memory);
}

static void allow_only_expected(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    const bool is_expected = diagnostic->code == GPULAP_ERROR_RING_FULL ||
                             diagnostic->code == GPULAP_ERROR_OVER_BUDGET ||
                             diagnostic->code == GPULAP_ERROR_BUFFER_FULL;
    soak_require(is_expected, diagnostic->message, __FILE__, __LINE__);
}

gpulap_host gauges_host(void) {
    return (gpulap_host){.allocate = allocate_gauged, .free = free_gauged, .log = allow_only_expected, .user = NULL};
}

uint64_t gauges_allocated_bytes(void) {
    return allocated_bytes;
}

static uint64_t read_process_status(const char *key) {
    FILE *status = fopen("/proc/self/status", "r");
    MUST(status);
    uint64_t value = 0;
    for (char line[256]; !value && fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtoull(line + strlen(key), NULL, 10);
    (void)fclose(status);
    MUST(value > 0);
    return value;
}

static uint64_t count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    MUST(folder);
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1; /* the folder's own */
}

void gauges_read(gpulap_profiler *profiler, uint32_t quarter) {
    malloc_trim(0); /* what the C library keeps of freed memory is chance */
    const gpulap_counters counters = gpulap_get_counters(profiler);
    const uint64_t readings[GAUGE_COUNT] = {
        [ALLOCATED] = allocated_bytes / 1024,
        [RESIDENT] = read_process_status("RssAnon:"), /* pages of files come and go with the machine's load */
        [DESCRIPTORS] = count_descriptors(),
        [THREADS] = read_process_status("Threads:"),
        [QUERY_POOLS] = counters.query_pools,
        [READBACK] = counters.readback_bytes / 1024,
    };
    const bool is_first = reading_counts[quarter]++ == 0;
    for (int i = 0; i < GAUGE_COUNT; i++) {
        if (is_first || readings[i] < gauges[i].lowest[quarter])
            gauges[i].lowest[quarter] = readings[i];
        if (readings[i] > gauges[i].highest[quarter])
            gauges[i].highest[quarter] = readings[i];
    }
}

bool gauges_judge(void) {
    printf("%-14s", "quarter");
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        soak_require(reading_counts[quarter] >= 2, "the run is too short to judge", __FILE__, __LINE__);
        printf(" %9d%8s", quarter + 1, "");
    }
    int grown_count = 0;
    for (const struct gauge *gauge = gauges; gauge < gauges + JUDGED_COUNT; gauge++) {
        printf("\n%-14s", gauge->name);
        for (int quarter = 0; quarter < QUARTERS; quarter++)
            printf(" %7" PRIu64 " - %-7" PRIu64, gauge->lowest[quarter], gauge->highest[quarter]);
        const bool grew = gauge->lowest[QUARTERS - 1] > gauge->highest[1] + gauge->slack;
        printf(" %s", grew ? "GREW" : "flat");
        grown_count += grew;
    }
    printf("\n%s\n", grown_count == JUDGED_COUNT ? "Every gauge grew." : grown_count ? "Some grew." : "All flat.");
    return grown_count == 0;
}
