/* Walks the pending batches of each queue. They and their buffers stay as they are while the queues' lock is held. */
#include "track/submit/batch_trail.h"

#include "track/submit/collector.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* After a loss the collector is worth a short wait, since it knows which scopes earlier batches left open. */
#define COLLECTOR_WAIT_MS 50

/* After a loss a fence proves nothing. */
static bool is_in_flight(const struct trail *trail, const struct tracked_batch *batch) {
    return batch->frame && (trail->is_after_loss || batch->number > batch->queue->finished_number);
}

/* ---- Semaphores ---- */

struct awaited_text {
    const struct queue_table *queues;
    const struct trail *trail;
    const struct tracked_batch *batch;
    char text[512];
};

static bool is_signal_pending(const struct awaited_text *awaited, const gpulap_semaphore_use *use) {
    for (size_t i = 0; i < awaited->queues->queues.count; i++) {
        const struct tracked_queue *queue = &awaited->queues->queues.items[i];
        for (const struct tracked_batch *batch = queue->pending; batch && queue != awaited->batch->queue;
             batch = batch->next)
            if (is_in_flight(awaited->trail, batch) && queue->batches.queue == use->signaller_queue &&
                (batch->submission_number == use->signaller_number || !use->signaller_number))
                return true;
    }
    return false;
}

/* lavapipe does not show whether a batch has begun, so there only a timeline value that nobody has signalled counts. */
static void describe_wait(void *user, const gpulap_semaphore_use *use) {
    struct awaited_text *awaited = user;
    const struct device *device = awaited->trail->device;
    char signaller[128] = "";
    if (use->signaller == GPULAP_SIGNALLER_QUEUE && is_signal_pending(awaited, use))
        (void)snprintf(signaller, sizeof signaller, ", from the queue \"%.64s\"",
                       device->queues[use->signaller_queue].name);
    else if (use->signaller == GPULAP_SIGNALLER_DISPLAY && !device->is_lavapipe)
        (void)snprintf(signaller, sizeof signaller, ", from the display");
    else if (use->signaller != GPULAP_SIGNALLER_UNKNOWN || (device->is_lavapipe && !use->value))
        return;
    char value[40] = "";
    if (use->value)
        (void)snprintf(value, sizeof value, "the value %" PRIu64 " of ", use->value);
    const size_t length = strlen(awaited->text);
    (void)snprintf(awaited->text + length, sizeof awaited->text - length, "%s%sthe semaphore \"%.100s\"%s",
                   length ? ", or " : "", value, use->name, signaller);
}

static void trace_submit_of(struct trail *trail, const struct collector *collector, const struct tracked_batch *batch) {
    struct awaited_text awaited = {collector->queues, trail, batch, ""};
    gpulap_visit_open_waits(collector->semaphores, &batch->semaphores, describe_wait, &awaited);
    char name[64];
    (void)snprintf(name, sizeof name, "frame %" PRIu64 ", submit %" PRIu32, batch->frame->info.shown_id,
                   batch->submission_number);
    gpulap_trail_add_submit(trail, name, *awaited.text ? awaited.text : NULL);
}

/* ---- Buffers ---- */

struct buffer_trace {
    struct trail *trail;
    const struct tracked_buffer *buffer;
};

static void trace_buffer(struct trail *trail, struct tracked_buffer *buffer);

static void trace_tracked_secondary(struct trail *trail, struct trail_run *run, uint64_t commands) {
    const struct tracked_buffer *primary = run->owner;
    struct tracked_buffer *const *next = run->next_secondary;
    for (; next && next != primary->secondaries.items + primary->secondaries.count; next++) {
        if (GPULAP_TO_WORD((*next)->handle) == commands) {
            run->next_secondary = next + 1;
            trace_buffer(trail, *next);
            return;
        }
    }
}

/* Where the GPU resets the queries, they hold the last run's results until it does. */
static void trace_held_recording(void *user, struct recording *recording) {
    const struct buffer_trace *trace = user;
    gpulap_trail_add_run(trace->trail, &(struct trail_run){.recording = recording,
                                                           .reads_stamps = !trace->buffer->summary.resets_on_gpu,
                                                           .reads_memory = true,
                                                           .add_secondary = trace_tracked_secondary,
                                                           .next_secondary = trace->buffer->secondaries.items,
                                                           .owner = trace->buffer});
}

static void trace_buffer(struct trail *trail, struct tracked_buffer *buffer) {
    gpulap_buffer_visit(buffer, trace_held_recording, &(struct buffer_trace){trail, buffer});
}

static void begin_open_scopes(struct trail *trail, const struct open_scopes *open) {
    for (size_t i = 0; i < open->scopes.count; i++)
        gpulap_trail_begin_scope(trail, open->scopes.items[i].site, gpulap_name_at(open, i));
}

/* `carried` are the scopes that are open on the queue, before the buffer and then after it. */
static void trace_program_buffer(struct trail *trail, const struct batch_entry *entry, struct open_scopes *carried) {
    const struct buffer_summary *summary = &entry->buffer->summary;
    if (!entry->is_after_stamp)
        gpulap_trail_add_step(trail, TRAIL_WORK, STEP_AFTER_WORK);
    trace_buffer(trail, entry->buffer);
    if (!summary->ends_with_stamp && (summary->has_work || summary->late_ends))
        gpulap_trail_add_step(trail, TRAIL_WORK, STEP_AFTER_WORK);
    gpulap_trail_end_scopes(trail, summary->late_ends);
    carried->scopes.count -= GPULAP_MIN(summary->carried_ends, carried->scopes.count);
    trail->is_incomplete |= !gpulap_open_scopes_append(trail->device->host, carried, &entry->buffer->open);
    carried->scopes.count -= GPULAP_MIN(summary->late_ends, carried->scopes.count);
}

/* As in the frame's tree, the scopes that lie around a batch begin again in it and end with it. */
static void trace_batch(struct trail *trail, const struct tracked_batch *batch, struct open_scopes *carried) {
    const struct batch_entry *entry = batch->entries.items, *const end = entry + batch->entries.count;
    gpulap_trail_set_key(trail, batch->queue->batches.queue, batch->number);
    if (batch->entries.count && entry->is_own && !entry->position)
        trace_buffer(trail, entry++->buffer);
    begin_open_scopes(trail, &batch->outer_scopes);
    trail->outer_depth = trail->depth;
    begin_open_scopes(trail, carried);
    for (; entry != end; entry++) {
        if (entry->is_own)
            trace_buffer(trail, entry->buffer);
        else
            trace_program_buffer(trail, entry, carried);
    }
    if (!batch->ends_with_stamp)
        gpulap_trail_add_step(trail, TRAIL_WORK, STEP_AFTER_WORK);
    if (batch->copied_blocks.count)
        gpulap_trail_add_step(
            trail, TRAIL_CRUMB,
            CRUMB_PROVES | gpulap_trail_read_copy(trail, batch->copied_blocks.items[batch->copied_blocks.count - 1]));
    trail->outer_depth = 0;
    gpulap_trail_end_scopes(trail, trail->depth);
}

/* ---- Queues ---- */

static void trace_queue(struct trail *trail, const struct collector *collector, const struct tracked_queue *queue,
                        bool knows_carried) {
    struct open_scopes carried = {0};
    const bool carries = knows_carried && !queue->carried.leaks_labels;
    if (carries)
        trail->is_incomplete |= !gpulap_open_scopes_append(trail->device->host, &carried, &queue->carried.open);
    bool has_begun = false;
    for (const struct tracked_batch *batch = queue->pending; batch; batch = batch->next) {
        if (!batch->frame)
            continue;
        if (!has_begun)
            gpulap_trail_begin_sequence(trail, queue->batches.queue, true);
        has_begun = true;
        trace_submit_of(trail, collector, batch);
        trace_batch(trail, batch, &carried);
        gpulap_trail_add_step(trail, TRAIL_CRUMB, CRUMB_PROVES | (is_in_flight(trail, batch) ? 0 : CRUMB_WRITTEN));
        if (knows_carried && !carries)
            carried.scopes.count = 0;
    }
    if (has_begun)
        gpulap_trail_end_sequence(trail);
    gpulap_open_scopes_free(trail->device->host, &carried);
}

static bool wants_batches(struct trail *trail, const struct queue_table *table) {
    uint64_t work = 0;
    int64_t begin_ns = INT64_MAX;
    for (size_t i = 0; i < table->queues.count; i++) {
        const struct tracked_queue *queue = &table->queues.items[i];
        work += queue->submitted_number;
        if (queue->pending)
            begin_ns = GPULAP_MIN(begin_ns, queue->pending->submit_ns);
    }
    return gpulap_trail_is_wanted(trail, work, begin_ns);
}

bool gpulap_trace_batches(void *user, struct trail *trail) {
    struct collector *collector = user;
    struct queue_table *table = collector->queues;
    /* The collector's lock is held while sinks run, so the trail does without it if it must. */
    bool has_collector = trail->is_for_report && gpulap_try_lock(&collector->lock);
    for (int waited_ms = 0; !has_collector && trail->is_after_loss && waited_ms < COLLECTOR_WAIT_MS; waited_ms++) {
        gpulap_sleep_a_millisecond();
        has_collector = gpulap_try_lock(&collector->lock);
    }
    const bool has_queues = gpulap_trail_lock(trail, &table->lock);
    const bool is_wanted = has_queues && wants_batches(trail, table);
    for (size_t i = 0; is_wanted && i < table->queues.count; i++)
        trace_queue(trail, collector, &table->queues.items[i], has_collector);
    if (has_queues)
        gpulap_unlock(&table->lock);
    if (has_collector)
        gpulap_unlock(&collector->lock);
    return has_queues;
}
