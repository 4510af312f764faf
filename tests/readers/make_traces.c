/* Writes one timeline as NAME.pftrace, NAME.json and a transcript, NAME.txt, for compare.js.
 * usage: make_traces NAME story|mock SEED, make_traces NAME names COUNT, or make_traces NAME capture FILE */
#include "mock/fixture.h"
#include "sinks/story.h"
#include "sinks/transcript.h"

#include <gpulap/capture.h>
#include <gpulap/sinks.h>

#include <stdlib.h>
#include <string.h>

static void record_random_scopes(struct recording recording, uint64_t *seed) {
    int depth = 0;
    for (int step = 0; step < 60 || depth; step++) {
        char name[32];
        (void)snprintf(name, sizeof name, "pass %d", (int)story_random(seed, 40));
        const uint64_t choice = step < 60 ? story_random(seed, 4) : 0;
        if (depth && choice == 0) {
            GPULAP_END(recording.rec);
            depth--;
        } else if (depth && choice == 1) {
            GPULAP_NEXT_NAMED(recording.rec, name);
        } else if (choice == 2) {
            GPULAP_BEGIN_NAMED(recording.rec, name);
            depth++;
        } else {
            mock_work(recording.commands, story_random(seed, 50000));
        }
    }
}

/* Two queues, where some command buffers are discarded. */
static bool run_mock(uint64_t seed, const gpulap_sink *sink) {
    struct fixture *fixture = fixture_open();
    fixture->forget_frames = true;
    assert_int_equal(gpulap_add_sink(fixture_start(fixture), sink, NULL), GPULAP_OK);
    const gpulap_commands_options on_compute = {.queue = fixture_add_queue(fixture, "compute", MOCK_COMPUTE)};
    for (int i = 0; i < 60; i++) {
        const struct recording graphics = fixture_begin_frame(fixture);
        const struct recording compute = fixture_record(fixture, graphics.frame, &on_compute);
        record_random_scopes(graphics, &seed);
        record_random_scopes(compute, &seed);
        if (story_random(&seed, 5))
            fixture_flush(fixture, compute);
        else
            record_end(compute);
        fixture_finish(fixture, graphics);
    }
    return fixture_close(fixture);
}

/* Enough different names make a writer start its tables afresh. */
static void emit_new_names(uint64_t count, const gpulap_sink *sink) {
    static const gpulap_site site = GPULAP_SITE("", "new", 0);
    for (uint64_t i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "name %d", (int)i);
        const gpulap_event instant = {story_info.start_ns + (int64_t)i, name, &site, .thread_id = story_info.process_id,
                                      .kind = GPULAP_EVENT_INSTANT};
        sink->events(sink->user, &instant, 1);
    }
}

static void start_all(void *sinks, const gpulap_timeline_info *info) {
    for (const gpulap_sink *sink = sinks; sink->user; sink++)
        sink->start(sink->user, info);
}

static void frame_to_all(void *sinks, const gpulap_frame *frame) {
    for (const gpulap_sink *sink = sinks; sink->user; sink++)
        sink->frame(sink->user, frame);
}

static void events_to_all(void *sinks, const gpulap_event *events, size_t count) {
    for (const gpulap_sink *sink = sinks; sink->user; sink++)
        sink->events(sink->user, events, count);
}

static bool emit_timeline(const char *kind, const char *argument, gpulap_sink sink) {
    if (strcmp(kind, "capture") == 0)
        return gpulap_replay(argument, &sink, NULL) == GPULAP_OK;
    const uint64_t number = strtoull(argument, NULL, 10);
    if (strcmp(kind, "mock") == 0)
        return run_mock(number, &sink);
    sink.start(sink.user, &story_info);
    if (strcmp(kind, "names") == 0)
        emit_new_names(number, &sink);
    else
        story_emit(&(struct story){.seed = number}, &sink, 80);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    char path[256];
    (void)snprintf(path, sizeof path, "%s.txt", argv[1]);
    FILE *transcript = fopen(path, "wb");
    gpulap_sink sinks[4] = {transcript_sink(transcript)};
    for (int i = 1; i < 3; i++) {
        (void)snprintf(path, sizeof path, "%s.%s", argv[1], i == 1 ? "pftrace" : "json");
        assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sinks[i]), GPULAP_OK);
    }
    assert_true(
        emit_timeline(argv[2], argv[3], (gpulap_sink){sinks, start_all, frame_to_all, .events = events_to_all}));
    for (int i = 1; i < 3; i++)
        assert_int_equal(sinks[i].close(sinks[i].user), GPULAP_OK);
    return fclose(transcript) != 0;
}
