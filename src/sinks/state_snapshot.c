/* Which events a state snapshot keeps, and how it replays them. */
#include "sinks/state_snapshot.h"

#include "model/tag.h"

/* A program can make up counters, threads and open scopes without end. Past this many of a kind, new ones are not
 * carried over. */
#define SNAPSHOT_MAX_OF_A_KIND 16384
#define SNAPSHOT_MAX_PIPELINE_FACTS (16 * SNAPSHOT_MAX_OF_A_KIND) /* each pipeline has several */

/* Frames that come after a snapshot may have ended before a tag's latest changes, so this many of each are kept. */
#define SNAPSHOT_TAG_CHANGES 32

/* What a kept event is about, other than a counter or memory. */
enum snapshot_subject {
    SUBJECT_THREAD,
    SUBJECT_THREAD_EXIT,
    SUBJECT_OPEN_SCOPE,
    SUBJECT_DIAGNOSTIC,
    SUBJECT_TAG,
    SUBJECT_PIPELINE
};

static uint64_t subject_key(enum snapshot_subject subject, uint64_t number) {
    const uint64_t words[] = {subject, number};
    return gpulap_hash_bytes(0, words, sizeof words);
}

static void keep_latest(struct host *host, struct state_snapshot *snapshot, uint64_t key, const gpulap_event *event,
                        size_t *count) {
    const bool is_new = !gpulap_event_list_find(&snapshot->others, key);
    if (is_new &&
        *count == (event->kind == GPULAP_EVENT_PIPELINE ? SNAPSHOT_MAX_PIPELINE_FACTS : SNAPSHOT_MAX_OF_A_KIND))
        return;
    *count += is_new;
    gpulap_event_list_put(host, &snapshot->others, key, event);
}

static void keep_tag_change(struct host *host, struct state_snapshot *snapshot, const gpulap_event *event) {
    const uint64_t hash = gpulap_tag_hash(event->name);
    struct map_entry *changes = gpulap_map_find(&snapshot->tag_changes, hash);
    if (!changes && snapshot->tag_changes.count < SNAPSHOT_MAX_OF_A_KIND)
        changes = gpulap_map_insert(host, &snapshot->tag_changes, hash);
    if (changes)
        gpulap_event_list_put(host, &snapshot->others,
                              subject_key(SUBJECT_TAG, hash + changes->number++ % SNAPSHOT_TAG_CHANGES), event);
}

void gpulap_snapshot_add(struct host *host, struct state_snapshot *snapshot, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_MEMORY) {
            gpulap_allocations_apply(host, &snapshot->allocations, event);
            snapshot->last_memory_ns = event->time_ns;
        } else if (event->kind == GPULAP_EVENT_COUNTER) {
            keep_latest(host, snapshot, gpulap_hash_bytes(0, event->name, strlen(event->name)), event,
                        &snapshot->counter_count);
        } else if (event->kind == GPULAP_EVENT_THREAD_NAME) {
            keep_latest(host, snapshot, subject_key(SUBJECT_THREAD, event->thread_id), event, &snapshot->thread_count);
        } else if (event->kind == GPULAP_EVENT_THREAD_EXIT) {
            snapshot->thread_count -=
                gpulap_event_list_remove(host, &snapshot->others, subject_key(SUBJECT_THREAD, event->thread_id));
            keep_latest(host, snapshot, subject_key(SUBJECT_THREAD_EXIT, event->thread_id), event,
                        &snapshot->exit_count);
        } else if (event->kind == GPULAP_EVENT_DIAGNOSTIC) {
            const uint64_t message = gpulap_hash_bytes(0, event->name, strlen(event->name));
            keep_latest(host, snapshot, subject_key(SUBJECT_DIAGNOSTIC, message), event, &snapshot->diagnostic_count);
        } else if (event->kind == GPULAP_EVENT_TAG) {
            keep_tag_change(host, snapshot, event);
        } else if (event->kind == GPULAP_EVENT_PIPELINE) {
            uint64_t fact = gpulap_hash_bytes(0, event->name, strlen(event->name));
            fact = gpulap_hash_bytes(fact, event->site->category, strlen(event->site->category));
            fact = gpulap_hash_bytes(fact, event->site->file, strlen(event->site->file));
            keep_latest(host, snapshot, subject_key(SUBJECT_PIPELINE, fact), event, &snapshot->pipeline_fact_count);
        }
    }
}

/* Most scopes end in the same call of the sink as they begin in, and so need not be copied. */
static bool ends_in_this_call(const gpulap_event *begin, const gpulap_event *end) {
    for (const gpulap_event *event = begin + 1; event != end && event->thread_id == begin->thread_id; event++)
        if (event->kind == GPULAP_EVENT_END && event->depth <= begin->depth)
            return true;
    return false;
}

static uint64_t open_scope_key(uint32_t thread_id, uint16_t depth) {
    return subject_key(SUBJECT_OPEN_SCOPE, (uint64_t)thread_id << 16 | depth);
}

void gpulap_snapshot_add_past(struct host *host, struct state_snapshot *snapshot, const gpulap_event *events,
                              size_t count) {
    gpulap_snapshot_add(host, snapshot, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_BEGIN && !ends_in_this_call(event, events + count)) {
            keep_latest(host, snapshot, open_scope_key(event->thread_id, event->depth), event, &snapshot->scope_count);
        } else if (event->kind == GPULAP_EVENT_END) {
            snapshot->scope_count -=
                gpulap_event_list_remove(host, &snapshot->others, open_scope_key(event->thread_id, event->depth));
        } else if (event->kind == GPULAP_EVENT_THREAD_EXIT) {
            snapshot->exit_count -=
                gpulap_event_list_remove(host, &snapshot->others, subject_key(SUBJECT_THREAD_EXIT, event->thread_id));
            for (uint16_t depth = 0; depth < event->depth; depth++)
                snapshot->scope_count -=
                    gpulap_event_list_remove(host, &snapshot->others, open_scope_key(event->thread_id, depth));
        }
    }
}

static void replay_kept(const struct event_list *list, bool counters, int64_t time_ns, const gpulap_sink *sink) {
    gpulap_event events[128];
    size_t count = 0;
    for (const struct listed_event *listed = list->first; listed; listed = listed->next) {
        if ((listed->event.kind == GPULAP_EVENT_COUNTER) == counters) {
            events[count] = listed->event;
            events[count++].time_ns = GPULAP_MAX(listed->event.time_ns, time_ns);
        }
        if (count == GPULAP_COUNT_OF(events) || (count && !listed->next)) {
            sink->events(sink->user, events, count);
            count = 0;
        }
    }
}

void gpulap_snapshot_replay(const struct state_snapshot *snapshot, int64_t time_ns, const gpulap_sink *sink) {
    replay_kept(&snapshot->allocations.events, false, time_ns, sink);
    replay_kept(&snapshot->others, false, time_ns, sink);
    replay_kept(&snapshot->others, true, time_ns, sink);
}

void gpulap_snapshot_free(struct host *host, struct state_snapshot *snapshot) {
    gpulap_allocations_free(host, &snapshot->allocations);
    gpulap_event_list_free(host, &snapshot->others);
    gpulap_map_free(host, &snapshot->tag_changes);
    *snapshot = (struct state_snapshot){0};
}
