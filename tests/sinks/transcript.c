/* A sink that writes down every field. */
#include "sinks/transcript.h"

#include <inttypes.h>

/* Bytes other than printable ASCII are written as %XX. */
static void put_text(FILE *stream, const char *text) {
    (void)fputc('\t', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        (void)(*at < ' ' || *at > '~' || *at == '%' ? fprintf(stream, "%%%02X", *at) : fputc(*at, stream));
}

static void put_numbers(FILE *stream, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        (void)fprintf(stream, "\t%" PRId64, numbers[i]);
}

#define PUT_LINE(stream, kind, text, ...)                                                               \
    ((void)fputs(kind, stream), put_text(stream, text),                                                 \
     put_numbers(stream, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
     (void)fputc('\n', stream))

static void put_site(FILE *stream, const gpulap_site *site) {
    (void)fputs("site", stream);
    put_text(stream, site->category);
    PUT_LINE(stream, "", site->file, site->line, site->flags);
}

static void put_start(void *stream, const gpulap_timeline_info *info) {
    PUT_LINE(stream, "process", info->process_name, info->process_id, info->start_ns, info->boottime_offset_ns);
    PUT_LINE(stream, "device", info->device_name, info->vendor_id, info->device_id, info->driver_version,
             info->api_version);
}

static void put_submission(FILE *stream, const gpulap_submission *submission) {
    PUT_LINE(stream, "submission", "", submission->time_ns, submission->thread_id, submission->first_scope);
    if (submission->number)
        PUT_LINE(stream, "work", "", submission->number, submission->queue, submission->begin_ns, submission->end_ns);
    for (uint32_t i = 0; i < submission->semaphore_count; i++) {
        const gpulap_semaphore_use *use = &submission->semaphores[i];
        PUT_LINE(stream, "semaphore", use->name, use->is_signal, use->signaller, use->signaller_queue,
                 use->signaller_number, use->signal_ns, (int64_t)use->value);
    }
}

static void put_frame(void *stream, const gpulap_frame *frame) {
    PUT_LINE(stream, "frame", "", (int64_t)frame->id, frame->begin_ns, frame->duration_ns, frame->cpu_begin_ns,
             frame->cpu_end_ns, frame->process_id, frame->dropped_scopes, frame->calibrated, frame->alignment_error_ns,
             frame->stamp_count, frame->added_ns, frame->added_basis);
    for (const gpulap_queue_activity *queue = frame->queues; queue != frame->queues + frame->queue_count; queue++) {
        PUT_LINE(stream, "queue", queue->name, queue->busy_ns, queue->idle_ns);
        for (uint32_t i = 0; i < queue->gap_count; i++)
            PUT_LINE(stream, "gap", "", queue->gaps[i].begin_ns, queue->gaps[i].end_ns);
    }
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        const gpulap_detail *detail = scope->detail;
        put_site(stream, scope->site);
        PUT_LINE(stream, "scope", scope->name, scope->begin_ns, scope->duration_ns, scope->status, scope->queue,
                 scope->parent, scope->depth, scope->self_ns, scope->thread_id);
        if (scope->chance)
            PUT_LINE(stream, "chance", "", scope->chance);
        if (detail)
            PUT_LINE(stream, "detail", "", detail->has_value, detail->value, detail->has_counts, detail->counts_status,
                     detail->counts.vertices, detail->counts.primitives, detail->counts.fragment_invocations,
                     detail->counts.compute_invocations);
        if (detail && detail->has_commands)
            PUT_LINE(stream, "commands", "", detail->commands.draws, detail->commands.dispatches,
                     detail->commands.barriers);
    }
    for (uint32_t i = 0; i < frame->submission_count; i++)
        put_submission(stream, &frame->submissions[i]);
}

static void put_events(void *stream, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++) {
        const bool is_memory = event->kind == GPULAP_EVENT_MEMORY;
        put_site(stream, event->site);
        PUT_LINE(stream, "event", event->name, event->time_ns, event->kind, event->thread_id, event->depth,
                 is_memory ? 0 : event->as.value, event->unit);
        if (is_memory) {
            const gpulap_memory_event *memory = event->as.memory;
            PUT_LINE(stream, "memory", "", memory->action, memory->origin, (int64_t)memory->size_bytes,
                     memory->memory_type, memory->object_type, memory->heap, memory->state, (int64_t)memory->allocation,
                     (int64_t)memory->object, (int64_t)memory->offset_bytes);
        }
    }
}

gpulap_sink transcript_sink(FILE *stream) {
    return (gpulap_sink){.user = stream, .start = put_start, .frame = put_frame, .events = put_events};
}
