/* Passes logged messages on to the sinks. */
#include "model/diagnostics.h"

static gpulap_event diagnostic_event(const struct kept_message *kept, gpulap_site *site) {
    *site = (gpulap_site){.name = kept->text, .category = gpulap_result_name(kept->code), .file = ""};
    return (gpulap_event){.time_ns = gpulap_now_ns(),
                          .name = kept->text,
                          .site = site,
                          .as.value = (int64_t)kept->delivered_count,
                          .kind = GPULAP_EVENT_DIAGNOSTIC};
}

void gpulap_deliver_diagnostics(const struct sink_list *sinks, struct messages *messages, bool is_final) {
    if (!is_final && !atomic_load_explicit(&messages->has_changed, memory_order_relaxed))
        return;
    atomic_store(&messages->has_changed, false);
    for (size_t i = 0; i < GPULAP_MAX_MESSAGES; i++) {
        struct kept_message *kept = atomic_load(&messages->entries[i].kept);
        const uint64_t count = atomic_load(&messages->entries[i].count);
        if (!kept || count == kept->delivered_count || (!is_final && count < 2 * kept->delivered_count))
            continue;
        kept->delivered_count = count;
        gpulap_site site;
        const gpulap_event event = diagnostic_event(kept, &site);
        gpulap_deliver_events(sinks, &event, 1);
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
