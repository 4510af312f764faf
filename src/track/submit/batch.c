/* Plans a batch, and records gpulap's own command buffers in it.
 *
 * One of those begins the batch with a stamp. Others follow only where a buffer begins with a scope, or the batch ends,
 * and work has run since the last stamp. On most devices that is all, and they are recorded once and for all.
 * Under a budget, a batch in the middle of a frame may sit out, and then goes without the first and the last.
 *
 * Where the GPU must reset or copy queries, they do that too: the first resets, and the last copies. A buffer that runs
 * twice in a batch needs both in between, so the batch is cut there into parts. */
#include "track/submit/batch.h"

#include "core/queries/copy.h"
#include "core/queries/results.h"
#include "track/record/nesting.h"

#define MIN_READBACK_WORDS 64u

struct own_buffer {
    struct tracked_buffer buffer;
    bool is_plain_stamp; /* so it can be submitted again as it is */
};

void gpulap_visit_query_blocks(const struct recording *recording, void (*visit)(void *user, struct block *block),
                               void *user) {
    struct block *const lists[] = {recording->blocks, recording->statistics};
    for (size_t i = 0; i < GPULAP_COUNT_OF(lists); i++)
        for (struct block *block = lists[i]; block; block = block->next)
            if (block->query_count)
                visit(user, block);
}

void gpulap_batch_clear(struct tracked_batch *batch) {
    batch->next = NULL;
    batch->frame = NULL;
    batch->ends_with_stamp = batch->has_scopes = batch->has_dispatch = batch->has_pass = false;
    batch->is_incomplete = batch->is_unfinished = batch->sits_out = false;
    batch->chance = 0;
    batch->entries.count = batch->signals.count = batch->outer_scopes.scopes.count = batch->copied_blocks.count = 0;
}

void gpulap_batch_free(struct tracked_batch *batch, const struct batch_context *context) {
    const struct recording_context *recording = context->recording;
    struct host *host = recording->host;
    for (size_t i = 0; i < batch->own_buffers.count; i++) {
        struct tracked_buffer *own = &batch->own_buffers.items[i]->buffer;
        recording->next->FreeCommandBuffers(recording->next->handle, context->pool, 1, &own->handle);
        gpulap_tracked_buffer_free(own);
        gpulap_free(host, own);
    }
    for (size_t i = 0; i < batch->readback.count; i++)
        gpulap_suballocator_put(&recording->suballocators[SEGMENT_TIMESTAMPS], batch->readback.items[i]);
    gpulap_array_free(host, &batch->entries);
    gpulap_array_free(host, &batch->signals);
    gpulap_array_free(host, &batch->semaphores);
    gpulap_open_scopes_free(host, &batch->outer_scopes);
    gpulap_array_free(host, &batch->copied_blocks);
    gpulap_array_free(host, &batch->own_buffers);
    gpulap_array_free(host, &batch->readback);
    gpulap_array_free(host, &batch->submitted);
    gpulap_free(host, batch);
}

/* ---- Listing the buffers ---- */

struct batch_needs {
    bool resets; /* on the GPU */
    bool copies;
    bool last_stamp;    /* for a scope that ends there */
    size_t open_scopes; /* after it */
};

static void add_needs(struct batch_needs *needs, const struct tracked_buffer *buffer) {
    needs->resets |= buffer->summary.has_queries && buffer->summary.resets_on_gpu;
    needs->copies |= buffer->summary.has_queries && buffer->summary.is_copied;
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        add_needs(needs, buffer->secondaries.items[i]);
}

static void list_own_buffer(struct tracked_batch *batch, uint32_t position, bool begins_part) {
    batch->entries.items[batch->entries.count++] =
        (struct batch_entry){.position = position,
                             .is_own = true,
                             .is_after_stamp = batch->ends_with_stamp && !begins_part,
                             .begins_part = begins_part};
    batch->ends_with_stamp = true;
}

/* The entries have room for two for each buffer, and two more. Those of gpulap's own buffers are left without one. */
static struct batch_needs list_entries(struct tracked_batch *batch, struct batch_context *context,
                                       struct tracked_buffer *const *buffers, uint32_t count, bool adds) {
    struct batch_needs needs = {.copies = adds && context->recording->device->is_lavapipe,
                                .open_scopes = context->open_scopes};
    needs.resets = needs.copies || (adds && !context->recording->device->ResetQueryPool);
    bool may_be_suspended = false, owes_stamp = false;
    batch->entries.count = 0;
    batch->ends_with_stamp = false;
    context->part_count++;
    if (adds && !batch->sits_out)
        list_own_buffer(batch, 0, true);
    for (uint32_t i = 0; i < count; i++) {
        struct tracked_buffer *buffer = buffers[i];
        if (!buffer || !buffer->summary.is_known) {
            batch->is_incomplete |= buffer || atomic_load(&context->recording->has_lost_buffers);
            batch->ends_with_stamp = false;
            may_be_suspended = true;
            continue;
        }
        const struct buffer_summary *summary = &buffer->summary;
        const bool is_outside = summary->has_work ? !summary->begins_resumed : !may_be_suspended;
        if (summary->is_simultaneous && summary->has_queries) {
            if (adds && buffer->runs.last_part == context->part_count) {
                context->part_count++;
                list_own_buffer(batch, i, true);
            }
            buffer->runs.last_part = context->part_count;
        }
        if (adds && is_outside && !batch->ends_with_stamp && (summary->needs_earlier_stamp || owes_stamp))
            list_own_buffer(batch, i, false);
        if (summary->has_records) {
            batch->entries.items[batch->entries.count++] =
                (struct batch_entry){buffer, i, .is_after_stamp = batch->ends_with_stamp};
            batch->has_scopes = true;
            add_needs(&needs, buffer);
            needs.last_stamp |= summary->late_ends != 0;
            needs.open_scopes -= GPULAP_MIN(summary->carried_ends, needs.open_scopes);
            needs.open_scopes += buffer->open.scopes.count - summary->late_ends;
        }
        batch->is_incomplete |= summary->is_incomplete;
        batch->has_dispatch |= summary->has_dispatch;
        batch->has_pass |= summary->has_pass;
        owes_stamp = summary->late_ends != 0;
        if (summary->has_work) {
            batch->ends_with_stamp = summary->ends_with_stamp;
            may_be_suspended = summary->ends_suspended;
        } else if (owes_stamp && !may_be_suspended) {
            batch->ends_with_stamp = false; /* its scopes may hold work that gpulap did not see */
        }
    }
    if (adds && !batch->sits_out && (!batch->ends_with_stamp || needs.copies))
        list_own_buffer(batch, count, false);
    return needs;
}

/* A batch that waits keeps its stamps, which show for how long. Returns whether it sits out. */
static bool sample_batch(struct tracked_batch *batch, struct batch_context *context, struct batch_needs needs) {
    const bool needs_stamps = batch->has_wait || batch->is_incomplete || needs.resets || needs.copies ||
                              needs.last_stamp || needs.open_scopes || context->open_scopes || context->unfollowed;
    const struct decision decision =
        gpulap_sample_batch(&context->sampler, &batch->frame->plan, batch->has_signal, needs_stamps);
    batch->chance = decision.chance;
    batch->sits_out = decision.status == GPULAP_STATUS_SAT_OUT;
    return batch->sits_out;
}

/* ---- gpulap's own buffers ---- */

static struct own_buffer *get_own_buffer(struct tracked_batch *batch, struct batch_context *context, size_t index) {
    if (index < batch->own_buffers.count)
        return batch->own_buffers.items[index];
    struct recording_context *recording = context->recording;
    const struct next_device *next = recording->next;
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                               .queueFamilyIndex = context->family};
    VkCommandPool pool = context->pool;
    if (!pool && next->CreateCommandPool(next->handle, &pool_info, context->allocator, &pool) != VK_SUCCESS)
        return NULL;
    context->pool = pool;
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer handle;
    struct own_buffer *own = gpulap_allocate_zeroed(recording->host, sizeof *own);
    if (!own || !gpulap_array_reserve(recording->host, &batch->own_buffers, index + 1) ||
        next->AllocateCommandBuffers(next->handle, &info, &handle) != VK_SUCCESS) {
        gpulap_free(recording->host, own);
        return NULL;
    }
    if (next->set_loader_data)
        next->set_loader_data(next->handle, handle);
    gpulap_tracked_buffer_init(&own->buffer, recording, handle, (struct pool_traits){.queue = context->queue}, false);
    return batch->own_buffers.items[batch->own_buffers.count++] = own;
}

/* The resets and copies that are being recorded for one batch. */
struct transfers {
    struct tracked_batch *batch;
    struct recording_context *recording;
    const struct tracked_buffer *unfollowed;
    struct copier copier;
    size_t readback_index;
    uint32_t readback_used;
    bool has_failed;
};

static void reset_block_on_gpu(void *user, struct block *block) {
    const struct copier *copier = &((struct transfers *)user)->copier;
    gpulap_reset_queries(copier->device, copier->commands, gpulap_block_queries(block));
}

/* The range of the batch's readback memory that has `words` after what is used of it, or null. */
static const struct segment_range *find_readback(struct transfers *transfers, uint32_t words) {
    struct tracked_batch *batch = transfers->batch;
    for (; transfers->readback_index < batch->readback.count; transfers->readback_index++, transfers->readback_used = 0)
        if (batch->readback.items[transfers->readback_index].count - transfers->readback_used >= words)
            return &batch->readback.items[transfers->readback_index];
    const uint32_t grown = MIN_READBACK_WORDS << GPULAP_MIN(batch->readback.count, 4);
    if (!gpulap_array_reserve(transfers->recording->host, &batch->readback, batch->readback.count + 1) ||
        !gpulap_suballocator_take(&transfers->recording->suballocators[SEGMENT_TIMESTAMPS], GPULAP_MAX(words, grown),
                                  &batch->readback.items[batch->readback.count]))
        return NULL;
    return &batch->readback.items[batch->readback.count++];
}

static void copy_block_to_batch(void *user, struct block *block) {
    struct transfers *transfers = user;
    const uint32_t words = block->query_count * block->page->width;
    const struct segment_range *range = find_readback(transfers, words);
    uint64_t **results = range ? gpulap_array_push(transfers->recording->host, &transfers->batch->copied_blocks) : NULL;
    transfers->has_failed |= !results;
    if (!results)
        return;
    const struct page *page = (struct page *)range->segment;
    const uint32_t place = range->first + transfers->readback_used;
    transfers->readback_used += words;
    *results = page->readback.results + place;
    **results = GPULAP_NO_RESULT;
    gpulap_copy_block_to(&transfers->copier, block, page, place);
}

static void transfer_buffer(struct transfers *transfers, const struct tracked_buffer *buffer, bool copies) {
    if (copies ? buffer->summary.is_copied : buffer->summary.resets_on_gpu)
        gpulap_visit_query_blocks(&buffer->storage.recording, copies ? copy_block_to_batch : reset_block_on_gpu,
                                  transfers);
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        transfer_buffer(transfers, buffer->secondaries.items[i], copies);
}

/* Copies the results of the entries from the last start of a part up to `end`. */
static void copy_part(struct transfers *transfers, size_t end) {
    const struct batch_entry *entries = transfers->batch->entries.items;
    size_t first = end - 1;
    while (!entries[first].begins_part)
        first--;
    for (size_t i = first; i < end; i++)
        transfer_buffer(transfers, entries[i].buffer, true);
    gpulap_copier_finish(&transfers->copier, false);
}

static void reset_part(struct transfers *transfers, size_t first) {
    const struct tracked_batch *batch = transfers->batch;
    for (const struct tracked_buffer *other = transfers->unfollowed; other && !first; other = other->next_unfollowed)
        transfer_buffer(transfers, other, false);
    for (size_t i = first + 1; i < batch->entries.count && !batch->entries.items[i].begins_part; i++)
        if (!batch->entries.items[i].is_own)
            transfer_buffer(transfers, batch->entries.items[i].buffer, false);
}

/* With `probes` there are two, to learn what one costs. Without queries, what would share it is untimed. */
static void record_own_stamp(struct tracked_buffer *own, bool probes) {
    struct record_stream *stream = &own->recorder->stream;
    stream->last_stamp = STAMP_STALE;
    if (!gpulap_stream_reserve_words(stream, 2) || gpulap_stream_reserve_stamps(stream, 2) != GPULAP_STATUS_TIMED) {
        *stream->cursor++ = GPULAP_RECORD(OP_NO_STAMP, GPULAP_STATUS_NO_CAPACITY);
        return;
    }
    if (own->summary.resets_on_gpu)
        gpulap_reset_queries(stream->device, own->handle,
                             (struct segment_range){&stream->page->segment, stream->query, 2});
    if (probes)
        gpulap_stream_stamp_anywhere(stream, GPULAP_RECORD(OP_PROBE, 0));
    stream->last_stamp = STAMP_STALE;
    gpulap_refresh_stamp(own);
    gpulap_put_stamp_barrier(own);
    gpulap_stream_seal_block(stream);
}

static bool record_own_buffer(struct transfers *transfers, size_t index, struct own_buffer *own,
                              struct batch_needs needs) {
    struct tracked_batch *batch = transfers->batch;
    const struct next_device *next = transfers->recording->next;
    struct tracked_buffer *buffer = batch->entries.items[index].buffer = &own->buffer;
    const bool has_stamp = !batch->entries.items[index].is_after_stamp;
    const bool probes = has_stamp && atomic_load_explicit(&batch->frame->wants_probe, memory_order_relaxed) &&
                        atomic_exchange(&batch->frame->wants_probe, false);
    const bool is_plain_stamp = !probes && !needs.resets && !needs.copies;
    if (is_plain_stamp && own->is_plain_stamp)
        return true;
    own->is_plain_stamp = false;
    gpulap_buffer_begin(buffer, 0, 0, true);
    if (!buffer->recorder ||
        next->BeginCommandBuffer(buffer->handle,
                                 &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}) !=
            VK_SUCCESS)
        return false;
    transfers->copier = (struct copier){.device = transfers->recording->device, .commands = buffer->handle};
    const bool begins_part = batch->entries.items[index].begins_part;
    if (begins_part && index && needs.copies)
        copy_part(transfers, index);
    if (begins_part && needs.resets)
        reset_part(transfers, index);
    if (has_stamp)
        record_own_stamp(buffer, probes);
    if (index + 1 == batch->entries.count && needs.copies)
        copy_part(transfers, index + 1);
    gpulap_buffer_end(buffer);
    if (next->EndCommandBuffer(buffer->handle) != VK_SUCCESS || transfers->has_failed)
        return false;
    own->is_plain_stamp = is_plain_stamp && buffer->summary.has_queries;
    return true;
}

bool gpulap_batch_prepare(struct tracked_batch *batch, struct batch_context *context,
                          struct tracked_buffer *const *buffers, uint32_t count, bool may_add) {
    struct transfers transfers = {.batch = batch, .recording = context->recording, .unfollowed = context->unfollowed};
    if (!gpulap_array_reserve(transfers.recording->host, &batch->entries, 2 * (size_t)count + 2))
        return false;
    const bool adds = may_add && batch->frame->is_timed;
    struct batch_needs needs = list_entries(batch, context, buffers, count, adds);
    if (!adds && (needs.resets || context->unfollowed)) { /* buffers that were recorded while timing was on */
        if (!may_add)
            return false;
        needs = list_entries(batch, context, buffers, count, true);
    }
    if (adds && batch->frame->plan.is_sampled && sample_batch(batch, context, needs))
        list_entries(batch, context, buffers, count, true);
    context->open_scopes = needs.open_scopes;
    for (size_t i = 0, own_count = 0; i < batch->entries.count; i++) {
        if (!batch->entries.items[i].is_own)
            continue;
        struct own_buffer *own = get_own_buffer(batch, context, own_count++);
        if (!own || !record_own_buffer(&transfers, i, own, needs))
            return false;
    }
    return true;
}

/* ---- Pending buffers ---- */

static void mark_pending(struct tracked_buffer *buffer, struct tracked_queue *queue) {
    if (buffer->summary.has_queries) {
        if (!buffer->summary.resets_on_gpu && buffer->runs.needs_reset)
            gpulap_buffer_reset_queries(buffer);
        buffer->runs.needs_reset = true;
    }
    gpulap_clear_markers(buffer->storage.recording.markers);
    atomic_store_explicit(&buffer->runs.last_queue, queue, memory_order_relaxed);
    atomic_fetch_add_explicit(&buffer->runs.pending, 1, memory_order_relaxed);
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        mark_pending(buffer->secondaries.items[i], queue);
}

/* The program may change the buffer as soon as the count falls, so its secondaries come first. */
static void unmark_pending(struct tracked_buffer *buffer) {
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        unmark_pending(buffer->secondaries.items[i]);
    atomic_fetch_sub_explicit(&buffer->runs.pending, 1, memory_order_release);
}

void gpulap_batch_hold_buffers(const struct tracked_batch *batch, bool is_pending) {
    for (size_t i = 0; i < batch->entries.count; i++) {
        struct tracked_buffer *buffer = batch->entries.items[i].buffer;
        if (!is_pending) {
            unmark_pending(buffer);
            continue;
        }
        atomic_store_explicit(&buffer->runs.count, atomic_load_explicit(&buffer->runs.count, memory_order_relaxed) + 1,
                              memory_order_relaxed);
        mark_pending(buffer, batch->queue);
    }
}

static bool runs_buffer(const struct tracked_buffer *primary, const struct tracked_buffer *buffer) {
    bool runs = primary == buffer;
    for (size_t i = 0; buffer->is_secondary && !runs && i < primary->secondaries.count; i++)
        runs = runs_buffer(primary->secondaries.items[i], buffer);
    return runs;
}

bool gpulap_batch_has_buffer(const struct tracked_batch *batch, const struct tracked_buffer *buffer) {
    for (size_t i = 0; i < batch->entries.count; i++)
        if (runs_buffer(batch->entries.items[i].buffer, buffer))
            return true;
    return false;
}

bool gpulap_batch_has_arrived(const struct tracked_batch *batch) {
    if (batch->copied_blocks.count)
        return *batch->copied_blocks.items[batch->copied_blocks.count - 1] != GPULAP_NO_RESULT;
    const struct tracked_buffer *last =
        batch->entries.count ? batch->entries.items[batch->entries.count - 1].buffer : NULL;
    const struct block *stamped = NULL;
    for (const struct block *block = last ? last->storage.recording.blocks : NULL; block; block = block->next)
        stamped = block->query_count ? block : stamped;
    return stamped && !batch->sits_out && !last->summary.resets_on_gpu &&
           gpulap_stamp_is_available(last->context->device, stamped->page,
                                     stamped->first_query + (stamped->query_count - 1u) * stamped->stride);
}
