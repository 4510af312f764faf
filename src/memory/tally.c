/* The ledger's counters and what they are called. */
#include "memory/tally.h"

static const char *const tally_use_names[] = {"unbound", "buffers", "images", "commands", "driver"};
static const char *const tally_state_names[] = {"in use", "backing heaps", "cached"};
static const char *const tally_scope_names[] = {"command", "object", "cache", "device", "instance"};
static const char *const tally_owner_names[TALLY_HOST - TALLY_DRIVER] = {
    [VK_OBJECT_TYPE_UNKNOWN] = "other",
    [VK_OBJECT_TYPE_INSTANCE] = "instance",
    [VK_OBJECT_TYPE_PHYSICAL_DEVICE] = "physical device",
    [VK_OBJECT_TYPE_DEVICE] = "device",
    [VK_OBJECT_TYPE_QUEUE] = "queues",
    [VK_OBJECT_TYPE_SEMAPHORE] = "semaphores",
    [VK_OBJECT_TYPE_COMMAND_BUFFER] = "command buffers",
    [VK_OBJECT_TYPE_FENCE] = "fences",
    [VK_OBJECT_TYPE_DEVICE_MEMORY] = "memory objects",
    [VK_OBJECT_TYPE_BUFFER] = "buffers",
    [VK_OBJECT_TYPE_IMAGE] = "images",
    [VK_OBJECT_TYPE_EVENT] = "events",
    [VK_OBJECT_TYPE_QUERY_POOL] = "query pools",
    [VK_OBJECT_TYPE_BUFFER_VIEW] = "buffer views",
    [VK_OBJECT_TYPE_IMAGE_VIEW] = "image views",
    [VK_OBJECT_TYPE_SHADER_MODULE] = "shader modules",
    [VK_OBJECT_TYPE_PIPELINE_CACHE] = "pipeline caches",
    [VK_OBJECT_TYPE_PIPELINE_LAYOUT] = "pipeline layouts",
    [VK_OBJECT_TYPE_RENDER_PASS] = "render passes",
    [VK_OBJECT_TYPE_PIPELINE] = "pipelines",
    [VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT] = "descriptor set layouts",
    [VK_OBJECT_TYPE_SAMPLER] = "samplers",
    [VK_OBJECT_TYPE_DESCRIPTOR_POOL] = "descriptor pools",
    [VK_OBJECT_TYPE_DESCRIPTOR_SET] = "descriptor sets",
    [VK_OBJECT_TYPE_FRAMEBUFFER] = "framebuffers",
    [VK_OBJECT_TYPE_COMMAND_POOL] = "command pools",
};

/* A counter's name is its group's title and then, in a group of several, its member's name or else its index. */
static const struct tally_group {
    uint32_t first, end;
    const char *title;
    const char *const *members;
} tally_groups[] = {
    [GPULAP_GROUP_DEVICE] = {TALLY_DEVICE, TALLY_HEAP, "Device memory", NULL},
    [GPULAP_GROUP_HEAP] = {TALLY_HEAP, TALLY_TYPE, "Device memory: heap ", NULL},
    [GPULAP_GROUP_TYPE] = {TALLY_TYPE, TALLY_USE, "Device memory: type ", NULL},
    [GPULAP_GROUP_USE] = {TALLY_USE, TALLY_STATE, "Device memory: ", tally_use_names},
    [GPULAP_GROUP_STATE] = {TALLY_STATE, TALLY_IMPORTED, "Device memory: ", tally_state_names},
    [GPULAP_GROUP_IMPORTED] = {TALLY_IMPORTED, TALLY_DRIVER, "Device memory: imported", NULL},
    [GPULAP_GROUP_DRIVER] = {TALLY_DRIVER, TALLY_HOST, "Driver memory: ", tally_owner_names},
    [GPULAP_GROUP_HOST] = {TALLY_HOST, TALLY_HOST_SCOPE, "Host memory", NULL},
    [GPULAP_GROUP_HOST_SCOPE] = {TALLY_HOST_SCOPE, TALLY_BUDGET, "Host memory: scope ", tally_scope_names},
    [GPULAP_GROUP_BUDGET] = {TALLY_BUDGET, TALLY_BUDGET_USAGE, "Memory budget: heap ", NULL},
    [GPULAP_GROUP_BUDGET_USAGE] = {TALLY_BUDGET_USAGE, TALLY_SLOTS, "Memory budget used: heap ", NULL},
};

void gpulap_tally_init(struct tally *tally, const char *ledger_name) {
    for (const struct tally_group *group = tally_groups; group <= &tally_groups[GPULAP_GROUP_BUDGET_USAGE]; group++) {
        for (uint32_t slot = group->first; slot < group->end; slot++) {
            char number[12] = "";
            if (group->end - group->first > 1)
                (void)snprintf(number, sizeof number, "%u", slot - group->first);
            (void)snprintf(tally->names[slot], sizeof tally->names[slot], "%s%s%s%s", ledger_name,
                           *ledger_name ? " / " : "", group->title,
                           group->members ? group->members[slot - group->first] : number);
        }
    }
    for (int slot = TALLY_STATE; slot < TALLY_IMPORTED; slot++)
        tally->counters[slot].muted = true;
    for (int slot = TALLY_BUDGET; slot < TALLY_SLOTS; slot++)
        tally->counters[slot] = (struct tally_counter){
            .bytes = GPULAP_UNKNOWN, .peak_bytes = GPULAP_UNKNOWN, .sampled_bytes = GPULAP_UNKNOWN};
}

void gpulap_tally_show_states(struct tally *tally) {
    for (int slot = TALLY_STATE; slot < TALLY_IMPORTED; slot++)
        tally->counters[slot].muted = false;
}

gpulap_memory_counter gpulap_tally_get(const struct tally *tally, gpulap_memory_group group, uint32_t index) {
    if (!tally || (uint32_t)group > GPULAP_GROUP_BUDGET_USAGE ||
        index >= tally_groups[group].end - tally_groups[group].first)
        return (gpulap_memory_counter){"", group, index, GPULAP_UNKNOWN, GPULAP_UNKNOWN};
    const uint32_t slot = tally_groups[group].first + index;
    const struct tally_counter *counter = &tally->counters[slot];
    return (gpulap_memory_counter){tally->names[slot], group, index, counter->bytes, counter->peak_bytes};
}

size_t gpulap_tally_list(const struct tally *tally, gpulap_memory_counter *counters, size_t capacity) {
    size_t count = 0;
    for (gpulap_memory_group group = GPULAP_GROUP_DEVICE; group <= GPULAP_GROUP_BUDGET_USAGE; group++)
        for (uint32_t slot = tally_groups[group].first; slot < tally_groups[group].end; slot++)
            if (tally->counters[slot].shown && count++ < capacity)
                counters[count - 1] = gpulap_tally_get(tally, group, slot - tally_groups[group].first);
    return count;
}
