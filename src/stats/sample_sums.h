/* Estimates a path's time over many frames from the calls that were timed. All that it needs are sums over frames. */
#ifndef GPULAP_STATS_SAMPLE_SUMS_H
#define GPULAP_STATS_SAMPLE_SUMS_H

#include <gpulap/stats.h>

/* One path in one frame in which scopes were sampled.
 *
 * A call's portion is what it would get if the time that the frame has for sampled scopes were shared evenly among the
 * innermost of them. It is known for calls that sat out too, and rises and falls with the frame. */
struct path_sample {
    bool stays_out; /* a call has no time, for another reason than the budget */
    float real_ns;  /* its timed calls, and the scopes that were sure to be timed inside the others */

    /* The calls that sat out. */
    float sat_out_portion_ns;
    float room_ns;          /* the most that they can have taken */
    float hitch_portion_ns; /* beyond the usual, in a hitch that seems to have slowed every scope */
    float unexplained_ns;   /* of a hitch that any one of them may have caused */

    /* The timed calls. The weight of each is the number of calls that it stands for, besides itself. */
    float weight, weight_squares;
    float weighted_ns, weighted_portion_ns;
    float weighted_inner_ns; /* what was taken off for timestamps inside them, which may be far off */
    float frame_weight;      /* the frames that this one stands for if every call was timed, itself included */

    float stamps_ns; /* how much too long their own timestamps may make its calls read */
};

/* One path over the frames in which it was not sure to be timed. Zero is empty. */
struct sample_sums {
    uint64_t frames;
    uint64_t frames_with_time; /* those with a gpulap_path_time.time_ns, which add up to `time_ns` */
    double time_ns;

    double real_ns, sat_out, sat_out_portion_ns, room_ns, hitch_portion_ns, unexplained_ns, stamps_ns;
    double weight, weight_squares, weighted_ns, weighted_portion_ns, weighted_inner_ns;

    /* The calls of one frame vary together, so for the variance each frame is one sample: of the mean portion x and
     * the mean time y of its timed calls. These are sums of 1, x, y and their products, times its weight squared. */
    struct {
        double one, x, y, xx, xy, yy;
    } moments;

    /* The frames in which every call was timed, which percentiles come from. */
    uint64_t whole_frames;
    double calls, calls_stood_for;
    double frame_weights, frame_weight_variance;
};

/* Returns the whole number of frames that the path's time in this one stands for among percentiles. */
uint32_t gpulap_sample_sums_add(struct sample_sums *sums, const struct path_sample *sample,
                                const gpulap_path_time *time);

/* The time of the calls that sat out. */
struct sat_out_estimate {
    double time_ns, variance;
    double below_ns, above_ns; /* how far its 95% interval reaches; infinite if samples are too few to tell */
};

/* `fallback_ns` is taken if no sample stands for the calls that sat out. */
struct sat_out_estimate gpulap_estimate_sat_out(const struct sample_sums *sums, double fallback_ns);

/* Whether the samples tell a percentile of `frame_count` frames, those that were sure to be timed included. */
bool gpulap_samples_tell_percentile(const struct sample_sums *sums, uint64_t frame_count, unsigned percent);

#endif
