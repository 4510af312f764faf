/* Everything in a capture that was skipped or flagged, in words. */
#ifndef GPULAP_ANALYSIS_NOTES_H
#define GPULAP_ANALYSIS_NOTES_H

#include "analysis/analysis.h"

struct note {
    const char *kind;
    uint64_t count;
    char *message;
};

struct notes {
    struct host *host;
    GPULAP_ARRAY(struct note) list;
};

struct notes list_notes(const struct analysis *analysis);
void free_notes(struct notes *notes);

#endif
