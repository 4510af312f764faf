/* Proves that the mock device catches each rule that it claims to, and lets the valid neighbour of each pass. */
#include "mock/fixture.h"

#include <stdlib.h>

#define POOL_SIZE 16
#define BUFFER_BYTES 256
#define WIDE VK_QUERY_RESULT_64_BIT
#define WAIT (WIDE | VK_QUERY_RESULT_WAIT_BIT)
#define COMPUTE_COUNTER VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT
#define VERTEX_COUNTER VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT

/* A device with a reset pool of each kind, a mapped buffer, and a graphics primary that is recording. */
static struct {
    struct mock *mock;
    gpulap_desc handles;
    VkQueryPool stamps, statistics;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t *mapped;
    VkCommandBuffer commands;
    uint64_t results[2 * POOL_SIZE];
} the;

#define VK(name) ((PFN_vk##name)mock_get_instance_proc_addr(the.handles.instance, "vk" #name))
#define DEVICE the.handles.device

/* All before the statement was valid, and it breaks this rule. */
#define assert_breaks(rule, statement)                            \
    do {                                                          \
        assert_string_equal(mock_take_violation(the.mock), "");   \
        statement;                                                \
        assert_string_equal(mock_take_violation(the.mock), rule); \
    } while (0)

static VkQueryPool create_pool(VkQueryType type, uint32_t count, VkQueryPipelineStatisticFlags statistics) {
    const VkQueryPoolCreateInfo info = {.queryType = type, .queryCount = count, .pipelineStatistics = statistics};
    VkQueryPool pool;
    return VK(CreateQueryPool)(DEVICE, &info, NULL, &pool) == VK_SUCCESS ? pool : VK_NULL_HANDLE;
}

static VkQueryPool create_stamps(uint32_t count) {
    return create_pool(VK_QUERY_TYPE_TIMESTAMP, count, 0);
}

static VkBuffer create_buffer(VkBufferUsageFlags usage) {
    VkBuffer buffer;
    VK(CreateBuffer)(DEVICE, &(VkBufferCreateInfo){.size = BUFFER_BYTES, .usage = usage}, NULL, &buffer);
    return buffer;
}

static VkDeviceMemory allocate(uint32_t type) {
    const VkMemoryAllocateInfo info = {.allocationSize = 2 * BUFFER_BYTES, .memoryTypeIndex = type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VK(AllocateMemory)(DEVICE, &info, NULL, &memory);
    return memory;
}

static void begin(uint32_t family, uint32_t flags) {
    the.commands = mock_allocate(the.mock, family, flags);
    mock_begin(the.commands, 0, 0);
}

static int create_device(void **state) {
    (void)state;
    struct mock_config config = mock_default_config();
    config.features |= GPULAP_FEATURE_DEBUG_UTILS | GPULAP_FEATURE_PIPELINE_STATISTICS;
    config.quiet = true;
    the.mock = mock_create(&config);
    mock_describe(the.mock, &the.handles);
    the.stamps = create_stamps(POOL_SIZE);
    the.statistics = create_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS, POOL_SIZE, VERTEX_COUNTER | COMPUTE_COUNTER);
    VK(ResetQueryPool)(DEVICE, the.stamps, 0, POOL_SIZE);
    VK(ResetQueryPool)(DEVICE, the.statistics, 0, POOL_SIZE);
    the.buffer = create_buffer(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    the.memory = allocate(3);
    VK(BindBufferMemory)(DEVICE, the.buffer, the.memory, 0);
    VK(MapMemory)(DEVICE, the.memory, 0, VK_WHOLE_SIZE, 0, (void **)&the.mapped);
    begin(MOCK_GRAPHICS, 0);
    return 0;
}

static int destroy_device(void **state) {
    (void)state;
    const bool valid = !*mock_take_violation(the.mock);
    mock_destroy(the.mock);
    return valid ? 0 : -1;
}

static void stamp_at(VkPipelineStageFlags stage, uint32_t query) {
    VK(CmdWriteTimestamp)(the.commands, (VkPipelineStageFlagBits)stage, the.stamps, query);
}

static void stamp(uint32_t query) {
    stamp_at(VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query);
}

static void reset(uint32_t first, uint32_t count) {
    VK(CmdResetQueryPool)(the.commands, the.stamps, first, count);
}

static void copy_to(VkBuffer buffer, uint64_t offset, uint32_t count, VkQueryResultFlags flags) {
    VK(CmdCopyQueryPoolResults)(the.commands, the.stamps, 0, count, buffer, offset, 8, flags);
}

static void copy(uint32_t count, VkQueryResultFlags flags) {
    copy_to(the.buffer, 0, count, flags);
}

static void barrier(VkPipelineStageFlags to, uint64_t size) {
    const VkBufferMemoryBarrier range = {.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
                                         .buffer = the.buffer,
                                         .size = size};
    VK(CmdPipelineBarrier)(the.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, to, 0, 0, NULL, 1, &range, 0, NULL);
}

static void copy_for_host(uint32_t count, VkQueryResultFlags flags) {
    copy(count, flags);
    barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_WHOLE_SIZE);
}

static void begin_query(uint32_t query) {
    VK(CmdBeginQuery)(the.commands, the.statistics, query, 0);
}

static void end_query(uint32_t query) {
    VK(CmdEndQuery)(the.commands, the.statistics, query);
}

static void begin_label(void) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "label"};
    VK(CmdBeginDebugUtilsLabelEXT)(the.commands, &label);
}

static VkResult read_stamps(uint32_t count, uint64_t stride, VkQueryResultFlags flags) {
    return VK(GetQueryPoolResults)(DEVICE, the.stamps, 0, count, sizeof the.results, the.results, stride, flags);
}

/* Submits the recording, and begins another for the graphics queue. */
static VkCommandBuffer submit_to(uint32_t queue) {
    const VkCommandBuffer submitted = the.commands;
    mock_end(submitted);
    mock_submit(the.mock, queue, 1, &submitted);
    begin(MOCK_GRAPHICS, 0);
    return submitted;
}

static VkCommandBuffer run(void) {
    const VkCommandBuffer submitted = submit_to(MOCK_GRAPHICS);
    mock_run(the.mock);
    return submitted;
}

/* ---- Where commands may go ---- */

static void resets_and_copies_stay_outside_passes_and_video_scopes(void **state) {
    (void)state;
    mock_begin_pass(the.commands, 0, 0);
    stamp(0);
    assert_breaks("renderpass", reset(0, 1));
    assert_breaks("renderpass", copy(1, WAIT));
    assert_breaks("renderpass", barrier(VK_PIPELINE_STAGE_HOST_BIT, 8));
    assert_breaks("renderpass", VK(CmdFillBuffer)(the.commands, the.buffer, 0, 4, 1));
    begin(MOCK_GRAPHICS, MOCK_SECONDARY);
    mock_begin(the.commands, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, 0);
    assert_breaks("renderpass", reset(0, 1));
    begin(MOCK_VIDEO, 0);
    reset(0, 1);
    mock_set_video_scope(the.commands, true);
    stamp(0);
    assert_breaks("videocoding", reset(0, 1));
}

static void each_family_takes_only_its_own_commands(void **state) {
    (void)state;
    begin(MOCK_TRANSFER, 0);
    stamp(0);
    assert_breaks("cmdpool", reset(0, 1));
    assert_breaks("cmdpool", copy(1, WAIT));
    assert_breaks("cmdpool", begin_label());
    assert_breaks("04074", stamp_at(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 1));
    assert_breaks("00074", submit_to(MOCK_GRAPHICS));
    begin(MOCK_VIDEO, 0);
    assert_breaks("cmdpool", copy(1, WAIT));
    begin(MOCK_NO_TIMESTAMPS, 0);
    assert_breaks("00829", stamp(0));
}

static void a_pass_of_secondaries_takes_nothing_else(void **state) {
    (void)state;
    mock_begin_pass(the.commands, 0, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    assert_breaks("contents", stamp(0));
    assert_breaks("contents", begin_label());
}

static void nothing_comes_between_suspend_and_resume(void **state) {
    (void)state;
    for (int stamps_in_gap = 0; stamps_in_gap < 2; stamps_in_gap++) {
        VkCommandBuffer both[2] = {the.commands};
        mock_begin_pass(both[0], 0, VK_RENDERING_SUSPENDING_BIT);
        stamp(0);
        mock_end_pass(both[0]);
        mock_end(both[0]);
        begin(MOCK_GRAPHICS, 0);
        both[1] = the.commands;
        if (stamps_in_gap)
            stamp(1);
        mock_begin_pass(both[1], 0, VK_RENDERING_RESUMING_BIT);
        mock_end_pass(both[1]);
        mock_end(both[1]);
        assert_breaks(stamps_in_gap ? "suspended" : "", mock_submit(the.mock, MOCK_GRAPHICS, 2, both));
        begin(MOCK_GRAPHICS, 0);
    }
}

static void some_command_buffers_take_no_query(void **state) {
    (void)state;
    mock_set_per_tile(the.commands, true);
    assert_breaks("10640", stamp(0));
    begin(MOCK_GRAPHICS, MOCK_PROTECTED);
    assert_breaks("01885", stamp(0));
    assert_breaks("01885", begin_query(0));
    begin(MOCK_GRAPHICS, MOCK_SEVERAL_DEVICES);
    assert_breaks("device group", stamp(0));
}

/* ---- Timestamps ---- */

static void a_stamp_needs_a_valid_query_and_stage(void **state) {
    (void)state;
    stamp(POOL_SIZE - 1);
    assert_breaks("04904", stamp(POOL_SIZE));
    assert_breaks("04074", stamp_at(VK_PIPELINE_STAGE_GEOMETRY_SHADER_BIT, 0));
    assert_breaks("03859", stamp_at(VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0));
    the.stamps = the.statistics;
    assert_breaks("01416", stamp(0));
    mock_end(the.commands);
    assert_breaks("recording", begin_label());
}

static void a_query_is_reset_before_each_use(void **state) {
    (void)state;
    stamp(0);
    const VkCommandBuffer once = run();
    mock_submit(the.mock, MOCK_GRAPHICS, 1, &once);
    assert_breaks("00830", mock_run(the.mock));
    reset(0, 1);
    stamp(0);
    run();
    the.stamps = create_stamps(1);
    stamp(0);
    assert_breaks("00830", run());
}

static void a_discarded_reset_resets_nothing(void **state) {
    (void)state;
    stamp(0);
    run();
    reset(0, 1);
    begin(MOCK_GRAPHICS, 0);
    assert_int_equal(read_stamps(1, 8, WIDE), VK_SUCCESS);
    stamp(0);
    assert_breaks("00830", run());
}

static void a_secondary_that_runs_twice_writes_twice(void **state) {
    (void)state;
    const VkCommandBuffer primary = the.commands;
    begin(MOCK_GRAPHICS, MOCK_SECONDARY);
    stamp(0);
    mock_end(the.commands);
    mock_execute(primary, 2, (VkCommandBuffer[]){the.commands, the.commands});
    the.commands = primary;
    assert_breaks("00830", run());
}

static void a_multiview_stamp_takes_a_query_for_each_view(void **state) {
    (void)state;
    mock_begin_pass(the.commands, 0x5, 0);
    stamp(POOL_SIZE - 2);
    assert_breaks("00831", stamp(POOL_SIZE - 1));
    stamp(0);
    stamp(1);
    mock_end_pass(the.commands);
    assert_breaks("00830", run());
}

static void a_reset_orders_nothing_on_another_queue(void **state) {
    (void)state;
    reset(0, 1);
    run();
    stamp(0);
    submit_to(MOCK_SECOND_GRAPHICS);
    reset(1, 1);
    submit_to(MOCK_GRAPHICS);
    mock_run_queue(the.mock, MOCK_SECOND_GRAPHICS);
    stamp(1);
    submit_to(MOCK_SECOND_GRAPHICS);
    assert_breaks("race", mock_run(the.mock));
}

static void a_pending_buffer_is_not_submitted_again(void **state) {
    (void)state;
    const VkCommandBuffer pending = submit_to(MOCK_GRAPHICS);
    assert_breaks("00071", mock_submit(the.mock, MOCK_GRAPHICS, 1, &pending));
}

/* ---- The host ---- */

static void reset_again(void *user) {
    mock_settings(user)->during_host_access = NULL;
    VK(ResetQueryPool)(DEVICE, the.stamps, 1, 1);
}

static void a_host_reset_needs_the_feature_and_idle_queries(void **state) {
    (void)state;
    stamp(1);
    submit_to(MOCK_GRAPHICS);
    VK(ResetQueryPool)(DEVICE, the.stamps, 0, 1);
    assert_breaks("02741", VK(ResetQueryPool)(DEVICE, the.stamps, 0, 2));
    mock_run(the.mock);
    assert_breaks("09437", VK(ResetQueryPool)(DEVICE, the.stamps, 1, POOL_SIZE));
    assert_breaks("09437", reset(1, POOL_SIZE));
    mock_settings(the.mock)->during_host_access = reset_again;
    mock_settings(the.mock)->user = the.mock;
    assert_breaks("02742", read_stamps(2, 8, WIDE));
    mock_settings(the.mock)->features = 0;
    assert_breaks("02665", VK(ResetQueryPool)(DEVICE, the.stamps, 0, 1));
}

static void a_host_read_has_a_valid_layout(void **state) {
    (void)state;
    assert_int_equal(read_stamps(2, 16, WIDE | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT), VK_NOT_READY);
    assert_int_equal(the.results[1], 0);
    assert_breaks("32 bits", read_stamps(2, 8, 0));
    assert_breaks("09439", read_stamps(2, 8, WIDE | VK_QUERY_RESULT_PARTIAL_BIT));
    assert_breaks("11874", read_stamps(2, 16, WIDE | VK_QUERY_RESULT_WITH_STATUS_BIT_KHR));
    assert_breaks("00815", read_stamps(2, 12, WIDE));
    assert_breaks("09438", read_stamps(2, 0, WIDE));
    assert_breaks("08993", read_stamps(2, 8, WIDE | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT));
    assert_breaks("00817", read_stamps(POOL_SIZE, 24, WIDE));
    the.stamps = create_stamps(1);
    assert_breaks("09401", read_stamps(1, 8, WIDE));
}

static void nothing_may_wait(void **state) {
    (void)state;
    assert_breaks("wait", read_stamps(1, 8, WAIT));
    assert_breaks("wait", VK(DeviceWaitIdle)(DEVICE));
    assert_breaks("wait", VK(WaitForFences)(DEVICE, 0, NULL, VK_TRUE, 1));
    mock_settings(the.mock)->host_read_waits = true;
    read_stamps(1, 8, WIDE);
    submit_to(MOCK_GRAPHICS);
    assert_breaks("wait", read_stamps(1, 8, WIDE));
}

/* ---- Copies ---- */

static void a_copy_covers_only_what_was_written(void **state) {
    (void)state;
    stamp(0);
    mock_work(the.commands, 25);
    stamp(1);
    copy_for_host(2, WAIT);
    run();
    assert_int_equal(the.mapped[1] - the.mapped[0], 25);
    copy_for_host(3, WAIT);
    assert_breaks("08752", run());
    stamp(2);
    copy_for_host(3, WIDE);
    assert_breaks("unordered copy", run());
    the.stamps = create_stamps(1);
    copy_for_host(1, WAIT);
    assert_breaks("09402", run());
}

static void a_copy_of_views_that_never_become_available_hangs(void **state) {
    (void)state;
    mock_settings(the.mock)->extra_views = MOCK_VIEWS_NEVER_AVAILABLE;
    mock_begin_pass(the.commands, 0x3, 0);
    stamp(0);
    mock_end_pass(the.commands);
    copy_for_host(2, WAIT);
    assert_breaks("08752", run());
}

static void a_copy_fits_its_buffer(void **state) {
    (void)state;
    assert_breaks("00819", copy_to(the.buffer, BUFFER_BYTES, 1, WAIT));
    assert_breaks("00815", copy_to(the.buffer, 4, 1, WAIT));
    assert_breaks("00817", copy_to(the.buffer, BUFFER_BYTES - 8, 2, WAIT));
    assert_breaks("00825", copy_to(create_buffer(VK_BUFFER_USAGE_TRANSFER_SRC_BIT), 0, 1, WAIT));
    assert_breaks("00826", copy_to(create_buffer(VK_BUFFER_USAGE_TRANSFER_DST_BIT), 0, 1, WAIT));
    assert_breaks("00027", VK(CmdFillBuffer)(the.commands, the.buffer, 4, BUFFER_BYTES, 0));
}

static void the_host_sees_a_transfer_only_after_a_barrier(void **state) {
    (void)state;
    stamp(0);
    stamp(1);
    copy(2, WAIT);
    assert_breaks("barrier", run());
    copy(2, WAIT);
    barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_WHOLE_SIZE);
    assert_breaks("barrier", run());
    copy(2, WAIT);
    barrier(VK_PIPELINE_STAGE_HOST_BIT, 8);
    assert_breaks("barrier", run());
    VK(CmdFillBuffer)(the.commands, the.buffer, 0, 4, 1);
    assert_breaks("barrier", run());
    assert_breaks("coherent", VK(MapMemory)(DEVICE, allocate(1), 0, VK_WHOLE_SIZE, 0, (void **)&the.mapped));
}

/* ---- Lifetimes ---- */

static void a_pool_is_valid_when_created(void **state) {
    (void)state;
    assert_breaks("02763", create_stamps(0));
    assert_breaks("09534", create_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS, 1, 0));
    struct mock_config *config = mock_settings(the.mock);
    config->features = 0;
    assert_breaks("00791", create_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS, 1, VERTEX_COUNTER));
    config->moltenvk = true;
    assert_breaks("MoltenVK", create_stamps(4097));
    while (mock_totals(the.mock).live_pools < 32)
        create_stamps(4096);
    assert_breaks("MoltenVK", create_stamps(1));
    config->moltenvk = false;
    config->needs_allocator = true;
    assert_breaks("allocator", create_stamps(1));
    config->needs_allocator = false;
    for (uint32_t i = 0; i < MOCK_FAMILY_COUNT; i++)
        config->families[i].flags = VK_QUEUE_TRANSFER_BIT;
    assert_breaks("09663", create_stamps(1));
}

static void what_is_in_use_is_not_destroyed(void **state) {
    (void)state;
    stamp(0);
    copy_for_host(1, WAIT);
    submit_to(MOCK_GRAPHICS);
    assert_breaks("00793", VK(DestroyQueryPool)(DEVICE, the.stamps, NULL));
    assert_breaks("00793", VK(DestroyBuffer)(DEVICE, the.buffer, NULL));
    assert_breaks("00793", VK(FreeMemory)(DEVICE, the.memory, NULL));
    mock_run(the.mock);
    stamp(1);
    VK(DestroyQueryPool)(DEVICE, the.stamps, NULL);
    assert_breaks("00070", run());
    assert_breaks("handle", stamp(0));
    assert_breaks("handle", VK(DestroyQueryPool)(DEVICE, the.stamps, NULL));
    assert_breaks("00794", VK(DestroyQueryPool)(DEVICE, the.statistics, &(VkAllocationCallbacks){0}));
}

static void what_is_not_destroyed_is_a_leak(void **state) {
    assert_int_equal(mock_destroy(the.mock), 4);
    create_device(state);
}

static void a_lost_device_gives_garbage_and_frees_what_was_pending(void **state) {
    (void)state;
    stamp(0);
    copy_for_host(1, WAIT);
    run();
    const uint64_t ticks = the.mapped[0];
    stamp(1);
    submit_to(MOCK_GRAPHICS);
    mock_lose_device(the.mock);
    assert_int_not_equal(the.mapped[0], ticks);
    assert_int_equal(read_stamps(1, 8, WIDE), VK_ERROR_DEVICE_LOST);
    VK(DestroyQueryPool)(DEVICE, the.stamps, NULL);
}

/* ---- Statistics, labels and calibration ---- */

static void statistics_queries_do_not_nest_or_straddle(void **state) {
    (void)state;
    begin_query(0);
    assert_breaks("01922", begin_query(1));
    assert_breaks("02841", VK(CmdResetQueryPool)(the.commands, the.statistics, 0, 1));
    assert_breaks("07429", VK(CmdCopyQueryPoolResults)(the.commands, the.statistics, 0, 1, the.buffer, 0, 16, WAIT));
    assert_breaks("00101", mock_execute(the.commands, 0, NULL));
    mock_begin_pass(the.commands, 0x3, 0);
    assert_breaks("07007", end_query(0));
    assert_breaks("01923", end_query(0));
    assert_breaks("00808", begin_query(POOL_SIZE - 1));
    begin_query(2);
    assert_breaks("06999", mock_end_pass(the.commands));
    assert_breaks("00061", mock_end(the.commands));
}

static void statistics_suit_their_family_and_are_reset(void **state) {
    (void)state;
    for (int use = 0; use < 2; use++) {
        begin_query(0);
        end_query(0);
        assert_breaks(use ? "00807" : "", run());
    }
    mock_set_video_scope(the.commands, true);
    assert_breaks("07131", begin_query(1));
    begin(MOCK_COMPUTE, 0);
    assert_breaks("00804", begin_query(1));
    the.statistics = create_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS, 1, COMPUTE_COUNTER);
    begin(MOCK_TRANSFER, 0);
    assert_breaks("00805", begin_query(0));
}

static void labels_balance_on_a_queue_and_within_a_secondary(void **state) {
    (void)state;
    begin_label();
    run();
    VK(CmdEndDebugUtilsLabelEXT)(the.commands);
    run();
    VK(CmdEndDebugUtilsLabelEXT)(the.commands);
    assert_breaks("01912", run());
    begin(MOCK_GRAPHICS, MOCK_SECONDARY);
    assert_breaks("01913", VK(CmdEndDebugUtilsLabelEXT)(the.commands));
    begin_label();
    assert_breaks("01815", mock_end(the.commands));
}

static void calibrate(VkTimeDomainEXT first, VkTimeDomainEXT second) {
    const VkCalibratedTimestampInfoEXT infos[] = {{.timeDomain = first}, {.timeDomain = second}};
    VK(GetCalibratedTimestampsEXT)(DEVICE, 2, infos, the.results, &the.results[2]);
}

static void calibration_uses_the_enabled_extension_and_listed_domains(void **state) {
    (void)state;
    uint32_t count = 0;
    assert_null(VK(GetCalibratedTimestampsEXT));
    assert_breaks("extension",
                  VK(GetPhysicalDeviceCalibrateableTimeDomainsEXT)(the.handles.physical_device, &count, NULL));
    mock_settings(the.mock)->calibration_is_ext = true;
    calibrate(VK_TIME_DOMAIN_DEVICE_EXT, mock_settings(the.mock)->time_domains[1]);
    assert_breaks("09246", calibrate(VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_DEVICE_EXT));
    assert_breaks("02354", calibrate(VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT));
}

static void stamps_wrap_and_move_the_host_clock_by_the_period(void **state) {
    (void)state;
    mock_settings(the.mock)->families[MOCK_GRAPHICS].valid_bits = 36;
    mock_set_period(the.mock, 2.5f);
    mock_set_counter(the.mock, ((uint64_t)1 << 36) - 10);
    const int64_t before_ns = gpulap_now_ns();
    mock_work(the.commands, 30);
    stamp(0);
    stamp_at(VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, 1);
    run();
    assert_int_equal(read_stamps(2, 8, WIDE), VK_SUCCESS);
    assert_int_equal(the.results[0], 20);
    assert_int_equal(the.results[1], ((uint64_t)1 << 36) - 10);
    assert_int_equal(gpulap_now_ns() - before_ns, 75);
}

/* ---- An engine's own calls ---- */

static VkQueue get_queue(uint32_t family) {
    VkQueue queue;
    VK(GetDeviceQueue)(DEVICE, family, 0, &queue);
    return queue;
}

static VkResult submit_with(VkFence fence) {
    return VK(QueueSubmit)(get_queue(MOCK_GRAPHICS), 1,
                           &(VkSubmitInfo){.commandBufferCount = 1, .pCommandBuffers = &the.commands}, fence);
}

static void a_command_buffer_goes_through_its_states(void **state) {
    (void)state;
    VkCommandPool pool;
    VK(CreateCommandPool)(DEVICE, &(VkCommandPoolCreateInfo){0}, NULL, &pool);
    const VkCommandBufferAllocateInfo one = {.commandPool = pool, .commandBufferCount = 1};
    VK(AllocateCommandBuffers)(DEVICE, &one, &the.commands);
    assert_ptr_equal(*(void **)the.commands, *(void **)DEVICE);
    assert_ptr_equal(*(void **)get_queue(MOCK_COMPUTE), *(void **)DEVICE);
    assert_breaks("00070", submit_with(VK_NULL_HANDLE));
    assert_breaks("00059", VK(EndCommandBuffer)(the.commands));
    assert_breaks("00046", VK(BeginCommandBuffer)(the.commands, &(VkCommandBufferBeginInfo){0}));
    assert_breaks("renderpass", VK(CmdDraw)(the.commands, 3, 1, 0, 0));
    VK(CmdBeginRendering)(the.commands, &(VkRenderingInfo){0});
    assert_breaks("renderpass", VK(CmdDispatch)(the.commands, 1, 1, 1));
    assert_breaks("00060", VK(EndCommandBuffer)(the.commands));
    submit_with(VK_NULL_HANDLE);
    assert_breaks("00071", submit_with(VK_NULL_HANDLE));
    assert_breaks("00049", VK(ResetCommandPool)(DEVICE, pool, 0));
    mock_begin(the.commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, 0);
    mock_end(the.commands);
    submit_with(VK_NULL_HANDLE);
    submit_with(VK_NULL_HANDLE);
    assert_breaks("00049", VK(FreeCommandBuffers)(DEVICE, pool, 1, &the.commands));
}

static void a_fence_signals_when_a_permitted_wait_has_run_its_batch(void **state) {
    (void)state;
    VkFence fence;
    VK(CreateFence)(DEVICE, &(VkFenceCreateInfo){0}, NULL, &fence);
    VK(CmdDispatch)(the.commands, 40, 1, 1);
    mock_end(the.commands);
    mock_settings(the.mock)->failing_submits = 1;
    assert_int_equal(submit_with(fence), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_int_equal(submit_with(fence), VK_SUCCESS);
    assert_int_equal(VK(GetFenceStatus)(DEVICE, fence), VK_NOT_READY);
    assert_breaks("01123", VK(ResetFences)(DEVICE, 1, &fence));
    assert_breaks("00793", VK(DestroyFence)(DEVICE, fence, NULL));
    const int64_t before_ns = gpulap_now_ns();
    mock_allow_waits(2);
    assert_int_equal(VK(WaitForFences)(DEVICE, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
    assert_int_equal(gpulap_now_ns() - before_ns, 40);
    assert_breaks("00063", submit_with(fence));
    mock_run(the.mock);
    VK(ResetFences)(DEVICE, 1, &fence);
    assert_breaks("hang", VK(WaitForFences)(DEVICE, 1, &fence, VK_TRUE, UINT64_MAX));
    assert_breaks("wait", VK(QueueWaitIdle)(get_queue(MOCK_GRAPHICS)));
}

static void a_timeline_orders_two_queues(void **state) {
    (void)state;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreSubmitInfo step = {.value = 5};
    VK(CreateSemaphore)(DEVICE, &(VkSemaphoreCreateInfo){.pNext = &type}, NULL, &step.semaphore);
    int64_t start_ns = 0;
    mock_probe_start(the.commands, &start_ns);
    stamp(0);
    mock_end(the.commands);
    VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = the.commands};
    const VkSubmitInfo2 waiting = {.waitSemaphoreInfoCount = 1,
                                   .pWaitSemaphoreInfos = &step,
                                   .commandBufferInfoCount = 1,
                                   .pCommandBufferInfos = &buffer};
    VK(QueueSubmit2)(get_queue(MOCK_GRAPHICS), 1, &waiting, VK_NULL_HANDLE);
    assert_false(mock_run_next(the.mock, MOCK_GRAPHICS));

    begin(MOCK_COMPUTE, 0);
    reset(0, 1);
    mock_work(the.commands, 30);
    mock_end(the.commands);
    buffer.commandBuffer = the.commands;
    const VkSubmitInfo2 signalling = {.commandBufferInfoCount = 1,
                                      .pCommandBufferInfos = &buffer,
                                      .signalSemaphoreInfoCount = 1,
                                      .pSignalSemaphoreInfos = &step};
    VK(QueueSubmit2)(get_queue(MOCK_COMPUTE), 1, &signalling, VK_NULL_HANDLE);
    const int64_t before_ns = gpulap_now_ns();
    mock_run(the.mock);
    assert_int_equal(start_ns - before_ns, 30);
    VK(QueueSubmit2)(get_queue(MOCK_COMPUTE), 1, &signalling, VK_NULL_HANDLE);
    assert_breaks("03242", mock_run(the.mock));
}

static void only_an_image_that_was_acquired_is_presented(void **state) {
    (void)state;
    VkSwapchainKHR swapchain;
    uint32_t image;
    VK(CreateSwapchainKHR)(DEVICE, &(VkSwapchainCreateInfoKHR){.minImageCount = 2}, NULL, &swapchain);
    VK(AcquireNextImageKHR)(DEVICE, swapchain, UINT64_MAX, VK_NULL_HANDLE, VK_NULL_HANDLE, &image);
    const VkPresentInfoKHR info = {.swapchainCount = 1, .pSwapchains = &swapchain, .pImageIndices = &image};
    VK(QueuePresentKHR)(get_queue(MOCK_GRAPHICS), &info);
    assert_breaks("01430", VK(QueuePresentKHR)(get_queue(MOCK_GRAPHICS), &info));
}

static void a_device_has_only_what_it_was_created_with(void **state) {
    (void)state;
    const PFN_vkCreateInstance create_instance =
        (PFN_vkCreateInstance)mock_get_instance_proc_addr(VK_NULL_HANDLE, "vkCreateInstance");
    assert_int_equal(create_instance(&(VkInstanceCreateInfo){0}, NULL, &the.handles.instance), VK_SUCCESS);
    assert_null(VK(CmdBeginDebugUtilsLabelEXT));
    const char *extension = "VK_EXT_calibrated_timestamps";
    VkDeviceCreateInfo info = {.queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){.queueCount = 1},
                               .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    assert_int_equal(VK(CreateDevice)(the.handles.physical_device, &info, NULL, &DEVICE),
                     VK_ERROR_EXTENSION_NOT_PRESENT);
    extension = "VK_EXT_host_query_reset";
    assert_int_equal(VK(CreateDevice)(the.handles.physical_device, &info, NULL, &DEVICE), VK_SUCCESS);
    assert_null(VK(GetDeviceProcAddr)(DEVICE, "vkResetQueryPool"));
    assert_null(VK(GetDeviceProcAddr)(DEVICE, "vkQueueSubmit2KHR"));
    assert_breaks("02665", VK(ResetQueryPoolEXT)(DEVICE, the.stamps, 0, 1));
    assert_breaks("00791", create_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS, 1, VERTEX_COUNTER));
    assert_breaks("00385", VK(GetDeviceQueue)(DEVICE, MOCK_GRAPHICS, 1, &(VkQueue){0}));
    assert_breaks("05137", VK(DestroyDevice)(DEVICE, NULL));
}

#define RULE_TEST(test) cmocka_unit_test_setup_teardown(test, create_device, destroy_device)

int main(void) {
    const struct CMUnitTest tests[] = {
        RULE_TEST(resets_and_copies_stay_outside_passes_and_video_scopes),
        RULE_TEST(each_family_takes_only_its_own_commands),
        RULE_TEST(a_pass_of_secondaries_takes_nothing_else),
        RULE_TEST(nothing_comes_between_suspend_and_resume),
        RULE_TEST(some_command_buffers_take_no_query),
        RULE_TEST(a_stamp_needs_a_valid_query_and_stage),
        RULE_TEST(a_query_is_reset_before_each_use),
        RULE_TEST(a_discarded_reset_resets_nothing),
        RULE_TEST(a_secondary_that_runs_twice_writes_twice),
        RULE_TEST(a_multiview_stamp_takes_a_query_for_each_view),
        RULE_TEST(a_reset_orders_nothing_on_another_queue),
        RULE_TEST(a_pending_buffer_is_not_submitted_again),
        RULE_TEST(a_host_reset_needs_the_feature_and_idle_queries),
        RULE_TEST(a_host_read_has_a_valid_layout),
        RULE_TEST(nothing_may_wait),
        RULE_TEST(a_copy_covers_only_what_was_written),
        RULE_TEST(a_copy_of_views_that_never_become_available_hangs),
        RULE_TEST(a_copy_fits_its_buffer),
        RULE_TEST(the_host_sees_a_transfer_only_after_a_barrier),
        RULE_TEST(a_pool_is_valid_when_created),
        RULE_TEST(what_is_in_use_is_not_destroyed),
        RULE_TEST(what_is_not_destroyed_is_a_leak),
        RULE_TEST(a_lost_device_gives_garbage_and_frees_what_was_pending),
        RULE_TEST(statistics_queries_do_not_nest_or_straddle),
        RULE_TEST(statistics_suit_their_family_and_are_reset),
        RULE_TEST(labels_balance_on_a_queue_and_within_a_secondary),
        RULE_TEST(calibration_uses_the_enabled_extension_and_listed_domains),
        RULE_TEST(stamps_wrap_and_move_the_host_clock_by_the_period),
        RULE_TEST(a_command_buffer_goes_through_its_states),
        RULE_TEST(a_fence_signals_when_a_permitted_wait_has_run_its_batch),
        RULE_TEST(a_timeline_orders_two_queues),
        RULE_TEST(only_an_image_that_was_acquired_is_presented),
        RULE_TEST(a_device_has_only_what_it_was_created_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
