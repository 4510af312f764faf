/* The fixture of the driver tests: a real device, a fresh profiler for each test, and a tiny engine around them.
 * A test fails if the validation layer says anything, or if gpulap leaks or logs a diagnostic that was not expected. */
#ifndef TESTS_DRIVER_RIG_H
#define TESTS_DRIVER_RIG_H

#include "common/workload.h"
#include "spy.h"
#include "support/basics.h"

#include <gpulap/commands.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <cmocka.h>

#define RIG_BUFFERS 9
#define RIG_TARGET_SIZE ((VkExtent2D){16, 16})

/* How results come back. The tests run once in each way. */
enum rig_mode {
    RIG_RESOLVE,
    RIG_HOST_READ,
    RIG_VULKAN_1_0,
    RIG_MODE_COUNT
};

struct rig {
    enum rig_mode mode;
    bool validate;
    struct gpu gpu;
    struct gpu_pipeline workload, cover;
    struct gpu_pass pass;

    /* Made anew for each test. */
    const struct gpu_object *mark;
    gpulap_profiler *profiler;
    VkCommandBuffer primaries[RIG_BUFFERS], secondaries[RIG_BUFFERS];
    _Atomic unsigned diagnostics[MAX_RESULT_CODES];
    _Atomic int live_allocations;

    gpulap_frame_id frame;   /* the one being recorded */
    int64_t first_submit_ns; /* in that frame */
};

extern struct rig rig;

bool rig_open(void);
bool rig_close(void);
int rig_begin_test(void **state);
int rig_end_test(void **state);

/* A test is a function without arguments, since the rig is global. */
void rig_run_test(void **state);
#define RIG_TEST(function)                                                          \
    {                                                                               \
#function, rig_run_test, rig_begin_test, rig_end_test, &(struct rig_test) { \
            function                                                                \
        }                                                                           \
    }
struct rig_test {
    void (*run)(void);
};

/* The number of failures. */
int run_loop_tests(void);
int run_shape_tests(void);
int run_pass_tests(void);
int run_timeline_tests(void);

void skip_unless(bool condition, const char *need);

/* Asserts that gpulap has logged this code, and forgives it. */
void expect_diagnostic(gpulap_result code);

/* ---- Recording ---- */

struct commands {
    VkCommandBuffer handle;
    gpulap_recorder *rec;
};

/* Each begins a buffer and its recorder. A secondary with RENDER_PASS_CONTINUE in its usage continues rig.pass. */
struct commands begin_primary(uint32_t index);
struct commands begin_with(VkCommandBuffer handle, gpulap_commands_options options);
struct commands begin_reusable(VkCommandBuffer handle, gpulap_commands_options options);
void end_commands(struct commands commands);

/* A small dispatch, and a scope around one. */
void work(struct commands commands);
void timed_work(struct commands commands, const char *name);

/* A scope around a triangle that covers rig.pass, or the pass that `pipeline` was made for. */
void timed_draw(struct commands commands, const struct gpu_pipeline *pipeline, const char *name);
struct gpu_pipeline create_cover_pipeline(const struct gpu_pass *pass, const void *next);

/* These tell gpulap, then Vulkan. */
void execute(struct commands primary, uint32_t count, const VkCommandBuffer *secondaries);
void submit(uint32_t count, const VkCommandBuffer *commands);

/* Ends and submits the frame's last buffer, with a resolve unless the mode is RIG_HOST_READ. */
void resolve(struct commands commands);
void submit_last(struct commands commands);

/* A timeline semaphore, and a submit that waits until it reaches `wait`, and then sets it to `signal` if not 0. */
VkSemaphore create_timeline(void);
void submit_after(const struct gpu_queue *queue, VkCommandBuffer commands, VkSemaphore timeline, uint64_t wait,
                  uint64_t signal);
void signal_timeline(VkSemaphore timeline, uint64_t value);

/* ---- Frames ---- */

/* Begins a frame, has `record` record and submit it, waits, and retires it. Whatever is timed must nest, keep its
 * order, and lie between the first submit and the end of the wait; so no time can be left over from another frame. */
const gpulap_frame *run_frame(void (*record)(void));

/* Vulkan 1.0 resets queries ahead of their use, so it needs a few frames to learn how many. Other modes need none. */
void warm_up(void (*record)(void));

/* Compares with a text such as "parent(child other:not executed) sibling". A bare name is a timed scope. */
void assert_tree(const gpulap_frame *frame, const char *expected);

/* Warms up, and then asserts the tree of enough frames for queries to be reused. Returns the last. */
const gpulap_frame *expect_tree(void (*record)(void), const char *expected);

/* Asserts that the scope exists. */
const gpulap_scope *scope_named(const gpulap_frame *frame, const char *name);

static inline int64_t end_of(const gpulap_scope *scope) {
    return scope->begin_ns + scope->duration_ns;
}

#endif
