/* The frames of programs with windows. They are skipped without an X server, which programs.py gives them. */
#include "rig.h"

#include <dlfcn.h>

/* Xlib is loaded at run time, so that the other tests build without it. */
typedef struct x_display Display;
typedef unsigned long Window, VisualID;
#include <vulkan/vulkan_xlib.h>

static struct {
    Display *display;
    Display *(*XOpenDisplay)(const char *name);
    Window (*XDefaultRootWindow)(Display *display);
    Window (*XCreateSimpleWindow)(Display *display, Window parent, int x, int y, unsigned width, unsigned height,
                                  unsigned border_width, unsigned long border, unsigned long background);
    int (*XResizeWindow)(Display *display, Window window, unsigned width, unsigned height);
    int (*XSync)(Display *display, int discards);
} x11;

struct window {
    const char *name; /* of the label in its frames */
    Window handle;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
};

static bool connect_to_x11(void) {
    void *library = x11.display || !getenv("DISPLAY") ? NULL : dlopen("libX11.so.6", RTLD_NOW);
    if (library) {
#define LOAD(name) memcpy(&x11.name, &(void *){dlsym(library, #name)}, sizeof x11.name)
        LOAD(XOpenDisplay);
        LOAD(XDefaultRootWindow);
        LOAD(XCreateSimpleWindow);
        LOAD(XResizeWindow);
        LOAD(XSync);
        x11.display = x11.XOpenDisplay(NULL);
    }
    return x11.display != NULL;
}

static void open_device_for_windows(void) {
    const struct gpu_options options = {
        .validate = validates,
        .instance_extensions =
            (const char *const[]){VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME, NULL},
        .device_extensions = (const char *const[]){VK_KHR_SWAPCHAIN_EXTENSION_NAME, NULL}};
    if (!connect_to_x11() || !gpu_open(&gpu, &options))
        skip();
    workload = workload_create(&gpu);
}

/* An engine may pass the old swapchain on, or destroy it first. */
static void resize(struct window *window, uint32_t size, bool passes_old) {
    x11.XResizeWindow(x11.display, window->handle, size, size);
    x11.XSync(x11.display, false);
    VkSurfaceCapabilitiesKHR limits;
    VkSurfaceFormatKHR format;
    VK_CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical_device, window->surface, &limits));
    VK_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(gpu.physical_device, window->surface, &(uint32_t){1}, &format));
    VK_CHECK(vkDeviceWaitIdle(gpu.device));
    if (!passes_old)
        vkDestroySwapchainKHR(gpu.device, window->swapchain, NULL);
    const VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                           .surface = window->surface,
                                           .minImageCount = limits.minImageCount,
                                           .imageFormat = format.format,
                                           .imageColorSpace = format.colorSpace,
                                           .imageExtent = limits.currentExtent,
                                           .imageArrayLayers = 1,
                                           .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                           .preTransform = limits.currentTransform,
                                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                           .oldSwapchain = passes_old ? window->swapchain : VK_NULL_HANDLE};
    VK_CHECK(vkCreateSwapchainKHR(gpu.device, &info, NULL, &window->swapchain));
    vkDestroySwapchainKHR(gpu.device, info.oldSwapchain, NULL);
}

static struct window open_window(const char *name) {
    struct window window = {
        .name = name,
        .handle = x11.XCreateSimpleWindow(x11.display, x11.XDefaultRootWindow(x11.display), 0, 0, 1, 1, 0, 0, 0)};
    const VkXlibSurfaceCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, .dpy = x11.display, .window = window.handle};
    VK_CHECK(GPU_FUNCTION(&gpu, vkCreateXlibSurfaceKHR)(gpu.instance, &info, NULL, &window.surface));
    resize(&window, 32, false);
    return window;
}

static void close_window(const struct window *window) {
    VK_CHECK(vkDeviceWaitIdle(gpu.device));
    vkDestroySwapchainKHR(gpu.device, window->swapchain, NULL);
    vkDestroySurfaceKHR(gpu.instance, window->surface, NULL);
}

/* One submit and one present. */
static void draw(const struct window *window) {
    VkImage images[16];
    uint32_t index, count;
    VK_CHECK(vkGetSwapchainImagesKHR(gpu.device, window->swapchain, &count, NULL));
    assert_in_range(count, 1, COUNT_OF(images));
    VK_CHECK(vkGetSwapchainImagesKHR(gpu.device, window->swapchain, &count, images));
    VkFence acquired = gpu_create_fence(&gpu, false);
    VK_CHECK(vkAcquireNextImageKHR(gpu.device, window->swapchain, UINT64_MAX, VK_NULL_HANDLE, acquired, &index));
    gpu_wait(&gpu, acquired);

    VkCommandBuffer commands = begin_primary(0);
    labelled_work(commands, window->name);
    const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                          .image = images[index],
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
    RUN(end(commands));
    const VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   .swapchainCount = 1,
                                   .pSwapchains = &window->swapchain,
                                   .pImageIndices = &index};
    VK_CHECK(vkQueuePresentKHR(gpu.graphics.handle, &info));
}

/* Plays a script with the windows "a" and "b", which are opened in that order. A small letter draws one. A capital
 * resizes it, passing the old swapchain on, and 1 and 2 do so without. */
static void play(const char *script) {
    open_device_for_windows();
    struct window windows[2];
    windows[0] = open_window("a");
    windows[1] = open_window("b");
    for (const char *step = script; *step; step++) {
        if (strchr("ab", *step))
            draw(&windows[*step - 'a']);
        else if (*step != ' ')
            resize(&windows[*step == 'B' || *step == '2'], 33 + (uint32_t)(step - script), *step >= 'A');
    }
    close_window(&windows[0]);
    close_window(&windows[1]);
}

#define A "submit(a)"
#define B "submit(b)"
#define BOTH A ", " B

static void two_windows_share_a_frame(void) {
    play("ab ab ab");
    EXPECT_FRAMES(BOTH, BOTH, BOTH);
}

static void the_window_that_is_presented_most_often_ends_the_frames(void) {
    play("ab a a ab a a a ab a");
    EXPECT_FRAMES(BOTH, A ", " A, A, B ", " A, A, A, A, B ", " A);
}

static void a_window_that_is_resized_changes_no_frame(void) {
    play("ab A ab B ab 1 ab 2 ab a B b");
    EXPECT_FRAMES(BOTH, BOTH, BOTH, BOTH, BOTH, BOTH);
}

static void uploads_before_a_window_is_drawn_join_its_first_frame(void) {
    open_device_for_windows();
    const struct window window = open_window("a");
    VkCommandBuffer upload = begin_primary(0);
    gpu_barrier(upload);
    RUN(end(upload));
    draw(&window);
    draw(&window);
    close_window(&window);
    EXPECT_FRAMES("submit, " A, A);
}

int run_without_presenting(void) {
    open_device_for_windows();
    open_window("a");
    for (int i = 0; i < 100; i++)
        RUN(record_labelled("a", 0));
    return gpu.messages != 0;
}

static void a_window_that_is_never_presented_holds_back_no_frame_at_exit(void) {
    open_device_for_windows();
    close_device();
    setenv("GPULAP_OUTPUT", "child.gpulap", 1);
    run_child("never presents");
    const struct capture *capture = read_capture("child.gpulap");
    assert_int_equal(capture->frame_count, 100);
    for (uint32_t i = 0; i < capture->frame_count; i++)
        assert_string_equal(capture->frames[i].tree, A);
}

int run_window_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(two_windows_share_a_frame),
        LAYER_TEST(the_window_that_is_presented_most_often_ends_the_frames),
        LAYER_TEST(a_window_that_is_resized_changes_no_frame),
        LAYER_TEST(uploads_before_a_window_is_drawn_join_its_first_frame),
        LAYER_TEST(a_window_that_is_never_presented_holds_back_no_frame_at_exit),
    };
    return cmocka_run_group_tests_name("windows", tests, NULL, NULL);
}
