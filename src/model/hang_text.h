/* A report of a hang as text for people: for the log, the engine's callback and the command alike. */
#ifndef GPULAP_MODEL_HANG_TEXT_H
#define GPULAP_MODEL_HANG_TEXT_H

#include "model/event_list.h"

#include <gpulap/hang.h>

static inline bool gpulap_begins_hang_report(const gpulap_event *event) {
    return event->kind == GPULAP_EVENT_HANG && (uint64_t)event->as.value <= GPULAP_HANG_RECOVERED;
}

/* The state of a scope in words, such as "not reached". Null for a line that is no scope. */
const char *gpulap_hang_state_name(int64_t line);

/* Calls `print` for each line of text, which is printable and has no newline, from `first` to the end of its list.
 * A brief report leaves out the scopes that hold no suspect, and the middle of a long range of suspects. */
void gpulap_print_hang(const struct listed_event *first, bool is_brief, void (*print)(void *user, const char *line),
                       void *user);

#endif
