/* Reading the statistics: a copy of the paths, with their figures. */
#include "stats/sampled_paths.h"
#include "stats/stats.h"

/* One allocation, which ends with the paths, their order and their texts. */
struct owned_summary {
    gpulap_summary summary;
    gpulap_host callbacks;
    gpulap_path paths[];
};

static const char *append_summary_text(char **end, const char *text, size_t size) {
    const char *copy = memcpy(*end, text, size);
    *end += size;
    return copy;
}

static uint32_t next_path_in_preorder(const struct path_node *nodes, uint32_t path) {
    if (nodes[path].first_child != GPULAP_NO_PATH)
        return nodes[path].first_child;
    while (nodes[path].next_sibling == GPULAP_NO_PATH && nodes[path].parent != GPULAP_NO_PATH)
        path = nodes[path].parent;
    return nodes[path].next_sibling;
}

/* A summary that has the paths and no figures yet. Needs the lock. */
static struct owned_summary *copy_stats_paths(gpulap_stats *stats) {
    const struct path_tree *tree = &stats->tree;
    const char *queue_names[GPULAP_MAX_QUEUES];
    size_t text_bytes = tree->text_bytes;
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++) {
        queue_names[queue] = stats->queue_names[queue] ? stats->queue_names[queue] : "";
        text_bytes += strlen(queue_names[queue]) + 1;
    }
    const size_t count = tree->nodes.count, path_bytes = sizeof(gpulap_path) + sizeof(uint32_t);
    struct owned_summary *owned = gpulap_allocate_zeroed(&stats->host, sizeof *owned + count * path_bytes + text_bytes);
    if (!owned)
        return NULL;
    uint32_t *order = (uint32_t *)(owned->paths + count);
    char *text_end = (char *)(order + count);
    owned->callbacks = stats->host.callbacks;
    owned->summary = (gpulap_summary){.paths = owned->paths, .path_count = (uint32_t)count, .order = order};
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        queue_names[queue] = append_summary_text(&text_end, queue_names[queue], strlen(queue_names[queue]) + 1);

    for (uint32_t at = tree->first_root; at != GPULAP_NO_PATH; at = next_path_in_preorder(tree->nodes.items, at)) {
        const struct path_node *node = &tree->nodes.items[at];
        gpulap_path *path = &owned->paths[at];
        path->name = append_summary_text(&text_end, node->text, node->text_bytes);
        const char *category = path->name + strlen(path->name) + 1;
        path->site = (gpulap_site){path->name, category, category + strlen(category) + 1, node->line, node->flags};
        path->queue_name = queue_names[node->queue];
        path->parent = node->parent;
        path->depth = node->depth;
        path->queue = node->queue;
        order[owned->summary.order_count++] = at;
    }
    return owned;
}

/* What the children of one path come to. Those on another queue run beside it, and are left out. */
struct children_total {
    double time_ns; /* over all the frames in which they ran */
    bool has_untimed;
    bool sat_out;
};

static void work_out_self_time(gpulap_path *path, const struct path_totals *sums,
                               const struct children_total *children) {
    const bool is_sampled = children->sat_out || sums->calls[GPULAP_STATUS_SAT_OUT];
    /* Under a budget, the few frames with every child timed are no fair sample. */
    const bool uses_means = is_sampled && path->time.frame_count && !sums->untracked_children && !children->has_untimed;
    path->self_estimated = uses_means && (children->sat_out || children->time_ns > 0);
    path->self_frame_count = uses_means ? path->time.frame_count : sums->self_count;
    path->self_ns = GPULAP_UNKNOWN;
    if (!path->self_frame_count)
        return;
    const double self_ns = uses_means ? (double)path->time.mean_ns - children->time_ns / (double)sums->frames_run
                                      : sums->self_sum_ns / (double)sums->self_count;
    path->self_ns = gpulap_round_ns(path->time.frame_count ? fmin(self_ns, (double)path->time.mean_ns) : self_ns);
}

static const struct path_totals *totals_of_path(const struct stats_totals *totals, uint32_t path) {
    static const struct path_totals no_totals;
    return path < totals->paths.count ? &totals->paths.items[path] : &no_totals;
}

static void work_out_self_times(struct owned_summary *owned, const struct stats_totals *totals) {
    struct children_total children[GPULAP_MAX_DEPTH + 1] = {{0}}; /* by their depth */
    for (uint32_t i = owned->summary.order_count; i-- > 0;) {     /* children first */
        gpulap_path *path = &owned->paths[owned->summary.order[i]];
        work_out_self_time(path, totals_of_path(totals, owned->summary.order[i]), &children[path->depth + 1]);
        children[path->depth + 1] = (struct children_total){0};
        if (path->frames_run && path->parent != GPULAP_NO_PATH && owned->paths[path->parent].queue == path->queue) {
            struct children_total *siblings = &children[path->depth];
            siblings->time_ns += (double)path->time.mean_ns * (double)path->frames_run;
            siblings->has_untimed |= !path->time.frame_count;
            siblings->sat_out |= path->calls[GPULAP_STATUS_SAT_OUT] != 0;
        }
    }
}

/* False if memory ran out. */
static bool fill_summary_figures(struct host *host, struct owned_summary *owned, const struct stats_totals *totals) {
    gpulap_summary *summary = &owned->summary;
    summary->frame_count = totals->frame_count;
    summary->side_work_count = totals->side_work_count;
    summary->frame = gpulap_distribution_timing(&totals->frame);
    summary->untracked_scopes = totals->untracked_scopes;
    for (uint32_t i = 0; i < summary->order_count; i++) {
        const struct path_totals *sums = totals_of_path(totals, summary->order[i]);
        gpulap_path *path = &owned->paths[summary->order[i]];
        path->time = gpulap_distribution_timing(&sums->time);
        path->mean_low_ns = path->mean_high_ns = path->time.mean_ns;
        path->frames_run = sums->frames_run;
        path->side_work_runs = sums->side_work_runs;
        uint64_t calls_run = 0;
        for (int status = 0; status < GPULAP_STATUS_COUNT; status++) {
            path->calls[status] = sums->calls[status];
            calls_run += status == GPULAP_STATUS_NOT_EXECUTED ? 0 : sums->calls[status];
        }
        path->calls_per_frame = totals->frame_count ? (double)calls_run / (double)totals->frame_count : 0;
    }
    if (totals->samples.count && !gpulap_estimate_paths(host, totals, summary, owned->paths))
        return false;
    work_out_self_times(owned, totals);
    return true;
}

/* Takes a reference to each of a ring's frames, and returns their number. Needs the lock. */
static uint64_t share_stats_ring(const gpulap_stats *stats, const struct stats_ring *ring,
                                 struct stats_frame **frames) {
    for (uint64_t i = 0; i < ring->added - ring->removed; i++) {
        frames[i] = ring->slots[(ring->removed + i) % stats->window_frames];
        atomic_fetch_add(&frames[i]->references, 1);
    }
    return ring->added - ring->removed;
}

/* Shares the window's frames under the lock, and adds them up outside it. */
static struct owned_summary *summarise_stats_window(gpulap_stats *stats) {
    struct host *host = &stats->host;
    struct stats_frame **frames = gpulap_allocate(host, 2 * (size_t)stats->window_frames * sizeof *frames);
    if (!frames)
        return NULL;
    gpulap_lock(&stats->mutex);
    struct owned_summary *owned = copy_stats_paths(stats);
    uint64_t frame_count = owned ? share_stats_ring(stats, &stats->side_work, frames) : 0;
    frame_count += owned ? share_stats_ring(stats, &stats->frames, frames + frame_count) : 0;
    gpulap_unlock(&stats->mutex);

    struct stats_totals totals = {.omits_percentiles = stats->totals.omits_percentiles};
    bool is_whole = owned != NULL;
    for (uint64_t i = 0; i < frame_count; i++) {
        is_whole = is_whole && gpulap_totals_add(host, &totals, frames[i], owned->summary.path_count);
        gpulap_stats_frame_release(host, frames[i]);
    }
    is_whole = is_whole && fill_summary_figures(host, owned, &totals);
    if (!is_whole)
        gpulap_free(host, owned);
    gpulap_totals_free(host, &totals);
    gpulap_free(host, frames);
    return is_whole ? owned : NULL;
}

static struct owned_summary *summarise_all_frames(gpulap_stats *stats) {
    gpulap_lock(&stats->mutex);
    struct owned_summary *owned = copy_stats_paths(stats);
    if (owned && !fill_summary_figures(&stats->host, owned, &stats->totals)) {
        gpulap_free(&stats->host, owned);
        owned = NULL;
    }
    gpulap_unlock(&stats->mutex);
    return owned;
}

const gpulap_summary *gpulap_summarise(gpulap_stats *stats) {
    if (!stats)
        return NULL;
    struct owned_summary *owned = stats->window_frames ? summarise_stats_window(stats) : summarise_all_frames(stats);
    return owned ? &owned->summary : NULL;
}

void gpulap_free_summary(const gpulap_summary *summary) {
    struct owned_summary *owned = (struct owned_summary *)summary;
    if (owned)
        owned->callbacks.free(owned->callbacks.user, owned);
}

const gpulap_path *gpulap_find_path(const gpulap_summary *summary, const char *name) {
    for (uint32_t i = 0; summary && name && i < summary->order_count; i++)
        if (strcmp(summary->paths[summary->order[i]].name, name) == 0)
            return &summary->paths[summary->order[i]];
    return NULL;
}
