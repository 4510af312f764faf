/* What the profiler logged while a capture was taken: each message once, with its highest count. */
#ifndef GPULAP_ANALYSIS_DIAGNOSTICS_H
#define GPULAP_ANALYSIS_DIAGNOSTICS_H

#include "base/host.h"

#include <gpulap/event.h>

#define MAX_DIAGNOSTICS 64

struct diagnostic {
    uint64_t key; /* the hash of the whole message */
    uint64_t count;
    char message[512];
};

/* Zero is empty. */
struct diagnostics {
    struct diagnostic items[MAX_DIAGNOSTICS]; /* as they first occurred */
    size_t count;
    bool has_more;
    bool is_over_budget; /* one was GPULAP_ERROR_OVER_BUDGET */
};

/* Takes any event, and keeps those that are diagnostics. */
void add_diagnostic(struct diagnostics *diagnostics, const gpulap_event *event);

/* The message and its count, for gpulap_free. */
char *diagnostic_text(struct host *host, const struct diagnostic *diagnostic);

#define MORE_DIAGNOSTICS_TEXT "The profiler logged further messages, which are not listed"

#endif
