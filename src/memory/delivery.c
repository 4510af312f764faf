/* Merges the buffers of ledgers by time, one operation after another. */
#include "memory/delivery.h"

#define LEDGER_BATCH_EVENTS 128
#define SLOT_IN_USE (SLOT_STATE + GPULAP_STATE_IN_USE)

static const gpulap_site ledger_site = {.name = "", .category = "memory", .file = ""};

struct ledger_delivery {
    const struct sink_list *sinks;
    bool snapshots;
    struct buffered_entry time; /* of the operation */
    size_t count;
    gpulap_event *batch;
};

static void deliver_ledger_batch(struct ledger_delivery *delivery) {
    if (delivery->count)
        gpulap_deliver_events(delivery->sinks, delivery->batch, delivery->count);
    delivery->count = 0;
}

static inline gpulap_event *batch_event(struct ledger_delivery *delivery, gpulap_event_kind kind, const char *name) {
    if (delivery->count == LEDGER_BATCH_EVENTS)
        deliver_ledger_batch(delivery);
    gpulap_event *event = &delivery->batch[delivery->count++];
    *event = (gpulap_event){.time_ns = delivery->time.value,
                            .name = name,
                            .site = &ledger_site,
                            .thread_id = delivery->time.thread_id,
                            .kind = (uint8_t)kind};
    return event;
}

static inline void batch_sample(struct ledger_delivery *delivery, const char *name, int64_t bytes) {
    gpulap_event *event = batch_event(delivery, GPULAP_EVENT_COUNTER, name);
    event->as.number = (double)bytes;
    event->unit = GPULAP_UNIT_BYTES;
}

static void update_total(struct ledger_delivery *delivery, struct ledger_list *list, struct attached_ledger *attached,
                         uint32_t slot, int64_t bytes) {
    list->total_bytes[slot] += bytes - attached->part_bytes[slot];
    attached->part_bytes[slot] = bytes;
    if (!list->hides_totals && (slot != SLOT_IN_USE || list->has_states))
        batch_sample(delivery, list->total_names[slot], list->total_bytes[slot]);
}

static void add_to_totals(struct ledger_delivery *delivery, struct ledger_list *list, struct attached_ledger *attached,
                          uint32_t slot, int64_t bytes) {
    if (slot >= SLOT_BUDGET) {
        /* The first ledger keeps the plain names that its budgets had while it was alone. */
        if (!attached->number && !attached->is_named && !list->hides_totals)
            batch_sample(delivery, list->total_names[slot], bytes);
        return;
    }
    if (slot >= SLOT_STATE && slot < SLOT_IMPORTED) {
        list->has_states = true;
        if (!attached->has_states && slot != SLOT_IN_USE) /* its "in use" has no sample if that is zero */
            update_total(delivery, list, attached, SLOT_IN_USE, 0);
        attached->has_states = true;
    }
    update_total(delivery, list, attached, slot, bytes);
    if (slot == SLOT_DEVICE && !attached->has_states)
        update_total(delivery, list, attached, SLOT_IN_USE, bytes);
}

/* Batches one ledger's operations up to the first that is later than `until_ns`. */
static void batch_operations(struct ledger_delivery *delivery, struct ledger_list *list,
                             struct attached_ledger *attached, int64_t until_ns) {
    const struct ledger_buffer *buffer = delivery->snapshots ? &attached->snapshot : &attached->changes;
    const struct buffered_entry *entry = buffer->entries.items + attached->next_entry;
    for (const struct buffered_entry *end = buffer->entries.items + buffer->entries.count; entry != end; entry++) {
        if (entry->kind < COUNTER_SLOTS) {
            batch_sample(delivery, attached->names[entry->kind], entry->value);
            if (attached->adds_to_totals)
                add_to_totals(delivery, list, attached, entry->kind, entry->value);
        } else if (entry->kind == BUFFERED_TIME) {
            if (entry->value > until_ns)
                break;
            delivery->time = *entry;
        } else if (entry->kind == BUFFERED_CHANGE) {
            gpulap_memory_event *change = &buffer->changes.items[attached->next_change++];
            change->ledger = attached->number;
            batch_event(delivery, GPULAP_EVENT_MEMORY, entry->value < 0 ? "" : buffer->text.items + entry->value)
                ->as.memory = change;
        } else {
            batch_event(delivery, GPULAP_EVENT_EVENTS_LOST, "the memory ledger's buffer was full")->as.value =
                entry->value;
        }
    }
    attached->next_entry = (size_t)(entry - buffer->entries.items);
}

/* A buffer begins with a time, and batch_operations stops at one. */
static int64_t next_operation_ns(const struct attached_ledger *attached, bool snapshots) {
    const struct ledger_buffer *buffer = snapshots ? &attached->snapshot : &attached->changes;
    return attached->next_entry < buffer->entries.count ? buffer->entries.items[attached->next_entry].value : INT64_MAX;
}

void gpulap_deliver_ledgers(struct ledger_list *list, bool snapshots, const struct sink_list *sinks) {
    gpulap_event batch[LEDGER_BATCH_EVENTS];
    struct ledger_delivery delivery = {.sinks = sinks, .snapshots = snapshots, .batch = batch};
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
        batch_operations(&delivery, list, earliest, runner_up_ns);
    }
    deliver_ledger_batch(&delivery);
}
