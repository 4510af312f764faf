/* Slots of mapped memory, from buffers that double in size: a device may allow the whole game only 4,096 allocations.
 */
#include "core/queries/readback.h"

#define SLOT_BYTES (GPULAP_SLOT_RESULTS * sizeof(uint64_t) + GPULAP_CACHE_LINE_BYTES)
#define MAX_BUFFER_SLOTS 32

struct readback_buffer {
    struct readback_buffer *next;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
    uint32_t slot_count;
    uint64_t taken; /* a bit for each slot */
};

static void destroy_readback_buffer(struct readback_buffer *owner, const struct device *device) {
    if (owner->buffer)
        device->DestroyBuffer(device->handle, owner->buffer, device->allocator);
    if (owner->memory)
        device->FreeMemory(device->handle, owner->memory, device->allocator);
    gpulap_free(device->host, owner);
}

static bool readback_call_worked(struct host *host, const char *call, VkResult result) {
    if (result != VK_SUCCESS)
        gpulap_log_warning(host, GPULAP_ERROR_VULKAN, "%s returned %d for readback memory, so some scopes are untimed",
                           call, result);
    return result == VK_SUCCESS;
}

static bool create_mapped_buffer(struct readback_buffer *owner, const struct readback *readback) {
    const struct device *device = readback->device;
    const VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = owner->slot_count * SLOT_BYTES,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkBuffer buffer;
    if (!readback_call_worked(device->host, "vkCreateBuffer",
                              device->CreateBuffer(device->handle, &buffer_info, device->allocator, &buffer)))
        return false;
    owner->buffer = buffer;

    VkMemoryRequirements needs;
    device->GetBufferMemoryRequirements(device->handle, buffer, &needs);
    const VkMemoryAllocateInfo memory_info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = gpulap_device_readback_type(device, needs.memoryTypeBits, readback->is_device_coherent),
    };
    VkDeviceMemory memory;
    if (!readback_call_worked(device->host, "vkAllocateMemory",
                              device->AllocateMemory(device->handle, &memory_info, device->allocator, &memory)))
        return false;
    owner->memory = memory;

    return readback_call_worked(device->host, "vkBindBufferMemory",
                                device->BindBufferMemory(device->handle, buffer, memory, 0)) &&
           readback_call_worked(device->host, "vkMapMemory",
                                device->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &owner->mapped));
}

static struct readback_buffer *create_readback_buffer(struct readback *readback) {
    struct readback_buffer *owner = gpulap_allocate_zeroed(readback->device->host, sizeof *owner);
    if (!owner)
        return NULL;
    const uint64_t slots_so_far = atomic_load(&readback->size_bytes) / SLOT_BYTES;
    owner->slot_count = (uint32_t)GPULAP_MIN(GPULAP_MAX(slots_so_far, 1), MAX_BUFFER_SLOTS);
    if (!create_mapped_buffer(owner, readback)) {
        destroy_readback_buffer(owner, readback->device);
        return NULL;
    }
    atomic_fetch_add(&readback->size_bytes, owner->slot_count * SLOT_BYTES);
    return owner;
}

bool gpulap_readback_take(struct readback *readback, struct readback_slot *slot) {
    gpulap_lock(&readback->lock);
    struct readback_buffer **link = &readback->buffers;
    while (*link && (*link)->taken == ((uint64_t)1 << (*link)->slot_count) - 1)
        link = &(*link)->next;
    if (!*link)
        *link = create_readback_buffer(readback);
    struct readback_buffer *owner = *link;
    if (owner) {
        size_t index = 0;
        while (owner->taken >> index & 1)
            index++;
        owner->taken |= (uint64_t)1 << index;
        *slot = (struct readback_slot){owner, owner->buffer, index * SLOT_BYTES,
                                       (uint64_t *)owner->mapped + index * SLOT_BYTES / sizeof(uint64_t)};
    }
    gpulap_unlock(&readback->lock);
    return owner != NULL;
}

void gpulap_readback_put(struct readback *readback, const struct readback_slot *slot) {
    struct readback_buffer *owner = slot->owner;
    gpulap_lock(&readback->lock);
    owner->taken &= ~((uint64_t)1 << slot->offset_bytes / SLOT_BYTES);
    if (!owner->taken) {
        struct readback_buffer **link = &readback->buffers;
        while (*link != owner)
            link = &(*link)->next;
        *link = owner->next;
        atomic_fetch_sub(&readback->size_bytes, owner->slot_count * SLOT_BYTES);
        destroy_readback_buffer(owner, readback->device);
    }
    gpulap_unlock(&readback->lock);
}
