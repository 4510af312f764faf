/* Sees each command that could come between two scopes, and times draws and dispatches where that is asked for. */
#include "layer/work.h"

#include "layer/scopes.h"

/* ---- Draws and dispatches ---- */

static VKAPI_ATTR void VKAPI_CALL bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                VkPipeline pipeline) {
    struct buffer *buffer = find_buffer(handle);
    buffer->now.pipelines[GPULAP_MIN((size_t)point, GPULAP_COUNT_OF(buffer->now.pipelines) - 1)] = pipeline;
    buffer->device->next.CmdBindPipeline(handle, point, pipeline);
}

/* It is named after its pipeline, or else after itself. */
static void begin_command(struct buffer *buffer, const gpulap_site *site, const char *command) {
    const VkPipeline pipeline = buffer->now.pipelines[site == &draw_site ? 0 : *command == 'D' ? 1 : 2];
    object_name name;
    const bool is_named = objects_get_name(&buffer->device->objects, OBJECT_PIPELINE, HANDLE_KEY(pipeline), name);
    scopes_begin_command(buffer, site, is_named ? name : command);
}

#define DEFINE_TIMED(site, name, parameters, arguments)         \
    static VKAPI_ATTR void VKAPI_CALL timed_##name parameters { \
        struct buffer *state = find_buffer(commandBuffer);      \
        begin_command(state, site, &#name[sizeof "Cmd" - 1]);   \
        state->device->next.name arguments;                     \
        scopes_end_command(state);                              \
    }

#define DEFINE_SEEN(name, parameters, arguments)               \
    static VKAPI_ATTR void VKAPI_CALL seen_##name parameters { \
        struct buffer *state = find_buffer(commandBuffer);     \
        scopes_before_work(state);                             \
        state->device->next.name arguments;                    \
    }

#define DEFINE_DRAW(...) DEFINE_TIMED(&draw_site, __VA_ARGS__)
#define DEFINE_DISPATCH(...) DEFINE_TIMED(&dispatch_site, __VA_ARGS__) DEFINE_SEEN(__VA_ARGS__)
WORK_COMMANDS(DEFINE_DRAW, DEFINE_DISPATCH, DEFINE_SEEN)

/* ---- Choosing ---- */

static const struct {
    const char *name;
    PFN_vkVoidFunction usual, with_draws;
} commands[] = {
#define LIST_DRAW(name, ...) {"vk" #name, NULL, (PFN_vkVoidFunction)timed_##name},
#define LIST_DISPATCH(name, ...) {"vk" #name, (PFN_vkVoidFunction)seen_##name, (PFN_vkVoidFunction)timed_##name},
#define LIST_WORK(name, ...) {"vk" #name, (PFN_vkVoidFunction)seen_##name, (PFN_vkVoidFunction)seen_##name},
    {"vkCmdBindPipeline", NULL, (PFN_vkVoidFunction)bind_pipeline}, WORK_COMMANDS(LIST_DRAW, LIST_DISPATCH, LIST_WORK)};

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_work(const char *name) {
    static const char *const state_words[] = {STATE_WORDS};
    bool works = begins_with(name, "vkCmd");
    for (size_t i = 0; i < GPULAP_COUNT_OF(state_words) && works; i++)
        works = !begins_with(name + strlen("vkCmd"), state_words[i]);
    return works;
}

PFN_vkVoidFunction find_work_hook(struct device *device, const char *name) {
    for (size_t i = 0; i < GPULAP_COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return device->times_draws ? commands[i].with_draws : commands[i].usual;
    const bool is_needed = is_work(name) && (device->times_draws || !begins_with(name, "vkCmdDraw"));
    if (is_needed && !atomic_exchange(&device->has_unseen_work, true))
        gpulap_log_warning(
            &layer_host, GPULAP_ERROR_UNSUPPORTED,
            "%.64s is newer than the Vulkan headers that the layer was built with: where it comes first in a "
            "command buffer, the labels around it miss its time",
            name);
    return NULL;
}
