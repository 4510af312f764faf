/* A thread that polls a timeline semaphore is held up by nothing else in the program. */
#include "rig.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_S 20

static VkSemaphore timeline;
static uint64_t awaited;

static void *poll_timeline(void *unused) {
    for (uint64_t value = 0; value < awaited; usleep(100))
        VK_CHECK(vkGetSemaphoreCounterValue(gpu.device, timeline, &value));
    return unused;
}

/* Whether another thread gets to see the semaphore reach `awaited`, while this one does nothing. */
static bool can_poll(void) {
    pthread_t thread;
    const struct timespec limit = {.tv_sec = time(NULL) + PATIENCE_S};
    return !pthread_create(&thread, NULL, poll_timeline, NULL) && !pthread_timedjoin_np(thread, NULL, &limit);
}

/* ---- A long submit ---- */

/* The driver's allocator is a place inside its vkQueueSubmit at which a test can stop. */
static _Thread_local bool stops_in_driver;
static unsigned stop_count, blocked_count;

static VKAPI_ATTR void *VKAPI_CALL allocate(void *user, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    (void)user, (void)scope;
    if (stops_in_driver && !blocked_count) {
        stop_count++;
        blocked_count += !can_poll();
    }
    return memalign(alignment, size);
}

static VKAPI_ATTR void *VKAPI_CALL reallocate(void *user, void *memory, size_t size, size_t alignment,
                                              VkSystemAllocationScope scope) {
    (void)user, (void)alignment, (void)scope;
    return realloc(memory, size);
}

static VKAPI_ATTR void VKAPI_CALL release_memory(void *user, void *memory) {
    (void)user;
    free(memory);
}

static const VkAllocationCallbacks allocator = {
    .pfnAllocation = allocate, .pfnReallocation = reallocate, .pfnFree = release_memory};

static void open_device_with_allocator(void) {
    assert_true(gpu_open(&gpu, &(struct gpu_options){.validate = validates}));
    vkDestroyDevice(gpu.device, NULL);
    const VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .timelineSemaphore = VK_TRUE};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = gpu.graphics.family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    VK_CHECK(vkCreateDevice(gpu.physical_device, &info, &allocator, &gpu.device));
    vkGetDeviceQueue(gpu.device, gpu.graphics.family, 0, &gpu.graphics.handle);
    workload = workload_create(&gpu);
}

static void a_poll_does_not_wait_for_a_submit(void) {
    open_device_with_allocator();
    timeline = create_timeline();
    awaited = 1;
    submit_between(record_labelled("a", 0), timeline, 0, awaited);
    VkCommandBuffer commands = record_labelled("b", 0);
    VkFence fence = gpu_create_fence(&gpu, false);
    stops_in_driver = true;
    gpu_submit(&gpu.graphics, 1, &commands, fence);
    stops_in_driver = false;

    gpu_destroy_objects(&gpu, NULL);
    vkDestroyDevice(gpu.device, &allocator);
    gpu.device = VK_NULL_HANDLE;
    EXPECT_FRAMES("submit(a)", "submit(b)");
    assert_int_equal(blocked_count, 0);
    if (!stop_count)
        skip();
}

/* ---- A slow sink ---- */

static void *drain(void *pipe) {
    char bytes[4096];
    FILE *copy = fopen("copy.gpulap", "w");
    for (ssize_t size; copy && (size = read(*(int *)pipe, bytes, sizeof bytes)) > 0;)
        (void)fwrite(bytes, 1, (size_t)size, copy);
    return copy && fclose(copy) == 0 ? pipe : NULL;
}

static void a_poll_does_not_wait_for_an_output_that_nobody_reads(void) {
    enum {
        FRAMES = 200
    };
    assert_int_equal(mkfifo(OUTPUT, 0600), 0);
    int pipe = open(OUTPUT, O_RDONLY | O_NONBLOCK);
    const int capacity = fcntl(pipe, F_SETPIPE_SZ, 4096);
    open_device();
    timeline = create_timeline();
    for (awaited = 1; awaited <= FRAMES; awaited++) {
        char name[256]; /* each frame adds a long one to the capture */
        (void)snprintf(name, sizeof name, "%0250u", (unsigned)awaited * 2654435761u);
        submit_between(record_labelled(name, 0), timeline, 0, awaited);
        assert_true(can_poll());
        usleep(5000); /* so that the writer meets the full pipe before the last frames */
    }

    pthread_t reader;
    assert_int_equal(fcntl(pipe, F_SETFL, 0), 0);
    assert_int_equal(pthread_create(&reader, NULL, drain, &pipe), 0);
    close_device();
    assert_int_equal(pthread_join(reader, NULL), 0);
    close(pipe);
    assert_int_equal(read_capture("copy.gpulap")->frame_count, FRAMES);
    struct stat copy;
    assert_int_equal(stat("copy.gpulap", &copy), 0);
    assert_true(capacity > 0 && copy.st_size > 4 * capacity);
}

int run_poll_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_poll_does_not_wait_for_a_submit),
        LAYER_TEST(a_poll_does_not_wait_for_an_output_that_nobody_reads),
    };
    return cmocka_run_group_tests_name("polls", tests, NULL, NULL);
}
