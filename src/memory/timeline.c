/* What a ledger tells a profiler's sinks, and when.
 *
 * Each record notes whether the sinks have been told of it. While the journal is full, starts are withheld and only
 * the ends of what they know are kept, which the live records bound. The next drain tells them what was withheld and
 * is still alive, and then every counter. A ledger that has just been attached is caught up in the same way. */
#include "memory/ledger.h"

static gpulap_memory_event binding_event(const struct binding *binding, gpulap_memory_action action) {
    gpulap_memory_event event = gpulap_allocation_event(binding->allocation, action);
    event.object = binding->object->handle;
    event.object_type = binding->object->type;
    event.offset_bytes = binding->range.start;
    event.size_bytes = gpulap_binding_end(binding) - binding->range.start;
    return event;
}

static gpulap_memory_event update_event(const struct allocation *allocation, gpulap_memory_action action) {
    gpulap_memory_event event = gpulap_allocation_event(allocation, action);
    event.state = allocation->state;
    return event;
}

/* ---- Telling ---- */

/* Room in the journal for a change. Null if it is withheld, which an end that is owed never is. */
static gpulap_memory_event *journal_change(gpulap_ledger *ledger, const char *name, bool is_owed) {
    gpulap_memory_event *change = NULL;
    if (is_owed || !ledger->behind)
        change = gpulap_journal_add_change(&ledger->host, &ledger->waiting, name);
    if (!change) {
        ledger->behind = true;
        ledger->missed_changes++;
    }
    return change;
}

static void set_binding_told(struct binding *binding, bool told) {
    binding->told = told;
    binding->object->told_count += told ? 1 : UINT32_MAX;
}

static void set_allocation_told(struct allocation *allocation, bool told) {
    allocation->told = told;
    allocation->stale = false;
    if (allocation->origin == GPULAP_ORIGIN_DRIVER)
        allocation->owner->told_count += told ? 1 : UINT32_MAX;
}

void gpulap_ledger_tell_bind(gpulap_ledger *ledger, struct binding *binding) {
    gpulap_memory_event *change = binding->told ? NULL : journal_change(ledger, binding->object->name, false);
    if (change) {
        *change = binding_event(binding, GPULAP_MEMORY_BIND);
        set_binding_told(binding, true);
    }
}

void gpulap_ledger_tell_unbind(gpulap_ledger *ledger, struct binding *binding) {
    gpulap_memory_event *change = journal_change(ledger, binding->object->name, binding->told);
    if (change)
        *change = binding_event(binding, GPULAP_MEMORY_UNBIND);
    if (binding->told)
        set_binding_told(binding, false);
}

static void tell_range_bound(void *ledger, struct range *range) {
    gpulap_ledger_tell_bind(ledger, (struct binding *)range);
}

static void tell_range_unbound(void *ledger, struct range *range) {
    gpulap_ledger_tell_unbind(ledger, (struct binding *)range);
}

void gpulap_ledger_tell_update(gpulap_ledger *ledger, struct allocation *allocation, gpulap_memory_action action) {
    gpulap_memory_event *change = journal_change(ledger, allocation->name, false);
    if (change)
        *change = update_event(allocation, action);
    else
        allocation->stale = true;
}

void gpulap_ledger_tell_start(gpulap_ledger *ledger, struct allocation *allocation) {
    gpulap_memory_event *change =
        allocation->told ? NULL : journal_change(ledger, gpulap_allocation_name(allocation), false);
    if (change) {
        *change = gpulap_allocation_event(allocation, GPULAP_MEMORY_ALLOCATE);
        set_allocation_told(allocation, true);
        if (allocation->state != GPULAP_STATE_IN_USE)
            gpulap_ledger_tell_update(ledger, allocation, GPULAP_MEMORY_MOVE);
    }
    if (allocation->bindings)
        gpulap_ranges_visit(allocation->bindings, tell_range_bound, ledger);
}

void gpulap_ledger_tell_end(gpulap_ledger *ledger, struct allocation *allocation) {
    if (allocation->bindings)
        gpulap_ranges_visit(allocation->bindings, tell_range_unbound, ledger);
    gpulap_memory_event *change = journal_change(ledger, gpulap_allocation_name(allocation), allocation->told);
    if (change)
        *change = gpulap_allocation_event(allocation, GPULAP_MEMORY_FREE);
    if (allocation->told)
        set_allocation_told(allocation, false);
}

void gpulap_ledger_tell_object_name(gpulap_ledger *ledger, struct ledger_object *object) {
    gpulap_memory_event *change = object->told_count ? journal_change(ledger, object->name, false) : NULL;
    object->stale = object->told_count && !change;
    if (change)
        *change = (gpulap_memory_event){.object = object->handle,
                                        .object_type = object->type,
                                        .heap = GPULAP_UNKNOWN,
                                        .memory_type = GPULAP_UNKNOWN,
                                        .action = GPULAP_MEMORY_NAME};
}

void gpulap_ledger_tell_failure(gpulap_ledger *ledger, gpulap_memory_event failure) {
    gpulap_memory_event *change = journal_change(ledger, NULL, false);
    if (change) {
        *change = failure;
        change->action = GPULAP_MEMORY_FAILURE;
    }
}

/* ---- Operations ---- */

void gpulap_ledger_open_operation(gpulap_ledger *ledger, int64_t time_ns, uint32_t thread_id) {
    if (gpulap_journal_bytes(&ledger->waiting) >= ledger->buffer_bytes)
        ledger->behind = true;
    if (!gpulap_journal_add(&ledger->host, &ledger->waiting, (struct journal_entry){time_ns, JOURNAL_STAMP, thread_id}))
        ledger->behind = true;
}

static bool journal_sample(struct host *host, struct journal *journal, uint32_t slot, int64_t bytes) {
    return gpulap_journal_add(host, journal, (struct journal_entry){bytes, slot, 0});
}

void gpulap_ledger_close_operation(gpulap_ledger *ledger) {
    struct meter *meter = &ledger->meter;
    for (size_t i = 0; i < meter->touched_count; i++) {
        struct meter_counter *counter = &meter->counters[meter->touched[i]];
        if (gpulap_meter_settle(counter) &&
            (ledger->behind || !journal_sample(&ledger->host, &ledger->waiting, meter->touched[i], counter->bytes))) {
            ledger->behind = true;
            counter->missed_peak_bytes = GPULAP_MAX(counter->missed_peak_bytes, counter->bytes);
        }
    }
    meter->touched_count = 0;
    /* An operation that told nothing leaves nothing. */
    const size_t count = ledger->waiting.entries.count;
    if (count && ledger->waiting.entries.items[count - 1].kind == JOURNAL_STAMP)
        ledger->waiting.entries.count--;
}

/* ---- Catching up, and snapshots ---- */

static bool journal_all_counters(const struct meter *meter, struct host *host, struct journal *journal) {
    for (uint32_t slot = 0; slot < METER_SLOTS; slot++)
        if (meter->counters[slot].shown && !journal_sample(host, journal, slot, meter->counters[slot].bytes))
            return false;
    return true;
}

/* The true value follows with the same time, so these raise a reader's peaks and draw nothing. */
static bool journal_missed_peaks(gpulap_ledger *ledger) {
    for (uint32_t slot = 0; slot < METER_SLOTS; slot++) {
        struct meter_counter *counter = &ledger->meter.counters[slot];
        if (counter->shown && counter->missed_peak_bytes > counter->bytes &&
            !journal_sample(&ledger->host, &ledger->waiting, slot, counter->missed_peak_bytes))
            return false;
        counter->missed_peak_bytes = 0;
    }
    return true;
}

/* If memory runs out on the way, the ledger is left behind, and the next drain goes on from there. */
static void catch_up_sinks(gpulap_ledger *ledger) {
    const struct journal_entry loss = {ledger->drained ? ledger->missed_changes : 0, JOURNAL_LOSS, 0};
    if (!gpulap_journal_stamp(&ledger->host, &ledger->waiting) ||
        (loss.value && !gpulap_journal_add(&ledger->host, &ledger->waiting, loss)) || !journal_missed_peaks(ledger))
        return;
    ledger->behind = false;
    for (size_t i = 0; i < ledger->allocation_pool.used && !ledger->behind; i++) {
        struct allocation *allocation = gpulap_pool_item(&ledger->allocation_pool, i);
        if (allocation->told && allocation->stale) {
            allocation->stale = false;
            gpulap_ledger_tell_update(ledger, allocation, GPULAP_MEMORY_NAME);
            gpulap_ledger_tell_update(ledger, allocation, GPULAP_MEMORY_MOVE);
        }
        if (allocation->counted)
            gpulap_ledger_tell_start(ledger, allocation);
    }
    for (size_t i = 0; i < ledger->object_pool.used && !ledger->behind; i++) {
        struct ledger_object *object = gpulap_pool_item(&ledger->object_pool, i);
        if (object->stale)
            gpulap_ledger_tell_object_name(ledger, object);
    }
    ledger->behind = ledger->behind || !journal_all_counters(&ledger->meter, &ledger->host, &ledger->waiting);
    ledger->missed_changes = 0;
}

int64_t gpulap_ledger_take_journal(gpulap_ledger *ledger, struct journal *empty) {
    const int64_t missed = ledger->drained ? ledger->missed_changes : 0;
    if (!ledger->drained)
        gpulap_meter_restart_peaks(&ledger->meter);
    if (ledger->behind)
        catch_up_sinks(ledger);
    ledger->drained = true;
    const struct journal taken = ledger->waiting;
    ledger->waiting = *empty;
    *empty = taken;
    return missed;
}

struct ledger_snapshot {
    struct host *host;
    struct journal *journal;
    gpulap_memory_action binding_action;
    bool failed;
};

static void snapshot_change(struct ledger_snapshot *snapshot, gpulap_memory_event event, const char *name) {
    gpulap_memory_event *change =
        snapshot->failed ? NULL : gpulap_journal_add_change(snapshot->host, snapshot->journal, name);
    snapshot->failed = !change;
    if (change)
        *change = event;
}

static void snapshot_binding(void *context, struct range *range) {
    struct ledger_snapshot *snapshot = context;
    const struct binding *binding = (struct binding *)range;
    if (binding->told)
        snapshot_change(snapshot, binding_event(binding, snapshot->binding_action), binding->object->name);
}

bool gpulap_ledger_write_starts(gpulap_ledger *ledger, struct host *host, struct journal *journal) {
    struct ledger_snapshot snapshot = {host, journal, GPULAP_MEMORY_BIND, !gpulap_journal_stamp(host, journal)};
    for (size_t i = 0; i < ledger->allocation_pool.used; i++) {
        const struct allocation *allocation = gpulap_pool_item(&ledger->allocation_pool, i);
        if (!allocation->told)
            continue;
        const char *name = gpulap_allocation_name(allocation);
        snapshot_change(&snapshot, gpulap_allocation_event(allocation, GPULAP_MEMORY_ALLOCATE), name);
        if (allocation->state != GPULAP_STATE_IN_USE)
            snapshot_change(&snapshot, update_event(allocation, GPULAP_MEMORY_MOVE), name);
        gpulap_ranges_visit(allocation->bindings, snapshot_binding, &snapshot);
    }
    return !snapshot.failed && (ledger->behind || journal_all_counters(&ledger->meter, host, journal));
}

bool gpulap_ledger_write_ends(gpulap_ledger *ledger, struct host *host, struct journal *journal) {
    struct ledger_snapshot snapshot = {host, journal, GPULAP_MEMORY_UNBIND, !gpulap_journal_stamp(host, journal)};
    for (size_t i = 0; i < ledger->allocation_pool.used; i++) {
        const struct allocation *allocation = gpulap_pool_item(&ledger->allocation_pool, i);
        if (!allocation->told)
            continue;
        gpulap_ranges_visit(allocation->bindings, snapshot_binding, &snapshot);
        snapshot_change(&snapshot, gpulap_allocation_event(allocation, GPULAP_MEMORY_FREE),
                        gpulap_allocation_name(allocation));
    }
    for (uint32_t slot = 0; slot < METER_BUDGET && !snapshot.failed; slot++)
        if (ledger->meter.counters[slot].sampled_bytes)
            snapshot.failed = !journal_sample(host, journal, slot, 0);
    return !snapshot.failed;
}

void gpulap_ledger_write_counters(gpulap_ledger *ledger, struct host *host, struct journal *journal) {
    bool has_room = gpulap_journal_stamp(host, journal);
    for (uint32_t slot = 0; slot < METER_SLOTS && has_room; slot++) {
        const struct meter_counter *counter = &ledger->meter.counters[slot];
        if (counter->shown && counter->peak_bytes > counter->bytes)
            has_room = journal_sample(host, journal, slot, counter->peak_bytes);
    }
    if (!has_room || !journal_all_counters(&ledger->meter, host, journal))
        ledger->behind = true;
}

static void untell_range(void *unused, struct range *range) {
    (void)unused;
    if (((struct binding *)range)->told)
        set_binding_told((struct binding *)range, false);
}

/* Without a profiler the ledger is behind and owes nothing, so it writes nothing. */
void gpulap_ledger_forget_profiler(gpulap_ledger *ledger) {
    for (size_t i = 0; i < ledger->allocation_pool.used; i++) {
        struct allocation *allocation = gpulap_pool_item(&ledger->allocation_pool, i);
        if (allocation->told) {
            gpulap_ranges_visit(allocation->bindings, untell_range, NULL);
            set_allocation_told(allocation, false);
        }
    }
    gpulap_journal_free(&ledger->host, &ledger->waiting);
    ledger->profiler = NULL;
    ledger->drained = false;
    ledger->behind = true;
}
