/* Copies what a capture says of itself, and names its driver. */
#include "analysis/capture_info.h"

#include <inttypes.h>

#define NVIDIA_ID 0x10de
#define INTEL_ID 0x8086

/* Each vendor packs its version in its own way. Most use Vulkan's; Intel's driver for Windows then has a major of 0. */
static void name_driver(char *name, size_t size, uint32_t vendor_id, uint32_t version) {
    static const struct {
        uint32_t id;
        const char *name;
    } vendors[] = {{0x1002, "AMD"}, {0x1010, "Imagination"}, {0x106b, "Apple"},   {NVIDIA_ID, "NVIDIA"},
                   {0x13b5, "Arm"}, {0x5143, "Qualcomm"},    {INTEL_ID, "Intel"}, {0x10005, "Mesa"}};
    char vendor[32];
    (void)snprintf(vendor, sizeof vendor, "vendor 0x%04" PRIx32, vendor_id);
    for (size_t i = 0; i < GPULAP_COUNT_OF(vendors); i++)
        if (vendors[i].id == vendor_id)
            (void)snprintf(vendor, sizeof vendor, "%s", vendors[i].name);
    const unsigned bits = version, major = bits >> 22;
    if (!vendor_id)
        *name = '\0';
    else if (vendor_id == NVIDIA_ID)
        (void)snprintf(name, size, "%s %u.%u.%02u", vendor, major, bits >> 14 & 0xff, bits >> 6 & 0xff);
    else if (vendor_id == INTEL_ID && !major)
        (void)snprintf(name, size, "%s %u.%u", vendor, bits >> 14, bits & 0x3fff);
    else
        (void)snprintf(name, size, "%s %u.%u.%u", vendor, major, bits >> 12 & 0x3ff, bits & 0xfff);
}

void copy_capture_info(struct capture_info *capture, const gpulap_timeline_info *info) {
    (void)snprintf(capture->process_name, sizeof capture->process_name, "%s", info->process_name);
    (void)snprintf(capture->device_name, sizeof capture->device_name, "%s", info->device_name);
    name_driver(capture->driver_name, sizeof capture->driver_name, info->vendor_id, info->driver_version);
    capture->process_id = info->process_id;
    capture->vendor_id = info->vendor_id;
    capture->device_id = info->device_id;
    capture->driver_version = info->driver_version;
    capture->start_ns = info->start_ns;
}

void start_capture(struct capture_info *capture, struct tag_history *history, const gpulap_timeline_info *info) {
    copy_capture_info(capture, info);
    add_built_in_tags(history, capture->path, capture->device_name, capture->driver_name);
}
