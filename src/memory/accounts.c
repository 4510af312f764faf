/* What each allocation and binding adds to a ledger's counters, from its start to its end. */
#include "memory/accounts.h"

/* ---- Counting. A sign is 1 for a start and -1 for an end. ---- */

/* `bound` bytes cease to be unbound, and `image` bytes become an image's. Buffers have the difference. */
static void count_coverage(struct ledger_counters *counters, int64_t sign, uint64_t bound, uint64_t image) {
    gpulap_counters_add(counters, SLOT_USE + GPULAP_USE_UNBOUND, -sign * (int64_t)bound);
    gpulap_counters_add(counters, SLOT_USE + GPULAP_USE_BUFFER, sign * ((int64_t)bound - (int64_t)image));
    gpulap_counters_add(counters, SLOT_USE + GPULAP_USE_IMAGE, sign * (int64_t)image);
}

/* Call it while the binding is out of its allocation's tree: what the others leave uncovered, it alone covers. */
static void count_binding(struct ledger_counters *counters, const struct binding *binding, int64_t sign) {
    const struct range *others = binding->allocation->bindings;
    const uint64_t start = binding->range.start, end = gpulap_binding_end(binding);
    count_coverage(counters, sign, gpulap_ranges_uncovered(others, RANGES_ALL, start, end),
                   binding->range.is_image ? gpulap_ranges_uncovered(others, RANGES_OF_IMAGES, start, end) : 0);
}

static void count_driver_memory(struct ledger_counters *counters, uint32_t owner_type, int64_t bytes) {
    const bool is_command = owner_type == VK_OBJECT_TYPE_COMMAND_BUFFER || owner_type == VK_OBJECT_TYPE_COMMAND_POOL;
    gpulap_counters_add(counters, SLOT_USE + (is_command ? GPULAP_USE_COMMAND : GPULAP_USE_DRIVER), bytes);
    gpulap_counters_add(counters, SLOT_DRIVER + (owner_type <= VK_OBJECT_TYPE_COMMAND_POOL ? (int)owner_type : 0),
                        bytes);
}

static void count_allocation(struct ledger_counters *counters, const struct allocation *allocation, int64_t sign) {
    const uint64_t size = allocation->size_bytes;
    const int64_t bytes = sign * (int64_t)size;
    const bool is_host = allocation->origin == GPULAP_ORIGIN_HOST;
    gpulap_counters_add(counters, is_host ? SLOT_HOST : SLOT_DEVICE, bytes);
    if (allocation->heap != GPULAP_UNKNOWN)
        gpulap_counters_add(counters, SLOT_HEAP + allocation->heap, bytes);
    if (allocation->memory_type != GPULAP_UNKNOWN)
        gpulap_counters_add(counters, (is_host ? SLOT_HOST_SCOPE : SLOT_TYPE) + allocation->memory_type, bytes);
    if (is_host)
        return;
    gpulap_counters_add(counters, SLOT_STATE + allocation->state, bytes);
    if (allocation->origin == GPULAP_ORIGIN_DRIVER) {
        count_driver_memory(counters, allocation->owner->type, bytes);
        return;
    }
    if (allocation->origin == GPULAP_ORIGIN_IMPORTED)
        gpulap_counters_add(counters, SLOT_IMPORTED, bytes);
    gpulap_counters_add(counters, SLOT_USE + GPULAP_USE_UNBOUND, bytes);
    if (allocation->bindings)
        count_coverage(counters, sign, size - gpulap_ranges_uncovered(allocation->bindings, RANGES_ALL, 0, size),
                       size - gpulap_ranges_uncovered(allocation->bindings, RANGES_OF_IMAGES, 0, size));
}

void gpulap_accounts_count(struct ledger_accounts *accounts, struct allocation *allocation) {
    if (allocation->is_alias)
        return;
    allocation->counted = true;
    accounts->counted_allocations++;
    gpulap_emit_memory_start(&accounts->emitter, allocation);
    count_allocation(&accounts->counters, allocation, 1);
}

void gpulap_accounts_uncount(struct ledger_accounts *accounts, struct allocation *allocation) {
    if (!allocation->counted)
        return;
    allocation->counted = false;
    accounts->counted_allocations--;
    gpulap_emit_memory_end(&accounts->emitter, allocation);
    count_allocation(&accounts->counters, allocation, -1);
}

/* ---- Bindings ---- */

void gpulap_accounts_unbind(struct ledger_accounts *accounts, struct binding *binding) {
    struct allocation *allocation = binding->allocation;
    allocation->bindings = gpulap_ranges_remove(allocation->bindings, &binding->range);
    if (allocation->counted) {
        gpulap_emit_memory_unbind(&accounts->emitter, binding);
        count_binding(&accounts->counters, binding, -1);
    }
    gpulap_records_delete_binding(&accounts->records, binding);
}

void gpulap_accounts_bind(struct ledger_accounts *accounts, struct ledger_object *object, struct allocation *allocation,
                          uint64_t start, uint64_t end) {
    const uint64_t tag = gpulap_object_key(object->type, object->handle);
    struct range *repeated = object->bindings ? gpulap_ranges_find(allocation->bindings, start, tag) : NULL;
    if (repeated)
        gpulap_accounts_unbind(accounts, (struct binding *)repeated);
    struct binding *binding = gpulap_pool_take(accounts->records.host, &accounts->records.binding_pool);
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
        gpulap_emit_memory_bind(&accounts->emitter, binding);
        count_binding(&accounts->counters, binding, 1);
    }
    allocation->bindings = gpulap_ranges_insert(allocation->bindings, &binding->range);
}

/* ---- Holders ---- */

void gpulap_accounts_release(struct ledger_accounts *accounts, struct allocation *allocation, unsigned holders) {
    allocation->holders &= (uint8_t)~holders;
    if (allocation->holders == HELD_BY_REPORT)
        gpulap_records_add_unpaired(&accounts->records, allocation);
    if (allocation->holders)
        return;
    gpulap_accounts_uncount(accounts, allocation);
    gpulap_records_delete_allocation(&accounts->records, allocation);
}

void gpulap_accounts_pair_with_report(struct ledger_accounts *accounts, struct allocation *allocation) {
    struct allocation *reported = gpulap_records_find_unpaired(&accounts->records, allocation);
    if (!reported)
        return;
    allocation->size_bytes = reported->size_bytes;
    allocation->origin = reported->origin;
    if (reported->heap != GPULAP_UNKNOWN)
        allocation->heap = reported->heap;
    allocation->report_id = reported->report_id;
    allocation->reported_handle = reported->reported_handle;
    allocation->next_alias = reported->next_alias;
    allocation->is_alias = reported->is_alias;
    allocation->holders |= HELD_BY_REPORT;
    gpulap_records_replace_report(&accounts->records, reported, allocation);
    gpulap_accounts_release(accounts, reported, HELD_BY_REPORT);
}
