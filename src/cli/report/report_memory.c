/* The report's sections on memory, as text and as JSON. */
#include "cli/report/report_memory.h"

#include "cli/common/terminal.h"
#include "cli/report/series_json.h"

#define PAGE_MEMORY_SERIES 16

static void print_memory_counters(const struct totals *counters) {
    print_heading("Memory, over the whole capture", "      peak   at the end  counter");
    for (size_t i = 0; i < counters->rows.count; i++) {
        const struct total *row = &counters->rows.items[i];
        print(STYLE_PLAIN, "%10s %12s  %s\n", size_text(row->amount).text, size_text(row->last).text, row->name);
    }
}

static void print_allocations(const struct event_totals *events) {
    print_heading("Largest allocations", "      size   at the end  origin    name");
    for (size_t i = 0; i < events->allocation_count; i++) {
        const struct large_allocation *allocation = &events->allocations[i];
        const char *name = allocation_name(allocation);
        print(STYLE_PLAIN, "%10s %12s  %-8s  %s\n", size_text((double)allocation->memory.size_bytes).text,
              allocation->freed ? "freed" : "live", gpulap_origin_name(allocation->memory.origin),
              *name ? name : "(unnamed)");
    }
}

void print_memory(const struct analysis *analysis) {
    if (analysis->events.memory_counters.rows.count)
        print_memory_counters(&analysis->events.memory_counters);
    if (analysis->events.allocation_count)
        print_allocations(&analysis->events);
}

void write_memory(struct json *json, const struct analysis *analysis, bool for_page) {
    const struct event_totals *events = &analysis->events;
    json_object(json, "memory");
    if (for_page) {
        const int64_t end_ns = GPULAP_MAX(analysis->latest_event_ns, analysis->elapsed.end_ns);
        json_rounded(json, "end_ns", (double)end_ns - (double)analysis->capture.start_ns);
    }
    json_array(json, "counters");
    for (size_t i = 0; i < events->memory_counters.rows.count; i++) {
        const struct total *counter = &events->memory_counters.rows.items[i];
        json_object(json, NULL);
        json_name(json, "name", counter->name);
        json_rounded(json, "peak_bytes", counter->amount);
        json_rounded(json, "last_bytes", counter->last);
        if (for_page && i < PAGE_MEMORY_SERIES)
            write_levels(json, "series", counter->series);
        json_end(json);
    }
    json_end(json);
    json_array(json, "largest_allocations");
    for (size_t i = 0; i < events->allocation_count; i++) {
        const struct large_allocation *allocation = &events->allocations[i];
        json_object(json, NULL);
        json_name(json, "name", allocation_name(allocation));
        json_count(json, "size_bytes", allocation->memory.size_bytes);
        json_text(json, "origin", gpulap_origin_name(allocation->memory.origin));
        json_number(json, "heap", known(allocation->memory.heap));
        json_bool(json, "freed", allocation->freed);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}
