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
