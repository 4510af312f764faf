/* The statistics of a profiler whose scopes are sampled under a GPU budget, against the work that the device did. */
#include "mock/fixture.h"

#include "support/basics.h"

#include <gpulap/stats.h>

#define DRAWS 200
#define DRAWS_NS (100 * DRAWS * (DRAWS + 1) / 2 + 40000 * DRAWS)
#define STAMP_NS 1000
#define SETUP_NS 1000000
#define PROBES_NS 2000000

/* Each draw has a length of its own, and each frame's work varies by up to 1% either way. */
static void run_varied_frame(struct fixture *fixture, uint64_t index) {
    const uint64_t percent = 99 + hash_number(hash_number(index + 1)) % 3;
    const struct recording recording = fixture_begin_frame(fixture);
    GPULAP_BEGIN_IN(recording.rec, "scene", "", GPULAP_SITE_PINNED);
    mock_work(recording.commands, SETUP_NS * percent / 100);
    if (index % 10 == 0)
        record_scope(recording, "probes", PROBES_NS * percent / 100);
    for (uint64_t draw = 1; draw <= DRAWS; draw++)
        record_scope(recording, "draw", (40000 + 100 * draw) * percent / 100);
    GPULAP_END(recording.rec);
    fixture_finish(fixture, recording);
}

static void assert_within_percent(int64_t actual_ns, int64_t expected_ns, int64_t percent) {
    assert_in_range(actual_ns, expected_ns * (100 - percent) / 100, expected_ns * (100 + percent) / 100);
}

static void sampled_figures_match_the_work(void **state) {
    struct fixture *fixture = *state;
    fixture->config.stamp_cost_ticks = STAMP_NS;
    fixture->desc.gpu_budget_percent = 0.5f;
    fixture->forget_frames = true;
    gpulap_stats *stats;
    gpulap_create_stats(&(gpulap_stats_options){.window_frames = 1500}, &stats);
    gpulap_add_stats_sink(fixture_start(fixture), stats, NULL);
    for (uint64_t index = 0; index < 2000; index++)
        run_varied_frame(fixture, index);

    const gpulap_summary *summary = gpulap_summarise(stats);
    const gpulap_path *draw = gpulap_find_path(summary, "draw"), *scene = gpulap_find_path(summary, "scene");
    assert_true(draw->calls[GPULAP_STATUS_SAT_OUT] > 4 * draw->calls[GPULAP_STATUS_TIMED]);
    assert_within_percent(draw->time.mean_ns, DRAWS_NS, 5);
    assert_in_range(DRAWS_NS, draw->mean_low_ns, draw->mean_high_ns);
    assert_int_equal(draw->time.p50_ns, GPULAP_UNKNOWN); /* no frame had every draw timed */
    assert_within_percent(gpulap_find_path(summary, "probes")->time.p50_ns, PROBES_NS, 5);
    assert_true(scene->self_estimated);
    /* A draw's time includes one stamp, which its parent does not pay for while the draw sits out. */
    assert_within_percent(scene->self_ns, SETUP_NS - DRAWS * STAMP_NS, 10);
    gpulap_free_summary(summary);
    gpulap_destroy_stats(stats);
}

int main(void) {
    const struct CMUnitTest tests[] = {FIXTURE_TEST(sampled_figures_match_the_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
