/* Features, settings and memory, on devices of several kinds. */
#include "rig.h"

#include "layer/settings.h"

#include <gpulap/auto.h>
#include <gpulap/sinks.h>

#include <unistd.h>

/* A secondary is timed only with host query reset. */
static void expect_host_reset(void) {
    VkCommandBuffer secondary = begin_secondary(NULL), primary = begin_primary(0);
    labelled_work(secondary, "a");
    end(secondary);
    vkCmdExecuteCommands(primary, 1, &secondary);
    RUN(end(primary));
    assert_true(EXPECT_FRAMES("submit(a)")->frames[0].calibrated);
}

/* Replaces the fixture's device by one with these features, and none beside. */
static void reopen_device(const void *features) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, gpu.graphics.family, 1, &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    if (gpu.device)
        gpu_destroy_objects(&gpu, NULL);
    vkDestroyDevice(gpu.device, NULL);
    VK_CHECK(vkCreateDevice(gpu.physical_device, &info, NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, gpu.graphics.family, 0, &gpu.graphics.handle);
    workload = workload_create(&gpu);
}

static void a_vulkan_1_0_program_gets_host_reset_and_calibration(void) {
    open_device_with((struct gpu_options){.vulkan_1_0 = true});
    expect_host_reset();
}

static void features_in_read_only_memory_are_changed_in_a_copy(void) {
    static const VkPhysicalDeviceVulkan12Features last = {.sType =
                                                              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    static const VkPhysicalDeviceFeatures2 first = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                                    .pNext = (void *)&last};
    open_device();
    reopen_device(&first);
    expect_host_reset();
}

/* VkPhysicalDeviceVulkan14Features is spelled out, since the headers of this build may lack it. */
static void features_that_are_newer_than_the_headers_do_not_hide_host_reset(void) {
    VkPhysicalDeviceVulkan12Features older = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    const struct {
        uint32_t sType;
        void *pNext;
        VkBool32 features[21];
    } newer = {.sType = 55, .pNext = &older};
    const bool validated = validates;
    validates = false; /* an old validation layer would refuse the struct */
    open_device();
    validates = validated;
    reopen_device(&newer);
    expect_host_reset();
}

static void each_batch_of_submit_2_is_a_scope(void) {
    open_device();
    reopen_device(&(VkPhysicalDeviceVulkan13Features){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                      .synchronization2 = VK_TRUE});
    VkCommandBufferSubmitInfo buffers[2];
    VkSubmitInfo2 batches[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                                 record_labelled(i ? "b" : "a", 0), 0};
        batches[i] = (VkSubmitInfo2){
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &buffers[i]};
    }
    VkFence fence = gpu_create_fence(&gpu, false);
    VK_CHECK(vkQueueSubmit2(gpu.graphics.handle, 2, batches, fence));
    gpu_wait(&gpu, fence);
    EXPECT_FRAMES("submit(a), submit(b)");
}

static void two_instances_and_devices_run_side_by_side(void) {
    open_device();
    struct gpu other;
    setenv("GPULAP_OUTPUT", "other.gpulap", 1);
    assert_true(gpu_open(&other, NULL));
    VkCommandBuffer theirs = gpu_create_commands(&other, &other.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBuffer ours = begin_primary(0);
    gpu_begin_commands(theirs, 0);
    labelled_work(ours, "a");
    gpu_barrier(theirs);
    end(theirs);
    gpu_submit(&other.graphics, 1, &theirs, VK_NULL_HANDLE);
    gpu_close(&other);
    RUN(end(ours));
    EXPECT_FRAMES("submit(a)");
    assert_string_equal(read_capture("other.gpulap")->frames[0].tree, "submit");
}

static void a_program_may_use_gpulap_itself(void) {
    open_device();
    const gpulap_desc desc = gpu_profiler_desc(&gpu);
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create(&desc, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "own.gpulap"), GPULAP_OK);
    VkCommandBuffer commands = begin_primary(0);
    gpulap_recorder *recorder = gpulap_begin_commands(profiler, gpulap_begin_frame(profiler), commands, NULL);
    GPULAP_BEGIN(recorder, "mine");
    work(commands);
    GPULAP_END(recorder);
    gpulap_end_commands(recorder);
    RUN(end(commands));
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    EXPECT_FRAMES("submit(mine)");
    assert_string_equal(read_capture("own.gpulap")->frames[0].tree, "mine");
}

/* The extension is not enabled, since a loader that is older than it would refuse that. */
static void settings_may_come_from_the_program(void) {
    unsetenv("GPULAP_OUTPUT");
    const char *const layer = "VK_LAYER_GPULAP_profiler", *const path = OUTPUT;
    const VkLayerSettingEXT settings[] = {
        {"VK_LAYER_OTHER_layer", "output", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &layer},
        {layer, "output", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &path},
        {layer, "draws", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &(VkBool32){VK_TRUE}},
        {layer, "budget_percent", VK_LAYER_SETTING_TYPE_FLOAT32_EXT, 1, &(float){100.5f}},
    };
    const VkLayerSettingsCreateInfoEXT chain = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, NULL,
                                                COUNT_OF(settings), settings};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pNext = &chain};
    gpu = (struct gpu){0};
    VK_CHECK(vkCreateInstance(&info, NULL, &gpu.instance));
    VK_CHECK(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical_device));
    reopen_device(NULL);
    VkCommandBuffer commands = begin_primary(0);
    work(commands);
    RUN(end(commands));
    assert_string_equal(finish()->frames[0].tree, "submit(comp(Result))");
    assert_non_null(strstr(printed(), "budget_percent is \"100.5\" and is ignored"));
}

static void a_setting_that_makes_no_sense_is_named_and_ignored(void) {
    setenv("GPULAP_BUDGET_PERCENT", "1,5", 1);
    setenv("GPULAP_DRAWS", "all", 1);
    open_device();
    RUN(record_labelled("a", 0));
    assert_string_equal(finish()->frames[0].tree, "submit(a)");
    assert_non_null(strstr(printed(), "GPULAP_BUDGET_PERCENT is \"1,5\" and is ignored"));
    assert_non_null(strstr(printed(), "GPULAP_DRAWS is \"all\" and is ignored"));
}

/* Without the fixture's workload, which has memory of its own. */
static void open_bare_device(void) {
    assert_true(gpu_open(&gpu, &(struct gpu_options){.validate = validates}));
}

/* The layer's own readback memory is none of the program's. */
static void memory_from_before_the_first_frame_is_on_the_timeline_with_its_names(void) {
    open_bare_device();
    const struct gpu_object *mark = gpu.objects;
    const struct gpu_buffer buffer = gpu_create_buffer(&gpu, 65536, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, true);
    set_name(VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, "staging");
    gpu_destroy_objects(&gpu, mark);
    RUN(end(begin_primary(0)));
    assert_string_equal(EXPECT_FRAMES("submit")->memory,
                        "allocate 65536, bind 65536, name staging, unbind 65536 staging, free 65536");
}

static void a_program_that_only_allocates_leaves_a_capture(void) {
    open_bare_device();
    gpu_create_image(&gpu, GPU_COLOR_FORMAT, (VkExtent2D){64, 64}, 1, VK_IMAGE_USAGE_SAMPLED_BIT);
    const struct capture *capture = finish();
    assert_int_equal(capture->frame_count, 0);
    assert_non_null(strstr(capture->memory, ", bind "));
}

/* As it must for a program that runs out of memory while it loads, hangs, and is killed. */
static void memory_reaches_the_file_while_no_frame_ends(void) {
    open_bare_device();
    gpu_create_buffer(&gpu, 65536, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, true);
    for (int waits = 0; access(OUTPUT, F_OK) != 0; waits++) {
        assert_in_range(waits, 0, 1000);
        usleep(10000);
    }
    assert_non_null(strstr(finish()->memory, "allocate 65536"));
}

/* Its submits are no scopes, since it has taken the device over. */
static void a_program_that_intercepts_keeps_its_frames_without_scopes(void) {
    const PFN_vkGetInstanceProcAddr proc_addr = gpulap_intercept(vkGetInstanceProcAddr);
    VkInstance instance = VK_NULL_HANDLE;
#define INTERCEPTED(name) ((PFN_##name)proc_addr(instance, #name))
    VK_CHECK(INTERCEPTED(vkCreateInstance)(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO},
                                           NULL, &instance));
    VkPhysicalDevice physical_device;
    assert_true(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical_device) >= VK_SUCCESS);
    const VkDeviceQueueCreateInfo family = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &family};
    gpu = (struct gpu){0};
    VK_CHECK(INTERCEPTED(vkCreateDevice)(physical_device, &info, NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.graphics.handle);
    VkCommandBuffer commands = end(begin_primary(0));
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    for (int frame = 0; frame < 3; frame++) {
        VK_CHECK(INTERCEPTED(vkQueueSubmit)(gpu.graphics.handle, 1, &submit, VK_NULL_HANDLE));
        gpulap_mark_frame(gpulap_profiler_of(gpu.device));
        VK_CHECK(INTERCEPTED(vkDeviceWaitIdle)(gpu.device));
    }
    gpu_destroy_objects(&gpu, NULL);
    INTERCEPTED(vkDestroyDevice)(gpu.device, NULL);
    gpu.device = VK_NULL_HANDLE;
    INTERCEPTED(vkDestroyInstance)(instance, NULL);
    assert_int_equal(read_capture(OUTPUT)->frame_count, 3);
}

int run_device_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_vulkan_1_0_program_gets_host_reset_and_calibration),
        LAYER_TEST(features_in_read_only_memory_are_changed_in_a_copy),
        LAYER_TEST(features_that_are_newer_than_the_headers_do_not_hide_host_reset),
        LAYER_TEST(each_batch_of_submit_2_is_a_scope),
        LAYER_TEST(two_instances_and_devices_run_side_by_side),
        LAYER_TEST(a_program_may_use_gpulap_itself),
        LAYER_TEST(a_program_that_intercepts_keeps_its_frames_without_scopes),
        LAYER_TEST(settings_may_come_from_the_program),
        LAYER_TEST(a_setting_that_makes_no_sense_is_named_and_ignored),
        LAYER_TEST(memory_from_before_the_first_frame_is_on_the_timeline_with_its_names),
        LAYER_TEST(a_program_that_only_allocates_leaves_a_capture),
        LAYER_TEST(memory_reaches_the_file_while_no_frame_ends),
    };
    return cmocka_run_group_tests_name("devices", tests, NULL, NULL);
}
