/* What tests on the mock device share: a profiler with a counting allocator, a captured log and a sink that copies
 * frames, and short ways to play the engine. */
#ifndef TESTS_MOCK_FIXTURE_H
#define TESTS_MOCK_FIXTURE_H

#include "mock/mock.h"

#include "support/array.h"
#include "support/basics.h"
#include "support/thread.h"

#include <gpulap/commands.h>
#include <gpulap/sink.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Lists a test whose `*state` is a fresh fixture. It fails afterwards on a violation, a leak, or a diagnostic that it
 * did not assert. */
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)
int fixture_setup(void **state);
int fixture_teardown(void **state);

struct logged {
    _Atomic uint64_t lines;
    _Atomic uint64_t occurrences;
    bool expected;
    gpulap_severity severity; /* of the first line, as is the message */
    char message[GPULAP_MAX_NAME_BYTES + 512];
};

struct fixture {
    struct mock_config config; /* change these two before fixture_start */
    gpulap_desc desc;
    struct mock *mock;
    gpulap_profiler *profiler;
    uint32_t mock_queues[GPULAP_MAX_QUEUES]; /* by gpulap_queue */

    _Atomic uint64_t allocations; /* numbered from 1, refused ones too */
    _Atomic uint64_t live_bytes;
    uint64_t first_failing_allocation;
    uint64_t failing_allocation_count;

    struct logged log[MAX_RESULT_CODES];

    ARRAY(gpulap_frame *) frames; /* copies, in the order of delivery */
    bool forget_frames;           /* keep only the last */
    test_mutex frames_mutex;      /* between the sink and fixture_take_frame */
    ARRAY(char) text;
};

/* For a test that needs a fixture other than cmocka's. Closing returns whether all was well, and prints what was not.
 */
struct fixture *fixture_open(void);
bool fixture_close(struct fixture *fixture);

/* Creates the device and fills in `desc`, which a test may then spoil. fixture_start does this if nothing has. */
void fixture_create_device(struct fixture *fixture);

/* Creates the profiler and attaches the sink. The first asserts that it could. */
gpulap_profiler *fixture_start(struct fixture *fixture);
gpulap_result fixture_try_start(struct fixture *fixture);

/* Lets the GPU finish, and destroys the profiler. Frames and log stay. */
void fixture_stop(struct fixture *fixture);

gpulap_queue fixture_add_queue(struct fixture *fixture, const char *name, uint32_t mock_queue);

/* ---- Playing the engine ---- */

struct recording {
    VkCommandBuffer commands;
    gpulap_recorder *rec;
    gpulap_frame_id frame;
    gpulap_queue queue;
};

/* Allocates a command buffer that suits `options`, which may be null, and begins it and its recorder. */
struct recording fixture_record(struct fixture *fixture, gpulap_frame_id frame, const gpulap_commands_options *options);
struct recording fixture_record_reusable(struct fixture *fixture, const gpulap_commands_options *options);

/* Begins a frame, and a primary of it for queue 0. */
struct recording fixture_begin_frame(struct fixture *fixture);

/* Each of these tells gpulap and then the device. */
void record_scope(struct recording recording, const char *name, uint64_t ticks);
void record_begin_pass(struct recording recording, uint32_t view_mask, VkRenderingFlags flags);
void record_end_pass(struct recording recording);
void record_end(struct recording recording);
void fixture_execute(struct fixture *fixture, struct recording primary, struct recording secondary);
void fixture_submit(struct fixture *fixture, struct recording recording);

/* Resolves, ends and submits a recording. */
void fixture_flush(struct fixture *fixture, struct recording recording);

/* Ends a frame, lets the GPU finish and retires the frame. Returns its copy, or null if it was not delivered. */
const gpulap_frame *fixture_retire(struct fixture *fixture, gpulap_frame_id frame);

/* fixture_flush and fixture_retire, after which the command buffer is freed. */
const gpulap_frame *fixture_finish(struct fixture *fixture, struct recording recording);

/* A whole frame with this many scopes called "work", of 10 ticks each. */
const gpulap_frame *fixture_run_frame(struct fixture *fixture, uint32_t scope_count);

/* ---- Results ---- */

const gpulap_frame *fixture_frame(const struct fixture *fixture, gpulap_frame_id id);

/* Removes the frame that ended at this time, for the caller to free. Other threads may be delivering frames. */
gpulap_frame *fixture_take_frame(struct fixture *fixture, int64_t cpu_end_ns);

uint32_t count_scopes(const gpulap_frame *frame, gpulap_status status);

/* A tree as text, such as "post=30(blur=10 bloom:not executed)", with durations in ns. Valid until the next call. */
const char *fixture_tree(struct fixture *fixture, const gpulap_frame *frame);
#define assert_tree(fixture, frame, expected) assert_string_equal(fixture_tree(fixture, frame), expected)

/* Says whether the code was logged with `words` in its first message. It is expected from now on. */
bool fixture_logged(struct fixture *fixture, gpulap_result code, const char *words);
#define assert_logged(fixture, code, words) assert_true(fixture_logged(fixture, code, words))

#endif
