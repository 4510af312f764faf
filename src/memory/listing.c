/* What the engine can ask the ledger: its counters and its largest allocations. */
#include "memory/ledger.h"

#include "base/escape.h"
#include "base/sort.h"
#include "model/allocations.h"

#include <inttypes.h>

gpulap_memory_counter gpulap_get_memory_counter(gpulap_ledger *ledger, gpulap_memory_group group, uint32_t index) {
    if (!ledger)
        return gpulap_counters_get(NULL, group, index);
    gpulap_ledger_lock(ledger);
    const gpulap_memory_counter counter = gpulap_counters_get(&ledger->accounts.counters, group, index);
    gpulap_ledger_unlock(ledger);
    return counter;
}

size_t gpulap_list_memory_counters(gpulap_ledger *ledger, gpulap_memory_counter *counters, size_t capacity) {
    if (!ledger)
        return 0;
    gpulap_ledger_lock(ledger);
    const size_t count = gpulap_counters_list(&ledger->accounts.counters, counters, counters ? capacity : 0);
    gpulap_ledger_unlock(ledger);
    return count;
}

static int compare_larger_first(const void *left, const void *right) {
    const struct allocation *a = *(struct allocation *const *)left, *b = *(struct allocation *const *)right;
    return a->size_bytes != b->size_bytes ? GPULAP_COMPARE(b->size_bytes, a->size_bytes) : GPULAP_COMPARE(a->id, b->id);
}

/* Leaves the `wanted` largest in order at the front of `largest`, which has room for twice as many. */
static void select_largest(const gpulap_ledger *ledger, const struct allocation **largest, size_t wanted) {
    const struct allocation *least_kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < ledger->accounts.records.allocation_pool.used; i++) {
        const struct allocation *allocation = gpulap_pool_item(&ledger->accounts.records.allocation_pool, i);
        if (!allocation->counted || (least_kept && compare_larger_first(&allocation, &least_kept) > 0))
            continue;
        largest[count++] = allocation;
        if (count == 2 * wanted) {
            gpulap_sort(largest, count, sizeof *largest, compare_larger_first);
            count = wanted;
            least_kept = largest[count - 1];
        }
    }
    gpulap_sort(largest, count, sizeof *largest, compare_larger_first);
}

struct named_binding {
    const char *name;
    uint64_t size_bytes;
};

static void keep_largest_named(void *context, struct range *range) {
    struct named_binding *largest = context;
    const struct binding *binding = (struct binding *)range;
    const uint64_t size_bytes = gpulap_binding_end(binding) - range->start;
    if (binding->object->name && size_bytes > largest->size_bytes)
        *largest = (struct named_binding){binding->object->name, size_bytes};
}

static void describe_allocation(const struct allocation *allocation, gpulap_allocation *description) {
    struct named_binding named = {gpulap_allocation_name(allocation), 0};
    if (!named.name)
        gpulap_ranges_visit(allocation->bindings, keep_largest_named, &named);
    *description = (gpulap_allocation){.memory = gpulap_allocation_event(allocation, GPULAP_MEMORY_ALLOCATE)};
    description->memory.state = allocation->state;
    description->bound_bytes =
        allocation->size_bytes - gpulap_ranges_uncovered(allocation->bindings, RANGES_ALL, 0, allocation->size_bytes);
    (void)snprintf(description->name, sizeof description->name, "%s", named.name ? named.name : "");
}

size_t gpulap_list_allocations(gpulap_ledger *ledger, gpulap_allocation *allocations, size_t capacity) {
    if (!ledger)
        return 0;
    gpulap_ledger_lock(ledger);
    const size_t alive = ledger->accounts.counted_allocations, wanted = allocations ? GPULAP_MIN(capacity, alive) : 0;
    const struct allocation **largest = wanted ? gpulap_allocate(&ledger->host, 2 * wanted * sizeof *largest) : NULL;
    if (largest) {
        select_largest(ledger, largest, wanted);
        for (size_t i = 0; i < wanted; i++)
            describe_allocation(largest[i], &allocations[i]);
    }
    gpulap_ledger_unlock(ledger);
    const size_t count = wanted && !largest ? 0 : alive; /* never let the caller read what was not filled in */
    gpulap_free(&ledger->host, largest);
    return count;
}

/* In a column of 11 characters, with integers alone, so that the locale has no say. */
static void print_ledger_size(uint64_t bytes, FILE *stream) {
    double amount = (double)bytes;
    const char *unit = gpulap_scale_bytes(&amount);
    const uint64_t tenths = (uint64_t)(amount * 20 + 1) / 2;
    if (bytes < 1024)
        (void)fprintf(stream, "%7" PRIu64 " %-3s", bytes, unit);
    else
        (void)fprintf(stream, "%5" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, unit);
}

static void print_allocations(gpulap_ledger *ledger, size_t wanted, FILE *stream) {
    size_t alive = gpulap_list_allocations(ledger, NULL, 0);
    wanted = GPULAP_MIN(wanted, alive);
    gpulap_allocation *largest = wanted ? gpulap_allocate(&ledger->host, wanted * sizeof *largest) : NULL;
    alive = gpulap_list_allocations(ledger, largest, wanted);
    (void)fprintf(stream, "Live allocations: %zu\n", alive);
    if (largest)
        (void)fprintf(stream, "%11s%11s\n", "size", "bound");
    for (size_t i = 0; largest && i < GPULAP_MIN(wanted, alive); i++) {
        gpulap_text_make_printable(largest[i].name);
        print_ledger_size(largest[i].memory.size_bytes, stream);
        print_ledger_size(largest[i].bound_bytes, stream);
        (void)fprintf(stream, "  %s 0x%" PRIx64 "%s%s\n", gpulap_origin_name(largest[i].memory.origin),
                      largest[i].memory.allocation, *largest[i].name ? "  " : "", largest[i].name);
    }
    gpulap_free(&ledger->host, largest);
}

void gpulap_print_ledger(gpulap_ledger *ledger, size_t allocation_count, FILE *stream) {
    if (!ledger || !stream)
        return;
    gpulap_memory_counter counters[COUNTER_SLOTS];
    const size_t count = gpulap_list_memory_counters(ledger, counters, COUNTER_SLOTS);
    (void)fprintf(stream, "%11s%11s\n", "now", "peak");
    for (size_t i = 0; i < count; i++) {
        char name[COUNTER_NAME_BYTES];
        (void)snprintf(name, sizeof name, "%s", counters[i].name);
        gpulap_text_make_printable(name);
        print_ledger_size((uint64_t)counters[i].bytes, stream);
        print_ledger_size((uint64_t)counters[i].peak_bytes, stream);
        (void)fprintf(stream, "  %s\n", name);
    }
    print_allocations(ledger, allocation_count, stream);
}
