/* The .json format: Chrome's trace events.
 * Slices are "B" and "E" pairs. With "X" a reader must guess the depth of an empty slice at its parent's end, and
 * Perfetto reads its "dur" through a double, which can lose a nanosecond. */
#include "base/escape.h"
#include "formats/decimal.h"
#include "formats/track_layout.h"

#include <float.h>

/* The format has tracks only for threads, so the others get ids that no real thread has. */
#define JSON_FIRST_TRACK_THREAD 2000000000u

struct json_writer {
    struct track_layout layout;
    byte_array label_texts;          /* for each label, the part of an event from its name into its open "args" */
    GPULAP_ARRAY(size_t) label_ends; /* in that */

    /* Neighbouring events mostly share their track and their millisecond, so the text of those is cached. */
    track_id track;
    int64_t millisecond;
    uint8_t prefix[64];
    size_t prefix_length;
};

static uint8_t *put_json_text(uint8_t *at, const char *text) {
    *at++ = '"';
    at = (uint8_t *)gpulap_json_escape((char *)at, text);
    *at++ = '"';
    return at;
}

static GPULAP_NOINLINE void cache_json_prefix(struct json_writer *writer, track_id track, int64_t millisecond) {
    uint8_t *at = gpulap_put_unsigned(GPULAP_PUT_LITERAL(writer->prefix, "\",\"pid\":"), writer->layout.process_id);
    at = GPULAP_PUT_LITERAL(at, ",\"tid\":");
    at = gpulap_put_unsigned(at, track / 2 + (gpulap_is_thread_track(track) ? 0 : JSON_FIRST_TRACK_THREAD));
    at = GPULAP_PUT_LITERAL(at, ",\"ts\":");
    if (millisecond > 0)
        at = gpulap_put_integer(at, millisecond);
    writer->track = track;
    writer->millisecond = millisecond;
    writer->prefix_length = (size_t)(at - writer->prefix);
}

/* Begins an event, up to its time in microseconds with three decimals. */
static GPULAP_INLINE uint8_t *open_json_event(struct json_writer *writer, char phase, track_id track, int64_t time_ns) {
    const int64_t millisecond = time_ns / 1000000;
    if (track != writer->track || millisecond != writer->millisecond)
        cache_json_prefix(writer, track, millisecond);
    uint8_t *at = GPULAP_PUT_LITERAL(gpulap_output_room(writer->layout.output), ",\n{\"ph\":\"");
    *at++ = (uint8_t)phase;
    memcpy(at, writer->prefix, sizeof writer->prefix);
    at += writer->prefix_length;
    if (time_ns < 0)
        *at++ = '-';
    const uint64_t magnitude_ns = (uint64_t)(time_ns < 0 ? -time_ns : time_ns);
    at = millisecond > 0 ? gpulap_put_digits(at, magnitude_ns / 1000 % 1000, 3)
                         : gpulap_put_unsigned(at, magnitude_ns / 1000);
    *at++ = '.';
    return gpulap_put_digits(at, magnitude_ns % 1000, 3);
}

static void put_json_metadata(struct json_writer *writer, track_id track, const char *what, const char *name) {
    uint8_t *at = put_json_text(GPULAP_PUT_LITERAL(open_json_event(writer, 'M', track, 0), ",\"name\":"), what);
    at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"args\":{\"name\":"), name);
    writer->layout.output->at = GPULAP_PUT_LITERAL(at, "}}");
}

static void name_json_track(struct track_layout *layout, track_id track, const char *name) {
    if (*name)
        put_json_metadata((struct json_writer *)layout, track, "thread_name", name);
}

static void forget_json_labels(struct track_layout *layout) {
    struct json_writer *writer = (struct json_writer *)layout;
    writer->label_texts.count = writer->label_ends.count = 0;
}

static GPULAP_NOINLINE bool add_json_label(struct json_writer *writer) {
    struct host *host = writer->layout.output->host;
    const struct labels *labels = &writer->layout.labels;
    const struct label *label = &labels->list.items[writer->label_ends.count];
    const char *category = labels->texts.list.items[label->key.category].text;
    const char *file = labels->texts.list.items[label->key.file].text;
    uint8_t *at = gpulap_bytes_room(host, &writer->label_texts, OUTPUT_ROOM_BYTES);
    size_t *end = at ? gpulap_array_push(host, &writer->label_ends) : NULL;
    if (!end)
        return false;
    at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"name\":"), label->name);
    if (*category)
        at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"cat\":"), category);
    at = GPULAP_PUT_LITERAL(at, ",\"args\":{");
    if (*file) {
        at = put_json_text(GPULAP_PUT_LITERAL(at, "\"file\":"), file);
        at = gpulap_put_unsigned(GPULAP_PUT_LITERAL(at, ",\"line\":"), label->key.line);
    }
    gpulap_bytes_keep(&writer->label_texts, at);
    *end = writer->label_texts.count;
    return true;
}

static void put_json_arrow(struct json_writer *writer, const struct track_mark *mark) {
    uint8_t *at = open_json_event(writer, mark->ends_arrow ? 'f' : 's', mark->track, mark->time_ns);
    at = GPULAP_PUT_LITERAL(at, ",\"name\":\"submit\",\"cat\":\"submit\",\"bp\":\"e\",\"id\":");
    writer->layout.output->at = GPULAP_PUT_LITERAL(gpulap_put_unsigned(at, (uint32_t)mark->arrow), "}");
}

static void put_json_mark(struct track_layout *layout, const struct track_mark *mark) {
    struct json_writer *writer = (struct json_writer *)layout;
    while (GPULAP_UNLIKELY(mark->label >= writer->label_ends.count)) {
        if (!add_json_label(writer)) {
            gpulap_output_out_of_memory(layout->output);
            return;
        }
    }
    uint8_t *at = open_json_event(writer, mark->is_instant ? 'i' : 'B', mark->track, mark->time_ns);
    if (mark->is_instant)
        at = GPULAP_PUT_LITERAL(at, ",\"s\":\"t\"");
    const size_t start = mark->label ? writer->label_ends.items[mark->label - 1] : 0;
    at = gpulap_put_bytes(at, writer->label_texts.items + start, writer->label_ends.items[mark->label] - start);
    for (size_t i = 0; i < mark->argument_count; i++) {
        const struct mark_argument *argument = &mark->arguments[i];
        if (at[-1] != '{')
            *at++ = ',';
        at = GPULAP_PUT_LITERAL(put_json_text(at, argument->key), ":");
        at = argument->text ? put_json_text(at, argument->text) : gpulap_put_integer(at, argument->number);
    }
    layout->output->at = GPULAP_PUT_LITERAL(at, "}}");
    if (mark->arrow)
        put_json_arrow(writer, mark);
}

static void end_json_slice(struct track_layout *layout, track_id track, int64_t time_ns) {
    layout->output->at = GPULAP_PUT_LITERAL(open_json_event((struct json_writer *)layout, 'E', track, time_ns), "}");
}

static uint8_t *put_json_number(uint8_t *at, double number) {
    if (gpulap_is_whole(number))
        return gpulap_put_integer(at, (int64_t)number);
    char text[64];
    (void)snprintf(text, sizeof text, "%.17g", number);
    for (const char *letter = text; *letter; letter++) {
        if (strchr("0123456789e+-", *letter))
            *at++ = (uint8_t)*letter;
        else if (at[-1] != '.') /* the locale's decimal sign, which can take several bytes */
            *at++ = '.';
    }
    return at;
}

static void put_json_counter(struct track_layout *layout, const gpulap_event *event) {
    static const char *const units[] = {"value", "bytes", "ns", "percent"};
    if (!(event->as.number >= -DBL_MAX && event->as.number <= DBL_MAX)) /* JSON has no infinity and no NaN */
        return;
    uint8_t *at =
        open_json_event((struct json_writer *)layout, 'C', (track_id)layout->process_id << 1 | 1, event->time_ns);
    at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"name\":"), event->name);
    if (*event->site->category)
        at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"cat\":"), event->site->category);
    at = put_json_text(GPULAP_PUT_LITERAL(at, ",\"args\":{"), units[event->unit]);
    layout->output->at = GPULAP_PUT_LITERAL(put_json_number(GPULAP_PUT_LITERAL(at, ":"), event->as.number), "}}");
}

static void start_json(void *state, const gpulap_timeline_info *info) {
    static const struct track_encoder encoder = {forget_json_labels, name_json_track,  put_json_mark,
                                                 end_json_slice,     put_json_counter, NULL};
    struct json_writer *writer = state;
    struct output_file *output = writer->layout.output;
    writer->layout.encoder = &encoder;
    writer->layout.process_id = info->process_id;
    uint8_t *at = GPULAP_PUT_LITERAL(gpulap_output_room(output), "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    at = GPULAP_PUT_LITERAL(at, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":");
    at = GPULAP_PUT_LITERAL(gpulap_put_unsigned(at, info->process_id), ",\"args\":{\"name\":");
    at = GPULAP_PUT_LITERAL(put_json_text(at, info->process_name), ",\"device\":");
    output->at = GPULAP_PUT_LITERAL(put_json_text(at, info->device_name), "}}");
    gpulap_output_commit(output);
}

static void end_json(void *state) {
    struct output_file *output = ((struct track_layout *)state)->output;
    if (output->whole_bytes)
        output->at = GPULAP_PUT_LITERAL(gpulap_output_room(output), "\n]}\n");
}

static void release_json(void *state) {
    struct json_writer *writer = state;
    gpulap_array_free(writer->layout.output->host, &writer->label_texts);
    gpulap_array_free(writer->layout.output->host, &writer->label_ends);
    gpulap_track_layout_free(&writer->layout);
}

const struct format gpulap_json_format = {
    .state_bytes = sizeof(struct json_writer),
    .start = start_json,
    .frame = gpulap_lay_out_frame,
    .events = gpulap_lay_out_events,
    .put_ending = end_json,
    .release = release_json,
};
