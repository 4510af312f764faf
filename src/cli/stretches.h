/* One capture as diff reads it: each path's time in each stretch of the run. */
#ifndef GPULAP_CLI_STRETCHES_H
#define GPULAP_CLI_STRETCHES_H

#include "base/map.h"
#include "cli/change.h"
#include "cli/input.h"

#define WHOLE_FRAME 0 /* stands for a path's key */

struct path_stretches {
    struct stretch stretches[STRETCH_COUNT];
};

struct run {
    struct origin origin;
    struct frame_range range;
    uint64_t frame_count, frames_read; /* that are in the range and have a GPU time */
    bool has_budget;                   /* scopes sat out */

    uint32_t frames[STRETCH_COUNT];
    struct frame_range ids[STRETCH_COUNT];
    struct path_stretches whole_frame;
    GPULAP_ARRAY(struct path_stretches) paths;

    gpulap_stats *stats; /* only while it is read */
    const gpulap_summary *summary;
    uint64_t *keys;     /* by path; the same path has the same key in every run */
    struct map indices; /* by key */
};

/* False, having said why, if the capture cannot be read or has no timed frame in the range. Free it either way. */
bool load_run(struct run *run, const char *path, struct frame_range range);
void free_run(struct run *run);

/* Its stretches are null if the run has no such path, or it never ran there. */
struct observations observe(const struct run *run, uint64_t key);

#endif
