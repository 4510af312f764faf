/* Drives random engines against the mock device, and compares each tree with an independent model and with the
 * other way's.
 *
 *     test_model [FIRST_SEED [FRAMES]]
 *     test_model --hangs [FIRST_SEED [STOPS]]
 *
 * Each seed is one engine, so `test_model SEED 1` repeats a failure. */
#include "model/engine.h"
#include "model/hangs.h"
#include "model/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_FRAMES 10000
#define DEFAULT_STOPS 2000
#define MAX_FAILURES 10

static uint64_t first_seed = 1, frame_count = DEFAULT_FRAMES, stop_count = DEFAULT_STOPS;

static void print_coverage(const char *way, const struct coverage *coverage) {
    print_message("%s, %" PRIu64 " frames: %" PRIu64 " skipped, %" PRIu64 " compared, %" PRIu64 " of them exactly\n",
                  way, coverage->frames, coverage->frames_skipped, coverage->frames_compared, coverage->frames_exact);
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        print_message("%12" PRIu64 " scopes %s\n", coverage->scopes[status], gpulap_status_name((gpulap_status)status));
}

static uint32_t count_failure(uint64_t seed, bool well) {
    if (!well)
        print_error("seed %" PRIu64 " failed\n", seed);
    return !well;
}

static void random_engines_get_the_trees_that_the_model_predicts(void **state) {
    (void)state;
    struct coverage coverage = {0};
    uint32_t failures = 0;
    for (uint64_t seed = first_seed; coverage.frames < frame_count && failures < MAX_FAILURES; seed++)
        failures += count_failure(seed, engine_run(seed, &coverage));
    print_coverage("explicit", &coverage);
    assert_int_equal(failures, 0);

    if (frame_count < DEFAULT_FRAMES)
        return;
    assert_in_range(coverage.frames_exact, coverage.frames / 4, coverage.frames);
    assert_int_not_equal(coverage.frames_skipped, 0);
    for (int status = GPULAP_STATUS_TIMED; status <= GPULAP_STATUS_UNSUPPORTED; status++)
        assert_int_not_equal(coverage.scopes[status], 0);
}

static void random_engines_get_the_same_trees_both_ways(void **state) {
    (void)state;
    struct coverage explicit_way = {0}, automatic_way = {0};
    uint32_t failures = 0;
    for (uint64_t seed = first_seed; explicit_way.frames < frame_count && failures < MAX_FAILURES; seed++)
        failures += count_failure(seed, engine_run_both_ways(seed, &explicit_way, &automatic_way));
    print_coverage("explicit", &explicit_way);
    print_coverage("automatic", &automatic_way);
    print_message("%" PRIu64 " frames held against the other way's\n", automatic_way.frames_matched);
    assert_int_equal(failures, 0);
    assert_int_equal(automatic_way.frames, explicit_way.frames);

    if (frame_count < DEFAULT_FRAMES)
        return;
    assert_in_range(automatic_way.frames_matched, automatic_way.frames / 4, automatic_way.frames);
    assert_in_range(automatic_way.frames_compared, explicit_way.frames_compared * 9 / 10, automatic_way.frames);
    assert_in_range(automatic_way.scopes[GPULAP_STATUS_TIMED], explicit_way.scopes[GPULAP_STATUS_TIMED] * 9 / 10,
                    UINT64_MAX);
}

static void the_scope_that_stops_the_gpu_is_always_a_suspect(void **state) {
    (void)state;
    struct hang_coverage seen = {0};
    uint32_t failures = 0;
    for (uint64_t seed = first_seed; seen.stops < stop_count && failures < MAX_FAILURES; seed++)
        failures += count_failure(seed, hang_engine_run(seed, &seen));
    print_message("%" PRIu64 " stops: %" PRIu64 " faults, %" PRIu64 " hangs reported, and %" PRIu64 " unseen\n",
                  seen.stops, seen.faults, seen.hangs_reported, seen.hangs_unseen);
    print_message("%" PRIu64 " reported in a scope: %" PRIu64 " with one suspect, %" PRIu64 " between barriers\n",
                  seen.in_scope, seen.alone, seen.with_barriers);
    assert_int_equal(failures, 0);

    if (stop_count < DEFAULT_STOPS)
        return;
    assert_in_range(seen.in_scope, seen.stops / 2, seen.stops);
    assert_in_range(seen.with_barriers, seen.stops / 10, seen.alone);
    assert_in_range(seen.in_secondary, seen.stops / 100, seen.stops);
    assert_in_range(seen.in_resubmitted, seen.stops / 100, seen.stops);
    assert_in_range(seen.on_other_queue, seen.stops / 100, seen.stops);
}

int main(int argc, char **argv) {
    const bool stops_gpu = argc > 1 && strcmp(argv[1], "--hangs") == 0;
    argc -= stops_gpu;
    argv += stops_gpu;
    uint64_t *count = stops_gpu ? &stop_count : &frame_count;
    first_seed = argc > 1 ? strtoull(argv[1], NULL, 10) : first_seed;
    *count = argc > 2 ? strtoull(argv[2], NULL, 10) : *count;
    for (uint32_t i = 0; i < SITE_COUNT; i++)
        sites[i] = (gpulap_site){"static", "", __FILE__, i, 0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_engines_get_the_trees_that_the_model_predicts),
        cmocka_unit_test(random_engines_get_the_same_trees_both_ways),
    };
    const struct CMUnitTest hang_tests[] = {cmocka_unit_test(the_scope_that_stops_the_gpu_is_always_a_suspect)};
    return stops_gpu ? cmocka_run_group_tests(hang_tests, NULL, NULL) : cmocka_run_group_tests(tests, NULL, NULL);
}
