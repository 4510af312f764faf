/* Which tracked batches get a stamp at each end, where the budget cannot pay for that in all of them.
 *
 * The frame's total needs those of a queue's first and last batches. A batch does not say that it is the last, but the
 * last one nearly always signals a fence or a semaphore. So only one that signals nothing may sit out. */
#ifndef GPULAP_CORE_BUDGET_BATCH_SAMPLING_H
#define GPULAP_CORE_BUDGET_BATCH_SAMPLING_H

#include "core/budget/sampling.h"

/* One for each queue. Zero has seen no batch. */
struct batch_sampler {
    uint32_t frame;                       /* the number of the latest batch's plan */
    uint32_t candidates, last_candidates; /* batches that could sit out, in that frame and the one before */
    uint32_t wary_frames;                 /* none sits out for so long, since a frame has ended without a signal */
    bool has_signalled;                   /* the latest batch */
};

/* For each batch under a sampled plan. Fills in only the status and the chance. */
struct decision gpulap_sample_batch(struct batch_sampler *sampler, const struct plan *plan, bool signals,
                                    bool needs_stamps);

#endif
