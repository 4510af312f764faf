/* The time of each path in one frame, of CPU scopes or of GPU scopes. It holds its own names, and a path is known by a
 * hash of them, so trees can be compared without a table that would fill up with names that come only once. */
#ifndef GPULAP_PACING_TIME_TREE_H
#define GPULAP_PACING_TIME_TREE_H

#include "base/array.h"
#include "base/map.h"

#include <gpulap/stats.h>

#include <string.h>

#define MAX_TIMED_PATHS 4096 /* the time of further ones is their parent's own */

/* What a CPU scope does, by its category. The waits come last. */
enum scope_role {
    ROLE_WORK,
    ROLE_PIPELINE,
    ROLE_ALLOCATION,
    ROLE_WAIT,
    ROLE_GPU_WAIT,
    ROLE_PRESENT,
    ROLE_IMMEDIATE_PRESENT
};

/* Tracking names a pipeline's creation after the call and then the pipeline, of which a game has thousands. */
static inline size_t gpulap_length_without_pipeline(enum scope_role role, const char *name) {
    return role == ROLE_PIPELINE && strncmp(name, "vk", 2) == 0 ? strcspn(name, " ") : strlen(name);
}

struct timed_path {
    uint64_t key;    /* the same on every thread */
    uint32_t parent; /* an earlier path, or GPULAP_NO_PATH */
    uint32_t place;  /* its thread, or its queue */
    uint32_t name_offset;
    uint32_t calls;
    double time_ns;
    uint8_t role;
    bool is_partial; /* some of its calls were not timed */
};

/* Zero is empty. */
struct time_tree {
    GPULAP_ARRAY(struct timed_path) paths;
    GPULAP_ARRAY(char) names;
};

/* The index of a path, which is added if it is new. GPULAP_NO_PATH if there is no room. `indices` is empty when the
 * tree is, and is needed only while paths are added. */
uint32_t gpulap_time_tree_add(struct host *host, struct time_tree *tree, struct map *indices, uint32_t parent,
                              uint32_t place, const char *name);

static inline const char *gpulap_timed_path_name(const struct time_tree *tree, uint32_t path) {
    return tree->names.items + tree->paths.items[path].name_offset;
}

/* Writes the names from the root down, with slashes between. Those that do not fit are left out from the root. */
void gpulap_timed_path_text(const struct time_tree *tree, uint32_t path, char *text, size_t size);

static inline void gpulap_time_tree_clear(struct time_tree *tree) {
    tree->paths.count = tree->names.count = 0;
}

void gpulap_time_tree_free(struct host *host, struct time_tree *tree);

#endif
