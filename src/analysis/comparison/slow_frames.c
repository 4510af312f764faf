/* The frames in which a path lost its time. */
#include "analysis/comparison/slow_frames.h"

#include <math.h>

#define MOST_OF_LOSS 0.7
#define LONGEST_PERIOD 1000
#define REFINEMENTS 4

/* What one sample lost, in frames' worth of the old run's time at that moment. */
struct loss {
    gpulap_frame_id id;
    double timed, level, with_spike;
};

static gpulap_frame_id id_at(const struct curve *curve, double place) {
    return curve->first_id + (gpulap_frame_id)place;
}

struct slow_frames frames_of_part(const struct curve *curve, struct part part) {
    const size_t first = find_sample(curve, part.from), end = find_sample(curve, part.to);
    return first < end ? (struct slow_frames){id_at(curve, curve->samples[first].place),
                                              id_at(curve, curve->samples[end - 1].place), 1}
                       : (struct slow_frames){0};
}

static size_t list_losses(const struct curve_pair *pair, const struct matching *matching, struct part part,
                          struct loss *losses) {
    struct segment_pair segments[FINE_SEGMENTS];
    const size_t segment_count = make_segments(pair, matching, part, FINE_SEGMENTS, segments);
    size_t count = 0, i = find_sample(&pair->new, part.from);
    for (const struct segment_pair *segment = segments; segment != segments + segment_count; segment++) {
        for (const size_t end = find_sample(&pair->new, segment->part.to); i < end; i++) {
            const struct sample *sample = &pair->new.samples[i];
            const double level = sample->own.level_ns / segment->old_ns - sample->own.timed;
            if (sample->own.timed > 0)
                losses[count++] = (struct loss){id_at(&pair->new, sample->place), sample->own.timed, level,
                                                level + sample->spike_ns / segment->old_ns};
        }
    }
    return count;
}

/* A hitch must not outweigh a series, so no sample counts for more than the few largest. */
static void cap_losses(struct loss *losses, size_t count) {
    double largest[3] = {0};
    for (size_t i = 0; i < count; i++) {
        double loss = losses[i].with_spike;
        for (size_t rank = 0; rank < GPULAP_COUNT_OF(largest); rank++) {
            const double lesser = fmin(loss, largest[rank]);
            largest[rank] = fmax(loss, largest[rank]);
            loss = lesser;
        }
    }
    for (size_t i = 0; i < count; i++)
        losses[i].with_spike = fmin(losses[i].with_spike, largest[GPULAP_COUNT_OF(largest) - 1]);
}

/* The longest period at which one frame has most of the loss; its divisors have that too. */
static struct slow_frames find_period(const struct loss *losses, size_t count, double length) {
    struct slow_frames found = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += losses[i].with_spike;
    for (uint32_t period = (uint32_t)fmin(length / 3, LONGEST_PERIOD); period > 1 && total > 0; period--) {
        double sums[LONGEST_PERIOD] = {0};
        uint32_t phase = 0;
        for (size_t i = 0; i < count; i++)
            sums[(uint32_t)losses[i].id % period] += losses[i].with_spike;
        for (uint32_t i = 1; i < period; i++)
            phase = sums[i] > sums[phase] ? i : phase;
        if (sums[phase] < total * MOST_OF_LOSS)
            continue;
        size_t members = 0;
        for (size_t i = 0; i < count; i++)
            if ((uint32_t)losses[i].id % period == phase)
                found = (struct slow_frames){members++ ? found.first : losses[i].id, losses[i].id, period};
        /* A path that is timed only in those frames says nothing of the others. */
        const bool is_sampled_so = members * 4 > count * 3 && losses[count / 2].timed <= 1;
        return is_sampled_so ? (struct slow_frames){0} : found;
    }
    return found;
}

struct stretch {
    size_t first, end;
    double loss, frames;
};

/* The consecutive samples that lost the most beyond `bar` for each frame, by Kadane's method. */
static struct stretch find_stretch_over(const struct loss *losses, size_t count, double bar) {
    struct stretch best = {0}, open = {0};
    for (size_t i = 0; i < count; i++) {
        if (open.loss <= bar * open.frames)
            open = (struct stretch){.first = i};
        open = (struct stretch){open.first, i + 1, open.loss + losses[i].level, open.frames + losses[i].timed};
        best = open.loss - bar * open.frames > best.loss - bar * best.frames ? open : best;
    }
    return best;
}

/* A step is best placed where the loss passes half of its height. */
static struct slow_frames find_stretch(const struct loss *losses, size_t count) {
    double total = 0, frames = 0, with_spikes = 0;
    for (size_t i = 0; i < count; i++) {
        total += losses[i].level;
        with_spikes += losses[i].with_spike;
        frames += losses[i].timed;
    }
    struct stretch stretch = {0, count, total, frames};
    for (int i = 0; i < REFINEMENTS && stretch.loss > 0; i++)
        stretch = find_stretch_over(losses, count, stretch.loss / stretch.frames / 2);
    const bool is_clear = stretch.loss > 0 && stretch.loss >= total * MOST_OF_LOSS && stretch.loss >= with_spikes / 4 &&
                          stretch.frames < frames * 0.9;
    return is_clear ? (struct slow_frames){losses[stretch.first].id, losses[stretch.end - 1].id, 1}
                    : (struct slow_frames){0};
}

struct slow_frames find_slow_frames(const struct curve_pair *pair, const struct matching *matching,
                                    const struct change *change, bool seeks_period) {
    struct loss *losses = gpulap_allocate_zeroed(pair->new.host, pair->new.count * sizeof *losses);
    const struct part part = change->judged;
    const size_t count = list_losses(pair, matching, part, losses);
    for (size_t i = 0; !change->is_from_spikes && i < count; i++)
        losses[i].with_spike = losses[i].level;
    cap_losses(losses, count);
    struct slow_frames frames = find_stretch(losses, count);
    const struct slow_frames series =
        seeks_period ? find_period(losses, count, part.to - part.from) : (struct slow_frames){0};
    gpulap_free(pair->new.host, losses);
    if (!frames.every)
        frames = series.every ? series : frames_of_part(&pair->new, part);
    else if (series.every && frames.last - frames.first > 2 * (uint64_t)series.every)
        frames.every = series.every;
    return frames;
}
