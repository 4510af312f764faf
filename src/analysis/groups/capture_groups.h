/* The frames of one capture, split into groups by their tags and into the sides of a comparison, in one pass. */
#ifndef GPULAP_ANALYSIS_CAPTURE_GROUPS_H
#define GPULAP_ANALYSIS_CAPTURE_GROUPS_H

#include "analysis/capture_info.h"
#include "analysis/groups/flips.h"
#include "analysis/memory/memory_use.h"
#include "analysis/paths.h"
#include "analysis/submit_frames.h"
#include "analysis/tags/tag_counts.h"
#include "stats/totals.h"

#define MAX_CAPTURE_GROUPS 1024

/* What was asked for. A report has only the first side. */
struct frame_grouping {
    tag_conditions where;
    tag_conditions by; /* only the keys count */
    struct side_choice {
        struct frame_range range;
        tag_conditions where;
    } sides[SIDE_COUNT];
    bool wants_percentiles; /* of paths */
};

void free_grouping(struct host *host, struct frame_grouping *grouping);

/* What is added up alike for one capture and for many. Zero is empty. */
struct frame_sums {
    uint64_t frames;
    uint64_t missing_frames; /* lost or not timed */
    struct distribution gpu_times, frame_times;
    uint64_t stutters, hitches, bound_frames[GPULAP_BOUND_COUNT];
    struct tag_counts tags;
};

void add_frame_sums(struct host *host, struct frame_sums *totals, const struct frame_sums *other);
void free_frame_sums(struct host *host, struct frame_sums *totals);

/* The frames of one group that are on one side. */
struct group_side {
    struct frame_sums totals;
    gpulap_stats *stats; /* while it is read, if it has any work */
    uint64_t marked_frames, lost_frames;

    /* Once it is finished, if it has frames. */
    const gpulap_summary *summary;
    uint64_t *keys; /* by path */
};

struct capture_group {
    char **values; /* one for each key of the grouping, and "" for a tag that its frames lack */
    uint64_t hash; /* of those */
    struct group_side sides[SIDE_COUNT];
    struct flips gpu_flips, frame_time_flips;

    /* Once it is finished, if it has both sides. */
    struct log_ratio frame_ratio, frame_time_ratio, *path_ratios; /* the last by the paths of the new side */
};

struct capture_groups {
    struct host *host;
    const struct frame_grouping *grouping;
    bool may_be_on[SIDE_COUNT];
    struct capture_info capture;
    struct tag_history history;
    struct submit_frames submits;
    gpulap_pacing *pacing;
    struct memory_use memory;
    gpulap_frame_id latest_mark;
    double lag_sum, lag_count; /* how many more frames had ended as each one retired */

    GPULAP_ARRAY(struct capture_group *) groups;
    struct map indices;            /* by hash */
    struct tag_counts seen_tags;   /* of the frames that are in no group */
    struct frame_range seen;       /* the ids of all frames */
    uint64_t frames_on_both_sides; /* these are in no group */
    bool has_too_many_groups;

    /* Once it is finished. */
    double peak_bytes;
    bool may_lack_peak;
};

/* Create it, replay a capture into its sink, and finish it. `host`, `path` and `grouping` must outlive it. */
struct capture_groups *create_capture_groups(struct host *host, const char *path, const struct frame_grouping *grouping,
                                             bool may_be_old, bool may_be_new);
gpulap_sink capture_groups_sink(struct capture_groups *capture);
void finish_capture_groups(struct capture_groups *capture, bool is_cut_short);
void free_capture_groups(struct capture_groups *capture);

/* After a flip, so many frames' times are left out: the CPU may still wait for frames from before it. */
uint32_t frames_to_settle(const struct capture_groups *capture);

#endif
