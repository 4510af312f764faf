/* Finds reusable recordings by their command buffers. */
#include "core/reusable_table.h"

#include "core/record/recorder_pool.h"

static struct reusable *find_reusable(const struct reusable_table *table, VkCommandBuffer commands) {
    const struct map_entry *entry = gpulap_map_find(&table->by_commands, GPULAP_TO_WORD(commands));
    return entry ? entry->pointer : NULL;
}

static struct reusable *reusable_at(const struct reusable_table *table, size_t index) {
    return table->by_commands.entries[index].key ? table->by_commands.entries[index].pointer : NULL;
}

static void release_reusable(struct host *host, struct reusable *reusable) {
    if (reusable->recording.recorder)
        gpulap_recorder_discard(reusable->recording.recorder);
    gpulap_reusable_free(reusable);
    gpulap_free(host, reusable);
}

void gpulap_reusable_table_init(struct reusable_table *table, struct host *host, struct suballocator *suballocators) {
    table->host = host;
    table->suballocators = suballocators;
    gpulap_mutex_init(&table->lock);
}

void gpulap_reusable_table_free(struct reusable_table *table) {
    for (size_t i = 0; i < table->by_commands.capacity; i++)
        if (reusable_at(table, i))
            release_reusable(table->host, reusable_at(table, i));
    gpulap_map_free(table->host, &table->by_commands);
    gpulap_mutex_destroy(&table->lock);
}

struct reusable *gpulap_reusable_table_add(struct reusable_table *table, VkCommandBuffer commands) {
    struct reusable *reusable = gpulap_allocate_zeroed(table->host, sizeof *reusable);
    if (!reusable)
        return NULL;
    reusable->table = table;
    reusable->suballocators = table->suballocators;
    gpulap_lock(&table->lock);
    reusable->recording.reusables_begun = atomic_fetch_add(&table->begun_count, 1) + 1;
    struct map_entry *entry = gpulap_map_insert(table->host, &table->by_commands, GPULAP_TO_WORD(commands));
    if (entry)
        entry->pointer = reusable;
    gpulap_unlock(&table->lock);
    if (!entry)
        gpulap_free(table->host, reusable);
    return entry ? reusable : NULL;
}

void gpulap_reusable_table_remove(struct reusable_table *table, VkCommandBuffer commands) {
    if (!atomic_load(&table->begun_count))
        return;
    gpulap_lock(&table->lock);
    struct map_entry *entry = gpulap_map_find(&table->by_commands, GPULAP_TO_WORD(commands));
    if (entry) {
        release_reusable(table->host, entry->pointer);
        gpulap_map_remove(&table->by_commands, entry);
    }
    gpulap_unlock(&table->lock);
}

void gpulap_reusable_table_execute(struct reusable_table *table, gpulap_recorder *recorder, VkCommandBuffer commands) {
    struct record_stream *stream = &recorder->stream;
    bool is_added = false;
    gpulap_lock(&table->lock);
    struct reusable *secondary = find_reusable(table, commands);
    if (secondary) {
        secondary->unknown_executor = stream->reusable ? NULL : stream->commands;
        table->has_unknown_executors |= !stream->reusable;
        if (!secondary->recording.recorder)
            gpulap_pass_follow_secondary(&stream->pass, secondary->recording.ends_suspended);
        is_added = stream->reusable && gpulap_reusable_add_secondary(stream->reusable, secondary);
    }
    gpulap_unlock(&table->lock);
    if (is_added)
        gpulap_stream_put_pair(stream, GPULAP_RECORD(OP_EXECUTE, 0), GPULAP_TO_WORD(commands));
}

void gpulap_reusable_table_finish(struct reusable_table *table, gpulap_recorder *recorder) {
    struct reusable *reusable = recorder->stream.reusable;
    reusable->copies_itself = !recorder->is_secondary && gpulap_stream_can_transfer(&recorder->stream);
    /* A host read could find the last run's values, or queries that were never reset. */
    reusable->recording.is_ambiguous = reusable->resets_itself && !reusable->copies_itself;
    gpulap_lock(&table->lock);
    gpulap_recorder_detach(recorder);
    if (reusable->copies_itself)
        gpulap_record_reusable_resolve(reusable, recorder->stream.device);
    gpulap_unlock(&table->lock);
}

/* A primary that could not be recorded has no times, but the queries of its secondaries still need their reset. */
static void reset_secondaries_of_unknown(struct reusable_table *table, VkCommandBuffer primary) {
    for (size_t i = 0; primary && i < table->by_commands.capacity; i++)
        if (reusable_at(table, i) && reusable_at(table, i)->unknown_executor == primary)
            gpulap_reusable_start_run(reusable_at(table, i), NULL);
}

struct recording *gpulap_recording_to_run(struct reusable_table *table, struct pending_frame *frame,
                                          VkCommandBuffer commands) {
    struct recording *recording = frame ? gpulap_find_recording(frame, commands) : NULL;
    const uint64_t reusables_before = recording ? recording->reusables_begun : 0;
    if (atomic_load(&table->begun_count) == reusables_before)
        return recording;
    gpulap_lock(&table->lock);
    struct reusable *reusable = find_reusable(table, commands);
    if (reusable && reusable->recording.recorder) {
        gpulap_log_misuse(table->host, GPULAP_ERROR_RECORDER_LEFT_OPEN,
                          "the reusable buffer %p is used before its gpulap_end_commands", (void *)commands);
        recording = NULL;
    } else if (reusable && reusable->recording.reusables_begun > reusables_before) {
        reusable->unknown_executor = NULL;
        recording = gpulap_reusable_start_run(reusable, frame);
    } else if (!recording && table->has_unknown_executors) {
        reset_secondaries_of_unknown(table, commands);
    }
    gpulap_unlock(&table->lock);
    return recording;
}

void gpulap_reusable_table_collect(struct reusable_table *table, struct pending_frame *frame) {
    if (!atomic_load(&frame->reusable_runs))
        return;
    gpulap_lock(&table->lock);
    for (struct recording *run = atomic_load(&frame->reusable_runs); run; run = run->next_in_bucket)
        if (run->source)
            gpulap_reusable_collect(run->source);
    gpulap_unlock(&table->lock);
}

void gpulap_reusable_table_visit(struct reusable_table *table, recording_visitor *visit, void *user) {
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < table->by_commands.capacity; i++)
        if (reusable_at(table, i))
            visit(user, &reusable_at(table, i)->recording);
    gpulap_unlock(&table->lock);
}
