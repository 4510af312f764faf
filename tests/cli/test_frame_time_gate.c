/* What gpulap diff says of frame time and stutters, on seeded runs whose truth is known. */
#include "fixture.h"
#include "game.h"

#include <gpulap/cpu.h>
#include <gpulap/sinks.h>

#include <math.h>
#include <stdio.h>

#define DIFF "gpulap diff old.gpulap new.gpulap"
#define GATE DIFF " --json --fail-frame-time-rise 10% --fail-stutter-rise 0"
#define GPU_NS 8000000
#define PAIRS 50

/* Each frame takes the GPU 8 ms, and the CPU waits for it if its own work is shorter. A zero field changes nothing. */
struct play {
    uint32_t frames; /* default 600 */
    uint64_t seed;
    double cpu_ms, noise;
    double stutter_chance;   /* of a stall of 50 to 200 ms */
    uint32_t stutter_every;  /* or in these frames, */
    uint32_t stutter_frames; /* and so many in a row */
    uint32_t lost_from, lost_to;
    uint32_t submits; /* this many frames at the start are one submit each */
};

static const gpulap_site plain_site = {"", "", "game.c", 0, 0}, wait_site = {"", GPULAP_CATEGORY_WAIT, "game.c", 0, 0};

static void send_frame(const gpulap_sink *sink, const struct play *play, uint32_t id, int64_t begin_ns,
                       int64_t cpu_ns) {
    const int64_t end_ns = begin_ns + (cpu_ns > GPU_NS ? cpu_ns : GPU_NS), wait_ns = end_ns - begin_ns - cpu_ns;
    const gpulap_event events[] = {
        {end_ns - wait_ns, "fence", &wait_site, .thread_id = 1, .kind = GPULAP_EVENT_BEGIN},
        {end_ns, "fence", &wait_site, .as.value = wait_ns, .thread_id = 1, .kind = GPULAP_EVENT_END},
        {end_ns, id <= play->submits ? "submit" : "frame", &plain_site, .as.value = id, .thread_id = 1,
         .kind = GPULAP_EVENT_FRAME_MARK},
    };
    const gpulap_scope scope = {"frame", &plain_site, .begin_ns = begin_ns, .duration_ns = GPU_NS,
                                .parent = GPULAP_NO_SCOPE};
    sink->events(sink->user, events, 3);
    sink->frame(sink->user, &(gpulap_frame){.id = id,
                                            .scopes = &scope,
                                            .scope_count = 1,
                                            .queues = &(gpulap_queue_activity){.name = "graphics"},
                                            .queue_count = 1,
                                            .begin_ns = begin_ns,
                                            .duration_ns = GPU_NS,
                                            .cpu_begin_ns = begin_ns,
                                            .cpu_end_ns = end_ns,
                                            .calibrated = true});
}

static void capture_play(const char *path, struct play play) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = "Test GPU"});
    int64_t now_ns = 1000000000;
    for (uint32_t id = 1; id <= (play.frames ? play.frames : 600); id++) {
        const bool stalls =
            random_share(&play.seed) < play.stutter_chance ||
            (play.stutter_every && id >= play.stutter_every && id % play.stutter_every <= play.stutter_frames);
        const double cpu_ms = play.cpu_ms * exp(play.noise * random_normal(&play.seed)) +
                              (stalls ? 50 + 150 * random_share(&play.seed) : 0);
        if (id < play.lost_from || id > play.lost_to)
            send_frame(&sink, &play, id, now_ns, llround(cpu_ms * 1e6));
        now_ns += llround(fmax(cpu_ms * 1e6, GPU_NS));
    }
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

static const struct result *gate(struct play old, struct play new) {
    new.seed += 0x100000;
    capture_play("old.gpulap", old);
    capture_play("new.gpulap", new);
    return shell(GATE);
}

static void cpu_work_that_doubles_the_frame_time_is_shown_and_fails_if_asked(void **state) {
    (void)state;
    const struct result *result =
        gate((struct play){.cpu_ms = 3, .noise = 0.02}, (struct play){.cpu_ms = 16, .noise = 0.02});
    assert_int_equal(result->code, 1);
    assert_near(number_at(result->json, "frame_time.change"), 1, 0.02);
    assert_near(number_at(result->json, "regressions"), 1, 0);
    assert_string_equal(text_at(result->json, "frame.verdict"), "in noise");
    assert_string_equal(text_at(result->json, "new.bound"), "cpu");

    result = shell(DIFF);
    assert_int_equal(result->code, 0);
    assert_holds(result->out, "  8.00 ms   16.0 ms ");
    assert_holds(result->out, "slower      frame time");
    assert_holds(result->out, "was bound by the GPU, and is now bound by the CPU");
    result = shell(DIFF " --fail-above 5%");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "--fail-frame-time-rise");
    assert_holds(shell(DIFF " --fail-frame-time-rise=10")->out, "Regression in frame time, above 10%: +");
    assert_int_equal(shell(DIFF " --fail-frame-time-rise '150 %'")->code, 0);
    assert_int_equal(shell("gpulap diff new.gpulap - --fail-frame-time-rise 0 <old.gpulap")->code, 0);
}

static void the_figures_are_those_of_the_report(void **state) {
    (void)state;
    const struct play play = {.frames = 700, .cpu_ms = 10, .noise = 0.1, .stutter_chance = 0.02, .submits = 50};
    gate(play, play);
    const char *const ranges[] = {"", "--frames 200:500"};
    for (size_t i = 0; i < 2; i++) {
        char line[100];
        (void)snprintf(line, sizeof line, "gpulap report new.gpulap --json %s", ranges[i]);
        json_t *time = json_incref(value_at(shell_json(line), "frames.time"));
        (void)snprintf(line, sizeof line, DIFF " --json %s", ranges[i]);
        json_t *diff = shell_json(line);
        assert_true(json_equal(time, value_at(diff, "new.time")));
        assert_near(number_at(diff, "frame_time.new_ns"), number_at(time, "mean_ns"), 0);
        assert_near(number_at(diff, "stutters.new"), number_at(time, "stutters"), 0);
        assert_true(number_at(time, "stutters") > 0);
        json_decref(time);
    }
}

/* Up to 20% noise, stutters in up to 2% of the frames, and lengths that differ by up to a tenth. */
static void equal_pairs_pass_and_regressions_fail(void **state) {
    (void)state;
    int alarms = 0, slower_caught = 0, stutters_caught = 0;
    for (uint64_t pair = 0, seed = 1; pair < PAIRS; pair++) {
        struct play old = {.frames = 800, .seed = pair << 32, .cpu_ms = 12};
        old.noise = 0.2 * random_share(&seed);
        old.stutter_chance = 0.02 * pow(random_share(&seed), 2);
        struct play new = old;
        new.frames += (uint32_t)(80 * random_share(&seed));
        alarms += gate(old, new)->code != 0;
        new.cpu_ms *= 1.3;
        slower_caught += strcmp(text_at(gate(old, new)->json, "frame_time.verdict"), "regression") == 0;
        new.cpu_ms = old.cpu_ms;
        new.stutter_chance = 3 * old.stutter_chance + 0.03;
        stutters_caught += strcmp(text_at(gate(old, new)->json, "stutters.verdict"), "regression") == 0;
    }
    printf("of %d pairs, %d equal ones did not pass; +30%% was caught in %d, and more stutters in %d\n", PAIRS, alarms,
           slower_caught, stutters_caught);
    assert_in_range(alarms, 0, PAIRS / 50);
    assert_in_range(slower_caught, PAIRS - 1, PAIRS);
    assert_in_range(stutters_caught, PAIRS - 1, PAIRS);
}

static void stutters_fail_only_past_both_the_limit_and_chance(void **state) {
    (void)state;
    const struct play smooth = {.cpu_ms = 10, .noise = 0.02};
    struct play rough = smooth;
    rough.stutter_every = 58;
    assert_string_equal(text_at(gate(smooth, rough)->json, "stutters.verdict"), "regression");
    assert_holds(shell(DIFF " --fail-stutter-rise 9")->out, "Regression in stutters, above +9: +10.\n");
    assert_string_equal(text_at(shell_json(DIFF " --json --fail-stutter-rise 10"), "stutters.verdict"), "higher");
    assert_string_equal(text_at(shell_json("gpulap diff new.gpulap old.gpulap --json"), "stutters.verdict"), "lower");
    capture_play("again.gpulap", (struct play){.cpu_ms = 10, .stutter_every = 95});
    assert_int_equal(shell(DIFF " --fail-stutter-rise 0 --rerun again.gpulap")->code, 0);

    rough.stutter_every = 140;
    gate(smooth, rough);
    const struct result *result = shell(DIFF " --fail-stutter-rise 0");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "the stutters went from 0 to 4, which chance could explain");
    assert_int_equal(shell(DIFF " --fail-stutter-rise 0 --rerun old.gpulap --rerun old.gpulap")->code, 1);

    rough = (struct play){.cpu_ms = 10, .stutter_every = 400, .stutter_frames = 11}; /* one stall of the machine */
    assert_near(number_at(gate(smooth, rough)->json, "stutters.new"), 12, 0);
    assert_int_equal(shell(DIFF " --fail-stutter-rise 0")->code, 0);
    expect_refusal(DIFF " --fail-stutter-rise 5%", 2, "a whole number");
}

static void a_row_says_so_if_its_change_leaves_out_what_lifts_its_mean(void **state) {
    (void)state;
    capture_play("old.gpulap", (struct play){.cpu_ms = 10});
    capture_play("new.gpulap", (struct play){.cpu_ms = 9, .stutter_chance = 0.008, .seed = 3});
    assert_holds(shell(DIFF)->out, "faster      frame time, without ");
}

static void a_longer_run_has_no_more_stutters_for_that(void **state) {
    (void)state;
    const struct result *result = gate((struct play){.cpu_ms = 10, .stutter_every = 40},
                                       (struct play){.frames = 2400, .cpu_ms = 10, .stutter_every = 40});
    assert_int_equal(result->code, 0);
    assert_string_equal(text_at(result->json, "stutters.verdict"), "in noise");
}

static void what_a_capture_cannot_tell_is_unknown_and_does_not_pass(void **state) {
    (void)state;
    const struct play usual = {.cpu_ms = 10, .noise = 0.02};
    const struct result *result = gate(usual, (struct play){.cpu_ms = 10, .lost_from = 100, .lost_to = 200});
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "cannot judge the frame time: the frames that are missing");
    assert_holds(result->err, "cannot judge the stutters: the frames that are missing");

    result = gate(usual, (struct play){.frames = 3, .cpu_ms = 10});
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "at least 5 frames");
    assert_int_equal(shell(DIFF)->code, 0);

    result = gate(usual, (struct play){.cpu_ms = 10, .submits = 600});
    assert_int_equal(result->code, 2);
    assert_string_equal(text_at(result->json, "frame_time.verdict"), "unknown");
    assert_true(json_is_null(value_at(result->json, "stutters.new")));
    assert_holds(result->err, "call gpulap_mark_frame");

    gate((struct play){.cpu_ms = 10, .submits = 600}, (struct play){.cpu_ms = 15, .submits = 600});
    assert_holds(shell(DIFF " --fail-frame-time-rise 10")->out, "regression  time from submit to submit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(cpu_work_that_doubles_the_frame_time_is_shown_and_fails_if_asked),
        COMMAND_TEST(the_figures_are_those_of_the_report),
        COMMAND_TEST(equal_pairs_pass_and_regressions_fail),
        COMMAND_TEST(stutters_fail_only_past_both_the_limit_and_chance),
        COMMAND_TEST(a_row_says_so_if_its_change_leaves_out_what_lifts_its_mean),
        COMMAND_TEST(a_longer_run_has_no_more_stutters_for_that),
        COMMAND_TEST(what_a_capture_cannot_tell_is_unknown_and_does_not_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
