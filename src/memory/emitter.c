/* Which events a ledger emits for each change, when it catches up, and in a snapshot. */
#include "memory/emitter.h"

#include "os/process.h"

/* ---- Writing to the buffer ---- */

static inline void write_entry(struct ledger_emitter *emitter, uint32_t kind, int64_t value, uint32_t thread_id) {
    if (emitter->is_behind ||
        !gpulap_ledger_buffer_add(emitter->host, &emitter->buffer, (struct buffered_entry){value, kind, thread_id}))
        emitter->is_behind = true;
}

/* Room for a change, or null if it is dropped. The end of something that was emitted goes into a full buffer too. */
static gpulap_memory_event *write_change(struct ledger_emitter *emitter, const char *name, bool ends_emitted) {
    gpulap_memory_event *change = NULL;
    if (ends_emitted || !emitter->is_behind)
        change = gpulap_ledger_buffer_add_change(emitter->host, &emitter->buffer, name);
    if (!change) {
        emitter->is_behind = true;
        emitter->dropped_changes++;
    }
    return change;
}

/* This and the next return false if the change is dropped. */
static inline bool write_allocation(struct ledger_emitter *emitter, const struct allocation *allocation,
                                    gpulap_memory_action action) {
    gpulap_memory_event *change =
        write_change(emitter, gpulap_allocation_name(allocation), action == GPULAP_MEMORY_FREE && allocation->emitted);
    if (!change)
        return false;
    *change = gpulap_allocation_event(allocation, action);
    if (action == GPULAP_MEMORY_NAME || action == GPULAP_MEMORY_MOVE)
        change->state = allocation->state;
    return true;
}

static bool write_binding(struct ledger_emitter *emitter, const struct binding *binding, gpulap_memory_action action) {
    gpulap_memory_event *change =
        write_change(emitter, binding->object->name, action == GPULAP_MEMORY_UNBIND && binding->emitted);
    if (!change)
        return false;
    *change = gpulap_allocation_event(binding->allocation, action);
    change->object = binding->object->handle;
    change->object_type = binding->object->type;
    change->offset_bytes = binding->range.start;
    change->size_bytes = gpulap_binding_end(binding) - binding->range.start;
    return true;
}

static void write_all_counters(struct ledger_emitter *emitter, const struct ledger_counters *counters) {
    for (uint32_t slot = 0; slot < COUNTER_SLOTS; slot++)
        if (counters->slots[slot].has_sample)
            write_entry(emitter, slot, counters->slots[slot].bytes, 0);
}

/* The true value must follow with the same time, so that this raises a reader's peak and draws nothing. */
static void write_past_peak(struct ledger_emitter *emitter, const struct ledger_counters *counters, uint32_t slot,
                            int64_t peak_bytes) {
    if (counters->slots[slot].has_sample && peak_bytes > counters->slots[slot].bytes)
        write_entry(emitter, slot, peak_bytes, 0);
}

/* ---- Changes ---- */

static void set_binding_emitted(struct binding *binding, bool emitted) {
    binding->object->emitted_count += (uint32_t)(emitted - binding->emitted);
    binding->emitted = emitted;
}

static void set_allocation_emitted(struct allocation *allocation, bool emitted) {
    if (allocation->origin == GPULAP_ORIGIN_DRIVER)
        allocation->owner->emitted_count += (uint32_t)(emitted - allocation->emitted);
    allocation->emitted = emitted;
    allocation->stale = false;
}

void gpulap_emit_memory_bind(struct ledger_emitter *emitter, struct binding *binding) {
    if (!binding->emitted && write_binding(emitter, binding, GPULAP_MEMORY_BIND))
        set_binding_emitted(binding, true);
}

void gpulap_emit_memory_unbind(struct ledger_emitter *emitter, struct binding *binding) {
    write_binding(emitter, binding, GPULAP_MEMORY_UNBIND);
    set_binding_emitted(binding, false);
}

static void emit_range_bind(void *emitter, struct range *range) {
    gpulap_emit_memory_bind(emitter, (struct binding *)range);
}

static void emit_range_unbind(void *emitter, struct range *range) {
    gpulap_emit_memory_unbind(emitter, (struct binding *)range);
}

void gpulap_emit_memory_update(struct ledger_emitter *emitter, struct allocation *allocation,
                               gpulap_memory_action action) {
    if (!write_allocation(emitter, allocation, action))
        allocation->stale = true;
}

void gpulap_emit_memory_start(struct ledger_emitter *emitter, struct allocation *allocation) {
    if (!allocation->emitted && write_allocation(emitter, allocation, GPULAP_MEMORY_ALLOCATE)) {
        set_allocation_emitted(allocation, true);
        if (allocation->state != GPULAP_STATE_IN_USE)
            gpulap_emit_memory_update(emitter, allocation, GPULAP_MEMORY_MOVE);
    }
    if (allocation->bindings)
        gpulap_ranges_visit(allocation->bindings, emit_range_bind, emitter);
}

void gpulap_emit_memory_end(struct ledger_emitter *emitter, struct allocation *allocation) {
    if (allocation->bindings)
        gpulap_ranges_visit(allocation->bindings, emit_range_unbind, emitter);
    write_allocation(emitter, allocation, GPULAP_MEMORY_FREE);
    set_allocation_emitted(allocation, false);
}

void gpulap_emit_memory_object_name(struct ledger_emitter *emitter, struct ledger_object *object) {
    gpulap_memory_event *change = object->emitted_count ? write_change(emitter, object->name, false) : NULL;
    object->stale = object->emitted_count && !change;
    if (change)
        *change = (gpulap_memory_event){.object = object->handle,
                                        .object_type = object->type,
                                        .heap = GPULAP_UNKNOWN,
                                        .memory_type = GPULAP_UNKNOWN,
                                        .action = GPULAP_MEMORY_NAME};
}

void gpulap_emit_memory_failure(struct ledger_emitter *emitter, gpulap_memory_event failure) {
    gpulap_memory_event *change = write_change(emitter, NULL, false);
    failure.action = GPULAP_MEMORY_FAILURE;
    if (change)
        *change = failure;
}

void gpulap_emitter_begin_operation(struct ledger_emitter *emitter, int64_t time_ns, uint32_t thread_id) {
    const bool is_full = gpulap_ledger_buffer_bytes(&emitter->buffer) >= emitter->limit_bytes;
    const struct buffered_entry time = {time_ns, BUFFERED_TIME, thread_id};
    if (!gpulap_ledger_buffer_add(emitter->host, &emitter->buffer, time) || is_full)
        emitter->is_behind = true;
}

void gpulap_emitter_end_operation(struct ledger_emitter *emitter) {
    struct ledger_counters *counters = emitter->counters;
    for (size_t i = 0; i < counters->touched_count; i++) {
        struct ledger_counter *counter = &counters->slots[counters->touched[i]];
        if (!gpulap_counter_settle(counter))
            continue;
        write_entry(emitter, counters->touched[i], counter->bytes, 0);
        if (emitter->is_behind)
            counter->missed_peak_bytes = GPULAP_MAX(counter->missed_peak_bytes, counter->bytes);
    }
    counters->touched_count = 0;
    /* An operation that wrote nothing needs no time. */
    const size_t count = emitter->buffer.entries.count;
    if (count && emitter->buffer.entries.items[count - 1].kind == BUFFERED_TIME)
        emitter->buffer.entries.count--;
}

/* ---- Catching up ---- */

/* If memory runs out on the way, the emitter is behind again, and goes on from there the next time. */
static void catch_up(struct ledger_emitter *emitter, int64_t dropped_changes) {
    const struct ledger_records *records = emitter->records;
    emitter->is_behind = false;
    write_entry(emitter, BUFFERED_TIME, gpulap_now_ns(), gpulap_thread_id());
    if (dropped_changes)
        write_entry(emitter, BUFFERED_LOSS, dropped_changes, 0);
    for (uint32_t slot = 0; slot < COUNTER_SLOTS; slot++) {
        write_past_peak(emitter, emitter->counters, slot, emitter->counters->slots[slot].missed_peak_bytes);
        if (emitter->is_behind)
            return;
        emitter->counters->slots[slot].missed_peak_bytes = 0;
    }
    for (size_t i = 0; i < records->allocation_pool.used && !emitter->is_behind; i++) {
        struct allocation *allocation = gpulap_pool_item(&records->allocation_pool, i);
        if (allocation->emitted && allocation->stale) {
            allocation->stale = false;
            gpulap_emit_memory_update(emitter, allocation, GPULAP_MEMORY_NAME);
            gpulap_emit_memory_update(emitter, allocation, GPULAP_MEMORY_MOVE);
        }
        if (allocation->counted)
            gpulap_emit_memory_start(emitter, allocation);
    }
    for (size_t i = 0; i < records->object_pool.used && !emitter->is_behind; i++) {
        struct ledger_object *object = gpulap_pool_item(&records->object_pool, i);
        if (object->stale)
            gpulap_emit_memory_object_name(emitter, object);
    }
    write_all_counters(emitter, emitter->counters);
    emitter->dropped_changes = 0;
}

int64_t gpulap_emitter_take_buffer(struct ledger_emitter *emitter, struct ledger_buffer *empty) {
    const int64_t dropped_changes = emitter->was_taken ? emitter->dropped_changes : 0;
    if (!emitter->was_taken)
        gpulap_counters_restart_peaks(emitter->counters);
    if (emitter->is_behind)
        catch_up(emitter, dropped_changes);
    emitter->was_taken = true;
    const struct ledger_buffer taken = emitter->buffer;
    emitter->buffer = *empty;
    *empty = taken;
    return dropped_changes;
}

/* ---- Snapshots. Each is written by an emitter of its own, which falls behind only if memory runs out. ---- */

static void snapshot_bind(void *snapshot, struct range *range) {
    if (((struct binding *)range)->emitted)
        write_binding(snapshot, (struct binding *)range, GPULAP_MEMORY_BIND);
}

static void snapshot_allocations(struct ledger_emitter *snapshot, const struct pool *allocations, bool are_ends) {
    for (size_t i = 0; i < allocations->used && !snapshot->is_behind; i++) {
        struct allocation *allocation = gpulap_pool_item(allocations, i);
        if (allocation->emitted && are_ends) {
            gpulap_emit_memory_end(snapshot, allocation);
        } else if (allocation->emitted) {
            write_allocation(snapshot, allocation, GPULAP_MEMORY_ALLOCATE);
            if (allocation->state != GPULAP_STATE_IN_USE)
                write_allocation(snapshot, allocation, GPULAP_MEMORY_MOVE);
            gpulap_ranges_visit(allocation->bindings, snapshot_bind, snapshot);
        }
    }
}

bool gpulap_emitter_snapshot(struct ledger_emitter *emitter, enum ledger_snapshot kind, struct host *host,
                             struct ledger_buffer *buffer) {
    const struct ledger_counters *counters = emitter->counters;
    struct ledger_emitter snapshot = {.host = host};
    write_entry(&snapshot, BUFFERED_TIME, gpulap_now_ns(), gpulap_thread_id());
    if (kind != SNAPSHOT_COUNTERS)
        snapshot_allocations(&snapshot, &emitter->records->allocation_pool, kind == SNAPSHOT_ENDS);
    for (uint32_t slot = 0; slot < COUNTER_SLOTS; slot++) {
        if (kind == SNAPSHOT_COUNTERS)
            write_past_peak(&snapshot, counters, slot, counters->slots[slot].peak_bytes);
        else if (kind == SNAPSHOT_ENDS && slot < SLOT_BUDGET && counters->slots[slot].sampled_bytes)
            write_entry(&snapshot, slot, 0, 0);
    }
    /* While the emitter is behind, the counters do not match the starts. They come when it catches up. */
    if (kind == SNAPSHOT_COUNTERS || (kind == SNAPSHOT_STARTS && !emitter->is_behind))
        write_all_counters(&snapshot, counters);
    *buffer = snapshot.buffer;
    emitter->is_behind |= snapshot.is_behind;
    return !snapshot.is_behind;
}

void gpulap_emitter_reset(struct ledger_emitter *emitter) {
    const struct ledger_records *records = emitter->records;
    for (size_t i = 0; i < records->allocation_pool.used; i++)
        ((struct allocation *)gpulap_pool_item(&records->allocation_pool, i))->emitted = false;
    for (size_t i = 0; i < records->binding_pool.used; i++)
        ((struct binding *)gpulap_pool_item(&records->binding_pool, i))->emitted = false;
    for (size_t i = 0; i < records->object_pool.used; i++)
        ((struct ledger_object *)gpulap_pool_item(&records->object_pool, i))->emitted_count = 0;
    gpulap_ledger_buffer_free(emitter->host, &emitter->buffer);
    emitter->was_taken = false;
    emitter->is_behind = true;
}
