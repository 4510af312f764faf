/* Mapped memory that the GPU copies results into: a slot for each page. */
#ifndef GPULAP_CORE_QUERIES_READBACK_H
#define GPULAP_CORE_QUERIES_READBACK_H

#include "vulkan/device.h"

#define GPULAP_SLOT_RESULTS 4096

struct readback_slot {
    struct readback_buffer *owner;
    VkBuffer buffer;
    VkDeviceSize offset_bytes;
    uint64_t *results; /* GPULAP_SLOT_RESULTS of them, and one more word for the slot's user */
};

struct readback {
    const struct device *device;
    bool is_device_coherent; /* see gpulap_device_readback_type */
    struct mutex lock;
    struct readback_buffer *buffers;
    _Atomic uint64_t size_bytes;
};

/* False, with a diagnostic, if no memory can be had. */
bool gpulap_readback_take(struct readback *readback, struct readback_slot *slot);
void gpulap_readback_put(struct readback *readback, const struct readback_slot *slot);

#endif
