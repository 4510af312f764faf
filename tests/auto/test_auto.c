/* The automatic way on a real driver, in a program that links gpulap::auto. It borrows the fixture of the layer's
 * tests.
 *
 *     test_auto [PATTERN]     runs the tests whose names match, with * and ? */
#include "layer/rig.h"

#include "layer/manifest.h"

#include <gpulap/auto.h>
#include <gpulap/capture.h>
#include <gpulap/sinks.h>
#include <gpulap/tags.h>

#include <dlfcn.h>
#include <glob.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>

/* The loader's own functions, which gpulap::auto hides. */
static void *loader;
#define UNSEEN(name) ((PFN_##name)dlsym(loader, #name))

/* ---- The engine's host ---- */

static _Atomic long allocations_left, live_blocks;
static _Atomic int diagnostics, unseen_diagnostics;

static void *allocate(void *user, size_t size_bytes) {
    (void)user;
    if (allocations_left-- <= 0)
        return NULL;
    live_blocks++;
    return malloc(size_bytes);
}

static void free_block(void *user, void *memory) {
    (void)user;
    live_blocks--;
    free(memory);
}

static void count_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    diagnostics++;
    unseen_diagnostics += diagnostic->code == GPULAP_ERROR_NOT_INTERCEPTED &&
                          strstr(diagnostic->message, "gpulap::auto") &&
                          strstr(diagnostic->message, "gpulap_intercept");
}

static void set_options(gpulap_auto_options options) {
    options.host = (gpulap_host){.allocate = allocate, .free = free_block, .log = count_diagnostic};
    assert_int_equal(gpulap_set_auto_options(&options), GPULAP_OK);
}

static int set_up(void **state) {
    allocations_left = LONG_MAX;
    live_blocks = 0;
    diagnostics = 0;
    unseen_diagnostics = 0;
    gpulap_intercept(UNSEEN(vkGetInstanceProcAddr));
    set_options((gpulap_auto_options){0});
    unsetenv("VK_INSTANCE_LAYERS");
    return enter_folder(state);
}

/* ---- The engine ---- */

static void start_capture(const char *path) {
    assert_int_equal(gpulap_add_file_sink(gpulap_profiler_of(gpu.device), path), GPULAP_OK);
}

#define SCENE "scene(shadows, label)"

static VkCommandBuffer record_scene(VkCommandBuffer commands) {
    GPULAP_CMD_BEGIN(commands, "scene");
    GPULAP_CMD_BEGIN(commands, "shadows");
    work(commands);
    GPULAP_CMD_END(commands);
    labelled_work(commands, "label");
    GPULAP_CMD_END(commands);
    return end(commands);
}

static void run_scene(void) {
    RUN(record_scene(begin_primary(0)));
}

static void allocate_terrain(void) {
    const struct gpu_buffer buffer = gpu_create_buffer(&gpu, 4096, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, false);
    set_name(VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, "terrain");
}

static int64_t device_bytes(VkDevice device) {
    return gpulap_get_memory_counter(gpulap_ledger_of(device), GPULAP_GROUP_DEVICE, 0).bytes;
}

static VkDevice create_bare_device(PFN_vkCreateDevice create, VkPhysicalDevice physical_device) {
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    VkDevice device;
    assert_int_equal(create(physical_device, &info, NULL, &device), VK_SUCCESS);
    return device;
}

/* Opens an instance of Vulkan 1.0 with nothing enabled, and a device like it, in place of open_device. */
static void open_bare(PFN_vkCreateInstance create_instance) {
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    gpu = (struct gpu){0};
    assert_int_equal(create_instance(&info, NULL, &gpu.instance), VK_SUCCESS);
    assert_true(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical_device) >= VK_SUCCESS);
    gpu.device = create_bare_device(vkCreateDevice, gpu.physical_device);
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.graphics.handle);
    workload = workload_create(&gpu);
}

static void run_one_scope(void) {
    VkCommandBuffer commands = begin_primary(0);
    GPULAP_CMD_BEGIN(commands, "only");
    work(commands);
    GPULAP_CMD_END(commands);
    RUN(end(commands));
}

/* Calls `run` with gpu.device standing for another device of the same instance, which it then destroys. */
static void with_second_device(PFN_vkCreateDevice create, void (*run_on_it)(void)) {
    const struct gpu first = gpu;
    const struct gpu_pipeline first_workload = workload;
    gpu.device = create_bare_device(create, gpu.physical_device);
    gpu.objects = NULL;
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.graphics.handle);
    workload = workload_create(&gpu);
    run_on_it();
    gpu_destroy_objects(&gpu, NULL);
    vkDestroyDevice(gpu.device, NULL);
    assert_int_equal(gpu.messages, 0);
    gpu = first;
    workload = first_workload;
}

/* It has two subpasses and no attachment. */
static struct gpu_pass create_empty_pass(PFN_vkCreateRenderPass create, uint32_t view_mask) {
    struct gpu_pass pass = {.size = {8, 8}};
    const VkRenderPassMultiviewCreateInfo views = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                                   .subpassCount = 2,
                                                   .pViewMasks = (uint32_t[]){view_mask, view_mask}};
    const VkRenderPassCreateInfo pass_info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                              .pNext = &views,
                                              .subpassCount = 2,
                                              .pSubpasses = (VkSubpassDescription[2]){{0}}};
    VK_CHECK(create(gpu.device, &pass_info, NULL, &pass.handle));
    gpu_own(&gpu, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass.handle);
    const VkFramebufferCreateInfo framebuffer_info = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                      .renderPass = pass.handle,
                                                      .width = 8,
                                                      .height = 8,
                                                      .layers = 1};
    VK_CHECK(vkCreateFramebuffer(gpu.device, &framebuffer_info, NULL, &pass.framebuffer));
    gpu_own(&gpu, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)pass.framebuffer);
    return pass;
}

/* ---- Hooking up ---- */

static void exports_give_scopes_labels_and_memory(void) {
    open_device();
    start_capture(OUTPUT);
    const int64_t before = device_bytes(gpu.device);
    allocate_terrain();
    run_scene();
    run_scene();
    assert_int_equal(device_bytes(gpu.device), before + 4096);
    assert_non_null(strstr(EXPECT_FRAMES(SCENE, SCENE)->memory, "allocate 4096, bind 4096"));
    assert_int_equal(diagnostics, 0);
    assert_int_equal(live_blocks, 0);
    assert_true(allocations_left < LONG_MAX);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL engines_wrapper(VkInstance instance, const char *name) {
    return vkGetInstanceProcAddr(instance, name);
}

static void intercepting_again_counts_nothing_twice(void) {
    const PFN_vkGetInstanceProcAddr once = gpulap_intercept(UNSEEN(vkGetInstanceProcAddr));
    assert_true(gpulap_intercept(UNSEEN(vkGetInstanceProcAddr)) == once);
    assert_true(gpulap_intercept(once) == once);
    assert_true(gpulap_intercept(vkGetInstanceProcAddr) == vkGetInstanceProcAddr);
    assert_true(gpulap_intercept(engines_wrapper) == engines_wrapper);
    assert_true(gpulap_intercept(NULL) == NULL);
    exports_give_scopes_labels_and_memory();
}

static void work_commands_and_aliases_are_hooked_from_either_source(void) {
    set_options((gpulap_auto_options){.scopes = GPULAP_AUTO_DRAWS | GPULAP_AUTO_SUBMITS});
    open_device_with((struct gpu_options){.device_extensions = (const char *const[]){"VK_KHR_device_group", NULL}});
    start_capture(OUTPUT);
    VkCommandBuffer commands = begin_primary(0);
    work(commands);
    GPU_FUNCTION(&gpu, vkCmdDispatch)(commands, 1, 1, 1);
    GPU_FUNCTION(&gpu, vkCmdDispatchBaseKHR)(commands, 0, 0, 0, 1, 1, 1);
    ((PFN_vkCmdDispatchBase)vkGetDeviceProcAddr(gpu.device, "vkCmdDispatchBase"))(commands, 0, 0, 0, 1, 1, 1);
    RUN(end(commands));
    EXPECT_FRAMES("submit(comp(Result), comp(Result), comp(Result), comp(Result))");
}

static void capture_second_device(void) {
    start_capture("second.gpulap");
    run_one_scope();
}

static void each_device_of_an_instance_has_its_own_profiler(void) {
    open_device();
    start_capture(OUTPUT);
    with_second_device(GPU_FUNCTION(&gpu, vkCreateDevice), capture_second_device);
    run_scene();
    EXPECT_FRAMES(SCENE);
    assert_string_equal(read_capture("second.gpulap")->frames[0].tree, "only");
}

static void options_are_checked_and_applied(void) {
    const gpulap_host host = {.log = count_diagnostic};
    const gpulap_auto_options refused[] = {{.host = host, .scopes = 1u << 31},
                                           {.host = host, .reserved = {1}},
                                           {.host = {.allocate = allocate, .log = count_diagnostic}}};
    set_options((gpulap_auto_options){.memory_off = true});
    for (uint32_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(gpulap_set_auto_options(&refused[i]), GPULAP_ERROR_INVALID_ARGUMENT);
    open_device();
    start_capture(OUTPUT);
    assert_null(gpulap_ledger_of(gpu.device));
    assert_null(gpulap_profiler_of(VK_NULL_HANDLE));
    allocate_terrain();
    run_scene();
    assert_string_equal(EXPECT_FRAMES(SCENE)->memory, "");
    assert_int_equal(diagnostics, COUNT_OF(refused));
}

/* ---- The engine's Vulkan stays as it was ---- */

static void the_device_offers_what_it_offers_without_gpulap(void) {
    open_device();
    uint32_t with, without;
    GPU_FUNCTION(&gpu, vkEnumerateDeviceExtensionProperties)(gpu.physical_device, NULL, &with, NULL);
    UNSEEN(vkEnumerateDeviceExtensionProperties)(gpu.physical_device, NULL, &without, NULL);
    assert_int_equal(with, without);
    assert_true(vkGetDeviceProcAddr(gpu.device, "vkQueuePresentKHR") == NULL);
    assert_true(vkGetInstanceProcAddr(NULL, "vkCmdDispatch") == NULL);
}

static int refusals;

static VKAPI_ATTR VkResult VKAPI_CALL list_nothing(const char *layer, uint32_t *count, VkExtensionProperties *list) {
    (void)layer, (void)list;
    *count = 0;
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_plain_instance(const VkInstanceCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator, VkInstance *made) {
    refusals += info->enabledExtensionCount != 0;
    return info->enabledExtensionCount ? VK_ERROR_EXTENSION_NOT_PRESENT
                                       : UNSEEN(vkCreateInstance)(info, allocator, made);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_plain_device(VkPhysicalDevice physical_device,
                                                          const VkDeviceCreateInfo *info,
                                                          const VkAllocationCallbacks *allocator, VkDevice *made) {
    refusals += info->enabledExtensionCount != 0;
    return info->enabledExtensionCount ? VK_ERROR_EXTENSION_NOT_PRESENT
                                       : UNSEEN(vkCreateDevice)(physical_device, info, allocator, made);
}

/* Offers device extensions, and refuses them. */
static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL refusing_loader(VkInstance instance, const char *name) {
    return strcmp(name, "vkCreateDevice") == 0 ? (PFN_vkVoidFunction)create_plain_device
                                               : UNSEEN(vkGetInstanceProcAddr)(instance, name);
}

/* Also has no instance extensions. */
static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL plain_loader(VkInstance instance, const char *name) {
    if (strcmp(name, "vkEnumerateInstanceExtensionProperties") == 0)
        return (PFN_vkVoidFunction)list_nothing;
    return strcmp(name, "vkCreateInstance") == 0 ? (PFN_vkVoidFunction)create_plain_instance
                                                 : refusing_loader(instance, name);
}

static void no_extension_is_added_that_does_not_exist(void) {
    refusals = 0;
    open_bare((PFN_vkCreateInstance)gpulap_intercept(plain_loader)(NULL, "vkCreateInstance"));
    assert_int_equal(refusals, 0);
    assert_non_null(gpulap_profiler_of(gpu.device));
    run_one_scope();
}

static void a_device_that_refuses_the_additions_is_created_without(void) {
    refusals = 0;
    open_bare((PFN_vkCreateInstance)gpulap_intercept(refusing_loader)(NULL, "vkCreateInstance"));
    assert_int_equal(refusals, 1);
    assert_true(diagnostics > 0);
    run_one_scope();
}

/* The fixture ends the program at any Vulkan call that fails. */
static void a_failing_allocator_fails_no_vulkan_call(void) {
    for (long limit = 0; limit == 0 || allocations_left < 0; limit++) {
        allocations_left = limit;
        open_device();
        allocate_terrain();
        const struct gpu_pass pass = gpu_create_pass(&gpu, (VkExtent2D){8, 8}, 1, false);
        set_name(VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass.handle, "pass");
        VkCommandBuffer commands = begin_primary(0);
        gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
        GPULAP_CMD_BEGIN(commands, "inside");
        GPULAP_CMD_END(commands);
        vkCmdEndRenderPass(commands);
        RUN(record_scene(commands));
        close_device();
        assert_int_equal(live_blocks, 0);
    }
    assert_true(diagnostics > 0);
}

static void a_multiview_pass_that_could_not_be_kept_stays_valid(void) {
    open_device();
    start_capture(OUTPUT);
    allocations_left = 0;
    const struct gpu_pass pass = create_empty_pass(vkCreateRenderPass, 3);
    allocations_left = LONG_MAX;
    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    GPULAP_CMD_BEGIN(commands, "first");
    GPULAP_CMD_END(commands);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    GPULAP_CMD_BEGIN(commands, "second");
    GPULAP_CMD_END(commands);
    vkCmdEndRenderPass(commands);
    RUN(end(commands));
    EXPECT_FRAMES("first, second");
}

/* ---- What gpulap never saw ---- */

static void run_unseen(void) {
    assert_null(gpulap_profiler_of(gpu.device));
    assert_null(gpulap_ledger_of(gpu.device));
    assert_true(vkGetDeviceProcAddr(gpu.device, "vkQueueSubmit") ==
                UNSEEN(vkGetDeviceProcAddr)(gpu.device, "vkQueueSubmit"));
    for (int i = 0; i < 5; i++)
        run_one_scope();
}

static void an_unseen_device_gets_one_diagnostic(void) {
    open_device();
    start_capture(OUTPUT);
    with_second_device(UNSEEN(vkCreateDevice), run_unseen);
    run_scene();
    EXPECT_FRAMES(SCENE);
    assert_int_equal(unseen_diagnostics, 1);
    assert_int_equal(diagnostics, 1);
}

static void an_unseen_instance_gets_one_diagnostic(void) {
    open_bare(UNSEEN(vkCreateInstance));
    run_unseen();
    close_device();
    assert_int_equal(unseen_diagnostics, 1);
    assert_int_equal(diagnostics, 1);
}

static void objects_that_another_library_made_can_be_used(void) {
    open_device();
    start_capture(OUTPUT);
    const struct gpu_pass pass = create_empty_pass(UNSEEN(vkCreateRenderPass), 0);
    VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandBufferCount = 1};
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VK_CHECK(UNSEEN(vkCreateCommandPool)(gpu.device, &pool_info, NULL, &allocation.commandPool));
    gpu_own(&gpu, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)allocation.commandPool);
    VkCommandBuffer unseen;
    VK_CHECK(UNSEEN(vkAllocateCommandBuffers)(gpu.device, &allocation, &unseen));
    gpu_begin_commands(unseen, 0);
    work(unseen);

    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    RUN(end(unseen), record_scene(commands));
    VK_CHECK(vkResetCommandPool(gpu.device, allocation.commandPool, 0));
    EXPECT_FRAMES(SCENE);
}

/* ---- With the layer ---- */

static void run_with_own_sink(void) {
    open_device();
    start_capture("own.gpulap");
    allocate_terrain();
    run_scene();
    run_scene();
}

static void assert_two_captures(void) {
    glob_t files;
    assert_int_equal(glob("*.gpulap", 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 2);
    globfree(&files);
}

static void the_layer_records_the_engines_scopes_once(void) {
    run_with_own_sink();
    close_device();
    const uint32_t stamps = read_capture("own.gpulap")->frames[1].stamp_count;

    enable_layer();
    run_with_own_sink();
    const struct capture *capture = EXPECT_FRAMES(SCENE, SCENE);
    assert_int_equal(capture->frames[1].stamp_count, stamps);
    const char *terrain = strstr(capture->memory, "allocate 4096");
    assert_non_null(terrain);
    assert_null(strstr(terrain + 1, "allocate"));
    assert_string_equal(read_capture("own.gpulap")->frames[1].tree, SCENE);
    assert_two_captures();
    assert_int_equal(diagnostics, 0);
}

static void note_tags(void *text, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == GPULAP_EVENT_TAG)
            (void)snprintf((char *)text + strlen(text), 32, "%s=%s@%d ", events[i].name, events[i].site->category,
                           (int)events[i].as.value);
}

static void the_layers_capture_has_its_tags_and_then_the_engines(void) {
    enable_layer();
    setenv("GPULAP_TAGS", "build=7", 1);
    open_device();
    gpulap_set_tag(gpulap_profiler_of(gpu.device), "level", "docks"); /* before the layer opens its file */
    run_scene();
    gpulap_set_tag(gpulap_profiler_of(gpu.device), "level", "roof");
    run_scene();
    EXPECT_FRAMES(SCENE, SCENE);
    unsetenv("GPULAP_TAGS");
    char text[256] = "";
    assert_int_equal(gpulap_replay(OUTPUT, &(gpulap_sink){.user = text, .events = note_tags}, NULL), GPULAP_OK);
    assert_string_equal(text, "build=7@0 level=docks@1 level=roof@2 ");
}

static void the_layers_settings_apply(void) {
    enable_layer();
    setenv("GPULAP_DRAWS", "1", 1);
    open_device();
    run_one_scope();
    EXPECT_FRAMES("only(comp(Result))");
}

static void the_layers_capture_is_whole_if_the_device_is_left(void) {
    enable_layer();
    pid_t child;
    int status;
    assert_int_equal(
        posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"test_auto", "--leave", NULL}, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    const struct capture *capture = read_capture(OUTPUT);
    assert_int_equal(capture->frame_count, 2);
    assert_non_null(strstr(capture->memory, "allocate 8192"));
    assert_two_captures();
}

#define AUTO_TEST(function) \
    { #function, run_layer_test, set_up, leave_folder, (&(struct layer_test){function}) }

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--leave") == 0) {
        run_with_own_sink();
        gpu_create_buffer(&gpu, 8192, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, false);
        return 0;
    }
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    const char *const ci = getenv("CI");
    const bool is_ci = ci && strcmp(ci, "true") == 0;
    validates = is_ci || !getenv("GPULAP_NO_VALIDATION");
    loader = dlopen("libvulkan.so.1", RTLD_NOW);

    /* It stays open, so that the driver is loaded only once. */
    struct gpu first;
    if (!gpu_open(&first, &(struct gpu_options){.validate = validates}))
        return is_ci ? 1 : 77;
    const struct CMUnitTest tests[] = {
        AUTO_TEST(exports_give_scopes_labels_and_memory),
        AUTO_TEST(intercepting_again_counts_nothing_twice),
        AUTO_TEST(work_commands_and_aliases_are_hooked_from_either_source),
        AUTO_TEST(each_device_of_an_instance_has_its_own_profiler),
        AUTO_TEST(options_are_checked_and_applied),
        AUTO_TEST(the_device_offers_what_it_offers_without_gpulap),
        AUTO_TEST(no_extension_is_added_that_does_not_exist),
        AUTO_TEST(a_device_that_refuses_the_additions_is_created_without),
        AUTO_TEST(a_failing_allocator_fails_no_vulkan_call),
        AUTO_TEST(a_multiview_pass_that_could_not_be_kept_stays_valid),
        AUTO_TEST(an_unseen_device_gets_one_diagnostic),
        AUTO_TEST(an_unseen_instance_gets_one_diagnostic),
        AUTO_TEST(objects_that_another_library_made_can_be_used),
        AUTO_TEST(the_layer_records_the_engines_scopes_once),
        AUTO_TEST(the_layers_capture_has_its_tags_and_then_the_engines),
        AUTO_TEST(the_layers_settings_apply),
        AUTO_TEST(the_layers_capture_is_whole_if_the_device_is_left),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpu_close(&first);
    return failures != 0;
}
