/* Misuse and limits: each gets a diagnostic that names it, and later frames are unharmed. */
#include "mock/fixture.h"

#include <stdio.h>
#include <string.h>

static void assert_next_frame_is_unharmed(struct fixture *f) {
    assert_tree(f, fixture_run_frame(f, 2), "work=10 work=10");
}

static void assert_refused(struct fixture *f, gpulap_desc desc, gpulap_result code, const char *field) {
    gpulap_profiler *profiler = (gpulap_profiler *)f;
    f->log[code].lines = 0;
    assert_int_equal(gpulap_create(&desc, &profiler), code);
    assert_null(profiler);
    assert_logged(f, code, field);
}

#define assert_field_refused(f, field, value)                             \
    do {                                                                  \
        gpulap_desc spoilt = (f)->desc;                                   \
        spoilt.field = value;                                             \
        assert_refused(f, spoilt, GPULAP_ERROR_INVALID_ARGUMENT, #field); \
    } while (0)

static void a_bad_desc_is_refused_by_the_name_of_its_field(void **state) {
    struct fixture *f = *state;
    fixture_create_device(f);
    assert_field_refused(f, get_instance_proc_addr, NULL);
    assert_field_refused(f, instance, VK_NULL_HANDLE);
    assert_field_refused(f, physical_device, VK_NULL_HANDLE);
    assert_field_refused(f, device, VK_NULL_HANDLE);
    assert_field_refused(f, queue_family, MOCK_FAMILY_COUNT);
    assert_field_refused(f, features, 0x80000000u);
    assert_field_refused(f, ring_depth, GPULAP_MAX_RING_DEPTH + 1);
    assert_field_refused(f, gpu_budget_percent, -1);
    assert_field_refused(f, host.free, NULL);
}

static void a_feature_that_the_device_did_not_enable_is_named(void **state) {
    struct fixture *f = *state;
    f->config.features = 0;
    f->config.api_version = VK_API_VERSION_1_1;
    fixture_create_device(f);
    f->desc.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    const gpulap_result result = fixture_try_start(f);
    assert_int_not_equal(result, GPULAP_OK);
    assert_logged(f, result, "HOST_QUERY_RESET");
}

static void a_null_profiler_and_recorder_do_nothing(void **state) {
    struct fixture *f = *state;
    fixture_create_device(f);
    const struct recording r = fixture_begin_frame(f);
    assert_int_equal(r.frame, 0);
    assert_null(r.rec);
    gpulap_set_timing(NULL, true);
    gpulap_set_labels(NULL, true);
    assert_int_equal(gpulap_set_ring_depth(NULL, 2), GPULAP_OK);
    assert_int_equal(gpulap_add_queue(NULL, NULL, MOCK_COMPUTE, &(gpulap_queue){0}), GPULAP_OK);
    record_begin_pass(r, 0x3, 0);
    record_scope(r, "a", 1);
    record_end_pass(r);
    gpulap_set_value(NULL, 1);
    gpulap_count_pipeline(NULL);
    gpulap_carry_scopes(NULL);
    gpulap_end_carried(NULL);
    gpulap_execute_commands(NULL, NULL, 1, &r.commands);
    gpulap_release_commands(NULL, r.commands);
    assert_null(gpulap_begin_reusable(NULL, r.commands, NULL));
    assert_null(gpulap_current_scope(NULL).anchor);
    assert_null(fixture_finish(f, r));
    assert_null(gpulap_latest_frame(NULL));
    assert_int_equal(gpulap_get_counters(NULL).frames_begun, 0);
}

static void a_scope_left_open_is_named_and_keeps_its_children(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "forgotten");
    record_scope(r, "child", 2);
    assert_tree(f, fixture_finish(f, r), "forgotten:left open(child=2)");
    assert_logged(f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "forgotten");
    assert_int_equal(f->log[GPULAP_ERROR_SCOPE_LEFT_OPEN].severity, GPULAP_SEVERITY_ERROR);
    assert_next_frame_is_unharmed(f);
}

static void a_recorder_left_open_is_reported(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "abandoned", 2);
    mock_end(r.commands);
    mock_submit(f->mock, MOCK_GRAPHICS, 1, &r.commands);
    assert_non_null(fixture_retire(f, r.frame));
    assert_logged(f, GPULAP_ERROR_RECORDER_LEFT_OPEN, "abandoned");
    assert_next_frame_is_unharmed(f);
}

static void an_extra_end_is_reported_without_flooding_the_log(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    f->forget_frames = true;
    fixture_start(f);
    for (int i = 0; i < 1000; i++) {
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "ended twice", 2);
        GPULAP_END(r.rec);
        record_scope(r, "after", 3);
        assert_tree(f, fixture_finish(f, r), "ended twice=2 after=3");
    }
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "ended twice");
    assert_in_range(f->log[GPULAP_ERROR_EXTRA_END].lines, 1, 6);
    assert_int_equal(f->log[GPULAP_ERROR_EXTRA_END].occurrences, 1000);
}

static void next_with_nothing_open_still_begins_its_scope(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_NEXT(r.rec, "first");
    mock_work(r.commands, 2);
    GPULAP_END(r.rec);
    assert_tree(f, fixture_finish(f, r), "first=2");
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "");
}

static void a_stale_frame_id_is_named_and_touches_no_other_frame(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 0; i < 76; i++)
        fixture_run_frame(f, 1);
    const struct recording live = fixture_begin_frame(f);
    record_scope(live, "live", 1);
    gpulap_retire_frame(profiler, 73);
    assert_logged(f, GPULAP_ERROR_STALE_FRAME, "73");
    gpulap_end_frame(profiler, 77 + 64);
    const struct recording stale = fixture_record(f, 77 - 64, NULL);
    assert_int_equal(f->log[GPULAP_ERROR_STALE_FRAME].lines, 3);
    record_scope(stale, "stale", 1);
    fixture_flush(f, stale);
    assert_tree(f, fixture_finish(f, live), "live=1");
    assert_int_equal(f->frames.count, 77);
}

static void recording_into_an_ended_frame_is_refused(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    const gpulap_frame_id ended = gpulap_begin_frame(profiler);
    gpulap_end_frame(profiler, ended);
    const struct recording late = fixture_record(f, ended, NULL);
    record_scope(late, "late", 1);
    assert_int_equal(mock_recorded(late.commands).stamps, 0);
    record_end(late);
    assert_logged(f, GPULAP_ERROR_STALE_FRAME, "");
}

static void frames_that_are_never_retired_are_named_and_block_nothing(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 0; i < 300; i++) {
        if (i < 6) {
            const struct recording forgotten = fixture_begin_frame(f);
            record_scope(forgotten, "forgotten", 1);
            fixture_flush(f, forgotten);
            gpulap_end_frame(profiler, forgotten.frame);
        }
        assert_next_frame_is_unharmed(f);
    }
    assert_logged(f, GPULAP_ERROR_FRAME_NOT_RETIRED, "1");
    fixture_stop(f);
    assert_tree(f, fixture_frame(f, 1), "forgotten=1");
}

static void a_queue_that_was_refused_leaves_its_work_alone(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    gpulap_commands_options options = {0};
    assert_int_equal(gpulap_add_queue(profiler, "bad", MOCK_FAMILY_COUNT, &options.queue),
                     GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "family");
    const struct recording r = fixture_begin_frame(f);
    assert_null(gpulap_begin_commands(profiler, r.frame, r.commands, &options));
    gpulap_submit(profiler, r.frame, options.queue, 1, &r.commands);
    assert_tree(f, fixture_finish(f, r), "");
}

static void queues_past_the_limit_are_refused(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    gpulap_queue queue = 0;
    for (int i = 1; i < GPULAP_MAX_QUEUES; i++)
        fixture_add_queue(f, NULL, MOCK_COMPUTE);
    const gpulap_result result = gpulap_add_queue(profiler, NULL, MOCK_COMPUTE, &queue);
    assert_int_not_equal(result, GPULAP_OK);
    assert_logged(f, result, "32");
    assert_int_equal(fixture_run_frame(f, 1)->queue_count, GPULAP_MAX_QUEUES);
}

/* ---- Limits ---- */

static void scopes_past_a_million_are_dropped_and_counted(void **state) {
    struct fixture *f = *state;
    assert_int_equal(gpulap_remove_sink(fixture_start(f), 1), GPULAP_OK); /* to spare a copy */
    fixture_run_frame(f, GPULAP_MAX_SCOPES + 5000);
    const gpulap_frame *frame = gpulap_latest_frame(f->profiler);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), GPULAP_MAX_SCOPES);
    assert_int_equal(frame->scope_count, GPULAP_MAX_SCOPES);
    assert_int_equal(frame->dropped_scopes, 5000);
    assert_int_equal(gpulap_get_counters(f->profiler).scopes_dropped, 5000);
    assert_logged(f, GPULAP_ERROR_SCOPE_LIMIT, "");
    fixture_run_frame(f, 1);
    assert_tree(f, gpulap_latest_frame(f->profiler), "work=10");
}

static void nest(struct recording r, int levels) {
    for (int i = 0; i < levels; i++)
        GPULAP_BEGIN(r.rec, "deep");
}

static void unnest(struct recording r, int levels) {
    for (int i = 0; i < levels; i++)
        GPULAP_END(r.rec);
}

static void scopes_past_the_depth_limit_are_dropped_and_ends_still_match(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    nest(r, GPULAP_MAX_DEPTH + 10);
    GPULAP_NEXT(r.rec, "deep");
    gpulap_set_value(r.rec, 1);
    unnest(r, 10);
    mock_work(r.commands, 3);
    unnest(r, GPULAP_MAX_DEPTH);
    record_scope(r, "after", 1);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), GPULAP_MAX_DEPTH + 1);
    assert_int_equal(frame->dropped_scopes, 11);
    assert_int_equal(frame->scopes[GPULAP_MAX_DEPTH - 1].duration_ns, 3);
    assert_null(frame->scopes[GPULAP_MAX_DEPTH - 1].detail);
    assert_int_equal(gpulap_find_scope(frame, "after")->depth, 0);
    assert_logged(f, GPULAP_ERROR_DEPTH_LIMIT, "deep");
}

static void the_depth_limit_holds_across_command_buffers(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording primary = fixture_begin_frame(f);
    const struct recording secondary =
        fixture_record(f, primary.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
    nest(secondary, 200);
    unnest(secondary, 200);
    record_end(secondary);
    nest(primary, 200);
    fixture_execute(f, primary, secondary);
    unnest(primary, 200);
    const gpulap_frame *frame = fixture_finish(f, primary);
    assert_int_equal(frame->scope_count, GPULAP_MAX_DEPTH);
    assert_int_equal(frame->dropped_scopes, 400 - GPULAP_MAX_DEPTH);
    assert_logged(f, GPULAP_ERROR_DEPTH_LIMIT, "");
}

static void a_name_past_the_limit_is_cut_between_characters(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    char name[GPULAP_MAX_NAME_BYTES + 2] = {0};
    memset(name, 'n', GPULAP_MAX_NAME_BYTES);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, name, 1);
    assert_int_equal(f->log[GPULAP_ERROR_NAME_LIMIT].lines, 0);
    memcpy(&name[GPULAP_MAX_NAME_BYTES - 1], "\xc3\xa9", 3);
    record_scope(r, name, 1);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_int_equal(strlen(frame->scopes[0].name), GPULAP_MAX_NAME_BYTES);
    assert_int_equal(strlen(frame->scopes[1].name), GPULAP_MAX_NAME_BYTES - 1);
    assert_logged(f, GPULAP_ERROR_NAME_LIMIT, "nnn");
}

static void a_null_name_does_not_take_the_game_down(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    f->log[GPULAP_ERROR_INVALID_ARGUMENT].expected = true;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, NULL, 4);
    assert_int_equal(fixture_finish(f, r)->scopes[0].duration_ns, 4);
}

static void a_ring_full_of_forgotten_frames_does_not_stop_profiling(void **state) {
    struct fixture *f = *state;
    f->desc.ring_depth = 4;
    fixture_start(f);
    for (int i = 0; i < 4; i++)
        gpulap_begin_frame(f->profiler);
    assert_null(fixture_run_frame(f, 1));
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
    assert_logged(f, GPULAP_ERROR_RING_FULL, "the oldest being 1");
}

static void a_buffer_that_is_submitted_to_another_family_is_named(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_end(r);
    gpulap_submit(f->profiler, r.frame, fixture_add_queue(f, "async", MOCK_COMPUTE), 1, &r.commands);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "cannot move to \"async\"");
}

static void a_released_recorder_cannot_be_ended(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_record_reusable(f, NULL);
    record_scope(r, "work", 1);
    gpulap_release_commands(f->profiler, r.commands);
    gpulap_end_commands(r.rec);
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "has ended already");
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
}

static void end_twice(struct fixture *f, const char *name) {
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, name, 2);
    GPULAP_END(r.rec);
    fixture_finish(f, r);
}

static void a_second_mistake_is_logged_however_often_the_first_was(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    for (int i = 0; i < 150; i++)
        end_twice(f, "cascade 1");
    assert_int_equal(f->log[GPULAP_ERROR_EXTRA_END].lines, 5);
    f->log[GPULAP_ERROR_EXTRA_END].lines = 0;
    end_twice(f, "cascade 2");
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "cascade 2");
    assert_int_equal(f->log[GPULAP_ERROR_EXTRA_END].occurrences, 1);
}

static void frame_ids_and_changing_names_do_not_flood_the_log(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 1; i <= 2000; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "chunk %d", i);
        end_twice(f, name);
        gpulap_retire_frame(profiler, (gpulap_frame_id)i);
    }
    assert_logged(f, GPULAP_ERROR_STALE_FRAME, "frame 1 ");
    assert_int_equal(f->log[GPULAP_ERROR_STALE_FRAME].lines, 6);
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "chunk 1");
    assert_in_range(f->log[GPULAP_ERROR_EXTRA_END].lines, 16, 22);
}

struct heard {
    unsigned events;
    int64_t count;
    char text[256];
};

static void hear_diagnostics(void *user, const gpulap_event *events, size_t count) {
    struct heard *heard = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind != GPULAP_EVENT_DIAGNOSTIC)
            continue;
        heard->events++;
        heard->count = event->as.value;
        (void)snprintf(heard->text, sizeof heard->text, "%s: %s", event->site->category, event->name);
    }
}

static void sinks_get_each_message_with_its_count_even_if_they_come_late(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    struct heard early = {0}, late = {0};
    gpulap_add_sink(profiler, &(gpulap_sink){.user = &early, .events = hear_diagnostics}, NULL);
    end_twice(f, "bloom");
    assert_int_equal(early.count, 1);
    for (int i = 1; i < 150; i++)
        end_twice(f, "bloom");
    gpulap_add_sink(profiler, &(gpulap_sink){.user = &late, .events = hear_diagnostics}, NULL);
    assert_int_equal(late.events, 1);
    fixture_stop(f);
    assert_in_range(early.events, 2, 10);
    assert_int_equal(early.count, 150);
    assert_int_equal(late.count, 150);
    assert_string_equal(late.text,
                        "extra end: GPULAP_END or GPULAP_NEXT with no scope to end, after the scope \"bloom\"");
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "bloom");
}

static void a_secondary_that_ran_unannounced_is_named(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording primary = fixture_begin_frame(f);
    const gpulap_commands_options options = {.flags = GPULAP_COMMANDS_SECONDARY};
    const struct recording unused = fixture_record(f, primary.frame, &options);
    const struct recording secondary = fixture_record(f, primary.frame, &options);
    record_scope(unused, "culled", 2);
    record_end(unused);
    record_scope(secondary, "particles", 2);
    record_end(secondary);
    GPULAP_BEGIN(primary.rec, "simulation");
    mock_execute(primary.commands, 1, &secondary.commands);
    GPULAP_END(primary.rec);
    fixture_finish(f, primary);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "\"particles\" ran without gpulap_execute_commands");
    assert_int_equal(f->log[GPULAP_ERROR_INVALID_ARGUMENT].lines, 1);
}

static void a_scope_on_an_ended_recorder_adds_no_command(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_end(r);
    GPULAP_BEGIN(r.rec, "too late");
    assert_int_equal(mock_recorded(r.commands).commands, 0);
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "\"too late\"");
    assert_next_frame_is_unharmed(f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_bad_desc_is_refused_by_the_name_of_its_field),
        FIXTURE_TEST(a_feature_that_the_device_did_not_enable_is_named),
        FIXTURE_TEST(a_null_profiler_and_recorder_do_nothing),
        FIXTURE_TEST(a_scope_left_open_is_named_and_keeps_its_children),
        FIXTURE_TEST(a_recorder_left_open_is_reported),
        FIXTURE_TEST(an_extra_end_is_reported_without_flooding_the_log),
        FIXTURE_TEST(next_with_nothing_open_still_begins_its_scope),
        FIXTURE_TEST(a_stale_frame_id_is_named_and_touches_no_other_frame),
        FIXTURE_TEST(recording_into_an_ended_frame_is_refused),
        FIXTURE_TEST(frames_that_are_never_retired_are_named_and_block_nothing),
        FIXTURE_TEST(a_queue_that_was_refused_leaves_its_work_alone),
        FIXTURE_TEST(queues_past_the_limit_are_refused),
        FIXTURE_TEST(scopes_past_a_million_are_dropped_and_counted),
        FIXTURE_TEST(scopes_past_the_depth_limit_are_dropped_and_ends_still_match),
        FIXTURE_TEST(the_depth_limit_holds_across_command_buffers),
        FIXTURE_TEST(a_name_past_the_limit_is_cut_between_characters),
        FIXTURE_TEST(a_null_name_does_not_take_the_game_down),
        FIXTURE_TEST(a_ring_full_of_forgotten_frames_does_not_stop_profiling),
        FIXTURE_TEST(a_buffer_that_is_submitted_to_another_family_is_named),
        FIXTURE_TEST(a_released_recorder_cannot_be_ended),
        FIXTURE_TEST(a_second_mistake_is_logged_however_often_the_first_was),
        FIXTURE_TEST(frame_ids_and_changing_names_do_not_flood_the_log),
        FIXTURE_TEST(sinks_get_each_message_with_its_count_even_if_they_come_late),
        FIXTURE_TEST(a_secondary_that_ran_unannounced_is_named),
        FIXTURE_TEST(a_scope_on_an_ended_recorder_adds_no_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
