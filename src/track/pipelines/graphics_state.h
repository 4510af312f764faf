/* The fixed-function state that tells two graphics pipelines with the same shaders apart. */
#ifndef GPULAP_TRACK_PIPELINES_GRAPHICS_STATE_H
#define GPULAP_TRACK_PIPELINES_GRAPHICS_STATE_H

#include "track/objects/objects.h"
#include "track/pipelines/identity.h"

/* The parts of a pipeline that `info` itself defines. It may have any pointer for the others. */
VkGraphicsPipelineLibraryFlagsEXT gpulap_graphics_subsets(const VkGraphicsPipelineCreateInfo *info, bool is_library);

/* `identity` has the pipeline's libraries and stages already. `pass` is null if there is none, or it is not known. */
void gpulap_identity_add_graphics_state(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info,
                                        VkGraphicsPipelineLibraryFlagsEXT subsets, const struct tracked_pass *pass);

#endif
