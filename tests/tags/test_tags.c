/* gpulap_set_tag: which frames a tag applies to, in the explicit way and the automatic, and whom it reaches. */
#include "capture/decoder.h"
#include "sinks/chunk_queue.h"
#include "track/app.h"

#include <gpulap/capture.h>
#include <gpulap/flight_recorder.h>
#include <gpulap/tags.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Notes each tag as "key=value@frame", and fails if one comes after a frame or a mark that has it. */
struct heard {
    char text[8192];
    size_t count;
    int64_t newest_id;
    bool is_late;
};

static void hear_frame(void *user, const gpulap_frame *frame) {
    struct heard *heard = user;
    if (!frame->is_side_work)
        heard->newest_id = GPULAP_MAX(heard->newest_id, (int64_t)frame->id);
}

static void hear_events(void *user, const gpulap_event *events, size_t count) {
    struct heard *heard = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        const size_t length = strlen(heard->text);
        if (event->kind == GPULAP_EVENT_FRAME_MARK)
            heard->newest_id = GPULAP_MAX(heard->newest_id, event->as.value);
        if (event->kind != GPULAP_EVENT_TAG)
            continue;
        heard->count++;
        heard->is_late |= event->as.value <= heard->newest_id;
        (void)snprintf(heard->text + length, sizeof heard->text - length, "%s=%s@%" PRId64 " ", event->name,
                       event->site->category, event->as.value);
    }
}

static gpulap_sink hearing(struct heard *heard) {
    return (gpulap_sink){.user = heard, .frame = hear_frame, .events = hear_events};
}

static void listen_to(gpulap_profiler *profiler, struct heard *heard) {
    const gpulap_sink sink = hearing(heard);
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
}

#define THREE_FRAMES "build=7@1 fog=on@1 fog=off@2 fog=@3 "

static void explicit_tag_applies_to_the_frame_under_way_or_else_the_next(void **state) {
    struct fixture *f = *state;
    struct heard heard = {0};
    gpulap_profiler *profiler = fixture_start(f);
    listen_to(profiler, &heard);
    gpulap_set_tag(profiler, "build", "7");
    const gpulap_frame_id first = gpulap_begin_frame(profiler);
    gpulap_set_tag(profiler, "fog", "on");
    gpulap_end_frame(profiler, first);
    gpulap_set_tag(profiler, "fog", "off");
    const gpulap_frame_id second = gpulap_begin_frame(profiler), third = gpulap_begin_frame(profiler);
    gpulap_retire_frame(profiler, gpulap_begin_side_work(profiler));
    gpulap_set_tag(profiler, "fog", NULL); /* while the second is still open */
    gpulap_end_frame(profiler, second);
    gpulap_retire_frame(profiler, third);
    gpulap_retire_frame(profiler, first);
    gpulap_retire_frame(profiler, second);
    gpulap_set_tag(profiler, "after", "all");
    fixture_stop(f);
    assert_string_equal(heard.text, THREE_FRAMES "after=all@4 ");
    assert_false(heard.is_late);
}

static void automatic_tag_applies_to_the_same_frames(void **state) {
    struct app *app = *state;
    struct heard heard = {0};
    app_start(app);
    gpulap_profiler *profiler = app->f->profiler;
    listen_to(profiler, &heard);
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    MUST(app_present(app, 1, &swapchain));
    gpulap_set_tag(profiler, "build", "7");
    for (int frame = 1; frame <= 3; frame++) {
        const VkCommandBuffer commands = app_record_scope(app, "work", 10);
        app_submit(app, 1, &commands, VK_NULL_HANDLE);
        if (frame != 2)
            gpulap_set_tag(profiler, "fog", frame == 1 ? "on" : "");
        MUST(app_present(app, 1, &swapchain));
        if (frame == 1)
            gpulap_set_tag(profiler, "fog", "off");
    }
    app_wait_idle(app);
    app_stop(app);
    assert_string_equal(heard.text, THREE_FRAMES);
    assert_int_equal(heard.newest_id, 3);
    assert_false(heard.is_late);
}

static void late_sink_gets_the_tags_in_force_and_an_unchanged_one_records_nothing(void **state) {
    struct fixture *f = *state;
    struct heard heard = {0};
    gpulap_profiler *profiler = fixture_start(f);
    gpulap_set_tag(profiler, " build ", "abc\n");
    gpulap_set_tag(profiler, "level", "docks");
    fixture_run_frame(f, 1);
    gpulap_set_tag(profiler, "level", "roof");
    listen_to(profiler, &heard);
    const uint64_t allocations = f->allocations;
    gpulap_set_tag(profiler, "level", "roof");
    gpulap_set_tag(profiler, "never set", NULL);
    assert_int_equal(f->allocations, allocations);
    fixture_stop(f);
    assert_string_equal(heard.text, "build=abc@1 level=roof@2 ");
}

static void bad_keys_are_refused_and_long_values_cut(void **state) {
    struct fixture *f = *state;
    struct heard heard = {0};
    gpulap_profiler *profiler = fixture_start(f);
    listen_to(profiler, &heard);
    char text[2 * GPULAP_MAX_NAME_BYTES] = "";
    memset(text, 'k', GPULAP_MAX_TAG_KEY_BYTES + 1);
    const char *const keys[] = {NULL, "", " ", "a=b", "a\nb", text};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_int_equal(gpulap_set_tag(profiler, keys[i], "1"), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "a key of 1 to 128 bytes");
    assert_int_equal(heard.count, 0);

    memset(text, 'v', GPULAP_MAX_NAME_BYTES - 1);
    memcpy(text + GPULAP_MAX_NAME_BYTES - 1, "\xc3\xa9", 3);
    assert_int_equal(gpulap_set_tag(profiler, "k", text), GPULAP_OK);
    assert_logged(f, GPULAP_ERROR_NAME_LIMIT, "\"k\"");
    assert_string_equal(heard.text + strlen("k=") + GPULAP_MAX_NAME_BYTES - 2, "v@1 ");

    for (int i = 1; i <= GPULAP_MAX_TAGS; i++) {
        (void)snprintf(text, sizeof text, "%d", i);
        assert_int_equal(gpulap_set_tag(profiler, text, "1") == GPULAP_OK, i < GPULAP_MAX_TAGS);
    }
    assert_int_equal(gpulap_set_tag(profiler, "k", "again"), GPULAP_OK);
    assert_int_equal(gpulap_set_tag(NULL, "k", "again"), GPULAP_OK);
    fixture_stop(f);
}

struct setter {
    gpulap_profiler *profiler;
    char key[2];
};

static void set_many(void *argument) {
    const struct setter *setter = argument;
    for (int i = 0; i < 2000; i++)
        gpulap_set_tag(setter->profiler, setter->key, i % 2 ? "a" : "b");
}

static void tags_from_other_threads_never_come_after_their_frames(void **state) {
    struct fixture *f = *state;
    struct heard heard = {0};
    gpulap_profiler *profiler = fixture_start(f);
    listen_to(profiler, &heard);
    struct setter setters[] = {{profiler, "x"}, {profiler, "y"}};
    struct test_thread threads[2];
    for (size_t i = 0; i < 2; i++)
        test_thread_start(&threads[i], set_many, &setters[i]);
    for (int frame = 0; frame < 300; frame++)
        fixture_run_frame(f, 1);
    for (size_t i = 0; i < 2; i++)
        test_thread_join(&threads[i]);
    fixture_stop(f);
    assert_int_equal(heard.count, 4000);
    assert_false(heard.is_late);
}

static void dump_has_the_tags_that_left_its_window(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    gpulap_profiler *profiler = fixture_start(f);
    gpulap_flight_recorder *recorder;
    (void)remove("tagged-1.gpulap");
    const gpulap_flight_desc desc = {.path = "tagged.gpulap", .window_ns = 200000000, .memory_bytes = 256 << 20};
    assert_int_equal(gpulap_add_flight_recorder(profiler, &desc, &recorder), GPULAP_OK);
    gpulap_set_tag(profiler, "build", "7");
    for (int frame = 1; frame <= 2000; frame++) {
        mock_sleep(1000000);
        gpulap_set_tag(profiler, "fog", frame % 2 ? "on" : "off");
        fixture_run_frame(f, 1);
        if (frame % 100 == 0) /* the mock's clock would outrun the thread that trims the window */
            assert_int_equal(gpulap_flush(profiler), GPULAP_OK);
    }
    gpulap_request_dump(recorder);
    fixture_stop(f);
    struct heard heard = {0};
    const gpulap_sink sink = hearing(&heard);
    assert_int_equal(gpulap_replay("tagged-1.gpulap", &sink, NULL), GPULAP_OK);
    assert_memory_equal(heard.text, "build=7@1 fog=", strlen("build=7@1 fog="));
    assert_int_equal(heard.newest_id, 2000);
    assert_false(heard.is_late);
}

/* Frames that retire after the loss need the changes before the last one too. */
static void tags_that_a_full_queue_skipped_follow_it_in_order(void **state) {
    (void)state;
    struct host host;
    gpulap_host_init(&host, NULL);
    struct chunk_queue chunks = {.host = &host, .chunk_bytes = 4096, .limit_bytes = 0, .path = "full"};
    gpulap_chunks_init(&chunks);
    gpulap_chunks_start(&chunks, &(gpulap_timeline_info){.process_name = "", .device_name = ""});
    for (int64_t frame = 0; frame <= 100; frame++) {
        const gpulap_site site = {"", frame % 2 ? "on" : "off", "", 0, 0};
        const gpulap_event event = {frame, frame ? "fog" : "rain", &site, {frame + 1}, .kind = GPULAP_EVENT_TAG};
        gpulap_chunks_events(&chunks, &event, 1);
    }
    chunks.limit_bytes = 1 << 20;
    gpulap_lock(&chunks.mutex);
    gpulap_chunks_seal(&chunks);
    gpulap_unlock(&chunks.mutex);
    struct heard heard = {0};
    const gpulap_sink sink = hearing(&heard);
    struct decoder decoder = {.host = &host};
    for (const struct record_chunk *chunk = chunks.first; chunk; chunk = chunk->next)
        assert_int_equal(gpulap_decode(&decoder, chunk->records.items, chunk->records.count, &sink), GPULAP_OK);
    assert_int_equal(heard.count, 33);
    assert_memory_equal(heard.text, "rain=off@1 fog=on@70 fog=off@71 ", strlen("rain=off@1 fog=on@70 fog=off@71 "));
    assert_non_null(strstr(heard.text, "fog=on@100 fog=off@101 "));
    gpulap_decoder_free(&decoder);
    gpulap_chunks_destroy(&chunks);
    gpulap_messages_free(&host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(explicit_tag_applies_to_the_frame_under_way_or_else_the_next),
        APP_TEST(automatic_tag_applies_to_the_same_frames),
        FIXTURE_TEST(late_sink_gets_the_tags_in_force_and_an_unchanged_one_records_nothing),
        FIXTURE_TEST(bad_keys_are_refused_and_long_values_cut),
        FIXTURE_TEST(tags_from_other_threads_never_come_after_their_frames),
        FIXTURE_TEST(dump_has_the_tags_that_left_its_window),
        cmocka_unit_test(tags_that_a_full_queue_skipped_follow_it_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
