/* A recorder's life: from gpulap_begin_commands to gpulap_end_commands, and its place in the pool between. */
#include "core/recorder.h"

#include "core/gpu.h"
#include "os/process.h"

#include <inttypes.h>

#define FIRST_RUN_WORDS 32
#define FIRST_RUN_QUERIES 16

const gpulap_commands_options gpulap_default_options = {0};

static bool try_to_own(gpulap_recorder *recorder, gpulap_frame_id owner) {
    gpulap_frame_id idle = 0;
    return !atomic_load_explicit(&recorder->owner, memory_order_relaxed) &&
           atomic_compare_exchange_strong(&recorder->owner, &idle, owner);
}

/* The search goes on from the last success, so that it stays short when thousands are open. */
static gpulap_recorder *find_idle_recorder(struct recorder_pool *pool, _Atomic(gpulap_recorder *) *search_from,
                                           gpulap_frame_id owner) {
    gpulap_recorder *last = atomic_load_explicit(search_from, memory_order_acquire);
    gpulap_recorder *start = last ? last : atomic_load(&pool->all), *recorder = start;
    while (recorder) {
        if (try_to_own(recorder, owner)) {
            if (recorder != last)
                atomic_store_explicit(search_from, recorder, memory_order_release);
            return recorder;
        }
        recorder = recorder->next ? recorder->next : atomic_load_explicit(&pool->all, memory_order_acquire);
        if (recorder == start)
            break;
    }
    return NULL;
}

static gpulap_recorder *add_recorder(struct gpu *gpu, _Atomic(gpulap_recorder *) *search_from, gpulap_frame_id owner) {
    gpulap_recorder *recorder = gpulap_allocate_zeroed(gpu->host, sizeof *recorder);
    if (recorder) {
        atomic_init(&recorder->owner, owner);
        GPULAP_PUSH_FRONT(&gpu->recorders.all, recorder, next);
        atomic_store(search_from, recorder);
    }
    return recorder;
}

gpulap_recorder *gpulap_recorder_take(struct gpu *gpu, gpulap_frame_id owner, VkCommandBuffer commands,
                                      const gpulap_commands_options *options, bool has_labels) {
    if (!commands) {
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "a recorder was begun on a null command buffer");
        return NULL;
    }
    if (!gpulap_gpu_has_queue(gpu, options->queue, "gpulap_commands_options"))
        return NULL;
    struct recorder_pool *pool = &gpu->recorders;
    _Atomic(gpulap_recorder *) *search_from =
        &pool->search_from[gpulap_thread_id() % GPULAP_COUNT_OF(pool->search_from)];
    gpulap_recorder *recorder = find_idle_recorder(pool, search_from, owner);
    if (!recorder)
        recorder = add_recorder(gpu, search_from, owner);
    if (!recorder && owner == GPULAP_REUSABLE_OWNER && try_to_own(&pool->last_resort, owner))
        recorder = &pool->last_resort;
    if (!recorder)
        return NULL;
    memset(recorder, 0, offsetof(gpulap_recorder, next));
    recorder->gpu = gpu;
    recorder->commands = commands;
    recorder->write_timestamp = gpu->vk.CmdWriteTimestamp;
    recorder->floor = UINT32_MAX;
    /* Labels are not among the commands that a transfer-only queue of Vulkan 1.3 and earlier accepts. */
    recorder->has_labels = has_labels && gpu->queues[options->queue].flags & GPULAP_WORK_QUEUE_FLAGS;
    recorder->pass.is_inside = options->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    recorder->pass.is_barred = options->flags & GPULAP_COMMANDS_RESUMING;
    recorder->pass.views = gpulap_view_count(options->view_mask);
    recorder->is_secondary = recorder->pass.is_inside || options->flags & GPULAP_COMMANDS_SECONDARY;
    recorder->is_in_same_batch = options->flags & GPULAP_COMMANDS_SAME_BATCH;
    recorder->is_queryless = options->flags & GPULAP_COMMANDS_UNTIMED;
    return recorder;
}

static gpulap_status find_refusal(gpulap_recorder *recorder, const gpulap_commands_options *options) {
    if (recorder->is_queryless || !recorder->gpu->queues[options->queue].valid_bits)
        return GPULAP_STATUS_UNSUPPORTED;
    if (!(options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
        return GPULAP_STATUS_TIMED;
    if (recorder->reusable && !recorder->is_secondary && options->flags & GPULAP_COMMANDS_ONE_QUEUE)
        return GPULAP_STATUS_TIMED;
    recorder->is_queryless = true;
    gpulap_log_warning(
        recorder->gpu->host, GPULAP_ERROR_SIMULTANEOUS_USE,
        "a command buffer with SIMULTANEOUS_USE is not timed, since two runs would write the same queries");
    return GPULAP_STATUS_UNSUPPORTED;
}

void gpulap_recorder_attach(gpulap_recorder *recorder, struct recording *recording, uint64_t *memory, uint32_t words,
                            const gpulap_commands_options *options, const struct plan *plan) {
    recording->commands = recorder->commands;
    atomic_init(&recording->recorder, recorder);
    recording->awaits_execute = recorder->is_secondary;
    recording->reusables_begun = atomic_load_explicit(&recorder->gpu->reusables.begun_count, memory_order_relaxed);
    recording->thread_id = gpulap_thread_id();
    recording->queue = (uint8_t)options->queue;
    recorder->recording = recording;
    recorder->refusal = (uint8_t)find_refusal(recorder, options);
    recording->is_untimed = recorder->refusal != GPULAP_STATUS_TIMED;
    recorder->next_run_words = 4 * FIRST_RUN_WORDS;
    recorder->next_run_queries = FIRST_RUN_QUERIES;
    recorder->cursor_end = memory + words;
    gpulap_space_open_block(recorder, memory);
    recorder->first_uncopied = recording->blocks;
    gpulap_turns_begin(&recorder->turns, plan);
    recorder->needs_total =
        plan->is_selective && !recorder->is_secondary && !(options->flags & GPULAP_COMMANDS_INTERIOR);
}

static uint64_t *find_parent(struct gpu *gpu, gpulap_frame_id id, gpulap_scope_ref parent) {
    if (parent.anchor && parent.frame != id)
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_STALE_FRAME,
                          "gpulap_commands_options.parent is a scope of frame %" PRIu64 ", not of frame %" PRIu64,
                          parent.frame, id);
    return parent.frame == id ? parent.anchor : NULL;
}

static bool record_into_frame(gpulap_recorder *recorder, struct frame *frame, gpulap_frame_id id,
                              const gpulap_commands_options *options) {
    const uint32_t recording_words = GPULAP_WORDS(sizeof(struct recording));
    const bool is_foreseen =
        atomic_fetch_add_explicit(&frame->begun_count, 1, memory_order_relaxed) < frame->forecast.busy_recordings;
    const struct forecast forecast = is_foreseen ? frame->forecast : (struct forecast){0};
    uint32_t words = GPULAP_MIN(recording_words + FIRST_RUN_WORDS + forecast.words, GPULAP_CHUNK_WORDS);
    const uint32_t least = GPULAP_MIN(words, GPULAP_CHUNK_WORDS / 4);
    uint64_t *memory = gpulap_frame_take_words(recorder->gpu, frame, least, &words);
    if (!memory)
        return false;
    struct recording *recording = memset(memory, 0, sizeof *recording);
    recording->parent = find_parent(recorder->gpu, id, options->parent);
    recorder->frame = frame;
    gpulap_recorder_attach(recorder, recording, memory + recording_words, words - recording_words, options,
                           &frame->plan);
    recorder->expected_stamps = forecast.stamps;
    gpulap_frame_add_recording(frame, recording);
    return true;
}

gpulap_recorder *gpulap_begin_commands(gpulap_profiler *profiler, gpulap_frame_id id, VkCommandBuffer commands,
                                       const gpulap_commands_options *options) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return NULL;
    const struct frame_lookup found = gpulap_ring_find_open(gpu, id, "gpulap_begin_commands");
    if (!found.frame && !(found.untimed & UNTIMED_LABELS))
        return NULL;
    if (found.frame)
        gpulap_frame_prefetch(found.frame, commands);
    options = options ? options : &gpulap_default_options;
    gpulap_recorder *recorder =
        gpulap_recorder_take(gpu, id, commands, options, !found.frame || found.frame->has_labels);
    if (found.frame && !(recorder && record_into_frame(recorder, found.frame, id, options))) {
        atomic_store(&found.frame->lost_a_recording, true);
        if (recorder)
            recorder->frame = found.frame; /* to count the scopes that are dropped */
    }
    return recorder;
}

void gpulap_recorder_detach(gpulap_recorder *recorder) {
    gpulap_space_suspend(recorder);
    if (recorder->recording) {
        gpulap_space_seal_block(recorder);
        recorder->recording->ends_suspended = recorder->pass.is_barred && !recorder->pass.is_inside;
        atomic_store_explicit(&recorder->recording->recorder, NULL, memory_order_release);
    }
    recorder->recording = NULL;
    recorder->frame = NULL;
    recorder->reusable = NULL;
    recorder->counting.block = NULL;
}

bool gpulap_recorder_has_ended(const gpulap_recorder *recorder, const char *call) {
    if (recorder->is_ended)
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_EXTRA_END, "%s: the recorder of %p has ended already", call,
                          (void *)recorder->commands);
    return recorder->is_ended;
}

void gpulap_end_commands(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    if (gpulap_recorder_has_ended(recorder, "gpulap_end_commands"))
        return;
    /* With a recording, the tree's builder reports this, and can name the scope. */
    if (recorder->depth && !recorder->recording)
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
                          "gpulap_end_commands: %u scopes have no GPULAP_END", recorder->depth);
    gpulap_scopes_abandon(recorder);
    gpulap_labels_pay(recorder); /* even between the parts of a suspended pass, where Vulkan allows a label */
    gpulap_total_close(recorder);
    if (recorder->reusable)
        gpulap_reusable_finish(recorder);
    else
        gpulap_recorder_detach(recorder);
    gpulap_recorder_put(recorder);
}

static void make_idle(gpulap_recorder *recorder) {
    if (recorder)
        atomic_store_explicit(&recorder->owner, 0, memory_order_release);
}

/* If every place is taken, the recorder that has waited longest gives way: the ends of carried scopes never come. */
static void await_late_ends(struct recorder_pool *pool, gpulap_recorder *recorder) {
    const uint32_t places = GPULAP_COUNT_OF(pool->awaiting_ends), first = atomic_fetch_add(&pool->next_place, 1);
    uint32_t skipped = 0;
    while (skipped < places && atomic_load(&pool->awaiting_ends[(first + skipped) % places]))
        skipped++;
    recorder->place = (first + skipped) % places;
    atomic_store(&recorder->owner, GPULAP_AWAITING_OWNER);
    make_idle(atomic_exchange(&pool->awaiting_ends[recorder->place], recorder));
}

void gpulap_recorder_put(gpulap_recorder *recorder) {
    recorder->is_ended = true;
    recorder->has_labels = recorder->needs_total = false;
    if (recorder->late_ends)
        await_late_ends(&recorder->gpu->recorders, recorder);
    else
        make_idle(recorder);
}

void gpulap_recorder_take_late_end(gpulap_recorder *recorder) {
    gpulap_recorder *awaiting = recorder;
    if (!--recorder->late_ends &&
        atomic_compare_exchange_strong(&recorder->gpu->recorders.awaiting_ends[recorder->place], &awaiting, NULL))
        make_idle(recorder);
}

void gpulap_recorder_discard(gpulap_recorder *recorder) {
    gpulap_recorder_detach(recorder);
    memset(recorder->scope_flags, 0, sizeof recorder->scope_flags);
    recorder->depth = 0;
    gpulap_recorder_put(recorder);
}

const char *gpulap_recorder_first_name(const gpulap_recorder *recorder) {
    const struct block *block = recorder->recording->blocks;
    const uint64_t *record = gpulap_block_records(block);
    if (block == recorder->block ? record == recorder->cursor : !block->record_words)
        return "";
    if ((*record & TAG_MASK) == TAG_BEGIN)
        return ((const gpulap_site *)GPULAP_FROM_WORD(*record))->name;
    return (*record & TAG_MASK) == TAG_OTHER && GPULAP_RECORD_OP(*record) == OP_NAME ? (const char *)(record + 1) : "";
}

void gpulap_recorders_reclaim(struct gpu *gpu, gpulap_frame_id after_id, gpulap_frame_id id) {
    for (gpulap_recorder *recorder = atomic_load(&gpu->recorders.all); recorder; recorder = recorder->next) {
        const gpulap_frame_id owner = atomic_load(&recorder->owner);
        if (owner > after_id && owner <= id && !gpulap_ring_is_pending(&gpu->ring, owner))
            gpulap_recorder_discard(recorder);
    }
}

void gpulap_recorders_free(struct gpu *gpu) {
    for (gpulap_recorder *recorder = atomic_load(&gpu->recorders.all), *next; recorder; recorder = next) {
        next = recorder->next;
        gpulap_free(gpu->host, recorder);
    }
}
