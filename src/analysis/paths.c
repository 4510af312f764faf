/* The scope paths and the pacing of a whole capture. */
#include "analysis/paths.h"

#include <string.h>

static void log_nothing(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

gpulap_stats *create_capture_stats(struct host *host, bool omit_percentiles) {
    gpulap_stats_options options = {
        .window_frames = GPULAP_ALL_FRAMES, .omit_percentiles = omit_percentiles, .host = host->callbacks};
    options.host.log = log_nothing;
    gpulap_stats *stats;
    gpulap_create_stats(&options, &stats);
    return stats;
}

gpulap_pacing *create_capture_pacing(struct host *host, struct frame_range range,
                                     void (*on_frame)(void *user, const gpulap_frame_time *frame), void *user) {
    gpulap_pacing_options options = {.window_frames = GPULAP_ALL_FRAMES,
                                     .first_frame = range.first,
                                     .last_frame = GPULAP_MAX(range.last, 1), /* the first frame has no time */
                                     .on_frame = on_frame,
                                     .user = user,
                                     .host = host->callbacks};
    options.host.log = log_nothing;
    gpulap_pacing *pacing;
    gpulap_create_pacing(&options, &pacing);
    return pacing;
}

const char *bound_name(size_t bound) {
    return (const char *const[GPULAP_BOUND_COUNT]){NULL, "cpu", "gpu", "present"}[bound];
}

char *path_text(struct host *host, const gpulap_summary *summary, uint32_t path) {
    size_t size = 0;
    for (uint32_t at = path; at != GPULAP_NO_PATH; at = summary->paths[at].parent)
        size += strlen(summary->paths[at].name) + 1;
    char *text = gpulap_allocate_zeroed(host, size), *end = text + size - 1;
    for (uint32_t at = path; at != GPULAP_NO_PATH; at = summary->paths[at].parent) {
        const size_t length = strlen(summary->paths[at].name);
        if (at != path)
            *--end = '/';
        end = memcpy(end - length, summary->paths[at].name, length);
    }
    return text;
}

/* Queues are matched by name, since a build may add them in another order. */
uint64_t *make_path_keys(struct host *host, const gpulap_summary *summary, struct map *indices) {
    uint64_t *keys = gpulap_allocate_zeroed(host, summary->path_count * sizeof *keys);
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t index = summary->order[place];
        const gpulap_path *path = &summary->paths[index];
        uint64_t key = path->parent == GPULAP_NO_PATH ? 0 : keys[path->parent];
        key = gpulap_hash_bytes(key, path->queue_name, strlen(path->queue_name));
        do /* again where two queues have one name */
            key = gpulap_hash_bytes(key, path->name, strlen(path->name));
        while (gpulap_map_find(indices, key));
        gpulap_map_insert(host, indices, key)->number = index;
        keys[index] = key;
    }
    return keys;
}

uint64_t count_calls(const gpulap_path *path) {
    uint64_t calls = 0;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        calls += status == GPULAP_STATUS_NOT_EXECUTED ? 0 : path->calls[status];
    return calls;
}
