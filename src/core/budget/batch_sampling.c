/* Decides whether a batch is timed. */
#include "core/budget/batch_sampling.h"

#include <math.h>

#define WARY_FRAMES 256

struct decision gpulap_sample_batch(struct batch_sampler *sampler, const struct plan *plan, bool signals,
                                    bool needs_stamps) {
    const bool is_first = sampler->frame != plan->number;
    if (is_first) {
        const uint32_t wary_frames = sampler->wary_frames - (sampler->wary_frames != 0);
        *sampler = (struct batch_sampler){.frame = plan->number,
                                          .last_candidates = sampler->candidates,
                                          .wary_frames = sampler->candidates && !sampler->has_signalled ? WARY_FRAMES
                                                                                                        : wary_frames};
    }
    sampler->has_signalled = signals;
    struct decision decision = {.status = GPULAP_STATUS_TIMED};
    if (is_first || signals || needs_stamps)
        return decision;
    const double index = sampler->candidates++, count = sampler->last_candidates;
    if (sampler->wary_frames || plan->timed_batches >= count)
        return decision;

    /* Neighbours are timed together, so that the gaps between them show. */
    const double chance = plan->timed_batches / count;
    if (fmod(gpulap_sampling_phase(plan->number) + index / count, 1) < chance)
        decision.chance = gpulap_encode_chance(chance);
    else
        decision.status = GPULAP_STATUS_SAT_OUT;
    return decision;
}
