/* Records the layer's own command buffers. */
#include "layer/bracket.h"

#include "layer/buffers.h"

/* A program that leaves more labels open than this has forgotten to end them. */
#define MAX_CARRIED_LABELS 32

struct bracket {
    struct device *device;
    struct queue *queue;
    struct batch *batch;
    VkCommandBuffer commands; /* the one being recorded */
    gpulap_recorder *recorder;
    size_t open_labels; /* inside the submit */
    bool is_suspended;  /* the batch is between the parts of a pass */
    bool has_failed;
};

static bool allocate_own_buffer(struct device *device, struct queue *queue, struct batch *batch) {
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                                        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                               .queueFamilyIndex = queue->family};
    VkCommandPool pool = queue->pool;
    if (!pool && device->next.CreateCommandPool(device->handle, &pool_info, NULL, &pool) != VK_SUCCESS)
        return false;
    queue->pool = pool;
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    if (!gpulap_array_reserve(&layer_host, &batch->buffers, batch->buffers.count + 1) ||
        device->next.AllocateCommandBuffers(device->handle, &info, &commands) != VK_SUCCESS)
        return false;
    device->set_loader_data(device->handle, commands);
    batch->buffers.items[batch->buffers.count++] = commands;
    return true;
}

/* After a failure the recorder is null, which every call accepts. */
static void begin_own_buffer(struct bracket *bracket) {
    struct device *device = bracket->device;
    struct batch *batch = bracket->batch;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    bracket->recorder = NULL;
    bracket->has_failed =
        bracket->has_failed ||
        (batch->used_buffers == batch->buffers.count && !allocate_own_buffer(device, bracket->queue, batch)) ||
        device->next.BeginCommandBuffer(batch->buffers.items[batch->used_buffers], &info) != VK_SUCCESS;
    if (bracket->has_failed)
        return;
    const gpulap_commands_options options = {.queue = bracket->queue->id,
                                             .flags = GPULAP_COMMANDS_INTERIOR | GPULAP_COMMANDS_SAME_BATCH |
                                                      (bracket->is_suspended ? GPULAP_COMMANDS_RESUMING : 0),
                                             .usage = info.flags};
    bracket->commands = batch->buffers.items[batch->used_buffers++];
    bracket->recorder = gpulap_begin_commands(device->profiler, timeline_frame_id(batch), bracket->commands, &options);
}

static VkCommandBuffer end_own_buffer(struct bracket *bracket) {
    if (bracket->recorder && !bracket->is_suspended)
        take_stamps_now(bracket->device, bracket->commands);
    gpulap_carry_scopes(bracket->recorder);
    gpulap_end_commands(bracket->recorder);
    if (!bracket->has_failed)
        bracket->has_failed = bracket->device->next.EndCommandBuffer(bracket->commands) != VK_SUCCESS;
    return bracket->commands;
}

static void begin_labels(gpulap_recorder *recorder, const struct stack *labels) {
    for (size_t i = 0; i < labels->scopes.count; i++)
        gpulap_begin_named_at(recorder, &label_site, stack_name(labels, i));
}

static void end_carried(gpulap_recorder *recorder, size_t count) {
    while (count--)
        gpulap_end_carried(recorder);
}

static const char *name_submit(struct device *device, uint32_t count, const VkCommandBuffer *buffers,
                               object_name name) {
    for (uint32_t i = 0; i < count; i++)
        if (objects_get_name(&device->objects, OBJECT_COMMAND_BUFFER, DISPATCHABLE_KEY(buffers[i]), name))
            return name;
    return "submit";
}

/* Labels that are never ended would nest deeper with each frame, and no path would come twice. */
static void drop_forgotten_labels(struct queue *queue) {
    if (!queue->forgets_labels && queue->buffer_labels.scopes.count > MAX_CARRIED_LABELS) {
        queue->forgets_labels = true;
        gpulap_log_warning(
            &layer_host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
            "the program does not end labels such as \"%.64s\", so from now on each ends with its submit",
            stack_name(&queue->buffer_labels, MAX_CARRIED_LABELS));
    }
    if (queue->forgets_labels)
        queue->buffer_labels.scopes.count = 0;
}

/* Adds one of the program's buffers, and one of the layer's if its labels need that. Returns the place after them. */
static VkCommandBuffer *add_buffer(struct bracket *bracket, struct buffer *buffer, VkCommandBuffer *place) {
    const size_t ends = GPULAP_MIN(buffer->now.ends_carried, bracket->open_labels);
    if (buffer->now.has_work && ends < buffer->now.ends_carried) {
        /* Its ends are recorded, and those without a beginning would end the submit. */
        begin_own_buffer(bracket);
        for (size_t i = ends; i < buffer->now.ends_carried; i++)
            gpulap_begin_named_at(bracket->recorder, &label_site, "unmatched label");
        *place++ = end_own_buffer(bracket);
    }
    atomic_fetch_add(&buffer->now.runs, 1);
    *place++ = buffer->handle;
    if (buffer->now.has_work) {
        bracket->is_suspended = buffer->now.pass.is_suspended;
    } else if (ends || buffer->stack.scopes.count) {
        /* It has nothing but labels, and could not know whether a timestamp is allowed here. */
        begin_own_buffer(bracket);
        end_carried(bracket->recorder, ends);
        begin_labels(bracket->recorder, &buffer->stack);
        *place++ = end_own_buffer(bracket);
    }

    struct stack *labels = &bracket->queue->buffer_labels;
    labels->scopes.count -= GPULAP_MIN(ends, labels->scopes.count);
    for (size_t i = 0; i < buffer->stack.scopes.count; i++)
        (void)stack_push(labels, &label_site, stack_name(&buffer->stack, i));
    bracket->open_labels += buffer->stack.scopes.count - ends;
    return place;
}

uint32_t bracket_batch(struct device *device, struct queue *queue, struct batch *batch, uint32_t count,
                       const VkCommandBuffer *buffers, VkCommandBuffer *bracketed) {
    drop_forgotten_labels(queue);
    struct bracket bracket = {
        .device = device, .queue = queue, .batch = batch, .open_labels = queue->buffer_labels.scopes.count};
    const gpulap_queue id = timeline_queue_id(device, queue);
    VkCommandBuffer *place = bracketed;
    object_name name;

    begin_own_buffer(&bracket);
    begin_labels(bracket.recorder, &queue->queue_labels);
    gpulap_begin_named_at(bracket.recorder, &submit_site, name_submit(device, count, buffers, name));
    begin_labels(bracket.recorder, &queue->buffer_labels);
    *place++ = end_own_buffer(&bracket);
    for (uint32_t i = 0; i < count; i++)
        place = add_buffer(&bracket, find_buffer(buffers[i]), place);
    const uint32_t length = (uint32_t)(place - bracketed);

    /* The last buffer copies the results of the layer's others, so the profiler must know of those first. */
    begin_own_buffer(&bracket);
    if (bracket.has_failed)
        return 0;
    gpulap_submit(device->profiler, timeline_frame_id(batch), id, length, bracketed);
    end_carried(bracket.recorder, bracket.open_labels + 1 + queue->queue_labels.scopes.count);
    gpulap_resolve(bracket.recorder);
    bracketed[length] = end_own_buffer(&bracket);
    gpulap_submit(device->profiler, timeline_frame_id(batch), id, 1, &bracketed[length]);
    return bracket.has_failed ? 0 : length + 1;
}
