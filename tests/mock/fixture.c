/* The fixture's lifetime, allocator and log, and the engine's usual steps. */
#include "mock/fixture.h"

#include "mock/frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

union allocation_header {
    size_t size_bytes;
    max_align_t alignment;
};

/* Counts with relaxed atomics, so that it orders no threads and hides no race. */
static void *allocate_counted(void *user, size_t size_bytes) {
    struct fixture *fixture = user;
    const uint64_t number = atomic_fetch_add_explicit(&fixture->allocations, 1, memory_order_relaxed) + 1;
    const uint64_t first = fixture->first_failing_allocation;
    if (number >= first && number - first < fixture->failing_allocation_count)
        return NULL;
    union allocation_header *header = malloc(sizeof *header + size_bytes);
    if (!header)
        abort();
    header->size_bytes = size_bytes;
    atomic_fetch_add_explicit(&fixture->live_bytes, size_bytes, memory_order_relaxed);
    return memset(header + 1, 0xcd, size_bytes);
}

static void free_counted(void *user, void *memory) {
    struct fixture *fixture = user;
    union allocation_header *header = (union allocation_header *)memory - 1;
    atomic_fetch_sub_explicit(&fixture->live_bytes, header->size_bytes, memory_order_relaxed);
    free(header);
}

static void capture_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    if (diagnostic->code >= MAX_RESULT_CODES)
        abort();
    struct logged *logged = &((struct fixture *)user)->log[diagnostic->code];
    logged->occurrences = diagnostic->count;
    if (logged->lines++ == 0) {
        logged->severity = diagnostic->severity;
        (void)snprintf(logged->message, sizeof logged->message, "%s", diagnostic->message);
    }
}

bool fixture_logged(struct fixture *fixture, gpulap_result code, const char *words) {
    struct logged *logged = &fixture->log[code];
    logged->expected = true;
    if (logged->lines && strstr(logged->message, words))
        return true;
    print_error("expected \"%s\" in a diagnostic \"%s\", got \"%s\"\n", words, gpulap_result_name(code),
                logged->message);
    return false;
}

struct fixture *fixture_open(void) {
    struct fixture *fixture = calloc(1, sizeof *fixture);
    if (!fixture)
        abort();
    fixture->config = mock_default_config();
    fixture->frames_mutex = TEST_MUTEX_INITIALIZER;
    fixture->desc.host =
        (gpulap_host){.allocate = allocate_counted, .free = free_counted, .log = capture_diagnostic, .user = fixture};
    return fixture;
}

void fixture_create_device(struct fixture *fixture) {
    fixture->mock = mock_create(&fixture->config);
    mock_describe(fixture->mock, &fixture->desc);
}

gpulap_result fixture_try_start(struct fixture *fixture) {
    if (!fixture->mock)
        fixture_create_device(fixture);
    fixture->mock_queues[0] = fixture->desc.queue_family;
    const gpulap_result result = gpulap_create(&fixture->desc, &fixture->profiler);
    if (result != GPULAP_OK)
        return result;
    return gpulap_add_sink(fixture->profiler, &(gpulap_sink){.user = fixture, .frame = fixture_keep_frame}, NULL);
}

gpulap_profiler *fixture_start(struct fixture *fixture) {
    assert_int_equal(fixture_try_start(fixture), GPULAP_OK);
    return fixture->profiler;
}

void fixture_stop(struct fixture *fixture) {
    if (fixture->mock)
        mock_run(fixture->mock);
    gpulap_destroy(fixture->profiler);
    fixture->profiler = NULL;
}

bool fixture_close(struct fixture *fixture) {
    fixture_stop(fixture);
    bool well = !fixture->mock || mock_destroy(fixture->mock) == 0;
    if (fixture->live_bytes) {
        print_error("%" PRIu64 " bytes of host memory leaked\n", (uint64_t)fixture->live_bytes);
        well = false;
    }
    for (int code = 0; code < MAX_RESULT_CODES; code++)
        if (fixture->log[code].lines && !fixture->log[code].expected) {
            print_error("unexpected diagnostic \"%s\": %s\n", gpulap_result_name((gpulap_result)code),
                        fixture->log[code].message);
            well = false;
        }
    fixture_free_frames(fixture);
    array_free(&fixture->frames);
    array_free(&fixture->text);
    free(fixture);
    return well;
}

int fixture_setup(void **state) {
    *state = fixture_open();
    return 0;
}

int fixture_teardown(void **state) {
    return fixture_close(*state) ? 0 : -1;
}

gpulap_queue fixture_add_queue(struct fixture *fixture, const char *name, uint32_t mock_queue) {
    gpulap_queue queue = 0;
    assert_int_equal(gpulap_add_queue(fixture->profiler, name, mock_queue % MOCK_FAMILY_COUNT, &queue), GPULAP_OK);
    fixture->mock_queues[queue] = mock_queue;
    return queue;
}

static struct recording begin_buffer(struct fixture *fixture, const gpulap_commands_options *given) {
    const gpulap_commands_options options = given ? *given : (gpulap_commands_options){0};
    const bool is_secondary =
        options.flags & GPULAP_COMMANDS_SECONDARY || options.usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    const VkCommandBuffer commands = mock_allocate(
        fixture->mock, fixture->mock_queues[options.queue] % MOCK_FAMILY_COUNT,
        (is_secondary ? MOCK_SECONDARY : 0) | (options.flags & GPULAP_COMMANDS_UNTIMED ? MOCK_PROTECTED : 0));
    mock_begin(commands, options.usage, options.view_mask);
    return (struct recording){.commands = commands, .queue = options.queue};
}

struct recording fixture_record(struct fixture *fixture, gpulap_frame_id frame,
                                const gpulap_commands_options *options) {
    struct recording recording = begin_buffer(fixture, options);
    recording.frame = frame;
    recording.rec = gpulap_begin_commands(fixture->profiler, frame, recording.commands, options);
    return recording;
}

struct recording fixture_record_reusable(struct fixture *fixture, const gpulap_commands_options *options) {
    struct recording recording = begin_buffer(fixture, options);
    recording.rec = gpulap_begin_reusable(fixture->profiler, recording.commands, options);
    return recording;
}

struct recording fixture_begin_frame(struct fixture *fixture) {
    return fixture_record(fixture, gpulap_begin_frame(fixture->profiler), NULL);
}

void record_scope(struct recording recording, const char *name, uint64_t ticks) {
    gpulap_begin_named(recording.rec, name);
    mock_work(recording.commands, ticks);
    GPULAP_END(recording.rec);
}

void record_begin_pass(struct recording recording, uint32_t view_mask, VkRenderingFlags flags) {
    gpulap_begin_pass(recording.rec, view_mask, flags);
    mock_begin_pass(recording.commands, view_mask, flags);
}

void record_end_pass(struct recording recording) {
    gpulap_end_pass(recording.rec);
    mock_end_pass(recording.commands);
}

void record_end(struct recording recording) {
    gpulap_end_commands(recording.rec);
    mock_end(recording.commands);
}

void fixture_execute(struct fixture *fixture, struct recording primary, struct recording secondary) {
    gpulap_execute_commands(fixture->profiler, primary.rec, 1, &secondary.commands);
    mock_execute(primary.commands, 1, &secondary.commands);
}

void fixture_submit(struct fixture *fixture, struct recording recording) {
    gpulap_submit(fixture->profiler, recording.frame, recording.queue, 1, &recording.commands);
    mock_submit(fixture->mock, fixture->mock_queues[recording.queue], 1, &recording.commands);
}

void fixture_flush(struct fixture *fixture, struct recording recording) {
    gpulap_resolve(recording.rec);
    record_end(recording);
    fixture_submit(fixture, recording);
}

const gpulap_frame *fixture_retire(struct fixture *fixture, gpulap_frame_id frame) {
    gpulap_end_frame(fixture->profiler, frame);
    mock_run(fixture->mock);
    gpulap_retire_frame(fixture->profiler, frame);
    return fixture_frame(fixture, frame);
}

const gpulap_frame *fixture_finish(struct fixture *fixture, struct recording recording) {
    fixture_flush(fixture, recording);
    const gpulap_frame *frame = fixture_retire(fixture, recording.frame);
    mock_free(recording.commands);
    return frame;
}

const gpulap_frame *fixture_run_frame(struct fixture *fixture, uint32_t scope_count) {
    const struct recording recording = fixture_begin_frame(fixture);
    for (uint32_t i = 0; i < scope_count; i++) {
        GPULAP_BEGIN(recording.rec, "work");
        mock_work(recording.commands, 10);
        GPULAP_END(recording.rec);
    }
    return fixture_finish(fixture, recording);
}
