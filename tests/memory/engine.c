/* The random engine, and the fake device. */
#include "engine.h"

#include "reader.h"

#include <string.h>

enum {
    BY_ENGINE = 1,
    BY_VMA = 2,
    BY_REPORT = 4,
    WRAPPED = 8
};

static uint32_t random_below(struct engine *engine, uint32_t limit) {
    engine->random = engine->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(engine->random >> 33) % limit;
}

void report_memory(gpulap_ledger *ledger, VkDeviceMemoryReportEventTypeEXT type, uint64_t id, uint64_t size_bytes,
                   VkObjectType object_type, uint64_t object, uint32_t heap) {
    gpulap_on_memory_report(&(VkDeviceMemoryReportCallbackDataEXT){.type = type,
                                                                   .memoryObjectId = id,
                                                                   .size = size_bytes,
                                                                   .objectType = object_type,
                                                                   .objectHandle = object,
                                                                   .heapIndex = heap},
                            ledger);
}

static void toggle_memory(struct engine *engine, struct engine_memory *memory, uint64_t handle) {
    const bool allocates = !memory->size_bytes;
    if (allocates)
        *memory = (struct engine_memory){1 + random_below(engine, READER_MAX_BOUND_BYTES), random_below(engine, 4),
                                         random_below(engine, 16) | (engine->has_memory_report ? BY_REPORT : 0)};
    if (!(memory->sources & BY_VMA))
        memory->sources |= BY_ENGINE;
    const uint64_t reported = memory->sources & WRAPPED ? handle + 50 : handle;
    if (allocates && memory->sources & BY_REPORT)
        REPORT(engine->ledger, ALLOCATE, handle, memory->size_bytes, VK_OBJECT_TYPE_DEVICE_MEMORY, reported,
               memory->type / 2);
    if (memory->sources & BY_VMA)
        (allocates ? gpulap_on_vma_allocate : gpulap_on_vma_free)(NULL, memory->type, MEMORY(handle),
                                                                  memory->size_bytes, engine->ledger);
    if (allocates && memory->sources & BY_ENGINE)
        (handle % 3 ? gpulap_track_allocation : gpulap_track_import)(engine->ledger, MEMORY(handle), memory->size_bytes,
                                                                     memory->type);
    if (allocates)
        return;
    if (memory->sources & BY_ENGINE)
        gpulap_track_free(engine->ledger, MEMORY(handle));
    if (memory->sources & BY_REPORT)
        REPORT(engine->ledger, FREE, handle, 12345, VK_OBJECT_TYPE_DEVICE_MEMORY, reported, 99);
    memory->size_bytes = 0;
}

static void toggle_driver_memory(struct engine *engine, uint64_t *bytes, uint64_t handle) {
    const VkObjectType owner = handle % 2 ? VK_OBJECT_TYPE_PIPELINE : VK_OBJECT_TYPE_COMMAND_POOL;
    *bytes = *bytes ? 0 : 1 + random_below(engine, 4096);
    if (*bytes)
        REPORT(engine->ledger, ALLOCATE, handle + 20, *bytes, owner, handle, 0);
    else
        REPORT(engine->ledger, FREE, handle + 20, 0, owner, handle, 0);
}

void engine_step(struct engine *engine) {
    static const char *const names[] = {"sky", "terrain", "water", ""};
    static const VkObjectType types[] = {VK_OBJECT_TYPE_BUFFER, VK_OBJECT_TYPE_IMAGE, VK_OBJECT_TYPE_DEVICE_MEMORY,
                                         VK_OBJECT_TYPE_PIPELINE};
    const VkAllocationCallbacks *host = gpulap_ledger_allocator(engine->ledger);
    const uint32_t slot = random_below(engine, ENGINE_SLOTS), choice = random_below(engine, 16);
    const uint64_t first = 1 + engine->number * 100, handle = first + slot;
    const uint64_t object = first + random_below(engine, ENGINE_SLOTS);
    if (choice < 2) {
        toggle_memory(engine, &engine->memories[slot], handle);
    } else if (choice < 8) { /* perhaps before the allocation, and perhaps past its end */
        const uint32_t offset = random_below(engine, 8) * 16;
        const VkObjectType type = types[random_below(engine, 2)];
        gpulap_track_bind(engine->ledger, type, object, MEMORY(handle), offset, 1 + random_below(engine, 100));
    } else if (choice < 11) {
        gpulap_track_unbind(engine->ledger, types[random_below(engine, 2)], object);
    } else if (choice < 13) {
        const VkObjectType type = types[random_below(engine, 4)];
        gpulap_track_name(engine->ledger, type, object, names[random_below(engine, 4)]);
    } else if (choice == 13 && engine->memories[slot].size_bytes) {
        gpulap_track_state(engine->ledger, MEMORY(handle), (gpulap_memory_state)random_below(engine, 3));
    } else if (choice == 14) {
        toggle_driver_memory(engine, &engine->driver_bytes[slot], handle);
    } else {
        const size_t size_bytes = random_below(engine, 3) * 100;
        void *block = host->pfnReallocation(host->pUserData, engine->host_blocks[slot], size_bytes, 16,
                                            (VkSystemAllocationScope)(slot % 5));
        engine->host_blocks[slot] = block || !size_bytes ? block : engine->host_blocks[slot];
    }
}

void engine_free_host_memory(struct engine *engine) {
    const VkAllocationCallbacks *host = gpulap_ledger_allocator(engine->ledger);
    for (size_t i = 0; i < ENGINE_SLOTS; i++)
        host->pfnFree(host->pUserData, engine->host_blocks[i]);
}

int64_t engine_device_bytes(const struct engine *engine) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < ENGINE_SLOTS; i++)
        bytes += engine->memories[i].size_bytes + engine->driver_bytes[i];
    return (int64_t)bytes;
}

static VKAPI_ATTR void VKAPI_CALL get_properties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *out) {
    (void)device;
    *out = (VkPhysicalDeviceMemoryProperties){4, {{0, 0}, {0, 0}, {0, 1}, {0, 1}}, 2, {{0}}};
}

static VKAPI_ATTR void VKAPI_CALL get_budget(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2 *out) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = out->pNext;
    get_properties(device, &out->memoryProperties);
    budget->heapBudget[0] = budget->heapBudget[1] = 8000;
    budget->heapUsage[0] = 500;
}

static VKAPI_ATTR VkResult VKAPI_CALL get_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                                     VkExtensionProperties *extensions) {
    (void)device, (void)layer;
    *count = 1;
    if (extensions)
        *extensions = (VkExtensionProperties){VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1};
    return VK_SUCCESS;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_function(VkInstance instance, const char *name) {
    (void)instance;
    return !strcmp(name, "vkGetPhysicalDeviceMemoryProperties")    ? (PFN_vkVoidFunction)get_properties
           : !strcmp(name, "vkGetPhysicalDeviceMemoryProperties2") ? (PFN_vkVoidFunction)get_budget
           : !strcmp(name, "vkEnumerateDeviceExtensionProperties") ? (PFN_vkVoidFunction)get_extensions
                                                                   : NULL;
}

gpulap_result set_fake_device(gpulap_ledger *ledger) {
    return gpulap_set_ledger_device(ledger, get_function, (VkInstance)ledger, (VkPhysicalDevice)ledger);
}
