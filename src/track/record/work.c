/* Sees each command that could come between two scopes, and times draws and dispatches where that is asked for. */
#include "track/record/work.h"

#include "track/record/buffers.h"

#include <string.h>

static const gpulap_site draw_site = {.name = "", .category = "draw", .file = ""};
static const gpulap_site dispatch_site = {.name = "", .category = "dispatch", .file = ""};

static VKAPI_ATTR void VKAPI_CALL hook_bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                     VkPipeline pipeline) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    buffer->recording.pipelines[GPULAP_MIN((size_t)point, GPULAP_COUNT_OF(buffer->recording.pipelines) - 1)] = pipeline;
    buffer->next->CmdBindPipeline(handle, point, pipeline);
}

/* Names the scope after the bound pipeline, or else after the command: Draw*, Dispatch* or TraceRays*. */
static void begin_command_scope(struct tracked_buffer *buffer, const gpulap_site *site, const char *command) {
    const VkPipeline pipeline = buffer->recording.pipelines[site == &draw_site ? 0 : *command == 'D' ? 1 : 2];
    tracked_name name;
    const bool is_named = gpulap_objects_get_name(buffer->objects, OBJECT_PIPELINE, GPULAP_HANDLE_KEY(pipeline), name);
    gpulap_recording_begin_command(&buffer->recording, site, is_named ? name : command);
}

#define DEFINE_TIMED(site, name, parameters, arguments)               \
    static VKAPI_ATTR void VKAPI_CALL timed_##name parameters {       \
        struct tracked_buffer *buffer = gpulap_find_buffer(commands); \
        begin_command_scope(buffer, site, &#name[sizeof "Cmd" - 1]);  \
        buffer->next->name arguments;                                 \
        gpulap_recording_end_command(&buffer->recording);             \
    }

#define DEFINE_UNTIMED(name, parameters, arguments)                   \
    static VKAPI_ATTR void VKAPI_CALL untimed_##name parameters {     \
        struct tracked_buffer *buffer = gpulap_find_buffer(commands); \
        gpulap_recording_before_work(&buffer->recording);             \
        buffer->next->name arguments;                                 \
    }

#define DEFINE_DRAW(...) DEFINE_TIMED(&draw_site, __VA_ARGS__)
#define DEFINE_DISPATCH(...) DEFINE_TIMED(&dispatch_site, __VA_ARGS__) DEFINE_UNTIMED(__VA_ARGS__)
GPULAP_WORK_COMMANDS(DEFINE_DRAW, DEFINE_DISPATCH, DEFINE_UNTIMED)

/* ---- Choosing ---- */

static const struct {
    const char *name;
    PFN_vkVoidFunction usual, with_draws;
} work_hooks[] = {
#define LIST_DRAW(name, ...) {"vk" #name, NULL, (PFN_vkVoidFunction)timed_##name},
#define LIST_DISPATCH(name, ...) {"vk" #name, (PFN_vkVoidFunction)untimed_##name, (PFN_vkVoidFunction)timed_##name},
#define LIST_WORK(name, ...) {"vk" #name, (PFN_vkVoidFunction)untimed_##name, (PFN_vkVoidFunction)untimed_##name},
    {"vkCmdBindPipeline", NULL, (PFN_vkVoidFunction)hook_bind_pipeline},
    GPULAP_WORK_COMMANDS(LIST_DRAW, LIST_DISPATCH, LIST_WORK)};

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool may_be_work(const char *name) {
    static const char *const state_prefixes[] = {GPULAP_STATE_PREFIXES};
    bool works = begins_with(name, "vkCmd");
    for (size_t i = 0; i < GPULAP_COUNT_OF(state_prefixes) && works; i++)
        works = !begins_with(name, state_prefixes[i]);
    return works;
}

PFN_vkVoidFunction gpulap_find_work_hook(struct recording_context *context, const char *name) {
    for (size_t i = 0; i < GPULAP_COUNT_OF(work_hooks); i++)
        if (strcmp(name, work_hooks[i].name) == 0)
            return context->times_draws ? work_hooks[i].with_draws : work_hooks[i].usual;
    const bool is_needed = may_be_work(name) && (context->times_draws || !begins_with(name, "vkCmdDraw"));
    if (is_needed && !atomic_exchange(&context->has_unhooked_work, true))
        gpulap_log_warning(
            context->host, GPULAP_ERROR_UNSUPPORTED,
            "%.64s is newer than gpulap: if it begins a command buffer, the labels around it miss its time", name);
    return NULL;
}
