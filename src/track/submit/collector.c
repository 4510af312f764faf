/* Turns finished batches into the recordings of a frame.
 *
 * A batch is a whole tree: its outer scopes, and the labels that earlier batches left open, begin again in it and end
 * with it. Only while a macro's scope is open does all stay open until a later batch of the frame. Those begins and
 * ends share the batch's stamps, so they are records in no command buffer. */
#include "track/submit/collector.h"

#include "core/queries/results.h"
#include "core/record/scopes.h"

#include <string.h>

/* A program that leaves more labels open than this has forgotten to end them. */
#define MAX_CARRIED_LABELS 32

struct frame_results {
    struct pending_frame frame;
    struct frame_results *previous, *next;
};

/* One batch as it is being collected. */
struct collection {
    struct collector *collector;
    struct host *host;
    struct tracked_batch *batch;
    struct carried_scopes *carried;
    struct pending_frame *frame; /* null if the results are not wanted */
    struct submission *submission;
    size_t copied_blocks; /* how many of the batch's have been taken */
    bool is_after_stamp;
};

/* ---- Frames ---- */

static void free_results(struct host *host, struct frame_results *results) {
    if (results)
        gpulap_array_free(host, &results->frame.index);
    gpulap_free(host, results);
}

void gpulap_collector_free(struct collector *collector) {
    if (collector->unused)
        free_results(collector->recording->host, collector->unused);
    gpulap_mutex_destroy(&collector->lock);
}

/* Null if the frame is not timed, or memory ran out. */
static struct pending_frame *results_of(struct collector *collector, struct tracked_frame *frame) {
    struct host *host = collector->recording->host;
    if (frame->results || !frame->is_timed)
        return frame->results ? &frame->results->frame : NULL;
    if (!collector->unused)
        collector->unused = gpulap_allocate_zeroed(host, sizeof *collector->unused);
    struct frame_results *results = collector->unused;
    if (!results || !gpulap_pending_frame_begin(&results->frame, host, collector->retirer->free_lists,
                                                (struct frame_size){0}, ARENAS_FOR_RESULTS)) {
        atomic_store(&frame->is_incomplete, true);
        return NULL;
    }
    results->frame.plan.is_selective = results->frame.plan.is_sampled = false; /* a shared stamp costs nothing */
    atomic_init(&results->frame.wanted_probe, PROBE_NONE);
    results->previous = collector->unused = NULL;
    results->next = collector->results;
    if (results->next)
        results->next->previous = results;
    collector->results = frame->results = results;
    return &results->frame;
}

static void release_frame_locked(struct collector *collector, struct tracked_frame *frame) {
    if (atomic_fetch_sub(&frame->holders, 1) != 1)
        return;
    struct frame_results *results = frame->results;
    if (results) {
        *(results->previous ? &results->previous->next : &collector->results) = results->next;
        if (results->next)
            results->next->previous = results->previous;
        results->frame.plan = frame->plan;
        if (atomic_load(&frame->is_incomplete))
            atomic_store(&results->frame.lost_a_recording, true);
        if (frame->is_side_work) {
            frame->info.shown_id = frame->info.id - 1;
            frame->info.id = gpulap_ring_begin_without_slot(collector->ring, true);
        }
        frame->info.retire_ns = gpulap_now_ns();
        const struct frame_outcome outcome = gpulap_retire(collector->retirer, &results->frame, &frame->info);
        gpulap_ring_note_retired(collector->ring, frame->info.id, NULL, &outcome);
        free_results(collector->recording->host, collector->unused);
        collector->unused = results;
    }
    if (frame->batch_count)
        atomic_fetch_sub(&collector->activity->unfinished_frames, 1);
    gpulap_free(collector->recording->host, frame);
}

/* ---- Recordings ---- */

static void add_to_frame(struct collection *collection, struct recording *recording) {
    recording->is_reusable_run = recording->is_tracked = true; /* so it needs no place in the frame's index */
    recording->queue = (uint8_t)collection->batch->queue->batches.queue;
    recording->submission = collection->submission;
    recording->submit_order =
        atomic_fetch_add_explicit(&collection->frame->submitted_count, 1, memory_order_relaxed) + 1;
    gpulap_add_recording(collection->frame, recording);
}

static void take_copied_results(void *user, struct block *block) {
    struct collection *collection = user;
    const uint64_t *copied = collection->batch->copied_blocks.items[collection->copied_blocks++];
    const size_t size_bytes = (size_t)block->query_count * block->page->width * sizeof *copied;
    if (*copied == GPULAP_NO_RESULT)
        memset(block->results, 0xff, size_bytes);
    else
        memcpy(block->results, copied, size_bytes);
    block->state = BLOCK_COLLECTED;
}

static void skip_copied_results(void *collection, struct block *block) {
    (void)block;
    ((struct collection *)collection)->copied_blocks++;
}

static void check_arrival(void *user, struct block *block) {
    struct collection *collection = user;
    collection->batch->is_unfinished |= block->state != BLOCK_READ_FAILED && block->results[0] == GPULAP_NO_RESULT;
}

static void reset_block_on_host(void *device, struct block *block) {
    gpulap_reset_queries(device, VK_NULL_HANDLE, gpulap_block_queries(block));
}

/* Returns the copy in the frame, if `is_wanted` and there is memory for it. Its queries are ready for their next run.
 */
static struct recording *collect_run(struct collection *collection, struct tracked_buffer *buffer, bool is_wanted) {
    struct device *device = buffer->context->device;
    const struct recording *original = &buffer->storage.recording;
    struct recording *run = is_wanted ? gpulap_reusable_clone(&buffer->storage, collection->frame) : NULL;
    if (collection->frame && !run) {
        atomic_fetch_add(&collection->frame->dropped_scopes, original->counts.scopes);
        atomic_store(&collection->frame->lost_a_recording, true);
    }
    if (buffer->summary.is_copied)
        gpulap_visit_query_blocks(run ? run : original, run ? take_copied_results : skip_copied_results, collection);
    if (run) {
        gpulap_collect_blocks(device, run->blocks);
        gpulap_collect_blocks(device, run->statistics);
        gpulap_visit_query_blocks(run, check_arrival, collection);
        add_to_frame(collection, run);
    }
    if (!buffer->summary.resets_on_gpu) {
        gpulap_visit_query_blocks(original, reset_block_on_host, device);
        buffer->runs.needs_reset = false;
    }
    struct recording **link = run ? &run->secondaries : NULL;
    for (size_t i = 0; i < buffer->secondaries.count; i++) {
        struct recording *secondary = collect_run(collection, buffer->secondaries.items[i], run != NULL);
        if (secondary && link) {
            secondary->is_executed = true;
            *link = secondary;
            link = &secondary->next_sibling;
        }
    }
    return run;
}

/* ---- Scopes that are in no command buffer ---- */

/* Ends this many of the scopes that are open in the frame's tree, and then begins those of both lists, which may be
 * null. */
static void record_between_buffers(struct collection *collection, size_t ends, const struct open_scopes *outer,
                                   const struct open_scopes *inner) {
    const struct open_scopes *const lists[] = {outer, inner};
    if (!collection->frame || (!ends && !(outer && outer->scopes.count) && !(inner && inner->scopes.count)))
        return;
    gpulap_recorder *recorder = &collection->collector->recorder;
    const gpulap_commands_options options = {.queue = collection->batch->queue->batches.queue,
                                             .flags = GPULAP_COMMANDS_INTERIOR};
    gpulap_recorder_reset(recorder, collection->collector->recording->device, VK_NULL_HANDLE, &options, false);
    struct recording *recording = gpulap_record_into_frame(recorder, collection->frame, &options);
    if (!recording) {
        atomic_store(&collection->frame->lost_a_recording, true);
        return;
    }
    recorder->stream.status = collection->batch->sits_out ? GPULAP_STATUS_SAT_OUT : GPULAP_STATUS_TIMED;
    recorder->stream.last_stamp = collection->batch->sits_out ? STAMP_STALE : STAMP_EARLIER;
    for (; ends; ends--)
        gpulap_end_carried(recorder);
    for (size_t list = 0; list < GPULAP_COUNT_OF(lists); list++) {
        for (size_t i = 0; lists[list] && i < lists[list]->scopes.count; i++) {
            const struct named_scope *scope = &lists[list]->scopes.items[i];
            gpulap_begin_sharing(recorder, scope->site, gpulap_own_name(lists[list], scope),
                                 gpulap_own_name_length(scope), false);
            if (collection->batch->chance)
                gpulap_note_chance(recorder, collection->batch->chance);
        }
    }
    gpulap_carry_scopes(recorder);
    gpulap_recorder_detach(recorder);
    recording->thread_id = collection->batch->thread_id;
    recording->lacks_earlier_stamp = !collection->is_after_stamp;
    add_to_frame(collection, recording);
}

static bool has_macro_scope(const struct open_scopes *open) {
    for (size_t i = 0; i < open->scopes.count; i++)
        if (open->scopes.items[i].kind == KIND_MACRO)
            return true;
    return false;
}

/* Labels that are never ended would nest deeper with each frame, and no path would come twice. Returns the name of one
 * if there are too many, or if one is open twice in a program that has never ended a label of an earlier buffer. */
static const char *find_leaked_label(const struct collection *collection) {
    const struct open_scopes *open = &collection->carried->open;
    if (open->scopes.count > MAX_CARRIED_LABELS)
        return gpulap_name_at(open, MAX_CARRIED_LABELS);
    bool has_ended_any = collection->carried->has_ended_any;
    for (size_t i = 0; open->scopes.count > 1 && !has_ended_any && i < collection->batch->entries.count; i++)
        has_ended_any = collection->batch->entries.items[i].buffer->summary.carried_ends;
    for (size_t i = 1; !has_ended_any && i < open->scopes.count; i++)
        if (gpulap_find_open_label(open, i, gpulap_name_at(open, i)) < i)
            return gpulap_name_at(open, i);
    return NULL;
}

static void open_batch_scopes(struct collection *collection) {
    struct carried_scopes *carried = collection->carried;
    if (carried->frame == collection->batch->frame->info.id)
        return;
    if (carried->frame || carried->leaks_labels) /* the last frame's tree has reported a macro's scope without an end */
        carried->open.scopes.count = 0;
    const char *leaked = find_leaked_label(collection);
    if (leaked) {
        gpulap_log_warning(
            collection->host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
            "the program does not end labels such as \"%.64s\", so from now on each ends with its submit", leaked);
        carried->leaks_labels = true;
        carried->open.scopes.count = 0;
    }
    carried->frame = collection->batch->frame->info.id;
    carried->outer_count = collection->batch->outer_scopes.scopes.count;
    record_between_buffers(collection, 0, &collection->batch->outer_scopes, &carried->open);
}

static void end_carried_scopes(struct collection *collection, size_t count) {
    count = GPULAP_MIN(count, collection->carried->open.scopes.count);
    record_between_buffers(collection, count, NULL, NULL);
    collection->carried->open.scopes.count -= count;
}

/* The buffer's ends are recorded, and those without a beginning would end the outer scopes. */
static void match_carried_ends(struct collection *collection, const struct buffer_summary *summary) {
    static struct named_scope unmatched_label = {&gpulap_label_site, 0, sizeof "unmatched label", .kind = KIND_LABEL};
    static const struct open_scopes unmatched = {.scopes = {.items = &unmatched_label, .count = 1},
                                                 .text.items = "unmatched label"};
    struct carried_scopes *carried = collection->carried;
    const size_t matched = GPULAP_MIN(summary->carried_ends, carried->open.scopes.count);
    carried->open.scopes.count -= matched;
    carried->has_ended_any |= matched != 0;
    if (summary->carries_macro_end && !carried->outer_count)
        return; /* the tree's builder reports them */
    for (size_t i = matched; i < summary->carried_ends; i++)
        record_between_buffers(collection, 0, &unmatched, NULL);
}

static void list_batch_semaphore(void *user, const gpulap_semaphore_use *use) {
    const struct collection *collection = user;
    gpulap_list_semaphore(collection->frame, collection->submission, use);
}

static void add_batch_submission(struct collection *collection) {
    const struct tracked_batch *batch = collection->batch;
    collection->submission =
        gpulap_add_submission(collection->frame, (struct submission){.time_ns = batch->submit_ns,
                                                                     .thread_id = batch->thread_id,
                                                                     .number = batch->submission_number,
                                                                     .queue = (uint8_t)batch->queue->batches.queue,
                                                                     .is_tracked = true});
    if (collection->submission)
        gpulap_visit_semaphore_uses(collection->collector->semaphores, &batch->semaphores, list_batch_semaphore,
                                    collection);
}

static void collect_batch(struct collector *collector, struct tracked_batch *batch) {
    struct collection collection = {collector, collector->recording->host, batch, &batch->queue->carried,
                                    .frame = results_of(collector, batch->frame)};
    struct carried_scopes *carried = collection.carried;
    if (collection.frame)
        add_batch_submission(&collection);
    size_t late_ends = 0, index = 0;
    if (batch->entries.count && batch->entries.items->is_own) {
        collect_run(&collection, batch->entries.items[index++].buffer, collection.frame != NULL);
        collection.is_after_stamp = true;
    }
    open_batch_scopes(&collection);
    for (; index < batch->entries.count; index++) {
        const struct batch_entry *entry = &batch->entries.items[index];
        if (!entry->is_own) {
            collection.is_after_stamp = entry->is_after_stamp;
            end_carried_scopes(&collection, late_ends);
            match_carried_ends(&collection, &entry->buffer->summary);
        }
        struct recording *run = collect_run(&collection, entry->buffer, collection.frame != NULL);
        if (run && !entry->is_own)
            run->lacks_earlier_stamp = !entry->is_after_stamp;
        batch->is_incomplete |= !gpulap_open_scopes_append(collection.host, &carried->open, &entry->buffer->open);
        late_ends = entry->is_own ? late_ends : entry->buffer->summary.late_ends;
        if (entry->is_own && late_ends) {
            collection.is_after_stamp = true;
            end_carried_scopes(&collection, late_ends);
            late_ends = 0;
        }
    }
    collection.is_after_stamp = batch->ends_with_stamp;
    end_carried_scopes(&collection, late_ends);
    if (!has_macro_scope(&carried->open)) {
        record_between_buffers(&collection, carried->outer_count + carried->open.scopes.count, NULL, NULL);
        carried->frame = 0;
    }
    if (collection.frame)
        collection.frame->lacks_last_stamp[batch->queue->batches.queue] = batch->sits_out;
    if (collection.submission)
        collection.submission->is_partly_timed = batch->sits_out || batch->is_unfinished;
    if (batch->is_incomplete)
        atomic_store(&batch->frame->is_incomplete, true);
    if (batch->is_unfinished && !gpulap_device_is_lost(collector->recording->device))
        gpulap_log_warning(
            collection.host, GPULAP_ERROR_RETIRED_TOO_SOON,
            "the program has reused a command buffer before its batch had finished, so scopes read as not executed");
}

/* ---- The lock ---- */

static void collect_locked(struct collector *collector) {
    struct tracked_batch *batches = gpulap_take_finished_batches(collector->queues);
    for (struct tracked_batch *batch = batches; batch; batch = batch->next) {
        if (batch->frame) {
            collect_batch(collector, batch);
            gpulap_batch_hold_buffers(batch, false);
            release_frame_locked(collector, batch->frame);
        }
        gpulap_release_semaphore_uses(collector->semaphores, &batch->semaphores);
    }
    if (batches)
        gpulap_put_batches(collector->queues, batches);
}

void gpulap_collect(struct collector *collector, bool waits) {
    if (atomic_load(&collector->queues->has_finished))
        gpulap_watchdog_before_retire(collector->watchdog);
    if (waits) {
        gpulap_lock(&collector->lock);
        collect_locked(collector);
        gpulap_unlock(&collector->lock);
    }
    while (atomic_load(&collector->queues->has_finished) && gpulap_try_lock(&collector->lock)) {
        collect_locked(collector);
        gpulap_unlock(&collector->lock);
    }
}

void gpulap_release_frame(struct collector *collector, struct tracked_frame *frame) {
    for (uint32_t holders = atomic_load(&frame->holders); holders > 1;)
        if (atomic_compare_exchange_weak(&frame->holders, &holders, holders - 1))
            return;
    gpulap_lock(&collector->lock);
    release_frame_locked(collector, frame);
    gpulap_unlock(&collector->lock);
    gpulap_collect(collector, false);
}

struct site_holders {
    const struct collector *collector;
    void (*visit_buffers)(void *buffers, recording_visitor *visit, void *user);
    void *buffers;
};

static void visit_site_holders(void *all, recording_visitor *visit, void *user) {
    const struct site_holders *holders = all;
    for (struct frame_results *results = holders->collector->results; results; results = results->next)
        gpulap_visit_recordings(&results->frame, visit, user);
    holders->visit_buffers(holders->buffers, visit, user);
}

void gpulap_collector_copy_sites(struct collector *collector,
                                 void (*visit_buffers)(void *buffers, recording_visitor *visit, void *user),
                                 void *buffers) {
    gpulap_lock(&collector->lock);
    gpulap_retirer_copy_sites(collector->retirer, visit_site_holders,
                              &(struct site_holders){collector, visit_buffers, buffers});
    gpulap_unlock(&collector->lock);
    gpulap_collect(collector, false);
}
