/* The program's command buffers and their pools. */
#ifndef GPULAP_TRACK_BUFFERS_H
#define GPULAP_TRACK_BUFFERS_H

#include "track/objects/objects.h"
#include "track/record/recording.h"

/* Fill in the first three, and initialise the lock. */
struct buffer_table {
    struct recording_context context;
    const struct next_device *next;
    struct object_table *objects;

    struct mutex lock;  /* guards the maps. The program itself keeps other threads from a pool and its buffers. */
    struct map pools;   /* struct tracked_pool by handle */
    struct map buffers; /* struct tracked_buffer by handle */
};

struct pool_traits {
    gpulap_queue queue; /* any of the pool's family */
    bool is_only_queue; /* the device has no other of that family */
    bool is_untimed;    /* no query may be written in its buffers */
};

struct tracked_buffer {
    struct tracked_recording recording;
    const struct next_device *next;
    struct object_table *objects;
    struct tracked_pool *pool;
    size_t index_in_pool;
    bool is_secondary;

    _Atomic uint32_t executions; /* of this recording: submits, or vkCmdExecuteCommands for a secondary */
    uint32_t single_use_streak;  /* recordings in a row that were executed exactly once */

    const struct tracked_pass *render_pass;
    uint32_t subpass;
    VkExtent2D rendering_size; /* of the last dynamic rendering without a name, and the name made for it */
    char rendering_name[32];
};

/* False if memory ran out. */
bool gpulap_buffers_add_pool(struct buffer_table *table, VkCommandPool handle, struct pool_traits traits);

struct tracked_buffer *gpulap_find_buffer(VkCommandBuffer handle);

/* Also frees the state of pools that the program has not destroyed. */
void gpulap_buffers_free(struct buffer_table *table);

#endif
