/* Keeps the GPU addresses of objects, and describes a fault with them. */
#include "core/hang/fault.h"

#include "base/text.h"
#include "model/figure.h"

#include <inttypes.h>

#define MAX_FAULT_RECORDS 16
#define MAX_OBJECTS_AT_FAULT 8

/* ---- Addresses ---- */

static void free_addressed_object(struct host *host, struct addressed_object *object) {
    if (!object)
        return;
    gpulap_free(host, object->name);
    gpulap_array_free(host, &object->ranges);
    gpulap_free(host, object);
}

void gpulap_address_map_free(struct address_map *map) {
    for (size_t i = 0; i < map->objects.capacity; i++)
        if (map->objects.entries[i].key)
            free_addressed_object(map->host, map->objects.entries[i].pointer);
    gpulap_map_free(map->host, &map->objects);
    gpulap_free(map->host, map->freed);
    gpulap_mutex_destroy(&map->lock);
}

static struct addressed_object *add_addressed_object(struct address_map *map, uint64_t handle) {
    struct map_entry *entry = handle ? gpulap_map_insert(map->host, &map->objects, handle) : NULL;
    if (entry && !entry->pointer)
        entry->pointer = gpulap_allocate_zeroed(map->host, sizeof(struct addressed_object));
    struct addressed_object *object = entry ? entry->pointer : NULL;
    if (object)
        object->handle = handle;
    return object;
}

void gpulap_map_address(struct address_map *map, uint64_t handle, const char *kind, struct address_range range) {
    gpulap_lock(&map->lock);
    struct addressed_object *object = add_addressed_object(map, handle);
    struct address_range *place = object ? gpulap_array_push(map->host, &object->ranges) : NULL;
    if (place) {
        object->kind = kind;
        *place = range;
    }
    gpulap_unlock(&map->lock);
}

void gpulap_name_address(struct address_map *map, uint64_t handle, const char *name) {
    gpulap_lock(&map->lock);
    struct addressed_object *object = add_addressed_object(map, handle);
    if (object) {
        gpulap_free(map->host, object->name);
        object->name = name && *name ? gpulap_text_copy_name(map->host, name) : NULL;
    }
    gpulap_unlock(&map->lock);
}

static void remember_freed(struct address_map *map, const struct addressed_object *object, struct address_range range) {
    if (!map->freed)
        map->freed = gpulap_allocate(map->host, GPULAP_FREED_RANGES * sizeof *map->freed);
    if (!map->freed)
        return;
    struct freed_range *freed = &map->freed[map->freed_count++ % GPULAP_FREED_RANGES];
    *freed = (struct freed_range){range, object->handle, object->kind, gpulap_now_ns(), ""};
    if (object->name)
        memcpy(freed->name, object->name, GPULAP_MIN(strlen(object->name), sizeof freed->name - 1));
}

void gpulap_unmap_address(struct address_map *map, uint64_t handle, struct address_range range) {
    gpulap_lock(&map->lock);
    struct map_entry *entry = handle ? gpulap_map_find(&map->objects, handle) : NULL;
    struct addressed_object *object = entry ? entry->pointer : NULL;
    for (size_t i = object ? object->ranges.count : 0; i-- > 0;) {
        if (object->ranges.items[i].address - range.address >= range.size_bytes)
            continue;
        remember_freed(map, object, object->ranges.items[i]);
        object->ranges.items[i] = object->ranges.items[--object->ranges.count];
    }
    if (entry && (!object || !object->ranges.count)) {
        free_addressed_object(map->host, object);
        gpulap_map_remove(&map->objects, entry);
    }
    gpulap_unlock(&map->lock);
}

/* ---- Faults ---- */

static bool ranges_overlap(struct address_range one, struct address_range other) {
    return one.address - other.address < other.size_bytes || other.address - one.address < one.size_bytes;
}

static void report_object(struct hang_report *report, const char *kind, uint64_t handle, const char *name,
                          struct address_range range, const char *when) {
    char shown[256];
    if (name && *name)
        (void)snprintf(shown, sizeof shown, "\"%.200s\"", name);
    else
        (void)snprintf(shown, sizeof shown, "0x%" PRIx64, handle);
    gpulap_report_line(report, GPULAP_HANG_NOTE, "The %s %s, of %s at 0x%" PRIx64 ", %s.", kind, shown,
                       size_text((double)range.size_bytes).text, range.address, when);
}

static void report_objects_at(struct hang_report *report, struct address_map *map, struct address_range fault) {
    uint32_t count = 0;
    gpulap_lock(&map->lock);
    for (size_t i = 0; i < map->objects.capacity; i++) {
        const struct addressed_object *object = map->objects.entries[i].key ? map->objects.entries[i].pointer : NULL;
        for (size_t j = 0; object && j < object->ranges.count; j++)
            if (ranges_overlap(object->ranges.items[j], fault) && count++ < MAX_OBJECTS_AT_FAULT)
                report_object(report, object->kind, object->handle, object->name, object->ranges.items[j],
                              "lies there");
    }
    uint32_t freed_count = 0;
    for (uint64_t age = 1; age <= GPULAP_MIN(map->freed_count, GPULAP_FREED_RANGES); age++) {
        const struct freed_range *freed = &map->freed[(map->freed_count - age) % GPULAP_FREED_RANGES];
        if (!ranges_overlap(freed->range, fault) || freed_count++ >= MAX_OBJECTS_AT_FAULT)
            continue;
        char when[80];
        (void)snprintf(when, sizeof when, "was freed there %s ago",
                       duration_text((double)(report->time_ns - freed->time_ns)).text);
        report_object(report, freed->kind, freed->handle, freed->name, freed->range, when);
    }
    if (!count && !freed_count && (map->objects.count || map->freed_count))
        gpulap_report_line(report, GPULAP_HANG_NOTE, "No object that gpulap knows of lies there, or lately did.");
    gpulap_unlock(&map->lock);
}

/* The true address differs from the reported one at most in the bits below the precision, a power of two. */
static void report_fault_address(struct hang_report *report, struct address_map *map,
                                 const VkDeviceFaultAddressInfoEXT *info) {
    static const char *const kinds[] = {
        [VK_DEVICE_FAULT_ADDRESS_TYPE_READ_INVALID_EXT] = "An invalid read",
        [VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT] = "An invalid write",
        [VK_DEVICE_FAULT_ADDRESS_TYPE_EXECUTE_INVALID_EXT] = "An invalid jump",
        [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_UNKNOWN_EXT] = "A running instruction",
        [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_INVALID_EXT] = "An invalid instruction",
        [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_FAULT_EXT] = "The faulting instruction",
    };
    const size_t type = (size_t)info->addressType;
    if (type >= GPULAP_COUNT_OF(kinds) || !kinds[type])
        return;
    const uint64_t precision = GPULAP_MAX(info->addressPrecision, 1);
    gpulap_report_line(report, GPULAP_HANG_NOTE, "%s is at 0x%" PRIx64 ", to within %s.", kinds[type],
                       info->reportedAddress, size_text((double)precision).text);
    if (type <= VK_DEVICE_FAULT_ADDRESS_TYPE_EXECUTE_INVALID_EXT)
        report_objects_at(report, map, (struct address_range){info->reportedAddress & ~(precision - 1), precision});
}

void gpulap_report_fault(struct hang_report *report, const struct device *device, struct address_map *map) {
    VkDeviceFaultCountsEXT counts = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT};
    if (!device->GetDeviceFaultInfo || device->GetDeviceFaultInfo(device->handle, &counts, NULL) < VK_SUCCESS)
        return;
    VkDeviceFaultAddressInfoEXT addresses[MAX_FAULT_RECORDS] = {0};
    VkDeviceFaultVendorInfoEXT vendor[MAX_FAULT_RECORDS] = {0};
    counts.addressInfoCount = GPULAP_MIN(counts.addressInfoCount, MAX_FAULT_RECORDS);
    counts.vendorInfoCount = GPULAP_MIN(counts.vendorInfoCount, MAX_FAULT_RECORDS);
    counts.vendorBinarySize = 0;
    VkDeviceFaultInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT,
                                 .pAddressInfos = counts.addressInfoCount ? addresses : NULL,
                                 .pVendorInfos = counts.vendorInfoCount ? vendor : NULL};
    if (device->GetDeviceFaultInfo(device->handle, &counts, &info) < VK_SUCCESS)
        return;
    if (*info.description)
        gpulap_report_line(report, GPULAP_HANG_NOTE, "The driver says: %.255s", info.description);
    for (uint32_t i = 0; i < GPULAP_MIN(counts.addressInfoCount, MAX_FAULT_RECORDS); i++)
        report_fault_address(report, map, &addresses[i]);
    for (uint32_t i = 0; i < GPULAP_MIN(counts.vendorInfoCount, MAX_FAULT_RECORDS); i++)
        gpulap_report_line(report, GPULAP_HANG_NOTE, "The driver adds: %.255s (code 0x%" PRIx64 ", data 0x%" PRIx64 ")",
                           vendor[i].description, vendor[i].vendorFaultCode, vendor[i].vendorFaultData);
}
