/* Gives each scope of a trail its state, and puts the result into lines. */
#include "core/hang/report.h"

#include "model/figure.h"
#include "model/profiler.h"

#include <stdarg.h>

/* Scopes and submits this far from the suspects are left out. No suspect is. */
#define CONTEXT_LINES 200

#define REPORT_LINE_BYTES 1024

static void put_report_line(struct hang_report *report, gpulap_hang_line kind, const char *name,
                            const gpulap_site *site, uint16_t depth) {
    const gpulap_event event = {.time_ns = report->time_ns,
                                .name = name,
                                .site = site,
                                .as.value = kind,
                                .depth = depth,
                                .kind = GPULAP_EVENT_HANG};
    gpulap_event_list_put(report->host, &report->lines, 0, &event);
}

void gpulap_report_line(struct hang_report *report, gpulap_hang_line kind, const char *format, ...) {
    char text[REPORT_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_report_line(report, kind, text, &gpulap_no_site, 0);
}

/* ---- Scopes ---- */

/* Gives each step that begins a scope its gpulap_hang_line. `open` has room for the deepest nesting. */
static void judge_scopes(const struct trail_step *steps, const struct trail_sequence *sequence,
                         const struct suspect_range *range, uint8_t *states, uint32_t *open) {
    uint32_t depth = 0;
    bool is_past_suspects = false;
    for (uint32_t i = sequence->first; i < sequence->end; i++) {
        if (i >= range->first && i < range->end && steps[i].flags & STEP_AFTER_WORK) {
            is_past_suspects = true;
            for (uint32_t level = depth; level-- > 0 && states[open[level]] != GPULAP_HANG_SUSPECT;)
                states[open[level]] = level + 1 == depth ? GPULAP_HANG_SUSPECT : GPULAP_HANG_AROUND_SUSPECT;
        }
        if (steps[i].kind == TRAIL_BEGIN) {
            states[i] = is_past_suspects || i >= range->end ? GPULAP_HANG_NOT_REACHED : GPULAP_HANG_FINISHED;
            open[depth++] = i;
        }
        depth -= steps[i].kind == TRAIL_END;
    }
}

static bool has_line(const struct trail_step *step) {
    return step->kind == TRAIL_BEGIN || step->kind == TRAIL_SUBMIT;
}

static void note_omitted(struct hang_report *report, uint32_t *count) {
    if (*count)
        gpulap_report_line(report, GPULAP_HANG_OMITTED, "%u more scopes and submits", *count);
    *count = 0;
}

static void report_scope(struct hang_report *report, const struct trail_step *step, gpulap_hang_line state) {
    const gpulap_site site = {.name = "", .category = "", .file = step->text, .line = step->line};
    put_report_line(report, state, step->name, &site, step->depth);
    if (state != GPULAP_HANG_SUSPECT)
        return;
    report->first_suspect = report->suspect_count++ ? report->first_suspect : step;
    report->last_suspect = step;
}

static void report_steps(struct hang_report *report, const struct trail_step *steps,
                         const struct trail_sequence *sequence, const struct suspect_range *range,
                         const uint8_t *states) {
    uint32_t first = range->first, end = range->end;
    for (uint32_t lines = 0; first > sequence->first && lines < CONTEXT_LINES;)
        lines += has_line(&steps[--first]);
    for (uint32_t lines = 0; end < sequence->end && lines < CONTEXT_LINES;)
        lines += has_line(&steps[end++]);
    uint32_t omitted = 0, shown_depth = 0; /* a scope is shown only if its parent is */
    for (uint32_t i = sequence->first; i < sequence->end; i++) {
        const struct trail_step *step = &steps[i];
        const bool is_scope = step->kind == TRAIL_BEGIN, is_near = i >= first && i < end;
        const bool is_shown = is_scope ? states[i] == GPULAP_HANG_SUSPECT || states[i] == GPULAP_HANG_AROUND_SUSPECT ||
                                             (is_near && step->depth <= shown_depth)
                                       : is_near || (range->missing_id && i == range->submit);
        if (is_scope)
            shown_depth = is_shown ? step->depth + 1u : GPULAP_MIN(shown_depth, step->depth);
        if (!has_line(step))
            continue;
        omitted += !is_shown;
        if (!is_shown)
            continue;
        note_omitted(report, &omitted);
        if (is_scope)
            report_scope(report, step, (gpulap_hang_line)states[i]);
        else
            gpulap_report_line(report, GPULAP_HANG_SUBMIT, "%s", step->name);
        if (range->may_wait && i == range->submit)
            gpulap_report_line(report, GPULAP_HANG_NOTE, "It %s %s.", range->is_waiting ? "waits for" : "may wait for",
                               step->text);
    }
    note_omitted(report, &omitted);
}

static void report_sequence(struct hang_report *report, const struct trail *trail,
                            const struct trail_sequence *sequence, const struct suspect_range *range) {
    uint32_t *open = gpulap_allocate(report->host, trail->steps.count * (sizeof *open + 1));
    if (!open) {
        gpulap_report_line(report, GPULAP_HANG_NOTE, "Memory ran out, so scopes are missing.");
        return;
    }
    uint8_t *states = (uint8_t *)(open + trail->steps.count);
    judge_scopes(trail->steps.items, sequence, range, states, open);
    report_steps(report, trail->steps.items, sequence, range, states);
    gpulap_free(report->host, open);
}

/* ---- Queues ---- */

/* Null if the queue has no work. */
static const char *describe_queue(struct hang_report *report, const struct trail *trail,
                                  const struct earlier_crumbs *earlier, uint32_t queue, bool is_moving) {
    const char *state = NULL;
    bool is_stuck = false;
    for (size_t i = 0; i < trail->sequences.count && !is_stuck; i++) {
        if (trail->sequences.items[i].queue != queue)
            continue;
        if (is_moving || trail->is_after_loss)
            return is_moving ? " is making progress" : "";
        const struct suspect_range range = gpulap_find_suspects(trail, &trail->sequences.items[i], earlier);
        is_stuck = range.missing_id && !range.is_waiting;
        state = is_stuck ? " is stuck" : range.missing_id ? " is waiting" : state ? state : "";
        if (range.missing_id && (!report->owing_submit || is_stuck > report->is_stuck)) {
            report->owing_submit = &trail->steps.items[range.submit];
            report->owing_queue = trail->device->queues[queue].name;
            report->is_stuck = is_stuck;
        }
    }
    return state;
}

void gpulap_report_queues(struct hang_report *report, const struct trail *trail, const struct earlier_crumbs *earlier,
                          uint32_t moving_queues) {
    if (trail->is_incomplete) {
        gpulap_report_line(report, GPULAP_HANG_NOTE, "Memory ran out, so the scopes are missing.");
        return;
    }
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++) {
        const bool is_moving = moving_queues >> queue & 1;
        const char *state = describe_queue(report, trail, earlier, queue, is_moving);
        if (state)
            gpulap_report_line(report, GPULAP_HANG_QUEUE, "Queue \"%.64s\"%s", trail->device->queues[queue].name,
                               state);
        for (size_t i = 0; state && !is_moving && i < trail->sequences.count; i++) {
            const struct trail_sequence *sequence = &trail->sequences.items[i];
            if (sequence->queue != queue)
                continue;
            const struct suspect_range range = gpulap_find_suspects(trail, sequence, earlier);
            report_sequence(report, trail, sequence, &range);
        }
    }
}

/* ---- The first line ---- */

static void describe_suspects(const struct hang_report *report, char *text, size_t size) {
    const struct trail_step *first = report->first_suspect;
    if (report->suspect_count > 1)
        (void)snprintf(text, size, "in one of %u scopes, from \"%.200s\" to \"%.200s\"", report->suspect_count,
                       first->name, report->last_suspect->name);
    else if (first && *first->text)
        (void)snprintf(text, size, "in \"%.200s\" (%.400s:%u)", first->name, first->text, first->line);
    else if (first)
        (void)snprintf(text, size, "in \"%.200s\"", first->name);
    else if (report->owing_submit)
        (void)snprintf(text, size, "outside every scope, in %s", report->owing_submit->name);
    else
        (void)snprintf(text, size, "outside every scope that gpulap knows of");
}

void gpulap_report_finish(struct hang_report *report, gpulap_hang_line kind, int64_t stall_ns,
                          struct event_list *lines) {
    struct event_list rest = report->lines;
    report->lines = *lines;
    char suspects[REPORT_LINE_BYTES - 128];
    describe_suspects(report, suspects, sizeof suspects);
    const struct figure stall = duration_text((double)stall_ns);
    if (kind == GPULAP_HANG_STUCK)
        gpulap_report_line(report, kind, "The GPU has made no progress for %s, %s.", stall.text, suspects);
    else if (kind == GPULAP_HANG_DEVICE_LOST)
        gpulap_report_line(report, kind, "The device was lost %s.", suspects);
    else if (kind == GPULAP_HANG_WAITING)
        gpulap_report_line(report, kind, "The queue \"%.64s\" has waited %s for %s.", report->owing_queue, stall.text,
                           report->owing_submit->text);
    else
        gpulap_report_line(report, kind, "The work has moved on after %s: it was slow, and not hung.", stall.text);
    for (const struct listed_event *line = rest.first; line; line = line->next)
        gpulap_event_list_put(report->host, &report->lines, 0, &line->event);
    gpulap_event_list_free(report->host, &rest);
    *lines = report->lines;
}
