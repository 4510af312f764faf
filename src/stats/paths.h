/* The tree of paths: which path a scope belongs to. */
#ifndef GPULAP_STATS_PATHS_H
#define GPULAP_STATS_PATHS_H

#include "base/array.h"
#include "base/map.h"
#include "stats/usual_call.h"

#include <gpulap/stats.h>

struct path_node {
    char *text; /* its name, category and file, one after another; null while the node is free */
    uint32_t parent;
    uint32_t successor; /* the path that came next last time, which spares most scopes the hash */
    uint8_t queue;
    uint16_t depth;

    uint32_t time_index;  /* in the times of `last_frame` */
    uint64_t last_frame;  /* frames and side work are counted together, from 1 */
    uint32_t frames_held; /* in a rolling window, the frames that have it */
    uint32_t call_index;  /* calls that ran so far in that frame */
    struct usual_call usual;

    uint32_t first_child;
    uint32_t previous_sibling;
    uint32_t next_sibling; /* or the next free node */
    uint32_t text_bytes;
    uint32_t line;
    uint32_t flags;
    uint64_t key;
};

struct path_tree {
    GPULAP_ARRAY(struct path_node) nodes;
    struct map indices; /* by key */
    uint32_t max_paths;
    uint32_t first_root;
    uint32_t first_free;
    size_t text_bytes; /* of all nodes */

    /* The last places are kept for names that come again, so that those of one frame cannot shut out a new pass. */
    bool is_crowded;
    uint64_t frame;        /* the one that is being added */
    struct map candidates; /* the frame in which each key was first refused */
};

void gpulap_paths_init(struct path_tree *tree, uint32_t max_paths);
void gpulap_paths_free(struct host *host, struct path_tree *tree);

void gpulap_paths_begin_frame(struct path_tree *tree, uint64_t frame);

/* The path of a scope under `parent`, or GPULAP_NO_PATH if there is no room. A new one goes after `sibling`, if that
 * is a path with the same parent, and else first. */
uint32_t gpulap_paths_find(struct host *host, struct path_tree *tree, uint32_t parent, uint32_t sibling,
                           const gpulap_scope *scope);

/* Removes a path that has no children. */
void gpulap_paths_remove(struct host *host, struct path_tree *tree, uint32_t path);

static inline bool gpulap_path_matches(const struct path_node *node, uint32_t parent, const gpulap_scope *scope) {
    return node->parent == parent && node->queue == scope->queue && node->text && strcmp(node->text, scope->name) == 0;
}

#endif
