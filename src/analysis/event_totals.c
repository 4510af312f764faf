/* What a capture's events come to: CPU time by category, the counters of memory, and what was lost. */
#include "analysis/event_totals.h"

#include "analysis/memory/memory_use.h"
#include "base/sort.h"

/* Scopes whose end was lost stay open, so their number is bounded. */
#define MAX_OPEN_CPU_SCOPES 65536

/* The row of a name, or null if the table is full. */
static struct total *find_total(struct event_totals *all, struct totals *totals, const char *name) {
    const uint64_t key = gpulap_hash_bytes(0, name, strlen(name));
    const struct map_entry *entry = gpulap_map_find(&totals->indices, key);
    if (entry)
        return &totals->rows.items[entry->number];
    if (totals->rows.count == MAX_TOTALS) {
        all->unlisted_events++;
        return NULL;
    }
    gpulap_map_insert(all->host, &totals->indices, key)->number = totals->rows.count;
    struct total *total = APPEND_TO(all->host, &totals->rows);
    *total = (struct total){.name = allocate_text(all->host, "%s", name)};
    return total;
}

static void add_amount(struct event_totals *all, struct totals *totals, const char *name, double amount) {
    struct total *total = find_total(all, totals, name);
    if (total) {
        total->count++;
        total->amount += amount;
    }
}

/* ---- CPU scopes ---- */

static uint64_t open_scope_key(uint32_t thread_id, uint32_t depth) {
    return (uint64_t)thread_id << 32 | (depth + 1);
}

/* What the children of a scope took, which is then forgotten. */
static uint64_t take_children_ns(struct event_totals *totals, const gpulap_event *event) {
    struct map_entry *entry = gpulap_map_find(&totals->children_ns, open_scope_key(event->thread_id, event->depth));
    const uint64_t children_ns = entry ? entry->number : 0;
    if (entry)
        gpulap_map_remove(&totals->children_ns, entry);
    return children_ns;
}

static void end_cpu_scope(struct event_totals *totals, const gpulap_event *event, bool is_chosen) {
    const uint64_t duration_ns = (uint64_t)GPULAP_MAX(event->as.value, 0),
                   children_ns = take_children_ns(totals, event);
    if (totals->children_ns.count == MAX_OPEN_CPU_SCOPES)
        gpulap_map_clear(&totals->children_ns);
    if (event->depth)
        gpulap_map_insert(totals->host, &totals->children_ns, open_scope_key(event->thread_id, event->depth - 1u))
            ->number += duration_ns;
    if (is_chosen)
        add_amount(totals, &totals->categories, event->site->category,
                   (double)(duration_ns - GPULAP_MIN(children_ns, duration_ns)));
}

/* ---- Counters of memory ---- */

static void add_counter_sample(struct event_totals *totals, const gpulap_event *event, int64_t start_ns,
                               gpulap_frame_id frame) {
    if (!is_memory_sample(event))
        return;
    struct total *counter = find_total(totals, &totals->memory_counters, event->name);
    if (!counter)
        return;
    if (!counter->count++) {
        counter->series = gpulap_allocate_zeroed(totals->host, sizeof *counter->series);
        counter->by_frame = gpulap_allocate_zeroed(totals->host, sizeof *counter->by_frame);
    }
    counter->last = event->as.number;
    counter->amount = GPULAP_MAX(counter->amount, counter->last);
    series_add(counter->series, (uint64_t)GPULAP_MAX(event->time_ns, start_ns) - (uint64_t)start_ns, counter->last);
    /* Of the samples before the range, only the last holds within it. */
    if (frame < totals->range.first)
        counter->by_frame->buckets[0].count = 0;
    if (frame <= totals->range.last)
        series_add(counter->by_frame, GPULAP_MAX(frame, totals->range.first), counter->last);
}

/* ---- All events ---- */

void add_event(struct event_totals *totals, const gpulap_event *event, int64_t start_ns, gpulap_frame_id frame,
               bool is_chosen) {
    switch (event->kind) {
    case GPULAP_EVENT_BEGIN:
        take_children_ns(totals, event); /* left by a scope whose end was lost */
        break;
    case GPULAP_EVENT_END:
        end_cpu_scope(totals, event, is_chosen);
        break;
    case GPULAP_EVENT_COUNTER:
        add_counter_sample(totals, event, start_ns, frame);
        break;
    case GPULAP_EVENT_FRAMES_LOST:
        add_amount(totals, &totals->lost_frames, event->name, (double)event->as.value);
        break;
    case GPULAP_EVENT_EVENTS_LOST:
        add_amount(totals, &totals->lost_events, event->name, (double)event->as.value);
        break;
    default:
        break;
    }
}

static int compare_totals(const void *left, const void *right) {
    const struct total *a = left, *b = right;
    return a->amount != b->amount ? GPULAP_COMPARE(b->amount, a->amount) : strcmp(a->name, b->name);
}

static void sort_totals(struct totals *totals) {
    gpulap_sort(totals->rows.items, totals->rows.count, sizeof *totals->rows.items, compare_totals);
}

static void free_totals(struct host *host, struct totals *totals) {
    for (size_t i = 0; i < totals->rows.count; i++) {
        gpulap_free(host, totals->rows.items[i].name);
        gpulap_free(host, totals->rows.items[i].series);
        gpulap_free(host, totals->rows.items[i].by_frame);
    }
    gpulap_array_free(host, &totals->rows);
    gpulap_map_free(host, &totals->indices);
}

void finish_event_totals(struct event_totals *totals) {
    sort_totals(&totals->categories);
    sort_totals(&totals->memory_counters);
    sort_totals(&totals->lost_frames);
    sort_totals(&totals->lost_events);
}

void free_event_totals(struct event_totals *totals) {
    free_totals(totals->host, &totals->categories);
    free_totals(totals->host, &totals->memory_counters);
    free_totals(totals->host, &totals->lost_frames);
    free_totals(totals->host, &totals->lost_events);
    gpulap_map_free(totals->host, &totals->children_ns);
}

double sum_of_totals(const struct totals *totals) {
    double sum = 0;
    for (size_t i = 0; i < totals->rows.count; i++)
        sum += totals->rows.items[i].amount;
    return sum;
}
