/* Resetting pages on a device without host query reset. */
#include "core/resets.h"

#include "core/gpu.h"

static uint64_t *reset_witness(struct unit *unit) {
    return ((struct page *)unit)->readback.results + GPULAP_SLOT_RESULTS;
}

void gpulap_resets_assign(struct gpu *gpu, struct frame *frame) {
    for (int kind = 0; kind < SUPPLY_PAGE_KINDS && !gpu->vk.ResetQueryPool; kind++) {
        /* Waiting for the first refusal would double the number of untimed frames at the start. */
        const bool surely_needed = kind == SUPPLY_TIMESTAMPS && gpu->queues[0].valid_bits;
        /* Side work may be pending for long, on a queue that cannot reset. */
        frame->resets[kind] = frame->is_side_work ? NULL : gpulap_stock_take_dirty(&gpu->stocks[kind], surely_needed);
        for (struct unit *unit = frame->resets[kind]; unit; unit = gpulap_unit_next(unit))
            *reset_witness(unit) = 0;
    }
}

bool gpulap_resets_record(struct gpu *gpu, struct frame *frame, VkCommandBuffer commands) {
    if (gpu->vk.ResetQueryPool || atomic_exchange(&frame->is_resolved, true))
        return false;
    bool wrote = false;
    for (int kind = 0; kind < SUPPLY_PAGE_KINDS; kind++) {
        for (struct unit *unit = frame->resets[kind]; unit; unit = gpulap_unit_next(unit)) {
            const struct page *page = (struct page *)unit;
            gpulap_page_reset(&gpu->vk, commands, page, 0, gpulap_unit_used(unit));
            gpu->vk.CmdFillBuffer(commands, page->readback.buffer,
                                  page->readback.offset_bytes + GPULAP_SLOT_RESULTS * sizeof(uint64_t),
                                  sizeof(uint64_t), 1);
            wrote = true;
        }
    }
    return wrote;
}

static void explain_missing_resets(struct gpu *gpu, struct frame *frame) {
    if (atomic_load(&frame->is_resolved))
        gpulap_log_warning(
            gpu->host, GPULAP_ERROR_NEEDS_RESET,
            "scopes are untimed until the resets from gpulap_resolve have run; enable hostQueryReset and "
            "declare GPULAP_FEATURE_HOST_QUERY_RESET to time them at once");
    else
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_NEEDS_RESET,
                          "scopes are untimed: call gpulap_resolve in each frame, on a graphics or compute queue, or "
                          "enable hostQueryReset and declare GPULAP_FEATURE_HOST_QUERY_RESET");
}

void gpulap_resets_collect(struct gpu *gpu, struct frame *frame) {
    if (gpu->vk.ResetQueryPool)
        return;
    bool refused = false;
    for (int kind = 0; kind < SUPPLY_PAGE_KINDS; kind++) {
        for (struct unit *unit = frame->resets[kind]; unit; unit = gpulap_unit_next(unit))
            if (*reset_witness(unit))
                atomic_store(&unit->used, 0);
        refused |= atomic_load(&frame->chains[kind].refusals) != 0;
    }
    if (refused)
        explain_missing_resets(gpu, frame);
}
