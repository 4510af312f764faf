/* Lays out the lines of a report of a hang. */
#include "model/hang_text.h"

#include "base/escape.h"

#include <stdio.h>

#define BRIEF_SCOPES_AT_EACH_END 12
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

static bool holds_suspect(const gpulap_event *line) {
    return line->as.value == GPULAP_HANG_SUSPECT || line->as.value == GPULAP_HANG_AROUND_SUSPECT;
}

static uint32_t count_suspect_lines(const struct listed_event *queue) {
    uint32_t count = 0;
    for (const struct listed_event *line = queue->next; line && line->event.as.value != GPULAP_HANG_QUEUE;
         line = line->next)
        count += holds_suspect(&line->event);
    return count;
}

void gpulap_print_hang(const struct listed_event *first, bool is_brief, void (*print)(void *user, const char *line),
                       void *user) {
    const gpulap_event *submit = NULL; /* a brief report shows it only above another line */
    uint32_t passed = 0, total = 0;    /* of this queue's scopes that hold a suspect */
    bool is_in_queue = false;
    for (const struct listed_event *line = first; line; line = line->next) {
        const int64_t kind = line->event.as.value;
        if (kind == GPULAP_HANG_QUEUE) {
            is_in_queue = true;
            submit = NULL;
            passed = 0;
            total = count_suspect_lines(line);
        } else if (is_brief && kind > GPULAP_HANG_QUEUE) {
            submit = kind == GPULAP_HANG_SUBMIT ? &line->event : submit;
            if (!holds_suspect(&line->event))
                continue;
            if (++passed > BRIEF_SCOPES_AT_EACH_END && passed + BRIEF_SCOPES_AT_EACH_END <= total) {
                if (passed == BRIEF_SCOPES_AT_EACH_END + 1)
                    print(user, "    ... more suspects, which a capture and the callback get");
                continue;
            }
        }
        if (submit)
            print_hang_line(submit, true, print, user);
        submit = NULL;
        print_hang_line(&line->event, is_in_queue, print, user);
    }
}
