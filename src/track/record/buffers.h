/* The program's command buffers and their pools, by handle. */
#ifndef GPULAP_TRACK_RECORD_BUFFERS_H
#define GPULAP_TRACK_RECORD_BUFFERS_H

#include "track/objects/objects.h"
#include "track/record/nesting.h"

struct tracked_pool {
    struct handle_state key;
    struct pool_traits traits;
    GPULAP_ARRAY(struct program_buffer *) buffers; /* the program keeps other threads from a pool and its buffers */
};

/* One of the program's buffers, with what names its scopes. */
struct program_buffer {
    struct tracked_buffer tracked;
    struct tracked_pool *pool;
    size_t index_in_pool;
    VkPipeline pipelines[3]; /* bound for graphics, compute and any other; kept only if draws are scopes */
    const struct tracked_pass *render_pass; /* null where nothing about it is needed */
    uint32_t subpass;
    VkExtent2D rendering_size; /* of the last dynamic rendering without a name, and the name made for it */
    char rendering_name[32];
};

struct buffer_table {
    struct recording_context context;
    struct handle_table buffers; /* struct program_buffer; empty without a profiler */
    struct handle_table pools;
};

/* Null for a buffer that gpulap did not see being allocated. */
static inline struct program_buffer *gpulap_find_buffer(struct buffer_table *table, VkCommandBuffer handle) {
    return gpulap_handle_table_find(&table->buffers, (uintptr_t)handle);
}

/* The same, and null too unless gpulap is following its recording. */
static inline struct tracked_buffer *gpulap_find_recording_buffer(const struct tracked_device *device,
                                                                  VkCommandBuffer handle) {
    struct program_buffer *buffer = gpulap_find_buffer(device->buffers, handle);
    return GPULAP_LIKELY(buffer && buffer->tracked.recorder) ? &buffer->tracked : NULL;
}

#endif
