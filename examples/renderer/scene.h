/* A city at dusk in four passes: two that draw and two that dispatch. Every frame costs the same. */
#ifndef RENDERER_SCENE_H
#define RENDERER_SCENE_H

#include "common/pipelines.h"

#ifdef __cplusplus
extern "C" {
#endif

enum scene_pass {
    SCENE_SHADOW,
    SCENE_GEOMETRY,
    SCENE_LIGHTING,
    SCENE_POST,
    SCENE_PASS_COUNT
};

extern const char *const scene_pass_names[SCENE_PASS_COUNT];

struct scene_options {
    VkExtent2D size;                             /* default: one that suits the device */
    double extra_work_percent[SCENE_PASS_COUNT]; /* more buildings, lamps or taps */
    bool own_labels;                             /* emit each scope as a debug label, without gpulap */
};

struct scene {
    struct scene_options options;
    const struct scene_detail *detail;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label; /* null unless own_labels */
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;

    struct gpu_pass shadow_pass, geometry_pass;
    struct gpu_buffer lit, final; /* a packed colour for each pixel */
    struct gpu_pipeline shadow, geometry, sun, lamps, bloom, tonemap;
};

/* The device owns all that it makes. */
struct scene scene_create(struct gpu *gpu, const struct scene_options *options);

/* Records a pass, from any thread. A frame runs each pass once, in order. `recorder` may be null. */
void scene_record(const struct scene *scene, enum scene_pass pass, uint32_t frame_number, VkCommandBuffer commands,
                  gpulap_recorder *recorder);

/* A hash of the image that the last frame left. */
uint64_t scene_checksum(const struct scene *scene, struct gpu *gpu);

#ifdef __cplusplus
}
#endif

#endif
