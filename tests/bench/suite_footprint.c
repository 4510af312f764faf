/* The memory that gpulap holds for each scope of the frames in flight. */
#include "contenders/rig.h"

#include <stdlib.h>

enum {
    FRAMES_IN_FLIGHT = 4
};

/* Precedes each allocation. */
union size_header {
    size_t size_bytes;
    max_align_t alignment;
};

static void *allocate_counted(void *live_bytes, size_t size_bytes) {
    union size_header *header = bench_allocate(1, sizeof *header + size_bytes);
    header->size_bytes = size_bytes;
    *(size_t *)live_bytes += size_bytes;
    return header + 1;
}

static void free_counted(void *live_bytes, void *memory) {
    union size_header *header = (union size_header *)memory - 1;
    *(size_t *)live_bytes -= header->size_bytes;
    free(header);
}

/* Records and runs a frame, and leaves it pending. */
static gpulap_frame_id run_frame(struct gpulap_state *state, const struct bench_commands *commands,
                                 const struct run_time_name *names) {
    const struct contender *gpulap = contender_gpulap();
    const struct batch batch = {&state->workload, commands[0].buffers[0], 0, state->workload.scopes, names};
    gpulap->begin_frame(state);
    bench_commands_begin(&commands[0]);
    gpulap->record(state, &batch);
    gpulap->submit(state, &commands[0]);
    bench_commands_run(&commands[0]);
    bench_commands_begin(&commands[1]);
    gpulap->resolve(state, commands[1].buffers[0]);
    bench_commands_run(&commands[1]);
    gpulap_end_frame(state->profiler, state->frame);
    return state->frame;
}

static void weigh(uint32_t scopes, bool named) {
    size_t live_bytes = 0;
    const struct workload workload = {
        .device = bench_null_device(),
        .scopes = scopes,
        .named = named,
        .host = {.allocate = allocate_counted, .free = free_counted, .user = &live_bytes},
    };
    struct bench_commands commands[] = {bench_commands_create(workload.device, 1),
                                        bench_commands_create(workload.device, 1)};
    struct run_time_name *names = rig_make_names(scopes);
    struct gpulap_state *state = contender_gpulap()->open(&workload);
    const size_t idle_bytes = live_bytes;
    const double pending_scopes = (double)FRAMES_IN_FLIGHT * scopes;

    gpulap_frame_id frames[FRAMES_IN_FLIGHT];
    for (size_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        frames[i] = run_frame(state, commands, names);
    const size_t pending_bytes = live_bytes - idle_bytes;
    for (size_t i = 0; i < 3 * FRAMES_IN_FLIGHT; i++) {
        gpulap_frame_id *frame = &frames[i % FRAMES_IN_FLIGHT];
        gpulap_retire_frame(state->profiler, *frame);
        state->scopes_recorded += scopes;
        *frame = run_frame(state, commands, names);
    }
    const size_t steady_bytes = live_bytes - idle_bytes;
    const uint64_t readback_bytes = gpulap_get_counters(state->profiler).readback_bytes;
    contender_gpulap()->close(state);

    bench_row("%6u %s", scopes, named ? "run-time" : "static");
    bench_figure((double)pending_bytes / pending_scopes, scopes == 1000 ? 64 : BENCH_NO_TARGET);
    bench_figure((double)steady_bytes / pending_scopes, BENCH_NO_TARGET);
    bench_figure((double)readback_bytes / pending_scopes, BENCH_NO_TARGET);
    bench_figure((double)idle_bytes, BENCH_NO_TARGET);
    bench_commands_destroy(&commands[0]);
    bench_commands_destroy(&commands[1]);
    free(names);
}

void bench_suite_footprint(void) {
    bench_table("Bytes per pending scope, with 4 frames in flight",
                "allocated|with the latest tree|mapped readback|idle profiler, in all");
    for (uint32_t scopes = 10; scopes <= (bench_is_quick() ? 1000 : 100000); scopes *= 100) {
        weigh(scopes, false);
        weigh(scopes, true);
    }
}
