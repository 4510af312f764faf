/* The compiler's statistics for a pipeline, from VK_KHR_pipeline_executable_properties. */
#ifndef GPULAP_TRACK_PIPELINES_COMPILER_STATISTICS_H
#define GPULAP_TRACK_PIPELINES_COMPILER_STATISTICS_H

#include "track/dispatch/functions.h"
#include "track/pipelines/facts.h"

/* Makes them facts about `name`. The pipeline was created with VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR. */
void gpulap_read_compiler_statistics(const struct next_device *next, VkPipeline pipeline, struct pipeline_facts *facts,
                                     const char *name);

#endif
