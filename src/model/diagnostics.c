/* Passes logged messages on to the sinks. */
#include "model/diagnostics.h"

#include "model/profiler.h"

static gpulap_event diagnostic_event(const struct kept_message *kept, gpulap_site *site) {
    *site = (gpulap_site){.name = kept->text, .category = gpulap_result_name(kept->code), .file = ""};
    return (gpulap_event){.time_ns = gpulap_now_ns(),
                          .name = kept->text,
                          .site = site,
                          .as.value = (int64_t)kept->delivered_count,
                          .kind = GPULAP_EVENT_DIAGNOSTIC};
}

void gpulap_deliver_diagnostics(gpulap_profiler *profiler, struct messages *messages, bool exactly) {
    if (!exactly && !atomic_load_explicit(&messages->has_news, memory_order_relaxed))
        return;
    atomic_store(&messages->has_news, false);
    for (size_t i = 0; i < GPULAP_MAX_MESSAGES; i++) {
        struct kept_message *kept = atomic_load(&messages->entries[i].kept);
        const uint64_t count = atomic_load(&messages->entries[i].count);
        if (!kept || count == kept->delivered_count || (!exactly && count < 2 * kept->delivered_count))
            continue;
        kept->delivered_count = count;
        gpulap_site site;
        const gpulap_event event = diagnostic_event(kept, &site);
        gpulap_profiler_deliver_events(profiler, &event, 1);
    }
}

void gpulap_replay_diagnostics(struct messages *messages, const gpulap_sink *sink) {
    for (size_t i = 0; sink->events && i < GPULAP_MAX_MESSAGES; i++) {
        const struct kept_message *kept = atomic_load(&messages->entries[i].kept);
        if (!kept || !kept->delivered_count)
            continue;
        gpulap_site site;
        const gpulap_event event = diagnostic_event(kept, &site);
        sink->events(sink->user, &event, 1);
    }
}

static gpulap_profiler *profiler_of_diagnostics(struct source *source) {
    return (gpulap_profiler *)((char *)source - offsetof(gpulap_profiler, diagnostics));
}

static void drain_diagnostics(struct source *source) {
    gpulap_profiler *profiler = profiler_of_diagnostics(source);
    gpulap_deliver_diagnostics(profiler, &profiler->host.messages, false);
}

static void greet_with_diagnostics(struct source *source, const gpulap_sink *sink) {
    gpulap_replay_diagnostics(&profiler_of_diagnostics(source)->host.messages, sink);
}

static void close_diagnostics(struct source *source) {
    gpulap_profiler *profiler = profiler_of_diagnostics(source);
    gpulap_lock(&profiler->delivery);
    gpulap_deliver_diagnostics(profiler, &profiler->host.messages, true);
    gpulap_unlock(&profiler->delivery);
}

/* As the first source it is closed last, and so passes on what the others log as they close. */
void gpulap_add_diagnostics_source(gpulap_profiler *profiler) {
    profiler->host.messages.keeps_copies = true;
    profiler->diagnostics =
        (struct source){.drain = drain_diagnostics, .greet = greet_with_diagnostics, .close = close_diagnostics};
    gpulap_profiler_add_source(profiler, &profiler->diagnostics);
}
