/* The ledger's records of allocations, objects and bindings, and what each adds to the counters. */
#include "memory/ledger.h"

static void *find_record(const struct map *map, uint64_t key) {
    const struct map_entry *entry = gpulap_map_find(map, key);
    return entry ? entry->pointer : NULL;
}

/* Stores a record, or null if memory ran out, in an entry that was just inserted. */
static void *keep_record(struct map *map, struct map_entry *entry, void *record) {
    if (record)
        entry->pointer = record;
    else
        gpulap_map_remove(map, entry);
    return record;
}

struct allocation *gpulap_ledger_new_allocation(gpulap_ledger *ledger, uint64_t id, gpulap_memory_origin origin) {
    struct allocation *allocation = gpulap_pool_take(&ledger->host, &ledger->allocation_pool);
    if (allocation)
        *allocation = (struct allocation){
            .id = id, .heap = GPULAP_UNKNOWN, .memory_type = GPULAP_UNKNOWN, .origin = (uint8_t)origin};
    return allocation;
}

struct allocation *gpulap_ledger_find_memory(const gpulap_ledger *ledger, uint64_t handle) {
    return find_record(&ledger->memories, handle);
}

struct allocation *gpulap_ledger_need_memory(gpulap_ledger *ledger, uint64_t handle) {
    struct map_entry *entry = gpulap_map_insert(&ledger->host, &ledger->memories, handle);
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    return keep_record(&ledger->memories, entry, gpulap_ledger_new_allocation(ledger, handle, GPULAP_ORIGIN_DEVICE));
}

/* Objects of different types may have the same handle. */
static uint64_t object_key(uint32_t type, uint64_t handle) {
    const uint64_t key = gpulap_hash_number(type + (uint64_t)1) ^ handle;
    return key ? key : 1;
}

struct ledger_object *gpulap_ledger_find_object(const gpulap_ledger *ledger, VkObjectType type, uint64_t handle) {
    return find_record(&ledger->objects, object_key((uint32_t)type, handle));
}

struct ledger_object *gpulap_ledger_need_object(gpulap_ledger *ledger, VkObjectType type, uint64_t handle) {
    struct map_entry *entry = gpulap_map_insert(&ledger->host, &ledger->objects, object_key((uint32_t)type, handle));
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    struct ledger_object *object = gpulap_pool_take(&ledger->host, &ledger->object_pool);
    if (object)
        *object = (struct ledger_object){.handle = handle, .type = (uint32_t)type};
    return keep_record(&ledger->objects, entry, object);
}

void gpulap_ledger_prune_object(gpulap_ledger *ledger, struct ledger_object *object) {
    if (object->bindings || object->name || object->owned_count)
        return;
    gpulap_map_remove(&ledger->objects, gpulap_map_find(&ledger->objects, object_key(object->type, object->handle)));
    gpulap_pool_give_back(&ledger->object_pool, object);
}

void gpulap_ledger_prune_memory(gpulap_ledger *ledger, struct allocation *allocation) {
    if (!allocation->holders && !allocation->bindings && !allocation->name)
        gpulap_ledger_release(ledger, allocation, 0);
}

/* ---- Counting. A sign is 1 for a start and -1 for an end. ---- */

/* Of `bound` bytes that become bound, and `image` bytes that become an image's, some may have been a buffer's. */
static void meter_coverage(struct meter *meter, int64_t sign, uint64_t bound, uint64_t image) {
    gpulap_meter_add(meter, METER_USE + GPULAP_USE_UNBOUND, -sign * (int64_t)bound);
    gpulap_meter_add(meter, METER_USE + GPULAP_USE_BUFFER, sign * ((int64_t)bound - (int64_t)image));
    gpulap_meter_add(meter, METER_USE + GPULAP_USE_IMAGE, sign * (int64_t)image);
}

/* The binding is not among its allocation's ranges, so what they leave uncovered is what it alone covers. */
static void meter_binding(struct meter *meter, const struct binding *binding, int64_t sign) {
    const struct range *others = binding->allocation->bindings;
    const uint64_t start = binding->range.start, end = gpulap_binding_end(binding);
    meter_coverage(meter, sign, gpulap_ranges_uncovered(others, RANGES_ALL, start, end),
                   binding->range.is_image ? gpulap_ranges_uncovered(others, RANGES_OF_IMAGES, start, end) : 0);
}

static void meter_driver_memory(struct meter *meter, uint32_t owner_type, int64_t bytes) {
    const bool is_command = owner_type == VK_OBJECT_TYPE_COMMAND_BUFFER || owner_type == VK_OBJECT_TYPE_COMMAND_POOL;
    gpulap_meter_add(meter, METER_USE + (is_command ? GPULAP_USE_COMMAND : GPULAP_USE_DRIVER), bytes);
    gpulap_meter_add(meter, METER_DRIVER + (owner_type <= VK_OBJECT_TYPE_COMMAND_POOL ? (int)owner_type : 0), bytes);
}

static void meter_allocation(struct meter *meter, const struct allocation *allocation, int64_t sign) {
    const uint64_t size = allocation->size_bytes;
    const int64_t bytes = sign * (int64_t)size;
    const bool is_host = allocation->origin == GPULAP_ORIGIN_HOST;
    gpulap_meter_add(meter, is_host ? METER_HOST : METER_DEVICE, bytes);
    if (allocation->heap != GPULAP_UNKNOWN)
        gpulap_meter_add(meter, METER_HEAP + allocation->heap, bytes);
    if (allocation->memory_type != GPULAP_UNKNOWN)
        gpulap_meter_add(meter, (is_host ? METER_HOST_SCOPE : METER_TYPE) + allocation->memory_type, bytes);
    if (is_host)
        return;
    gpulap_meter_add(meter, METER_STATE + allocation->state, bytes);
    if (allocation->origin == GPULAP_ORIGIN_DRIVER) {
        meter_driver_memory(meter, allocation->owner->type, bytes);
        return;
    }
    if (allocation->origin == GPULAP_ORIGIN_IMPORTED)
        gpulap_meter_add(meter, METER_IMPORTED, bytes);
    gpulap_meter_add(meter, METER_USE + GPULAP_USE_UNBOUND, bytes);
    if (allocation->bindings)
        meter_coverage(meter, sign, size - gpulap_ranges_uncovered(allocation->bindings, RANGES_ALL, 0, size),
                       size - gpulap_ranges_uncovered(allocation->bindings, RANGES_OF_IMAGES, 0, size));
}

void gpulap_ledger_count(gpulap_ledger *ledger, struct allocation *allocation) {
    if (allocation->is_alias)
        return;
    allocation->counted = true;
    ledger->counted_allocations++;
    gpulap_ledger_tell_start(ledger, allocation);
    meter_allocation(&ledger->meter, allocation, 1);
}

void gpulap_ledger_uncount(gpulap_ledger *ledger, struct allocation *allocation) {
    if (!allocation->counted)
        return;
    allocation->counted = false;
    ledger->counted_allocations--;
    gpulap_ledger_tell_end(ledger, allocation);
    meter_allocation(&ledger->meter, allocation, -1);
}

/* ---- Bindings ---- */

static void forget_binding(gpulap_ledger *ledger, struct binding *binding) {
    *binding->link = binding->next;
    if (binding->next)
        binding->next->link = binding->link;
    gpulap_pool_give_back(&ledger->binding_pool, binding);
}

void gpulap_ledger_unbind(gpulap_ledger *ledger, struct binding *binding) {
    struct allocation *allocation = binding->allocation;
    allocation->bindings = gpulap_ranges_remove(allocation->bindings, &binding->range);
    if (allocation->counted) {
        gpulap_ledger_tell_unbind(ledger, binding);
        meter_binding(&ledger->meter, binding, -1);
    }
    forget_binding(ledger, binding);
}

void gpulap_ledger_bind(gpulap_ledger *ledger, struct ledger_object *object, struct allocation *allocation,
                        uint64_t start, uint64_t end) {
    const uint64_t tag = object_key(object->type, object->handle);
    struct range *repeated = object->bindings ? gpulap_ranges_find(allocation->bindings, start, tag) : NULL;
    if (repeated)
        gpulap_ledger_unbind(ledger, (struct binding *)repeated);
    struct binding *binding = gpulap_pool_take(&ledger->host, &ledger->binding_pool);
    if (!binding)
        return;
    *binding = (struct binding){
        .range = {.start = start, .end = end, .tag = tag, .is_image = object->type == VK_OBJECT_TYPE_IMAGE},
        .allocation = allocation,
        .object = object,
        .next = object->bindings,
        .link = &object->bindings,
    };
    if (binding->next)
        binding->next->link = &binding->next;
    object->bindings = binding;
    if (allocation->counted) {
        gpulap_ledger_tell_bind(ledger, binding);
        meter_binding(&ledger->meter, binding, 1);
    }
    allocation->bindings = gpulap_ranges_insert(allocation->bindings, &binding->range);
}

static void forget_binding_of_freed_memory(void *ledger, struct range *range) {
    struct ledger_object *object = ((struct binding *)range)->object;
    forget_binding(ledger, (struct binding *)range);
    gpulap_ledger_prune_object(ledger, object);
}

void gpulap_ledger_release(gpulap_ledger *ledger, struct allocation *allocation, unsigned holders) {
    allocation->holders &= (uint8_t)~holders;
    if (allocation->holders == HELD_BY_REPORT)
        gpulap_ledger_list_unclaimed(ledger, allocation);
    if (allocation->holders)
        return;
    if (allocation->is_unclaimed)
        gpulap_ledger_unlist_unclaimed(ledger, allocation);
    gpulap_ledger_uncount(ledger, allocation);
    if (allocation->origin == GPULAP_ORIGIN_DRIVER) {
        allocation->owner->owned_count--;
        gpulap_ledger_prune_object(ledger, allocation->owner);
    } else if (allocation->origin != GPULAP_ORIGIN_HOST) {
        gpulap_ranges_visit(allocation->bindings, forget_binding_of_freed_memory, ledger);
        gpulap_map_remove(&ledger->memories, gpulap_map_find(&ledger->memories, allocation->id));
        gpulap_free(&ledger->host, allocation->name);
        allocation->name = NULL;
    }
    gpulap_pool_give_back(&ledger->allocation_pool, allocation);
}
