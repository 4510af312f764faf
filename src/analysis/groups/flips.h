/* Compares two settings that take turns in one run, so that whatever drifts during the run cancels.
 *
 * A stretch is the frames from one flip to the next. Three stretches make a batch, in which the middle one is set
 * against the mean of its two neighbours: a steady drift adds the same to both. Noise is how the batches differ. */
#ifndef GPULAP_ANALYSIS_FLIPS_H
#define GPULAP_ANALYSIS_FLIPS_H

#include "analysis/common/allocate.h"
#include "analysis/comparison/noise.h"

#define SIDE_COUNT 2 /* old and new */

/* One series of times, on one side of one batch. Each frame counts by its weight. */
struct batch_sums {
    double sum_ns;
    float timed, frames; /* those in which it has a time, and all that have it */
};

typedef GPULAP_ARRAY(struct batch_sums) batch_series;

/* Set `host`, and leave the rest zero. */
struct flips {
    struct host *host;
    uint64_t stretch_count;
    gpulap_frame_id stretch_first_id;
    size_t stretch_side;
    unsigned shift;                                /* 1 << shift batches have been added together */
    size_t sum_count;                              /* of all series */
    GPULAP_ARRAY(batch_series) series[SIDE_COUNT]; /* the first is of the whole frame, and the rest are the caller's */
};

struct flip_place {
    size_t side, batch;
    float weight;
};

/* Takes the frames of both sides in roughly the order of their ids. Side work never begins a stretch. */
struct flip_place place_in_stretch(struct flips *flips, size_t side, gpulap_frame_id id, bool is_side_work);

/* For the frame that was placed last. `time_ns` may be GPULAP_UNKNOWN. */
void add_flip_time(struct flips *flips, struct flip_place place, size_t series, int64_t time_ns);

void free_flips(struct flips *flips);

/* The logarithm of new over old. What is not known is NAN. */
struct log_ratio {
    double value;
    double error; /* the standard error, from at least MIN_SEGMENTS batches */
    size_t freedom;
};

/* Of the time for each frame. `confidence` says when batches that stand out are more than chance. */
struct log_ratio compare_flips(const struct flips *flips, size_t old_series, size_t new_series,
                               const struct confidence *confidence);

/* Half the width of its interval. */
double margin_of(struct log_ratio ratio, const struct confidence *confidence);

#endif
