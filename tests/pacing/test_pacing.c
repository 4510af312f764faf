/* Frame time, bounds, gaps and hitches, on frames whose times are exact. */
#include "player.h"

#include <gpulap/cpu.h>
#include <gpulap/pacing.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct {
    struct host host;
    struct pacing_player player;
    gpulap_pacing *pacing;
    const gpulap_pacing_summary *summary;
    int64_t live_bytes, allocations_left;
} f;

static void *counted_allocate(void *user, size_t size_bytes) {
    (void)user;
    size_t *memory = f.allocations_left-- == 0 ? NULL : malloc(size_bytes + 16);
    if (!memory)
        return NULL;
    f.live_bytes += (int64_t)(*memory = size_bytes);
    return (char *)memory + 16;
}

static void counted_free(void *user, void *memory) {
    (void)user;
    size_t *start = (size_t *)((char *)memory - 16);
    f.live_bytes -= (int64_t)*start;
    free(start);
}

static void log_nothing(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

static void stop(void) {
    gpulap_free_pacing_summary(f.summary);
    gpulap_destroy_pacing(f.pacing);
    f.summary = NULL;
    f.pacing = NULL;
}

static gpulap_result start(gpulap_pacing_options options) {
    stop();
    options.host = (gpulap_host){.allocate = counted_allocate, .free = counted_free, .log = log_nothing};
    const gpulap_result result = gpulap_create_pacing(&options, &f.pacing);
    f.player = (struct pacing_player){.sink = gpulap_pacing_sink(f.pacing), .host = &f.host};
    return result;
}

static int set_up(void **state) {
    (void)state;
    f.allocations_left = -1;
    return gpulap_host_init(&f.host, NULL) != GPULAP_OK ||
           start((gpulap_pacing_options){.window_frames = GPULAP_ALL_FRAMES}) != GPULAP_OK;
}

static int tear_down(void **state) {
    (void)state;
    stop();
    return f.live_bytes != 0;
}

static const gpulap_pacing_summary *finish(void) {
    gpulap_finish_pacing(f.pacing);
    gpulap_free_pacing_summary(f.summary);
    return f.summary = gpulap_summarise_pacing(f.pacing);
}

#define assert_about(value, expected) assert_in_range((int64_t)(value), (expected)*97 / 100, (expected)*103 / 100)

static void assert_says(const char *words) {
    for (uint32_t i = 0; i < f.summary->sentence_count; i++)
        if (strstr(f.summary->sentences[i], words))
            return;
    fail_msg("no sentence has \"%s\"; the last is \"%s\"", words, f.summary->sentences[f.summary->sentence_count - 1]);
}

static void assert_cause(const gpulap_cause *cause, gpulap_cause_kind kind, const char *name) {
    assert_string_equal(cause->name, name);
    assert_int_equal(cause->kind, kind);
}

/* Plays one frame with what the test has just set or done, and steady ones after it. */
static const gpulap_hitch *finish_with_hitch(void) {
    const int64_t extra_physics_ns = f.player.extra_physics_ns;
    play_frames(&f.player, 1);
    f.player.extra_lighting_ns = f.player.semaphore_wait_ns = 0;
    f.player.extra_physics_ns = GPULAP_MIN(extra_physics_ns, 7 * MS);
    play_frames(&f.player, 50);
    assert_int_equal(finish()->hitch_count, 1);
    return f.summary->hitches;
}

static void play_cpu_bound_frames(uint32_t count) {
    f.player.extra_physics_ns = 7 * MS;
    play_frames(&f.player, count);
}

/* ---- Frame time and the bound ---- */

static void the_gpu_is_the_bound_and_the_cpu_has_headroom(void **state) {
    (void)state;
    f.player.noise = 0.2;
    play_frames(&f.player, 400);
    const gpulap_pacing_summary *summary = finish();
    assert_int_equal(summary->bound, GPULAP_BOUND_GPU);
    assert_in_range(summary->bound_frames[GPULAP_BOUND_GPU], 397, 399);
    assert_about(summary->gpu_ns, 6 * MS);
    assert_about(summary->cpu_ns, 3 * MS);
    assert_int_equal(summary->hitch_count, 0);
}

static void the_cpu_is_the_bound_and_the_queue_waits_for_submits(void **state) {
    (void)state;
    play_cpu_bound_frames(200);
    const gpulap_pacing_summary *summary = finish();
    assert_int_equal(summary->bound_frames[GPULAP_BOUND_CPU], 199);
    assert_int_equal(summary->gap_count, 1);
    assert_int_equal(summary->gaps[0].cause, GPULAP_GAP_NOT_SUBMITTED);
    assert_says("The GPU works for 6.00 ms and has 4.00 ms to spare");
    assert_says("idle for 4.00 ms a frame, waiting for the CPU to submit");
}

static void one_stutter_does_not_make_a_busy_queue_look_idle(void **state) {
    (void)state;
    play_frames(&f.player, 50);
    f.player.now_ns += 5000 * MS;
    play_frames(&f.player, 50);
    assert_true(finish()->gaps->per_frame_ns > 40 * MS);
    assert_says("of the time, stutters aside: it works for");
    for (uint32_t i = 0; i < f.summary->sentence_count; i++)
        assert_null(strstr(f.summary->sentences[i], "is idle"));
    play_cpu_bound_frames(10000);
    finish();
    assert_says("idle for 3.96 ms a frame, waiting for the CPU to submit");
}

static void the_low_is_the_rate_of_the_slowest_hundredth(void **state) {
    (void)state;
    for (int64_t i = 0; i < 4; i++) {
        play_cpu_bound_frames(100);
        f.player.now_ns += (int64_t[]){6, 14, 30, 90}[i] * MS;
    }
    play_frames(&f.player, 1);
    const gpulap_pacing_summary *summary = finish();
    assert_int_equal(summary->frame_time.frame_count, 400);
    assert_int_equal(summary->hitch_count, 4);
    assert_int_equal(summary->stutter_count, 2);
    assert_true(fabs(summary->fps - 400 / 4.14) < 1e-6);
    assert_true(fabs(summary->low_fps - 4 / (0.016 + 0.024 + 0.040 + 0.100)) < 0.1);
    assert_int_equal(summary->hitches[0].frame.id, 401);
    assert_int_equal(summary->hitches[3].frame.id, 101);
}

static void a_new_scene_is_no_hitch(void **state) {
    (void)state;
    play_frames(&f.player, 100);
    f.player.extra_physics_ns = 30 * MS;
    play_frames(&f.player, 100);
    assert_int_equal(finish()->hitch_count, 0);
    assert_int_equal(f.summary->bound, GPULAP_BOUND_CPU); /* by time, not by frames */
    assert_says("CPU for 85% of the time (by the GPU for 15%)");
}

static void without_categories_only_a_saturated_gpu_is_told(void **state) {
    (void)state;
    f.player.wait_category = "";
    f.player.hides_submits = true;
    play_frames(&f.player, 50);
    assert_int_equal(finish()->bound, GPULAP_BOUND_GPU);
    assert_int_equal(f.summary->cpu_ns, GPULAP_UNKNOWN);
    play_cpu_bound_frames(100);
    assert_int_equal(finish()->bound, GPULAP_BOUND_UNKNOWN);
    assert_says("\"gpu wait\" and \"present\"");
}

static void an_idle_worker_does_not_make_unmarked_waits_count_as_work(void **state) {
    (void)state;
    f.player.wait_category = "";
    for (int i = 0; i < 100; i++) {
        play_cpu_scope(&f.player, WORKER_THREAD, "wait for a job", GPULAP_CATEGORY_WAIT, 5 * MS);
        f.player.now_ns += 13 * MS; /* in a present that has no scope */
        play_frames(&f.player, 1);
    }
    assert_int_equal(finish()->bound, GPULAP_BOUND_UNKNOWN);
    assert_int_equal(f.summary->cpu_ns, GPULAP_UNKNOWN);
}

static void categories_may_have_any_letter_case(void **state) {
    (void)state;
    f.player.wait_category = "GPU Wait";
    play_frames(&f.player, 100);
    assert_about(finish()->cpu_ns, 3 * MS);
}

static void a_category_ends_at_its_terminator(void **state) {
    (void)state;
    f.player.wait_category = "gpu\0wait"; /* as two texts may lie in memory */
    play_frames(&f.player, 100);
    assert_int_equal(finish()->cpu_ns, GPULAP_UNKNOWN);
}

static void a_wait_for_workers_is_not_one_for_the_gpu(void **state) {
    (void)state;
    for (int i = 0; i < 100; i++) {
        play_cpu_scope(&f.player, FRAME_THREAD, "workers", GPULAP_CATEGORY_WAIT, 5 * MS);
        f.player.extra_physics_ns = -MS;
        f.player.extra_lighting_ns = -2 * MS;
        play_frames(&f.player, 1);
    }
    assert_int_equal(finish()->bound, GPULAP_BOUND_CPU);
    assert_about(f.summary->cpu_ns, 7 * MS);
}

static void a_lost_frame_does_not_make_the_gpu_look_idle(void **state) {
    (void)state;
    for (int i = 0; i < 200; i++) {
        f.player.loses_frame = i % 10 == 5;
        play_frames(&f.player, 1);
    }
    const gpulap_pacing_summary *summary = finish();
    assert_int_equal(summary->frame_time.frame_count, 199);
    assert_int_equal(summary->bound_frames[GPULAP_BOUND_UNKNOWN], 60);
    assert_int_equal(summary->bound_frames[GPULAP_BOUND_CPU], 0);
    assert_int_equal(summary->gap_count, 0);
}

static void a_wait_for_a_semaphore_is_a_gap_with_its_name(void **state) {
    (void)state;
    f.player.semaphore_wait_ns = 10 * MS;
    f.player.extra_physics_ns = 17 * MS;
    play_frames(&f.player, 100);
    const gpulap_gap *gap = finish()->gaps;
    assert_int_equal(gap->cause, GPULAP_GAP_HOST);
    assert_string_equal(gap->semaphore, "upload");
    assert_int_equal(gap->per_frame_ns, 10 * MS);
    assert_says("idle for 10.0 ms a frame, waiting for \"upload\" from the host");
}

static void a_wait_that_counts_as_the_cpus_time_is_said_to_be_one(void **state) {
    (void)state;
    f.player.semaphore_wait_ns = 40 * MS;
    while (f.player.id < 100) {
        play_frames(&f.player, 1);
        play_cpu_scope(&f.player, FRAME_THREAD, "fence", GPULAP_CATEGORY_GPU_WAIT, 46 * MS);
    }
    assert_int_equal(finish()->cpu_ns, 43 * MS);
    assert_says("Of the CPU's time, 40.0 ms is in waits for the GPU while no queue works.");
}

static void a_wait_for_work_that_is_slow_to_start_is_not_the_cpus(void **state) {
    (void)state;
    f.player.semaphore_wait_ns = 1; /* which only tracking sees */
    f.player.start_delay_ns = 10 * MS;
    play_frames(&f.player, 100);
    assert_int_equal(finish()->bound, GPULAP_BOUND_GPU);
    assert_int_equal(f.summary->cpu_ns, 3 * MS);
    assert_int_equal(f.summary->gaps->cause, GPULAP_GAP_STARTING);
}

/* ---- Hitches ---- */

static void the_deepest_cpu_scope_gets_the_blame(void **state) {
    (void)state;
    play_cpu_bound_frames(50);
    f.player.extra_physics_ns += 300 * MS;
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_int_equal(hitch->frame.id, 51);
    assert_int_equal(hitch->frame.duration_ns, 310 * MS);
    assert_cause(hitch->causes, GPULAP_CAUSE_CPU_SCOPE, "update/physics");
    assert_int_equal(hitch->causes[0].excess_ns, 300 * MS);
}

static void a_slow_gpu_scope_is_named_though_the_cpu_waits_for_it_later(void **state) {
    (void)state;
    for (int has_categories = 0; has_categories < 2; has_categories++) {
        start((gpulap_pacing_options){0});
        f.player.wait_category = has_categories ? NULL : "";
        f.player.lighting_sits_out = true;
        play_frames(&f.player, 50);
        f.player.lighting_sits_out = false;
        f.player.extra_lighting_ns = 40 * MS;
        const gpulap_hitch *hitch = finish_with_hitch();
        assert_int_equal(hitch->frame.id, 53);
        assert_cause(hitch->causes, GPULAP_CAUSE_GPU_SCOPE, "scene/lighting");
        assert_int_equal(hitch->causes[0].frame_id, 51);
        assert_int_equal(hitch->causes[0].excess_ns, 40 * MS);
    }
}

static void a_scope_that_sat_out_is_not_blamed(void **state) {
    (void)state;
    play_frames(&f.player, 50);
    f.player.lighting_sits_out = true;
    f.player.extra_lighting_ns = 40 * MS;
    assert_cause(finish_with_hitch()->causes, GPULAP_CAUSE_GPU_SCOPE, "scene");
}

static void many_short_pipelines_are_one_cause_beside_another(void **state) {
    (void)state;
    play_cpu_bound_frames(50);
    for (int i = 0; i < 60; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "shader %d", i);
        play_cpu_scope(&f.player, FRAME_THREAD, name, GPULAP_CATEGORY_PIPELINE, i == 17 ? 2 * MS : MS);
    }
    play_cpu_scope(&f.player, FRAME_THREAD, "heap", GPULAP_CATEGORY_ALLOCATION, 20 * MS);
    f.player.now_ns += 15 * MS;
    assert_string_equal(finish_with_hitch()->text,
                        "pipeline creation \"shader 17\" and 59 more (+61.0 ms), allocation \"heap\" (+20.0 ms), "
                        "unexplained time outside every scope (+15.0 ms)");
}

static void pipelines_without_number_leave_room_for_other_scopes(void **state) {
    (void)state;
    play_cpu_bound_frames(50);
    for (int i = 0; i < 10000; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "vkCreateComputePipelines comp %08x", (unsigned)i);
        play_cpu_scope(&f.player, FRAME_THREAD, name, GPULAP_CATEGORY_PIPELINE, MS / 100);
    }
    play_cpu_scope(&f.player, FRAME_THREAD, "heap", GPULAP_CATEGORY_ALLOCATION, 20 * MS);
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_int_equal(hitch->cause_count, 2);
    assert_cause(&hitch->causes[0], GPULAP_CAUSE_PIPELINE, "vkCreateComputePipelines");
    assert_int_equal(hitch->causes[0].excess_ns, 100 * MS);
    assert_non_null(strstr(hitch->text, "and 9999 more"));
    assert_cause(&hitch->causes[1], GPULAP_CAUSE_ALLOCATION, "heap");
}

static void a_wait_for_a_worker_goes_to_what_the_worker_did(void **state) {
    (void)state;
    play_cpu_bound_frames(50);
    play_cpu_scope(&f.player, WORKER_THREAD, "water", GPULAP_CATEGORY_PIPELINE, 50 * MS);
    play_cpu_scope(&f.player, FRAME_THREAD, "jobs", GPULAP_CATEGORY_WAIT, 50 * MS);
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_int_equal(hitch->cause_count, 1);
    assert_cause(hitch->causes, GPULAP_CAUSE_PIPELINE, "water");
}

static void a_wait_behind_a_semaphore_names_it(void **state) {
    (void)state;
    play_frames(&f.player, 50);
    f.player.semaphore_wait_ns = 80 * MS;
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_cause(hitch->causes, GPULAP_CAUSE_WAIT, "fence");
    assert_non_null(strstr(hitch->text, "graphics waiting for \"upload\" from the host"));
}

static void one_wait_is_one_cause_whatever_the_queue_did_in_it(void **state) {
    (void)state;
    play_frames(&f.player, 50);
    f.player.semaphore_wait_ns = 80 * MS;
    f.player.start_delay_ns = 40 * MS;
    play_frames(&f.player, 1);
    f.player.semaphore_wait_ns = f.player.start_delay_ns = 0;
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_int_equal(hitch->cause_count, 1);
    assert_cause(hitch->causes, GPULAP_CAUSE_WAIT, "fence");
}

static void a_cause_that_does_not_fit_the_text_is_left_out_whole(void **state) {
    (void)state;
    char name[190] = "";
    play_cpu_bound_frames(50);
    for (int i = 0; i < 3; i++) {
        memset(name, 'a' + i, sizeof name - 1);
        play_cpu_scope(&f.player, FRAME_THREAD, name, "", (50 - i) * MS);
    }
    f.player.now_ns += 30 * MS;
    const gpulap_hitch *hitch = finish_with_hitch();
    assert_int_equal(hitch->cause_count, 4);
    assert_string_equal(strrchr(hitch->text, 'b'), "b\" (+49.0 ms), ...");
}

static void a_long_path_keeps_its_end(void **state) {
    (void)state;
    char name[GPULAP_MAX_NAME_BYTES] = "";
    for (size_t i = 0; i < 40; i++)
        memcpy(name + 3 * i, "\xe6\x97\xa5", 4);
    play_cpu_bound_frames(50);
    for (uint16_t depth = 0; depth < 3; depth++)
        play_cpu_event(&f.player, (gpulap_event){.name = depth < 2 ? name : "decode", .depth = depth}, "");
    f.player.now_ns += 50 * MS;
    const char *path = finish_with_hitch()->causes[0].name; /* the next scope ends the three, whose ends were lost */
    assert_memory_equal(path, ".../\xe6\x97\xa5", 7);
    assert_string_equal(path + 4 + 120, "/decode");
}

/* ---- Properties ---- */

static void check_frame(void *user, const gpulap_frame_time *frame) {
    ++*(uint64_t *)user;
    assert_true(frame->duration_ns > 0 && frame->usual_ns > 0);
    assert_true(frame->cpu_ns <= frame->duration_ns && frame->gpu_ns <= frame->duration_ns);
    assert_true(frame->present_ns <= frame->duration_ns);
}

static void play_random_frame(struct pacing_player *player) {
    static const char *const categories[] = {"", "wait", "gpu wait", "present", "immediate present", "pipeline"};
    player->extra_lighting_ns = player_random(player) < 0.05 ? (int64_t)(player_random(player) * 90e6) : 0;
    player->semaphore_wait_ns = player_random(player) < 0.05 ? (int64_t)(player_random(player) * 90e6) : 0;
    player->loses_frame = player_random(player) < 0.02;
    player->lighting_sits_out = player_random(player) < 0.3;
    while (player_random(player) < 0.1) {
        char name[32];
        (void)snprintf(name, sizeof name, "job %.0f", player_random(player) * 1e6);
        const char *category = categories[(size_t)(player_random(player) * 6)];
        const uint32_t thread_id = player_random(player) < 0.7 ? FRAME_THREAD : WORKER_THREAD;
        play_cpu_scope(player, thread_id, name, category, (int64_t)(player_random(player) * 40e6));
    }
    play_frames(player, 1);
}

static void causes_add_up_and_no_part_exceeds_its_frame(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        uint64_t frame_count = 0;
        start((gpulap_pacing_options){.on_frame = check_frame, .user = &frame_count});
        f.player.random = seed << 32;
        f.player.noise = 0.3;
        f.player.hides_submits = seed % 3 == 0;
        f.player.extra_physics_ns = (int64_t)(seed % 5) * 2 * MS;
        for (int i = 0; i < 200; i++)
            play_random_frame(&f.player);
        const gpulap_pacing_summary *summary = finish();
        assert_int_equal(frame_count, 199);
        assert_true(summary->low_fps <= summary->fps && summary->listed_hitch_count > 3);
        for (const gpulap_hitch *hitch = summary->hitches; hitch != summary->hitches + summary->listed_hitch_count;
             hitch++) {
            int64_t sum_ns = hitch->frame.usual_ns;
            for (uint32_t i = 0; i < hitch->cause_count; i++) {
                assert_true(hitch->causes[i].excess_ns > 0);
                sum_ns += hitch->causes[i].excess_ns;
            }
            assert_int_equal(sum_ns, hitch->frame.duration_ns);
            assert_true(hitch == summary->hitches || hitch[-1].frame.duration_ns >= sum_ns);
        }
    }
}

static void a_window_forgets_old_hitches_and_memory_stays_flat(void **state) {
    (void)state;
    start((gpulap_pacing_options){.window_frames = 100});
    int64_t early_bytes = 0;
    for (int i = 0; i < 20000; i++) {
        play_random_frame(&f.player);
        early_bytes = i < 2000 ? GPULAP_MAX(early_bytes, f.live_bytes) : early_bytes;
    }
    assert_true(f.live_bytes < early_bytes * 3 / 2);
    f.player = (struct pacing_player){f.player.sink, &f.host, .id = f.player.id, .now_ns = f.player.now_ns + 900 * MS};
    play_cpu_bound_frames(50);
    assert_true(finish()->hitches[0].frame.duration_ns > 900 * MS);
    play_frames(&f.player, 200);
    assert_int_equal(finish()->hitch_count, 0);
    assert_in_range(f.summary->frame_time.frame_count, 100, 200);
}

static void only_the_frames_of_a_range_count(void **state) {
    (void)state;
    assert_int_equal(start((gpulap_pacing_options){.first_frame = 9, .last_frame = 8}), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_int_equal(start((gpulap_pacing_options){.reserved = {1}}), GPULAP_ERROR_INVALID_ARGUMENT);
    start((gpulap_pacing_options){.first_frame = 51, .last_frame = 51});
    play_frames(&f.player, 50);
    f.player.extra_physics_ns = 50 * MS;
    assert_int_equal(finish_with_hitch()->frame.bound, GPULAP_BOUND_CPU);
    assert_int_equal(f.summary->frame_time.frame_count, 1);
    assert_int_equal(f.summary->bound, GPULAP_BOUND_CPU);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (int64_t allowed = 0; allowed == 0 || f.allocations_left < 0; allowed++) {
        f.allocations_left = allowed;
        start((gpulap_pacing_options){0});
        f.player.random = 5;
        for (int i = 0; i < 40; i++)
            play_random_frame(&f.player);
        finish();
        stop();
        assert_int_equal(f.live_bytes, 0);
    }
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_gpu_is_the_bound_and_the_cpu_has_headroom),
        TEST(the_cpu_is_the_bound_and_the_queue_waits_for_submits),
        TEST(one_stutter_does_not_make_a_busy_queue_look_idle),
        TEST(the_low_is_the_rate_of_the_slowest_hundredth),
        TEST(a_new_scene_is_no_hitch),
        TEST(without_categories_only_a_saturated_gpu_is_told),
        TEST(an_idle_worker_does_not_make_unmarked_waits_count_as_work),
        TEST(categories_may_have_any_letter_case),
        TEST(a_category_ends_at_its_terminator),
        TEST(a_wait_for_workers_is_not_one_for_the_gpu),
        TEST(a_lost_frame_does_not_make_the_gpu_look_idle),
        TEST(a_wait_for_a_semaphore_is_a_gap_with_its_name),
        TEST(a_wait_that_counts_as_the_cpus_time_is_said_to_be_one),
        TEST(a_wait_for_work_that_is_slow_to_start_is_not_the_cpus),
        TEST(the_deepest_cpu_scope_gets_the_blame),
        TEST(a_slow_gpu_scope_is_named_though_the_cpu_waits_for_it_later),
        TEST(a_scope_that_sat_out_is_not_blamed),
        TEST(many_short_pipelines_are_one_cause_beside_another),
        TEST(pipelines_without_number_leave_room_for_other_scopes),
        TEST(a_wait_for_a_worker_goes_to_what_the_worker_did),
        TEST(a_wait_behind_a_semaphore_names_it),
        TEST(one_wait_is_one_cause_whatever_the_queue_did_in_it),
        TEST(a_cause_that_does_not_fit_the_text_is_left_out_whole),
        TEST(a_long_path_keeps_its_end),
        TEST(causes_add_up_and_no_part_exceeds_its_frame),
        TEST(a_window_forgets_old_hitches_and_memory_stays_flat),
        TEST(only_the_frames_of_a_range_count),
        TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
