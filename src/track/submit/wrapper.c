/* Records the command buffers of the submit wrapper. */
#include "track/submit/wrapper.h"

#include "track/record/buffers.h"

/* A program that leaves more labels open than this has forgotten to end them. */
#define MAX_CARRIED_LABELS 32

static const gpulap_site submit_site = {.name = "", .category = "submit", .file = "", .flags = GPULAP_SITE_PINNED};

struct submit_wrapper {
    struct frame_tracker *frames;
    const struct recording_context *context;
    struct tracked_queue *queue;
    struct tracked_batch *batch;
    VkCommandBuffer commands; /* the one being recorded */
    gpulap_recorder *recorder;
    size_t open_labels; /* inside the submit */
    bool is_suspended;  /* the batch is between the parts of a pass */
    bool has_failed;
};

static bool allocate_own_buffer(struct frame_tracker *frames, struct tracked_queue *queue,
                                struct tracked_batch *batch) {
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                                        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                               .queueFamilyIndex = queue->family};
    VkCommandPool pool = queue->pool;
    if (!pool && frames->next->CreateCommandPool(frames->next->handle, &pool_info, NULL, &pool) != VK_SUCCESS)
        return false;
    queue->pool = pool;
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    if (!gpulap_array_reserve(frames->host, &batch->buffers, batch->buffers.count + 1) ||
        frames->next->AllocateCommandBuffers(frames->next->handle, &info, &commands) != VK_SUCCESS)
        return false;
    if (frames->next->set_loader_data)
        frames->next->set_loader_data(frames->next->handle, commands);
    batch->buffers.items[batch->buffers.count++] = commands;
    return true;
}

/* After a failure the recorder is null, which every call accepts. */
static void begin_own_buffer(struct submit_wrapper *wrapper) {
    struct frame_tracker *frames = wrapper->frames;
    struct tracked_batch *batch = wrapper->batch;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    wrapper->recorder = NULL;
    wrapper->has_failed =
        wrapper->has_failed ||
        (batch->used_buffers == batch->buffers.count && !allocate_own_buffer(frames, wrapper->queue, batch)) ||
        frames->next->BeginCommandBuffer(batch->buffers.items[batch->used_buffers], &info) != VK_SUCCESS;
    if (wrapper->has_failed)
        return;
    const gpulap_commands_options options = {.queue = wrapper->queue->id,
                                             .flags = GPULAP_COMMANDS_INTERIOR | GPULAP_COMMANDS_SAME_BATCH |
                                                      (wrapper->is_suspended ? GPULAP_COMMANDS_RESUMING : 0),
                                             .usage = info.flags};
    wrapper->commands = batch->buffers.items[batch->used_buffers++];
    wrapper->recorder =
        gpulap_begin_commands(frames->profiler, gpulap_frames_id_of(batch), wrapper->commands, &options);
}

static VkCommandBuffer end_own_buffer(struct submit_wrapper *wrapper) {
    if (wrapper->recorder && !wrapper->is_suspended)
        gpulap_force_stamps(wrapper->context, wrapper->commands);
    gpulap_carry_scopes(wrapper->recorder);
    gpulap_end_commands(wrapper->recorder);
    if (!wrapper->has_failed)
        wrapper->has_failed = wrapper->frames->next->EndCommandBuffer(wrapper->commands) != VK_SUCCESS;
    return wrapper->commands;
}

static void begin_labels(gpulap_recorder *recorder, const struct open_scopes *labels) {
    for (size_t i = 0; i < labels->scopes.count; i++)
        gpulap_begin_named_at(recorder, &gpulap_label_site, gpulap_open_scope_name(labels, i));
}

static void end_carried_labels(gpulap_recorder *recorder, size_t count) {
    while (count--)
        gpulap_end_carried(recorder);
}

static const char *name_submit(uint32_t count, const VkCommandBuffer *buffers, tracked_name name) {
    for (uint32_t i = 0; i < count; i++)
        if (gpulap_objects_get_name(gpulap_find_buffer(buffers[i])->objects, OBJECT_COMMAND_BUFFER,
                                    (uintptr_t)buffers[i], name))
            return name;
    return "submit";
}

/* Labels that are never ended would nest deeper with each frame, and no path would come twice. */
static void drop_leaked_labels(struct host *host, struct tracked_queue *queue) {
    if (!queue->leaks_labels && queue->buffer_labels.scopes.count > MAX_CARRIED_LABELS) {
        queue->leaks_labels = true;
        gpulap_log_warning(
            host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
            "the program does not end labels such as \"%.64s\", so from now on each ends with its submit",
            gpulap_open_scope_name(&queue->buffer_labels, MAX_CARRIED_LABELS));
    }
    if (queue->leaks_labels)
        queue->buffer_labels.scopes.count = 0;
}

/* Adds one of the program's buffers, and one of gpulap's if its labels need that. Returns the place after them. */
static VkCommandBuffer *wrap_buffer(struct submit_wrapper *wrapper, struct tracked_buffer *buffer,
                                    VkCommandBuffer *place) {
    const struct tracked_recording *recording = &buffer->recording;
    const size_t ends = GPULAP_MIN(recording->carried_ends, wrapper->open_labels);
    if (recording->has_work && ends < recording->carried_ends) {
        /* Its ends are recorded, and those without a beginning would end the submit. */
        begin_own_buffer(wrapper);
        for (size_t i = ends; i < recording->carried_ends; i++)
            gpulap_begin_named_at(wrapper->recorder, &gpulap_label_site, "unmatched label");
        *place++ = end_own_buffer(wrapper);
    }
    atomic_fetch_add(&buffer->executions, 1);
    *place++ = recording->handle;
    if (recording->has_work) {
        wrapper->is_suspended = recording->pass.is_suspended;
    } else if (ends || recording->open.scopes.count) {
        /* It has nothing but labels, and could not know whether a timestamp is allowed here. */
        begin_own_buffer(wrapper);
        end_carried_labels(wrapper->recorder, ends);
        begin_labels(wrapper->recorder, &recording->open);
        *place++ = end_own_buffer(wrapper);
    }

    struct open_scopes *labels = &wrapper->queue->buffer_labels;
    labels->scopes.count -= GPULAP_MIN(ends, labels->scopes.count);
    for (size_t i = 0; i < recording->open.scopes.count; i++)
        (void)gpulap_open_scopes_push(wrapper->frames->host, labels, &gpulap_label_site,
                                      gpulap_open_scope_name(&recording->open, i));
    wrapper->open_labels += recording->open.scopes.count - ends;
    return place;
}

uint32_t gpulap_wrap_batch(struct frame_tracker *frames, struct tracked_queue *queue, struct tracked_batch *batch,
                           uint32_t count, const VkCommandBuffer *buffers, VkCommandBuffer *wrapped) {
    drop_leaked_labels(frames->host, queue);
    struct submit_wrapper wrapper = {.frames = frames,
                                     .context = gpulap_find_buffer(buffers[0])->recording.context,
                                     .queue = queue,
                                     .batch = batch,
                                     .open_labels = queue->buffer_labels.scopes.count};
    const gpulap_queue id = gpulap_frames_queue_id(frames, queue);
    VkCommandBuffer *place = wrapped;
    tracked_name name;

    begin_own_buffer(&wrapper);
    begin_labels(wrapper.recorder, &queue->queue_labels);
    gpulap_begin_named_at(wrapper.recorder, &submit_site, name_submit(count, buffers, name));
    begin_labels(wrapper.recorder, &queue->buffer_labels);
    *place++ = end_own_buffer(&wrapper);
    for (uint32_t i = 0; i < count; i++)
        place = wrap_buffer(&wrapper, gpulap_find_buffer(buffers[i]), place);
    const uint32_t length = (uint32_t)(place - wrapped);

    /* The last buffer copies the results of gpulap's others, so the profiler must know of those first. */
    begin_own_buffer(&wrapper);
    if (wrapper.has_failed)
        return 0;
    gpulap_submit(frames->profiler, gpulap_frames_id_of(batch), id, length, wrapped);
    end_carried_labels(wrapper.recorder, wrapper.open_labels + 1 + queue->queue_labels.scopes.count);
    gpulap_resolve(wrapper.recorder);
    wrapped[length] = end_own_buffer(&wrapper);
    gpulap_submit(frames->profiler, gpulap_frames_id_of(batch), id, 1, &wrapped[length]);
    return wrapper.has_failed ? 0 : length + 1;
}
