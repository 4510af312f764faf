/* The public call that sets a tag, and the source that gives late sinks the tags in force. */
#include "core/gpu.h"
#include "model/tag.h"

#include <string.h>

struct tag_source {
    struct source source;
    struct event_list latest; /* of each key; under the delivery lock */
};

static void replay_tags(struct source *source, const gpulap_sink *sink) {
    const struct event_list *latest = &((struct tag_source *)source)->latest;
    for (const struct listed_event *listed = latest->first; listed && sink->events; listed = listed->next)
        sink->events(sink->user, &listed->event, 1);
}

static void close_tags(struct source *source) {
    struct host *host = source->router->host;
    gpulap_event_list_free(host, &((struct tag_source *)source)->latest);
    gpulap_free(host, source);
}

/* Threads that race to make it agree on one. Null if memory ran out. */
static struct tag_source *tag_source_of(gpulap_profiler *profiler) {
    struct source *attached = atomic_load(&profiler->tags);
    struct tag_source *made = attached ? NULL : gpulap_allocate_zeroed(&profiler->host, sizeof *made);
    if (made) {
        made->source = (struct source){.replay_state = replay_tags, .close = close_tags};
        attached = gpulap_router_add_unique_source(&profiler->router, &made->source);
        if (attached != &made->source)
            gpulap_free(&profiler->host, made);
        atomic_store(&profiler->tags, attached);
    }
    return (struct tag_source *)attached;
}

struct tag_change {
    gpulap_profiler *profiler;
    struct tag_source *tags;
    struct tag tag;
    gpulap_result result;
};

/* The frame is picked under the delivery lock, so a sink always gets a tag before the mark and the scopes of any frame
 * that has it. */
static void change_tag(void *argument) {
    struct tag_change *change = argument;
    struct event_list *latest = &change->tags->latest;
    const uint64_t hash = gpulap_tag_hash(change->tag.key);
    const gpulap_event *before = gpulap_event_list_find(latest, hash);
    if (strcmp(before ? before->site->category : "", change->tag.value) == 0)
        return;
    if (!before && latest->by_key.count == GPULAP_MAX_TAGS) {
        change->result = GPULAP_ERROR_INVALID_ARGUMENT;
        return;
    }
    struct router *router = change->tags->source.router;
    const struct gpu *gpu = gpulap_gpu_of(change->profiler);
    const gpulap_frame_id begun = gpu ? atomic_load(&gpu->ring.frame_ids.last) : 0;
    gpulap_site site;
    const gpulap_event event =
        gpulap_tag_event(&change->tag, GPULAP_MAX(begun, router->newest_ended_id + 1), gpulap_now_ns(), &site);
    gpulap_event_list_put(router->host, latest, hash, &event);
    change->result = gpulap_event_list_find(latest, hash) ? GPULAP_OK : GPULAP_ERROR_OUT_OF_MEMORY;
    gpulap_deliver_events(change->tags->source.sinks, &event, 1);
}

gpulap_result gpulap_set_tag(gpulap_profiler *profiler, const char *key, const char *value) {
    if (!profiler)
        return GPULAP_OK;
    struct host *host = &profiler->host;
    struct tag_change change = {.profiler = profiler};
    const char *expected = gpulap_tag_make(&change.tag, key ? key : "", value ? value : "");
    if (expected) {
        gpulap_log_misuse(host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_set_tag takes %s, not \"%.64s\"", expected,
                          change.tag.key);
        return GPULAP_ERROR_INVALID_ARGUMENT;
    }
    if (change.tag.is_cut)
        gpulap_log_misuse(host, GPULAP_ERROR_NAME_LIMIT, "the value of the tag \"%.64s\" is cut to %d bytes",
                          change.tag.key, GPULAP_MAX_NAME_BYTES);
    if (!(change.tags = tag_source_of(profiler)))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    gpulap_router_run(&profiler->router, change_tag, &change);
    if (change.result == GPULAP_ERROR_INVALID_ARGUMENT)
        gpulap_log_misuse(host, change.result, "a tag is not set: a profiler takes %d different keys", GPULAP_MAX_TAGS);
    return change.result;
}
