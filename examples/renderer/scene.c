/* Creates the scene's resources, and records its passes with their scopes. */
#include "scene.h"

#include "bloom.comp.h"
#include "city.frag.h"
#include "city.vert.h"
#include "lamps.comp.h"
#include "sun.comp.h"
#include "tonemap.comp.h"

#include <math.h>

#define BOX_VERTICES 36
#define GROUP_SIDE 8 /* as in screen.glsl */
#define SHADER(name) ((struct gpu_shader){name, sizeof(name)})

const char *const scene_pass_names[SCENE_PASS_COUNT] = {"shadow", "geometry", "lighting", "post"};

/* Enough work for each pass to stand well above the noise, on a software driver and on a large GPU. */
struct scene_detail {
    VkExtent2D size;
    uint32_t shadow_side, blocks, shadow_taps, lamps, bloom_taps;
};
static const struct scene_detail software_detail = {{256, 144}, 256, 40, 10, 20, 20};
static const struct scene_detail hardware_detail = {{1280, 720}, 1024, 224, 100, 250, 400};

/* As in constants.glsl. */
struct constants {
    struct view {
        float columns[3][4];
    } camera, sun;
    VkExtent2D size;
    uint32_t blocks;
    uint32_t work;
    float time;
};

static void name_resources(const struct gpu *gpu, const struct scene *scene) {
    const char *const geometry_names[] = {"albedo", "normals", "depth"};
    for (uint32_t i = 0; i < COUNT_OF(geometry_names); i++)
        gpu_name(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)scene->geometry_pass.images[i].handle, geometry_names[i]);
    gpu_name(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)scene->shadow_pass.images[0].handle, "shadow map");
    gpu_name(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)scene->lit.handle, "lit image");
    gpu_name(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)scene->final.handle, "final image");
}

struct scene scene_create(struct gpu *gpu, const struct scene_options *options) {
    const bool software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    struct scene scene = {.options = *options, .detail = software ? &software_detail : &hardware_detail};
    if (!options->size.width)
        scene.options.size = scene.detail->size;
    if (options->own_labels && gpu->features & GPULAP_FEATURE_DEBUG_UTILS) {
        scene.begin_label = GPU_FUNCTION(gpu, vkCmdBeginDebugUtilsLabelEXT);
        scene.end_label = GPU_FUNCTION(gpu, vkCmdEndDebugUtilsLabelEXT);
    }

    const VkExtent2D size = scene.options.size, shadow_size = {scene.detail->shadow_side, scene.detail->shadow_side};
    scene.shadow_pass = gpu_create_pass(gpu, shadow_size, 0, true);
    scene.geometry_pass = gpu_create_pass(gpu, size, 2, true);
    const VkDeviceSize image_bytes = sizeof(uint32_t) * size.width * size.height;
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    scene.lit = gpu_create_buffer(gpu, image_bytes, usage, false);
    scene.final = gpu_create_buffer(gpu, image_bytes, usage, false);
    name_resources(gpu, &scene);

    struct gpu_graphics_desc city = {
        .bindings = gpu_create_bindings(gpu, 0, NULL), .vertex = SHADER(city_vert), .pass = &scene.shadow_pass};
    scene.shadow = gpu_create_graphics_pipeline(gpu, &city);
    city.fragment = SHADER(city_frag);
    city.pass = &scene.geometry_pass;
    scene.geometry = gpu_create_graphics_pipeline(gpu, &city);

    const struct gpu_resource resources[] = {
        {.image = scene.geometry_pass.images[0].view},
        {.image = scene.geometry_pass.images[1].view},
        {.image = scene.geometry_pass.images[2].view},
        {.image = scene.shadow_pass.images[0].view},
        {.buffer = scene.lit.handle},
        {.buffer = scene.final.handle},
    };
    const struct gpu_bindings screen = gpu_create_bindings(gpu, COUNT_OF(resources), resources);
    scene.sun = gpu_create_compute_pipeline(gpu, screen, SHADER(sun_comp));
    scene.lamps = gpu_create_compute_pipeline(gpu, screen, SHADER(lamps_comp));
    scene.bloom = gpu_create_compute_pipeline(gpu, screen, SHADER(bloom_comp));
    scene.tonemap = gpu_create_compute_pipeline(gpu, screen, SHADER(tonemap_comp));
    return scene;
}

/* ---- Recording ---- */

struct recording {
    const struct scene *scene;
    VkCommandBuffer commands;
    gpulap_recorder *recorder;
    double work_factor;
    struct constants constants;
};

static void begin_label(const struct recording *r, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    if (r->scene->begin_label)
        r->scene->begin_label(r->commands, &label);
}

static void end_label(const struct recording *r) {
    if (r->scene->end_label)
        r->scene->end_label(r->commands);
}

/* An engine would call the gpulap macros alone, which emit labels themselves. */
#define BEGIN(r, name)                     \
    do {                                   \
        GPULAP_BEGIN((r)->recorder, name); \
        begin_label(r, name);              \
    } while (0)
#define NEXT(r, name)                     \
    do {                                  \
        end_label(r);                     \
        GPULAP_NEXT((r)->recorder, name); \
        begin_label(r, name);             \
    } while (0)
#define END(r)                     \
    do {                           \
        end_label(r);              \
        GPULAP_END((r)->recorder); \
    } while (0)

/* Looks down at the origin; angles are in radians. */
static struct view view_from(float turn, float tilt, float zoom_x, float zoom_y) {
    const float right[] = {cosf(turn), 0, -sinf(turn)};
    const float down[] = {-sinf(turn) * sinf(tilt), -cosf(tilt), -cosf(turn) * sinf(tilt)};
    const float ahead[] = {sinf(turn) * cosf(tilt), -sinf(tilt), cosf(turn) * cosf(tilt)};
    struct view view = {0};
    for (int i = 0; i < 3; i++) {
        view.columns[i][0] = right[i] * zoom_x;
        view.columns[i][1] = down[i] * zoom_y;
        view.columns[i][2] = ahead[i] * 0.6f;
    }
    return view;
}

static uint32_t scaled(const struct recording *r, uint32_t work) {
    return (uint32_t)lround(work * r->work_factor);
}

static void draw_city(const struct recording *r, const struct gpu_pass *pass, const struct gpu_pipeline *pipeline) {
    const uint32_t buildings = scaled(r, r->constants.blocks * r->constants.blocks);
    gpulap_set_value(r->recorder, buildings);
    gpu_begin_pass(r->commands, pass, VK_SUBPASS_CONTENTS_INLINE);
    gpu_bind(r->commands, pipeline);
    gpu_push(r->commands, pipeline, &r->constants, sizeof r->constants);
    vkCmdDraw(r->commands, BOX_VERTICES, buildings, 0, 0);
    vkCmdEndRenderPass(r->commands);
}

static void shade_screen(struct recording *r, const struct gpu_pipeline *pipeline, uint32_t work) {
    const VkExtent2D size = r->constants.size;
    r->constants.work = scaled(r, work);
    gpu_barrier(r->commands);
    gpu_bind(r->commands, pipeline);
    gpu_push(r->commands, pipeline, &r->constants, sizeof r->constants);
    vkCmdDispatch(r->commands, (size.width + GROUP_SIDE - 1) / GROUP_SIDE, (size.height + GROUP_SIDE - 1) / GROUP_SIDE,
                  1);
}

static void record_shadow(struct recording *r) {
    BEGIN(r, "shadow");
    r->constants.camera = r->constants.sun;
    draw_city(r, &r->scene->shadow_pass, &r->scene->shadow);
    END(r);
}

static void record_geometry(struct recording *r) {
    BEGIN(r, "geometry");
    draw_city(r, &r->scene->geometry_pass, &r->scene->geometry);
    END(r);
}

static void record_lighting(struct recording *r) {
    BEGIN(r, "lighting");
    BEGIN(r, "sun");
    shade_screen(r, &r->scene->sun, r->scene->detail->shadow_taps);
    NEXT(r, "lamps");
    shade_screen(r, &r->scene->lamps, r->scene->detail->lamps);
    END(r);
    END(r);
}

static void record_post(struct recording *r) {
    BEGIN(r, "post");
    BEGIN(r, "bloom");
    shade_screen(r, &r->scene->bloom, r->scene->detail->bloom_taps);
    NEXT(r, "tonemap");
    shade_screen(r, &r->scene->tonemap, 1);
    END(r);
    END(r);
}

void scene_record(const struct scene *scene, enum scene_pass pass, uint32_t frame_number, VkCommandBuffer commands,
                  gpulap_recorder *recorder) {
    static void (*const record[SCENE_PASS_COUNT])(struct recording *) = {record_shadow, record_geometry,
                                                                         record_lighting, record_post};
    const VkExtent2D size = scene->options.size;
    const struct constants constants = {
        .camera = view_from(0.7f, 0.6f, 0.7f, 0.7f * (float)size.width / (float)size.height),
        .sun = view_from(1.9f, 0.6f, 0.7f, 1.1f),
        .size = size,
        .blocks = scene->detail->blocks,
        .time = (float)(frame_number % 3600) / 60,
    };
    const double work_factor = 1 + scene->options.extra_work_percent[pass] / 100;
    record[pass](&(struct recording){scene, commands, recorder, work_factor, constants});
}

uint64_t scene_checksum(const struct scene *scene, struct gpu *gpu) {
    const struct gpu_object *mark = gpu->objects;
    const size_t size_bytes = sizeof(uint32_t) * scene->options.size.width * scene->options.size.height;
    const struct gpu_buffer copy = gpu_create_buffer(gpu, size_bytes, VK_BUFFER_USAGE_TRANSFER_DST_BIT, true);
    VkCommandBuffer commands = gpu_create_commands(gpu, &gpu->graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpu_barrier(commands);
    vkCmdCopyBuffer(commands, scene->final.handle, copy.handle, 1, &(VkBufferCopy){.size = size_bytes});
    const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                         0, NULL);
    VK_CHECK(vkEndCommandBuffer(commands));
    gpu_submit(&gpu->graphics, 1, &commands, VK_NULL_HANDLE);
    VK_CHECK(vkQueueWaitIdle(gpu->graphics.handle));

    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a, a pixel at a time */
    for (size_t i = 0; i < size_bytes / sizeof(uint32_t); i++)
        hash = (hash ^ ((const uint32_t *)copy.mapped)[i]) * 0x100000001b3;
    gpu_destroy_objects(gpu, mark);
    return hash;
}
