/* Recording and releasing reusable buffers. */
#include "core/reusable.h"

#include "core/gpu.h"
#include "core/resolve.h"

#define FIRST_REUSABLE_WORDS 64
#define SELF_RESET_QUERIES 512

struct reusable *gpulap_reusable_find(struct gpu *gpu, VkCommandBuffer commands) {
    const struct map_entry *entry = gpulap_map_find(&gpu->reusables.by_commands, GPULAP_TO_WORD(commands));
    return entry ? entry->pointer : NULL;
}

/* Resetting a secondary, or executing it elsewhere, makes its primary invalid, and so frees all of its secondaries. */
static void disown_secondaries(struct reusable *primary) {
    for (struct reusable *secondary = primary ? primary->secondaries : NULL; secondary;
         secondary = secondary->next_sibling)
        secondary->executor = NULL;
    if (primary)
        primary->secondaries = primary->last_secondary = NULL;
}

static void destroy_reusable(struct gpu *gpu, struct reusable *reusable) {
    if (reusable->recording.recorder)
        gpulap_recorder_discard(reusable->recording.recorder);
    gpulap_reusable_harvest(gpu, reusable);
    disown_secondaries(reusable->executor);
    disown_secondaries(reusable);
    for (size_t i = 0; i < reusable->queries.count; i++)
        gpulap_shelf_put(&gpu->reusables.shelf, reusable->queries.items[i]);
    gpulap_array_free(gpu->host, &reusable->queries);
    for (uint64_t *memory = reusable->memory, *next; memory; memory = next) {
        next = GPULAP_FROM_WORD(*memory);
        gpulap_free(gpu->host, memory);
    }
    gpulap_free(gpu->host, reusable);
}

void gpulap_release_commands(gpulap_profiler *profiler, VkCommandBuffer commands) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !atomic_load(&gpu->reusables.begun_count))
        return;
    gpulap_lock(&gpu->reusables.lock);
    struct map_entry *entry = gpulap_map_find(&gpu->reusables.by_commands, GPULAP_TO_WORD(commands));
    if (entry) {
        destroy_reusable(gpu, entry->pointer);
        gpulap_map_remove(&gpu->reusables.by_commands, entry);
    }
    gpulap_unlock(&gpu->reusables.lock);
}

static struct reusable *create_reusable(struct gpu *gpu, VkCommandBuffer commands) {
    struct reusable *reusable =
        gpulap_allocate_zeroed(gpu->host, sizeof *reusable + FIRST_REUSABLE_WORDS * sizeof(uint64_t));
    if (!reusable)
        return NULL;
    gpulap_lock(&gpu->reusables.lock);
    atomic_fetch_add(&gpu->reusables.begun_count, 1);
    struct map_entry *entry = gpulap_map_insert(gpu->host, &gpu->reusables.by_commands, GPULAP_TO_WORD(commands));
    if (entry)
        entry->pointer = reusable;
    gpulap_unlock(&gpu->reusables.lock);
    if (!entry)
        gpulap_free(gpu->host, reusable);
    return entry ? reusable : NULL;
}

/* Where the host cannot reset queries between runs, the buffer must, and only its start is sure to allow that. */
static gpulap_status begin_with_reset(gpulap_recorder *recorder) {
    struct run run;
    if (recorder->is_secondary || !gpulap_can_transfer(recorder)) {
        gpulap_log_warning(
            recorder->gpu->host, GPULAP_ERROR_NEEDS_RESET,
            "a reusable buffer is not timed, since it cannot begin with a reset: enable hostQueryReset, declare "
            "GPULAP_FEATURE_HOST_QUERY_RESET and leave out SIMULTANEOUS_USE");
        return GPULAP_STATUS_UNSUPPORTED;
    }
    if (!gpulap_reusable_take_queries(recorder, SELF_RESET_QUERIES, &run))
        return GPULAP_STATUS_NO_CAPACITY;
    gpulap_space_use_queries(recorder, run);
    gpulap_page_reset(&recorder->gpu->vk, recorder->commands, recorder->page, run.first, run.count);
    recorder->reusable->resets_itself = true;
    return GPULAP_STATUS_TIMED;
}

gpulap_recorder *gpulap_begin_reusable(gpulap_profiler *profiler, VkCommandBuffer commands,
                                       const gpulap_commands_options *options) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return NULL;
    gpulap_release_commands(profiler, commands);
    options = options ? options : &gpulap_default_options;

    gpulap_lock(&gpu->ring.lock);
    const bool timing = gpu->ring.timing, labels = gpu->ring.labels;
    const struct plan plan =
        gpulap_budget_reusable_plan(&gpu->budget, options->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpulap_unlock(&gpu->ring.lock);

    gpulap_recorder *recorder = gpulap_recorder_take(gpu, GPULAP_REUSABLE_OWNER, commands, options, labels);
    if (!recorder)
        return NULL;
    struct reusable *reusable = create_reusable(gpu, commands);
    if (!reusable)
        return recorder;
    reusable->is_simultaneous = options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    recorder->reusable = reusable;
    gpulap_recorder_attach(recorder, &reusable->recording, (uint64_t *)(reusable + 1), FIRST_REUSABLE_WORDS, options,
                           &plan);
    if (recorder->refusal == GPULAP_STATUS_TIMED && !timing)
        recorder->refusal = GPULAP_STATUS_FILTERED;
    if (recorder->refusal == GPULAP_STATUS_TIMED && (!gpu->vk.ResetQueryPool || reusable->is_simultaneous))
        recorder->refusal = (uint8_t)begin_with_reset(recorder);
    reusable->recording.is_untimed = recorder->refusal != GPULAP_STATUS_TIMED;
    return recorder;
}

uint64_t *gpulap_reusable_take_words(gpulap_recorder *recorder, uint32_t words) {
    uint64_t *memory = gpulap_allocate(recorder->gpu->host, (words + (size_t)1) * sizeof *memory);
    if (!memory)
        return NULL;
    *memory = GPULAP_TO_WORD(recorder->reusable->memory);
    recorder->reusable->memory = memory;
    return memory + 1;
}

bool gpulap_reusable_take_queries(gpulap_recorder *recorder, uint32_t count, struct run *run) {
    struct gpu *gpu = recorder->gpu;
    struct reusable *reusable = recorder->reusable;
    if (reusable->resets_itself) {
        gpulap_log_warning(
            gpu->host, GPULAP_ERROR_NEEDS_RESET,
            "a reusable buffer that resets its own queries has %d, so further scopes are untimed: declare "
            "GPULAP_FEATURE_HOST_QUERY_RESET and leave out SIMULTANEOUS_USE",
            SELF_RESET_QUERIES);
        return false;
    }
    if (!gpulap_array_reserve(gpu->host, &reusable->queries, reusable->queries.count + 1))
        return false;
    gpulap_lock(&gpu->reusables.lock);
    const bool taken = gpulap_shelf_take(gpu, &gpu->reusables.shelf, count, run);
    gpulap_unlock(&gpu->reusables.lock);
    if (taken)
        reusable->queries.items[reusable->queries.count++] = *run;
    return taken;
}

bool gpulap_reusable_adopt(gpulap_recorder *recorder, VkCommandBuffer commands) {
    struct reusable *primary = recorder->reusable;
    gpulap_lock(&recorder->gpu->reusables.lock);
    struct reusable *secondary = gpulap_reusable_find(recorder->gpu, commands);
    if (secondary)
        secondary->unknown_executor = primary ? NULL : recorder->commands;
    if (secondary && !secondary->recording.recorder)
        gpulap_pass_follow(recorder, &secondary->recording);
    recorder->gpu->reusables.has_unknown_executors |= secondary && !primary;
    /* A simultaneous secondary has no queries, and may have many primaries, so it is left out. */
    const bool adopts = primary && secondary && !secondary->is_simultaneous && !secondary->recording.recorder &&
                        secondary->executor != primary;
    if (primary && secondary && secondary->is_simultaneous)
        primary->recording.tally.dropped_scopes += secondary->recording.tally.scopes;
    if (adopts) {
        disown_secondaries(secondary->executor);
        secondary->executor = primary;
        secondary->next_sibling = NULL;
        *(primary->last_secondary ? &primary->last_secondary->next_sibling : &primary->secondaries) = secondary;
        primary->last_secondary = secondary;
    }
    gpulap_unlock(&recorder->gpu->reusables.lock);
    return adopts;
}

void gpulap_reusable_finish(gpulap_recorder *recorder) {
    struct reusable *reusable = recorder->reusable;
    reusable->copies_itself = !recorder->is_secondary && gpulap_can_transfer(recorder);
    /* A host read could find the last run's values, or queries that were never reset. */
    reusable->recording.is_refused = reusable->resets_itself && !reusable->copies_itself;
    gpulap_lock(&recorder->gpu->reusables.lock);
    gpulap_recorder_detach(recorder);
    if (reusable->copies_itself)
        gpulap_resolve_reusable(recorder->gpu, reusable);
    gpulap_unlock(&recorder->gpu->reusables.lock);
}

void gpulap_reusables_trim(struct gpu *gpu, bool all) {
    if (!atomic_load(&gpu->reusables.begun_count))
        return;
    gpulap_lock(&gpu->reusables.lock);
    gpulap_shelf_trim(gpu, &gpu->reusables.shelf, all);
    gpulap_unlock(&gpu->reusables.lock);
}

void gpulap_reusables_free(struct gpu *gpu) {
    struct map *map = &gpu->reusables.by_commands;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            destroy_reusable(gpu, map->entries[i].pointer);
    gpulap_map_free(gpu->host, map);
    gpulap_shelf_trim(gpu, &gpu->reusables.shelf, true);
    gpulap_array_free(gpu->host, &gpu->reusables.shelf.pages);
}
