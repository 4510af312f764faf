/* Hashes and names the stages of a pipeline. A change here renames the pipelines of captures that are being compared.
 */
#include "track/pipelines/identity.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

/* A name shows the first and the last stage in this order. */
static const struct {
    VkShaderStageFlagBits stage;
    const char *extension;
} shader_stages[] = {
    {VK_SHADER_STAGE_VERTEX_BIT, "vert"},
    {VK_SHADER_STAGE_MESH_BIT_EXT, "mesh"},
    {VK_SHADER_STAGE_TASK_BIT_EXT, "task"},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "tesc"},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, "tese"},
    {VK_SHADER_STAGE_GEOMETRY_BIT, "geom"},
    {VK_SHADER_STAGE_FRAGMENT_BIT, "frag"},
    {VK_SHADER_STAGE_COMPUTE_BIT, "comp"},
    {VK_SHADER_STAGE_RAYGEN_BIT_KHR, "rgen"},
    {VK_SHADER_STAGE_CALLABLE_BIT_KHR, "rcall"},
    {VK_SHADER_STAGE_MISS_BIT_KHR, "rmiss"},
    {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, "rint"},
    {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, "rahit"},
    {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "rchit"},
    {VK_SHADER_STAGE_ALL, "shader"},
};

/* A module can have megabytes. Four hashes side by side do not wait for each other's multiplications. */
static uint64_t hash_code(const unsigned char *code, size_t size_bytes) {
    uint64_t lanes[4] = {0}, words[4];
    size_t done = 0;
    for (; size_bytes - done >= sizeof words; done += sizeof words) {
        memcpy(words, code + done, sizeof words);
        lanes[0] = gpulap_hash_number(lanes[0] ^ words[0]);
        lanes[1] = gpulap_hash_number(lanes[1] ^ words[1]);
        lanes[2] = gpulap_hash_number(lanes[2] ^ words[2]);
        lanes[3] = gpulap_hash_number(lanes[3] ^ words[3]);
    }
    return gpulap_hash_bytes(gpulap_hash_bytes(size_bytes, lanes, sizeof lanes), code + done, size_bytes - done);
}

struct shader_code gpulap_read_shader_code(const void *code, size_t size_bytes, bool is_spirv) {
    struct shader_code read = {.hash = hash_code(code, size_bytes)};
    if (is_spirv) {
        read.size_bytes = (uint32_t)size_bytes;
        read.names = gpulap_read_spirv_names(code, size_bytes / sizeof(uint32_t));
    }
    return read;
}

/* The bytes between the constants may be anything. */
static uint64_t hash_specialisation(const VkSpecializationInfo *info) {
    uint64_t sum = 0;
    for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->offset < info->dataSize && entry->size <= info->dataSize - entry->offset)
            sum += gpulap_hash_bytes(gpulap_hash_number(entry->constantID), (const char *)info->pData + entry->offset,
                                     entry->size);
    }
    return sum;
}

static struct stage_name name_stage(VkShaderStageFlagBits stage, const struct spirv_names *names,
                                    const char *entry_point) {
    struct stage_name name = {0};
    while (name.rank + 1 < GPULAP_COUNT_OF(shader_stages) && shader_stages[name.rank].stage != stage)
        name.rank++;
    const bool is_main = strcmp(entry_point, "main") == 0;
    const char *symbol = is_main ? names->symbol : entry_point, *extension = shader_stages[name.rank].extension;
    char text[2 * sizeof(shader_name)];
    if (*names->file)
        (void)snprintf(text, sizeof text, is_main ? "%s" : "%s:%.40s", names->file, entry_point);
    else
        (void)snprintf(text, sizeof text, *symbol ? "%s(%.56s)" : "%s", extension, symbol);
    gpulap_copy_shader_name(name.text, text, strlen(text));
    return name;
}

void gpulap_identity_add_stage(struct pipeline_identity *identity, VkShaderStageFlagBits stage,
                               const struct shader_code *code, const char *entry_point,
                               const VkSpecializationInfo *specialisation) {
    const uint64_t traits[] = {stage, code->hash, hash_specialisation(specialisation),
                               gpulap_hash_bytes(0, entry_point, strlen(entry_point))};
    const struct stage_name name = name_stage(stage, &code->names, entry_point);
    gpulap_identity_merge(identity, &(struct pipeline_identity){.hash = gpulap_hash_bytes(0, traits, sizeof traits),
                                                                .code_bytes = code->size_bytes,
                                                                .stage_count = 1,
                                                                .stages = stage,
                                                                .first = name,
                                                                .last = name});
}

void gpulap_identity_add_state(struct pipeline_identity *identity, uint32_t what, uint64_t value) {
    const uint64_t traits[] = {what, value};
    identity->hash += gpulap_hash_bytes(0, traits, sizeof traits);
}

void gpulap_identity_merge(struct pipeline_identity *identity, const struct pipeline_identity *part) {
    if (part->stage_count && (!identity->stage_count || part->first.rank < identity->first.rank))
        identity->first = part->first;
    if (part->stage_count && part->last.rank >= identity->last.rank)
        identity->last = part->last;
    identity->hash += part->hash;
    identity->code_bytes += part->code_bytes;
    identity->stage_count += part->stage_count;
    identity->stages |= part->stages;
    identity->discards |= part->discards;
}

void gpulap_identity_name(const struct pipeline_identity *identity, generated_name name) {
    const uint32_t count = identity->stage_count;
    char others[16] = "";
    if (count > 2)
        (void)snprintf(others, sizeof others, "+%" PRIu32, count - 2);
    (void)snprintf(name, sizeof(generated_name), "%s%s%s%s %08" PRIx32, count ? identity->first.text : "no shaders",
                   count > 1 ? "+" : "", count > 1 ? identity->last.text : "", others, (uint32_t)identity->hash);
}
