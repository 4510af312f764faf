/* An app on the mock with a compiler, and what its profiler says about pipelines. */
#ifndef TESTS_PIPELINES_RIG_H
#define TESTS_PIPELINES_RIG_H

#include "pipelines/compiler.h"
#include "track/app.h"

#include <string.h>

extern struct app *app;

/* Calls a function of the device by way of gpulap: VK(DestroyPipeline)(app->device, pipeline, NULL). */
#define VK(name) ((PFN_vk##name)app->proc_addr(app->instance, "vk" #name))

/* `scopes` are GPULAP_AUTO_*. */
void start(void **state, uint32_t scopes);

/* A line for each CPU scope of the category "pipeline", as "NAME=NS", and one for each fact, as
 * "NAME: CATEGORY[/FILE]=VALUE". The sink appends to `heard`. */
extern char heard[4096];
gpulap_sink listener(void);

/* The lines since the last call. Every hash in them is replaced by "HASH". */
const char *take_heard(void);
const char *without_hashes(const char *text);

void set_name(VkObjectType type, uint64_t handle, const char *name);
VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, struct source source);
VkComputePipelineCreateInfo compute_info(struct source source);
VkPipeline create_compute(VkComputePipelineCreateInfo info);

#endif
