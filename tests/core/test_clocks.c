/* GPU time on the host's clock: periods, wraps, calibration, and stamps that cannot be right. */
#include "mock/fixture.h"

#include <math.h>
#include <stdlib.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

struct sample {
    const gpulap_frame *frame;
    int64_t error_ns; /* how far its begin is from the truth */
};

/* Runs a frame of one scope. A timed one must lie within the error that the frame states. */
static struct sample take_sample(struct fixture *f, uint64_t ticks) {
    const struct recording r = fixture_begin_frame(f);
    int64_t true_ns = 0;
    mock_probe(r.commands, &true_ns);
    record_scope(r, "work", ticks);
    const gpulap_frame *frame = fixture_finish(f, r);
    const struct sample sample = {frame, llabs(frame->scopes[0].begin_ns - true_ns)};
    if (frame->scopes[0].status == GPULAP_STATUS_TIMED)
        assert_in_range(sample.error_ns, 0, frame->alignment_error_ns);
    return sample;
}

static void a_fractional_period_is_honoured(void **state) {
    struct fixture *f = *state;
    f->config.period_ns = 52.083332f;
    fixture_start(f);
    assert_in_range(take_sample(f, 192000).frame->duration_ns, 10 * MILLISECOND - 1, 10 * MILLISECOND + 1);
}

static void assert_wrap_is_followed(struct fixture *f, uint32_t bits) {
    f->config.families[MOCK_GRAPHICS].valid_bits = bits;
    f->config.start_ticks = (UINT64_MAX >> (64 - bits)) - 14;
    fixture_start(f);
    const gpulap_frame *before = take_sample(f, 5).frame, *across = take_sample(f, 30).frame;
    assert_tree(f, across, "work=30");
    assert_int_equal(across->begin_ns, before->begin_ns + 5);
    assert_int_equal(take_sample(f, 5).frame->begin_ns, across->begin_ns + 30);
}

static void a_wrap_of_36_bits_is_followed(void **state) {
    assert_wrap_is_followed(*state, 36);
}

static void a_wrap_of_32_bits_is_followed(void **state) {
    assert_wrap_is_followed(*state, 32);
}

static void a_wrap_of_64_bits_is_followed(void **state) {
    assert_wrap_is_followed(*state, 64);
}

static void a_wrap_is_followed_without_calibration(void **state) {
    struct fixture *f = *state;
    f->config.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    assert_wrap_is_followed(f, 36);
}

static void assert_silence_is_bridged(struct fixture *f) {
    f->config.families[MOCK_GRAPHICS].valid_bits = 32;
    fixture_start(f);
    for (int64_t silence_ns = SECOND; silence_ns < 100 * SECOND; silence_ns *= 3) {
        const struct sample sample = take_sample(f, 30);
        assert_tree(f, sample.frame, "work=30");
        assert_in_range(sample.error_ns, 0, 10);
        mock_sleep(silence_ns);
    }
}

static void a_silence_longer_than_a_wrap_is_bridged(void **state) {
    assert_silence_is_bridged(*state);
}

static void a_silence_longer_than_a_wrap_is_bridged_without_calibration(void **state) {
    struct fixture *f = *state;
    f->config.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    assert_silence_is_bridged(f);
}

static void without_calibration_the_alignment_is_approximate(void **state) {
    struct fixture *f = *state;
    f->config.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    f->config.drift_ppm = 100;
    fixture_start(f);
    for (int64_t i = 0; i < 300; i++) {
        const struct recording r = fixture_begin_frame(f);
        int64_t true_ns = 0;
        mock_probe(r.commands, &true_ns);
        record_scope(r, "work", 4000000);
        mock_sleep(i * 7 % 5 * MILLISECOND);
        fixture_flush(f, r);
        gpulap_end_frame(f->profiler, r.frame);
        mock_run(f->mock);
        mock_sleep(i * 3 % 11 * MILLISECOND);
        gpulap_retire_frame(f->profiler, r.frame);
        const gpulap_frame *frame = fixture_frame(f, r.frame);
        assert_tree(f, frame, "work=4000000");
        assert_false(frame->calibrated);
        assert_in_range(llabs(frame->begin_ns - true_ns), 0, frame->alignment_error_ns);
        assert_in_range(frame->alignment_error_ns, 0, 20 * MILLISECOND);
    }
}

static void assert_calibrated(struct fixture *f) {
    fixture_start(f);
    mock_sleep(SECOND);
    const struct sample sample = take_sample(f, 30);
    assert_true(sample.frame->calibrated);
    assert_in_range(sample.error_ns, 0, 1);
    assert_in_range(sample.frame->alignment_error_ns, 1, 50 * MICROSECOND);
    assert_int_not_equal(gpulap_get_counters(f->profiler).calibrations, 0);
}

static void the_ext_extension_calibrates_too(void **state) {
    struct fixture *f = *state;
    f->config.calibration_is_ext = true;
    assert_calibrated(f);
}

static void unknown_time_domains_are_ignored(void **state) {
    struct fixture *f = *state;
    const VkTimeDomainEXT host = f->config.time_domains[1];
    for (uint32_t i = 0; i < MOCK_MAX_TIME_DOMAINS; i++)
        f->config.time_domains[i] = (VkTimeDomainEXT)(1000208000 + i);
    f->config.time_domains[3] = host;
    f->config.time_domains[MOCK_MAX_TIME_DOMAINS - 1] = VK_TIME_DOMAIN_DEVICE_EXT;
    f->config.time_domain_count = MOCK_MAX_TIME_DOMAINS;
    assert_calibrated(f);
}

static void the_raw_clock_serves_where_it_is_the_only_one(void **state) {
#ifdef __linux__
    struct fixture *f = *state;
    f->config.time_domains[1] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT;
    assert_calibrated(f);
#else
    (void)state;
    skip();
#endif
}

static void a_growing_deviation_widens_the_stated_error_at_a_bounded_cost(void **state) {
    struct fixture *f = *state;
    f->config.deviation_ns = 3 * MICROSECOND;
    fixture_start(f);
    const int64_t narrow_ns = take_sample(f, 30).frame->alignment_error_ns;
    mock_settings(f->mock)->deviation_ns *= 100;
    int64_t wide_ns = 0;
    for (int frame = 0; frame < 1000; frame++) {
        const uint64_t calls = mock_totals(f->mock).calibrations;
        wide_ns = take_sample(f, 10 * MILLISECOND).frame->alignment_error_ns;
        assert_in_range(mock_totals(f->mock).calibrations - calls, 0, 5);
    }
    assert_in_range(mock_totals(f->mock).calibrations, 1, 500);
    assert_in_range(wide_ns, 5 * narrow_ns, MILLISECOND);
}

static void an_hour_of_drift_stays_within_50_microseconds(void **state) {
    struct fixture *f = *state;
    f->config.drift_ppm = 100;
    f->config.deviation_ns = 3 * MICROSECOND;
    f->forget_frames = true;
    fixture_start(f);
    for (const int64_t end_ns = gpulap_now_ns() + 3600 * SECOND; gpulap_now_ns() < end_ns;) {
        const struct sample sample = take_sample(f, 33 * MILLISECOND);
        assert_true(sample.frame->calibrated);
        assert_in_range(sample.error_ns, 0, 50 * MICROSECOND);
    }
}

static void clocks_12_seconds_apart_keep_durations_and_are_approximate(void **state) {
    struct fixture *f = *state;
    f->config.calibration_skew_ns = 12 * SECOND;
    fixture_start(f);
    for (int i = 0; i < 30; i++) {
        const gpulap_frame *frame = take_sample(f, 10 * MILLISECOND).frame;
        assert_tree(f, frame, "work=10000000");
        assert_false(frame->calibrated);
    }
    assert_logged(f, GPULAP_ERROR_CLOCK_MISMATCH, "");
}

static void assert_period_is_refused(struct fixture *f, float period_ns) {
    f->config.period_ns = period_ns;
    fixture_start(f);
    const gpulap_frame *frame = take_sample(f, 30).frame;
    assert_int_not_equal(frame->scopes[0].status, GPULAP_STATUS_TIMED);
    assert_int_equal(frame->scopes[0].duration_ns, GPULAP_UNKNOWN);
    assert_int_equal(frame->duration_ns, GPULAP_UNKNOWN);
    assert_logged(f, GPULAP_ERROR_NO_TIMESTAMPS, "timestampPeriod");
}

static void a_frame_that_is_retired_several_wraps_late_keeps_its_durations(void **state) {
    struct fixture *f = *state;
    f->config.families[MOCK_GRAPHICS].valid_bits = 32;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    const int64_t true_ns = gpulap_now_ns();
    record_scope(r, "work", 30);
    fixture_flush(f, r);
    mock_run(f->mock);
    mock_sleep(20 * SECOND);
    const gpulap_frame *frame = fixture_retire(f, r.frame);
    assert_tree(f, frame, "work=30");
    assert_in_range(llabs(frame->begin_ns - true_ns), 0, frame->alignment_error_ns);
}

static void a_period_that_is_not_a_number_gives_no_time(void **state) {
    assert_period_is_refused(*state, NAN);
}

static void a_period_of_zero_gives_no_time(void **state) {
    assert_period_is_refused(*state, 0);
}

static void a_change_of_period_is_followed(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    take_sample(f, 30);
    mock_set_period(f->mock, 4);
    mock_sleep(200 * MILLISECOND);
    assert_tree(f, take_sample(f, 30).frame, "work=120");
}

static void a_period_that_turns_bad_gives_no_time_until_it_is_good_again(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    take_sample(f, 30);
    mock_set_period(f->mock, NAN);
    mock_sleep(200 * MILLISECOND);
    assert_tree(f, take_sample(f, 30).frame, "work:unsupported");
    assert_logged(f, GPULAP_ERROR_NO_TIMESTAMPS, "timestampPeriod");
    mock_set_period(f->mock, 1);
    mock_sleep(200 * MILLISECOND);
    assert_tree(f, take_sample(f, 30).frame, "work=30");
}

/* From the fourth stamp on, the counter starts again from `restart_ticks`, or stays at zero. */
struct fault {
    uint64_t stamps;
    uint64_t restart_ticks;
    uint64_t lost_ticks;
};

static uint64_t apply_fault(void *user, uint64_t ticks) {
    struct fault *fault = user;
    if (++fault->stamps == 4)
        fault->lost_ticks = ticks - fault->restart_ticks;
    return fault->stamps >= 4 && !fault->restart_ticks ? 0 : ticks - fault->lost_ticks;
}

static void assert_fault_is_flagged(struct fixture *f, uint64_t restart_ticks) {
    struct fault fault = {.restart_ticks = restart_ticks};
    f->config.families[MOCK_GRAPHICS].valid_bits = 36;
    f->config.start_ticks = (uint64_t)3 << 34; /* from here, a fall to zero looks like a wrap 17 s on */
    f->config.distort_stamp = apply_fault;
    f->config.user = &fault;
    f->log[GPULAP_ERROR_CLOCK_MISMATCH].expected = true;
    fixture_start(f);
    const gpulap_frame *frame = fixture_run_frame(f, 3);
    assert_tree(f, frame, "work=10 work:implausible work:implausible");
    assert_in_range(frame->duration_ns, 10, 30);
    assert_logged(f, GPULAP_ERROR_IMPLAUSIBLE_TIME, "work");

    mock_settings(f->mock)->distort_stamp = NULL;
    if (restart_ticks)
        mock_set_counter(f->mock, restart_ticks + 100);
    for (int i = 0; i < 3; i++) {
        assert_tree(f, take_sample(f, 30).frame, "work=30");
        mock_sleep(60 * MILLISECOND);
    }
}

static void trailing_stamps_that_read_zero_are_flagged(void **state) {
    assert_fault_is_flagged(*state, 0);
}

static void a_counter_that_resets_in_mid_frame_is_not_taken_for_a_wrap(void **state) {
    assert_fault_is_flagged(*state, 7);
}

static void a_counter_that_resets_between_two_buffers_gives_no_wrong_time(void **state) {
    struct fixture *f = *state;
    f->log[GPULAP_ERROR_CLOCK_MISMATCH].expected = f->log[GPULAP_ERROR_IMPLAUSIBLE_TIME].expected = true;
    fixture_start(f);
    const struct recording before = fixture_begin_frame(f), after = fixture_record(f, before.frame, NULL);
    record_scope(before, "before", 10);
    fixture_flush(f, before);
    mock_run(f->mock);
    mock_set_counter(f->mock, 7);
    record_scope(after, "after", 20);
    const gpulap_frame *frame = fixture_finish(f, after);
    assert_tree(f, frame, "before=10 after:implausible");
    assert_int_equal(frame->duration_ns, 10);
}

static void a_counter_that_resets_between_frames_costs_no_frame(void **state) {
    struct fixture *f = *state;
    f->log[GPULAP_ERROR_CLOCK_MISMATCH].expected = true;
    fixture_start(f);
    take_sample(f, 30);
    mock_set_counter(f->mock, 7);
    assert_tree(f, take_sample(f, 30).frame, "work=30");
    mock_sleep(SECOND);
    assert_true(take_sample(f, 30).frame->calibrated);
}

static uint64_t add_an_hour(void *user, uint64_t ticks) {
    (void)user;
    return ticks + 3600 * SECOND;
}

static void a_queue_with_a_clock_of_its_own_keeps_its_durations(void **state) {
    struct fixture *f = *state;
    f->config.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    fixture_start(f);
    const gpulap_commands_options compute = {.queue = fixture_add_queue(f, "compute", MOCK_COMPUTE)};
    const struct recording first = fixture_begin_frame(f), second = fixture_record(f, first.frame, &compute);
    record_scope(first, "draw", 100);
    fixture_flush(f, first);
    mock_run(f->mock);
    mock_settings(f->mock)->distort_stamp = add_an_hour;
    int64_t true_ns = 0;
    mock_probe(second.commands, &true_ns);
    record_scope(second, "cull", 30);
    const gpulap_frame *frame = fixture_finish(f, second);
    assert_tree(f, frame, "draw=100 cull=30");
    assert_false(frame->calibrated);
    assert_in_range(llabs(frame->scopes[1].begin_ns - true_ns), 0, frame->alignment_error_ns);
}

static void work_that_is_over_half_a_wrap_apart_is_flagged(void **state) {
    struct fixture *f = *state;
    f->config.families[MOCK_GRAPHICS].valid_bits = 32;
    fixture_start(f);
    const struct recording first = fixture_begin_frame(f), second = fixture_record(f, first.frame, NULL);
    record_scope(first, "first", 1000);
    fixture_flush(f, first);
    mock_run(f->mock);
    mock_sleep(3 * SECOND);
    record_scope(second, "second", 1000);
    assert_tree(f, fixture_finish(f, second), "first=1000 second:implausible");
    assert_logged(f, GPULAP_ERROR_IMPLAUSIBLE_TIME, "second");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_fractional_period_is_honoured),
        FIXTURE_TEST(a_queue_with_a_clock_of_its_own_keeps_its_durations),
        FIXTURE_TEST(a_wrap_of_36_bits_is_followed),
        FIXTURE_TEST(a_wrap_of_32_bits_is_followed),
        FIXTURE_TEST(a_wrap_of_64_bits_is_followed),
        FIXTURE_TEST(a_wrap_is_followed_without_calibration),
        FIXTURE_TEST(a_silence_longer_than_a_wrap_is_bridged),
        FIXTURE_TEST(a_silence_longer_than_a_wrap_is_bridged_without_calibration),
        FIXTURE_TEST(without_calibration_the_alignment_is_approximate),
        FIXTURE_TEST(the_ext_extension_calibrates_too),
        FIXTURE_TEST(unknown_time_domains_are_ignored),
        FIXTURE_TEST(the_raw_clock_serves_where_it_is_the_only_one),
        FIXTURE_TEST(a_growing_deviation_widens_the_stated_error_at_a_bounded_cost),
        FIXTURE_TEST(an_hour_of_drift_stays_within_50_microseconds),
        FIXTURE_TEST(clocks_12_seconds_apart_keep_durations_and_are_approximate),
        FIXTURE_TEST(a_frame_that_is_retired_several_wraps_late_keeps_its_durations),
        FIXTURE_TEST(a_period_that_is_not_a_number_gives_no_time),
        FIXTURE_TEST(a_period_of_zero_gives_no_time),
        FIXTURE_TEST(a_change_of_period_is_followed),
        FIXTURE_TEST(a_period_that_turns_bad_gives_no_time_until_it_is_good_again),
        FIXTURE_TEST(trailing_stamps_that_read_zero_are_flagged),
        FIXTURE_TEST(a_counter_that_resets_in_mid_frame_is_not_taken_for_a_wrap),
        FIXTURE_TEST(a_counter_that_resets_between_two_buffers_gives_no_wrong_time),
        FIXTURE_TEST(a_counter_that_resets_between_frames_costs_no_frame),
        FIXTURE_TEST(work_that_is_over_half_a_wrap_apart_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
