/* What is worth saying about device memory, in a sentence or two. */
#include "analysis/memory/summary.h"

#include <inttypes.h>

#define NOTABLE_BYTES (16 << 20)
#define NOTABLE_GROWTH 0.1
#define NOTABLE_SHARE_OF_BUDGET 0.8

struct figure peak_frame_text(const struct memory_use *use) {
    struct figure words = {""};
    if (use->peak.frame)
        (void)snprintf(words.text, sizeof words.text, " in frame %" PRIu64, use->peak.frame);
    else if (use->has_frames)
        (void)snprintf(words.text, sizeof words.text, " after the last frame");
    return words;
}

/* Ends a sentence with the largest of some groups, and frees its beginning. */
static char *end_with_largest(struct host *host, char *beginning, const char *lead,
                              const struct memory_contents *contents) {
    const struct content_group *largest = &contents->groups.items[0];
    char *part = describe_group(host, largest),
         *text = allocate_text(host, "%s; %s %s (%s).", beginning, lead, part, size_text(largest->size_bytes).text);
    gpulap_free(host, part);
    gpulap_free(host, beginning);
    return text;
}

static char *describe_peak(const struct memory_use *use) {
    const struct figure size = size_text(peak_bytes(use));
    if (peak_bytes(use) > (double)use->peak.allocated_bytes || !use->at_peak.groups.count)
        return allocate_text(
            use->host, "Device memory peaked at %s, while the events that say what filled it were lost.", size.text);
    return end_with_largest(
        use->host, allocate_text(use->host, "Device memory peaked at %s%s", size.text, peak_frame_text(use).text),
        "the largest part is", &use->at_peak);
}

/* The worst of what may be wrong, or null. */
static char *describe_trouble(const struct memory_use *use) {
    const struct heap_budget *heap = use->budgets.heaps.count ? use->budgets.heaps.items : NULL;
    if (use->failed_allocations)
        return allocate_text(use->host, "%" PRIu64 " allocation%s failed.", use->failed_allocations,
                             use->failed_allocations == 1 ? "" : "s");
    if (heap && share_of_budget(&heap->fullest) >= NOTABLE_SHARE_OF_BUDGET)
        return allocate_text(use->host, "The use of %.80s reached %s of the driver's budget of %s.", heap->name,
                             percent_text(share_of_budget(&heap->fullest)).text,
                             size_text(heap->fullest.budget_bytes).text);
    if (!has_growth(use) || !use->growth.groups.count ||
        use->growth.size_bytes < GPULAP_MAX(NOTABLE_BYTES, NOTABLE_GROWTH * use->first_frame_bytes))
        return NULL;
    return end_with_largest(use->host,
                            allocate_text(use->host, "It grew by %s from frame %" PRIu64 " to %" PRIu64,
                                          size_text(use->growth.size_bytes).text, use->growth_frames.first,
                                          use->growth_frames.last),
                            "what grew most is", &use->growth);
}

char *summarise_memory(const struct memory_use *use) {
    char *trouble = describe_trouble(use);
    if (!(peak_bytes(use) >= (trouble ? 1 : NOTABLE_BYTES)))
        return trouble;
    char *peak = describe_peak(use),
         *text = allocate_text(use->host, "%s%s%s", peak, trouble ? " " : "", trouble ? trouble : "");
    gpulap_free(use->host, peak);
    gpulap_free(use->host, trouble);
    return text;
}
