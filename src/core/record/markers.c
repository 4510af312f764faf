/* Writes markers, and the barriers of a hunt. */
#include "core/record/markers.h"

#define VIDEO_QUEUE_FLAGS 0x60u /* decode and encode: no marker is allowed inside a coding scope */
#define MAX_SPARING_BUFFERS 4

void gpulap_plan_markers(struct marker_settings *settings, bool is_sparing) {
    const uint32_t count = atomic_exchange_explicit(&settings->wanted_count, 0, memory_order_relaxed);
    if (count || !is_sparing) /* a frame that records nothing says nothing about the next */
        atomic_store_explicit(&settings->skipped_count, is_sparing ? (count - 1) / MAX_SPARING_BUFFERS : 0,
                              memory_order_relaxed);
}

static bool is_turn_for_markers(struct marker_settings *settings) {
    const uint32_t index = atomic_fetch_add_explicit(&settings->wanted_count, 1, memory_order_relaxed);
    return index % (atomic_load_explicit(&settings->skipped_count, memory_order_relaxed) + 1) == 0;
}

void gpulap_use_markers(struct record_stream *stream, struct marker_settings *settings,
                        const gpulap_commands_options *options, bool is_held) {
    const uint8_t mode = atomic_load_explicit(&settings->mode, memory_order_relaxed);
    if (mode == MARKERS_OFF)
        return;
    const VkQueueFlags flags = stream->device->queues[stream->recording->queue].flags;
    /* Two runs at once would write the same words. */
    if (options->flags & GPULAP_COMMANDS_UNTIMED || options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT ||
        !(flags & (GPULAP_WORK_QUEUE_FLAGS | VK_QUEUE_TRANSFER_BIT)) || flags & VIDEO_QUEUE_FLAGS)
        return;
    stream->markers = (struct stream_markers){
        .write = stream->device->CmdWriteBufferMarker, .settings = settings, .mode = mode, .is_held = is_held};
}

/* A reusable buffer keeps its slot from one recording to the next. */
static bool take_marker_slot(struct record_stream *stream) {
    if (stream->markers.mode == MARKERS_ON && !is_turn_for_markers(stream->markers.settings)) {
        stream->markers.mode = MARKERS_OFF;
        return false;
    }
    struct marker_slots *slots = &stream->markers.settings->slots;
    struct marker_slot slot = stream->reusable ? stream->reusable->marker_slot : (struct marker_slot){0};
    if (!slot.words)
        slot = gpulap_marker_slot_take(slots);
    if (stream->reusable) {
        stream->reusable->marker_slot = slot;
        stream->reusable->marker_slots = slots;
    }
    stream->recording->markers = slot.words;
    stream->markers.buffer = slot.buffer;
    stream->markers.offset_bytes = slot.offset_bytes;
    if (!slot.words)
        stream->markers.mode = MARKERS_OFF;
    return slot.words != NULL;
}

/* It makes no write visible but those of markers. */
static void wait_for_all_commands(const struct record_stream *stream) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    stream->device->CmdPipelineBarrier(stream->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier,
                                       0, NULL, 0, NULL);
}

/* A pass allows no barrier. Outside one, a fill serves where the device has no markers. */
static void write_hunting_marker(struct record_stream *stream, uint32_t flags) {
    struct stream_markers *markers = &stream->markers;
    const bool is_outside = gpulap_pass_is_outside(&stream->pass);
    const VkDeviceSize offset_bytes = markers->offset_bytes + WORD_BOTTOM * sizeof(uint32_t);
    if (markers->write) {
        markers->write(stream->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, markers->buffer, offset_bytes,
                       ++markers->count);
    } else if (is_outside) {
        wait_for_all_commands(stream);
        stream->device->CmdFillBuffer(stream->commands, markers->buffer, offset_bytes, sizeof(uint32_t),
                                      ++markers->count);
    } else {
        return;
    }
    if (is_outside)
        wait_for_all_commands(stream);
    *stream->cursor++ = GPULAP_RECORD(OP_MARKER, flags | MARKER_AT_BOTTOM | (is_outside ? MARKER_BEFORE_BARRIER : 0));
}

void gpulap_put_marker(struct record_stream *stream, uint32_t flags) {
    if (stream->markers.is_held || gpulap_pass_forbids_commands(&stream->pass) ||
        !gpulap_stream_reserve_words(stream, 1) || (!stream->markers.buffer && !take_marker_slot(stream)))
        return;
    if (stream->markers.mode == MARKERS_HUNTING)
        write_hunting_marker(stream, flags);
    else
        gpulap_stream_mark(stream, flags);
}

void gpulap_release_markers(struct record_stream *stream) {
    gpulap_stream_close_fast_path(stream);
    stream->markers.is_held = false;
    if (stream->recording->counts.scopes)
        gpulap_put_marker(stream, 0);
    else if (stream->markers.mode == MARKERS_HUNTING)
        gpulap_put_marker(stream, MARKER_AFTER_WORK);
}
