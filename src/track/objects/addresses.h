/* Learns the GPU addresses of a device's objects from VK_EXT_device_address_binding_report. */
#ifndef GPULAP_TRACK_ADDRESSES_H
#define GPULAP_TRACK_ADDRESSES_H

#include "core/hang/fault.h"
#include "track/dispatch/table.h"

/* Sets the device's `addresses` and `messenger`, unless the messenger cannot be created. */
void gpulap_follow_addresses(struct tracked_device *device, VkInstance instance, const struct next_instance *next,
                             struct address_map *addresses);
void gpulap_stop_following_addresses(struct tracked_device *device, VkInstance instance,
                                     const struct next_instance *next);

/* For a buffer, an image or memory that is named, and one that is about to be destroyed. */
static inline void gpulap_name_addresses_of(const struct tracked_device *device, uint64_t handle, const char *name) {
    if (device->addresses)
        gpulap_name_address(device->addresses, handle, name);
}

static inline void gpulap_free_addresses_of(const struct tracked_device *device, uint64_t handle) {
    if (device->addresses)
        gpulap_unmap_address(device->addresses, handle, (struct address_range){0, UINT64_MAX});
}

#endif
