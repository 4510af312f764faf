/* The steps of retiring a frame. */
#include "core/frame/retire.h"

#include "core/frame/frame_copy.h"
#include "core/frame/submissions.h"
#include "core/queries/results.h"
#include "core/record/recorder.h"

#include <inttypes.h>
#include <string.h>

/* What a frame's recordings hold, added up. */
struct frame_totals {
    struct recording_counts counts;
    uint32_t recordings;
    uint32_t busy_recordings;
    uint32_t stamps;
    uint32_t words;
};

static void free_tree(struct host *host, struct tree_storage *tree) {
    gpulap_array_free(host, &tree->arrays.scopes);
    gpulap_array_free(host, &tree->arrays.details);
    gpulap_array_free(host, &tree->arrays.submissions);
    gpulap_array_free(host, &tree->arrays.semaphores);
    gpulap_array_free(host, &tree->arrays.samples);
    gpulap_repeats_free(host, &tree->arrays.repeats);
    gpulap_array_free(host, &tree->placement.times);
    gpulap_array_free(host, &tree->placement.order);
    gpulap_activity_free(host, &tree->activity);
}

void gpulap_retirer_init(struct retirer *retirer) {
    retirer->site_copies.host = retirer->device->host;
    gpulap_unfinished_init(&retirer->unfinished, retirer->device, retirer->free_lists);
    gpulap_mutex_init(&retirer->lock);
}

void gpulap_retirer_free(struct retirer *retirer) {
    gpulap_unfinished_free(&retirer->unfinished);
    free_tree(retirer->device->host, &retirer->latest);
    free_tree(retirer->device->host, &retirer->side_work);
    gpulap_free_list_put(&retirer->free_lists[SEGMENT_MEMORY], retirer->latest_memory);
    gpulap_site_copies_free(&retirer->site_copies);
    gpulap_mutex_destroy(&retirer->lock);
}

/* ---- Collecting ---- */

static void add_recording_counts(struct frame_totals *totals, const struct recording *recording) {
    totals->recordings++;
    totals->busy_recordings += recording->counts.scopes != 0;
    totals->counts.scopes += recording->counts.scopes;
    totals->counts.dropped_scopes += recording->counts.dropped_scopes;
    totals->counts.resolves += recording->counts.resolves;
    totals->counts.details += recording->counts.details;
    totals->counts.sampling.positions += recording->counts.sampling.positions;
    totals->counts.sampling.candidates += recording->counts.sampling.candidates;
    totals->counts.sampling.paths += recording->counts.sampling.paths;
    totals->counts.sampling.boosted += recording->counts.sampling.boosted;
    totals->counts.sampling.samples += recording->counts.sampling.samples;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        totals->stamps += block->query_count;
        totals->words += block->record_words;
    }
}

static struct frame_totals collect_results(struct device *device, struct pending_frame *frame, gpulap_frame_id id) {
    struct frame_totals totals = {.counts.dropped_scopes = atomic_load(&frame->dropped_scopes)};
    bool is_over_limit = false;
    for (struct recording *recording = atomic_load(&frame->recordings); recording; recording = recording->next) {
        if (recording->recorder) {
            gpulap_log_misuse(device->host, GPULAP_ERROR_RECORDER_LEFT_OPEN,
                              "frame %" PRIu64
                              " is retired, but the recorder of %p, whose first scope is \"%.64s\", had "
                              "no gpulap_end_commands",
                              id, (void *)recording->commands, gpulap_recorder_first_name(recording->recorder));
            gpulap_recorder_detach(recording->recorder);
        }
        gpulap_collect_blocks(device, recording->blocks);
        gpulap_collect_blocks(device, recording->statistics);
        add_recording_counts(&totals, recording);
        is_over_limit |= recording->is_over_limit;
    }
    gpulap_collect_blocks(device, &frame->resolve_probe);
    if (is_over_limit || totals.counts.scopes > GPULAP_MAX_SCOPES)
        gpulap_log_misuse(device->host, GPULAP_ERROR_SCOPE_LIMIT,
                          "frame %" PRIu64 " has more than %d scopes; the rest are dropped", id, GPULAP_MAX_SCOPES);
    return totals;
}

/* ---- Building ---- */

/* Where memory has run out, the builder makes do with what there is. */
static void size_arrays(const struct device *device, struct tree_storage *tree, const struct recording_counts *counts) {
    struct host *host = device->host;
    struct tree_arrays *arrays = &tree->arrays;
    const size_t scopes = GPULAP_MIN(counts->scopes, GPULAP_MAX_SCOPES);
    tree->oversized_frames = arrays->scopes.capacity > 4 * scopes + 1024 ? tree->oversized_frames + 1 : 0;
    if (tree->oversized_frames > 2 * GPULAP_DEMAND_PERIOD_FRAMES)
        free_tree(host, tree);
    arrays->scopes.count = arrays->details.count = arrays->submissions.count = arrays->samples.count = 0;
    (void)gpulap_array_reserve(host, &arrays->samples, counts->sampling.samples);
    (void)gpulap_array_reserve(host, &arrays->scopes, scopes);
    (void)gpulap_array_reserve(host, &arrays->details, device->counts_commands ? scopes : counts->details);
}

static int64_t resolve_probe_ns(const struct block *probe, double period_ns) {
    if (!probe->query_count || !gpulap_is_tick(probe->results[0]) || !gpulap_is_tick(probe->results[1]))
        return GPULAP_UNKNOWN;
    const int64_t ticks = gpulap_ticks_between(probe->results[0], probe->results[1], 32); /* no counter is narrower */
    return ticks < 0 ? GPULAP_UNKNOWN : gpulap_ticks_to_ns(period_ns, ticks);
}

static struct tree_totals build_frame(struct retirer *retirer, struct tree_storage *tree, struct pending_frame *frame,
                                      const struct frame_info *info, const struct frame_totals *recorded) {
    const struct device *device = retirer->device;
    struct tree_arrays *arrays = &tree->arrays;
    gpulap_gpu_clock_refresh(&retirer->clock, device, info->retire_ns);
    size_arrays(device, tree, &recorded->counts);
    gpulap_list_submissions(device->host, arrays, frame);
    const bool is_placed = gpulap_place_recordings(&tree->placement, device, &retirer->clock, frame, info);
    struct tree_totals built =
        gpulap_build_tree(arrays, device, &tree->placement, is_placed ? atomic_load(&frame->recordings) : NULL, frame);
    built.dropped_scopes += recorded->counts.dropped_scopes + (is_placed ? 0 : recorded->counts.scopes);
    gpulap_finish_submissions(arrays, &tree->placement, is_placed ? atomic_load(&frame->recordings) : NULL);

    const uint32_t queue_count = atomic_load(&device->queue_count);
    for (uint32_t queue = 0; queue < queue_count; queue++)
        tree->activity.queues[queue].name = device->queues[queue].name;
    gpulap_tree_summarise(device->host, arrays->scopes.items, (uint32_t)arrays->scopes.count, &tree->activity,
                          queue_count);
    tree->frame = (gpulap_frame){
        .id = info->shown_id,
        .process_id = retirer->process_id,
        .scopes = arrays->scopes.items,
        .scope_count = (uint32_t)arrays->scopes.count,
        .dropped_scopes = built.dropped_scopes,
        .queues = tree->activity.queues,
        .queue_count = queue_count,
        .submissions = arrays->submissions.items,
        .submission_count = (uint32_t)arrays->submissions.count,
        .begin_ns = built.begin_ns,
        .duration_ns = built.duration_ns,
        .cpu_begin_ns = info->cpu_begin_ns,
        .cpu_end_ns = info->cpu_end_ns,
        .calibrated = tree->placement.alignment.is_calibrated,
        .alignment_error_ns = tree->placement.alignment.error_ns,
        .stamp_count = recorded->stamps,
        .is_side_work = gpulap_is_side_work(info->id),
    };
    const struct frame_measurements measured = {
        .resolves = recorded->counts.resolves,
        .sampling = recorded->counts.sampling,
        .stamps = built.stamps,
        .span = built.span,
        .samples = arrays->samples.items,
        .sample_count = arrays->samples.count,
        .probes_ns = {[PROBE_STAMP] = built.stamp_probe_ns,
                      [PROBE_RESOLVE] = resolve_probe_ns(&frame->resolve_probe, retirer->clock.period_ns)},
    };
    gpulap_budget_learn(retirer->budget, &frame->plan, &measured, &tree->frame);
    return built;
}

struct frame_outcome gpulap_retire(struct retirer *retirer, struct pending_frame *frame,
                                   const struct frame_info *info) {
    const struct frame_totals recorded = collect_results(retirer->device, frame, info->id);
    struct unfinished_work work;
    gpulap_find_unfinished(retirer->device, info, atomic_load(&frame->recordings), &work);
    const uint32_t busy = GPULAP_MAX(recorded.busy_recordings, 1);
    struct frame_outcome outcome = {
        /* After the reads: a lost device leaves mapped memory undefined, and a fence may yet have reported success. */
        .is_delivered = !gpulap_device_is_lost(retirer->device),
        .size = {recorded.recordings, busy, recorded.words / busy, recorded.stamps / busy},
        .dropped_scopes = recorded.counts.dropped_scopes,
    };
    struct tree_storage *tree = gpulap_is_side_work(info->id) ? &retirer->side_work : &retirer->latest;

    gpulap_lock(&retirer->lock);
    if (outcome.is_delivered) {
        const struct tree_totals built = build_frame(retirer, tree, frame, info, &recorded);
        outcome.dropped_scopes = built.dropped_scopes;
        memcpy(outcome.statuses, built.statuses, sizeof outcome.statuses);
        gpulap_router_deliver(retirer->router, &tree->frame, NULL, 0);
    }
    struct segment *memory = gpulap_pending_frame_recycle(frame, &work.pages), *unneeded = memory;
    if (outcome.is_delivered && tree == &retirer->latest) {
        unneeded = retirer->latest_memory;
        retirer->latest_memory = memory;
    }
    gpulap_unlock(&retirer->lock);

    gpulap_free_list_put(&retirer->free_lists[SEGMENT_MEMORY], unneeded);
    gpulap_unfinished_update(&retirer->unfinished, &work);
    return outcome;
}

/* ---- The latest frame ---- */

gpulap_frame *gpulap_retirer_copy_latest(struct retirer *retirer) {
    gpulap_lock(&retirer->lock);
    gpulap_frame *copy =
        retirer->latest.frame.id ? gpulap_copy_frame(&retirer->latest.frame, &retirer->site_copies) : NULL;
    gpulap_unlock(&retirer->lock);
    return copy;
}

void gpulap_retirer_copy_sites(struct retirer *retirer,
                               void (*visit_all)(void *all, recording_visitor *visit, void *user), void *all) {
    gpulap_lock(&retirer->lock);
    for (size_t i = 0; i < retirer->latest.arrays.scopes.count; i++)
        gpulap_copy_site_of_scope(&retirer->site_copies, &retirer->latest.arrays.scopes.items[i]);
    visit_all(all, gpulap_copy_sites_of_recording, &retirer->site_copies);
    gpulap_forget_site_addresses(&retirer->site_copies);
    gpulap_unlock(&retirer->lock);
}
