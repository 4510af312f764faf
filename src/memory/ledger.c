/* The ledger's lifetime, and the calls by which an engine or its allocator tells it what happens. */
#include "memory/ledger.h"

#include "base/text.h"

#define LEDGER_DEFAULT_BUFFER_BYTES ((size_t)16 << 20)

static gpulap_result check_ledger_desc(struct host *host, const gpulap_ledger_desc *desc) {
    const VkAllocationCallbacks *wrapped = desc->vulkan_allocator;
    if (desc->name && strlen(desc->name) > GPULAP_MAX_LEDGER_NAME_BYTES)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "the ledger's name is longer than %d bytes",
                           GPULAP_MAX_LEDGER_NAME_BYTES);
    if (wrapped && (!wrapped->pfnAllocation || !wrapped->pfnFree))
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "vulkan_allocator lacks pfnAllocation or pfnFree");
    return GPULAP_OK;
}

gpulap_result gpulap_create_ledger(const gpulap_ledger_desc *desc, gpulap_ledger **out) {
    const gpulap_ledger_desc defaults = {0};
    desc = desc ? desc : &defaults;
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &desc->host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the ledger is null");
    *out = NULL;
    result = result != GPULAP_OK ? result : check_ledger_desc(&host, desc);
    if (result != GPULAP_OK)
        return result;
    gpulap_ledger *ledger = gpulap_allocate_zeroed(&host, sizeof *ledger);
    if (!ledger)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    ledger->host.callbacks = gpulap_exit_guard(&ledger->guard, host.callbacks);
    ledger->host.messages.keeps_copies = true;
    ledger->buffer_bytes = desc->buffer_bytes ? desc->buffer_bytes : LEDGER_DEFAULT_BUFFER_BYTES;
    if (desc->vulkan_allocator)
        ledger->wrapped_allocator = *desc->vulkan_allocator;
    ledger->allocator = gpulap_ledger_make_allocator(ledger);
    gpulap_mutex_init(&ledger->lock);
    memset(ledger->heap_of_type, GPULAP_UNKNOWN, sizeof ledger->heap_of_type);
    ledger->allocation_pool.item_bytes = sizeof(struct allocation);
    ledger->object_pool.item_bytes = sizeof(struct ledger_object);
    ledger->binding_pool.item_bytes = sizeof(struct binding);
    ledger->behind = true;
    (void)snprintf(ledger->name, sizeof ledger->name, "%s", desc->name ? desc->name : "");
    gpulap_meter_init(&ledger->meter, ledger->name);
    *out = ledger;
    return GPULAP_OK;
}

void gpulap_destroy_ledger(gpulap_ledger *ledger) {
    if (!ledger)
        return;
    struct host *host = &ledger->host;
    gpulap_ledger_lock(ledger); /* a mistake in the last call is still reported */
    gpulap_ledger_unlock(ledger);
    if (ledger->profiler)
        gpulap_ledger_detach(ledger);
    for (size_t i = 0; i < ledger->allocation_pool.used; i++)
        gpulap_free(host, ((struct allocation *)gpulap_pool_item(&ledger->allocation_pool, i))->name);
    for (size_t i = 0; i < ledger->object_pool.used; i++)
        gpulap_free(host, ((struct ledger_object *)gpulap_pool_item(&ledger->object_pool, i))->name);
    gpulap_pool_free(host, &ledger->allocation_pool);
    gpulap_pool_free(host, &ledger->object_pool);
    gpulap_pool_free(host, &ledger->binding_pool);
    gpulap_map_free(host, &ledger->memories);
    gpulap_map_free(host, &ledger->reports);
    gpulap_map_free(host, &ledger->objects);
    gpulap_mutex_destroy(&ledger->lock);
    gpulap_messages_free(host);
    gpulap_free(host, ledger);
}

/* ---- Allocations ---- */

void gpulap_track_allocation(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes,
                             uint32_t memory_type) {
    gpulap_ledger_hold(ledger, HELD_BY_ENGINE, GPULAP_ORIGIN_DEVICE, (uint64_t)memory, size_bytes, memory_type);
}

void gpulap_track_import(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes, uint32_t memory_type) {
    gpulap_ledger_hold(ledger, HELD_BY_ENGINE, GPULAP_ORIGIN_IMPORTED, (uint64_t)memory, size_bytes, memory_type);
}

void gpulap_track_free(gpulap_ledger *ledger, VkDeviceMemory memory) {
    gpulap_ledger_let_go(ledger, HELD_BY_ENGINE, (uint64_t)memory);
}

VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_allocate(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                                  VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger) {
    (void)allocator;
    gpulap_ledger_hold(ledger, HELD_BY_VMA, GPULAP_ORIGIN_DEVICE, (uint64_t)memory, size_bytes, memory_type);
}

VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_free(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                              VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger) {
    (void)allocator, (void)memory_type, (void)size_bytes;
    gpulap_ledger_let_go(ledger, HELD_BY_VMA, (uint64_t)memory);
}

void gpulap_track_failure(gpulap_ledger *ledger, VkDeviceSize size_bytes, uint32_t memory_type) {
    if (!ledger)
        return;
    const bool is_known = memory_type < VK_MAX_MEMORY_TYPES;
    gpulap_ledger_begin(ledger);
    gpulap_ledger_tell_failure(ledger, (gpulap_memory_event){
                                           .size_bytes = size_bytes,
                                           .heap = is_known ? ledger->heap_of_type[memory_type] : GPULAP_UNKNOWN,
                                           .memory_type = is_known ? (int32_t)memory_type : GPULAP_UNKNOWN,
                                       });
    gpulap_ledger_end(ledger);
}

static void move_allocation(gpulap_ledger *ledger, struct allocation *allocation, gpulap_memory_state state) {
    const int from = allocation->state;
    allocation->state = (uint8_t)state;
    if (!allocation->counted || from == (int)state)
        return;
    gpulap_ledger_tell_update(ledger, allocation, GPULAP_MEMORY_MOVE);
    gpulap_meter_add(&ledger->meter, METER_STATE + from, -(int64_t)allocation->size_bytes);
    gpulap_meter_add(&ledger->meter, METER_STATE + allocation->state, (int64_t)allocation->size_bytes);
}

void gpulap_track_state(gpulap_ledger *ledger, VkDeviceMemory memory, gpulap_memory_state state) {
    if (!ledger)
        return;
    if ((unsigned)state > GPULAP_STATE_CACHED) {
        gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT, "%d is not a gpulap_memory_state", (int)state);
        return;
    }
    gpulap_ledger_begin(ledger);
    struct allocation *allocation = gpulap_ledger_find_memory(ledger, (uint64_t)memory);
    const bool is_alive = allocation && allocation->holders;
    if (is_alive) {
        gpulap_meter_show_states(&ledger->meter);
        move_allocation(ledger, allocation, state);
    }
    gpulap_ledger_end(ledger);
    if (!is_alive)
        gpulap_ledger_complain_not_alive(ledger, "given a state", (uint64_t)memory);
}

/* ---- Bindings and names ---- */

void gpulap_track_bind(gpulap_ledger *ledger, VkObjectType type, uint64_t handle, VkDeviceMemory memory,
                       VkDeviceSize offset_bytes, VkDeviceSize size_bytes) {
    if (!ledger)
        return;
    if ((type != VK_OBJECT_TYPE_BUFFER && type != VK_OBJECT_TYPE_IMAGE) || !handle || !memory) {
        gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_track_bind needs a buffer or an image, and a VkDeviceMemory");
        return;
    }
    gpulap_ledger_begin(ledger);
    struct allocation *allocation = gpulap_ledger_need_memory(ledger, (uint64_t)memory);
    struct ledger_object *object = gpulap_ledger_need_object(ledger, type, handle);
    if (allocation && object)
        gpulap_ledger_bind(ledger, object, allocation, offset_bytes,
                           offset_bytes + GPULAP_MIN(size_bytes, UINT64_MAX - offset_bytes));
    if (allocation)
        gpulap_ledger_prune_memory(ledger, allocation);
    if (object)
        gpulap_ledger_prune_object(ledger, object);
    gpulap_ledger_end(ledger);
}

static void name_object(gpulap_ledger *ledger, struct ledger_object *object, char *name) {
    if (object->name || name) {
        gpulap_free(&ledger->host, object->name);
        object->name = name;
        gpulap_ledger_tell_object_name(ledger, object);
    }
    gpulap_ledger_prune_object(ledger, object);
}

static void name_memory(gpulap_ledger *ledger, struct allocation *allocation, char *name) {
    gpulap_free(&ledger->host, allocation->name);
    allocation->name = name;
    if (allocation->counted)
        gpulap_ledger_tell_update(ledger, allocation, GPULAP_MEMORY_NAME);
    gpulap_ledger_prune_memory(ledger, allocation);
}

void gpulap_track_unbind(gpulap_ledger *ledger, VkObjectType type, uint64_t handle) {
    if (!ledger)
        return;
    gpulap_ledger_begin(ledger);
    struct ledger_object *object = gpulap_ledger_find_object(ledger, type, handle);
    while (object && object->bindings) {
        struct allocation *allocation = object->bindings->allocation;
        gpulap_ledger_unbind(ledger, object->bindings);
        gpulap_ledger_prune_memory(ledger, allocation);
    }
    if (object)
        name_object(ledger, object, NULL);
    gpulap_ledger_end(ledger);
}

void gpulap_track_name(gpulap_ledger *ledger, VkObjectType type, uint64_t handle, const char *name) {
    if (!ledger || !handle)
        return;
    char *copy = name && *name ? gpulap_text_copy_name(&ledger->host, name) : NULL;
    const bool is_memory = type == VK_OBJECT_TYPE_DEVICE_MEMORY;
    gpulap_ledger_begin(ledger);
    struct allocation *allocation = is_memory ? gpulap_ledger_need_memory(ledger, handle) : NULL;
    struct ledger_object *object = is_memory ? NULL : gpulap_ledger_need_object(ledger, type, handle);
    if (allocation)
        name_memory(ledger, allocation, copy);
    else if (object)
        name_object(ledger, object, copy);
    else
        gpulap_free(&ledger->host, copy);
    gpulap_ledger_end(ledger);
}
