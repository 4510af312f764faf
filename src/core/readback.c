/* Slots of mapped memory, from slabs that double in size: a device may allow the whole game only 4,096 allocations. */
#include "core/readback.h"

#define SLOT_BYTES (GPULAP_SLOT_RESULTS * sizeof(uint64_t) + GPULAP_CACHE_LINE_BYTES)
#define MAX_SLAB_SLOTS 32

struct slab {
    struct slab *next;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
    uint32_t slot_count;
    uint64_t taken; /* a bit for each slot */
};

static void destroy_slab(struct slab *slab, const struct device *device, struct host *host) {
    if (slab->buffer)
        device->DestroyBuffer(device->handle, slab->buffer, device->allocator);
    if (slab->memory)
        device->FreeMemory(device->handle, slab->memory, device->allocator);
    gpulap_free(host, slab);
}

static bool slab_call_worked(struct host *host, const char *call, VkResult result) {
    if (result != VK_SUCCESS)
        gpulap_log_warning(host, GPULAP_ERROR_VULKAN, "%s returned %d for readback memory, so some scopes are untimed",
                           call, result);
    return result == VK_SUCCESS;
}

static bool back_slab(struct slab *slab, const struct device *device, struct host *host) {
    const VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = slab->slot_count * SLOT_BYTES,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkBuffer buffer;
    if (!slab_call_worked(host, "vkCreateBuffer",
                          device->CreateBuffer(device->handle, &buffer_info, device->allocator, &buffer)))
        return false;
    slab->buffer = buffer;

    VkMemoryRequirements needs;
    device->GetBufferMemoryRequirements(device->handle, buffer, &needs);
    const VkMemoryAllocateInfo memory_info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = gpulap_device_readback_type(device, needs.memoryTypeBits),
    };
    VkDeviceMemory memory;
    if (!slab_call_worked(host, "vkAllocateMemory",
                          device->AllocateMemory(device->handle, &memory_info, device->allocator, &memory)))
        return false;
    slab->memory = memory;

    return slab_call_worked(host, "vkBindBufferMemory", device->BindBufferMemory(device->handle, buffer, memory, 0)) &&
           slab_call_worked(host, "vkMapMemory",
                            device->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &slab->mapped));
}

static struct slab *create_slab(struct readback *readback, const struct device *device, struct host *host) {
    struct slab *slab = gpulap_allocate_zeroed(host, sizeof *slab);
    if (!slab)
        return NULL;
    const uint64_t slots_so_far = atomic_load(&readback->size_bytes) / SLOT_BYTES;
    slab->slot_count = (uint32_t)GPULAP_MIN(GPULAP_MAX(slots_so_far, 1), MAX_SLAB_SLOTS);
    if (!back_slab(slab, device, host)) {
        destroy_slab(slab, device, host);
        return NULL;
    }
    atomic_fetch_add(&readback->size_bytes, slab->slot_count * SLOT_BYTES);
    return slab;
}

bool gpulap_readback_take(struct readback *readback, const struct device *device, struct host *host,
                          struct readback_slot *slot) {
    gpulap_lock(&readback->lock);
    struct slab **link = &readback->slabs;
    while (*link && (*link)->taken == ((uint64_t)1 << (*link)->slot_count) - 1)
        link = &(*link)->next;
    if (!*link)
        *link = create_slab(readback, device, host);
    struct slab *slab = *link;
    if (slab) {
        size_t index = 0;
        while (slab->taken >> index & 1)
            index++;
        slab->taken |= (uint64_t)1 << index;
        *slot = (struct readback_slot){slab, slab->buffer, index * SLOT_BYTES,
                                       (uint64_t *)slab->mapped + index * SLOT_BYTES / sizeof(uint64_t)};
    }
    gpulap_unlock(&readback->lock);
    return slab != NULL;
}

void gpulap_readback_put(struct readback *readback, const struct device *device, struct host *host,
                         const struct readback_slot *slot) {
    struct slab *slab = slot->slab;
    gpulap_lock(&readback->lock);
    slab->taken &= ~((uint64_t)1 << slot->offset_bytes / SLOT_BYTES);
    if (!slab->taken) {
        struct slab **link = &readback->slabs;
        while (*link != slab)
            link = &(*link)->next;
        *link = slab->next;
        atomic_fetch_sub(&readback->size_bytes, slab->slot_count * SLOT_BYTES);
        destroy_slab(slab, device, host);
    }
    gpulap_unlock(&readback->lock);
}
