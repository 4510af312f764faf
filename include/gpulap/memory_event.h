/* One change in the allocation ledger, as sinks receive it. Needs no Vulkan. */
#ifndef GPULAP_MEMORY_EVENT_H
#define GPULAP_MEMORY_EVENT_H

#include <gpulap/base.h>

typedef enum gpulap_memory_action {
    GPULAP_MEMORY_ALLOCATE,
    GPULAP_MEMORY_FREE, /* repeats every field of its ALLOCATE */
    GPULAP_MEMORY_BIND,
    GPULAP_MEMORY_UNBIND, /* repeats every field of its BIND */
    GPULAP_MEMORY_NAME,   /* names `object`, or `allocation` where that is zero */
    GPULAP_MEMORY_MOVE,   /* the allocation is now in `state` */
    GPULAP_MEMORY_FAILURE /* an allocation of this size failed */
} gpulap_memory_action;

typedef enum gpulap_memory_origin {
    GPULAP_ORIGIN_DEVICE,   /* a VkDeviceMemory */
    GPULAP_ORIGIN_IMPORTED, /* device memory that another process or API owns */
    GPULAP_ORIGIN_DRIVER,   /* device memory that the driver took for itself */
    GPULAP_ORIGIN_HOST      /* host memory, through VkAllocationCallbacks */
} gpulap_memory_origin;

typedef enum gpulap_memory_state {
    GPULAP_STATE_IN_USE,
    GPULAP_STATE_BACKING_HEAP, /* the engine sub-allocates from it */
    GPULAP_STATE_CACHED        /* the engine keeps it for later */
} gpulap_memory_state;

typedef struct gpulap_memory_event {
    uint64_t allocation; /* tells live allocations of one ledger and origin apart */
    uint64_t object;     /* the buffer or image that is bound or named, or the object that owns driver memory */
    uint64_t offset_bytes;
    uint64_t size_bytes;
    uint32_t object_type; /* the VkObjectType of `object` */
    int32_t heap;         /* or GPULAP_UNKNOWN */
    int32_t memory_type;  /* or GPULAP_UNKNOWN; for host memory, the VkSystemAllocationScope */
    uint8_t action;       /* a gpulap_memory_action */
    uint8_t origin;       /* a gpulap_memory_origin */
    uint8_t state;        /* a gpulap_memory_state */
    uint8_t ledger;       /* tells the ledgers of one profiler apart, from 0: devices may give the same handles */
} gpulap_memory_event;

/* Turns a number of bytes into the largest unit that it fills, and returns that unit, from "B" to "TiB". */
GPULAP_API const char *gpulap_scale_bytes(double *amount);

#ifdef GPULAP_DISABLE
#define gpulap_scale_bytes(...) (0 ? gpulap_scale_bytes(__VA_ARGS__) : "B")
#endif

#endif
