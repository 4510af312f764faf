/* The tree of CPU scopes over a whole capture. A path is the same on every thread, and its time in a frame is the sum
 * of its calls there. */
#ifndef GPULAP_ANALYSIS_CPU_PATHS_H
#define GPULAP_ANALYSIS_CPU_PATHS_H

#include "pacing/time_tree.h"
#include "stats/totals.h"

#define MAX_CPU_PATHS 4096

struct cpu_path {
    char *name;
    char *thread;    /* the name of the first that ran it, or null */
    uint32_t parent; /* an earlier path, or GPULAP_NO_PATH */
    uint32_t depth;
    uint32_t thread_id;
    bool has_other_threads;
    uint64_t calls;
    struct distribution times; /* in the frames in which it ran */
    double children_ns;

    uint64_t last_frame; /* counted from 1 */
    double frame_ns;     /* so far in that one */
};

/* Set `host`, and leave the rest zero. */
struct cpu_paths {
    struct host *host;
    GPULAP_ARRAY(struct cpu_path) list;
    struct map indices;             /* by the hash of the path */
    struct map thread_names;        /* by id */
    GPULAP_ARRAY(uint32_t) of_tree; /* the path of each of the latest tree's */
    uint64_t frame_count;
    uint64_t unlisted_calls; /* past MAX_CPU_PATHS; their time is their parent's own */
};

void add_cpu_tree(struct cpu_paths *paths, const struct time_tree *tree);
void name_cpu_thread(struct cpu_paths *paths, uint32_t id, const char *name);
void free_cpu_paths(struct cpu_paths *paths);

/* The `most` paths with the most time, or all for 0, in pre-order with the largest sibling first. The list ends with
 * GPULAP_NO_PATH, and is for gpulap_free. */
uint32_t *order_cpu_paths(const struct cpu_paths *paths, uint32_t most);

/* Its mean time outside its children, in a frame that runs it. */
double cpu_self_ns(const struct cpu_path *path);

#endif
