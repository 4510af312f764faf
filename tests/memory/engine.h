/* A seeded, random user of a ledger: an engine, its allocator and its driver. */
#ifndef TESTS_MEMORY_ENGINE_H
#define TESTS_MEMORY_ENGINE_H

#include <gpulap/memory.h>

#define ENGINE_SLOTS 6

/* Zero but for the first four. Engines with different numbers share no handle. */
struct engine {
    gpulap_ledger *ledger;
    uint64_t number, random;
    bool has_memory_report; /* the driver reports every allocation, as a real one does, rather than some */
    struct engine_memory {
        uint64_t size_bytes; /* 0 while it is free */
        uint32_t type;
        unsigned sources;
    } memories[ENGINE_SLOTS];
    uint64_t driver_bytes[ENGINE_SLOTS];
    void *host_blocks[ENGINE_SLOTS];
};

void engine_step(struct engine *engine);
void engine_free_host_memory(struct engine *engine);
int64_t engine_device_bytes(const struct engine *engine);

/* Gives the ledger a device with a budget, whose memory type N is in heap N / 2. */
gpulap_result set_fake_device(gpulap_ledger *ledger);

void report_memory(gpulap_ledger *ledger, VkDeviceMemoryReportEventTypeEXT type, uint64_t id, uint64_t size_bytes,
                   VkObjectType object_type, uint64_t object, uint32_t heap);
#define REPORT(ledger, type, ...) report_memory(ledger, VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_##type##_EXT, __VA_ARGS__)

#endif
