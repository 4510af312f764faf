/* What one call of a path has taken lately. It fills in single frames; the mean of many does not depend on it. */
#ifndef GPULAP_STATS_USUAL_CALL_H
#define GPULAP_STATS_USUAL_CALL_H

#include "base/compiler.h"

#include <stdint.h>

/* A round is as many samples as the path has calls in a frame, so that unlike calls each have their part in it.
 * Zero is empty. */
struct usual_call {
    float rounds_ns[3];   /* the mean call of the last rounds, the latest first */
    uint32_t round_count; /* up to 2 */
    float open_round_ns;
    uint32_t open_round_calls;
};

/* The median round, which one hitch does not move. 0 if no call was ever timed. */
static inline double gpulap_usual_call_ns(const struct usual_call *usual) {
    const float *ns = usual->rounds_ns;
    const float shorter_ns = GPULAP_MIN(ns[0], ns[1]), longer_ns = GPULAP_MAX(ns[0], ns[1]);
    if (usual->round_count > 1) /* of two rounds it is the shorter, since the third is 0 */
        return ns[2] < shorter_ns ? shorter_ns : GPULAP_MIN(ns[2], longer_ns);
    if (usual->round_count)
        return ns[0];
    return usual->open_round_calls ? (double)usual->open_round_ns / usual->open_round_calls : 0;
}

static inline void gpulap_usual_call_add(struct usual_call *usual, float timed_ns, uint32_t timed, uint32_t sat_out) {
    usual->open_round_ns += timed_ns;
    usual->open_round_calls += timed;
    if (!timed || usual->open_round_calls < timed + sat_out)
        return;
    *usual = (struct usual_call){
        .rounds_ns = {usual->open_round_ns / (float)usual->open_round_calls, usual->rounds_ns[0], usual->rounds_ns[1]},
        .round_count = usual->round_count ? 2 : 1,
    };
}

#endif
