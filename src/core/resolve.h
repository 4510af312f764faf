/* How results reach the host: a copy on the GPU where one is certain to be valid, and a host read for the rest. */
#ifndef GPULAP_CORE_RESOLVE_H
#define GPULAP_CORE_RESOLVE_H

#include "core/recorder.h"

/* Whether a copy or a reset may be recorded at the recorder's place. */
bool gpulap_can_transfer(const gpulap_recorder *recorder);

/* Records copies of a sealed reusable recording and of its secondaries. */
void gpulap_resolve_reusable(struct gpu *gpu, struct reusable *reusable);

/* Fills in the results of each of a finished recording's blocks, without waiting. */
void gpulap_read_results(struct gpu *gpu, struct recording *recording);

/* Whether a timestamp has been written, by a host read that does not wait. */
bool gpulap_stamp_is_available(struct gpu *gpu, struct page *page, uint32_t query);

/* What the frame's probe of a resolve measured, or GPULAP_UNKNOWN. */
int64_t gpulap_resolve_probe_ns(struct gpu *gpu, struct frame *frame);

/* Says that a copy will cover the block, and marks its place in mapped memory so as to see whether the copy ran. */
static inline void gpulap_block_await_copy(struct block *block, enum route route) {
    block->route = (uint8_t)route;
    *gpulap_block_readback(block) = GPULAP_NO_RESULT;
}

#endif
