/* Which file, process and device a capture comes from. */
#ifndef GPULAP_ANALYSIS_CAPTURE_INFO_H
#define GPULAP_ANALYSIS_CAPTURE_INFO_H

#include <gpulap/sink.h>

#include <stdio.h>

struct capture_info {
    const char *path;
    char process_name[256], device_name[256];
    uint32_t process_id, vendor_id, device_id, driver_version;
    int64_t start_ns;
    bool cut_short;
};

static inline void copy_capture_info(struct capture_info *capture, const gpulap_timeline_info *info) {
    (void)snprintf(capture->process_name, sizeof capture->process_name, "%s", info->process_name);
    (void)snprintf(capture->device_name, sizeof capture->device_name, "%s", info->device_name);
    capture->process_id = info->process_id;
    capture->vendor_id = info->vendor_id;
    capture->device_id = info->device_id;
    capture->driver_version = info->driver_version;
    capture->start_ns = info->start_ns;
}

#endif
