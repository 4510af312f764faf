/* The report of a hang or a lost device with which a capture ends. */
#ifndef GPULAP_ANALYSIS_HANG_H
#define GPULAP_ANALYSIS_HANG_H

#include "base/array.h"
#include "model/hang_text.h"

/* Set the host, and zero the rest. */
struct capture_hang {
    struct host *host;
    struct event_list lines; /* of the last report; empty if there was none, or the work moved on after it */
    uint32_t line_count;
    uint64_t slow_count; /* reports of stuck work that moved on after all */
};

void add_hang_line(struct capture_hang *hang, const gpulap_event *event);
void free_capture_hang(struct capture_hang *hang);

/* The sentence that sums it up, or null if there is no report. */
static inline const char *hang_summary(const struct capture_hang *hang) {
    return hang->lines.first ? hang->lines.first->event.name : NULL;
}

/* Calls `visit` with the path of each suspect, such as "post/bloom", in order, and once for each. */
void visit_hang_suspects(const struct capture_hang *hang, void (*visit)(void *user, const char *path), void *user);

#endif
