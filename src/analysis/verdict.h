/* The plain sentences with which a report opens. */
#ifndef GPULAP_ANALYSIS_VERDICT_H
#define GPULAP_ANALYSIS_VERDICT_H

#include "analysis/analysis.h"

struct verdict {
    struct host *host;
    GPULAP_ARRAY(char *) sentences; /* the most important first */
};

struct verdict reach_verdict(const struct analysis *analysis);
void free_verdict(struct verdict *verdict);

#endif
