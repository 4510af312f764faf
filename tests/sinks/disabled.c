/* With GPULAP_DISABLE the calls for sinks link without the library, and leave nothing unset. */
#define GPULAP_DISABLE
#include <gpulap/capture.h>
#include <gpulap/cpu.h>
#include <gpulap/sinks.h>
#include <gpulap/stats.h>
#include <gpulap/tracy.h>

static gpulap_result count_close(void *count) {
    ++*(int *)count;
    return GPULAP_OK;
}

static bool can_be_called(gpulap_sink sink) {
    sink.start(sink.user, NULL);
    sink.frame(sink.user, NULL);
    sink.events(sink.user, NULL, 0);
    return sink.flush(sink.user) == GPULAP_OK && sink.close(sink.user) == GPULAP_OK;
}

int main(void) {
    gpulap_sink_id ids[] = {1, 1, 1};
    gpulap_sink file = {.user = ids};
    gpulap_open_file_sink("never.gpulap", NULL, &file);
    gpulap_add_sink(NULL, &file, &ids[0]);
    gpulap_add_stats_sink(NULL, NULL, &ids[1]);
    gpulap_add_tracy_sink(NULL, &ids[2]);
    const gpulap_sink stats = gpulap_stats_sink(NULL);
    int close_count = 0;
    gpulap_add_sink(NULL, &(gpulap_sink){.user = &close_count, .close = count_close}, NULL);
    gpulap_add_sink(NULL, NULL, NULL);
    return close_count != 1 || !can_be_called(file) || !can_be_called(stats) ||
           *gpulap_register_name(NULL, "pass", NULL, 0)->name || file.user || ids[0] || ids[1] || ids[2] ||
           gpulap_replay("never.gpulap", &stats, NULL) != GPULAP_ERROR_UNSUPPORTED;
}
