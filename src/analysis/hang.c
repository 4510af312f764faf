/* Keeps the last report of a hang, and spells out its suspects. */
#include "analysis/hang.h"

#include "model/names.h"

#include <gpulap/frame.h>

#include <stdio.h>

/* A bound on the memory that a damaged capture can take. */
#define MAX_HANG_LINES 200000

void add_hang_line(struct capture_hang *hang, const gpulap_event *event) {
    if (event->kind != GPULAP_EVENT_HANG)
        return;
    const bool begins = gpulap_begins_hang_report(event);
    const bool withdraws = event->as.value == GPULAP_HANG_RECOVERED;
    hang->slow_count += withdraws && hang->lines.first && hang->lines.first->event.as.value == GPULAP_HANG_STUCK;
    if (begins)
        free_capture_hang(hang);
    if (!withdraws && (begins || hang->lines.first) && hang->line_count++ < MAX_HANG_LINES)
        gpulap_event_list_put(hang->host, &hang->lines, 0, event);
}

void free_capture_hang(struct capture_hang *hang) {
    gpulap_event_list_free(hang->host, &hang->lines);
    hang->line_count = 0;
}

void visit_hang_suspects(const struct capture_hang *hang, void (*visit)(void *user, const char *path), void *user) {
    char path[GPULAP_MAX_TEXT_BYTES];
    size_t ends[2 * GPULAP_MAX_DEPTH] = {0}, depth_count = 0; /* where the path of each open scope ends */
    struct names seen = {0};
    for (const struct listed_event *line = hang->lines.first; line; line = line->next) {
        const gpulap_event *event = &line->event;
        if (!gpulap_hang_state_name(event->as.value))
            continue;
        const size_t depth = GPULAP_MIN(GPULAP_MIN(event->depth, depth_count), GPULAP_COUNT_OF(ends) - 1);
        const size_t start = depth ? ends[depth - 1] : 0;
        const int length = snprintf(path + start, sizeof path - start, "%s%s", depth ? "/" : "", event->name);
        ends[depth] = GPULAP_MIN(start + (size_t)length, sizeof path - 1);
        depth_count = depth + 1;
        const size_t seen_count = seen.list.count;
        if (event->as.value == GPULAP_HANG_SUSPECT &&
            gpulap_names_intern(hang->host, &seen, path, ends[depth]) == seen_count)
            visit(user, path);
    }
    gpulap_names_free(hang->host, &seen);
}
