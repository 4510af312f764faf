/* How near each heap came to the budget that the driver gave it. */
#include "analysis/memory/heap_budgets.h"

#include "base/sort.h"

#include <string.h>

#define MAX_HEAP_BUDGETS 64
#define FIRST_DEVICE "Device 1 / "

bool is_budget_counter(const char *name) {
    return strstr(name, "Memory budget: heap ") || strstr(name, "Memory budget used: heap ");
}

/* A counter's name is "DEVICE / TITLE: heap N", where a ledger that is alone may have no "DEVICE / ". */
static struct heap_budget *find_heap(struct host *host, struct heap_budgets *budgets, const char *device,
                                     const char *title) {
    const char *heap = strchr(title, ':') + 2;
    const size_t length = (size_t)(title - device);
    for (size_t i = 0; i < budgets->heaps.count; i++) {
        const char *name = budgets->heaps.items[i].name;
        if (strncmp(name, device, length) == 0 && strcmp(name + length, heap) == 0)
            return &budgets->heaps.items[i];
    }
    if (budgets->heaps.count == MAX_HEAP_BUDGETS)
        return NULL;
    struct heap_budget *added = APPEND_TO(host, &budgets->heaps);
    *added = (struct heap_budget){.name = allocate_text(host, "%.*s%s", (int)length, device, heap)};
    return added;
}

static void note_level(struct heap_budget *heap) {
    const struct heap_level level = {GPULAP_MAX(heap->driver_bytes, heap->ledger_bytes), heap->budget_bytes,
                                     heap->time_ns};
    if (share_of_budget(&level) > share_of_budget(&heap->fullest))
        heap->fullest = level;
}

void add_heap_sample(struct host *host, struct heap_budgets *budgets, const gpulap_event *sample) {
    if (!strstr(sample->name, ": heap "))
        return;
    const char *budget = strstr(sample->name, "Memory budget: heap "),
               *used = strstr(sample->name, "Memory budget used: heap "),
               *title = budget ? budget
                        : used ? used
                               : strstr(sample->name, "Device memory: heap ");
    /* Among several devices the plain names have the first one's budget, but the memory of all. */
    const bool is_plain = title == sample->name;
    if (!title || (is_plain && !budget && !used && budgets->has_several_devices))
        return;
    budgets->has_several_devices |= !is_plain;
    const bool is_first = strncmp(sample->name, FIRST_DEVICE, strlen(FIRST_DEVICE)) == 0;
    struct heap_budget *heap = find_heap(host, budgets, is_first ? title : sample->name, title);
    if (!heap)
        return;
    /* A new budget is not set against the old use, since the driver's new estimate of that follows. */
    if (budget && sample->time_ns != heap->time_ns)
        note_level(heap);
    *(budget ? &heap->budget_bytes : used ? &heap->driver_bytes : &heap->ledger_bytes) = sample->as.number;
    heap->time_ns = sample->time_ns;
    if (!budget)
        note_level(heap);
}

static int compare_heaps(const void *left, const void *right) {
    const struct heap_budget *a = left, *b = right;
    const int order = GPULAP_COMPARE(share_of_budget(&b->fullest), share_of_budget(&a->fullest));
    return order ? order : strcmp(a->name, b->name);
}

void finish_heap_budgets(struct host *host, struct heap_budgets *budgets) {
    struct heap_budget *heaps = budgets->heaps.items;
    for (size_t i = 0; i < budgets->heaps.count; i++)
        note_level(&heaps[i]);
    gpulap_sort(heaps, budgets->heaps.count, sizeof *heaps, compare_heaps);
    while (budgets->heaps.count && share_of_budget(&heaps[budgets->heaps.count - 1].fullest) == 0)
        gpulap_free(host, heaps[--budgets->heaps.count].name);
}

void free_heap_budgets(struct host *host, struct heap_budgets *budgets) {
    for (size_t i = 0; i < budgets->heaps.count; i++)
        gpulap_free(host, budgets->heaps.items[i].name);
    gpulap_array_free(host, &budgets->heaps);
}
