/* The floor: the driver's own calls, on one pool that is large enough, with no record of what was timed. */
#include "contender.h"

#include <stdlib.h>

struct bare {
    const struct bench_device *device;
    VkQueryPool pool;
    uint64_t *ticks;
    PFN_vkCmdWriteTimestamp write_timestamp;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    PFN_vkGetQueryPoolResults get_results;
    PFN_vkResetQueryPool reset;
};

static void *open_bare(const struct workload *workload) {
    const struct bench_device *device = workload->device;
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2 * workload->scopes,
    };
    struct bare *bare = bench_allocate(1, sizeof *bare);
    *bare = (struct bare){
        .device = device,
        .ticks = bench_allocate(info.queryCount, sizeof *bare->ticks),
        .write_timestamp = BENCH_FUNCTION(device, vkCmdWriteTimestamp),
        .begin_label = workload->labels ? BENCH_FUNCTION(device, vkCmdBeginDebugUtilsLabelEXT) : NULL,
        .end_label = workload->labels ? BENCH_FUNCTION(device, vkCmdEndDebugUtilsLabelEXT) : NULL,
        .get_results = BENCH_FUNCTION(device, vkGetQueryPoolResults),
        .reset = BENCH_FUNCTION(device, vkResetQueryPool),
    };
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkCreateQueryPool)(device->device, &info, NULL, &bare->pool));
    bare->reset(device->device, bare->pool, 0, info.queryCount);
    return bare;
}

#define STAMP(query) bare->write_timestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, bare->pool, query)
#define STAMPED(index, literal, inside) \
    {                                   \
        STAMP(2 * (index));             \
        inside STAMP(2 * (index) + 1);  \
    }
#define LABELLED(index, literal, inside)                                  \
    {                                                                     \
        begin_label(bare, batch->commands, literal);                      \
        STAMPED(index, literal, inside) bare->end_label(batch->commands); \
    }

static void begin_label(const struct bare *bare, VkCommandBuffer commands, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    bare->begin_label(commands, &label);
}

static void record_bare(void *state, const struct batch *batch) {
    const struct bare *bare = state;
    if (bare->begin_label)
        RECORD_SCOPES(batch, LABELLED);
    else
        RECORD_SCOPES(batch, STAMPED);
}

static void collect_bare(void *state, uint32_t scopes) {
    const struct bare *bare = state;
    const size_t stride = sizeof *bare->ticks;
    BENCH_REQUIRE(!bare->get_results(bare->device->device, bare->pool, 0, 2 * scopes, 2 * scopes * stride, bare->ticks,
                                     stride, VK_QUERY_RESULT_64_BIT));
    bare->reset(bare->device->device, bare->pool, 0, 2 * scopes);
}

static void close_bare(void *state) {
    struct bare *bare = state;
    BENCH_FUNCTION(bare->device, vkDestroyQueryPool)(bare->device->device, bare->pool, NULL);
    free(bare->ticks);
    free(bare);
}

const struct contender *contender_bare(void) {
    static const struct contender bare = {
        .open = open_bare, .record = record_bare, .collect = collect_bare, .close = close_bare};
    return &bare;
}
