/* Drives random engines against the mock device, and compares each tree with an independent model.
 *
 *     test_model [FIRST_SEED [FRAMES]]
 *
 * Each seed is one engine, so `test_model SEED 1` repeats a failure. */
#include "model/engine.h"
#include "model/script.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_FRAMES 10000
#define MAX_FAILURES 10

static uint64_t first_seed = 1, frame_count = DEFAULT_FRAMES;

static void random_engines_get_the_trees_that_the_model_predicts(void **state) {
    (void)state;
    for (uint32_t i = 0; i < SITE_COUNT; i++)
        sites[i] = (gpulap_site){"static", "", __FILE__, i, 0};
    struct coverage coverage = {0};
    uint32_t failures = 0;
    for (uint64_t seed = first_seed; coverage.frames < frame_count && failures < MAX_FAILURES; seed++) {
        if (!engine_run(seed, &coverage)) {
            print_error("seed %" PRIu64 " failed\n", seed);
            failures++;
        }
    }
    print_message("%" PRIu64 " frames: %" PRIu64 " skipped, %" PRIu64 " compared, %" PRIu64 " of them exactly\n",
                  coverage.frames, coverage.frames_skipped, coverage.frames_compared, coverage.frames_exact);
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        print_message("%12" PRIu64 " scopes %s\n", coverage.scopes[status], gpulap_status_name((gpulap_status)status));
    assert_int_equal(failures, 0);

    if (frame_count < DEFAULT_FRAMES)
        return;
    assert_in_range(coverage.frames_exact, coverage.frames / 4, coverage.frames);
    assert_int_not_equal(coverage.frames_skipped, 0);
    for (int status = GPULAP_STATUS_TIMED; status <= GPULAP_STATUS_UNSUPPORTED; status++)
        assert_int_not_equal(coverage.scopes[status], 0);
}

int main(int argc, char **argv) {
    first_seed = argc > 1 ? strtoull(argv[1], NULL, 10) : first_seed;
    frame_count = argc > 2 ? strtoull(argv[2], NULL, 10) : frame_count;
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_engines_get_the_trees_that_the_model_predicts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
