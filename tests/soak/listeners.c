/* The sinks of the soak test: residents, which stay for the whole run, and visitors, which stay for a scene. Their
 * files go in the current folder. */
#include "soak/soak.h"

#include "support/basics.h"

#include <gpulap/flight_recorder.h>
#include <gpulap/sinks.h>
#include <gpulap/stats.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const files[] = {"soak.gpulap", "soak.pftrace", "soak.json", "soak.csv", "soak.folded"};

/* Kinds of visitor, after one for each file. */
enum {
    VISITING_STATS = COUNT_OF(files),
    VISITING_FLIGHT_RECORDER,
    VISITOR_KINDS
};

struct listeners {
    gpulap_profiler *profiler;
    gpulap_host host;
    gpulap_stats *stats, *visiting_stats;
    gpulap_flight_recorder *recorder, *visiting_recorder;
    gpulap_sink_id visitor;
    uint64_t visit_count;
    uint32_t visitor_kind;
    uint64_t dumps_requested;
    _Atomic uint64_t dumps_written;
};

static gpulap_sink_id attach_file(struct listeners *listeners, const char *path, gpulap_file_options options) {
    options.host = listeners->host;
    gpulap_sink sink;
    gpulap_sink_id id = 0;
    MUST_SUCCEED(gpulap_open_file_sink(path, &options, &sink));
    MUST_SUCCEED(gpulap_add_sink(listeners->profiler, &sink, &id));
    return id;
}

static gpulap_stats *attach_stats(struct listeners *listeners, uint32_t window_frames, gpulap_sink_id *id) {
    const gpulap_stats_options options = {.window_frames = window_frames, .host = listeners->host};
    gpulap_stats *stats;
    MUST_SUCCEED(gpulap_create_stats(&options, &stats));
    MUST_SUCCEED(gpulap_add_stats_sink(listeners->profiler, stats, id));
    return stats;
}

static void delete_dump(void *user, const char *path, gpulap_result result) {
    MUST_SUCCEED(result);
    MUST(unlink(path) == 0);
    ((struct listeners *)user)->dumps_written++;
}

static gpulap_flight_recorder *attach_recorder(struct listeners *listeners, const char *path) {
    const gpulap_flight_desc desc = {.path = path, .memory_bytes = 1 << 20, .on_dump = delete_dump, .user = listeners};
    gpulap_flight_recorder *recorder;
    MUST_SUCCEED(gpulap_add_flight_recorder(listeners->profiler, &desc, &recorder));
    return recorder;
}

static void request_dump(struct listeners *listeners, gpulap_flight_recorder *recorder) {
    gpulap_request_dump(recorder);
    listeners->dumps_requested++;
}

struct listeners *listeners_start(gpulap_profiler *profiler, const gpulap_host *host) {
    struct listeners *listeners = calloc(1, sizeof *listeners);
    if (!listeners)
        abort();
    listeners->profiler = profiler;
    listeners->host = *host;
    listeners->stats = attach_stats(listeners, 0, NULL);
    listeners->recorder = attach_recorder(listeners, "resident.gpulap");

    /* A capture of the whole run would take gigabytes. */
    MUST(symlink("/dev/null", "endless.gpulap") == 0);
    attach_file(listeners, "endless.gpulap", (gpulap_file_options){.lossless = true, .buffer_bytes = 512 << 10});
    MUST(unlink("endless.gpulap") == 0);
    return listeners;
}

void listeners_admit_visitor(struct listeners *listeners) {
    const uint64_t visit = listeners->visit_count++;
    /* A round has as many visits as there are kinds. Each starts one kind later, so that each kind meets each scene. */
    listeners->visitor_kind = (uint32_t)((visit + visit / VISITOR_KINDS) % VISITOR_KINDS);
    if (listeners->visitor_kind == VISITING_STATS)
        listeners->visiting_stats = attach_stats(listeners, GPULAP_ALL_FRAMES, &listeners->visitor);
    else if (listeners->visitor_kind == VISITING_FLIGHT_RECORDER)
        listeners->visiting_recorder = attach_recorder(listeners, "visitor.pftrace");
    else
        listeners->visitor =
            attach_file(listeners, files[listeners->visitor_kind], (gpulap_file_options){.lossless = visit % 2});
}

void listeners_dismiss_visitor(struct listeners *listeners) {
    if (listeners->visitor_kind == VISITING_FLIGHT_RECORDER) {
        request_dump(listeners, listeners->visiting_recorder);
        MUST_SUCCEED(gpulap_remove_flight_recorder(listeners->visiting_recorder));
        return;
    }
    MUST_SUCCEED(gpulap_remove_sink(listeners->profiler, listeners->visitor));
    if (listeners->visitor_kind == VISITING_STATS)
        gpulap_destroy_stats(listeners->visiting_stats);
    else
        MUST(unlink(files[listeners->visitor_kind]) == 0);
}

void listeners_consult(struct listeners *listeners) {
    const gpulap_summary *summary = gpulap_summarise(listeners->stats);
    const gpulap_path *shadows = gpulap_find_path(summary, "shadows");
    MUST(shadows && shadows->time.last_ns > 0 && summary->untracked_scopes == 0);
    gpulap_free_summary(summary);

    request_dump(listeners, listeners->recorder);
    MUST_SUCCEED(gpulap_flush(listeners->profiler));
    MUST(listeners->dumps_written == listeners->dumps_requested);
}

void listeners_stop(struct listeners *listeners) {
    MUST_SUCCEED(gpulap_remove_flight_recorder(listeners->recorder));
    gpulap_destroy_stats(listeners->stats);
    free(listeners);
}
