/* The groups of any number of captures, added up. Memory follows the groups and their paths, and not the captures. */
#ifndef GPULAP_ANALYSIS_GROUPS_H
#define GPULAP_ANALYSIS_GROUPS_H

#include "analysis/common/unknown.h"
#include "analysis/groups/capture_groups.h"

/* One figure from each of some captures. Zero is empty. */
struct spread {
    double count, sum, squares, least, most;
};

/* NAN without figures; the variance with fewer than two. */
double mean_of_spread(struct spread spread);
double variance_of_spread(struct spread spread);

/* A path, the whole frame or the frame time, on one side. */
struct side_times {
    double frames;           /* that have it */
    double sum_ns, measured; /* over the frames of the captures in which it has a mean */
    uint64_t samples;
    double untimed_frames;   /* in which it has no time, for another reason than the budget */
    struct spread means;     /* each capture's time in a frame that has it */
    struct spread per_frame; /* each capture's time over all its frames */
    double unknown_captures; /* in which it ran and has no time */
};

/* The same on both sides. The last three are of the captures that have it on both. */
struct group_times {
    struct side_times sides[SIDE_COUNT];
    struct spread log_ratios;
    double variance_sum;
    size_t freedom_sum;
};

struct side_totals {
    struct frame_sums totals;
    size_t captures, compute_jobs;
    const char *first_path;
    double unexplained_frames; /* missing, beyond the few that an exit leaves unfinished */
    bool has_untracked_scopes, has_cut_capture, may_lack_peak, has_budget;
    struct spread peak_bytes, stutter_rates; /* the second for each frame */
};

struct group {
    char **values; /* one for each key, and then null */
    struct side_totals sides[SIDE_COUNT];
    size_t paired_captures; /* that have both sides */
    uint32_t frames_to_settle;
    struct group_times frame, frame_time;

    GPULAP_ARRAY(gpulap_path) paths; /* with only names, queues, parents and depths; parents come first */
    GPULAP_ARRAY(struct group_times) times;
    struct map indices;     /* by a path's key */
    gpulap_summary summary; /* once it is finished: only `paths` and `order` */
};

/* Set the first two, and leave the rest zero. */
struct groups {
    struct host *host;
    const struct frame_grouping *grouping;
    GPULAP_ARRAY(struct group *) list; /* once it is finished, in the order of their values */
    struct map indices;
    struct tag_counts seen_tags; /* of all frames, whether they are in a group or not */
    size_t side_captures[SIDE_COUNT];
    uint64_t frames_on_both_sides;
    bool has_too_many;
};

/* The first takes only its tags and which sides it has, and is false if it has none. The second adds its times. */
bool note_capture(struct groups *groups, const struct capture_groups *capture);
void add_capture_groups(struct groups *groups, const struct capture_groups *capture);
void finish_groups(struct groups *groups);
void free_groups(struct groups *groups);

/* The time in a frame that has it, over all captures, or NAN. */
static inline double mean_of_times(const struct side_times *times) {
    return times->measured > 0 ? times->sum_ns / times->measured : (double)NAN;
}

#endif
