/* The program's command buffers and their pools. */
#ifndef GPULAP_LAYER_BUFFERS_H
#define GPULAP_LAYER_BUFFERS_H

#include "layer/device.h"
#include "layer/stack.h"
#include "vulkan/pass_state.h"

/* What is known of one recording. Zero is a buffer that has been reset. */
struct recording {
    gpulap_commands_options options;
    gpulap_recorder *recorder; /* from its first scope until it ends */
    bool has_scopes;           /* gpulap_begin_reusable has been called */

    bool has_work;       /* it has had a command that cannot stand between the parts of a suspended pass */
    bool begins_resumed; /* the first of them resumed one */
    struct pass_state pass;
    bool is_declared; /* the recorder has been told of this pass */
    const struct render_pass *render_pass;
    uint32_t subpass;
    VkPipeline pipelines[3]; /* graphics, compute, any other; only where draws are timed */

    uint32_t shown;        /* how many scopes of the stack the recorder has begun */
    bool owes_end;         /* the recorder has one more, which waits to share its timestamp with a neighbour */
    bool has_stamped;      /* since its last work */
    uint32_t lost_labels;  /* open, and not on the stack */
    uint32_t ends_carried; /* labels of earlier buffers that this one ends */
    uint32_t owes_carried; /* of those, the ones that the recorder has not been told of */

    _Atomic uint32_t runs;
};

struct buffer {
    VkCommandBuffer handle;
    struct device *device;
    struct pool *pool;
    size_t index_in_pool;
    bool is_secondary;
    uint32_t single_runs; /* recordings in a row that ran exactly once */

    struct recording now;
    struct stack stack; /* once it has ended, the labels that it leaves open */

    VkExtent2D rendering_size; /* of the last dynamic rendering without a name, and the name made for it */
    char rendering_name[32];
};

struct buffer *find_buffer(VkCommandBuffer handle);

/* Frees the state of the pools that the program has left to the device. */
void free_pools(struct device *device);

#endif
