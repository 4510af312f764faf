/* The ledger's counters and what they are called. */
#include "memory/meter.h"

#include "base/compiler.h"

static const char *const meter_use_names[] = {"unbound", "buffers", "images", "commands", "driver"};
static const char *const meter_state_names[] = {"in use", "backing heaps", "cached"};
static const char *const meter_scope_names[] = {"command", "object", "cache", "device", "instance"};
static const char *const meter_owner_names[METER_HOST - METER_DRIVER] = {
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
static const struct meter_group {
    uint32_t first, end;
    const char *title;
    const char *const *members;
} meter_groups[] = {
    [GPULAP_GROUP_DEVICE] = {METER_DEVICE, METER_HEAP, "Device memory", NULL},
    [GPULAP_GROUP_HEAP] = {METER_HEAP, METER_TYPE, "Device memory: heap ", NULL},
    [GPULAP_GROUP_TYPE] = {METER_TYPE, METER_USE, "Device memory: type ", NULL},
    [GPULAP_GROUP_USE] = {METER_USE, METER_STATE, "Device memory: ", meter_use_names},
    [GPULAP_GROUP_STATE] = {METER_STATE, METER_IMPORTED, "Device memory: ", meter_state_names},
    [GPULAP_GROUP_IMPORTED] = {METER_IMPORTED, METER_DRIVER, "Device memory: imported", NULL},
    [GPULAP_GROUP_DRIVER] = {METER_DRIVER, METER_HOST, "Driver memory: ", meter_owner_names},
    [GPULAP_GROUP_HOST] = {METER_HOST, METER_HOST_SCOPE, "Host memory", NULL},
    [GPULAP_GROUP_HOST_SCOPE] = {METER_HOST_SCOPE, METER_BUDGET, "Host memory: scope ", meter_scope_names},
    [GPULAP_GROUP_BUDGET] = {METER_BUDGET, METER_BUDGET_USAGE, "Memory budget: heap ", NULL},
    [GPULAP_GROUP_BUDGET_USAGE] = {METER_BUDGET_USAGE, METER_SLOTS, "Memory budget used: heap ", NULL},
};

void gpulap_meter_name_counters(char names[METER_SLOTS][METER_NAME_BYTES], const char *prefix) {
    for (const struct meter_group *group = meter_groups; group <= &meter_groups[GPULAP_GROUP_BUDGET_USAGE]; group++) {
        for (uint32_t slot = group->first; slot < group->end; slot++) {
            char number[12] = "";
            if (group->end - group->first > 1)
                (void)snprintf(number, sizeof number, "%u", slot - group->first);
            (void)snprintf(names[slot], METER_NAME_BYTES, "%s%s%s%s", prefix, *prefix ? " / " : "", group->title,
                           group->members ? group->members[slot - group->first] : number);
        }
    }
}

void gpulap_meter_init(struct meter *meter, const char *ledger_name) {
    gpulap_meter_name_counters(meter->names, ledger_name);
    for (int slot = METER_STATE; slot < METER_IMPORTED; slot++)
        meter->counters[slot].muted = true;
    for (int slot = METER_BUDGET; slot < METER_SLOTS; slot++)
        meter->counters[slot] = (struct meter_counter){.bytes = GPULAP_UNKNOWN,
                                                       .peak_bytes = GPULAP_UNKNOWN,
                                                       .earlier_peak_bytes = GPULAP_UNKNOWN,
                                                       .sampled_bytes = GPULAP_UNKNOWN};
}

void gpulap_meter_show_states(struct meter *meter) {
    for (int slot = METER_STATE; slot < METER_IMPORTED; slot++) {
        meter->counters[slot].muted = false;
        gpulap_meter_add(meter, slot, 0);
    }
}

static int64_t lifetime_peak_bytes(const struct meter_counter *counter) {
    return GPULAP_MAX(counter->peak_bytes, counter->earlier_peak_bytes);
}

void gpulap_meter_restart_peaks(struct meter *meter) {
    for (struct meter_counter *counter = meter->counters; counter < meter->counters + METER_SLOTS; counter++) {
        counter->earlier_peak_bytes = lifetime_peak_bytes(counter);
        counter->peak_bytes = counter->bytes;
        counter->missed_peak_bytes = 0;
    }
}

gpulap_memory_counter gpulap_meter_get(const struct meter *meter, gpulap_memory_group group, uint32_t index) {
    if (!meter || (uint32_t)group > GPULAP_GROUP_BUDGET_USAGE ||
        index >= meter_groups[group].end - meter_groups[group].first)
        return (gpulap_memory_counter){"", group, index, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};
    const uint32_t slot = meter_groups[group].first + index;
    const struct meter_counter *counter = &meter->counters[slot];
    return (gpulap_memory_counter){meter->names[slot], group, index, counter->bytes, lifetime_peak_bytes(counter), {0}};
}

size_t gpulap_meter_list(const struct meter *meter, gpulap_memory_counter *counters, size_t capacity) {
    size_t count = 0;
    for (gpulap_memory_group group = GPULAP_GROUP_DEVICE; group <= GPULAP_GROUP_BUDGET_USAGE; group++)
        for (uint32_t slot = meter_groups[group].first; slot < meter_groups[group].end; slot++)
            if (meter->counters[slot].shown && count++ < capacity)
                counters[count - 1] = gpulap_meter_get(meter, group, slot - meter_groups[group].first);
    return count;
}
