/* The parser of what a DRM driver writes in /proc/PID/fdinfo, after the kernel's drm-usage-stats.rst. */
#ifndef GPULAP_MONITOR_FDINFO_H
#define GPULAP_MONITOR_FDINFO_H

#include <gpulap/base.h>

#define GPULAP_FDINFO_MAX_ENGINES 32 /* no driver has more than 10; further ones are left out */
#define GPULAP_FDINFO_NAME_BYTES 32

/* Each number is GPULAP_UNKNOWN where its key is missing or its value makes no sense. Texts are printable. */
struct fdinfo_engine {
    char name[GPULAP_FDINFO_NAME_BYTES];
    int64_t busy_ns, busy_cycles, total_cycles, capacity;
};

struct fdinfo {
    char driver[GPULAP_FDINFO_NAME_BYTES], device[GPULAP_FDINFO_NAME_BYTES], client[GPULAP_FDINFO_NAME_BYTES];
    bool is_known_driver; /* only then do we know what its regions are, and so its memory */
    int64_t dedicated_bytes, system_bytes;
    size_t engine_count;
    struct fdinfo_engine engines[GPULAP_FDINFO_MAX_ENGINES];
};

/* False if the text is not that of a DRM client. */
bool gpulap_fdinfo_parse(const char *text, struct fdinfo *info);

/* Writes the text's drm-* keys with commas between, as many as fit. */
void gpulap_fdinfo_list_keys(const char *text, char *keys, size_t size);

/* A sum in which an unknown term is left out. It stops at the largest number. */
static inline int64_t gpulap_add_known(int64_t a, int64_t b) {
    return a < 0 ? b : b < 0 ? a : a > INT64_MAX - b ? INT64_MAX : a + b;
}

#endif
