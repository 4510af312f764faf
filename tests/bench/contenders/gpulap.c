/* gpulap through its C macros. This is built twice: into the benchmark, and into a module with the shared library. */
#include "contender.h"

#include <gpulap/commands.h>

#include <inttypes.h>
#include <stdlib.h>

static void ignore_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    (void)diagnostic;
}

static void *open_gpulap(const struct workload *workload) {
    struct gpulap_state *state = bench_allocate(1, sizeof *state);
    gpulap_desc desc = bench_desc(workload->device);
    desc.timing_off = workload->timing_off;
    desc.labels_off = !workload->labels;
    desc.host = workload->host;
    if (workload->device == bench_idle_device())
        desc.host.log = ignore_diagnostic; /* it would rightly object to the times */
    state->workload = *workload;
    BENCH_REQUIRE(gpulap_create(&desc, &state->profiler) == GPULAP_OK);
    return state;
}

static void begin_gpulap_frame(void *user) {
    struct gpulap_state *state = user;
    state->frame = gpulap_begin_frame(state->profiler);
}

#define LITERAL(index, literal, inside)   \
    {                                     \
        GPULAP_BEGIN(*recorder, literal); \
        inside GPULAP_END(*recorder);     \
    }
#define NAMED(index, literal, inside)                            \
    {                                                            \
        GPULAP_BEGIN_NAMED(*recorder, batch->names[index].text); \
        inside GPULAP_END(*recorder);                            \
    }

/* An engine keeps its recorder in some struct, so each macro has to load and test it. */
static __attribute__((noinline)) void record_scopes(gpulap_recorder *const volatile *recorder,
                                                    const struct batch *batch) {
    if (batch->workload->named)
        RECORD_SCOPES(batch, NAMED);
    else
        RECORD_SCOPES(batch, LITERAL);
}

static void record_gpulap(void *user, const struct batch *batch) {
    const struct gpulap_state *state = user;
    gpulap_recorder *recorder = gpulap_begin_commands(state->profiler, state->frame, batch->commands, NULL);
    record_scopes(&recorder, batch);
    gpulap_end_commands(recorder);
}

static void submit_gpulap(void *user, const struct bench_commands *commands) {
    const struct gpulap_state *state = user;
    if (!state->workload.host_read)
        gpulap_submit(state->profiler, state->frame, 0, commands->count, commands->buffers);
}

static void resolve_gpulap(void *user, VkCommandBuffer last) {
    const struct gpulap_state *state = user;
    if (state->workload.host_read)
        return;
    gpulap_recorder *recorder = gpulap_begin_commands(state->profiler, state->frame, last, NULL);
    gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
}

static void collect_gpulap(void *user, uint32_t scopes) {
    struct gpulap_state *state = user;
    gpulap_end_frame(state->profiler, state->frame);
    gpulap_retire_frame(state->profiler, state->frame);
    state->scopes_recorded += state->workload.timing_off ? 0 : scopes;
}

/* A profiler that left scopes out would look fast. */
static void close_gpulap(void *user) {
    struct gpulap_state *state = user;
    const gpulap_counters counters = gpulap_get_counters(state->profiler);
    uint64_t timed = counters.scopes[GPULAP_STATUS_TIMED];
    if (state->workload.device == bench_idle_device())
        timed += counters.scopes[GPULAP_STATUS_IMPLAUSIBLE];
    if (timed != state->scopes_recorded)
        bench_invalidate("gpulap timed %" PRIu64 " of %" PRIu64 " scopes", timed, state->scopes_recorded);
    gpulap_destroy(state->profiler);
    free(state);
}

#ifdef GPULAP_SHARED
#define contender_gpulap contender_of_module
#endif

const struct contender *contender_gpulap(void) {
    static const struct contender gpulap = {open_gpulap,    begin_gpulap_frame, record_gpulap, submit_gpulap,
                                            resolve_gpulap, collect_gpulap,     close_gpulap};
    return &gpulap;
}
