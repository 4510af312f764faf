/* What tells one pipeline from another in every run, and the name that follows from it. */
#ifndef GPULAP_TRACK_PIPELINES_IDENTITY_H
#define GPULAP_TRACK_PIPELINES_IDENTITY_H

#include "track/pipelines/spirv.h"

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

struct shader_code {
    uint64_t hash;
    uint32_t size_bytes; /* 0 unless it is SPIR-V */
    struct spirv_names names;
};

/* Code that is not SPIR-V, such as a module's identifier, gets only a hash. */
struct shader_code gpulap_read_shader_code(const void *code, size_t size_bytes, bool is_spirv);

struct stage_name {
    uint32_t rank; /* in the order that stages run */
    shader_name text;
};

/* Zero is empty. The hash is a sum over the parts, so neither their order nor their division into libraries matters. */
struct pipeline_identity {
    uint64_t hash;
    uint32_t code_bytes;
    uint32_t stage_count;
    VkShaderStageFlags stages;
    bool discards; /* nothing is rasterised, so Vulkan ignores the fragment state */
    struct stage_name first, last;
};

/* Such as "city.vert+city.frag 1a2b3c4d", or "comp(blur) 1a2b3c4d" where the file is not known. */
typedef char generated_name[2 * sizeof(shader_name) + 32];

/* `specialisation` may be null. */
void gpulap_identity_add_stage(struct pipeline_identity *identity, VkShaderStageFlagBits stage,
                               const struct shader_code *code, const char *entry_point,
                               const VkSpecializationInfo *specialisation);

/* Adds a piece of state: `what` says which. */
void gpulap_identity_add_state(struct pipeline_identity *identity, uint32_t what, uint64_t value);
void gpulap_identity_merge(struct pipeline_identity *identity, const struct pipeline_identity *part);
void gpulap_identity_name(const struct pipeline_identity *identity, generated_name name);

#endif
