/* Reading a capture, and what the report and the diff both learn from one. */
#ifndef GPULAP_CLI_INPUT_H
#define GPULAP_CLI_INPUT_H

#include "cli/common/json.h"
#include "cli/common/options.h"

#include <gpulap/stats.h>

/* Feeds a capture to a sink, with a progress bar. Has said why, unless it returns GPULAP_OK. */
gpulap_result read_capture(const char *path, const gpulap_sink *sink);

/* The same for a capture that will be read again: it leaves warnings to the second reading. */
gpulap_result preview_capture(const char *path, const gpulap_sink *sink);

/* A capture that was cut short is used as far as it goes. */
static inline bool was_read(gpulap_result result) {
    return result == GPULAP_OK || result == GPULAP_ERROR_TRUNCATED;
}

#define NO_FRAMES ((struct frame_range){UINT64_MAX, 0})

static inline void widen_range(struct frame_range *range, gpulap_frame_id id) {
    *range = (struct frame_range){GPULAP_MIN(range->first, id), GPULAP_MAX(range->last, id)};
}

/* Where a capture comes from. */
struct origin {
    const char *path;
    char process_name[256], device_name[256];
    uint32_t process_id, vendor_id, device_id, driver_version;
    int64_t start_ns;
    bool cut_short;
};

void note_origin(struct origin *origin, const gpulap_timeline_info *info);

/* Writes members into the open object. */
void write_origin(struct json *json, const struct origin *origin);

/* Statistics over all the frames that are added. The caller is to tell of `untracked_scopes`. */
gpulap_stats *create_capture_stats(void);

/* A path's names from the root down, joined by '/', for release(). */
char *path_text(const gpulap_summary *summary, uint32_t path);

/* Prints that text, with the queue where that is not the first. */
void print_path(const gpulap_summary *summary, uint32_t path);

#endif
