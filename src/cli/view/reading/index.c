/* Builds the index of a capture file as its chunks are read for the first time. */
#include "cli/view/reading/index.h"

#include "capture/encoder.h"
#include "cli/common/program.h"
#include "os/file.h"

#include <unistd.h>

#define SECTION_BYTES ((uint64_t)256 << 10)
#define MOST_COPIED_NAME_BYTES (SECTION_BYTES / 32)

/* A snapshot is kept once the file has grown by this much for each event in it, which holds all of them together to a
 * few percent of the file's size. */
#define FILE_BYTES_PER_KEPT_EVENT 1024

struct snapshot_writer {
    struct encoder encoder;
    byte_array records;
};

static void encode_events(void *user, const gpulap_event *events, size_t count) {
    struct snapshot_writer *writer = user;
    gpulap_encode_events(&writer->encoder, events, count, &writer->records);
}

static byte_array encode_snapshot(const struct state_snapshot *snapshot) {
    struct snapshot_writer writer = {.encoder.host = &program_host};
    gpulap_snapshot_replay(snapshot, INT64_MIN, &(gpulap_sink){.user = &writer, .events = encode_events});
    gpulap_encoder_free(&writer.encoder);
    /* Room for one more byte, so that an empty snapshot differs from none. */
    const size_t size = writer.records.count;
    const byte_array exact = {allocate_zeroed(size + 1, 1), size, size + 1};
    if (size)
        memcpy(exact.items, writer.records.items, size);
    RELEASE_ARRAY(&writer.records);
    return exact;
}

void begin_indexed_chunk(struct capture_index *index, const struct replay *replay, struct pacing_past pacing) {
    index->chunk_ids = NO_FRAMES;
    index->lacks_chances = replay->decoder.lacks_chances;
    const size_t count = index->sections.count;
    if (count && index->sections.items[count - 1].size_bytes < SECTION_BYTES)
        return;
    struct section *section = APPEND(&index->sections);
    *section = (struct section){
        .offset_bytes = replay->whole_bytes, .ids = NO_FRAMES, .history = replay->decoder.history, .pacing = pacing};
    for (enum past_part part = 0; part < PAST_PART_COUNT; part++) {
        const struct state_snapshot *past = &index->past[part];
        const uint64_t kept_events = past->allocations.events.by_key.count + past->others.by_key.count;
        if (replay->whole_bytes - index->snapshot_offsets[part] < kept_events * FILE_BYTES_PER_KEPT_EVENT)
            break;
        section->snapshots[part] = encode_snapshot(past);
        index->snapshot_offsets[part] = replay->whole_bytes;
    }
}

static void copy_name_records(struct section *section, const byte_array *chunk) {
    for (struct byte_reader reader = {chunk->items, chunk->items + chunk->count, false}; reader.at != reader.end;) {
        const uint8_t *record = reader.at;
        const uint64_t type = gpulap_get_varint(&reader);
        gpulap_get_span(&reader);
        if (type != RECORD_TEXT && type != RECORD_LABEL && type != RECORD_RESET)
            continue;
        const size_t size = (size_t)(reader.at - record);
        section->has_reset |= type == RECORD_RESET;
        section->name_bytes += size;
        if (section->name_bytes > MOST_COPIED_NAME_BYTES) {
            RELEASE_ARRAY(&section->names);
        } else {
            memcpy(gpulap_bytes_room(&program_host, &section->names, size), record, size);
            section->names.count += size;
        }
    }
}

void end_indexed_chunk(struct capture_index *index, const struct replay *replay) {
    struct section *section = &index->sections.items[index->sections.count - 1];
    /* Should this fail, the section is later taken to be overwritten. */
    if (!section->size_bytes && pread(fileno(replay->file), section->first_bytes, sizeof section->first_bytes,
                                      (off_t)section->offset_bytes) < 0)
        memset(section->first_bytes, 0, sizeof section->first_bytes);
    section->size_bytes = replay->whole_bytes - section->offset_bytes;
    join_ranges(&section->ids, index->chunk_ids);
    copy_name_records(section, &replay->bytes);
}

void index_frame(struct capture_index *index, const gpulap_frame *frame) {
    widen_range(&index->chunk_ids, frame->id);
}

void index_events(struct capture_index *index, const gpulap_event *events, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && part_of(&events[end]) == part_of(&events[first]))
            end++;
        gpulap_snapshot_add_past(&program_host, &index->past[part_of(&events[first])], events + first, end - first);
    }
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind != GPULAP_EVENT_FRAME_MARK)
            continue;
        widen_range(&index->marked, (gpulap_frame_id)event->as.value);
        widen_range(&index->chunk_ids, (gpulap_frame_id)event->as.value);
    }
}

void index_start(struct capture_index *index, const gpulap_timeline_info *info) {
    index->info = *info;
    index->info.process_name = format_text("%s", info->process_name);
    index->info.device_name = format_text("%s", info->device_name);
}

bool is_index_current(const struct capture_index *index, FILE *file) {
    if (!index->sections.count || !index->sections.items->size_bytes)
        return true;
    const struct section *first = index->sections.items, *last = first + index->sections.count - 1;
    uint8_t bytes[sizeof first->first_bytes];
    return (uint64_t)gpulap_file_size(file) >= last->offset_bytes + last->size_bytes &&
           pread(fileno(file), bytes, sizeof bytes, (off_t)first->offset_bytes) == (ssize_t)sizeof bytes &&
           memcmp(bytes, first->first_bytes, sizeof bytes) == 0;
}

void free_index(struct capture_index *index) {
    for (size_t i = 0; i < index->sections.count; i++) {
        RELEASE_ARRAY(&index->sections.items[i].names);
        for (enum past_part part = 0; part < PAST_PART_COUNT; part++)
            RELEASE_ARRAY(&index->sections.items[i].snapshots[part]);
    }
    RELEASE_ARRAY(&index->sections);
    release((char *)index->info.process_name);
    release((char *)index->info.device_name);
    for (enum past_part part = 0; part < PAST_PART_COUNT; part++)
        gpulap_snapshot_free(&program_host, &index->past[part]);
}
