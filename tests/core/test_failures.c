/* Fails each host allocation and each Vulkan call of a full run in turn. */
#include "mock/fixture.h"

#include <inttypes.h>
#include <string.h>

#define FRAMES_UNDER_FAILURE 3
#define FRAMES_TO_RECOVER 6
#define FILLER_SCOPES 2100 /* more than a page holds */

/* A scope's name says how long it takes, whatever else is missing around it. */
static const struct {
    const char *name;
    int64_t duration_ns;
} durations[] = {{"span", 2113}, {"pass", 2102},   {"secondary", 2}, {"filler", 1},
                 {"async", 5},   {"reusable", 11}, {"views", 0}};

static const gpulap_frame *run_every_shape(struct fixture *f, gpulap_queue compute, bool has_compute) {
    const struct recording first = fixture_begin_frame(f);
    const struct recording secondary =
        fixture_record(f, first.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
    record_scope(secondary, "secondary", 2);
    record_end(secondary);

    GPULAP_BEGIN(first.rec, "span");
    GPULAP_BEGIN(first.rec, "pass");
    const gpulap_commands_options on_compute = {.queue = compute, .parent = gpulap_current_scope(first.rec)};
    gpulap_set_value(first.rec, 1);
    fixture_execute(f, first, secondary);
    for (int i = 0; i < FILLER_SCOPES; i++)
        record_scope(first, "filler", 1);
    GPULAP_NEXT(first.rec, "views");
    gpulap_count_pipeline(first.rec);
    record_begin_pass(first, 0x3, 0);
    record_scope(first, "views", 0);
    record_end_pass(first);
    GPULAP_END(first.rec);
    gpulap_carry_scopes(first.rec);
    record_end(first);
    fixture_submit(f, first);

    struct recording reusable = fixture_record_reusable(f, NULL);
    record_scope(reusable, "reusable", 11);
    record_end(reusable);
    reusable.frame = first.frame;
    fixture_submit(f, reusable);
    if (has_compute) {
        const struct recording async = fixture_record(f, first.frame, &on_compute);
        record_scope(async, "async", 5);
        record_end(async);
        mock_submit(f->mock, MOCK_COMPUTE, 1, &async.commands);
    }
    const struct recording last = fixture_record(f, first.frame, NULL);
    gpulap_end_carried(last.rec);
    const gpulap_frame *frame = fixture_finish(f, last);
    gpulap_release_commands(f->profiler, reusable.commands);
    return frame;
}

static bool has_only_right_times(const gpulap_frame *frame) {
    for (uint32_t i = 0; frame && i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        for (size_t known = 0; scope->status == GPULAP_STATUS_TIMED && known < COUNT_OF(durations); known++)
            if (strcmp(scope->name, durations[known].name) == 0 && scope->duration_ns != durations[known].duration_ns)
                return false;
    }
    return true;
}

struct failure {
    uint32_t features;
    bool of_host;
    uint64_t first;
    uint64_t count;
};

/* Returns what went wrong, or null. */
static const char *run_and_recover(struct fixture *f, struct failure failure, bool *reached) {
    gpulap_queue compute = 0;
    const bool started = fixture_try_start(f) == GPULAP_OK;
    const bool has_compute = started && gpulap_add_queue(f->profiler, "async", MOCK_COMPUTE, &compute) == GPULAP_OK;
    if (has_compute)
        f->mock_queues[compute] = MOCK_COMPUTE;
    for (int i = 0; started && i < FRAMES_UNDER_FAILURE; i++)
        if (!has_only_right_times(run_every_shape(f, compute, has_compute)))
            return "a wrong time";

    *reached = (failure.of_host ? f->allocations : mock_totals(f->mock).fallible_calls) >= failure.first;
    if (failure.of_host && *reached && !f->log[GPULAP_ERROR_OUT_OF_MEMORY].lines)
        return "no diagnostic";
    f->failing_allocation_count = mock_settings(f->mock)->failing_call_count = 0;
    const gpulap_frame *frame = NULL;
    for (int i = 0; started && i < FRAMES_TO_RECOVER; i++) {
        frame = run_every_shape(f, compute, has_compute);
        if (count_scopes(frame, GPULAP_STATUS_TIMED) == FILLER_SCOPES + 6u + has_compute)
            return has_only_right_times(frame) ? NULL : "a wrong time afterwards";
    }
    return started ? "profiling did not resume" : NULL;
}

static void fail_each_in_turn(struct failure failure) {
    bool reached = true;
    for (failure.first = 1; reached; failure.first++) {
        struct fixture *f = fixture_open();
        f->config.features = failure.features | GPULAP_FEATURE_CALIBRATED_TIMESTAMPS | GPULAP_FEATURE_DEBUG_UTILS |
                             GPULAP_FEATURE_PIPELINE_STATISTICS;
        f->forget_frames = true;
        *(failure.of_host ? &f->first_failing_allocation : &f->config.first_failing_call) = failure.first;
        *(failure.of_host ? &f->failing_allocation_count : &f->config.failing_call_count) = failure.count;
        f->log[failure.of_host ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_ERROR_VULKAN].expected = true;
        f->log[GPULAP_ERROR_UNSUPPORTED].expected = !failure.of_host; /* no time domain could be listed */
        f->log[GPULAP_ERROR_NEEDS_RESET].expected = !failure.features;
        const char *fault = run_and_recover(f, failure, &reached);
        if (!fixture_close(f) || fault)
            fail_msg("%s when number %" PRIu64 " fails", fault ? fault : "the above", failure.first);
    }
    assert_in_range(failure.first, 10, 1000);
}

static void each_host_allocation_may_fail(void **state) {
    (void)state;
    fail_each_in_turn((struct failure){GPULAP_FEATURE_HOST_QUERY_RESET, .of_host = true, .count = 1});
    fail_each_in_turn((struct failure){.of_host = true, .count = 1});
}

static void host_memory_may_run_out_at_any_point(void **state) {
    (void)state;
    fail_each_in_turn((struct failure){GPULAP_FEATURE_HOST_QUERY_RESET, .of_host = true, .count = UINT64_MAX});
    fail_each_in_turn((struct failure){.of_host = true, .count = UINT64_MAX});
}

static void each_vulkan_call_may_fail(void **state) {
    (void)state;
    fail_each_in_turn((struct failure){GPULAP_FEATURE_HOST_QUERY_RESET, .count = 1});
    fail_each_in_turn((struct failure){.count = 1});
}

static void device_memory_may_run_out_at_any_point(void **state) {
    (void)state;
    fail_each_in_turn((struct failure){GPULAP_FEATURE_HOST_QUERY_RESET, .count = UINT64_MAX});
    fail_each_in_turn((struct failure){.count = UINT64_MAX});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_host_allocation_may_fail),
        cmocka_unit_test(host_memory_may_run_out_at_any_point),
        cmocka_unit_test(each_vulkan_call_may_fail),
        cmocka_unit_test(device_memory_may_run_out_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
