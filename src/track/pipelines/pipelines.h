/* A device's shader modules, pipelines and shader objects by handle, and the names that their draws go by. */
#ifndef GPULAP_TRACK_PIPELINES_PIPELINES_H
#define GPULAP_TRACK_PIPELINES_PIPELINES_H

#include "track/dispatch/handle_table.h"
#include "track/objects/objects.h"
#include "track/pipelines/facts.h"
#include "track/pipelines/identity.h"

enum pipeline_kind {
    TRACKED_PIPELINES,
    TRACKED_SHADER_OBJECTS,
    TRACKED_SHADER_SETS, /* shader objects that were bound together, by the sum of their name hashes */
    PIPELINE_KINDS
};

enum module_kind {
    TRACKED_MODULES,
    TRACKED_IDENTIFIERS, /* of VK_EXT_shader_module_identifier, by their hash */
    MODULE_KINDS
};

struct tracked_pipeline {
    struct handle_state key;
    _Atomic(const gpulap_site *) site; /* for its draws or dispatches; null until one needs it */
    _Atomic uint64_t name_hash;        /* of a shader object */
    struct pipeline_identity identity;
};

/* Fill in the first five, and zero the rest. */
struct pipeline_table {
    struct host *host;
    gpulap_profiler *profiler; /* if it is null, nothing is followed */
    struct object_table *objects;
    bool has_feedback;   /* the device takes VkPipelineCreationFeedbackCreateInfo */
    bool has_statistics; /* the compiler's are wanted, and the device has them */
    struct pipeline_facts facts;

    struct mutex lock; /* for all but finding a pipeline and reading its atomic members */
    struct handle_table pipelines[PIPELINE_KINDS];
    struct handle_table modules[MODULE_KINDS];

    struct mutex deferred_lock; /* taken before `lock` */
    struct map deferred;        /* struct creation or null, by VkDeferredOperationKHR */
};

void gpulap_pipelines_open(struct pipeline_table *table);

/* Goes after the profiler has been destroyed. */
void gpulap_pipelines_free(struct pipeline_table *table);

/* Each replaces what it had under that key. */
void gpulap_keep_module(struct pipeline_table *table, enum module_kind kind, uint64_t key,
                        const struct shader_code *code);
void gpulap_keep_pipeline(struct pipeline_table *table, enum pipeline_kind kind, uint64_t key,
                          const struct pipeline_identity *identity);

/* Each returns false for one that gpulap never saw or had no memory for, and then changes nothing. */
bool gpulap_get_module(struct pipeline_table *table, enum module_kind kind, uint64_t key, struct shader_code *code);
bool gpulap_merge_pipeline(struct pipeline_table *table, uint64_t handle, struct pipeline_identity *identity);

/* Takes a handle out of one of `pipelines` or `modules`. */
void gpulap_pipelines_forget(struct pipeline_table *table, struct handle_table *handles, uint64_t handle);

/* Goes with vkSetDebugUtilsObjectNameEXT, for an object of any type, once the object table has the name. */
void gpulap_pipelines_rename(struct pipeline_table *table, const VkDebugUtilsObjectNameInfoEXT *info);

/* ---- While commands are recorded ----
 * A site lasts as long as the profiler. Only the first call for a name takes a lock. Null stands for no name. */

static inline struct tracked_pipeline *gpulap_find_pipeline(struct pipeline_table *table, enum pipeline_kind kind,
                                                            uint64_t key) {
    return key ? gpulap_handle_table_find(&table->pipelines[kind], key) : NULL;
}

const gpulap_site *gpulap_site_of_pipeline(struct pipeline_table *table, VkPipeline pipeline, const char *category);

/* Any of the shader objects may be null. */
const gpulap_site *gpulap_site_of_shaders(struct pipeline_table *table, struct tracked_pipeline *const *shaders,
                                          size_t count, const char *category);

#endif
