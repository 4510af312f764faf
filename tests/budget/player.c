/* Each step of a planned frame, through the explicit calls or through Vulkan alone. */
#include "budget/player.h"

#include <gpulap/budget.h>

#include <stdlib.h>

#define SECONDARIES VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT

/* What one frame in flight uses. */
struct slot {
    VkCommandBuffer buffers[2][WORKLOAD_MAX_BUFFERS]; /* primaries, and secondaries */
    uint32_t pending_submits;
    gpulap_frame_id frame; /* only for the explicit calls */
    VkFence fence;         /* only for the other ways */
};

struct player {
    enum way way;
    struct app app;
    struct slot slots[FRAMES_IN_FLIGHT];
    uint32_t frame_count;
};

/* Where the recording of a frame has got to. */
struct cursor {
    const struct frame_plan *plan;
    struct slot *slot;
    bool in_pass;
    struct recording open[2]; /* by in_pass */
    uint32_t begun[2];
    uint32_t submitted; /* primaries */
};

static void begin_explicit_buffer(struct fixture *fixture, struct cursor *cursor) {
    const uint32_t index = cursor->begun[cursor->in_pass]++;
    VkCommandBuffer *commands = &cursor->slot->buffers[cursor->in_pass][index];
    gpulap_commands_options options = {.usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (cursor->in_pass)
        options.usage |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    else if (index && index + 1 < cursor->plan->primary_count)
        options.flags = GPULAP_COMMANDS_INTERIOR;
    if (*commands)
        mock_free(*commands);
    cursor->open[cursor->in_pass] = fixture_record(fixture, cursor->slot->frame, &options);
    *commands = cursor->open[cursor->in_pass].commands;
}

/* Tells gpulap of each primary as it ends, so that one resolve in the last covers them all. */
static void end_explicit_buffer(struct fixture *fixture, struct cursor *cursor) {
    const struct recording recording = cursor->open[cursor->in_pass];
    if (!cursor->in_pass && cursor->begun[0] == cursor->plan->primary_count)
        gpulap_resolve(recording.rec);
    record_end(recording);
    if (cursor->in_pass)
        fixture_execute(fixture, cursor->open[0], recording);
    else
        gpulap_submit(fixture->profiler, recording.frame, 0, 1, &recording.commands);
}

static void play_explicit_step(struct fixture *fixture, struct cursor *cursor, const struct step *step) {
    const struct recording recording = cursor->open[cursor->in_pass];
    switch (step->kind) {
    case STEP_BEGIN_SUBMIT:
        break;
    case STEP_END_SUBMIT:
        mock_submit(fixture->mock, MOCK_GRAPHICS, cursor->begun[0] - cursor->submitted,
                    cursor->slot->buffers[0] + cursor->submitted);
        break;
    case STEP_BEGIN_BUFFER:
        begin_explicit_buffer(fixture, cursor);
        break;
    case STEP_END_BUFFER:
        end_explicit_buffer(fixture, cursor);
        break;
    case STEP_BEGIN_RENDER_PASS:
        record_begin_pass(cursor->open[0], 0, SECONDARIES);
        break;
    case STEP_END_RENDER_PASS:
        record_end_pass(cursor->open[0]);
        break;
    case STEP_BEGIN_SCOPE:
        GPULAP_BEGIN_NAMED(recording.rec, step->name);
        break;
    case STEP_END_SCOPE:
        GPULAP_END(recording.rec);
        break;
    case STEP_WORK:
        mock_work(recording.commands, step->work_ns);
        break;
    }
}

static void begin_tracked_buffer(struct app *app, struct cursor *cursor) {
    VkCommandBuffer *commands = &cursor->slot->buffers[cursor->in_pass][cursor->begun[cursor->in_pass]++];
    const VkCommandBufferUsageFlags usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT |
                                            (cursor->in_pass ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0);
    if (*commands)
        app_begin(app, *commands, usage);
    else
        *commands = cursor->in_pass ? app_record_secondary(app, usage) : app_record(app, MOCK_GRAPHICS, usage);
    cursor->open[cursor->in_pass].commands = *commands;
}

static void play_tracked_step(struct app *app, bool uses_labels, struct cursor *cursor, const struct step *step) {
    const VkCommandBuffer commands = cursor->open[cursor->in_pass].commands, primary = cursor->open[0].commands;
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = step->name};
    switch (step->kind) {
    case STEP_BEGIN_SUBMIT:
        break;
    case STEP_END_SUBMIT:
        app_submit(app, cursor->begun[0] - cursor->submitted, cursor->slot->buffers[0] + cursor->submitted,
                   cursor->begun[0] == cursor->plan->primary_count ? cursor->slot->fence : VK_NULL_HANDLE);
        break;
    case STEP_BEGIN_BUFFER:
        begin_tracked_buffer(app, cursor);
        break;
    case STEP_END_BUFFER:
        app_end(app, commands);
        if (cursor->in_pass)
            app->vk.CmdExecuteCommands(primary, 1, &commands);
        break;
    case STEP_BEGIN_RENDER_PASS:
        app_begin_rendering(app, primary, 0, SECONDARIES);
        break;
    case STEP_END_RENDER_PASS:
        app->vk.CmdEndRendering(primary);
        break;
    case STEP_BEGIN_SCOPE:
        if (uses_labels)
            app->vk.CmdBeginDebugUtilsLabelEXT(commands, &label);
        else
            GPULAP_CMD_BEGIN_NAMED(commands, step->name);
        break;
    case STEP_END_SCOPE:
        if (uses_labels)
            app->vk.CmdEndDebugUtilsLabelEXT(commands);
        else
            GPULAP_CMD_END(commands);
        break;
    case STEP_WORK:
        if (cursor->in_pass)
            app->vk.CmdDraw(commands, 3, step->work_ns, 0, 0);
        else
            app->vk.CmdDispatch(commands, step->work_ns, 1, 1);
        break;
    }
}

/* Lets the GPU run the oldest frame in flight and no other, and returns the slot that this frees. */
static struct slot *wait_for_oldest(struct player *player) {
    struct fixture *fixture = player->app.f;
    struct slot *slot = &player->slots[player->frame_count++ % FRAMES_IN_FLIGHT];
    if (slot->pending_submits && player->way == WAY_EXPLICIT) {
        for (uint32_t i = 0; i < slot->pending_submits; i++)
            assert_true(mock_run_next(fixture->mock, MOCK_GRAPHICS));
        gpulap_retire_frame(fixture->profiler, slot->frame);
    } else if (slot->pending_submits) {
        app_wait(&player->app, slot->fence);
    }
    slot->pending_submits = 0;
    return slot;
}

void player_play(struct player *player, const struct frame_plan *plan) {
    struct fixture *fixture = player->app.f;
    struct cursor cursor = {.plan = plan, .slot = wait_for_oldest(player)};
    if (player->way == WAY_EXPLICIT)
        cursor.slot->frame = gpulap_begin_frame(fixture->profiler);
    for (const struct step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++) {
        if (player->way == WAY_EXPLICIT)
            play_explicit_step(fixture, &cursor, step);
        else
            play_tracked_step(&player->app, player->way == WAY_LAYER, &cursor, step);
        if (step->kind == STEP_END_SUBMIT)
            cursor.submitted = cursor.begun[0];
        if (step->kind == STEP_BEGIN_RENDER_PASS || step->kind == STEP_END_RENDER_PASS)
            cursor.in_pass = !cursor.in_pass;
    }
    cursor.slot->pending_submits = plan->submit_count;
    if (player->way == WAY_EXPLICIT)
        gpulap_end_frame(fixture->profiler, cursor.slot->frame);
    else
        gpulap_mark_frame(fixture->profiler);
}

struct player *player_open(struct fixture *fixture, enum way way, float budget_percent) {
    struct player *player = calloc(1, sizeof *player);
    if (!player)
        abort();
    player->way = way;
    player->app.f = fixture;
    if (way == WAY_EXPLICIT) {
        fixture->desc.gpu_budget_percent = budget_percent;
        fixture_start(fixture);
        return player;
    }
    if (way == WAY_LAYER) {
        fixture->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
        player->app.options.scopes = GPULAP_AUTO_SUBMITS | GPULAP_AUTO_PASSES;
    }
    app_start(&player->app);
    assert_int_equal(gpulap_set_gpu_budget(fixture->profiler, budget_percent), GPULAP_OK);
    gpulap_mark_frame(fixture->profiler); /* until the first mark, each submit is a frame */
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        player->slots[i].fence = app_create_fence(&player->app);
    return player;
}

void player_close(struct player *player) {
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        wait_for_oldest(player);
    if (player->way == WAY_EXPLICIT)
        fixture_stop(player->app.f);
    else
        app_stop(&player->app);
    free(player);
}
