/* Works out from a sequence's breadcrumbs where the GPU may be. */
#ifndef GPULAP_CORE_HANG_SUSPECTS_H
#define GPULAP_CORE_HANG_SUSPECTS_H

#include "core/hang/trail.h"

/* All are indices of the trail's steps. */
struct suspect_range {
    /* The work before each step from `first` up to, but not including, `end` is suspect. */
    uint32_t first, end;
    uint64_t proof_id;   /* the last crumb that proves anything, or 0 */
    uint64_t missing_id; /* the first that the GPU is known to owe, or 0 */
    uint64_t bound_id;   /* the missing crumb at which the range ends, or 0 */
    uint32_t submit;     /* the step of the submit that owes it */
    bool may_wait;       /* that submit has not begun, and has something to wait for */
    bool is_waiting;     /* and no scope before it is a suspect */
};

/* What was seen before the device was lost, and may be unreadable now: sets of the ids of crumbs. */
struct earlier_crumbs {
    struct map proofs;
    struct map bounds; /* of work that was reported as stuck */
};

/* In a hang the cause lies before the first crumb that the GPU does not reach. A fault can come from any work that has
 * begun, so it lies before the first that gates. `earlier` is used only after a loss. */
struct suspect_range gpulap_find_suspects(const struct trail *trail, const struct trail_sequence *sequence,
                                          const struct earlier_crumbs *earlier);

#endif
