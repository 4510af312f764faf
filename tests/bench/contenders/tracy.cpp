// Tracy's Vulkan zones, set up the way that costs it least: no call stacks, no sampling, no calibration in its
// collect, functions straight from the driver, and a viewer that takes its stream as fast as it comes.
#include "contender.h"
#include "tracy_viewer.h"

#define TRACY_VK_USE_SYMBOL_TABLE
#include <tracy/TracyVulkan.hpp>

#include <algorithm>
#include <vector>

namespace {

// A context has 65,536 queries and reads at most half of them at once, so a large frame is spread over several.
constexpr uint32_t context_queries = 65536;
constexpr uint32_t context_zones = 10000;

struct context {
    TracyVkCtx tracy;
    uint32_t next_query;
};
using contexts = std::vector<context>;

void *open_tracy(const workload *workload) {
    const bench_device *device = workload->device;
    bench_commands commands = bench_commands_create(device, 1);
    auto *all = new contexts((workload->scopes + context_zones - 1) / context_zones);
    for (context &context : *all) {
        context.tracy = TracyVkContext(device->instance, device->physical_device, device->device, device->queue,
                                       commands.buffers[0], device->get_instance_proc_addr,
                                       BENCH_FUNCTION(device, vkGetDeviceProcAddr));
    }
    bench_commands_destroy(&commands);
    return all;
}

#define LITERAL(index, literal, inside)             \
    {                                               \
        TracyVkZone(tracy, part.commands, literal); \
        inside                                      \
    }
#define NAMED(index, literal, inside)                                                   \
    {                                                                                   \
        TracyVkZoneTransient(tracy, zone, part.commands, part.names[index].text, true); \
        inside                                                                          \
    }

void record_tracy(void *state, const batch *whole) {
    const uint32_t whole_end = whole->first + whole->count;
    for (batch part = *whole; part.first < whole_end; part.first += part.count) {
        TracyVkCtx tracy = (*static_cast<contexts *>(state))[part.first / context_zones].tracy;
        part.count = std::min(whole_end - part.first, context_zones - part.first % context_zones);
        if (part.workload->named)
            RECORD_SCOPES(&part, NAMED);
        else
            RECORD_SCOPES(&part, LITERAL);
    }
}

void collect_tracy(void *state, uint32_t scopes) {
    for (context &context : *static_cast<contexts *>(state)) {
        const uint32_t zones = std::min(scopes, context_zones);
        scopes -= zones;
        TracyVkCollectHost(context.tracy);
        context.next_query += 2 * zones;
        if (context.next_query > context_queries) // one collect stops where the pool wraps
            TracyVkCollectHost(context.tracy);
        context.next_query %= context_queries;
    }
}

void close_tracy(void *state) {
    auto *all = static_cast<contexts *>(state);
    for (context &context : *all)
        TracyVkDestroy(context.tracy);
    delete all;
    if (!TracyIsConnected)
        bench_invalidate("Tracy had no connection");
}

} // namespace

const contender *contender_of_module() {
    static const contender tracy = {open_tracy, nullptr, record_tracy, nullptr, nullptr, collect_tracy, close_tracy};
    connect_tracy_viewer();
    return &tracy;
}
