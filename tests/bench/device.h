/* The Vulkan devices that suites run on, and command buffers for them.
 *
 *     const struct bench_device *device = bench_null_device();
 *     struct bench_commands commands = bench_commands_create(device, 1);
 *     const gpulap_desc desc = bench_desc(device);    gpulap_create(&desc, &profiler);
 *     each frame:  bench_commands_begin(&commands);   record into commands.buffers[0];
 *                  bench_commands_run(&commands);     end and retire the frame
 */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include "bench.h"

#include <gpulap/gpulap.h>

struct bench_device {
    const char *name;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
    uint32_t features; /* GPULAP_FEATURE_* */
    bool is_software;  /* such as lavapipe, which takes tens of microseconds to run each timestamp */
};

/* A driver with no GPU behind it. It notes each timestamp, and on submission writes them one tick (1 ns) apart in the
 * order of recording and carries out the copies, so trees come out whole. Its fences are always signalled. */
const struct bench_device *bench_null_device(void);

/* The same, but vkCmdWriteTimestamp is an empty function. Ticks rise with the query's index instead, so the times of
 * nested scopes make no sense. */
const struct bench_device *bench_idle_device(void);

/* The best device present, or the one that GPULAP_DEVICE names. Null, with the reason on stderr, if there is none.
 * bench_gpu is the same device for the functions of examples/common. */
const struct bench_device *bench_real_device(void);
struct gpu *bench_gpu(void);

/* Whether it has VK_AMD_buffer_marker, which is then enabled on every device, though in no `features`. */
bool bench_has_markers(void);

#define BENCH_INTERCEPTED 0x1u      /* its functions come through gpulap_intercept */
#define BENCH_LABELS 0x2u           /* it has VK_EXT_debug_utils */
#define BENCH_FRAME_BOUNDARIES 0x4u /* it has VK_EXT_frame_boundary, which the layer provides */

/* Creates an instance and a device on the physical device of bench_gpu. `gpu` is zeroed, and becomes the same device
 * for the functions of examples/common that create objects. */
void bench_open_device(struct bench_device *device, struct gpu *gpu, uint32_t flags);
/* The same with `below` in place of the loader's vkGetInstanceProcAddr. */
void bench_open_device_over(struct bench_device *device, struct gpu *gpu, uint32_t flags,
                            PFN_vkGetInstanceProcAddr below);
void bench_close_device(const struct bench_device *device, struct gpu *gpu);

/* A profiler's description for this device, with labels off. */
gpulap_desc bench_desc(const struct bench_device *device);

#define BENCH_FUNCTION(device, name) ((PFN_##name)bench_function(device, #name))
PFN_vkVoidFunction bench_function(const struct bench_device *device, const char *name);

/* Primary command buffers from one pool, for one thread at a time. */
struct bench_commands {
    const struct bench_device *device;
    VkCommandPool pool;
    VkCommandBuffer *buffers;
    uint32_t count;
};

struct bench_commands bench_commands_create(const struct bench_device *device, uint32_t count);
void bench_commands_destroy(struct bench_commands *commands);

/* Resets and begins all the buffers. */
void bench_commands_begin(const struct bench_commands *commands);

/* Ends the buffers, submits them in order and waits for them. */
void bench_commands_run(const struct bench_commands *commands);

#endif
