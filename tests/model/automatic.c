/* Plays scripts through Vulkan and GPULAP_CMD_* alone. Where Vulkan has several calls for one job, it picks at random.
 */
#include "model/way.h"

#include "track/app.h"

#include <stdlib.h>
#include <string.h>

#define SECONDARIES VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT

struct pool {
    VkCommandPool handle;
    struct level {
        ARRAY(VkCommandBuffer) buffers;
        size_t used;
    } levels[2];
};

struct slot {
    struct pool pools[MOCK_FAMILY_COUNT][2]; /* the second is protected */
    uint64_t random;

    /* What the batch that ended with this slot's run signals: one of these, or neither. */
    VkFence fence;
    bool is_fenced;
    uint64_t timeline_value;
    uint32_t queue;
};

struct automatic_way {
    struct way way;
    struct app app;
    uint64_t random;
    gpulap_frame_id frame_count;
    VkSwapchainKHR swapchain; /* null if it marks its frames instead */
    VkRenderPass passes[VIEW_MASK_COUNT];
    VkSemaphore timelines[QUEUE_COUNT];
    uint64_t timeline_values[QUEUE_COUNT];
    struct slot slots[SLOT_COUNT];
};

/* ---- Command buffers ---- */

static VkCommandBuffer take_buffer(struct automatic_way *self, struct slot *slot, const struct script *script) {
    const bool is_protected = script->options.flags & GPULAP_COMMANDS_UNTIMED;
    const bool is_secondary = script->options.flags & GPULAP_COMMANDS_SECONDARY;
    struct pool *pool = &slot->pools[script->family][is_protected];
    struct level *level = &pool->levels[is_secondary];
    if (!pool->handle)
        pool->handle =
            app_create_pool(&self->app, script->family, is_protected ? VK_COMMAND_POOL_CREATE_PROTECTED_BIT : 0);
    if (level->used == level->buffers.count)
        *array_push(&level->buffers) =
            app_allocate_from(&self->app, pool->handle,
                              is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    return level->buffers.items[level->used++];
}

static void destroy_pool(const struct app *app, struct pool *pool) {
    app->vk.DestroyCommandPool(app->device, pool->handle, NULL);
    array_free(&pool->levels[0].buffers);
    array_free(&pool->levels[1].buffers);
    *pool = (struct pool){0};
}

/* Half of the time it does nothing, and the next vkBeginCommandBuffer resets each buffer. */
static void recycle_pool(struct automatic_way *self, struct pool *pool) {
    const struct app *app = &self->app;
    const uint32_t choice = roll(&self->random, 100);
    for (struct level *level = pool->levels; level < pool->levels + 2; level++) {
        for (size_t i = 0; choice < 10 && i < level->used; i++)
            MUST(app->vk.ResetCommandBuffer(level->buffers.items[i], 0));
        if (choice >= 10 && choice < 16 && level->buffers.count) {
            app->vk.FreeCommandBuffers(app->device, pool->handle, (uint32_t)level->buffers.count, level->buffers.items);
            level->buffers.count = 0;
        }
        level->used = 0;
    }
    if (choice >= 16 && choice < 20)
        destroy_pool(app, pool);
    else if (choice >= 20 && choice < 50)
        MUST(app->vk.ResetCommandPool(app->device, pool->handle, 0));
}

static void release(struct way *way, uint32_t index) {
    struct automatic_way *self = (struct automatic_way *)way;
    for (uint32_t family = 0; family < MOCK_FAMILY_COUNT; family++)
        for (struct pool *pool = self->slots[index].pools[family], *end = pool + 2; pool < end; pool++)
            if (pool->levels[0].used || pool->levels[1].used)
                recycle_pool(self, pool);
}

/* ---- Recording ---- */

/* One command buffer that is being recorded. */
struct writer {
    struct automatic_way *self;
    struct script *script;
    uint64_t *random;
    VkRenderPass pass; /* null in dynamic rendering */
};

static void record_script(struct automatic_way *self, struct script *script, VkRenderPass inherited);

static void record_begin(const struct writer *writer, const struct step *step) {
    const VkCommandBuffer commands = writer->script->recording.commands;
    const gpulap_site *site = &sites[step->number];
    if (!step->flags) {
        (step->kind == STEP_BEGIN ? gpulap_cmd_begin : gpulap_cmd_next)(commands, site);
        return;
    }
    char name[33] = {0};
    name_of_site(step->number, name);
    const size_t length = chance(writer->random, 50) ? strlen(name) : GPULAP_TERMINATED;
    if (length != GPULAP_TERMINATED)
        name[length] = '!';
    (step->kind == STEP_BEGIN ? gpulap_cmd_begin_named : gpulap_cmd_next_named)(commands, site, name, length);
}

static void begin_pass(struct writer *writer, uint32_t view_mask, VkRenderingFlags flags) {
    const struct app *app = &writer->self->app;
    const VkCommandBuffer commands = writer->script->recording.commands;
    writer->pass = VK_NULL_HANDLE;
    if (flags & ~(uint32_t)SECONDARIES || chance(writer->random, 50)) {
        app_begin_rendering(app, commands, view_mask, flags);
        return;
    }
    for (uint32_t i = 0; i < VIEW_MASK_COUNT; i++)
        if (view_masks[i] == view_mask)
            writer->pass = writer->self->passes[i];
    const VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = writer->pass};
    app->vk.CmdBeginRenderPass(commands, &info,
                               flags ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
}

static void record_step(struct writer *writer, const struct step *step) {
    const struct app *app = &writer->self->app;
    const struct script *script = writer->script;
    const VkCommandBuffer commands = script->recording.commands;
    script_before_step(script, step);
    switch (step->kind) {
    case STEP_BEGIN:
    case STEP_NEXT:
        record_begin(writer, step);
        break;
    case STEP_END:
    case STEP_END_CARRIED:
        GPULAP_CMD_END(commands);
        break;
    case STEP_WORK:
        if (script->family == MOCK_TRANSFER)
            app_work(app, commands, step->number);
        else
            app->vk.CmdDispatch(commands, step->number, step->flags, 1);
        break;
    case STEP_DRAW:
        app->vk.CmdDraw(commands, step->flags, step->number, 0, 0);
        break;
    case STEP_VALUE:
        gpulap_cmd_set_value(commands, step->number);
        break;
    case STEP_COUNT:
        gpulap_cmd_count_pipeline(commands);
        break;
    case STEP_BEGIN_PASS:
        begin_pass(writer, step->number, step->flags);
        break;
    case STEP_END_PASS:
        (writer->pass ? app->vk.CmdEndRenderPass : app->vk.CmdEndRendering)(commands);
        writer->pass = VK_NULL_HANDLE;
        break;
    case STEP_EXECUTE:
        if (step->secondary != script->guest)
            record_script(writer->self, step->secondary, writer->pass);
        app->vk.CmdExecuteCommands(commands, 1, &step->secondary->recording.commands);
        break;
    case STEP_RESOLVE:
    case STEP_OFFER_AS_PARENT:
    case STEP_CARRY:
        break;
    }
}

static void record_script(struct automatic_way *self, struct script *script, VkRenderPass inherited) {
    struct slot *slot = &self->slots[script->slot];
    VkCommandBufferUsageFlags usage = script->options.usage;
    if (!script->is_reusable && !(usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) && chance(&slot->random, 50))
        usage |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    script->recording.commands = take_buffer(self, slot, script);
    app_begin_in(&self->app, script->recording.commands, usage, inherited, script->options.view_mask);
    struct writer writer = {self, script, &slot->random, VK_NULL_HANDLE};
    for (size_t i = 0; i < script->steps.count; i++)
        record_step(&writer, &script->steps.items[i]);
    app_end(&self->app, script->recording.commands);
}

static void record(struct way *way, struct script *script, gpulap_frame_id frame) {
    (void)frame;
    record_script((struct automatic_way *)way, script, VK_NULL_HANDLE);
}

/* ---- Submitting ---- */

static VkCommandBuffer record_lead(struct automatic_way *self, const struct run *run) {
    const VkCommandBuffer commands = take_buffer(self, &self->slots[run->slot], run->script);
    app_begin(&self->app, commands, 0);
    if (run->lead_ticks)
        app_work(&self->app, commands, run->lead_ticks);
    app_end(&self->app, commands);
    return commands;
}

static const struct run *find_next_batch(const struct model *model, const struct run *run) {
    while (++run < model->runs + model->run_count)
        if (!run->is_discarded)
            return run;
    return NULL;
}

/* Where only a buffer of gpulap's own can reset the queries, and none is to be had, the submit would be invalid. So it
 * reports that memory has run out, and the engine tries again. */
static void submit_call(struct automatic_way *self, uint32_t queue, uint32_t count, const struct app_batch *batches,
                        VkFence fence, bool is_simultaneous) {
    const bool may_fail = is_simultaneous || !(self->way.f->config.features & GPULAP_FEATURE_HOST_QUERY_RESET);
    self->app.options.uses_submit_2 = chance(&self->random, 50);
    VkResult result;
    uint32_t tries = 0;
    do
        result = app_submit_batches(&self->app, mock_queues[queue], count, batches, fence);
    while (result == VK_ERROR_OUT_OF_HOST_MEMORY && may_fail && ++tries < 20);
    MUST(result);
}

/* Batches for one queue may share a call. A batch signals nothing only if the next is for the same queue. */
static void submit(struct way *way, struct model *model, uint32_t first, gpulap_frame_id frame) {
    struct automatic_way *self = (struct automatic_way *)way;
    VkCommandBuffer buffers[2 * MAX_RUNS], *batch_start = buffers, *end = buffers;
    struct app_batch batches[MAX_RUNS];
    uint32_t count = 0;
    bool is_simultaneous = false;
    (void)frame;
    for (struct run *run = model->runs + first; run < model->runs + model->run_count; run++) {
        const uint32_t queue = run->script->options.queue;
        struct slot *slot = &self->slots[run->slot];
        slot->is_fenced = false;
        slot->timeline_value = 0;
        slot->queue = queue;
        if (run->is_discarded)
            continue;
        if (run->lead_ticks || chance(&self->random, 10))
            *end++ = record_lead(self, run);
        *end++ = run->script->recording.commands;
        is_simultaneous |= run->script->options.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        mock_probe_start(run->script->recording.commands, &run->start_ns);
        if (run->joins_next)
            continue;

        const struct run *next = find_next_batch(model, run);
        const bool is_followed = next && next->script->options.queue == queue;
        const bool ends_call = !is_followed || chance(&self->random, 50);
        slot->is_fenced = ends_call && chance(&self->random, 50);
        if (!slot->is_fenced && (!is_followed || chance(&self->random, 50)))
            slot->timeline_value = ++self->timeline_values[queue];
        if (slot->is_fenced && !slot->fence)
            slot->fence = app_create_fence(&self->app);
        batches[count++] = (struct app_batch){.count = (uint32_t)(end - batch_start),
                                              .commands = batch_start,
                                              .signal = slot->timeline_value ? self->timelines[queue] : VK_NULL_HANDLE,
                                              .signal_value = slot->timeline_value,
                                              .is_protected = run->script->options.flags & GPULAP_COMMANDS_UNTIMED};
        batch_start = end;
        if (!ends_call)
            continue;
        submit_call(self, queue, count, batches, slot->is_fenced ? slot->fence : VK_NULL_HANDLE, is_simultaneous);
        is_simultaneous = false;
        count = 0;
    }
}

/* ---- Frames ---- */

static gpulap_frame_id begin_frame(struct way *way) {
    return ++((struct automatic_way *)way)->frame_count;
}

static void end_frame(struct way *way, gpulap_frame_id frame) {
    struct automatic_way *self = (struct automatic_way *)way;
    (void)frame;
    if (self->swapchain)
        MUST(app_present(&self->app, 1, &self->swapchain));
    else
        gpulap_mark_frame(way->f->profiler);
}

static void retire(struct way *way, struct model *model, gpulap_frame_id frame) {
    struct automatic_way *self = (struct automatic_way *)way;
    const struct app *app = &self->app;
    (void)frame;
    for (uint32_t i = 0; i < model->run_count; i++) {
        const struct slot *slot = &self->slots[model->runs[i].slot];
        const bool polls = chance(&self->random, 50);
        if (slot->is_fenced && polls) {
            MUST(app->vk.GetFenceStatus(app->device, slot->fence));
            MUST(app->vk.ResetFences(app->device, 1, &slot->fence));
        } else if (slot->is_fenced) {
            app_wait(app, slot->fence);
        } else if (slot->timeline_value && polls) {
            MUST(app->vk.GetSemaphoreCounterValue(app->device, self->timelines[slot->queue], &(uint64_t){0}));
        } else if (slot->timeline_value) {
            app_wait_for_value(app, self->timelines[slot->queue], slot->timeline_value);
        }
    }
}

/* ---- Opening and closing ---- */

static void close_way(struct way *way) {
    struct automatic_way *self = (struct automatic_way *)way;
    mock_run(way->f->mock);
    if (chance(&self->random, 50))
        (void)WAITING(self->app.vk.DeviceWaitIdle(self->app.device));
    for (struct slot *slot = self->slots; slot < self->slots + SLOT_COUNT; slot++)
        for (uint32_t family = 0; family < MOCK_FAMILY_COUNT; family++)
            for (struct pool *pool = slot->pools[family], *end = pool + 2; pool < end; pool++)
                if (pool->handle)
                    destroy_pool(&self->app, pool);
    app_stop(&self->app);
    free(self);
}

struct way *open_automatic_way(struct fixture *f, uint64_t seed) {
    struct automatic_way *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    self->way = (struct way){f, begin_frame, end_frame, record, release, submit, retire, close_way};
    self->random = hash_number(seed);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        self->slots[slot].random = hash_number(self->random + slot);
    self->app.f = f;
    self->app.options.asks_instance = chance(&self->random, 30);
    self->app.options.chains_1_2 = chance(&self->random, 50);
    for (uint32_t queue = 0; queue < QUEUE_COUNT; queue++)
        self->app.options.queues |= 1u << mock_queues[queue];
    app_start(&self->app);
    for (uint32_t queue = 0; queue < QUEUE_COUNT; queue++)
        self->timelines[queue] = app_create_timeline(&self->app);
    for (uint32_t i = 0; i < VIEW_MASK_COUNT; i++)
        self->passes[i] = app_create_pass(&self->app, 1, &view_masks[i]);
    if (chance(&self->random, 50))
        self->swapchain = app_create_swapchain(&self->app);
    end_frame(&self->way, 0); /* before any work, this only chooses where frames end */
    return &self->way;
}
