/* The scope paths of a whole capture. */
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
