/* The .csv format: a row for each GPU scope, as RFC 4180 has it. What is unknown is empty. */
#include "base/escape.h"
#include "formats/decimal.h"
#include "formats/format.h"

static uint8_t *put_csv_text(uint8_t *at, const char *text) {
    return GPULAP_PUT_LITERAL((uint8_t *)gpulap_csv_escape((char *)at, text), ",");
}

static uint8_t *put_csv_number(uint8_t *at, bool is_known, int64_t number) {
    return GPULAP_PUT_LITERAL(is_known ? gpulap_put_integer(at, number) : at, ",");
}

static uint8_t *put_csv_detail(uint8_t *at, const gpulap_detail *detail) {
    if (!detail)
        return GPULAP_PUT_LITERAL(at, ",,,,,");
    at = put_csv_number(at, detail->has_value, detail->value);
    const bool is_counted = detail->has_counts && detail->counts_status == GPULAP_STATUS_TIMED;
    const int64_t counts[] = {detail->counts.vertices, detail->counts.primitives, detail->counts.fragment_invocations,
                              detail->counts.compute_invocations};
    for (size_t i = 0; i < GPULAP_COUNT_OF(counts); i++)
        at = put_csv_number(at, is_counted && counts[i] != GPULAP_UNKNOWN, counts[i]);
    return at;
}

/* The last three cells of a row. */
static uint8_t *put_csv_commands(uint8_t *at, const gpulap_detail *detail) {
    if (!detail || !detail->has_commands)
        return GPULAP_PUT_LITERAL(at, ",,,\n");
    at = put_csv_number(GPULAP_PUT_LITERAL(at, ","), true, detail->commands.draws);
    at = put_csv_number(at, true, detail->commands.dispatches);
    return GPULAP_PUT_LITERAL(gpulap_put_integer(at, detail->commands.barriers), "\n");
}

/* As a fraction of 1. Six decimals tell all chances apart. */
static uint8_t *put_csv_chance(uint8_t *at, uint16_t chance) {
    if (!chance)
        return GPULAP_PUT_LITERAL(at, "1");
    return gpulap_put_digits(GPULAP_PUT_LITERAL(at, "0."), chance * UINT64_C(1000000) / GPULAP_CHANCE_SCALE, 6);
}

static void start_csv(void *state, const gpulap_timeline_info *info) {
    (void)info;
    struct output_file *output = *(struct output_file **)state;
    output->at = GPULAP_PUT_LITERAL(gpulap_output_room(output),
                                    "frame,queue,depth,name,begin_ns,duration_ns,status,self_ns,category,thread,file,"
                                    "line,value,vertices,primitives,fragment_invocations,compute_invocations,chance,"
                                    "draws,dispatches,barriers\n");
}

/* Stands for what has no rows: its status says what, and its value how many. */
static void put_csv_loss(struct output_file *output, gpulap_frame_id frame, const char *status, int64_t count) {
    uint8_t *at = GPULAP_PUT_LITERAL(put_csv_number(gpulap_output_room(output), frame, (int64_t)frame), ",,,,,");
    at = put_csv_number(GPULAP_PUT_LITERAL(put_csv_text(at, status), ",,,,,"), true, count);
    output->at = put_csv_commands(GPULAP_PUT_LITERAL(at, ",,,,"), NULL);
}

static void put_csv_frame(void *state, const gpulap_frame *frame) {
    struct output_file *output = *(struct output_file **)state;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
        uint8_t *at = put_csv_number(gpulap_output_room(output), !frame->is_side_work, (int64_t)frame->id);
        at = put_csv_text(at, frame->queues[scope->queue].name);
        at = put_csv_number(at, true, scope->depth);
        at = put_csv_text(at, scope->name);
        at = put_csv_number(at, is_timed, scope->begin_ns);
        at = put_csv_number(at, is_timed, scope->duration_ns);
        at = put_csv_text(at, gpulap_status_name(scope->status));
        at = put_csv_number(at, scope->self_ns != GPULAP_UNKNOWN, scope->self_ns);
        at = put_csv_text(at, scope->site->category);
        at = put_csv_number(at, true, scope->thread_id);
        at = put_csv_text(at, scope->site->file);
        at = put_csv_number(at, scope->site->line, scope->site->line);
        at = put_csv_detail(at, scope->detail);
        output->at = put_csv_commands(is_timed ? put_csv_chance(at, scope->chance) : at, scope->detail);
    }
    if (frame->dropped_scopes)
        put_csv_loss(output, frame->is_side_work ? 0 : frame->id, "scopes dropped", frame->dropped_scopes);
}

static void put_csv_diagnostic(struct output_file *output, const gpulap_event *event) {
    uint8_t *at = put_csv_text(GPULAP_PUT_LITERAL(gpulap_output_room(output), ",,,"), event->name);
    at = GPULAP_PUT_LITERAL(put_csv_number(at, true, event->time_ns), ",diagnostic,,");
    at = put_csv_number(GPULAP_PUT_LITERAL(put_csv_text(at, event->site->category), ",,,"), true, event->as.value);
    output->at = put_csv_commands(GPULAP_PUT_LITERAL(at, ",,,,"), NULL);
}

static void put_csv_events(void *state, const gpulap_event *events, size_t count) {
    struct output_file *output = *(struct output_file **)state;
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == GPULAP_EVENT_FRAMES_LOST)
            put_csv_loss(output, 0, "frames lost", events[i].as.value);
        else if (events[i].kind == GPULAP_EVENT_DIAGNOSTIC)
            put_csv_diagnostic(output, &events[i]);
    }
}

const struct format gpulap_csv_format = {
    .state_bytes = sizeof(struct output_file *),
    .start = start_csv,
    .frame = put_csv_frame,
    .events = put_csv_events,
};
