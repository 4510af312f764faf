/* A Vulkan device for tests, stricter than the validation layer. gpulap reaches it through mock_get_instance_proc_addr;
 * a test plays the engine through that too, or with the short calls below. The GPU runs only when the test says so.
 *
 * Threads: as in Vulkan. A command buffer belongs to one thread at a time, and all else may be called from any. */
#ifndef TESTS_MOCK_MOCK_H
#define TESTS_MOCK_MOCK_H

#include <gpulap/gpulap.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The device ---- */

/* The families as they are by default. Queue N belongs to family N % MOCK_FAMILY_COUNT. */
enum {
    MOCK_GRAPHICS,
    MOCK_COMPUTE,
    MOCK_TRANSFER,
    MOCK_NO_TIMESTAMPS, /* graphics, with zero valid bits */
    MOCK_VIDEO,
    MOCK_FAMILY_COUNT,
    MOCK_SECOND_GRAPHICS = MOCK_FAMILY_COUNT,
    MOCK_QUEUE_COUNT = 2 * MOCK_FAMILY_COUNT
};

/* What a timestamp in a multiview pass leaves in the queries after its first. */
enum mock_extra_views {
    MOCK_VIEWS_ZERO,
    MOCK_VIEWS_TIMES,
    MOCK_VIEWS_NEVER_AVAILABLE
};

/* What waits until the display lets go of an image. */
enum mock_image_wait {
    MOCK_WAIT_IN_ACQUIRE,
    MOCK_WAIT_IN_PRESENT,
    MOCK_WAIT_IN_SEMAPHORE
};

#define MOCK_MAX_TIME_DOMAINS 8

struct mock_config {
    uint32_t features;    /* GPULAP_FEATURE_*: offered, and enabled until vkCreateInstance is called */
    uint32_t api_version; /* below 1.2, host reset exists only as the extension */
    struct {
        VkQueueFlags flags;
        uint32_t valid_bits;
    } families[MOCK_FAMILY_COUNT];
    enum mock_extra_views extra_views;
    bool moltenvk;          /* lists VK_KHR_portability_subset, and has MoltenVK's limits on pools */
    bool host_read_waits;   /* as lavapipe: vkGetQueryPoolResults while anything is pending is a wait */
    bool lavapipe;          /* has Mesa's vendor id and the type of a CPU */
    bool needs_allocator;   /* each object must be created with allocation callbacks */
    bool keeps_memory;      /* mapped memory outlasts the loss of the device */
    bool reads_when_lost;   /* so do queries; otherwise every read is refused, as radv and nvk do */
    bool reports_addresses; /* offers VK_EXT_device_address_binding_report */
    bool quiet;             /* violations are not printed */

    float period_ns;             /* as reported; the counter runs at 1 ns if this is no positive number */
    double drift_ppm;            /* how much faster than its period the counter runs */
    uint64_t start_ticks;        /* the counter when the device is created */
    uint64_t stamp_cost_ticks;   /* GPU time that follows each timestamp */
    uint64_t copy_cost_ticks;    /* and each copy of results */
    uint64_t lost_overlap_ticks; /* GPU time before a timestamp that follows work with no barrier or stamp between */
    bool calibration_is_ext;     /* the extension goes by its EXT names, not KHR */
    uint64_t deviation_ns;       /* as reported; each calibration is off by up to half of it */
    int64_t calibration_skew_ns; /* how far the calibrated device clock is ahead of the one that queries read */
    uint32_t time_domain_count;
    VkTimeDomainEXT time_domains[MOCK_MAX_TIME_DOMAINS];

    /* A batch starts by itself once it can, and a wait moves the clock to its end. Its results are there early, and a
     * timeline shows only its latest signal. */
    bool runs_alongside;
    int64_t start_latency_ns; /* then, from a submit or a host's signal to the start */
    int64_t refresh_ns;       /* then, of the display for FIFO swapchains; 0 for no vsync */
    enum mock_image_wait image_wait;

    /* Calls that may return an error are numbered from 1, and these run out of memory. */
    uint64_t first_failing_call;
    uint64_t failing_call_count;
    uint32_t max_pools;       /* creating more fails */
    uint32_t failing_submits; /* this many of the next calls that submit run out of memory */

    uint64_t (*distort_stamp)(void *user, uint64_t ticks); /* replaces what each timestamp reads; may be null */
    void (*during_host_access)(void *user);                /* runs inside a host read or reset; may be null */
    void *user;
};

struct mock;

/* A Vulkan 1.3 device with every feature but labels and statistics, 64 valid bits and a period of 1 ns. */
struct mock_config mock_default_config(void);
struct mock *mock_create(const struct mock_config *config);

/* Returns the number of violations that were not taken, leaks included. */
uint64_t mock_destroy(struct mock *mock);

/* The live configuration, to change while no other thread uses the device. mock_set_period changes the period. */
struct mock_config *mock_settings(struct mock *mock);

/* Its vkCreateInstance opens the mock that this thread created last, which takes one instance and one device.
 * Work is measured in ticks: vkCmdDispatch(ticks, invocations, 1), vkCmdDraw(vertices, ticks, 0, 0), and the size of
 * the one region of a vkCmdCopyBuffer. */
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL mock_get_instance_proc_addr(VkInstance instance, const char *name);

/* Chained to the create info of a fence or command pool, it spares that object and its command buffers from failing
 * calls. This tells the engine's objects from gpulap's. */
extern const VkBaseInStructure mock_never_fails;

/* Lets this thread wait this many times from now on; any other wait is a violation. A wait runs the GPU only as far
 * as it must. */
void mock_allow_waits(uint32_t count);

/* Fills in the handles, the loader and the features, for a test that creates no instance. */
void mock_describe(struct mock *mock, gpulap_desc *desc);

/* The first rule broken since the last call, as a VUID's number or a word, or "". Forgets all that were broken. */
const char *mock_take_violation(struct mock *mock);

struct device_totals {
    uint64_t fallible_calls;
    uint64_t failed_calls;
    uint64_t pools_created;
    uint64_t live_pools;
    uint64_t live_queries;
    uint64_t live_memory_bytes;
    uint64_t host_reads;
    uint64_t host_resets;
    uint64_t calibrations;
    uint64_t stamps_run;
    uint64_t copies_run;
    uint64_t submit_calls;
    uint64_t fences_submitted;
    uint64_t live_command_buffers;
};
struct device_totals mock_totals(struct mock *mock);

/* Abandons what is pending and fills mapped memory with garbage. Every call that can say so returns DEVICE_LOST. */
void mock_lose_device(struct mock *mock);

/* ---- Hangs and faults ---- */

struct mock_stop {
    uint64_t skipped;   /* this many commands of work run first, on any queue */
    uint32_t lookahead; /* the front end goes this many commands further, unless it comes to a barrier or a wait */
    /* A fault also takes back this many stamps and markers, whose work was still running: none from before a barrier.
     */
    uint32_t overlap;
    bool is_fault;    /* it loses the device; otherwise the queue hangs */
    uint64_t address; /* of an invalid read, for VK_EXT_device_fault; 0 for none */
};

/* Makes the GPU stop in a command of work. */
void mock_stop_gpu(struct mock *mock, struct mock_stop stop);

/* Lets a queue that hangs go on from that command, when it is next run. */
void mock_resume(struct mock *mock);

/* Whether it has stopped, and the tag of the command in which it did. */
bool mock_has_stopped(struct mock *mock, uint32_t *tag);

/* The commands that follow carry this number. */
void mock_tag(VkCommandBuffer commands, uint32_t tag);

/* A barrier from all commands to all commands. */
void mock_barrier(VkCommandBuffer commands);

/* Tells the instance's debug messenger that an object has been bound to addresses, or unbound. */
void mock_report_binding(struct mock *mock, VkObjectType type, uint64_t handle, uint64_t address, uint64_t size,
                         bool is_bound);

/* ---- Time ----
 * Linking the mock replaces gpulap_now_ns with one virtual clock for the process. It moves only as a GPU runs, and
 * through mock_sleep. */

void mock_sleep(int64_t duration_ns);
void mock_set_period(struct mock *mock, float period_ns);

/* Makes the counter read `ticks` at the start of the next run, as after power saving. */
void mock_set_counter(struct mock *mock, uint64_t ticks);

/* How many locks the library has taken on this thread. */
uint64_t mock_locks_taken(void);

/* ---- Command buffers ---- */

#define MOCK_SECONDARY 0x1u
#define MOCK_PROTECTED 0x2u
#define MOCK_SEVERAL_DEVICES 0x4u

/* Handles are used again after mock_free, and the device frees those that are left. */
VkCommandBuffer mock_allocate(struct mock *mock, uint32_t family, uint32_t flags);
void mock_free(VkCommandBuffer commands);

/* Discards the earlier recording. `view_mask` is that of the pass which a secondary continues. */
void mock_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage, uint32_t view_mask);
void mock_end(VkCommandBuffer commands);

/* Work that takes time, and work that counts: a draw has a primitive for 3 vertices and 10 fragments for each. */
void mock_work(VkCommandBuffer commands, uint64_t ticks);
void mock_draw(VkCommandBuffer commands, uint64_t vertices);
void mock_dispatch(VkCommandBuffer commands, uint64_t invocations);

/* Stores the true host time when the GPU gets here. It is no command, so it may go anywhere. */
void mock_probe(VkCommandBuffer commands, int64_t *time_ns);

/* The same for the start of the next submission of a primary. */
void mock_probe_start(VkCommandBuffer commands, int64_t *time_ns);

void mock_begin_pass(VkCommandBuffer commands, uint32_t view_mask, VkRenderingFlags flags);
void mock_end_pass(VkCommandBuffer commands);
void mock_set_video_scope(VkCommandBuffer commands, bool inside);
void mock_set_per_tile(VkCommandBuffer commands, bool inside);
void mock_execute(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries);

/* The queries, transfers of results, barriers and labels that were recorded: what gpulap adds. */
struct recorded_commands {
    uint32_t commands;
    uint32_t stamps;
    uint32_t markers;
    uint32_t copies;
    uint32_t resets;
    uint32_t statistics_queries;
    uint32_t open_labels;
    const char *labels; /* such as "outer(inner())"; valid until the next command */
};
struct recorded_commands mock_recorded(VkCommandBuffer commands);

/* ---- Queues ----
 * A submission is stalled until its queue is run. To discard a recording, do not submit it. */

void mock_submit(struct mock *mock, uint32_t queue, uint32_t count, const VkCommandBuffer *commands);

/* Runs the queue's oldest batch, if it has one that waits for no semaphore, from now, and moves the clock to its end.
 */
bool mock_run_next(struct mock *mock, uint32_t queue);
void mock_run_queue(struct mock *mock, uint32_t queue);

/* Runs all queues side by side, each from now. */
void mock_run(struct mock *mock);

#ifdef __cplusplus
}
#endif

#endif
