// The Tracy sink: sends each frame's timed scopes to the Tracy client as GPU zones, after the fact.
#ifndef GPULAP_DISABLE
#include <gpulap/tracy.h>

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include <cstring>
#include <new>
#include <string>
#include <unordered_set>

namespace {

// Tracy ends the capture at 32,767 run-time source locations, the engine's own included.
constexpr size_t max_zone_locations = 16384;
constexpr uint32_t max_queue_contexts = 6;
constexpr int64_t tracy_sync_interval_ns = 100000000;

// The zones of one context must nest and come in time order. Work that overlaps goes to a further context.
struct zone_context {
    int64_t reached_ns; // its latest begin or end
    int64_t limit_ns;   // the end of its innermost open zone
    uint8_t id;
};

struct open_zone {
    zone_context *context;
    int64_t outer_limit_ns;
    uint16_t depth;
};

class tracy_sink {
public:
    void send(const gpulap_frame &frame) {
#ifdef TRACY_ON_DEMAND
        if (!___tracy_connected())
            return;
#endif
        synchronise_clocks();
        for (uint32_t i = 0; i < frame.scope_count; i++) {
            const gpulap_scope &scope = frame.scopes[i];
            end_zones_from(scope.depth);
            if (scope.status != GPULAP_STATUS_TIMED || scope.begin_ns < start_ns_) // Tracy may not have run then
                continue;
            if (zone_context *context = find_context(scope, frame.queues[scope.queue].name))
                begin_zone(*context, scope);
            else
                send_message_once(has_dropped_,
                                  "gpulap: some GPU scopes overlap too much to be shown, and are left out");
        }
        end_zones_from(0);
    }

private:
    struct queue_contexts {
        zone_context contexts[max_queue_contexts];
        uint32_t count;
    };

    static void send_message_once(bool &is_sent, const char *literal) {
        if (!is_sent)
            TracyMessageL(literal);
        is_sent = true;
    }

    // Tracy's clock and ours drift apart.
    void synchronise_clocks() {
        if (gpulap_now_ns() < next_sync_ns_)
            return;
        for (const queue_contexts &queue : queues_)
            for (uint32_t i = 0; i < queue.count; i++)
                ___tracy_emit_gpu_time_sync_serial({gpulap_now_ns(), queue.contexts[i].id});
        next_sync_ns_ = gpulap_now_ns() + tracy_sync_interval_ns;
    }

    static zone_context create_context(const char *queue_name, uint32_t index) {
        const uint8_t id = tracy::GetGpuCtxCounter()++; // which the engine's own contexts also draw from
        ___tracy_emit_gpu_new_context_serial({gpulap_now_ns(), 1.0f, id, 0, uint8_t(tracy::GpuContextType::Vulkan)});
        const std::string name = queue_name + (index ? " (" + std::to_string(index + 1) + ")" : "");
        ___tracy_emit_gpu_context_name_serial({id, name.c_str(), uint16_t(name.size())});
        return {INT64_MIN, INT64_MAX, id};
    }

    // The context of its nearest ancestor, if it fits there; else the first of its queue in which it does.
    zone_context *find_context(const gpulap_scope &scope, const char *queue_name) {
        queue_contexts &queue = queues_[scope.queue];
        const zone_context *parents = open_count_ ? open_[open_count_ - 1].context : nullptr;
        zone_context *found = nullptr;
        for (zone_context *context = queue.contexts; context != queue.contexts + queue.count; context++)
            if (scope.begin_ns >= context->reached_ns && scope.begin_ns + scope.duration_ns <= context->limit_ns &&
                (!found || context == parents))
                found = context;
        if (found || queue.count == max_queue_contexts)
            return found;
        queue.contexts[queue.count] = create_context(queue_name, queue.count);
        return &queue.contexts[queue.count++];
    }

    static uint64_t hash_text(uint64_t hash, const char *text) {
        do
            hash = (hash ^ uint8_t(*text)) * 0x100000001b3;
        while (*text++);
        return hash;
    }

    uint64_t allocate_location(const gpulap_scope &scope) {
        const gpulap_site &site = *scope.site;
        const char *name = scope.name;
        const uint64_t key = hash_text(hash_text(hash_text(site.line, site.file), site.category), name);
        if (locations_.size() < max_zone_locations) {
            locations_.insert(key);
        } else if (!locations_.count(key)) {
            send_message_once(has_renamed_,
                              "gpulap: Tracy has room for no more names, so new GPU scopes are called (other)");
            return ___tracy_alloc_srcloc_name(0, "", 0, "", 0, "(other)", std::strlen("(other)"), 0);
        }
        return ___tracy_alloc_srcloc_name(site.line, site.file, std::strlen(site.file), site.category,
                                          std::strlen(site.category), name, std::strlen(name), 0);
    }

    // Each time follows its begin or end at once, so one query id serves them all.
    static void send_time(zone_context &context, int64_t time_ns) {
        ___tracy_emit_gpu_time_serial({time_ns, 0, context.id});
        context.reached_ns = time_ns;
    }

    void begin_zone(zone_context &context, const gpulap_scope &scope) {
        ___tracy_emit_gpu_zone_begin_alloc_serial({allocate_location(scope), 0, context.id});
        send_time(context, scope.begin_ns);
        open_[open_count_++] = {&context, context.limit_ns, scope.depth};
        context.limit_ns = scope.begin_ns + scope.duration_ns;
    }

    void end_zones_from(uint16_t depth) {
        while (open_count_ && open_[open_count_ - 1].depth >= depth) {
            const open_zone &zone = open_[--open_count_];
            ___tracy_emit_gpu_zone_end_serial({0, zone.context->id});
            send_time(*zone.context, zone.context->limit_ns);
            zone.context->limit_ns = zone.outer_limit_ns;
        }
    }

    const int64_t start_ns_ = gpulap_now_ns();
    int64_t next_sync_ns_ = 0;
    queue_contexts queues_[GPULAP_MAX_QUEUES] = {};
    open_zone open_[GPULAP_MAX_DEPTH] = {};
    uint32_t open_count_ = 0;
    std::unordered_set<uint64_t> locations_;
    bool has_dropped_ = false;
    bool has_renamed_ = false;
};

void send_diagnostics(void *, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_DIAGNOSTIC) {
            const std::string message = std::string("gpulap: ") + event->name;
            TracyMessage(message.c_str(), message.size());
        }
    }
}

} // namespace
#endif

gpulap_result gpulap_add_tracy_sink(gpulap_profiler *profiler, gpulap_sink_id *id) {
    if (id)
        *id = 0;
#ifdef TRACY_ENABLE
    gpulap_sink sink = {};
    sink.user = new (std::nothrow) tracy_sink;
    sink.frame = [](void *user, const gpulap_frame *frame) { static_cast<tracy_sink *>(user)->send(*frame); };
    sink.events = send_diagnostics;
    sink.close = [](void *user) {
        delete static_cast<tracy_sink *>(user);
        return GPULAP_OK;
    };
    return sink.user ? gpulap_add_sink(profiler, &sink, id) : GPULAP_ERROR_OUT_OF_MEMORY;
#else
    (void)profiler;
    return GPULAP_OK;
#endif
}
#endif
