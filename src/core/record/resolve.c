/* Chooses the blocks that a resolve copies. */
#include "core/record/resolve.h"

#include "core/queries/copy.h"

/* Pipeline statistics of several views are left to the host: a driver may never write the other views' slots. */
static void copy_blocks(struct copier *copier, struct block *block, const struct block *end, bool are_statistics,
                        enum block_state state) {
    for (; block != end; block = block->next) {
        if (!block->query_count || block->state != BLOCK_HOST_READ || (are_statistics && block->query_count > 1))
            continue;
        gpulap_block_await_copy(block, state);
        gpulap_copy_block(copier, block);
    }
}

/* `skips_reusable_runs`: such a buffer may be reset for its next run while this copy is still pending. */
static void copy_recording(struct copier *copier, struct recording *recording, enum block_state state,
                           bool skips_reusable_runs) {
    if (recording->is_reusable_run && skips_reusable_runs)
        return;
    copy_blocks(copier, recording->blocks, NULL, false, state);
    copy_blocks(copier, recording->statistics, NULL, true, state);
    for (struct recording *secondary = recording->secondaries; secondary; secondary = secondary->next_sibling)
        copy_recording(copier, secondary, state, skips_reusable_runs);
}

static void copy_own_work(struct copier *copier, struct resolver *resolver, struct record_stream *stream) {
    struct recording *recording = stream->recording;
    gpulap_stream_end_block(stream); /* a block is copied whole */
    for (struct block *block = resolver->next_block ? resolver->next_block : recording->blocks; block != stream->block;
         block = block->next) {
        if (block->query_count) {
            gpulap_await_own_copy(recording, block);
            gpulap_copy_block(copier, block);
        }
    }
    resolver->next_block = stream->block;
    copy_blocks(copier, recording->statistics, resolver->copied_statistics, true, BLOCK_OWN_COPY);
    resolver->copied_statistics = recording->statistics;
    struct recording *secondary =
        resolver->copied_secondary ? resolver->copied_secondary->next_sibling : recording->secondaries;
    for (; secondary; secondary = secondary->next_sibling) {
        copy_recording(copier, secondary, BLOCK_OWN_COPY, false);
        resolver->copied_secondary = secondary;
    }
}

/* ---- The probe: a stamp on each side of a resolve ---- */

static void stamp_resolve_probe(struct record_stream *stream, const struct block *probe, uint32_t index) {
    stream->write_timestamp(stream->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, probe->page->pool,
                            probe->first_query + index);
}

/* The probe makes do with spare queries, so that it never makes a frame grow. */
static bool reserve_probe_queries(struct record_stream *stream) {
    if (stream->page)
        return stream->query_end - stream->query >= stream->depth + 2;
    struct segment *page = atomic_load(&stream->frame->arenas.of_kind[SEGMENT_TIMESTAMPS].current);
    return gpulap_segment_used(page) + 2 <= GPULAP_PAGE_QUERIES &&
           gpulap_stream_reserve_stamps(stream, 2) == GPULAP_STATUS_TIMED;
}

static struct block *begin_resolve_probe(struct record_stream *stream) {
    if (!gpulap_claim_probe(stream->frame, PROBE_RESOLVE) || !reserve_probe_queries(stream))
        return NULL;
    struct block *probe = &stream->frame->resolve_probe;
    stream->query_end -= 2;
    *probe = gpulap_block_of((struct segment_range){&stream->page->segment, stream->query_end, 2});
    stamp_resolve_probe(stream, probe, 0);
    return probe;
}

static void end_resolve_probe(struct record_stream *stream, struct block *probe) {
    struct copier copier = {.device = stream->device, .commands = stream->commands};
    stamp_resolve_probe(stream, probe, 1);
    copy_blocks(&copier, probe, NULL, false, BLOCK_OWN_COPY);
    gpulap_copier_finish(&copier, false);
}

/* ---- Resolves ---- */

void gpulap_record_resolve(struct resolver *resolver, struct record_stream *stream) {
    struct recording *recording = stream->recording;
    struct copier copier = {.device = stream->device, .commands = stream->commands};
    struct block *probe = begin_resolve_probe(stream);
    struct recording *earlier =
        resolver->covers_queue ? atomic_exchange(&stream->frame->uncopied[recording->queue], NULL) : NULL;
    recording->copies_others |= earlier != NULL;
    for (; earlier; earlier = earlier->next_uncopied)
        copy_recording(&copier, earlier, BLOCK_LATER_COPY, !resolver->covers_reusable_runs);
    copy_own_work(&copier, resolver, stream);
    copier.wrote |= gpulap_arenas_record_resets(&stream->frame->arenas, stream->commands);
    gpulap_copier_finish(&copier, false);
    recording->counts.resolves += copier.wrote;
    if (probe)
        end_resolve_probe(stream, probe);
}

static void copy_reusable(struct copier *copier, const struct reusable *reusable) {
    for (const struct block *block = reusable->recording.blocks; block; block = block->next)
        if (block->query_count)
            gpulap_copy_block(copier, block);
    for (const struct reusable *secondary = reusable->secondaries; secondary; secondary = secondary->next_sibling)
        copy_reusable(copier, secondary);
}

void gpulap_record_reusable_resolve(struct reusable *reusable, const struct device *device) {
    struct copier copier = {.device = device, .commands = reusable->recording.commands};
    copy_reusable(&copier, reusable);
    gpulap_copier_finish(&copier, reusable->is_simultaneous);
    reusable->recording.counts.resolves = copier.wrote;
}
