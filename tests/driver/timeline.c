/* Whether the numbers are true: against the amount of work, between queues, and against the host's clock. These print
 * what they measure. Some can be judged only on hardware. */
#include "rig.h"

#include "support/basics.h"

#include <stdio.h>
#include <stdlib.h>

static bool on_hardware(void) {
    return rig.gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* ---- Work against time ---- */

#define SAMPLES 21

static void record_doubling_work(void) {
    const struct commands c = begin_primary(0);
    for (uint32_t factor = 1; factor <= 4; factor *= 2) {
        GPULAP_BEGIN(c.rec, "work");
        workload_run(c.handle, &rig.workload, on_hardware() ? 4096 : 2, factor * 16000);
        GPULAP_END(c.rec);
    }
    submit_last(c);
}

static int compare_ratios(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double ratios[SAMPLES]) {
    qsort(ratios, SAMPLES, sizeof *ratios, compare_ratios);
    return ratios[SAMPLES / 2];
}

static void time_grows_in_proportion_to_work(void) {
    const gpulap_frame *frame = expect_tree(record_doubling_work, "work work work");
    double twice[SAMPLES], four_times[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        frame = run_frame(record_doubling_work);
        assert_tree(frame, "work work work");
        twice[i] = (double)frame->scopes[1].duration_ns / (double)frame->scopes[0].duration_ns;
        four_times[i] = (double)frame->scopes[2].duration_ns / (double)frame->scopes[0].duration_ns;
    }
    printf("measured: 1x the work takes %.1f us, 2x reads %.3fx, 4x reads %.3fx\n",
           (double)frame->scopes[0].duration_ns / 1e3, median(twice), median(four_times));
    skip_unless(on_hardware(), "a GPU, which shares its time with nothing");
    assert_float_equal(median(twice), 2, 2 * 0.05f);
    assert_float_equal(median(four_times), 4, 4 * 0.05f);
}

/* ---- Queues ---- */

#define COPY_BYTES (32u << 20)
#define LONG_RUN 20 /* dispatches or copies: some milliseconds */

/* A queue that has timestamps, with what it needs to do some work. */
struct lane {
    const char *name;
    const struct gpu_queue *queue;
    gpulap_queue index;
    VkCommandBuffer commands;
    struct gpu_pipeline workload;
    VkBuffer source, destination;
};

static struct lane lanes[3];
static uint32_t lane_count;
static VkSemaphore timeline;
static uint64_t timeline_value;

static void add_lane(const char *name, const struct gpu_queue *queue) {
    if (!queue->handle || !queue->timestamp_bits)
        return;
    struct lane *lane = &lanes[lane_count++];
    *lane = (struct lane){.name = name, .queue = queue};
    if (queue != &rig.gpu.graphics)
        assert_int_equal(gpulap_add_queue(rig.profiler, name, queue->family, &lane->index), GPULAP_OK);
    lane->commands = gpu_create_commands(&rig.gpu, queue, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    if (queue == &rig.gpu.transfer) {
        lane->source = gpu_create_buffer(&rig.gpu, COPY_BYTES, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, true).handle;
        lane->destination = gpu_create_buffer(&rig.gpu, COPY_BYTES, VK_BUFFER_USAGE_TRANSFER_DST_BIT, false).handle;
    } else {
        lane->workload = workload_create(&rig.gpu);
    }
}

static void create_lanes(void) {
    timeline = create_timeline();
    timeline_value = lane_count = 0;
    add_lane("graphics", &rig.gpu.graphics);
    add_lane("compute", &rig.gpu.compute);
    add_lane("transfer", &rig.gpu.transfer);
}

/* Records one scope around `steps` pieces of work that leave most of the GPU free. */
static void record_lane(const struct lane *lane, uint32_t steps) {
    const struct commands c = begin_with(lane->commands, (gpulap_commands_options){.queue = lane->index});
    GPULAP_BEGIN_NAMED(c.rec, lane->name);
    for (uint32_t i = 0; i < steps; i++) {
        if (lane->source) {
            vkCmdCopyBuffer(c.handle, lane->source, lane->destination, 1, &(VkBufferCopy){.size = COPY_BYTES});
            gpu_barrier(c.handle);
        } else {
            workload_run(c.handle, &lane->workload, 2, 50000);
        }
    }
    GPULAP_END(c.rec);
    resolve(c);
    end_commands(c);
    gpulap_submit(rig.profiler, rig.frame, lane->index, 1, &c.handle);
}

static void record_lanes_together(void) {
    timeline_value++;
    for (const struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
        record_lane(lane, LONG_RUN);
        submit_after(lane->queue, lane->commands, timeline, timeline_value, 0);
    }
    signal_timeline(timeline, timeline_value);
}

static void record_lanes_in_turn(void) {
    for (const struct lane *lane = lanes; lane < lanes + lane_count; lane++, timeline_value++) {
        record_lane(lane, LONG_RUN);
        submit_after(lane->queue, lane->commands, timeline, timeline_value, timeline_value + 1);
    }
}

static const gpulap_frame *run_lanes(void (*record)(void)) {
    create_lanes();
    skip_unless(lane_count > 1, "more than one queue");
    run_frame(record); /* the first use of a queue can be slow to start */
    const gpulap_frame *frame = run_frame(record);
    assert_int_equal(frame->scope_count, lane_count);
    for (uint32_t i = 0; i < lane_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        printf("measured: %s (%u valid bits) runs from %.1f to %.1f us\n", scope->name, lanes[i].queue->timestamp_bits,
               (double)(scope->begin_ns - frame->begin_ns) / 1e3, (double)(end_of(scope) - frame->begin_ns) / 1e3);
        assert_int_equal(scope->status, GPULAP_STATUS_TIMED);
        assert_int_equal(scope->queue, lanes[i].index);
        assert_int_equal(frame->queues[scope->queue].busy_ns, scope->duration_ns);
    }
    return frame;
}

static void queues_released_together_overlap(void) {
    const gpulap_frame *frame = run_lanes(record_lanes_together);
    for (uint32_t i = 0; i < lane_count; i++)
        for (uint32_t j = 0; j < lane_count; j++)
            assert_true(frame->scopes[i].begin_ns < end_of(&frame->scopes[j]));
}

static void queues_chained_by_a_semaphore_follow_each_other(void) {
    const gpulap_frame *frame = run_lanes(record_lanes_in_turn);
    for (uint32_t i = 1; i < lane_count; i++)
        assert_true(frame->scopes[i].begin_ns >= end_of(&frame->scopes[i - 1]));
}

/* ---- The host's clock ---- */

static const struct lane *current_lane;
static VkFence lane_fence;
static int64_t fence_ns;

static void record_one_lane(void) {
    record_lane(current_lane, 0);
    rig.first_submit_ns = gpulap_now_ns();
    gpu_submit(current_lane->queue, 1, &current_lane->commands, lane_fence);
    gpu_wait(&rig.gpu, lane_fence);
    fence_ns = gpulap_now_ns();
}

static void scopes_lie_between_their_submit_and_their_fence(void) {
    skip_unless(rig.gpu.features & GPULAP_FEATURE_CALIBRATED_TIMESTAMPS, "calibrated timestamps");
    create_lanes();
    lane_fence = gpu_create_fence(&rig.gpu, false);
    /* Five seconds see a 32-bit counter wrap, and the clocks drift. */
    const int64_t stop_ns = gpulap_now_ns() + (on_hardware() ? 5000000000 : 50000000);
    int64_t after_submit_ns = INT64_MAX, before_fence_ns = INT64_MAX, error_ns = 0;
    uint32_t frames = 0;
    for (; frames < lane_count || gpulap_now_ns() < stop_ns; frames++) {
        current_lane = &lanes[frames % lane_count];
        const gpulap_frame *frame = run_frame(record_one_lane);
        assert_tree(frame, current_lane->name);
        assert_true(frame->calibrated);
        assert_true(end_of(frame->scopes) <= fence_ns + frame->alignment_error_ns); /* run_frame checks the begin */
        after_submit_ns = MIN(after_submit_ns, frame->scopes->begin_ns - rig.first_submit_ns);
        before_fence_ns = MIN(before_fence_ns, fence_ns - end_of(frame->scopes));
        error_ns = MAX(error_ns, frame->alignment_error_ns);
    }
    printf("measured: %u frames on %u queues, at least %.1f us after the submit and %.1f us before the fence, with a "
           "stated error of at most %.1f us, from %llu calibrations\n",
           frames, lane_count, (double)after_submit_ns / 1e3, (double)before_fence_ns / 1e3, (double)error_ns / 1e3,
           (unsigned long long)gpulap_get_counters(rig.profiler).calibrations);
}

static void record_little_work(void) {
    const struct commands c = begin_primary(0);
    timed_work(c, "work");
    submit_last(c);
}

static void alignment_is_called_calibrated_only_with_the_extension(void) {
    const gpulap_frame *frame = expect_tree(record_little_work, "work");
    assert_int_equal(frame->calibrated, (rig.gpu.features & GPULAP_FEATURE_CALIBRATED_TIMESTAMPS) != 0);
}

int run_timeline_tests(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(time_grows_in_proportion_to_work),
        RIG_TEST(queues_released_together_overlap),
        RIG_TEST(queues_chained_by_a_semaphore_follow_each_other),
        RIG_TEST(scopes_lie_between_their_submit_and_their_fence),
        RIG_TEST(alignment_is_called_calibrated_only_with_the_extension),
    };
    return cmocka_run_group_tests_name("timeline", tests, NULL, NULL);
}
