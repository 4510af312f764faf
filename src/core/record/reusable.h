/* A recording that belongs to no frame, so that its buffer can be submitted many times.
 *
 * It keeps its own memory and queries. Each run puts a copy of its records in the frame, so the tree is built as for
 * any other. The copy gets the results when its frame retires or the buffer is next used, if that is sooner. */
#ifndef GPULAP_CORE_RECORD_REUSABLE_H
#define GPULAP_CORE_RECORD_REUSABLE_H

#include "core/queries/marker_slots.h"
#include "core/queries/suballocator.h"
#include "core/record/pending_frame.h"

#define GPULAP_REUSABLE_FIRST_WORDS 64

/* How many queries a buffer gets that must reset its own. */
#define GPULAP_SELF_RESET_QUERIES 512

struct word_range {
    uint64_t *words;
    uint32_t count;
};

struct reusable {
    struct recording recording;
    struct reusable_table *table;       /* that holds it, unless it is tracked */
    struct suballocator *suballocators; /* one for each kind of page */
    /* What it has taken, and how many of those the present recording uses. */
    GPULAP_ARRAY(struct word_range) memory;
    GPULAP_ARRAY(struct segment_range) queries[PAGE_KINDS];
    uint32_t used_memory;
    uint32_t used_queries[PAGE_KINDS];
    struct marker_slots *marker_slots; /* where the next came from */
    struct marker_slot marker_slot;
    struct recording *run; /* the copy whose results are in the queries now */

    struct reusable *executor;        /* the reusable buffer that executes this one */
    VkCommandBuffer unknown_executor; /* or its handle alone, if there was no memory to record it */
    struct reusable *secondaries;
    struct reusable *last_secondary;
    struct reusable *next_sibling;

    bool is_tracked; /* src/track resets its queries and collects their results */
    bool is_simultaneous;
    bool resets_itself; /* it begins with a reset, so it cannot take more queries */
    bool copies_itself; /* it ends with a copy of its results and its secondaries' */
    uint64_t first_words[GPULAP_REUSABLE_FIRST_WORDS];
};

/* For its recorder. Null or false if there are none. */
uint64_t *gpulap_reusable_take_words(struct reusable *reusable, uint32_t words);
bool gpulap_reusable_take_queries(struct reusable *reusable, enum segment_kind kind, uint32_t count,
                                  struct segment_range *queries);

/* ---- The caller keeps the rest from running at once on one buffer, its primary or its secondaries ---- */

/* Collects its last run, and frees all but the struct itself. */
void gpulap_reusable_free(struct reusable *reusable);

/* Forgets the recording, and keeps its memory and queries for the next. */
void gpulap_reusable_restart(struct reusable *reusable);

/* Resets every query that it has, on the host. */
void gpulap_reusable_reset_queries(const struct reusable *reusable);

/* A copy of the recording in the frame's memory, with room for its results, or null. It is not yet in the frame. */
struct recording *gpulap_reusable_clone(const struct reusable *reusable, struct pending_frame *frame);

/* Notes that `primary` executes `secondary` next. False if the secondary's scopes will not be in its runs. */
bool gpulap_reusable_add_secondary(struct reusable *primary, struct reusable *secondary);

/* Makes it and its secondaries ready to run, and returns a copy in `frame`. Either may be null. */
struct recording *gpulap_reusable_start_run(struct reusable *reusable, struct pending_frame *frame);

/* Gives the last run its results. The buffer is not pending. */
void gpulap_reusable_collect(struct reusable *reusable);

#endif
