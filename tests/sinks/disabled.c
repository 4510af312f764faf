/* With GPULAP_DISABLE the calls for sinks link without the library, and leave nothing unset. */
#define GPULAP_DISABLE
#include <gpulap/capture.h>
#include <gpulap/sinks.h>
#include <gpulap/stats.h>
#include <gpulap/tracy.h>

int main(void) {
    gpulap_sink_id ids[] = {1, 1, 1};
    gpulap_sink file = {.user = ids};
    gpulap_open_file_sink("never.gpulap", NULL, &file);
    gpulap_add_sink(NULL, &file, &ids[0]);
    gpulap_add_stats_sink(NULL, NULL, &ids[1]);
    gpulap_add_tracy_sink(NULL, &ids[2]);
    const gpulap_sink stats = gpulap_stats_sink(NULL);
    return file.user || ids[0] || ids[1] || ids[2] ||
           gpulap_replay("never.gpulap", &stats, NULL) != GPULAP_ERROR_UNSUPPORTED;
}
