/* Merges the buffers of ledgers by time, one operation after another. */
#include "memory/delivery.h"

#define SLOT_IN_USE (SLOT_STATE + GPULAP_STATE_IN_USE)

static const gpulap_site ledger_site = {.name = "", .category = "memory", .file = ""};

static inline gpulap_event *add_ledger_event(struct ledger_list *list, gpulap_event_kind kind, const char *name) {
    gpulap_event *event = gpulap_gather_event(list->sinks, &list->gathered);
    *event = (gpulap_event){.time_ns = list->time.value,
                            .name = name,
                            .site = &ledger_site,
                            .thread_id = list->time.thread_id,
                            .kind = (uint8_t)kind};
    return event;
}

static inline void add_ledger_sample(struct ledger_list *list, const char *name, int64_t bytes) {
    gpulap_event *event = add_ledger_event(list, GPULAP_EVENT_COUNTER, name);
    event->as.number = (double)bytes;
    event->unit = GPULAP_UNIT_BYTES;
}

static void update_total(struct ledger_list *list, struct attached_ledger *attached, uint32_t slot, int64_t bytes) {
    list->total_bytes[slot] += bytes - attached->part_bytes[slot];
    attached->part_bytes[slot] = bytes;
    if (!list->hides_totals && (slot != SLOT_IN_USE || list->has_states))
        add_ledger_sample(list, list->total_names[slot], list->total_bytes[slot]);
}

static void add_to_totals(struct ledger_list *list, struct attached_ledger *attached, uint32_t slot, int64_t bytes) {
    if (slot >= SLOT_BUDGET) {
        /* The first ledger keeps the plain names that its budgets had while it was alone. */
        if (!attached->number && !attached->is_named && !list->hides_totals)
            add_ledger_sample(list, list->total_names[slot], bytes);
        return;
    }
    if (slot >= SLOT_STATE && slot < SLOT_IMPORTED) {
        list->has_states = true;
        if (!attached->has_states && slot != SLOT_IN_USE) /* its "in use" has no sample if that is zero */
            update_total(list, attached, SLOT_IN_USE, 0);
        attached->has_states = true;
    }
    update_total(list, attached, slot, bytes);
    if (slot == SLOT_DEVICE && !attached->has_states)
        update_total(list, attached, SLOT_IN_USE, bytes);
}

/* Makes events of one ledger's operations up to the first that is later than `until_ns`. */
static void expand_operations(struct ledger_list *list, struct attached_ledger *attached, bool snapshots,
                              int64_t until_ns) {
    const struct ledger_buffer *buffer = snapshots ? &attached->snapshot : &attached->changes;
    const struct buffered_entry *entry = buffer->entries.items + attached->next_entry;
    for (const struct buffered_entry *end = buffer->entries.items + buffer->entries.count; entry != end; entry++) {
        if (entry->kind < COUNTER_SLOTS) {
            add_ledger_sample(list, attached->names[entry->kind], entry->value);
            if (attached->adds_to_totals)
                add_to_totals(list, attached, entry->kind, entry->value);
        } else if (entry->kind == BUFFERED_TIME) {
            if (entry->value > until_ns)
                break;
            list->time = *entry;
        } else if (entry->kind == BUFFERED_CHANGE) {
            gpulap_memory_event *change = &buffer->changes.items[attached->next_change++];
            change->ledger = attached->number;
            add_ledger_event(list, GPULAP_EVENT_MEMORY, entry->value < 0 ? "" : buffer->text.items + entry->value)
                ->as.memory = change;
        } else {
            add_ledger_event(list, GPULAP_EVENT_EVENTS_LOST, "the memory ledger's buffer was full")->as.value =
                entry->value;
        }
    }
    attached->next_entry = (size_t)(entry - buffer->entries.items);
}

/* A buffer begins with a time, and expand_operations stops at one. */
static int64_t next_operation_ns(const struct attached_ledger *attached, bool snapshots) {
    const struct ledger_buffer *buffer = snapshots ? &attached->snapshot : &attached->changes;
    return attached->next_entry < buffer->entries.count ? buffer->entries.items[attached->next_entry].value : INT64_MAX;
}

void gpulap_deliver_ledgers(struct ledger_list *list, bool snapshots, const struct sink_list *sinks) {
    list->sinks = sinks;
    for (struct attached_ledger *attached = list->first; attached; attached = attached->next)
        attached->next_entry = attached->next_change = 0;
    for (;;) {
        struct attached_ledger *earliest = NULL;
        int64_t earliest_ns = INT64_MAX, runner_up_ns = INT64_MAX;
        for (struct attached_ledger *attached = list->first; attached; attached = attached->next) {
            const int64_t time_ns = next_operation_ns(attached, snapshots);
            runner_up_ns = GPULAP_MIN(runner_up_ns, GPULAP_MAX(earliest_ns, time_ns));
            if (time_ns < earliest_ns)
                earliest = attached, earliest_ns = time_ns;
        }
        if (!earliest)
            break;
        expand_operations(list, earliest, snapshots, runner_up_ns);
    }
    gpulap_deliver_gathered(sinks, &list->gathered);
}
