/* The ledger's counters and what they are called. */
#include "memory/counters.h"

#include "base/compiler.h"

static const char *const counter_use_names[] = {"unbound", "buffers", "images", "commands", "driver"};
static const char *const counter_state_names[] = {"in use", "backing heaps", "cached"};
static const char *const counter_scope_names[] = {"command", "object", "cache", "device", "instance"};
static const char *const counter_owner_names[SLOT_HOST - SLOT_DRIVER] = {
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
static const struct counter_group {
    uint32_t first, end;
    const char *title;
    const char *const *members;
} counter_groups[] = {
    [GPULAP_GROUP_DEVICE] = {SLOT_DEVICE, SLOT_HEAP, "Device memory", NULL},
    [GPULAP_GROUP_HEAP] = {SLOT_HEAP, SLOT_TYPE, "Device memory: heap ", NULL},
    [GPULAP_GROUP_TYPE] = {SLOT_TYPE, SLOT_USE, "Device memory: type ", NULL},
    [GPULAP_GROUP_USE] = {SLOT_USE, SLOT_STATE, "Device memory: ", counter_use_names},
    [GPULAP_GROUP_STATE] = {SLOT_STATE, SLOT_IMPORTED, "Device memory: ", counter_state_names},
    [GPULAP_GROUP_IMPORTED] = {SLOT_IMPORTED, SLOT_DRIVER, "Device memory: imported", NULL},
    [GPULAP_GROUP_DRIVER] = {SLOT_DRIVER, SLOT_HOST, "Driver memory: ", counter_owner_names},
    [GPULAP_GROUP_HOST] = {SLOT_HOST, SLOT_HOST_SCOPE, "Host memory", NULL},
    [GPULAP_GROUP_HOST_SCOPE] = {SLOT_HOST_SCOPE, SLOT_BUDGET, "Host memory: scope ", counter_scope_names},
    [GPULAP_GROUP_BUDGET] = {SLOT_BUDGET, SLOT_BUDGET_USAGE, "Memory budget: heap ", NULL},
    [GPULAP_GROUP_BUDGET_USAGE] = {SLOT_BUDGET_USAGE, COUNTER_SLOTS, "Memory budget used: heap ", NULL},
};

void gpulap_counters_name(char names[COUNTER_SLOTS][COUNTER_NAME_BYTES], const char *prefix) {
    for (const struct counter_group *group = counter_groups; group <= &counter_groups[GPULAP_GROUP_BUDGET_USAGE];
         group++) {
        for (uint32_t slot = group->first; slot < group->end; slot++) {
            char number[12] = "";
            if (group->end - group->first > 1)
                (void)snprintf(number, sizeof number, "%u", slot - group->first);
            (void)snprintf(names[slot], COUNTER_NAME_BYTES, "%s%s%s%s", prefix, *prefix ? " / " : "", group->title,
                           group->members ? group->members[slot - group->first] : number);
        }
    }
}

void gpulap_counters_init(struct ledger_counters *counters, const char *ledger_name) {
    gpulap_counters_name(counters->names, ledger_name);
    for (int slot = SLOT_STATE; slot < SLOT_IMPORTED; slot++)
        counters->slots[slot].is_hidden = true;
    for (int slot = SLOT_BUDGET; slot < COUNTER_SLOTS; slot++)
        counters->slots[slot] = (struct ledger_counter){.bytes = GPULAP_UNKNOWN,
                                                        .peak_bytes = GPULAP_UNKNOWN,
                                                        .earlier_peak_bytes = GPULAP_UNKNOWN,
                                                        .sampled_bytes = GPULAP_UNKNOWN};
}

void gpulap_counters_show_states(struct ledger_counters *counters) {
    for (int slot = SLOT_STATE; slot < SLOT_IMPORTED; slot++) {
        counters->slots[slot].is_hidden = false;
        gpulap_counters_add(counters, slot, 0);
    }
}

static int64_t lifetime_peak_bytes(const struct ledger_counter *counter) {
    return GPULAP_MAX(counter->peak_bytes, counter->earlier_peak_bytes);
}

void gpulap_counters_restart_peaks(struct ledger_counters *counters) {
    for (struct ledger_counter *counter = counters->slots; counter < counters->slots + COUNTER_SLOTS; counter++) {
        counter->earlier_peak_bytes = lifetime_peak_bytes(counter);
        counter->peak_bytes = counter->bytes;
        counter->missed_peak_bytes = 0;
    }
}

gpulap_memory_counter gpulap_counters_get(const struct ledger_counters *counters, gpulap_memory_group group,
                                          uint32_t index) {
    if (!counters || (uint32_t)group > GPULAP_GROUP_BUDGET_USAGE ||
        index >= counter_groups[group].end - counter_groups[group].first)
        return (gpulap_memory_counter){"", group, index, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};
    const uint32_t slot = counter_groups[group].first + index;
    const struct ledger_counter *counter = &counters->slots[slot];
    return (gpulap_memory_counter){counters->names[slot],        group, index, counter->bytes,
                                   lifetime_peak_bytes(counter), {0}};
}

size_t gpulap_counters_list(const struct ledger_counters *counters, gpulap_memory_counter *list, size_t capacity) {
    size_t count = 0;
    for (gpulap_memory_group group = GPULAP_GROUP_DEVICE; group <= GPULAP_GROUP_BUDGET_USAGE; group++)
        for (uint32_t slot = counter_groups[group].first; slot < counter_groups[group].end; slot++)
            if (counters->slots[slot].has_sample && count++ < capacity)
                list[count - 1] = gpulap_counters_get(counters, group, slot - counter_groups[group].first);
    return count;
}
