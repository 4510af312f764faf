/* Which file, process and device a capture comes from. */
#ifndef GPULAP_ANALYSIS_CAPTURE_INFO_H
#define GPULAP_ANALYSIS_CAPTURE_INFO_H

#include "analysis/tags/tag_history.h"

#include <gpulap/sink.h>

#include <stdio.h>

struct capture_info {
    const char *path;
    char process_name[256], device_name[256];
    char driver_name[64]; /* such as "NVIDIA 580.82.07", or "" */
    uint32_t process_id, vendor_id, device_id, driver_version;
    int64_t start_ns;
    bool cut_short;
};

void copy_capture_info(struct capture_info *capture, const gpulap_timeline_info *info);

/* The same, and gives a history the tags that follow from it. */
void start_capture(struct capture_info *capture, struct tag_history *history, const gpulap_timeline_info *info);

#endif
