/* What is known of the pipelines of each name, as a source of GPULAP_EVENT_PIPELINE. Any thread may add to it. */
#ifndef GPULAP_TRACK_PIPELINES_FACTS_H
#define GPULAP_TRACK_PIPELINES_FACTS_H

#include "base/map.h"
#include "model/router.h"

/* Set `host`, and zero the rest. */
struct pipeline_facts {
    struct source source; /* first, so that a pointer to it is one to this */
    struct host *host;
    _Atomic bool has_changes;

    struct mutex lock;  /* guards the rest. It is taken after the delivery lock. */
    struct map by_name; /* struct pipeline_record, by the hash of its name */
    struct pipeline_record *first_changed, *last_changed;
};

/* `router` may be null. It must have closed its sources before the facts are freed. */
void gpulap_facts_open(struct pipeline_facts *facts, struct router *router);
void gpulap_facts_free(struct pipeline_facts *facts);

/* `cache_hits` is 0, 1 or GPULAP_UNKNOWN. */
void gpulap_facts_add_creation(struct pipeline_facts *facts, const char *name, int64_t duration_ns, int cache_hits,
                               uint32_t code_bytes);

/* A debug name or a statistic, with the category and the file of its event. */
void gpulap_facts_set(struct pipeline_facts *facts, const char *name, const char *category, const char *file,
                      int64_t value);

#endif
