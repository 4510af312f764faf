/* Hands a profiler's sinks a frame that a C++ test made. */
#include "deliver.h"

#include "model/profiler.h"

void deliver_scopes(gpulap_profiler *profiler, const gpulap_scope *scopes, size_t count) {
    static const gpulap_queue_activity queues[] = {{.name = "graphics"}, {.name = "compute"}};
    static gpulap_frame_id id;
    int64_t begin_ns = INT64_MAX, end_ns = 0;
    for (const gpulap_scope *scope = scopes; scope != scopes + count; scope++) {
        if (scope->status == GPULAP_STATUS_TIMED) {
            begin_ns = GPULAP_MIN(begin_ns, scope->begin_ns);
            end_ns = GPULAP_MAX(end_ns, scope->begin_ns + scope->duration_ns);
        }
    }
    const gpulap_frame frame = {.id = ++id,
                                .scopes = scopes,
                                .scope_count = (uint32_t)count,
                                .queues = queues,
                                .queue_count = GPULAP_COUNT_OF(queues),
                                .begin_ns = end_ns ? begin_ns : GPULAP_UNKNOWN,
                                .duration_ns = end_ns ? end_ns - begin_ns : GPULAP_UNKNOWN};
    gpulap_emit_frame(profiler, &frame);
}

gpulap_scope timed_scope(uint16_t depth, const char *name, int64_t begin_ns, int64_t end_ns, uint8_t queue) {
    gpulap_scope scope = untimed_scope(depth, name, GPULAP_STATUS_TIMED);
    scope.begin_ns = begin_ns;
    scope.duration_ns = end_ns - begin_ns;
    scope.queue = queue;
    return scope;
}

gpulap_scope untimed_scope(uint16_t depth, const char *name, gpulap_status status) {
    return (gpulap_scope){.name = name,
                          .site = &gpulap_no_site,
                          .begin_ns = GPULAP_UNKNOWN,
                          .duration_ns = GPULAP_UNKNOWN,
                          .self_ns = GPULAP_UNKNOWN,
                          .depth = depth,
                          .status = (uint8_t)status};
}
