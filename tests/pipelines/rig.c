/* Starts the app, and turns its events into text. */
#include "pipelines/rig.h"

#include <gpulap/cpu.h>

#include <stdio.h>

struct app *app;
char heard[4096];

static void hear(void *user, const gpulap_event *events, size_t count) {
    (void)user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        const size_t length = strlen(heard);
        const gpulap_site *site = event->site;
        if (event->kind == GPULAP_EVENT_END && strcmp(site->category, GPULAP_CATEGORY_PIPELINE) == 0)
            (void)snprintf(heard + length, sizeof heard - length, "%s=%d\n", event->name, (int)event->as.value);
        else if (event->kind == GPULAP_EVENT_PIPELINE)
            (void)snprintf(heard + length, sizeof heard - length, "%s: %s%s%s=%d\n", event->name, site->category,
                           *site->file ? "/" : "", site->file, (int)event->as.value);
    }
}

gpulap_sink listener(void) {
    return (gpulap_sink){.events = hear};
}

void start(void **state, uint32_t scopes) {
    app = *state;
    app->options.scopes = scopes;
    app->options.loader = compiler_proc_addr;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    app_start(app);
    const gpulap_sink sink = listener();
    assert_int_equal(gpulap_add_sink(app->f->profiler, &sink, NULL), GPULAP_OK);
    *heard = '\0';
}

const char *without_hashes(const char *text) {
    static char plain[sizeof heard];
    char *at = plain;
    while (*text) {
        const bool is_hash = *text == ' ' && strspn(text + 1, "0123456789abcdef") == 8;
        at += is_hash ? snprintf(at, 6, " HASH") : snprintf(at, 2, "%c", *text);
        text += is_hash ? 9 : 1;
    }
    *at = '\0';
    return plain;
}

const char *take_heard(void) {
    assert_int_equal(gpulap_flush(app->f->profiler), GPULAP_OK);
    const char *lines = without_hashes(heard);
    *heard = '\0';
    return lines;
}

void set_name(VkObjectType type, uint64_t handle, const char *name) {
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, handle,
                                                name};
    MUST(VK(SetDebugUtilsObjectNameEXT)(app->device, &info));
}

VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, struct source source) {
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                            .pName = "main"};
    const VkShaderModuleCreateInfo code = assemble(source);
    MUST(VK(CreateShaderModule)(app->device, &code, NULL, &info.module));
    return info;
}

VkComputePipelineCreateInfo compute_info(struct source source) {
    return (VkComputePipelineCreateInfo){VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = stage_of(VK_SHADER_STAGE_COMPUTE_BIT, source)};
}

VkPipeline create_compute(VkComputePipelineCreateInfo info) {
    VkPipeline pipeline;
    MUST(VK(CreateComputePipelines)(app->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}
