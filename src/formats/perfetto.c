/* The .pftrace format: Perfetto's track events, and its Vulkan memory events. */
#include "formats/protobuf.h"
#include "formats/track_layout.h"
#include "model/allocations.h"

/* Field numbers and values of Perfetto's schema, by message. */
enum {
    TRACE_PACKET = 1,

    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_VULKAN_MEMORY = 62,
    SEQUENCE_STATE_CLEARED = 1,
    SEQUENCE_NEEDS_STATE = 2,

    SNAPSHOT_CLOCK = 1,
    SNAPSHOT_PRIMARY_CLOCK = 2,
    READING_CLOCK = 1,
    READING_TIMESTAMP = 2,
    BUILTIN_MONOTONIC = 3,
    BUILTIN_BOOTTIME = 6,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    OWNER_PID = 1,
    OWNER_TID = 2,
    OWNER_THREAD_NAME = 5,
    OWNER_PROCESS_NAME = 6,
    OWNER_PROCESS_LABEL = 8,
    COUNTER_UNIT_NAME = 6,

    SLICE_CATEGORY_IID = 3,
    SLICE_ANNOTATION = 4,
    SLICE_TYPE = 9,
    SLICE_NAME_IID = 10,
    SLICE_TRACK = 11,
    SLICE_LOCATION_IID = 34,
    SLICE_DOUBLE_COUNTER = 44,
    SLICE_FLOW = 47,
    SLICE_TERMINATING_FLOW = 48,
    SLICE_TYPE_BEGIN = 1,
    SLICE_TYPE_END = 2,
    SLICE_TYPE_INSTANT = 3,
    SLICE_TYPE_COUNTER = 4,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_TEXT = 6,
    ANNOTATION_NAME = 10,

    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_LOCATION = 4,
    INTERNED_IID = 1,
    INTERNED_TEXT = 2,
    INTERNED_LINE = 4,

    VULKAN_SOURCE = 1,
    VULKAN_OPERATION = 2,
    VULKAN_TIMESTAMP = 3,
    VULKAN_PID = 4,
    VULKAN_ADDRESS = 5,
    VULKAN_SIZE = 6,
    VULKAN_SCOPE = 8,
    VULKAN_DEVICE_MEMORY = 17,
    VULKAN_MEMORY_TYPE = 18,
    VULKAN_HEAP = 19,
    VULKAN_OBJECT = 20,
    VULKAN_SOURCE_DRIVER = 1,
    VULKAN_SOURCE_DEVICE_MEMORY = 3,
    VULKAN_SOURCE_BUFFER = 4,
    VULKAN_SOURCE_IMAGE = 5
};

#define PERFETTO_SEQUENCE 2 /* the tracing service has 1 */
#define PERFETTO_PROCESS_TRACK (UINT64_C(1) << 62)

struct perfetto_writer {
    struct track_layout layout;
    size_t labels_written; /* a label's name, category and place all have its number plus 1 as their id */
    struct map counters;   /* the tracks that have been described */
};

static GPULAP_INLINE uint8_t *open_packet(struct track_layout *layout) {
    return gpulap_proto_open(gpulap_output_room(layout->output), TRACE_PACKET);
}

static GPULAP_INLINE void close_packet(struct track_layout *layout, uint8_t *packet, uint8_t *at) {
    layout->output->at = gpulap_proto_close(packet, gpulap_proto_number(at, PACKET_SEQUENCE, PERFETTO_SEQUENCE));
}

/* Returns where the fields of a track event go. */
static GPULAP_INLINE uint8_t *open_track_event(uint8_t *at, int64_t time_ns) {
    at = gpulap_proto_number(at, PACKET_TIMESTAMP, (uint64_t)time_ns);
    return gpulap_proto_open(at, PACKET_TRACK_EVENT);
}

static GPULAP_INLINE uint8_t *put_type_and_track(uint8_t *at, unsigned type, track_id track) {
    return gpulap_proto_number(gpulap_proto_number(at, SLICE_TYPE, type), SLICE_TRACK, track);
}

static void restart_sequence(struct track_layout *layout) {
    struct perfetto_writer *writer = (struct perfetto_writer *)layout;
    writer->labels_written = 0;
    uint8_t *packet = open_packet(layout);
    uint8_t *defaults =
        gpulap_proto_open(gpulap_proto_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED), PACKET_DEFAULTS);
    close_packet(layout, packet,
                 gpulap_proto_close(defaults, gpulap_proto_number(defaults, PACKET_CLOCK, BUILTIN_MONOTONIC)));
}

static void describe_track(struct track_layout *layout, track_id track, const char *name, const char *counter_unit) {
    uint8_t *packet = open_packet(layout), *descriptor = gpulap_proto_open(packet, PACKET_TRACK);
    uint8_t *at = gpulap_proto_number(descriptor, TRACK_UUID, track);
    if (gpulap_is_thread_track(track)) {
        uint8_t *thread = gpulap_proto_open(at, TRACK_THREAD);
        at = gpulap_proto_number(gpulap_proto_number(thread, OWNER_PID, layout->process_id), OWNER_TID, track / 2);
        at = gpulap_proto_close(thread, *name ? gpulap_proto_text(at, OWNER_THREAD_NAME, name) : at);
    } else {
        at = gpulap_proto_number(gpulap_proto_text(at, TRACK_NAME, name), TRACK_PARENT, PERFETTO_PROCESS_TRACK);
    }
    if (counter_unit) {
        uint8_t *counter = gpulap_proto_open(at, TRACK_COUNTER);
        at = gpulap_proto_close(counter, gpulap_proto_text(counter, COUNTER_UNIT_NAME, counter_unit));
    }
    close_packet(layout, packet, gpulap_proto_close(descriptor, at));
}

static void name_perfetto_track(struct track_layout *layout, track_id track, const char *name) {
    describe_track(layout, track, name, NULL);
}

static uint8_t *put_interned(uint8_t *at, unsigned field, uint64_t iid, const char *text, uint32_t line) {
    uint8_t *entry = gpulap_proto_open(at, field);
    at = gpulap_proto_text(gpulap_proto_number(entry, INTERNED_IID, iid), INTERNED_TEXT, text);
    return gpulap_proto_close(entry, line ? gpulap_proto_number(at, INTERNED_LINE, line) : at);
}

static GPULAP_NOINLINE uint8_t *put_new_label(struct perfetto_writer *writer, uint8_t *at, uint32_t number) {
    const struct labels *labels = &writer->layout.labels;
    const struct label *label = &labels->list.items[number];
    const struct name *category = &labels->texts.list.items[label->key.category];
    const struct name *file = &labels->texts.list.items[label->key.file];
    uint8_t *interned = gpulap_proto_open(at, PACKET_INTERNED_DATA);
    at = put_interned(interned, INTERNED_NAME, number + 1, label->name, 0);
    if (category->length)
        at = put_interned(at, INTERNED_CATEGORY, number + 1, category->text, 0);
    if (file->length)
        at = put_interned(at, INTERNED_LOCATION, number + 1, file->text, label->key.line);
    writer->labels_written = number + 1;
    return gpulap_proto_close(interned, at);
}

static uint8_t *put_annotation(uint8_t *at, const struct mark_argument *argument) {
    uint8_t *annotation = gpulap_proto_open(at, SLICE_ANNOTATION);
    at = gpulap_proto_text(annotation, ANNOTATION_NAME, argument->key);
    return gpulap_proto_close(annotation,
                              argument->text ? gpulap_proto_text(at, ANNOTATION_TEXT, argument->text)
                                             : gpulap_proto_number(at, ANNOTATION_INTEGER, (uint64_t)argument->number));
}

static void put_perfetto_mark(struct track_layout *layout, const struct track_mark *mark) {
    struct perfetto_writer *writer = (struct perfetto_writer *)layout;
    const struct label_key *key = &layout->labels.list.items[mark->label].key;
    const struct name *texts = layout->labels.texts.list.items;
    const bool has_category = texts[key->category].length, has_file = texts[key->file].length;
    const uint64_t iid = mark->label + 1;
    uint8_t *packet = open_packet(layout);
    uint8_t *at = gpulap_proto_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
    if (GPULAP_UNLIKELY(mark->label >= writer->labels_written))
        at = put_new_label(writer, at, mark->label);
    uint8_t *event = open_track_event(at, mark->time_ns);
    at = put_type_and_track(event, mark->is_instant ? SLICE_TYPE_INSTANT : SLICE_TYPE_BEGIN, mark->track);
    at = gpulap_proto_number(at, SLICE_NAME_IID, iid);
    if (has_category)
        at = gpulap_proto_number(at, SLICE_CATEGORY_IID, iid);
    if (has_file)
        at = gpulap_proto_number(at, SLICE_LOCATION_IID, iid);
    if (mark->arrow)
        at = gpulap_proto_fixed(at, mark->ends_arrow ? SLICE_TERMINATING_FLOW : SLICE_FLOW, mark->arrow);
    for (size_t i = 0; i < mark->argument_count; i++)
        at = put_annotation(at, &mark->arguments[i]);
    close_packet(layout, packet, gpulap_proto_close(event, at));
}

static void end_perfetto_slice(struct track_layout *layout, track_id track, int64_t time_ns) {
    uint8_t *packet = open_packet(layout), *event = open_track_event(packet, time_ns);
    close_packet(layout, packet, gpulap_proto_close(event, put_type_and_track(event, SLICE_TYPE_END, track)));
}

static void put_perfetto_counter(struct track_layout *layout, const gpulap_event *sample) {
    static const char *const units[] = {"", "bytes", "ns", "%"};
    struct map *counters = &((struct perfetto_writer *)layout)->counters;
    /* The track follows from the name, so it is harmless to forget one and describe it again. */
    const track_id track = gpulap_hash_bytes(0, sample->name, strlen(sample->name)) & ~UINT64_C(1);
    if (!gpulap_map_find(counters, track)) {
        if (counters->count > UINT16_MAX)
            gpulap_map_clear(counters);
        gpulap_map_insert(layout->output->host, counters, track);
        describe_track(layout, track, sample->name, units[sample->unit]);
    }
    uint8_t *packet = open_packet(layout), *event = open_track_event(packet, sample->time_ns);
    uint8_t *at = put_type_and_track(event, SLICE_TYPE_COUNTER, track);
    at = gpulap_proto_fixed(at, SLICE_DOUBLE_COUNTER, gpulap_double_bits(sample->as.number));
    close_packet(layout, packet, gpulap_proto_close(event, at));
}

/* Perfetto counts host memory by allocation scope, and allocated and bound device memory by memory type. It would count
 * memory of no known type as type 0, so that appears only in the ledger's own counters. */
static void put_vulkan_memory_event(struct track_layout *layout, const gpulap_event *event) {
    const gpulap_memory_event *memory = event->as.memory;
    if (memory->action > GPULAP_MEMORY_UNBIND || memory->memory_type < 0)
        return;
    const bool is_host = memory->origin == GPULAP_ORIGIN_HOST, is_binding = memory->action >= GPULAP_MEMORY_BIND;
    const unsigned source = is_host                   ? VULKAN_SOURCE_DRIVER
                            : !is_binding             ? VULKAN_SOURCE_DEVICE_MEMORY
                            : gpulap_is_image(memory) ? VULKAN_SOURCE_IMAGE
                                                      : VULKAN_SOURCE_BUFFER;
    uint8_t *packet = open_packet(layout);
    uint8_t *at = gpulap_proto_number(packet, PACKET_TIMESTAMP, (uint64_t)event->time_ns);
    uint8_t *message = gpulap_proto_open(at, PACKET_VULKAN_MEMORY);
    at = gpulap_proto_number(message, VULKAN_SOURCE, source);
    at = gpulap_proto_number(at, VULKAN_OPERATION, memory->action + 1u); /* create, destroy, bind, destroy bound */
    at = gpulap_proto_number(at, VULKAN_TIMESTAMP, (uint64_t)event->time_ns);
    at = gpulap_proto_number(at, VULKAN_PID, layout->process_id);
    at = gpulap_proto_number(at, VULKAN_SIZE, memory->size_bytes);
    if (is_host) {
        at = gpulap_proto_number(at, VULKAN_SCOPE, (uint64_t)memory->memory_type + 1);
        at = gpulap_proto_fixed(at, VULKAN_ADDRESS, memory->allocation);
    } else {
        at = gpulap_proto_number(at, VULKAN_MEMORY_TYPE, (uint64_t)memory->memory_type);
        at = gpulap_proto_fixed(at, VULKAN_DEVICE_MEMORY, memory->allocation);
        at = gpulap_proto_fixed(at, VULKAN_OBJECT, is_binding ? memory->object : memory->allocation);
        at = gpulap_proto_fixed(at, VULKAN_ADDRESS, memory->offset_bytes);
    }
    if (memory->heap >= 0)
        at = gpulap_proto_number(at, VULKAN_HEAP, (uint64_t)memory->heap);
    close_packet(layout, packet, gpulap_proto_close(message, at));
}

static uint8_t *put_clock_reading(uint8_t *at, unsigned clock, int64_t time_ns) {
    uint8_t *reading = gpulap_proto_open(at, SNAPSHOT_CLOCK);
    at = gpulap_proto_number(reading, READING_CLOCK, clock);
    return gpulap_proto_close(reading, gpulap_proto_number(at, READING_TIMESTAMP, (uint64_t)time_ns));
}

static void start_perfetto(void *state, const gpulap_timeline_info *info) {
    static const struct track_encoder encoder = {restart_sequence,   name_perfetto_track,  put_perfetto_mark,
                                                 end_perfetto_slice, put_perfetto_counter, put_vulkan_memory_event};
    struct track_layout *layout = state;
    layout->encoder = &encoder;
    layout->process_id = info->process_id;

    /* Our clock is the primary one, since the importer does not convert the times of memory events. */
    uint8_t *packet = open_packet(layout), *snapshot = gpulap_proto_open(packet, PACKET_CLOCK_SNAPSHOT);
    uint8_t *at = put_clock_reading(snapshot, BUILTIN_MONOTONIC, info->start_ns);
    at = put_clock_reading(at, BUILTIN_BOOTTIME, info->start_ns + info->boottime_offset_ns);
    at = gpulap_proto_number(at, SNAPSHOT_PRIMARY_CLOCK, BUILTIN_MONOTONIC);
    close_packet(layout, packet, gpulap_proto_close(snapshot, at));
    restart_sequence(layout);

    packet = open_packet(layout);
    uint8_t *descriptor = gpulap_proto_open(packet, PACKET_TRACK);
    uint8_t *process =
        gpulap_proto_open(gpulap_proto_number(descriptor, TRACK_UUID, PERFETTO_PROCESS_TRACK), TRACK_PROCESS);
    at = gpulap_proto_number(process, OWNER_PID, info->process_id);
    at = gpulap_proto_text(at, OWNER_PROCESS_NAME, info->process_name);
    if (*info->device_name)
        at = gpulap_proto_text(at, OWNER_PROCESS_LABEL, info->device_name);
    close_packet(layout, packet, gpulap_proto_close(descriptor, gpulap_proto_close(process, at)));
}

static void release_perfetto(void *state) {
    struct perfetto_writer *writer = state;
    gpulap_map_free(writer->layout.output->host, &writer->counters);
    gpulap_track_layout_free(&writer->layout);
}

const struct format gpulap_perfetto_format = {
    .state_bytes = sizeof(struct perfetto_writer),
    .start = start_perfetto,
    .frame = gpulap_lay_out_frame,
    .events = gpulap_lay_out_events,
    .release = release_perfetto,
};
