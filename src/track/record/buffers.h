/* The program's command buffers and their pools, by handle. */
#ifndef GPULAP_TRACK_RECORD_BUFFERS_H
#define GPULAP_TRACK_RECORD_BUFFERS_H

#include "track/pipelines/pipelines.h"
#include "track/record/nesting.h"

struct cached_pass {
    VkRenderPass handle;
    uint64_t passes_created; /* the object table's, when it was looked up */
    const struct tracked_pass *pass;
    VkExtent2D size;       /* of the framebuffer that it was last begun with, */
    struct pass_name name; /* and the name that this gave it, or an empty one */
};

struct tracked_pool {
    struct handle_state key;
    struct pool_traits traits;
    GPULAP_ARRAY(struct program_buffer *) buffers; /* the program keeps other threads from a pool and its buffers */
    struct cached_pass passes[32];                 /* by a hash of the handle */
};

/* One of the program's buffers, with what names its scopes. */
struct program_buffer {
    struct tracked_buffer tracked;
    struct tracked_pool *pool;
    size_t index_in_pool;
    /* These three are kept only if draws are scopes. */
    const gpulap_site *pipelines[3];        /* bound for graphics, compute and any other; null for no name */
    struct tracked_pipeline *shaders[8];    /* graphics shader objects, by the bit of their stage */
    bool has_new_shaders;                   /* which the first of `pipelines` does not stand for yet */
    const struct tracked_pass *render_pass; /* null where nothing about it is needed */
    uint32_t subpass;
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

/* Has what gpulap_objects_get_pass gives, but mostly without its lock. */
static inline struct cached_pass *gpulap_find_pass(struct object_table *objects, const struct tracked_buffer *buffer,
                                                   VkRenderPass handle) {
    struct tracked_pool *pool = ((const struct program_buffer *)buffer)->pool;
    struct cached_pass *cached =
        &pool->passes[gpulap_hash_number(GPULAP_HANDLE_KEY(handle)) % GPULAP_COUNT_OF(pool->passes)];
    const uint64_t created = atomic_load_explicit(&objects->passes_created, memory_order_relaxed);
    if (cached->handle != handle || cached->passes_created != created)
        *cached = (struct cached_pass){
            .handle = handle, .passes_created = created, .pass = gpulap_objects_get_pass(objects, handle)};
    return cached;
}

#endif
