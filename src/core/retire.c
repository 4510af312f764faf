/* The steps of retiring a frame. */
#include "core/retire.h"

#include "core/gpu.h"
#include "core/resolve.h"

#include <inttypes.h>

static void add_tally(struct tally *total, const struct recording *recording) {
    total->scopes += recording->tally.scopes;
    total->dropped_scopes += recording->tally.dropped_scopes;
    total->resolves += recording->tally.resolves;
    total->details += recording->tally.details;
    total->turn_positions += recording->tally.turn_positions;
    total->turn_candidates += recording->tally.turn_candidates;
    total->turns_taken += recording->tally.turns_taken;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        total->stamps += block->query_count;
        total->words += block->record_words;
    }
}

static void collect_results(struct gpu *gpu, struct frame *frame, gpulap_frame_id id, struct outcome *outcome,
                            struct unfinished_work *work) {
    bool is_over_limit = false;
    gpulap_reusables_harvest(gpu, frame);
    for (struct recording *recording = atomic_load(&frame->recordings); recording; recording = recording->next) {
        if (recording->recorder) {
            gpulap_log_misuse(gpu->host, GPULAP_ERROR_RECORDER_LEFT_OPEN,
                              "frame %" PRIu64
                              " is retired, but the recorder of %p, whose first scope is \"%.64s\", had "
                              "no gpulap_end_commands",
                              id, (void *)recording->commands, gpulap_recorder_first_name(recording->recorder));
            gpulap_recorder_detach(recording->recorder);
        }
        gpulap_read_results(gpu, recording);
        recording->awaits_execute &= !atomic_load(&frame->lost_a_recording); /* its primary may be the lost one */
        add_tally(&outcome->tally, recording);
        is_over_limit |= recording->is_over_limit;
        outcome->recordings++;
        outcome->busy_recordings += recording->tally.scopes != 0;
    }
    gpulap_unfinished_find(gpu, frame, id, work);
    outcome->tally.dropped_scopes += atomic_load(&frame->dropped_scopes);
    if (is_over_limit || outcome->tally.scopes > GPULAP_MAX_SCOPES)
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_SCOPE_LIMIT,
                          "frame %" PRIu64 " has more than %d scopes; the rest are dropped", id, GPULAP_MAX_SCOPES);
}

void gpulap_tree_storage_free(struct host *host, struct tree_storage *tree) {
    gpulap_array_free(host, &tree->scopes);
    gpulap_array_free(host, &tree->details);
    gpulap_array_free(host, &tree->submissions);
    gpulap_array_free(host, &tree->placement.order);
    gpulap_activity_free(host, &tree->activity);
}

/* Where memory has run out, the builder makes do with what there is. */
static void size_storage(struct host *host, struct tree_storage *tree, const struct tally *tally) {
    const size_t scopes = GPULAP_MIN(tally->scopes, GPULAP_MAX_SCOPES);
    tree->oversized_frames = tree->scopes.capacity > 4 * scopes + 1024 ? tree->oversized_frames + 1 : 0;
    if (tree->oversized_frames > 2 * GPULAP_DEMAND_PERIOD_FRAMES)
        gpulap_tree_storage_free(host, tree);
    tree->scopes.count = tree->details.count = tree->submissions.count = 0;
    (void)gpulap_array_reserve(host, &tree->scopes, scopes);
    (void)gpulap_array_reserve(host, &tree->details, tally->details);
}

static void list_submissions(struct host *host, struct frame *frame, struct tree_storage *tree) {
    size_t count = 0;
    for (const struct submission *each = atomic_load(&frame->submissions); each; each = each->next)
        count += each->has_scopes;
    if (!gpulap_array_reserve(host, &tree->submissions, count))
        return;
    tree->submissions.count = count;
    for (const struct submission *each = atomic_load(&frame->submissions); each; each = each->next) {
        if (!each->has_scopes)
            continue;
        gpulap_submission *shown = &tree->submissions.items[--count];
        *shown = each->shown;
        /* A carried scope may have lost its time since. */
        if (shown->first_scope != GPULAP_NO_SCOPE &&
            tree->scopes.items[shown->first_scope].status != GPULAP_STATUS_TIMED)
            shown->first_scope = GPULAP_NO_SCOPE;
    }
}

static void compose_frame(struct gpu *gpu, struct frame *frame, int64_t retire_ns, struct tree_storage *tree,
                          struct outcome *outcome) {
    gpulap_gpu_clock_refresh(&gpu->clock, &gpu->vk, gpu->host, retire_ns);
    size_storage(gpu->host, tree, &outcome->tally);
    gpulap_place_recordings(gpu, frame, retire_ns, &tree->placement);
    gpulap_build_tree(gpu, frame, tree, outcome);
    list_submissions(gpu->host, frame, tree);
    outcome->probes_ns[PROBE_RESOLVE] = gpulap_resolve_probe_ns(gpu, frame);

    const uint32_t queue_count = atomic_load(&gpu->queue_count);
    for (uint32_t queue = 0; queue < queue_count; queue++)
        tree->activity.queues[queue].name = gpu->queues[queue].name;
    gpulap_tree_summarise(gpu->host, tree->scopes.items, (uint32_t)tree->scopes.count, &tree->activity, queue_count);
    tree->frame = (gpulap_frame){
        .id = frame->last_frame_id,
        .process_id = gpu->profiler->info.process_id,
        .scopes = tree->scopes.items,
        .scope_count = (uint32_t)tree->scopes.count,
        .dropped_scopes = outcome->tally.dropped_scopes,
        .queues = tree->activity.queues,
        .queue_count = queue_count,
        .submissions = tree->submissions.items,
        .submission_count = (uint32_t)tree->submissions.count,
        .begin_ns = outcome->begin_ns,
        .duration_ns = outcome->duration_ns,
        .cpu_begin_ns = frame->cpu_begin_ns,
        .cpu_end_ns = frame->cpu_end_ns,
        .calibrated = tree->placement.alignment.is_calibrated,
        .alignment_error_ns = tree->placement.alignment.error_ns,
        .stamp_count = outcome->tally.stamps,
        .is_side_work = frame->is_side_work,
    };
    gpulap_lock(&gpu->ring.lock);
    gpulap_budget_learn(&gpu->budget, gpu->host, &frame->plan, &outcome->tally, outcome->probes_ns, &tree->frame);
    gpulap_unlock(&gpu->ring.lock);
}

struct outcome gpulap_retire(struct gpu *gpu, struct frame *frame, gpulap_frame_id id, int64_t retire_ns) {
    struct outcome outcome = {.probes_ns = {GPULAP_UNKNOWN, GPULAP_UNKNOWN}};
    struct unfinished_work work;
    collect_results(gpu, frame, id, &outcome, &work);
    /* After the reads: a lost device leaves mapped memory undefined, and a fence may yet have reported success. */
    outcome.is_delivered = !gpulap_gpu_is_lost(gpu);

    gpulap_lock(&gpu->profiler->delivery);
    if (outcome.is_delivered) {
        struct tree_storage *tree = frame->is_side_work ? &gpu->side_work_tree : &gpu->tree;
        compose_frame(gpu, frame, retire_ns, tree, &outcome);
        gpulap_profiler_drain(gpu->profiler);
        gpulap_profiler_deliver_frame(gpu->profiler, &tree->frame);
    }
    struct unit *memory = gpulap_frame_recycle(gpu, frame, &work), *unneeded = memory;
    if (outcome.is_delivered && !frame->is_side_work) {
        unneeded = gpu->tree_memory;
        gpu->tree_memory = memory;
    }
    gpulap_unlock(&gpu->profiler->delivery);
    gpulap_stock_put(&gpu->stocks[SUPPLY_MEMORY], unneeded);
    return outcome;
}

const gpulap_frame *gpulap_latest_frame(gpulap_profiler *profiler) {
    const struct gpu *gpu = gpulap_gpu_of(profiler);
    return gpu && gpu->tree.frame.id ? &gpu->tree.frame : NULL;
}
