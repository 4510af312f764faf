/* Keeps the tables of modules and pipelines, and registers a pipeline's name when it is first drawn with. */
#include "track/pipelines/pipelines.h"

#include "model/profiler.h"

#include <gpulap/cpu.h>

/* Identifiers and sets are never destroyed, so past this many of either, new ones are not kept. */
#define MAX_LASTING_ENTRIES 65536

struct tracked_module {
    struct handle_state key;
    struct shader_code code;
};

void gpulap_pipelines_open(struct pipeline_table *table) {
    gpulap_mutex_init(&table->lock);
    gpulap_mutex_init(&table->deferred_lock);
    for (size_t kind = 0; kind < PIPELINE_KINDS; kind++)
        gpulap_handle_table_init(&table->pipelines[kind], table->host, sizeof(struct tracked_pipeline));
    for (size_t kind = 0; kind < MODULE_KINDS; kind++)
        gpulap_handle_table_init(&table->modules[kind], table->host, sizeof(struct tracked_module));
    table->facts.host = table->host;
    gpulap_facts_open(&table->facts, table->profiler ? &table->profiler->router : NULL);
}

void gpulap_pipelines_free(struct pipeline_table *table) {
    gpulap_facts_free(&table->facts);
    for (size_t kind = 0; kind < PIPELINE_KINDS; kind++)
        gpulap_handle_table_free(&table->pipelines[kind]);
    for (size_t kind = 0; kind < MODULE_KINDS; kind++)
        gpulap_handle_table_free(&table->modules[kind]);
    gpulap_map_free(table->host, &table->deferred);
    gpulap_mutex_destroy(&table->deferred_lock);
    gpulap_mutex_destroy(&table->lock);
}

/* ---- Lives ---- */

void gpulap_keep_module(struct pipeline_table *table, enum module_kind kind, uint64_t key,
                        const struct shader_code *code) {
    gpulap_lock(&table->lock);
    const bool is_full = kind == TRACKED_IDENTIFIERS && table->modules[kind].count == MAX_LASTING_ENTRIES;
    struct tracked_module *module = is_full ? NULL : gpulap_handle_table_put(&table->modules[kind], key);
    if (module)
        module->code = *code;
    gpulap_unlock(&table->lock);
}

static void note_shader_name(struct tracked_pipeline *shader) {
    const char *name = shader->identity.first.text;
    atomic_store(&shader->name_hash, gpulap_hash_bytes(shader->identity.hash, name, strlen(name)));
}

void gpulap_keep_pipeline(struct pipeline_table *table, enum pipeline_kind kind, uint64_t key,
                          const struct pipeline_identity *identity) {
    gpulap_lock(&table->lock);
    struct tracked_pipeline *pipeline = gpulap_handle_table_put(&table->pipelines[kind], key);
    if (pipeline) {
        pipeline->identity = *identity;
        atomic_store(&pipeline->site, NULL);
        note_shader_name(pipeline);
    }
    gpulap_unlock(&table->lock);
}

bool gpulap_get_module(struct pipeline_table *table, enum module_kind kind, uint64_t key, struct shader_code *code) {
    gpulap_lock(&table->lock);
    const struct tracked_module *module = key ? gpulap_handle_table_probe(&table->modules[kind], key) : NULL;
    if (module)
        *code = module->code;
    gpulap_unlock(&table->lock);
    return module != NULL;
}

bool gpulap_merge_pipeline(struct pipeline_table *table, uint64_t handle, struct pipeline_identity *identity) {
    gpulap_lock(&table->lock);
    const struct tracked_pipeline *pipeline = gpulap_find_pipeline(table, TRACKED_PIPELINES, handle);
    if (pipeline)
        gpulap_identity_merge(identity, &pipeline->identity);
    gpulap_unlock(&table->lock);
    return pipeline != NULL;
}

void gpulap_pipelines_forget(struct pipeline_table *table, struct handle_table *handles, uint64_t handle) {
    gpulap_lock(&table->lock);
    gpulap_handle_table_forget(handles, handle);
    gpulap_unlock(&table->lock);
}

/* ---- Debug names ---- */

static void rename_module(struct pipeline_table *table, uint64_t handle, const char *name) {
    gpulap_lock(&table->lock);
    struct tracked_module *module = gpulap_handle_table_probe(&table->modules[TRACKED_MODULES], handle);
    if (module)
        gpulap_copy_shader_name(module->code.names.file, name, strlen(name));
    gpulap_unlock(&table->lock);
}

/* Its name takes the place of its stage's, since a draw may have several. */
static void rename_shader_object(struct pipeline_table *table, uint64_t handle, const char *name) {
    generated_name before, after;
    gpulap_lock(&table->lock);
    struct tracked_pipeline *shader = gpulap_find_pipeline(table, TRACKED_SHADER_OBJECTS, handle);
    if (shader) {
        gpulap_identity_name(&shader->identity, before);
        gpulap_copy_shader_name(shader->identity.first.text, name, strlen(name));
        shader->identity.last = shader->identity.first;
        note_shader_name(shader);
        gpulap_identity_name(&shader->identity, after);
    }
    gpulap_unlock(&table->lock);
    if (shader)
        gpulap_facts_set(&table->facts, before, GPULAP_PIPELINE_DEBUG_NAME, after, 0);
}

static void rename_pipeline(struct pipeline_table *table, uint64_t handle) {
    struct tracked_pipeline *pipeline = gpulap_find_pipeline(table, TRACKED_PIPELINES, handle);
    struct pipeline_identity identity = {0};
    tracked_name own;
    generated_name generated;
    if (pipeline)
        atomic_store(&pipeline->site, NULL);
    if (!gpulap_merge_pipeline(table, handle, &identity) ||
        !gpulap_objects_get_name(table->objects, OBJECT_PIPELINE, handle, own))
        return;
    gpulap_identity_name(&identity, generated);
    gpulap_facts_set(&table->facts, generated, GPULAP_PIPELINE_DEBUG_NAME, own, 0);
}

void gpulap_pipelines_rename(struct pipeline_table *table, const VkDebugUtilsObjectNameInfoEXT *info) {
    const bool has_name = info->objectHandle && info->pObjectName && *info->pObjectName;
    if (info->objectType == VK_OBJECT_TYPE_PIPELINE)
        rename_pipeline(table, info->objectHandle);
    else if (info->objectType == VK_OBJECT_TYPE_SHADER_MODULE && has_name)
        rename_module(table, info->objectHandle, info->pObjectName);
    else if (info->objectType == VK_OBJECT_TYPE_SHADER_EXT && has_name)
        rename_shader_object(table, info->objectHandle, info->pObjectName);
}

/* ---- Sites ---- */

/* `pipeline`, which keeps it, may be null. */
static const gpulap_site *register_pipeline_site(struct pipeline_table *table, struct tracked_pipeline *pipeline,
                                                 const char *name, const char *category) {
    const gpulap_site *site = gpulap_register_name(table->profiler, name, category, 0);
    site = *site->name ? site : NULL;
    if (pipeline)
        atomic_store(&pipeline->site, site);
    return site;
}

const gpulap_site *gpulap_site_of_pipeline(struct pipeline_table *table, VkPipeline pipeline, const char *category) {
    const uint64_t handle = GPULAP_HANDLE_KEY(pipeline);
    struct tracked_pipeline *tracked = gpulap_find_pipeline(table, TRACKED_PIPELINES, handle);
    const gpulap_site *site = tracked ? atomic_load_explicit(&tracked->site, memory_order_acquire) : NULL;
    if (GPULAP_LIKELY(site))
        return site;
    tracked_name name;
    if (!gpulap_objects_get_name(table->objects, OBJECT_PIPELINE, handle, name)) {
        struct pipeline_identity identity = {0};
        if (!gpulap_merge_pipeline(table, handle, &identity))
            return NULL;
        gpulap_identity_name(&identity, name);
    }
    return register_pipeline_site(table, tracked, name, category);
}

const gpulap_site *gpulap_site_of_shaders(struct pipeline_table *table, struct tracked_pipeline *const *shaders,
                                          size_t count, const char *category) {
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++)
        key += shaders[i] ? atomic_load_explicit(&shaders[i]->name_hash, memory_order_relaxed) : 0;
    struct tracked_pipeline *set = gpulap_find_pipeline(table, TRACKED_SHADER_SETS, key);
    const gpulap_site *site = set ? atomic_load_explicit(&set->site, memory_order_acquire) : NULL;
    if (GPULAP_LIKELY(site) || !key)
        return site;
    struct pipeline_identity identity = {0};
    struct handle_table *sets = &table->pipelines[TRACKED_SHADER_SETS];
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < count; i++)
        if (shaders[i])
            gpulap_identity_merge(&identity, &shaders[i]->identity);
    set = sets->count < MAX_LASTING_ENTRIES ? gpulap_handle_table_put(sets, key) : NULL;
    gpulap_unlock(&table->lock);
    generated_name name;
    gpulap_identity_name(&identity, name);
    return register_pipeline_site(table, set, name, category);
}
