/* The trail: the work that is in flight at one moment, as steps in the order that the GPU takes them, with the
 * breadcrumbs that it has left. It holds copies, so it can be judged after the locks of that work are released. */
#ifndef GPULAP_CORE_HANG_TRAIL_H
#define GPULAP_CORE_HANG_TRAIL_H

#include "core/record/recording.h"
#include "model/names.h"

enum trail_step_kind {
    TRAIL_SUBMIT,
    TRAIL_BEGIN, /* of a scope */
    TRAIL_END,
    TRAIL_CRUMB, /* a stamp, a marker, or a copy of results */
    TRAIL_WORK   /* it only says that work may lie before it */
};

enum trail_step_flag {
    STEP_AFTER_WORK = 1, /* work may lie between the step before and this one */
    CRUMB_PROVES = 2,    /* if it is written, all before it has finished */
    CRUMB_GATES = 4,     /* if it is missing, nothing after it has begun */
    CRUMB_WRITTEN = 8,   /* a crumb that cannot be read has neither of these two */
    CRUMB_MISSING = 16
};

struct trail_step {
    uint8_t kind;
    uint8_t flags;
    uint16_t depth;   /* how many scopes are open before it */
    uint32_t line;    /* of a scope */
    const char *name; /* of a scope or a submit */
    const char *text; /* a scope's file; what a submit may be waiting for, or null */
    uint64_t id;      /* of a crumb: the same in each trail that has it, and never 0 */
};

/* Steps that are known to run in this order on one queue. */
struct trail_sequence {
    uint32_t first, end;
    uint8_t queue;
    bool is_submitted; /* if not, it may have been discarded, or be submitted later */
};

/* Set the first six, and zero the rest. */
struct trail {
    struct device *device;
    bool trusts_mapped_memory;
    bool is_after_loss;
    bool is_for_report;     /* if not, only its crumbs matter */
    int64_t max_begin_ns;   /* it is not wanted unless some work is at least this old, */
    uint64_t finished_work; /* nor for this `work` of gpulap_trail_is_wanted, which has been seen to finish */

    uint64_t work;
    GPULAP_ARRAY(struct trail_sequence) sequences;
    GPULAP_ARRAY(struct trail_step) steps;
    struct names texts;
    uint64_t next_id;
    uint32_t depth;
    uint32_t outer_depth; /* no record ends a scope below this */
    bool is_incomplete;   /* memory ran out */
};

/* Fills in a trail. Without `is_after_loss` it never waits, and returns false if a lock is taken. */
typedef bool trail_tracer(void *user, struct trail *trail);

/* The tracer calls this first, and adds nothing if it is false. `work` is a number that changes with what is in flight,
 * and `begin_ns` is the age of the oldest. */
static inline bool gpulap_trail_is_wanted(struct trail *trail, uint64_t work, int64_t begin_ns) {
    trail->work = work;
    return trail->is_after_loss || (begin_ns <= trail->max_begin_ns && work != trail->finished_work);
}

/* Takes a lock for a tracer. */
bool gpulap_trail_lock(const struct trail *trail, struct mutex *lock);

void gpulap_trail_begin_sequence(struct trail *trail, uint32_t queue, bool is_submitted);
void gpulap_trail_end_sequence(struct trail *trail);

/* `awaited` says what it may be waiting for, and may be null. */
void gpulap_trail_add_submit(struct trail *trail, const char *name, const char *awaited);

/* The crumbs that follow are numbered from this, which no other work of the device has. */
void gpulap_trail_set_key(struct trail *trail, uint64_t high, uint64_t low);

/* These are for what lies outside command buffers. */
void gpulap_trail_begin_scope(struct trail *trail, const gpulap_site *site, const char *name);
void gpulap_trail_end_scopes(struct trail *trail, uint32_t count);
void gpulap_trail_add_step(struct trail *trail, enum trail_step_kind kind, uint32_t flags);

/* The crumb of a copy whose first result goes to this word of mapped memory. */
uint32_t gpulap_trail_read_copy(const struct trail *trail, const uint64_t *result);

/* How to read one run of a recording. */
struct trail_run {
    const struct recording *recording;
    bool reads_stamps; /* its queries were reset before it was submitted, and nothing resets them meanwhile */
    bool reads_memory; /* its markers and copies can be no other run's */
    /* Adds its next secondary, if that is the one for `commands`. */
    void (*add_secondary)(struct trail *trail, struct trail_run *run, uint64_t commands);
    const void *next_secondary; /* these two are for that function */
    const void *owner;
};

void gpulap_trail_add_run(struct trail *trail, struct trail_run *run);

/* A copy of a text that lasts as long as the trail. */
const char *gpulap_trail_keep_text(struct trail *trail, const char *text);

void gpulap_trail_free(struct trail *trail);

#endif
