/* Bounds the suspects of a sequence: after the last proof of completion, and before what has not been reached. */
#include "core/hang/suspects.h"

static bool has_flags(const struct trail_step *step, uint32_t flags) {
    return (step->flags & flags) == flags;
}

static bool is_in_set(const struct map *set, const struct trail_step *step) {
    return step->id && gpulap_map_find(set, step->id);
}

/* The first step from `index` on that has these flags, or `end`. */
static uint32_t find_step(const struct trail_step *steps, uint32_t index, uint32_t end, uint32_t flags) {
    while (index < end && !has_flags(&steps[index], flags))
        index++;
    return index;
}

/* Whether the submit that holds a missing crumb may be waiting, with no scope before it that is unaccounted for. */
static void find_owing_submit(struct suspect_range *range, const struct trail_step *steps, uint32_t missing,
                              uint32_t reached) {
    uint32_t submit = missing;
    while (steps[submit].kind != TRAIL_SUBMIT)
        submit--;
    range->submit = submit;
    range->is_waiting = range->may_wait = steps[submit].text && submit >= reached;
    for (uint32_t i = range->first; i < submit; i++)
        range->is_waiting &= !(steps[i].flags & STEP_AFTER_WORK && steps[i].depth);
}

struct suspect_range gpulap_find_suspects(const struct trail *trail, const struct trail_sequence *sequence,
                                          const struct earlier_crumbs *earlier) {
    const struct trail_step *steps = trail->steps.items;
    const uint32_t end = sequence->end;
    struct suspect_range range = {.first = sequence->first};
    uint32_t reached = sequence->first; /* the step after the last crumb that is written */
    for (uint32_t i = sequence->first; i < end; i++) {
        const bool was_written = trail->is_after_loss && is_in_set(&earlier->proofs, &steps[i]);
        if (!was_written && !has_flags(&steps[i], CRUMB_WRITTEN))
            continue;
        reached = i + 1;
        if (has_flags(&steps[i], CRUMB_PROVES)) {
            range.first = reached;
            range.proof_id = steps[i].id;
        }
    }

    const uint32_t missing = find_step(steps, range.first, end, CRUMB_MISSING);
    if (missing < end && (sequence->is_submitted || reached > sequence->first)) {
        range.missing_id = steps[missing].id;
        find_owing_submit(&range, steps, missing, reached);
    }

    uint32_t bound = find_step(steps, reached, end, CRUMB_MISSING | (trail->is_after_loss ? CRUMB_GATES : 0));
    for (uint32_t i = reached; trail->is_after_loss && i < bound; i++)
        if (is_in_set(&earlier->bounds, &steps[i]))
            bound = i;
    range.bound_id = bound < end ? steps[bound].id : 0;
    range.end = range.is_waiting && !trail->is_after_loss ? range.submit : GPULAP_MIN(bound + 1, end);
    return range;
}
