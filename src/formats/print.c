/* A frame as an indented tree, for people. */
#include <gpulap/sinks.h>

#include "base/compiler.h"
#include "base/escape.h"

#include <inttypes.h>

#define PRINT_MAX_NAME_COLUMNS 60

/* Characters rather than bytes, so that names beyond ASCII keep the columns straight. */
static int printed_width(const gpulap_scope *scope) {
    int width = 2 * scope->depth;
    for (const char *at = scope->name; *at; at++)
        width += (*at & 0xc0) != 0x80;
    return width;
}

static void print_name(FILE *stream, const char *name) {
    char text[GPULAP_MAX_NAME_BYTES + 1];
    (void)snprintf(text, sizeof text, "%s", name);
    gpulap_text_make_printable(text);
    (void)fputs(text, stream);
}

/* In integers, so that the locale has no say. */
static void print_milliseconds(FILE *stream, int width, int64_t time_ns) {
    const int64_t microseconds = (time_ns + 500) / 1000;
    if (time_ns < 0)
        (void)fprintf(stream, "%*s", width + 7, "?");
    else
        (void)fprintf(stream, "%*" PRId64 ".%03" PRId64 " ms", width, microseconds / 1000, microseconds % 1000);
}

static void print_count(FILE *stream, const char *what, int64_t count) {
    if (count != GPULAP_UNKNOWN)
        (void)fprintf(stream, "  %" PRId64 " %s", count, what);
}

static void print_detail(FILE *stream, const gpulap_detail *detail) {
    if (detail->has_value)
        (void)fprintf(stream, "  value %" PRId64, detail->value);
    if (detail->has_counts && detail->counts_status != GPULAP_STATUS_TIMED) {
        (void)fprintf(stream, "  counts: %s", gpulap_status_name(detail->counts_status));
    } else if (detail->has_counts) {
        print_count(stream, "vertices", detail->counts.vertices);
        print_count(stream, "primitives", detail->counts.primitives);
        print_count(stream, "fragment invocations", detail->counts.fragment_invocations);
        print_count(stream, "compute invocations", detail->counts.compute_invocations);
    }
    if (detail->has_commands) {
        print_count(stream, "draws", detail->commands.draws);
        print_count(stream, "dispatches", detail->commands.dispatches);
        print_count(stream, "barriers", detail->commands.barriers);
    }
}

static void print_queue(FILE *stream, const gpulap_queue_activity *queue) {
    (void)fputs("queue ", stream);
    print_name(stream, queue->name);
    if (queue->busy_ns != GPULAP_UNKNOWN) {
        (void)fputs(": busy ", stream);
        print_milliseconds(stream, 0, queue->busy_ns);
        (void)fputs(", idle ", stream);
        print_milliseconds(stream, 0, queue->idle_ns);
    }
    (void)fputc('\n', stream);
}

static void print_scope(FILE *stream, const gpulap_frame *frame, const gpulap_scope *scope, int name_width) {
    (void)fprintf(stream, "%*s", 2 + 2 * scope->depth, "");
    print_name(stream, scope->name);
    (void)fprintf(stream, "%*s", GPULAP_MAX(name_width - printed_width(scope), 0), "");
    if (scope->status == GPULAP_STATUS_TIMED) {
        print_milliseconds(stream, 5, scope->duration_ns);
        (void)fputs("  self", stream);
        print_milliseconds(stream, 4, scope->self_ns);
    } else {
        (void)fprintf(stream, "    %s", gpulap_status_name(scope->status));
    }
    if (scope->depth && scope->queue != frame->scopes[scope->parent].queue) {
        (void)fputs("  on ", stream);
        print_name(stream, frame->queues[scope->queue].name);
    }
    if (scope->detail)
        print_detail(stream, scope->detail);
    (void)fputc('\n', stream);
}

void gpulap_print_frame(const gpulap_frame *frame, FILE *stream) {
    if (!frame || !stream)
        return;
    (void)fprintf(stream, "%sframe %" PRIu64 ": ", frame->is_side_work ? "side work after " : "", frame->id);
    if (frame->duration_ns == GPULAP_UNKNOWN) {
        (void)fputs("nothing was timed", stream);
    } else {
        print_milliseconds(stream, 0, frame->duration_ns);
        (void)fputs(" on the GPU", stream);
    }
    if (frame->dropped_scopes)
        (void)fprintf(stream, ", %" PRIu32 " scopes dropped", frame->dropped_scopes);
    (void)fputc('\n', stream);

    int name_width = 0, queue = -1;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const int width = printed_width(&frame->scopes[i]);
        if (width > name_width && width <= PRINT_MAX_NAME_COLUMNS)
            name_width = width;
    }
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        if (scope->depth == 0 && scope->queue != queue)
            print_queue(stream, &frame->queues[queue = scope->queue]);
        print_scope(stream, frame, scope, name_width);
    }
}
