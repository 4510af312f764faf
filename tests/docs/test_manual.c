/* Links with the code of the 0.1.0 manual, supplies the engine that it takes for granted, and runs the parts that need
 * no device. It is built with and without GPULAP_DISABLE. */
#include <gpulap/stats.h>

#include "prelude.h" /* last, since its globals have the names of parameters in the headers */

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

VkInstance instance;
VkPhysicalDevice gpu;
VkDevice device;
VkQueue queue;
uint32_t family;
VkCommandBufferBeginInfo begin_info;
VkSubmitInfo submit_info;
bool running;
struct slot *slot;

void draw_shadows(VkCommandBuffer buffer) {
    (void)buffer;
}

void draw_light(VkCommandBuffer buffer) {
    (void)buffer;
}

void submit(struct slot *submitted) {
    (void)submitted;
}

/* The manual defines these. */
int64_t worst_frame_ns(const char *path);
const gpulap_summary *summarise_capture(const char *path);

#ifdef GPULAP_DISABLE
#define WORST_FRAME_NS GPULAP_UNKNOWN
#define HAS_SUMMARY false
#else
#define WORST_FRAME_NS 13669844 /* see sinks/version-1.txt */
#define HAS_SUMMARY true
#endif

static void the_manual_finds_the_worst_frame_of_a_capture(void **state) {
    (void)state;
    assert_int_equal(worst_frame_ns(CAPTURE), WORST_FRAME_NS);
}

static void the_manual_summarises_a_capture(void **state) {
    (void)state;
    const gpulap_summary *summary = summarise_capture(CAPTURE);
    assert_int_equal(summary && summary->order_count, HAS_SUMMARY);
    gpulap_free_summary(summary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_finds_the_worst_frame_of_a_capture),
        cmocka_unit_test(the_manual_summarises_a_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
