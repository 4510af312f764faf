/* Lays out the lines of a report of a hang. */
#include "model/hang_text.h"

#include "base/escape.h"

#include <stdio.h>

#define MAX_BRIEF_SCOPES 24
#define MAX_HANG_INDENT 32

const char *gpulap_hang_state_name(int64_t line) {
    static const char *const names[] = {"finished", "suspect", "around a suspect", "not reached"};
    return line >= GPULAP_HANG_FINISHED && line <= GPULAP_HANG_NOT_REACHED ? names[line - GPULAP_HANG_FINISHED] : NULL;
}

static void print_hang_line(const gpulap_event *event, bool is_in_queue, void (*print)(void *user, const char *line),
                            void *user) {
    static const char *const marks[] = {"finished", "SUSPECT", "unfinished", "not reached"};
    const int64_t kind = event->as.value;
    char text[GPULAP_MAX_NAME_BYTES + 512];
    if (gpulap_hang_state_name(kind)) {
        const int length = snprintf(text, sizeof text, "    %-11s  %*s%.1024s", marks[kind - GPULAP_HANG_FINISHED],
                                    2 * GPULAP_MIN(event->depth, MAX_HANG_INDENT), "", event->name);
        if (*event->site->file)
            (void)snprintf(text + length, sizeof text - (size_t)length, "  (%.400s:%u)", event->site->file,
                           event->site->line);
    } else {
        const int indent = kind == GPULAP_HANG_SUBMIT ? 2 : is_in_queue && kind != GPULAP_HANG_QUEUE ? 4 : 0;
        (void)snprintf(text, sizeof text, "%*s%s%s", indent, "", kind == GPULAP_HANG_OMITTED ? "... " : "",
                       event->name);
    }
    gpulap_text_make_printable(text);
    print(user, text);
}

void gpulap_print_hang(const struct listed_event *first, bool is_brief, void (*print)(void *user, const char *line),
                       void *user) {
    const gpulap_event *submit = NULL; /* a brief report shows it only above another line */
    uint32_t scope_count = 0;
    bool is_in_queue = false;
    for (const struct listed_event *line = first; line; line = line->next) {
        const int64_t kind = line->event.as.value;
        is_in_queue |= kind == GPULAP_HANG_QUEUE;
        if (is_brief && (kind == GPULAP_HANG_QUEUE || kind == GPULAP_HANG_SUBMIT))
            submit = kind == GPULAP_HANG_SUBMIT ? &line->event : NULL;
        const bool holds_suspect = kind == GPULAP_HANG_SUSPECT || kind == GPULAP_HANG_AROUND_SUSPECT;
        if (is_brief && kind > GPULAP_HANG_QUEUE && (!holds_suspect || ++scope_count > MAX_BRIEF_SCOPES))
            continue;
        if (submit)
            print_hang_line(submit, true, print, user);
        submit = NULL;
        print_hang_line(&line->event, is_in_queue, print, user);
    }
    if (scope_count > MAX_BRIEF_SCOPES)
        print(user, "... and more suspects, which a capture and the callback get");
}
