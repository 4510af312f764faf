/* The plain sentences with which a report opens. */
#ifndef GPULAP_ANALYSIS_VERDICT_H
#define GPULAP_ANALYSIS_VERDICT_H

#include "analysis/analysis.h"

struct report_verdict {
    struct host *host;
    GPULAP_ARRAY(char *) sentences; /* the most important first */
};

struct report_verdict reach_verdict(const struct analysis *analysis);
void free_verdict(struct report_verdict *verdict);

#endif
