/* An instance as gpulap sees it, and what its physical devices offer. */
#ifndef GPULAP_TRACK_INSTANCE_H
#define GPULAP_TRACK_INSTANCE_H

#include "track/tracker.h"

struct tracked_instance {
    VkInstance handle;
    struct tracker_entry entry;
    struct next_instance next;
    uint32_t api_version;
    bool has_properties_2;   /* the program itself asked for Vulkan 1.1 or the extension */
    bool may_add_extensions; /* it or gpulap did, as every device extension that gpulap wants requires */
    bool has_debug_utils;
};

/* Whether what lies below gpulap offers a device extension, and the instance lets it be enabled. */
bool gpulap_offers_extension(VkPhysicalDevice physical_device, const char *name);

/* Stops what would go on calling Vulkan for a device, before it or its instance is destroyed. */
void gpulap_stop_watching(struct tracked_device *device);

#endif
