/* The fixture of the layer's tests: a Vulkan program that knows nothing of gpulap, with the layer on top of the
 * validation layer. Each test has a folder of its own, and fails if validation says anything. */
#ifndef TESTS_LAYER_RIG_H
#define TESTS_LAYER_RIG_H

#include "capture.h"
#include "common/workload.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>

#define OUTPUT "out.gpulap"

extern struct gpu gpu;
extern struct gpu_pipeline workload;
extern bool validates;

int enter_folder(void **state);
int leave_folder(void **state);
void run_layer_test(void **state);
struct layer_test {
    void (*run)(void);
};
#define LAYER_TEST(function) \
    { #function, run_layer_test, enter_folder, leave_folder, (&(struct layer_test){function}) }

/* The number of failures. */
int run_scope_tests(void);
int run_pass_tests(void);
int run_frame_tests(void);
int run_file_tests(void);
int run_device_tests(void);
int run_random_tests(void);
int run_window_tests(void);
int run_poll_tests(void);

/* What this program does when run_child starts it. */
int child_main(const char *role);
pid_t run_child(char *role);

/* Two of its roles. */
int run_without_presenting(void);
int make_mistakes(void);

void open_device(void);
void open_device_with(struct gpu_options options);
void close_device(void);

/* Closes the device and reads OUTPUT. */
const struct capture *finish(void);

/* The same, and asserts the tree of each frame. */
#define EXPECT_FRAMES(...) expect_frames((const char *const[]){__VA_ARGS__, NULL})
const struct capture *expect_frames(const char *const *trees);

/* What the layer has printed since the test began. */
const char *printed(void);

/* ---- Recording ---- */

/* Each makes a buffer and begins it. */
VkCommandBuffer begin_primary(VkCommandBufferUsageFlags usage);
VkCommandBuffer begin_secondary(const VkCommandBufferInheritanceInfo *pass /* or null */);
VkCommandBuffer end(VkCommandBuffer commands);

void begin_label(VkCommandBuffer commands, const char *name);
void end_label(VkCommandBuffer commands);
void set_name(VkObjectType type, uint64_t handle, const char *name);

/* A small dispatch, and a label around one. */
void work(VkCommandBuffer commands);
void labelled_work(VkCommandBuffer commands, const char *name);

/* A finished primary with one label. */
VkCommandBuffer record_labelled(const char *name, VkCommandBufferUsageFlags usage);

/* Submits finished buffers in one batch, and waits for them. */
#define RUN(...) run((const VkCommandBuffer[]){__VA_ARGS__, NULL})
void run(const VkCommandBuffer *commands);

/* A timeline semaphore, and a submit that waits until it reaches `wait`, and then sets it to `signal`. */
VkSemaphore create_timeline(void);
void submit_between(VkCommandBuffer commands, VkSemaphore timeline, uint64_t wait, uint64_t signal);

/* Sets it to 1 from the host. */
void release(VkSemaphore timeline);

#endif
