// gpulap through its C++ guard.
#include "contender.h"

#include <gpulap/gpulap.hpp>

#define LITERAL(index, literal, inside)  \
    {                                    \
        GPULAP_SCOPE(recorder, literal); \
        inside                           \
    }
#define NAMED(index, literal, inside)                           \
    {                                                           \
        GPULAP_SCOPE_NAMED(recorder, batch->names[index].text); \
        inside                                                  \
    }

static void record_guards(void *user, const batch *batch) {
    const auto *state = static_cast<const gpulap_state *>(user);
    gpulap_recorder *recorder = gpulap_begin_commands(state->profiler, state->frame, batch->commands, nullptr);
    if (batch->workload->named)
        RECORD_SCOPES(batch, NAMED);
    else
        RECORD_SCOPES(batch, LITERAL);
    gpulap_end_commands(recorder);
}

const contender *contender_guard() {
    static contender guard = *contender_gpulap();
    guard.record = record_guards;
    return &guard;
}
