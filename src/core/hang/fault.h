/* What the driver says of the fault that lost the device, and what lies at the addresses that it names. */
#ifndef GPULAP_CORE_HANG_FAULT_H
#define GPULAP_CORE_HANG_FAULT_H

#include "core/hang/report.h"

#define GPULAP_FREED_RANGES 1024

struct address_range {
    uint64_t address, size_bytes;
};

/* A buffer, an image or the like. A sparse one has many ranges. */
struct addressed_object {
    uint64_t handle;
    const char *kind; /* a literal, such as "buffer" */
    char *name;       /* or null */
    GPULAP_ARRAY(struct address_range) ranges;
};

struct freed_range {
    struct address_range range;
    uint64_t handle;
    const char *kind;
    int64_t time_ns;
    char name[96];
};

/* Set the host, and initialise the lock. A driver's callbacks take it, so no call of Vulkan is made under it. */
struct address_map {
    struct host *host;
    struct mutex lock;
    struct map objects;        /* by handle: struct addressed_object */
    struct freed_range *freed; /* a ring of GPULAP_FREED_RANGES, or null */
    uint64_t freed_count;
};

void gpulap_address_map_free(struct address_map *map);

void gpulap_map_address(struct address_map *map, uint64_t handle, const char *kind, struct address_range range);

/* Frees the ranges that begin within `range`. The object is forgotten with its last. */
void gpulap_unmap_address(struct address_map *map, uint64_t handle, struct address_range range);

/* A name may come before the addresses, and lasts until gpulap_unmap_address. A null one removes it. */
void gpulap_name_address(struct address_map *map, uint64_t handle, const char *name);

/* Adds notes to a report, if the device has VK_EXT_device_fault. The device is lost. */
void gpulap_report_fault(struct hang_report *report, const struct device *device, struct address_map *map);

#endif
