/* Mapped memory that the GPU copies results into: a slot for each page. */
#ifndef GPULAP_CORE_READBACK_H
#define GPULAP_CORE_READBACK_H

#include "os/thread.h"
#include "vulkan/device.h"

#define GPULAP_SLOT_RESULTS 4096

struct readback_slot {
    struct slab *slab;
    VkBuffer buffer;
    VkDeviceSize offset_bytes;
    uint64_t *results; /* GPULAP_SLOT_RESULTS of them, and one more word for resets.h */
};

struct readback {
    struct mutex lock;
    struct slab *slabs;
    _Atomic uint64_t size_bytes;
};

bool gpulap_readback_take(struct readback *readback, const struct device *device, struct host *host,
                          struct readback_slot *slot);
void gpulap_readback_put(struct readback *readback, const struct device *device, struct host *host,
                         const struct readback_slot *slot);

#endif
