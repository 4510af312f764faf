/* Buffers and memory, and the loss of the device that spoils them. */
#include "mock/internal.h"

#define ALIGNMENT 256
#define COHERENT (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define BUFFER_MEMORY_TYPES 0x3bu

static const char memory_kind[] = "device memory";

/* The first three are traps: not visible, not coherent, and not for buffers. */
static const VkMemoryPropertyFlags memory_types[] = {
    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    COHERENT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    COHERENT,
    COHERENT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    COHERENT | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD,
};

static VKAPI_ATTR void VKAPI_CALL get_memory_properties(VkPhysicalDevice device,
                                                        VkPhysicalDeviceMemoryProperties *properties) {
    const bool is_amd = mock_of(device)->offered & GPULAP_FEATURE_COHERENT_MEMORY;
    *properties = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = COUNT_OF(memory_types) - !is_amd,
        .memoryHeapCount = 2,
        .memoryHeaps = {{(VkDeviceSize)8 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {(VkDeviceSize)16 << 30, 0}},
    };
    for (uint32_t i = 0; i < COUNT_OF(memory_types); i++)
        properties->memoryTypes[i] = (VkMemoryType){memory_types[i], i > 0};
}

static VKAPI_ATTR void VKAPI_CALL get_memory_properties_2(VkPhysicalDevice device,
                                                          VkPhysicalDeviceMemoryProperties2 *properties) {
    get_memory_properties(device, &properties->memoryProperties);
}

static VkResult unlock_with(struct mock *mock, bool succeeded) {
    mock_unlock(mock);
    return succeeded ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static void destroy(VkDevice device, struct object *object, const VkAllocationCallbacks *allocator) {
    struct mock *mock = mock_of(device);
    mock_lock(mock);
    if (mock_destroy_object(mock, object, allocator) && object->kind == memory_kind)
        mock->totals.live_memory_bytes -= ((struct memory *)object)->size;
    mock_unlock(mock);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkBuffer *handle) {
    struct mock *mock = mock_of(device);
    (void)REQUIRE(mock, info->size, "00912", "a buffer of no bytes");
    struct buffer *buffer = mock_create_handle(mock, "a buffer", sizeof *buffer, info->pNext, allocator, handle);
    mock_lock(mock);
    if (buffer) {
        buffer->size = info->size;
        buffer->usage = info->usage;
    }
    return unlock_with(mock, buffer);
}

static VKAPI_ATTR void VKAPI_CALL destroy_buffer(VkDevice device, VkBuffer buffer,
                                                 const VkAllocationCallbacks *allocator) {
    destroy(device, FROM_HANDLE(object, buffer), allocator);
}

static uint64_t required_size(const struct buffer *buffer) {
    return (buffer->size / ALIGNMENT + 1) * ALIGNMENT;
}

static VKAPI_ATTR void VKAPI_CALL get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
    if (mock_check_alive(mock_of(device), FROM_HANDLE(object, buffer)))
        *needs = (VkMemoryRequirements){required_size(FROM_HANDLE(buffer, buffer)), ALIGNMENT, BUFFER_MEMORY_TYPES};
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkDeviceMemory *handle) {
    struct mock *mock = mock_of(device);
    if (!REQUIRE(mock, info->memoryTypeIndex < 32 && BUFFER_MEMORY_TYPES >> info->memoryTypeIndex & 1, "01035",
                 "a type of memory that no buffer can use"))
        return VK_ERROR_UNKNOWN;
    (void)REQUIRE(mock,
                  !(memory_types[info->memoryTypeIndex] & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD) ||
                      mock->config.features & GPULAP_FEATURE_COHERENT_MEMORY,
                  "02790", "device-coherent memory is not enabled");
    struct memory *memory = mock_create_handle(mock, memory_kind, sizeof *memory, info->pNext, allocator, handle);
    mock_lock(mock);
    if (memory) {
        memory->properties = memory_types[info->memoryTypeIndex];
        memory->size = info->allocationSize;
        memory->object.storage = malloc((size_t)memory->size);
        if (!memory->object.storage)
            abort();
        memset(memory->object.storage, GARBAGE_BYTE, (size_t)memory->size);
        mock->totals.live_memory_bytes += memory->size;
    }
    return unlock_with(mock, memory);
}

static VKAPI_ATTR void VKAPI_CALL free_memory(VkDevice device, VkDeviceMemory memory,
                                              const VkAllocationCallbacks *allocator) {
    destroy(device, FROM_HANDLE(object, memory), allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL bind_memory(VkDevice device, VkBuffer buffer_handle, VkDeviceMemory memory_handle,
                                                  VkDeviceSize offset) {
    struct mock *mock = mock_of(device);
    struct buffer *buffer = FROM_HANDLE(buffer, buffer_handle);
    struct memory *memory = FROM_HANDLE(memory, memory_handle);
    mock_lock(mock);
    const bool bound = !mock_call_fails(mock) && mock_check_alive(mock, (struct object *)buffer) &&
                       mock_check_alive(mock, (struct object *)memory) &&
                       REQUIRE(mock, !buffer->memory, "07459", "a buffer is bound twice") &&
                       REQUIRE(mock, offset % ALIGNMENT == 0 && offset + required_size(buffer) <= memory->size, "01037",
                               "a buffer is misaligned or does not fit its memory");
    if (bound) {
        buffer->memory = memory;
        buffer->offset = offset;
    }
    return unlock_with(mock, bound);
}

static VKAPI_ATTR VkResult VKAPI_CALL map_memory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset,
                                                 VkDeviceSize size, VkMemoryMapFlags flags, void **address) {
    struct mock *mock = mock_of(device);
    struct memory *memory = FROM_HANDLE(memory, handle);
    (void)flags;
    mock_lock(mock);
    const bool mapped =
        !mock_call_fails(mock) && mock_check_alive(mock, (struct object *)memory) &&
        REQUIRE(mock, (memory->properties & COHERENT) == COHERENT, "coherent", "the host cannot see this memory") &&
        REQUIRE(mock, !memory->mapped, "00678", "memory is mapped twice") &&
        REQUIRE(mock, offset + (size == VK_WHOLE_SIZE ? 1 : size) <= memory->size, "00681", "mapped past the end");
    if (mapped) {
        memory->mapped = true;
        *address = (char *)memory->object.storage + offset;
    }
    return unlock_with(mock, mapped);
}

void mock_lose_device_locked(struct mock *mock) {
    mock->lost = true;
    mock_abandon_submissions(mock);
    for (size_t i = 0; i < mock->objects.count; i++) {
        struct object *object = mock->objects.items[i];
        if (object->alive && object->kind == memory_kind && object->storage && !mock->config.keeps_memory)
            memset(object->storage, GARBAGE_BYTE, (size_t)((struct memory *)object)->size);
    }
}

void mock_lose_device(struct mock *mock) {
    mock_lock(mock);
    mock_lose_device_locked(mock);
    mock_unlock(mock);
}

const struct entry_point mock_memory_entries[] = {
    ENTRY(vkGetPhysicalDeviceMemoryProperties, get_memory_properties),
    ENTRY(vkGetPhysicalDeviceMemoryProperties2, get_memory_properties_2),
    ENTRY(vkCreateBuffer, create_buffer),
    ENTRY(vkDestroyBuffer, destroy_buffer),
    ENTRY(vkGetBufferMemoryRequirements, get_requirements),
    ENTRY(vkAllocateMemory, allocate_memory),
    ENTRY(vkFreeMemory, free_memory),
    ENTRY(vkBindBufferMemory, bind_memory),
    ENTRY(vkMapMemory, map_memory),
    {0},
};
