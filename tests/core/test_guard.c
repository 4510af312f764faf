/* The C++ guard. */
#include "mock/fixture.h"

void record_with_guards(gpulap_recorder *rec, VkCommandBuffer commands);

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

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_guard_ends_its_scope_however_its_block_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
