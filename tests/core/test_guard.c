/* The C++ guard. */
#include "mock/fixture.h"

void record_with_guards(gpulap_recorder *rec, VkCommandBuffer commands);
void end_commands_inside_a_guard(gpulap_recorder *rec, void (*meanwhile)(void *user), void *user);

static void a_guard_ends_its_scope_however_its_block_is_left(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_with_guards(r.rec, r.commands);
    record_with_guards(NULL, r.commands);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_tree(f, frame, "outer=17(lamp 1=2 lamp 2=2 throws=3)");
    assert_string_equal(frame->scopes[3].site->category, "faults");
}

struct other_buffer {
    struct fixture *fixture;
    struct recording recording;
};

static void begin_other_buffer(void *user) {
    struct other_buffer *other = user;
    other->recording = fixture_record(other->fixture, other->recording.frame, NULL);
    GPULAP_BEGIN(other->recording.rec, "other");
}

static void a_guard_that_outlives_its_recorder_leaves_other_buffers_alone(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    fixture_start(f);
    uint64_t live_bytes = 0;
    for (int i = 0; i < 200; i++) {
        const struct recording r = fixture_begin_frame(f);
        struct other_buffer other = {f, r};
        end_commands_inside_a_guard(r.rec, begin_other_buffer, &other);
        assert_int_equal(mock_recorded(other.recording.commands).stamps, 1);
        mock_end(r.commands);
        fixture_submit(f, r);
        mock_work(other.recording.commands, 5);
        GPULAP_END(other.recording.rec);
        assert_tree(f, fixture_finish(f, other.recording), "whole buffer:left open other=5");
        live_bytes = i == 10 ? f->live_bytes : live_bytes;
    }
    assert_int_equal(f->live_bytes, live_bytes);
    assert_logged(f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "\"whole buffer\" at ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_guard_ends_its_scope_however_its_block_is_left),
        FIXTURE_TEST(a_guard_that_outlives_its_recorder_leaves_other_buffers_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
