/* What the files of the mock device share. */
#ifndef TESTS_MOCK_INTERNAL_H
#define TESTS_MOCK_INTERNAL_H

#include "mock/mock.h"

#include "support/array.h"
#include "support/basics.h"
#include "support/thread.h"

#include <stdlib.h>
#include <string.h>

#define GARBAGE_BYTE 0xa5
#define MOCK_MAX_IMAGES 8u
#define STATISTIC_COUNT 11
#define GRAPHICS_STATISTICS 0x3ffu
#define GRAPHICS_OR_COMPUTE (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)
#define ANY_VIDEO 0x60u /* decode or encode */

/* The head of each Vulkan object. It outlives its destruction, so that a later use can be told. */
struct object {
    const char *kind;
    _Atomic bool alive;
    bool has_allocator;
    bool never_fails;
    uint32_t pending; /* submitted commands that refer to it */
    void *storage;    /* freed with it */
};

enum query_state {
    QUERY_UNINITIALISED,
    QUERY_RESET,
    QUERY_ACTIVE,
    QUERY_AVAILABLE,
    QUERY_USED_BUT_UNAVAILABLE
};

struct work_counts {
    uint64_t vertices;
    uint64_t invocations;
};

struct query {
    union {
        uint64_t ticks;
        struct work_counts counts;
    };
    uint64_t last_run; /* the run that touched it last, on last_queue */
    uint32_t pending;
    uint8_t last_queue;
    uint8_t state;
};

struct pool {
    struct object object; /* storage: the queries */
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics;
    uint32_t count;
};

struct memory {
    struct object object; /* storage: the bytes */
    VkMemoryPropertyFlags properties;
    uint64_t size;
    bool mapped;
};

struct buffer {
    struct object object;
    VkBufferUsageFlags usage;
    uint64_t size;
    struct memory *memory;
    uint64_t offset;
};

struct fence {
    struct object object;
    bool signalled;
    uint32_t queue; /* that it was submitted to last */
    uint64_t ticks; /* when that signalled it */
};

/* A binary one has the values 0 and 1. */
struct semaphore {
    struct object object;
    bool is_timeline;
    uint64_t value;
    uint32_t queue;           /* that was last asked to signal it */
    uint64_t last_run, ticks; /* the run that signalled it, and when */
};

struct swapchain {
    struct object object;
    uint32_t image_count;
    uint32_t acquired; /* a bit for each image */
    bool has_vsync;
    int64_t free_ns[MOCK_MAX_IMAGES]; /* when the display lets go of each */
    int64_t shown_ns;                 /* the refresh of the latest present */
};

struct render_pass {
    struct object object;
    uint32_t view_masks[]; /* one for each subpass */
};

struct command_pool {
    struct object object;
    VkCommandPoolCreateFlags flags;
    uint32_t family;
    struct commands *first;
};

struct query_range {
    struct pool *pool;
    uint32_t first;
    uint32_t count;
};

struct buffer_range {
    struct buffer *buffer;
    uint64_t offset;
    uint64_t size;
};

/* Those up to OP_WORK are action or synchronisation commands. */
enum op {
    OP_STAMP,
    OP_RESET,
    OP_BEGIN_QUERY,
    OP_END_QUERY,
    OP_COPY,
    OP_FILL,
    OP_MARKER,
    OP_BARRIER,
    OP_WORK,
    OP_BEGIN_PASS,
    OP_END_PASS,
    OP_EXECUTE,
    OP_BEGIN_LABEL,
    OP_END_LABEL,
    OP_PROBE
};

struct command {
    enum op op;
    uint32_t flags; /* a stage, result flags, rendering flags, a fill's word, or whether a barrier reaches the host */
    struct query_range queries;
    struct buffer_range bytes; /* no buffer in a barrier means all memory */
    uint64_t number; /* ticks of work, a copy's stride, a secondary's generation, a marker's value, or whether a barrier
                        is full */
    union {
        struct work_counts counts;
        struct commands *secondary;
        int64_t *time_ns;
    };
    uint32_t tag;
};

/* Each dispatchable handle points to one of these, which begins with a key as the loader's objects do. */
struct dispatchable {
    const void *key;
    struct mock *mock;
};

struct commands {
    struct dispatchable head;
    struct command_pool *pool;     /* null if it came from mock_allocate */
    struct commands *next, **link; /* in its pool, or among those that are free */
    int64_t *start_ns;             /* from mock_probe_start */
    uint32_t family;
    uint32_t flags;
    uint64_t generation;
    uint32_t pending;
    ARRAY(struct command) list;
    ARRAY(char) labels;
    struct recording_state {
        enum {
            STAGE_INITIAL,
            STAGE_RECORDING,
            STAGE_EXECUTABLE,
            STAGE_INVALID
        } stage;
        VkCommandBufferUsageFlags usage;
        bool submitted;
        bool in_pass, in_video_scope, per_tile;
        VkRenderingFlags pass_flags;
        uint32_t view_mask;
        const uint32_t *subpass_mask; /* among those of a render pass object */
        struct query_range active;    /* the statistics query */
        bool active_in_pass;
        uint32_t tag;
        struct recorded_commands recorded;
    } now;
};

/* One step of a batch. At most one of its objects is not null. */
struct submitted {
    struct semaphore *wait;
    struct commands *commands;
    struct semaphore *signal;
    struct fence *fence;
    uint64_t value;       /* of the semaphore */
    int64_t *start_ns;    /* of the commands; may be null */
    uint64_t runs_before; /* the runs that the host had seen finish by then */
    bool ends_batch;
};

struct queue {
    struct dispatchable head;
    ARRAY(struct submitted) steps; /* those before `done` have run */
    size_t done;
    uint64_t free_ticks; /* when they ended, or will */
    int64_t label_depth;
    bool is_created;
    bool hangs;
    uint64_t commands_done; /* of the step at `done`, in which it hung */
};

/* Extensions and features, after the GPULAP_FEATURE_* bits. */
enum {
    HAS_ADDRESS_REPORTS = 0x80,
    HAS_SWAPCHAIN = 0x100,
    HAS_PORTABILITY = 0x200,
    HAS_PROPERTIES_2 = 0x400,
    HAS_TIMELINES = 0x800,
    HAS_SUBMIT_2 = 0x1000,
    HAS_RENDERING = 0x2000
};

/* A host read or reset that is under way. */
struct host_access {
    struct host_access *next;
    struct query_range range;
    bool resets;
};

/* A stamp, or a marker at the bottom of the pipe and what it replaced. */
struct late_write {
    struct query_range queries;
    _Atomic uint32_t *marker;
    uint32_t old_value;
};

struct mock {
    struct dispatchable device, instance, physical_device;
    struct mock_config config;
    bool has_instance, has_device; /* from vkCreateInstance and vkCreateDevice, and not yet destroyed */
    uint32_t offered;              /* the extensions and features that may be enabled */
    uint32_t extensions;           /* those that are */
    uint32_t engine_features;      /* HAS_*, which are enabled apart from their extensions */
    uint32_t instance_version;
    _Atomic(const char *) first_violation;
    _Atomic uint64_t violation_count;

    test_mutex mutex; /* guards the rest. Recording takes no lock, so that it hides no race from TSan. */
    struct device_totals totals;
    bool lost;
    struct mock_stop stop;
    bool will_stop, has_stopped;
    uint32_t stopped_tag;
    ARRAY(struct late_write) late_writes; /* since the last barrier of this batch */
    VkDebugUtilsMessengerCreateInfoEXT messenger;
    ARRAY(struct object *) objects;
    ARRAY(struct commands *) command_buffers;
    struct commands *free_commands;
    struct queue queues[MOCK_QUEUE_COUNT];
    ARRAY(struct buffer_range) unseen_writes; /* in this run, and not yet made visible to the host */
    uint64_t runs;
    ARRAY(int64_t) ends_ns; /* of the batches that have been run ahead of the clock */
    struct host_access *host_accesses;
    int64_t epoch_ns; /* the counter read epoch_ticks then, and has taken true_period_ns a tick since */
    uint64_t epoch_ticks;
    double true_period_ns;
};

#define FROM_HANDLE(type, handle) ((struct type *)(uintptr_t)(handle))
#define TO_HANDLE(type, pointer) ((type)(uintptr_t)(pointer))

static inline struct mock *mock_of(const void *dispatchable) {
    return ((const struct dispatchable *)dispatchable)->mock;
}

/* The struct of this type in a pNext chain, or null. */
const void *mock_find_struct(const void *chain, VkStructureType type);

/* Is `condition` true? If not, it counts as a violation of `rule`. */
#define REQUIRE(mock, condition, rule, text) ((condition) || (mock_violate(mock, rule, text), false))
void mock_violate(struct mock *mock, const char *rule, const char *text);

void mock_lock(struct mock *mock);
void mock_unlock(struct mock *mock);

/* Numbers a call that may fail, and says whether this one does. Needs the lock. */
bool mock_call_fails(struct mock *mock);

/* These need the lock. Destroying returns whether there was a live object. */
void *mock_create_object(struct mock *mock, const char *kind, size_t size, const VkAllocationCallbacks *allocator);
bool mock_destroy_object(struct mock *mock, struct object *object, const VkAllocationCallbacks *allocator);
void mock_abandon_submissions(struct mock *mock);
void mock_withdraw(struct commands *commands); /* takes what would run it off the queues */
void mock_lose_device_locked(struct mock *mock);
bool mock_is_busy(const struct mock *mock);

/* The same with the lock taken. Creating stores the handle, or garbage and returns null if the call is to fail. */
void *mock_create_handle(struct mock *mock, const char *kind, size_t size, const void *chain,
                         const VkAllocationCallbacks *allocator, void *handle);
void mock_destroy_handle(struct mock *mock, struct object *object, const VkAllocationCallbacks *allocator);

/* As mock_call_fails, without the lock, for a call on an object that may be null. */
bool mock_call_on_fails(struct mock *mock, const struct object *object);

/* Runs one batch of the first queue, from `first` on, that can run. Needs the lock. */
bool mock_run_any(struct mock *mock, uint32_t first);

/* Whether the clock has reached what the GPU did at this count, which it has unless the GPU runs alongside. These
 * need the lock too. */
bool mock_has_passed(const struct mock *mock, uint64_t ticks);
bool mock_sleep_to_next_end(struct mock *mock); /* of a batch; false if there is none */
void mock_signal_outside_queue(struct mock *mock, struct semaphore *semaphore, uint64_t value, int64_t time_ns);
void mock_show(struct mock *mock, struct swapchain *swapchain, uint32_t image, int64_t rendered_ns);

/* Makes a new mock the one that vkCreateInstance opens, and checks at the end that it was closed. */
void mock_install(struct mock *mock);
void mock_uninstall(struct mock *mock);

/* Adds a command to a recording. */
void mock_append(struct commands *commands, struct command command);

bool mock_check_alive(struct mock *mock, const struct object *object);
bool mock_check_range(struct mock *mock, struct query_range range, const char *rule);

/* Checks the layout of results in `size` bytes, and returns how many they take, or 0 if it is wrong. */
uint64_t mock_check_results(struct mock *mock, struct query_range range, uint64_t address, uint64_t size,
                            uint64_t stride, VkQueryResultFlags flags);

/* Returns whether all were available. */
bool mock_write_results(struct query_range range, void *to, uint64_t stride, VkQueryResultFlags flags);

static inline struct query *queries_of(struct query_range range) {
    return (struct query *)range.pool->object.storage + range.first;
}

/* The counter before it is cut to the valid bits. These need the lock. */
uint64_t mock_ticks_at(const struct mock *mock, int64_t time_ns);
int64_t mock_time_of(const struct mock *mock, uint64_t ticks);
void mock_advance_clock_to(int64_t time_ns);

/* Each file lists its entry points, and ends the list with a null name. */
struct entry_point {
    const char *name;
    PFN_vkVoidFunction function;
};
#define ENTRY(name, function) \
    { #name, (PFN_vkVoidFunction)(1 ? (function) : (PFN_##name)NULL) }
extern const struct entry_point mock_clock_entries[], mock_query_entries[], mock_memory_entries[],
    mock_command_entries[], mock_device_entries[], mock_buffer_entries[], mock_work_entries[], mock_queue_entries[],
    mock_display_entries[], mock_sync_entries[], mock_fault_entries[];

#endif
