/* Writes each change of a ledger, and the counter samples that it causes, into the buffer that the sinks get.
 *
 * While that buffer is full the emitter is "behind". It then drops all but the ends of what it has emitted, which the
 * number of live records bounds. When the buffer is next taken, it catches up: it emits what was dropped and is still
 * alive, and then every counter. An emitter without a profiler is behind too, so attaching is just catching up. */
#ifndef GPULAP_MEMORY_EMITTER_H
#define GPULAP_MEMORY_EMITTER_H

#include "memory/ledger_buffer.h"
#include "memory/records.h"

struct ledger_emitter {
    struct host *host;
    const struct ledger_records *records;
    struct ledger_counters *counters;
    size_t limit_bytes;
    struct ledger_buffer buffer;
    bool is_behind;
    bool was_taken; /* the buffer has been taken since the ledger was attached */
    int64_t dropped_changes;
};

/* An operation is one call on the ledger. The first gives its time, and is left out while there is no profiler.
 * The second samples the counters that it has changed. */
void gpulap_emitter_begin_operation(struct ledger_emitter *emitter, int64_t time_ns, uint32_t thread_id);
void gpulap_emitter_end_operation(struct ledger_emitter *emitter);

/* An allocation's start and end include its bindings. An update is a GPULAP_MEMORY_NAME or a GPULAP_MEMORY_MOVE. */
void gpulap_emit_memory_start(struct ledger_emitter *emitter, struct allocation *allocation);
void gpulap_emit_memory_end(struct ledger_emitter *emitter, struct allocation *allocation);
void gpulap_emit_memory_bind(struct ledger_emitter *emitter, struct binding *binding);
void gpulap_emit_memory_unbind(struct ledger_emitter *emitter, struct binding *binding);
void gpulap_emit_memory_update(struct ledger_emitter *emitter, struct allocation *allocation,
                               gpulap_memory_action action);
void gpulap_emit_memory_object_name(struct ledger_emitter *emitter, struct ledger_object *object);
void gpulap_emit_memory_failure(struct ledger_emitter *emitter, gpulap_memory_event failure);

/* Catches up, and swaps the buffer for `empty`. Returns how many changes were dropped. */
int64_t gpulap_emitter_take_buffer(struct ledger_emitter *emitter, struct ledger_buffer *empty);

enum ledger_snapshot {
    SNAPSHOT_STARTS,  /* of all that was emitted and is alive, and the counters: for a new sink */
    SNAPSHOT_ENDS,    /* of the same, and zeros for the counters: for a ledger that is destroyed */
    SNAPSHOT_COUNTERS /* each after its peak, for sinks that will get them under new names */
};

/* Fills an empty buffer with memory from `host`. If that runs out, it returns false and the emitter falls behind. */
bool gpulap_emitter_snapshot(struct ledger_emitter *emitter, enum ledger_snapshot kind, struct host *host,
                             struct ledger_buffer *buffer);

/* Forgets what was emitted, once the profiler has gone. */
void gpulap_emitter_reset(struct ledger_emitter *emitter);

#endif
