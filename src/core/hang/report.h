/* A report of a hang or a loss, as the events that carry its lines. */
#ifndef GPULAP_CORE_HANG_REPORT_H
#define GPULAP_CORE_HANG_REPORT_H

#include "core/hang/suspects.h"
#include "model/event_list.h"

#include <gpulap/hang.h>

/* The first line sums up the rest, and so is added last. Set the first two, and zero the rest. */
struct hang_report {
    struct host *host;
    int64_t time_ns;
    struct event_list lines; /* all but the first */

    /* What the first line says. */
    uint32_t suspect_count;
    const struct trail_step *first_suspect, *last_suspect;
    const struct trail_step *owing_submit; /* the first that is stuck, or else that is waiting */
    const char *owing_queue;
    bool is_stuck;
};

GPULAP_PRINTF(3) void gpulap_report_line(struct hang_report *report, gpulap_hang_line kind, const char *format, ...);

/* Adds each queue that has work, with its scopes. Those in `moving_queues`, a set of bits, get only one line. */
void gpulap_report_queues(struct hang_report *report, const struct trail *trail, const struct earlier_crumbs *earlier,
                          uint32_t moving_queues);

/* Appends the whole report to `lines`, and frees it. The trail still exists. `stall_ns` is how long nothing moved. */
void gpulap_report_finish(struct hang_report *report, gpulap_hang_line kind, int64_t stall_ns,
                          struct event_list *lines);

#endif
