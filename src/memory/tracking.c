/* The calls by which an engine reports failed allocations, states, bindings and names. */
#include "memory/ledger.h"

#include "base/text.h"

void gpulap_track_failure(gpulap_ledger *ledger, VkDeviceSize size_bytes, uint32_t memory_type) {
    if (!ledger)
        return;
    const bool is_known = memory_type < VK_MAX_MEMORY_TYPES;
    gpulap_ledger_begin(ledger);
    gpulap_emit_memory_failure(&ledger->accounts.emitter,
                               (gpulap_memory_event){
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
    gpulap_emit_memory_update(&ledger->accounts.emitter, allocation, GPULAP_MEMORY_MOVE);
    gpulap_counters_add(&ledger->accounts.counters, SLOT_STATE + from, -(int64_t)allocation->size_bytes);
    gpulap_counters_add(&ledger->accounts.counters, SLOT_STATE + allocation->state, (int64_t)allocation->size_bytes);
}

void gpulap_track_state(gpulap_ledger *ledger, VkDeviceMemory memory, gpulap_memory_state state) {
    if (!ledger)
        return;
    if ((unsigned)state > GPULAP_STATE_CACHED) {
        gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT, "%d is not a gpulap_memory_state", (int)state);
        return;
    }
    gpulap_ledger_begin(ledger);
    struct allocation *allocation = gpulap_records_find_memory(&ledger->accounts.records, (uint64_t)memory);
    const bool is_alive = allocation && allocation->holders;
    if (is_alive) {
        gpulap_counters_show_states(&ledger->accounts.counters);
        move_allocation(ledger, allocation, state);
    }
    gpulap_ledger_end(ledger);
    if (!is_alive)
        gpulap_ledger_log_not_alive(ledger, "given a state", (uint64_t)memory);
}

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
    struct allocation *allocation = gpulap_records_ensure_memory(&ledger->accounts.records, (uint64_t)memory);
    struct ledger_object *object = gpulap_records_ensure_object(&ledger->accounts.records, type, handle);
    if (allocation && object)
        gpulap_accounts_bind(&ledger->accounts, object, allocation, offset_bytes,
                             offset_bytes + GPULAP_MIN(size_bytes, UINT64_MAX - offset_bytes));
    if (allocation)
        gpulap_records_prune_memory(&ledger->accounts.records, allocation);
    if (object)
        gpulap_records_prune_object(&ledger->accounts.records, object);
    gpulap_ledger_end(ledger);
}

static void name_object(gpulap_ledger *ledger, struct ledger_object *object, char *name) {
    if (object->name || name) {
        gpulap_free(&ledger->host, object->name);
        object->name = name;
        gpulap_emit_memory_object_name(&ledger->accounts.emitter, object);
    }
    gpulap_records_prune_object(&ledger->accounts.records, object);
}

static void name_memory(gpulap_ledger *ledger, struct allocation *allocation, char *name) {
    gpulap_free(&ledger->host, allocation->name);
    allocation->name = name;
    if (allocation->counted)
        gpulap_emit_memory_update(&ledger->accounts.emitter, allocation, GPULAP_MEMORY_NAME);
    gpulap_records_prune_memory(&ledger->accounts.records, allocation);
}

void gpulap_track_unbind(gpulap_ledger *ledger, VkObjectType type, uint64_t handle) {
    if (!ledger)
        return;
    gpulap_ledger_begin(ledger);
    struct ledger_object *object = gpulap_records_find_object(&ledger->accounts.records, type, handle);
    while (object && object->bindings) {
        struct allocation *allocation = object->bindings->allocation;
        gpulap_accounts_unbind(&ledger->accounts, object->bindings);
        gpulap_records_prune_memory(&ledger->accounts.records, allocation);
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
    struct allocation *allocation = is_memory ? gpulap_records_ensure_memory(&ledger->accounts.records, handle) : NULL;
    struct ledger_object *object =
        is_memory ? NULL : gpulap_records_ensure_object(&ledger->accounts.records, type, handle);
    if (allocation)
        name_memory(ledger, allocation, copy);
    else if (object)
        name_object(ledger, object, copy);
    else
        gpulap_free(&ledger->host, copy);
    gpulap_ledger_end(ledger);
}
