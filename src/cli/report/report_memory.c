/* The report's sections on memory, as text and as JSON. */
#include "cli/report/report_memory.h"

#include "analysis/memory/summary.h"
#include "cli/common/content_table.h"
#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/report/series_json.h"

#include <inttypes.h>

#define PEAK_ROWS 15
#define GROWTH_ROWS 10
#define PAGE_GROUPS 200
#define PAGE_MEMORY_SERIES 16
#define PAGE_BUDGET_SERIES 4

static double time_since_start(const struct analysis *analysis, int64_t time_ns) {
    return fmax((double)time_ns - (double)analysis->capture.start_ns, 0);
}

/* ---- Text ---- */

static void print_peak(const struct analysis *analysis, size_t most_rows) {
    const struct memory_use *use = &analysis->memory;
    print_heading("Device memory at its peak", NULL);
    printf("  %s%s, %s into the capture", size_text(use->at_peak.size_bytes).text, peak_frame_text(use).text,
           duration_text(time_since_start(analysis, use->peak.time_ns)).text);
    const char *separator = ":";
    for (enum content_kind kind = 0; kind < CONTENT_KIND_COUNT; kind++) {
        if (use->at_peak.kind_bytes[kind] > 0) {
            printf("%s %s %s", separator, content_kind_name(kind), size_text(use->at_peak.kind_bytes[kind]).text);
            separator = ",";
        }
    }
    putchar('\n');
    if (peak_bytes(use) > (double)use->peak.allocated_bytes)
        print(STYLE_WARNING, "  It reached %s while events were lost; this is the most that the others show.\n",
              size_text(peak_bytes(use)).text);
    print_groups(&use->at_peak, most_rows, "");
}

static void print_growth(const struct memory_use *use, size_t most_rows) {
    print_heading("Device memory that grew", NULL);
    printf("  %s in all after frame %" PRIu64 ", and %s after frame %" PRIu64 "\n",
           size_text(use->first_frame_bytes).text, use->growth_frames.first,
           size_text(use->first_frame_bytes + use->growth.size_bytes).text, use->growth_frames.last);
    print_groups(&use->growth, most_rows, "+");
}

static void print_heap_budgets(const struct analysis *analysis) {
    const struct heap_budgets *budgets = &analysis->memory.budgets;
    print_heading("Nearest to the driver's budget", "      used     budget   share      when  heap");
    for (size_t i = 0; i < budgets->heaps.count; i++) {
        const struct heap_level *level = &budgets->heaps.items[i].fullest;
        print(share_of_budget(level) > 1 ? STYLE_WARNING : STYLE_PLAIN, "%10s %10s %7s %9s  %s\n",
              size_text(level->used_bytes).text, size_text(level->budget_bytes).text,
              percent_text(share_of_budget(level)).text, duration_text(time_since_start(analysis, level->time_ns)).text,
              budgets->heaps.items[i].name);
    }
}

static void print_memory_counters(const struct totals *counters) {
    bool has_heading = false;
    for (size_t i = 0; i < counters->rows.count; i++) {
        const struct total *row = &counters->rows.items[i];
        if (is_budget_counter(row->name))
            continue;
        if (!has_heading)
            print_heading("Memory, over the whole capture", "      peak   at the end  counter");
        has_heading = true;
        print(STYLE_PLAIN, "%10s %12s  %s\n", size_text(row->amount).text, size_text(row->last).text, row->name);
    }
}

static void print_allocations(const struct largest_allocations *largest) {
    print_heading("Largest allocations", "      size   at the end  origin    name");
    for (size_t i = 0; i < largest->count; i++) {
        const struct large_allocation *allocation = &largest->items[i];
        const char *name = allocation_name(allocation);
        print(STYLE_PLAIN, "%10s %12s  %-8s  %s\n", size_text((double)allocation->memory.size_bytes).text,
              allocation->freed ? "freed" : "live", gpulap_origin_name(allocation->memory.origin),
              *name ? name : "(unnamed)");
    }
}

void print_memory(const struct analysis *analysis, uint32_t most_rows) {
    const struct memory_use *use = &analysis->memory;
    if (use->at_peak.groups.count)
        print_peak(analysis, most_rows ? PEAK_ROWS : 0);
    if (has_growth(use) && use->growth.groups.count)
        print_growth(use, most_rows ? GROWTH_ROWS : 0);
    if (use->budgets.heaps.count)
        print_heap_budgets(analysis);
    print_memory_counters(&analysis->events.memory_counters);
    if (use->largest.count)
        print_allocations(&use->largest);
}

/* ---- JSON ---- */

static void write_peak(struct json *json, const struct analysis *analysis, size_t most_groups) {
    const struct memory_use *use = &analysis->memory;
    if (isnan(peak_bytes(use))) {
        json_text(json, "peak", NULL);
        return;
    }
    json_object(json, "peak");
    json_number(json, "size_bytes", peak_bytes(use));
    json_number(json, "listed_bytes", use->at_peak.size_bytes);
    const bool has_events = use->peak.allocated_bytes;
    json_number(json, "time_ns", has_events ? time_since_start(analysis, use->peak.time_ns) : (double)NAN);
    json_number(json, "frame", has_events && use->peak.frame ? (double)use->peak.frame : (double)NAN);
    json_object(json, "bytes_by_kind");
    for (enum content_kind kind = 0; kind < CONTENT_KIND_COUNT; kind++)
        json_number(json, content_kind_name(kind), use->at_peak.kind_bytes[kind]);
    json_end(json);
    write_groups(json, &use->at_peak, most_groups);
    json_end(json);
}

static void write_growth(struct json *json, const struct memory_use *use, size_t most_groups) {
    if (!has_growth(use)) {
        json_text(json, "growth", NULL);
        return;
    }
    json_object(json, "growth");
    json_count(json, "first_frame", use->growth_frames.first);
    json_count(json, "last_frame", use->growth_frames.last);
    json_number(json, "first_bytes", use->first_frame_bytes);
    json_number(json, "last_bytes", use->first_frame_bytes + use->growth.size_bytes);
    write_groups(json, &use->growth, most_groups);
    json_end(json);
}

static void write_heap_budgets(struct json *json, const struct analysis *analysis) {
    const struct heap_budgets *budgets = &analysis->memory.budgets;
    json_array(json, "budgets");
    for (size_t i = 0; i < budgets->heaps.count; i++) {
        const struct heap_level *level = &budgets->heaps.items[i].fullest;
        json_object(json, NULL);
        json_name(json, "name", budgets->heaps.items[i].name);
        json_rounded(json, "used_bytes", level->used_bytes);
        json_rounded(json, "budget_bytes", level->budget_bytes);
        json_number(json, "share", share_of_budget(level));
        json_number(json, "time_ns", time_since_start(analysis, level->time_ns));
        json_end(json);
    }
    json_end(json);
}

/* Either the driver's estimates for the heaps or all the others. The largest few have their series too. */
static void write_memory_counters(struct json *json, const struct totals *counters, bool of_budgets,
                                  size_t series_count) {
    for (size_t i = 0, written = 0; i < counters->rows.count; i++) {
        const struct total *counter = &counters->rows.items[i];
        if (is_budget_counter(counter->name) != of_budgets)
            continue;
        json_object(json, NULL);
        json_name(json, "name", counter->name);
        json_rounded(json, "peak_bytes", counter->amount);
        json_rounded(json, "last_bytes", counter->last);
        if (written++ < series_count) {
            write_levels(json, "series", counter->series);
            write_levels(json, "by_frame", counter->by_frame);
        }
        json_end(json);
    }
}

static void write_allocations(struct json *json, const struct largest_allocations *largest) {
    json_array(json, "largest_allocations");
    for (size_t i = 0; i < largest->count; i++) {
        const struct large_allocation *allocation = &largest->items[i];
        json_object(json, NULL);
        json_name(json, "name", allocation_name(allocation));
        json_count(json, "size_bytes", allocation->memory.size_bytes);
        json_text(json, "origin", gpulap_origin_name(allocation->memory.origin));
        json_number(json, "heap", known(allocation->memory.heap));
        json_bool(json, "freed", allocation->freed);
        json_end(json);
    }
    json_end(json);
}

void write_memory(struct json *json, const struct analysis *analysis, bool for_page) {
    json_object(json, "memory");
    if (for_page)
        json_rounded(json, "end_ns",
                     time_since_start(analysis, GPULAP_MAX(analysis->latest_event_ns, analysis->elapsed.end_ns)));
    char *summary = summarise_memory(&analysis->memory);
    json_text(json, "summary", summary);
    release(summary);
    write_peak(json, analysis, for_page ? PAGE_GROUPS : 0);
    write_growth(json, &analysis->memory, for_page ? PAGE_GROUPS : 0);
    write_heap_budgets(json, analysis);
    json_array(json, "counters");
    write_memory_counters(json, &analysis->events.memory_counters, false, for_page ? PAGE_MEMORY_SERIES : 0);
    write_memory_counters(json, &analysis->events.memory_counters, true, for_page ? PAGE_BUDGET_SERIES : 0);
    json_end(json);
    write_allocations(json, &analysis->memory.largest);
    json_end(json);
}
