/* Making, finding and deleting a ledger's records. Nothing here touches the counters or the sinks. */
#include "memory/records.h"

void gpulap_records_init(struct ledger_records *records, struct host *host) {
    *records = (struct ledger_records){.host = host,
                                       .allocation_pool.item_bytes = sizeof(struct allocation),
                                       .object_pool.item_bytes = sizeof(struct ledger_object),
                                       .binding_pool.item_bytes = sizeof(struct binding)};
}

void gpulap_records_free(struct ledger_records *records) {
    struct host *host = records->host;
    for (size_t i = 0; i < records->allocation_pool.used; i++)
        gpulap_free(host, ((struct allocation *)gpulap_pool_item(&records->allocation_pool, i))->name);
    for (size_t i = 0; i < records->object_pool.used; i++)
        gpulap_free(host, ((struct ledger_object *)gpulap_pool_item(&records->object_pool, i))->name);
    gpulap_pool_free(host, &records->allocation_pool);
    gpulap_pool_free(host, &records->object_pool);
    gpulap_pool_free(host, &records->binding_pool);
    gpulap_map_free(host, &records->memories);
    gpulap_map_free(host, &records->reports);
    gpulap_map_free(host, &records->objects);
}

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

struct allocation *gpulap_records_new_allocation(struct ledger_records *records, uint64_t id,
                                                 gpulap_memory_origin origin) {
    struct allocation *allocation = gpulap_pool_take(records->host, &records->allocation_pool);
    if (allocation)
        *allocation = (struct allocation){
            .id = id, .heap = GPULAP_UNKNOWN, .memory_type = GPULAP_UNKNOWN, .origin = (uint8_t)origin};
    return allocation;
}

struct allocation *gpulap_records_find_memory(const struct ledger_records *records, uint64_t handle) {
    return find_record(&records->memories, handle);
}

struct allocation *gpulap_records_ensure_memory(struct ledger_records *records, uint64_t handle) {
    struct map_entry *entry = gpulap_map_insert(records->host, &records->memories, handle);
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    return keep_record(&records->memories, entry, gpulap_records_new_allocation(records, handle, GPULAP_ORIGIN_DEVICE));
}

struct ledger_object *gpulap_records_find_object(const struct ledger_records *records, VkObjectType type,
                                                 uint64_t handle) {
    return find_record(&records->objects, gpulap_object_key((uint32_t)type, handle));
}

struct ledger_object *gpulap_records_ensure_object(struct ledger_records *records, VkObjectType type, uint64_t handle) {
    struct map_entry *entry =
        gpulap_map_insert(records->host, &records->objects, gpulap_object_key((uint32_t)type, handle));
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    struct ledger_object *object = gpulap_pool_take(records->host, &records->object_pool);
    if (object)
        *object = (struct ledger_object){.handle = handle, .type = (uint32_t)type};
    return keep_record(&records->objects, entry, object);
}

void gpulap_records_prune_object(struct ledger_records *records, struct ledger_object *object) {
    if (object->bindings || object->name || object->owned_count)
        return;
    gpulap_map_remove(&records->objects,
                      gpulap_map_find(&records->objects, gpulap_object_key(object->type, object->handle)));
    gpulap_pool_give_back(&records->object_pool, object);
}

void gpulap_records_delete_binding(struct ledger_records *records, struct binding *binding) {
    *binding->link = binding->next;
    if (binding->next)
        binding->next->link = binding->link;
    gpulap_pool_give_back(&records->binding_pool, binding);
}

static void delete_binding_of_freed_memory(void *records, struct range *range) {
    struct ledger_object *object = ((struct binding *)range)->object;
    gpulap_records_delete_binding(records, (struct binding *)range);
    gpulap_records_prune_object(records, object);
}

void gpulap_records_delete_allocation(struct ledger_records *records, struct allocation *allocation) {
    gpulap_records_remove_unpaired(records, allocation);
    if (allocation->origin == GPULAP_ORIGIN_DRIVER) {
        allocation->owner->owned_count--;
        gpulap_records_prune_object(records, allocation->owner);
    } else if (allocation->origin != GPULAP_ORIGIN_HOST) {
        gpulap_ranges_visit(allocation->bindings, delete_binding_of_freed_memory, records);
        gpulap_map_remove(&records->memories, gpulap_map_find(&records->memories, allocation->id));
        gpulap_free(records->host, allocation->name);
        allocation->name = NULL;
    }
    gpulap_pool_give_back(&records->allocation_pool, allocation);
}

void gpulap_records_prune_memory(struct ledger_records *records, struct allocation *allocation) {
    if (!allocation->holders && !allocation->bindings && !allocation->name)
        gpulap_records_delete_allocation(records, allocation);
}

/* ---- The driver's reports ---- */

void gpulap_records_replace_report(struct ledger_records *records, const struct allocation *allocation,
                                   struct allocation *successor) {
    struct map_entry *entry = gpulap_map_find(&records->reports, gpulap_report_key(allocation->report_id));
    struct allocation *first = entry->pointer, **link = &first;
    while (*link != allocation)
        link = &(*link)->next_alias;
    *link = successor;
    entry->pointer = first;
    if (!first)
        gpulap_map_remove(&records->reports, entry);
}

/* Orders the reports of one size by their heap, and tells them apart by the address of their record. */
static uint64_t unpaired_tag(int8_t heap, const struct allocation *allocation) {
    return (uint64_t)(heap + 1) << 58 | (uintptr_t)allocation >> 6;
}

void gpulap_records_add_unpaired(struct ledger_records *records, struct allocation *allocation) {
    if (allocation->is_unpaired || allocation->origin == GPULAP_ORIGIN_DRIVER)
        return;
    struct binding *node = gpulap_pool_take(records->host, &records->binding_pool); /* a range with a record */
    if (!node)
        return;
    *node =
        (struct binding){.range = {.start = allocation->size_bytes, .tag = unpaired_tag(allocation->heap, allocation)},
                         .allocation = allocation};
    records->unpaired = gpulap_ranges_insert(records->unpaired, &node->range);
    allocation->is_unpaired = true;
}

void gpulap_records_remove_unpaired(struct ledger_records *records, struct allocation *allocation) {
    if (!allocation->is_unpaired)
        return;
    struct range *node =
        gpulap_ranges_find(records->unpaired, allocation->size_bytes, unpaired_tag(allocation->heap, allocation));
    records->unpaired = gpulap_ranges_remove(records->unpaired, node);
    gpulap_pool_give_back(&records->binding_pool, node);
    allocation->is_unpaired = false;
}

/* The smallest that is large enough, since drivers round sizes up, and of those one in the same heap. */
struct allocation *gpulap_records_find_unpaired(const struct ledger_records *records,
                                                const struct allocation *allocation) {
    struct range *smallest = gpulap_ranges_find_from(records->unpaired, allocation->size_bytes, 0);
    if (!smallest)
        return NULL;
    const int8_t heap = (int8_t)(allocation->origin == GPULAP_ORIGIN_IMPORTED ? GPULAP_UNKNOWN : allocation->heap);
    struct range *in_heap = gpulap_ranges_find_from(records->unpaired, smallest->start, unpaired_tag(heap, NULL));
    return ((struct binding *)(in_heap && in_heap->start == smallest->start ? in_heap : smallest))->allocation;
}
