/* What a capture says about pipelines: their GPU time over all passes, their creation, and the compiler's statistics.
 */
#ifndef GPULAP_ANALYSIS_PIPELINE_TOTALS_H
#define GPULAP_ANALYSIS_PIPELINE_TOTALS_H

#include "analysis/common/allocate.h"
#include "base/map.h"

#include <gpulap/stats.h>

struct compiler_statistic {
    char *shader, *name;
    int64_t value;
};

/* What is not known is NAN. */
struct creation_totals {
    double count, total_ns, cache_hits;
};

/* The facts about the pipelines that share a generated name. */
struct created_pipelines {
    char *name;
    struct creation_totals creation;
    double code_bytes;
    GPULAP_ARRAY(char *) debug_names;
    GPULAP_ARRAY(struct compiler_statistic) statistics;
};

/* The draws or dispatches of one name, wherever they ran. */
struct pipeline_row {
    const char *name; /* the summary's */
    uint64_t calls;
    double total_ns, share;                /* NAN if none was timed */
    bool is_estimated;                     /* some sat out under a budget */
    uint64_t timed_calls, unsampled_calls; /* of the paths that have a time, and of those that a budget left without */

    struct creation_totals creation;
    uint32_t variant_count;                  /* how many generated names go by this name */
    const struct created_pipelines *variant; /* the only one, or null */
};

/* Set `host`, and leave the rest zero. Its size follows the number of names, up to a limit. */
struct pipeline_totals {
    struct host *host;
    GPULAP_ARRAY(struct created_pipelines) created; /* once it is finished, the slowest to create first */
    GPULAP_ARRAY(struct pipeline_row) rows;         /* and the most GPU time first */
    struct creation_totals creation;                /* of all */
    bool has_tracked_scopes, has_more_than_submits;

    struct map created_indices, row_indices; /* by the hash of the name, until then */
    size_t text_count;
};

/* Each takes any event or path, and ignores those that say nothing about pipelines. */
void add_pipeline_event(struct pipeline_totals *totals, const gpulap_event *event);
void add_pipeline_path(struct pipeline_totals *totals, const gpulap_path *path, double total_ns, double share,
                       uint64_t calls);

void finish_pipeline_totals(struct pipeline_totals *totals);
void free_pipeline_totals(struct pipeline_totals *totals);

/* A program names a pipeline only after creating it, so the CPU scope of that has the generated name. This copies a
 * text that may quote such scopes, for gpulap_free, and puts the program's name before each that has one. */
char *add_debug_names(const struct pipeline_totals *totals, const char *text);

/* A sentence for gpulap_free: which pipeline takes the most time, or how to find out. Null if neither can be said. */
char *describe_top_pipeline(const struct pipeline_totals *totals);

#endif
