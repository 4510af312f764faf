/* Sees each command that could come between two scopes, and times draws and dispatches where that is asked for. */
#include "track/record/work.h"

#include "core/record/scopes.h"
#include "track/record/buffers.h"

#include <string.h>

static const gpulap_site draw_site = {.name = "", .category = "draw", .file = ""};
static const gpulap_site dispatch_site = {.name = "", .category = "dispatch", .file = ""};

static VKAPI_ATTR void VKAPI_CALL hook_bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                     VkPipeline pipeline) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct program_buffer *buffer = gpulap_find_buffer(device->buffers, handle);
    const bool draws = point == VK_PIPELINE_BIND_POINT_GRAPHICS;
    if (buffer) {
        buffer->pipelines[GPULAP_MIN((size_t)point, GPULAP_COUNT_OF(buffer->pipelines) - 1)] =
            gpulap_site_of_pipeline(device->pipelines, pipeline, draws ? draw_site.category : dispatch_site.category);
        buffer->has_new_shaders &= !draws;
    }
    device->next.CmdBindPipeline(handle, point, pipeline);
}

static VKAPI_ATTR void VKAPI_CALL hook_bind_shaders(VkCommandBuffer handle, uint32_t count,
                                                    const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct program_buffer *buffer = gpulap_find_buffer(device->buffers, handle);
    for (uint32_t i = 0; buffer && i < count; i++) {
        struct tracked_pipeline *shader =
            shaders ? gpulap_find_pipeline(device->pipelines, TRACKED_SHADER_OBJECTS, GPULAP_HANDLE_KEY(shaders[i]))
                    : NULL;
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT) {
            buffer->pipelines[VK_PIPELINE_BIND_POINT_COMPUTE] =
                gpulap_site_of_shaders(device->pipelines, &shader, 1, dispatch_site.category);
            continue;
        }
        for (uint32_t bit = 0; bit < GPULAP_COUNT_OF(buffer->shaders); bit++)
            buffer->shaders[bit] = (uint32_t)stages[i] == 1u << bit ? shader : buffer->shaders[bit];
        buffer->has_new_shaders = true;
    }
    device->next.CmdBindShadersEXT(handle, count, stages, shaders);
}

static GPULAP_NOINLINE void add_to_counts(struct tracked_buffer *buffer, gpulap_command_counts counts) {
    buffer->summary.commands.draws += counts.draws;
    buffer->summary.commands.dispatches += counts.dispatches;
    buffer->summary.commands.barriers += counts.barriers;
    gpulap_count_commands(buffer->recorder, counts);
}

static GPULAP_INLINE void count_command(struct tracked_buffer *buffer, bool draws, bool dispatches, bool is_barrier) {
    if ((draws || dispatches || is_barrier) && GPULAP_UNLIKELY(buffer->context->scopes & GPULAP_AUTO_COMMAND_COUNTS))
        add_to_counts(buffer, (gpulap_command_counts){draws, dispatches, is_barrier});
}

/* Names the scope after the bound pipeline, or else after the command: Draw*, Dispatch* or TraceRays*. */
static void begin_named_command(struct pipeline_table *pipelines, struct tracked_buffer *buffer,
                                const gpulap_site *site, const char *command) {
    struct program_buffer *bound = (struct program_buffer *)buffer;
    if (GPULAP_UNLIKELY(bound->has_new_shaders) && site == &draw_site) {
        bound->pipelines[0] =
            gpulap_site_of_shaders(pipelines, bound->shaders, GPULAP_COUNT_OF(bound->shaders), site->category);
        bound->has_new_shaders = false;
    }
    const gpulap_site *pipeline = bound->pipelines[site == &draw_site ? 0 : *command == 'D' ? 1 : 2];
    buffer->summary.has_dispatch |= site == &dispatch_site;
    gpulap_begin_command_scope(buffer, pipeline ? pipeline : site, pipeline ? NULL : command);
    count_command(buffer, site == &draw_site, site == &dispatch_site, false);
}

/* Only one query of a type may be active, and the program's may be for pipeline statistics. */
static void note_program_query(struct tracked_buffer *buffer, bool begins) {
    buffer->program_queries += begins ? 1 : buffer->program_queries ? UINT32_MAX : 0;
    if (begins && buffer->context->program_has_statistics)
        gpulap_statistics_end(&buffer->recorder->statistics, &buffer->recorder->stream, false);
}

static GPULAP_INLINE bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* `command` is a literal, so the compiler settles the comparisons. */
static GPULAP_INLINE const struct tracked_device *see_work(VkCommandBuffer handle, const char *command) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    if (!buffer)
        return device;
    const bool dispatches = begins_with(command, "CmdDispatch") || begins_with(command, "CmdTraceRays");
    gpulap_before_work(buffer);
    if (dispatches)
        buffer->summary.has_dispatch = true;
    count_command(buffer, begins_with(command, "CmdDraw"), dispatches,
                  begins_with(command, "CmdPipelineBarrier") || begins_with(command, "CmdWaitEvents"));
    if (begins_with(command, "CmdBeginQuery") || begins_with(command, "CmdEndQuery"))
        note_program_query(buffer, begins_with(command, "CmdBeginQuery"));
    return device;
}

#define DEFINE_TIMED(site, name, parameters, arguments)                                     \
    static VKAPI_ATTR void VKAPI_CALL timed_##name parameters {                             \
        const struct tracked_device *device = gpulap_dispatch_find(commands);               \
        struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, commands);     \
        if (buffer)                                                                         \
            begin_named_command(device->pipelines, buffer, site, &#name[sizeof "Cmd" - 1]); \
        device->next.name arguments;                                                        \
        if (buffer)                                                                         \
            gpulap_end_command_scope(buffer);                                               \
    }

#define DEFINE_UNTIMED(name, parameters, arguments)               \
    static VKAPI_ATTR void VKAPI_CALL untimed_##name parameters { \
        see_work(commands, #name)->next.name arguments;           \
    }

#define DEFINE_DRAW(...) DEFINE_TIMED(&draw_site, __VA_ARGS__) DEFINE_UNTIMED(__VA_ARGS__)
#define DEFINE_DISPATCH(...) DEFINE_TIMED(&dispatch_site, __VA_ARGS__) DEFINE_UNTIMED(__VA_ARGS__)
GPULAP_WORK_COMMANDS(DEFINE_DRAW, DEFINE_DISPATCH, DEFINE_UNTIMED)

/* ---- Choosing ---- */

static const struct {
    const char *name;
    PFN_vkVoidFunction untimed, with_draws;
} work_hooks[] = {
#define LIST_TIMED(name, ...) {"vk" #name, (PFN_vkVoidFunction)untimed_##name, (PFN_vkVoidFunction)timed_##name},
#define LIST_WORK(name, ...) {"vk" #name, (PFN_vkVoidFunction)untimed_##name, (PFN_vkVoidFunction)untimed_##name},
    {"vkCmdBindPipeline", NULL, (PFN_vkVoidFunction)hook_bind_pipeline},
    {"vkCmdBindShadersEXT", NULL, (PFN_vkVoidFunction)hook_bind_shaders},
    GPULAP_WORK_COMMANDS(LIST_TIMED, LIST_TIMED, LIST_WORK)};

static bool may_be_work(const char *name) {
    static const char *const state_prefixes[] = {GPULAP_STATE_PREFIXES};
    bool works = begins_with(name, "vkCmd");
    for (size_t i = 0; i < GPULAP_COUNT_OF(state_prefixes) && works; i++)
        works = !begins_with(name, state_prefixes[i]);
    return works;
}

PFN_vkVoidFunction gpulap_find_work_hook(struct recording_context *context, const char *name) {
    if (begins_with(name, "vkCmdDraw") && !(context->scopes & (GPULAP_AUTO_DRAWS | GPULAP_AUTO_COMMAND_COUNTS)))
        return NULL;
    for (size_t i = 0; i < GPULAP_COUNT_OF(work_hooks); i++)
        if (strcmp(name, work_hooks[i].name) == 0)
            return context->scopes & GPULAP_AUTO_DRAWS ? work_hooks[i].with_draws : work_hooks[i].untimed;
    if (may_be_work(name))
        atomic_store(&context->may_miss_work, true);
    return NULL;
}
