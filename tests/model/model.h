/* What a frame's tree must be, worked out from its scripts and the true time at which each began to run. It knows the
 * public headers and nothing of the core. */
#ifndef TESTS_MODEL_MODEL_H
#define TESTS_MODEL_MODEL_H

#include "model/script.h"

#define MAX_RUNS 16
#define NO_QUEUE UINT8_MAX

/* One primary of a frame. They are listed in the order of submission. */
struct run {
    struct script *script;
    uint32_t parent_site; /* its explicit parent, or 0 */
    bool is_discarded;
    bool is_announced;   /* through gpulap_submit */
    bool joins_next;     /* the next run is in the same batch */
    uint32_t lead_ticks; /* of work outside it, in a buffer of its own just before it */
    uint32_t slot;       /* for that buffer */
    int64_t start_ns;    /* 0 until it has run */
};

struct moment {
    const struct run *run;
    uint64_t ticks; /* since it started */
};

struct expected {
    uint32_t site;
    uint32_t parent_site; /* 0 for a root */
    uint32_t queue;
    struct moment begin, end;
    const void *recording; /* siblings that share one keep their order */
    bool is_named;
    bool is_unsupported;    /* it begins or ends where no timestamp may go */
    bool is_not_executed;   /* it, or another part of its span, was discarded */
    bool may_be_untimed;    /* a recording that could take no queries */
    bool has_unsure_parent; /* nothing can tell whether it ran inside a span */
    bool is_dropped;        /* the automatic way only counts it: it is in a secondary for SIMULTANEOUS_USE */
    bool is_seen;
    bool has_value;
    int64_t value;
    bool has_counts;
    bool must_count;      /* nothing stood in the way of counting */
    bool may_lack_counts; /* the automatic way's: see predict.c */
    uint64_t invocations, vertices;
};

/* What may be missing from a frame, though never wrong. */
enum leniency {
    LOSES_NOTHING,
    LOSES_QUERIES, /* a scope may have no capacity */
    LOSES_RESULTS, /* a scope may be untimed for any reason */
    LOSES_SCOPES   /* a scope may be missing, and its children elsewhere */
};

struct model {
    struct run runs[MAX_RUNS];
    uint32_t run_count;
    ARRAY(struct expected) scopes;
    enum leniency leniency;
    bool is_automatic;
    uint8_t *queues; /* the scripts' queue for each of the profiler's; NO_QUEUE until a scope has shown it */
};

/* Works out the scopes from the runs, after which the scripts may go. */
void model_predict(struct model *model, struct fixture *f);

/* Returns the first difference, or null. `scope` is where it lies, if at a scope. */
const char *model_compare(struct model *model, struct fixture *f, const gpulap_frame *frame, uint32_t *scope);

/* A scope of a frame that matched its model, to hold the other way's against. */
struct outcome {
    uint32_t site, parent_site;
    uint32_t queue;
    gpulap_status status;
    int64_t duration_ns;
    gpulap_detail detail;
    bool may_be_untimed, may_lack_counts; /* as in struct expected */
};
typedef ARRAY(struct outcome) outcomes;

/* Lists the scopes that ran and that both ways keep, queue by queue, in the frame's order. */
void model_list_outcomes(const struct model *model, const gpulap_frame *frame, outcomes *list);

/* Returns the first difference between the explicit way's scopes and the automatic way's, or null. */
const char *compare_outcomes(const outcomes *explicit_way, const outcomes *automatic_way);

/* Shows the runs, and the scopes around a difference. */
void model_print(const struct model *model, const gpulap_frame *frame, uint32_t scope);

#endif
