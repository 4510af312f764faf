/* The GPU budget and the filters, on a device whose stamps cost a known time. */
#include "mock/fixture.h"

#include "support/basics.h"

#include <gpulap/budget.h>

#include <stdio.h>
#include <string.h>

#define SCOPES 200
#define SCOPE_NS 50000
#define FRAME_NS ((int64_t)SCOPES * SCOPE_NS)
#define IN_FLIGHT 3

/* An engine with frames in flight, and what was seen of it. */
struct engine {
    struct fixture *fixture;
    uint32_t buffers;
    uint32_t noise_percent; /* each frame's work varies by up to this much */
    bool has_rare_passes;
    bool is_reusable;
    uint32_t stream_every; /* frames; the streaming has a frame of its own, on another queue */
    gpulap_queue stream_queue;

    uint32_t frames;
    gpulap_frame_id pending[IN_FLIGHT];
    uint64_t stamps;
    uint64_t estimate_ns;
    uint32_t most_stamps;
    uint32_t samples[SCOPES];
    uint32_t window_samples[SCOPES];
    double estimated_calls;
    uint32_t alternating_samples;
    uint32_t tenth_samples;
};

static struct engine start_engine(void **state, uint64_t stamp_ns, float percent) {
    struct fixture *fixture = *state;
    fixture->config.stamp_cost_ticks = stamp_ns;
    fixture->desc.gpu_budget_percent = percent;
    fixture->forget_frames = true;
    fixture_start(fixture);
    return (struct engine){.fixture = fixture, .buffers = 1};
}

static void observe(struct engine *engine, const gpulap_frame *frame) {
    assert_true(frame->duration_ns >= FRAME_NS);
    engine->stamps += frame->stamp_count;
    engine->estimate_ns += frame->added_ns == GPULAP_UNKNOWN ? 0 : (uint64_t)frame->added_ns;
    engine->most_stamps = MAX(engine->most_stamps, frame->stamp_count);
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        if (scope->status != GPULAP_STATUS_TIMED) {
            assert_int_equal(scope->status, GPULAP_STATUS_SAT_OUT);
            assert_int_equal(scope->duration_ns, GPULAP_UNKNOWN);
        } else if (scope->detail) {
            engine->samples[scope->detail->value]++;
            engine->window_samples[scope->detail->value] += scope->chance != 0;
            engine->estimated_calls += scope->chance ? (double)GPULAP_CHANCE_SCALE / scope->chance : 1;
        } else {
            *(strcmp(scope->name, "tenth") == 0 ? &engine->tenth_samples : &engine->alternating_samples) += 1;
        }
    }
}

static void record_buffer(struct engine *engine, gpulap_frame_id frame, uint32_t buffer, uint64_t scope_ns) {
    const gpulap_commands_options options = {
        .usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
        .flags = buffer && buffer + 1 < engine->buffers ? GPULAP_COMMANDS_INTERIOR : 0,
    };
    struct recording recording = engine->is_reusable ? fixture_record_reusable(engine->fixture, &options)
                                                     : fixture_record(engine->fixture, frame, &options);
    recording.frame = frame;
    for (uint32_t i = buffer * SCOPES / engine->buffers; i < (buffer + 1) * SCOPES / engine->buffers; i++) {
        if (engine->has_rare_passes && i == 50 && engine->frames % 2 == 0)
            record_scope(recording, "alternating", FRAME_NS / 10);
        if (engine->has_rare_passes && i == 150 && engine->frames % 10 == 0)
            record_scope(recording, "tenth", FRAME_NS / 5);
        GPULAP_BEGIN(recording.rec, "draw");
        gpulap_set_value(recording.rec, i);
        mock_work(recording.commands, scope_ns);
        GPULAP_END(recording.rec);
    }
    fixture_flush(engine->fixture, recording);
    mock_run(engine->fixture->mock);
    gpulap_release_commands(engine->fixture->profiler, recording.commands);
    mock_free(recording.commands);
}

/* Forgets what was seen, and runs some frames. */
static void run_frames(struct engine *engine, uint32_t count) {
    gpulap_profiler *profiler = engine->fixture->profiler;
    memset(&engine->stamps, 0, sizeof *engine - offsetof(struct engine, stamps));
    for (; count; count--, engine->frames++) {
        gpulap_frame_id *slot = &engine->pending[engine->frames % IN_FLIGHT];
        gpulap_retire_frame(profiler, *slot);
        if (*slot)
            observe(engine, gpulap_latest_frame(profiler));
        *slot = gpulap_begin_frame(profiler);
        const uint64_t chance = hash_number(hash_number(engine->frames + 7777)) % 1000;
        for (uint32_t buffer = 0; buffer < engine->buffers; buffer++)
            record_buffer(engine, *slot, buffer, SCOPE_NS + SCOPE_NS * chance * engine->noise_percent / 100000);
        gpulap_end_frame(profiler, *slot);
        if (engine->stream_every && engine->frames % engine->stream_every == 0) {
            const gpulap_commands_options options = {.queue = engine->stream_queue};
            const struct recording stream = fixture_record(engine->fixture, gpulap_begin_frame(profiler), &options);
            record_scope(stream, "stream", 5 * FRAME_NS);
            fixture_finish(engine->fixture, stream);
        }
    }
}

/* Runs frames, and returns what their stamps added, in hundredths of a percent. */
static uint64_t added_over(struct engine *engine, uint32_t frames) {
    run_frames(engine, frames);
    return engine->stamps * mock_settings(engine->fixture->mock)->stamp_cost_ticks * 10000 / frames / FRAME_NS;
}

static void assert_all_sampled(const struct engine *engine) {
    for (uint32_t i = 0; i < SCOPES; i++)
        assert_int_not_equal(engine->samples[i], 0);
}

static void spends_over_half_the_budget(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    assert_in_range(added_over(&engine, 120), 1, 100);
    assert_all_sampled(&engine);
    assert_in_range(added_over(&engine, 240), 50, 100);
    assert_in_range(engine.most_stamps * 3000, 0, FRAME_NS / 100 + 2 * 3000);
}

static void spends_most_of_the_budget_where_stamps_cost_ten_times_as_much(void **state) {
    struct engine engine = start_engine(state, 30000, 2);
    assert_in_range(added_over(&engine, 240), 140, 200);
    assert_all_sampled(&engine);
}

static void estimates_the_added_time(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.noise_percent = 1;
    run_frames(&engine, 200);
    run_frames(&engine, 100);
    assert_int_equal(gpulap_latest_frame(engine.fixture->profiler)->added_basis, GPULAP_COST_COMPARED_FRAMES);
    assert_in_range(engine.estimate_ns, engine.stamps * 2400, engine.stamps * 3600);
}

static void estimates_from_adjacent_stamps_without_a_budget(void **state) {
    struct engine engine = start_engine(state, 3000, 0);
    run_frames(&engine, IN_FLIGHT + 1);
    const gpulap_frame *frame = gpulap_latest_frame(engine.fixture->profiler);
    assert_int_equal(frame->added_basis, GPULAP_COST_UNKNOWN);
    assert_int_equal(frame->added_ns, GPULAP_UNKNOWN);
    run_frames(&engine, 10);
    frame = gpulap_latest_frame(engine.fixture->profiler);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), SCOPES);
    assert_int_equal(frame->added_basis, GPULAP_COST_ADJACENT_STAMPS);
    assert_int_equal(frame->added_ns, 2 * SCOPES * 3000);
}

static void counts_the_resolves_too(void **state) {
    struct engine engine = start_engine(state, 30000, 2);
    mock_settings(engine.fixture->mock)->copy_cost_ticks = FRAME_NS / 200;
    run_frames(&engine, 100);
    assert_in_range(added_over(&engine, 240), 100, 150); /* the resolve takes the other half percent */
    const uint64_t added_ns = engine.stamps * 30000 + 240 * FRAME_NS / 200;
    assert_in_range(engine.estimate_ns, added_ns * 98 / 100, added_ns * 102 / 100);
}

static void holds_when_frame_times_are_noisy(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.noise_percent = 6;
    assert_in_range(added_over(&engine, 400), 1, 100);
    assert_all_sampled(&engine);
    assert_in_range(added_over(&engine, 800), 35, 100);
}

static void follows_a_change_of_cost(void **state) {
    struct engine engine = start_engine(state, 1000, 1);
    run_frames(&engine, 200);
    mock_settings(engine.fixture->mock)->stamp_cost_ticks = 8000;
    run_frames(&engine, 60);
    assert_in_range(added_over(&engine, 120), 50, 100);
    mock_settings(engine.fixture->mock)->stamp_cost_ticks = 1000;
    run_frames(&engine, 150);
    assert_in_range(added_over(&engine, 120), 50, 100);
}

static void gives_each_scope_the_same_share(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.buffers = 20;
    run_frames(&engine, 100);
    assert_in_range(added_over(&engine, 400), 50, 100);
    for (uint32_t i = 0; i < SCOPES; i++)
        assert_in_range(engine.window_samples[i], engine.window_samples[0] - 2, engine.window_samples[0] + 2);
    assert_in_range(engine.estimated_calls, 400 * SCOPES * 98 / 100, 400 * SCOPES * 102 / 100);
}

static void does_not_starve_passes_that_skip_frames(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.has_rare_passes = true;
    run_frames(&engine, 120);
    for (int window = 0; window < 8; window++) {
        assert_in_range(added_over(&engine, 60), 1, 110); /* these frames are a tenth longer */
        assert_int_not_equal(engine.alternating_samples, 0);
        assert_int_not_equal(engine.tenth_samples, 0);
    }
}

static void reusable_buffers_that_run_once_are_sampled(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.is_reusable = true;
    run_frames(&engine, 100);
    assert_in_range(added_over(&engine, 120), 50, 100);
    assert_all_sampled(&engine);
}

static void sampling_goes_on_when_the_total_uses_up_the_budget(void **state) {
    struct engine engine = start_engine(state, 100000, 1);
    run_frames(&engine, 100);
    run_frames(&engine, 320);
    uint32_t samples = 0;
    for (uint32_t i = 0; i < SCOPES; i++)
        samples += engine.samples[i];
    assert_in_range(samples, 320 / 32, 320 / 8);
    assert_logged(engine.fixture, GPULAP_ERROR_OVER_BUDGET, "2 stamps a frame cannot sit out");
}

static void samples_at_the_start_are_not_blamed_on_stamps_that_cannot_sit_out(void **state) {
    struct fixture *fixture = start_engine(state, 35000, 1).fixture; /* the total takes 0.7% */
    for (int frame = 0; frame < 150; frame++) {
        const struct recording recording = fixture_begin_frame(fixture);
        for (int pass = 0; pass < 50; pass++) {
            char name[16];
            (void)snprintf(name, sizeof name, "pass %d", pass);
            record_scope(recording, name, FRAME_NS / 50);
        }
        fixture_finish(fixture, recording);
    }
    assert_int_equal(fixture->log[GPULAP_ERROR_OVER_BUDGET].lines, 0);
}

static void can_be_set_aside_and_changed(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    gpulap_profiler *profiler = engine.fixture->profiler;
    run_frames(&engine, 20);
    gpulap_time_everything(profiler, 2);
    for (uint32_t frame = 0; frame < IN_FLIGHT + 3; frame++) {
        run_frames(&engine, 1);
        const bool is_whole = count_scopes(gpulap_latest_frame(profiler), GPULAP_STATUS_TIMED) == SCOPES;
        assert_int_equal(is_whole, frame == IN_FLIGHT || frame == IN_FLIGHT + 1);
    }
    assert_int_equal(gpulap_set_gpu_budget(profiler, 0), GPULAP_OK);
    run_frames(&engine, IN_FLIGHT + 1);
    assert_int_equal(count_scopes(gpulap_latest_frame(profiler), GPULAP_STATUS_TIMED), SCOPES);
    assert_int_equal(gpulap_set_gpu_budget(profiler, 101), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(engine.fixture, GPULAP_ERROR_INVALID_ARGUMENT, "gpu_budget_percent is 101");
}

static void a_lower_budget_holds_from_the_next_frame(void **state) {
    struct engine engine = start_engine(state, 3000, 100);
    run_frames(&engine, 100);
    gpulap_set_gpu_budget(engine.fixture->profiler, 1);
    run_frames(&engine, IN_FLIGHT);
    assert_in_range(added_over(&engine, 30), 30, 100);
    assert_in_range(added_over(&engine, 120), 50, 100);
    assert_all_sampled(&engine);
}

static const gpulap_frame *run_small_tree(struct fixture *fixture) {
    const struct recording recording = fixture_begin_frame(fixture);
    GPULAP_BEGIN_IN(recording.rec, "scene", "", GPULAP_SITE_PINNED);
    GPULAP_BEGIN_IN(recording.rec, "sparks", "particles", 0);
    record_scope(recording, "sort", 10);
    GPULAP_NEXT(recording.rec, "sky");
    mock_work(recording.commands, 20);
    GPULAP_NEXT_IN(recording.rec, "smoke", "particles", 0);
    mock_work(recording.commands, 40);
    GPULAP_END(recording.rec);
    GPULAP_END(recording.rec);
    record_scope(recording, "post", 80);
    return fixture_finish(fixture, recording);
}

static void pinned_scopes_and_the_total_are_always_timed(void **state) {
    struct fixture *fixture = start_engine(state, 0, 1).fixture;
    uint32_t partial_frames = 0;
    for (int i = 0; i < 50; i++) {
        const gpulap_frame *frame = run_small_tree(fixture);
        assert_int_equal(frame->duration_ns, 150);
        assert_int_equal(frame->scopes[0].duration_ns, 70);
        const bool has_children = frame->scopes[1].status == GPULAP_STATUS_TIMED &&
                                  frame->scopes[3].status == GPULAP_STATUS_TIMED &&
                                  frame->scopes[4].status == GPULAP_STATUS_TIMED;
        assert_int_equal(frame->scopes[0].self_ns, has_children ? 0 : GPULAP_UNKNOWN);
        partial_frames += !has_children;
    }
    assert_int_not_equal(partial_frames, 0);
}

static void filters_leave_scopes_in_the_tree(void **state) {
    struct fixture *fixture = start_engine(state, 0, 0).fixture;
    assert_int_equal(gpulap_set_category_timing(fixture->profiler, "particles", false), GPULAP_OK);
    assert_tree(fixture, run_small_tree(fixture), "scene=70(sparks:filtered(sort=10) sky=20 smoke:filtered) post=80");
    assert_int_equal(gpulap_set_category_timing(fixture->profiler, "particles", true), GPULAP_OK);
    gpulap_set_depth_filter(fixture->profiler, 2);
    assert_tree(fixture, run_small_tree(fixture), "scene=70(sparks=10(sort:filtered) sky=20 smoke=40) post=80");
    gpulap_set_depth_filter(fixture->profiler, 0);
    gpulap_set_category_timing(fixture->profiler, "", false);
    const gpulap_frame *frame = run_small_tree(fixture);
    assert_tree(fixture, frame, "scene=70(sparks=10(sort:filtered) sky:filtered smoke=40) post:filtered");
    assert_int_equal(frame->duration_ns, 150);
    assert_int_equal(frame->queues[0].busy_ns, GPULAP_UNKNOWN);
}

static void too_many_filtered_categories_are_refused(void **state) {
    struct fixture *fixture = start_engine(state, 0, 0).fixture;
    for (int i = 0; i <= GPULAP_MAX_FILTERED_CATEGORIES; i++) {
        char category[16];
        (void)snprintf(category, sizeof category, "kind %d", i);
        assert_int_equal(gpulap_set_category_timing(fixture->profiler, category, false),
                         i < GPULAP_MAX_FILTERED_CATEGORIES ? GPULAP_OK : GPULAP_ERROR_INVALID_ARGUMENT);
    }
    assert_logged(fixture, GPULAP_ERROR_INVALID_ARGUMENT, "\"kind 16\" stays on");
}

static void frames_of_streaming_work_disturb_nothing(void **state) {
    struct engine engine = start_engine(state, 3000, 1);
    engine.stream_queue = fixture_add_queue(engine.fixture, "streaming", MOCK_COMPUTE);
    for (engine.stream_every = 1; engine.stream_every <= 5; engine.stream_every += 4) {
        run_frames(&engine, 120);
        assert_in_range(added_over(&engine, 80), 30, 100);
        assert_all_sampled(&engine);
    }
}

static void a_filter_adds_no_stamp(void **state) {
    struct fixture *fixture = start_engine(state, 0, 0).fixture;
    gpulap_set_depth_filter(fixture->profiler, 1);
    assert_int_equal(fixture_run_frame(fixture, 3)->stamp_count, 6);
}

static void the_total_adds_no_stamp_after_a_secondary_suspends_a_pass(void **state) {
    struct fixture *fixture = start_engine(state, 0, 1).fixture;
    const struct recording first = fixture_begin_frame(fixture);
    const struct recording secondary =
        fixture_record(fixture, first.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
    record_begin_pass(secondary, 0, VK_RENDERING_SUSPENDING_BIT);
    record_scope(secondary, "one", 5);
    record_end_pass(secondary);
    record_end(secondary);
    fixture_execute(fixture, first, secondary);
    record_end(first);
    const struct recording second =
        fixture_record(fixture, first.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_RESUMING});
    record_begin_pass(second, 0, VK_RENDERING_RESUMING_BIT);
    record_scope(second, "two", 7);
    record_end_pass(second);
    record_end(second);
    mock_submit(fixture->mock, 0, 2, (VkCommandBuffer[]){first.commands, second.commands});
    assert_int_equal(fixture_retire(fixture, first.frame)->duration_ns, 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(spends_over_half_the_budget),
        FIXTURE_TEST(spends_most_of_the_budget_where_stamps_cost_ten_times_as_much),
        FIXTURE_TEST(estimates_the_added_time),
        FIXTURE_TEST(estimates_from_adjacent_stamps_without_a_budget),
        FIXTURE_TEST(counts_the_resolves_too),
        FIXTURE_TEST(holds_when_frame_times_are_noisy),
        FIXTURE_TEST(follows_a_change_of_cost),
        FIXTURE_TEST(gives_each_scope_the_same_share),
        FIXTURE_TEST(does_not_starve_passes_that_skip_frames),
        FIXTURE_TEST(reusable_buffers_that_run_once_are_sampled),
        FIXTURE_TEST(sampling_goes_on_when_the_total_uses_up_the_budget),
        FIXTURE_TEST(samples_at_the_start_are_not_blamed_on_stamps_that_cannot_sit_out),
        FIXTURE_TEST(can_be_set_aside_and_changed),
        FIXTURE_TEST(a_lower_budget_holds_from_the_next_frame),
        FIXTURE_TEST(pinned_scopes_and_the_total_are_always_timed),
        FIXTURE_TEST(filters_leave_scopes_in_the_tree),
        FIXTURE_TEST(too_many_filtered_categories_are_refused),
        FIXTURE_TEST(frames_of_streaming_work_disturb_nothing),
        FIXTURE_TEST(a_filter_adds_no_stamp),
        FIXTURE_TEST(the_total_adds_no_stamp_after_a_secondary_suspends_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
