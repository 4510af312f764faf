/* What a capture says about device memory. */
#include "analysis/memory/memory_use.h"

#include <math.h>

#define TOTAL_COUNTER "Device memory"

bool is_memory_sample(const gpulap_event *event) {
    return event->kind == GPULAP_EVENT_COUNTER && event->unit == GPULAP_UNIT_BYTES && isfinite(event->as.number) &&
           strcmp(event->site->category, "memory") == 0;
}

/* The counter of all ledgers, or that of one, whose name comes before it. */
static bool is_total_counter(const char *name) {
    const char *title = strrchr(name, '/');
    return strcmp(title && title[1] ? title + 2 : name, TOTAL_COUNTER) == 0;
}

static void follow_peak(struct memory_use *use, int64_t time_ns) {
    struct memory_peak *peak = &use->peak;
    const uint64_t allocated = use->moments.allocated_bytes, bound = use->moments.bound_bytes;
    const bool is_level = allocated == peak->allocated_bytes && bound == peak->bound_bytes;
    const bool is_higher =
        allocated != peak->allocated_bytes ? allocated > peak->allocated_bytes : bound > peak->bound_bytes;
    /* An allocation that changes its group ends and starts at one time, and later names are given to the new start. */
    if (is_higher || (is_level && peak->is_left && peak->left_ns == time_ns)) {
        *peak = (struct memory_peak){.allocated_bytes = allocated, .bound_bytes = bound, .time_ns = time_ns};
        set_moment(use->host, &use->moments, MOMENT_PEAK);
    } else if (!is_level && !peak->is_left) {
        peak->is_left = true;
        peak->left_ns = time_ns;
    }
}

void add_to_memory_use(struct memory_use *use, const gpulap_event *event) {
    if (event->kind == GPULAP_EVENT_MEMORY) {
        use->failed_allocations += event->as.memory->action == GPULAP_MEMORY_FAILURE;
        follow_largest(use->host, &use->largest, &use->moments.live, event->as.memory);
        apply_memory_event(use->host, &use->moments, event);
        follow_peak(use, event->time_ns);
    } else if (event->kind == GPULAP_EVENT_FRAME_MARK) {
        use->has_frames = true;
        if (!use->peak.frame)
            use->peak.frame = (gpulap_frame_id)event->as.value;
    } else if (event->kind == GPULAP_EVENT_EVENTS_LOST) {
        use->may_lack_peak |= !event->thread_id; /* a ledger's or a thread's loss has one */
    } else if (is_memory_sample(event)) {
        add_heap_sample(use->host, &use->budgets, event);
        if (event->as.number > use->counter_peak_bytes && is_total_counter(event->name))
            use->counter_peak_bytes = event->as.number;
    }
}

void measure_growth_to(struct memory_use *use, gpulap_frame_id id, bool is_first) {
    if (is_first || !use->growth_frames.first) {
        use->growth_frames.first = id;
        set_moment(use->host, &use->moments, MOMENT_FIRST_FRAME);
    }
    use->growth_frames.last = id;
    set_moment(use->host, &use->moments, MOMENT_LAST_FRAME);
}

void finish_memory_use(struct memory_use *use) {
    finish_largest(use->host, &use->largest, &use->moments.live);
    finish_heap_budgets(use->host, &use->budgets);
    use->at_peak = group_contents(use->host, &use->moments, MOMENT_PEAK);
    struct memory_contents first = group_contents(use->host, &use->moments, MOMENT_FIRST_FRAME),
                           last = group_contents(use->host, &use->moments, MOMENT_LAST_FRAME);
    use->growth = find_growth(use->host, &first, &last);
    use->first_frame_bytes = first.size_bytes;
    free_contents(use->host, &first);
    free_contents(use->host, &last);
}

void free_memory_use(struct memory_use *use) {
    free_moments(use->host, &use->moments);
    free_largest(use->host, &use->largest);
    free_heap_budgets(use->host, &use->budgets);
    free_contents(use->host, &use->at_peak);
    free_contents(use->host, &use->growth);
}

double peak_bytes(const struct memory_use *use) {
    const double bytes = fmax((double)use->peak.allocated_bytes, use->counter_peak_bytes);
    return bytes > 0 ? bytes : (double)NAN;
}
