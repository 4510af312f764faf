/* The fixture of the layer's tests; rig.h describes it. */
#include "rig.h"

#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

struct gpu gpu;
struct gpu_pipeline workload;
bool validates;

static char folder[sizeof "/tmp/gpulap-layer-XXXXXX"];
static int real_stderr;

int enter_folder(void **state) {
    (void)state;
    memcpy(folder, "/tmp/gpulap-layer-XXXXXX", sizeof folder);
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    setenv("GPULAP_OUTPUT", OUTPUT, 1);
    unsetenv("GPULAP_OUTPUT_EXCLUSIVE");
    unsetenv("GPULAP_BUDGET_PERCENT");
    unsetenv("GPULAP_DRAWS");
    real_stderr = dup(STDERR_FILENO);
    const int file = open("stderr.txt", O_WRONLY | O_CREAT | O_APPEND, 0600);
    return dup2(file, STDERR_FILENO) < 0 ? -1 : close(file);
}

const char *printed(void) {
    static char text[16384];
    FILE *file = fopen("stderr.txt", "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    return text;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state) {
    (void)state;
    if (gpu.device)
        gpu_close(&gpu);
    gpu.device = VK_NULL_HANDLE;
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    (void)fputs(printed(), stderr);
    return nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

void run_layer_test(void **state) {
    ((const struct layer_test *)*state)->run();
}

void open_device_with(struct gpu_options options) {
    options.validate = validates;
    options.instance_extensions = (const char *const[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME, NULL};
    assert_true(gpu_open(&gpu, &options));
    workload = workload_create(&gpu);
}

void open_device(void) {
    open_device_with((struct gpu_options){0});
}

void close_device(void) {
    gpu_close(&gpu);
    gpu.device = VK_NULL_HANDLE;
    assert_int_equal(gpu.messages, 0);
}

const struct capture *finish(void) {
    close_device();
    return read_capture(OUTPUT);
}

const struct capture *expect_frames(const char *const *trees) {
    const struct capture *capture = finish();
    uint32_t count = 0;
    bool are_timed = true;
    for (; trees[count]; count++) {
        assert_string_equal(capture->frames[count].tree, trees[count]);
        are_timed = are_timed && !strchr(trees[count], ':');
    }
    assert_int_equal(capture->frame_count, count);
    if (are_timed)
        assert_null(strstr(printed(), "gpulap"));
    return capture;
}

/* ---- Recording ---- */

VkCommandBuffer begin_primary(VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin_commands(commands, usage);
    return commands;
}

VkCommandBuffer begin_secondary(const VkCommandBufferInheritanceInfo *pass) {
    VkCommandBuffer commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                           .pInheritanceInfo = pass};
    if (pass)
        VK_CHECK(vkBeginCommandBuffer(commands, &info));
    else
        gpu_begin_commands(commands, 0);
    return commands;
}

VkCommandBuffer end(VkCommandBuffer commands) {
    VK_CHECK(vkEndCommandBuffer(commands));
    return commands;
}

void begin_label(VkCommandBuffer commands, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    GPU_FUNCTION(&gpu, vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
}

void end_label(VkCommandBuffer commands) {
    GPU_FUNCTION(&gpu, vkCmdEndDebugUtilsLabelEXT)(commands);
}

void set_name(VkObjectType type, uint64_t handle, const char *name) {
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, handle,
                                                name};
    VK_CHECK(GPU_FUNCTION(&gpu, vkSetDebugUtilsObjectNameEXT)(gpu.device, &info));
}

void work(VkCommandBuffer commands) {
    workload_run(commands, &workload, 1, 10);
}

void labelled_work(VkCommandBuffer commands, const char *name) {
    begin_label(commands, name);
    work(commands);
    end_label(commands);
}

VkCommandBuffer record_labelled(const char *name, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = begin_primary(usage);
    labelled_work(commands, name);
    return end(commands);
}

void run(const VkCommandBuffer *commands) {
    uint32_t count = 0;
    while (commands[count])
        count++;
    VkFence fence = gpu_create_fence(&gpu, false);
    gpu_submit(&gpu.graphics, count, commands, fence);
    gpu_wait(&gpu, fence);
}

VkSemaphore create_timeline(void) {
    const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore timeline;
    VK_CHECK(vkCreateSemaphore(gpu.device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0},
                               NULL, &timeline));
    gpu_own(&gpu, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)timeline);
    return timeline;
}

void submit_between(VkCommandBuffer commands, VkSemaphore timeline, uint64_t wait, uint64_t signal) {
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &wait, 1, &signal};
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &stage, 1, &commands, 1, &timeline};
    VK_CHECK(vkQueueSubmit(gpu.graphics.handle, 1, &info, VK_NULL_HANDLE));
}

void release(VkSemaphore timeline) {
    const VkSemaphoreSignalInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = 1};
    VK_CHECK(vkSignalSemaphore(gpu.device, &info));
}
