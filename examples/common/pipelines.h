/* Descriptors, render passes and pipelines, owned by the device as in objects.h. */
#ifndef EXAMPLES_PIPELINES_H
#define EXAMPLES_PIPELINES_H

#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GPU_MAX_BINDINGS 8
#define GPU_MAX_COLORS 3
#define GPU_CONSTANT_BYTES 128

/* SPIR-V, from an array that gpulap_embed_shaders made: `.vertex = {a_vert, sizeof a_vert}`. */
struct gpu_shader {
    const uint32_t *code;
    size_t size_bytes;
};

/* A storage buffer, or an image that shaders read with texelFetch in the SHADER_READ_ONLY_OPTIMAL layout. */
struct gpu_resource {
    VkBuffer buffer;
    VkImageView image;
};

/* Set 0 with resource i at binding i, and GPU_CONSTANT_BYTES of push constants, for all stages. */
struct gpu_bindings {
    VkPipelineLayout layout;
    VkDescriptorSet set; /* null without resources */
};

struct gpu_bindings gpu_create_bindings(struct gpu *gpu, uint32_t count, const struct gpu_resource *resources);

/* A pass of one subpass that clears its images, and leaves them for shaders to read. */
struct gpu_pass {
    VkRenderPass handle;
    VkFramebuffer framebuffer;
    VkExtent2D size;
    uint32_t color_count;
    struct gpu_image images[GPU_MAX_COLORS + 1]; /* the colours, then depth if it has any */
    uint32_t image_count;
};

#define GPU_COLOR_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define GPU_DEPTH_FORMAT VK_FORMAT_D16_UNORM

struct gpu_pass gpu_create_pass(struct gpu *gpu, VkExtent2D size, uint32_t color_count, bool depth);
void gpu_begin_pass(VkCommandBuffer commands, const struct gpu_pass *pass, VkSubpassContents contents);

struct gpu_pipeline {
    VkPipeline handle;
    VkPipelineBindPoint bind_point;
    struct gpu_bindings bindings;
};

/* Draws triangle lists with no vertex input, and tests depth where the pass has it. */
struct gpu_graphics_desc {
    struct gpu_bindings bindings;
    struct gpu_shader vertex;
    struct gpu_shader fragment;  /* zero for depth alone */
    const struct gpu_pass *pass; /* for dynamic rendering, only its size and color_count are set */
    const void *next;            /* chained to VkGraphicsPipelineCreateInfo */
};

struct gpu_pipeline gpu_create_graphics_pipeline(struct gpu *gpu, const struct gpu_graphics_desc *desc);
struct gpu_pipeline gpu_create_compute_pipeline(struct gpu *gpu, struct gpu_bindings bindings,
                                                struct gpu_shader shader);

/* Binds a pipeline with its resources. */
void gpu_bind(VkCommandBuffer commands, const struct gpu_pipeline *pipeline);
void gpu_push(VkCommandBuffer commands, const struct gpu_pipeline *pipeline, const void *constants,
              uint32_t size_bytes);

#ifdef __cplusplus
}
#endif

#endif
