/* Turns the threads' records into events for the sinks. */
#include "cpu/drain.h"

#include "base/text.h"
#include "model/profiler.h"
#include "os/process.h"

#include <inttypes.h>

#define DRAINS_PER_SECOND 4 /* at the least, while events come */
#define EXIT_CHECK_INTERVAL_NS 250000000

static GPULAP_INLINE gpulap_event *add_cpu_event(struct cpu_drain *drain, const struct cpu_thread *thread,
                                                 gpulap_event_kind kind, const gpulap_site *site, const char *name) {
    gpulap_event *event = gpulap_gather_event(drain->source.sinks, &drain->gathered);
    *event = (gpulap_event){.time_ns = thread->latest_ns,
                            .name = name,
                            .site = site,
                            .thread_id = thread->id,
                            .depth = (uint16_t)thread->open_count,
                            .kind = (uint8_t)kind};
    return event;
}

static GPULAP_INLINE void drain_cpu_begin(struct cpu_drain *drain, struct cpu_thread *thread, const gpulap_site *site,
                                          const char *name) {
    add_cpu_event(drain, thread, GPULAP_EVENT_BEGIN, site, name);
    thread->open[thread->open_count++] = (struct open_cpu_scope){thread->latest_ns, site, name, NULL};
}

static void drain_cpu_end(struct cpu_drain *drain, struct cpu_thread *thread) {
    const struct open_cpu_scope *scope = &thread->open[--thread->open_count];
    gpulap_event *event = add_cpu_event(drain, thread, GPULAP_EVENT_END, scope->site, scope->name);
    event->as.value = thread->latest_ns - scope->begin_ns;
    if (GPULAP_UNLIKELY(scope->own_site)) {
        gpulap_deliver_gathered(drain->source.sinks, &drain->gathered);
        gpulap_free(drain->host, scope->own_site);
    }
}

/* A thread's time never runs backwards, though the scale moves a little between drains. */
static GPULAP_INLINE void advance_thread_time(struct cpu_thread *thread, int64_t time_ns) {
    thread->latest_ns = GPULAP_MAX(thread->latest_ns, time_ns);
}

static void drain_long_record(struct cpu_drain *drain, struct cpu_thread *thread, const struct long_record *record) {
    const char *name = record->has_name ? record->name : record->site->name;
    if (record->kind == GPULAP_EVENT_END) {
        advance_thread_time(thread, record->past.begin_ns);
        drain_cpu_begin(drain, thread, record->site, name);
        advance_thread_time(thread, record->past.end_ns);
        drain_cpu_end(drain, thread);
        return;
    }
    advance_thread_time(thread, gpulap_cycles_to_ns(&drain->scale, record->cycles));
    if (record->kind == GPULAP_EVENT_BEGIN) {
        drain_cpu_begin(drain, thread, record->site, name);
        return;
    }
    gpulap_event *event = add_cpu_event(drain, thread, record->kind, record->site, name);
    event->as.number = record->number;
    event->unit = record->unit;
    if (record->kind == GPULAP_EVENT_THREAD_NAME) {
        gpulap_free(drain->host, thread->name);
        thread->name = gpulap_text_copy_name(drain->host, name);
    }
}

static void drain_cpu_records(struct cpu_drain *drain, struct cpu_thread *thread, const uint64_t *end) {
    const struct cycle_scale scale = drain->scale;
    for (const uint64_t *at = thread->buffer.tail; at != end;) {
        if (at[1] == GPULAP_TAG_LONG) {
            const struct long_record *record = (const struct long_record *)at;
            drain_long_record(drain, thread, record);
            at += record->word_count;
            continue;
        }
        advance_thread_time(thread, gpulap_cycles_to_ns(&scale, at[0]));
        const gpulap_site *site = (const gpulap_site *)(uintptr_t)at[1];
        if (at[1] == GPULAP_TAG_END)
            drain_cpu_end(drain, thread);
        else
            drain_cpu_begin(drain, thread, site, site->name);
        at += GPULAP_RECORD_WORDS;
    }
    thread->buffer.tail = end;
}

static void copy_open_scope(struct cpu_drain *drain, struct open_cpu_scope *scope) {
    const size_t name_bytes = strlen(scope->name) + 1;
    gpulap_site *site = scope->own_site =
        gpulap_allocate(drain->host, sizeof *site + gpulap_site_text_bytes(scope->site) + name_bytes);
    if (!site) {
        *scope = (struct open_cpu_scope){.begin_ns = scope->begin_ns, .site = &gpulap_no_site, .name = ""};
        return;
    }
    scope->name = memcpy(gpulap_site_copy(site, scope->site, (char *)(site + 1)), scope->name, name_bytes);
    scope->site = site;
}

/* Nothing may point into a chunk once its writer has it back. */
static void leave_read_chunk(struct cpu_drain *drain, struct cpu_thread *thread) {
    gpulap_deliver_gathered(drain->source.sinks, &drain->gathered);
    for (uint32_t depth = 0; depth < thread->open_count; depth++)
        if (gpulap_event_chunk_holds(thread->buffer.read_chunk, thread->open[depth].name))
            copy_open_scope(drain, &thread->open[depth]);
    gpulap_event_buffer_release_chunk(&thread->buffer);
}

static void report_lost_cpu_events(struct cpu_drain *drain, uint32_t thread_id, int64_t time_ns, uint64_t count,
                                   const char *why) {
    const gpulap_event event = {.time_ns = time_ns,
                                .name = why,
                                .site = &gpulap_no_site,
                                .as.value = (int64_t)count,
                                .thread_id = thread_id,
                                .kind = GPULAP_EVENT_EVENTS_LOST};
    gpulap_deliver_gathered(drain->source.sinks, &drain->gathered);
    gpulap_deliver_events(drain->source.sinks, &event, 1);
    gpulap_log_warning(drain->host, GPULAP_ERROR_BUFFER_FULL, "%" PRIu64 " CPU events were lost: %s", count, why);
}

static void drain_cpu_thread(struct cpu_drain *drain, struct cpu_thread *thread) {
    while (!gpulap_event_chunk_holds(thread->buffer.read_chunk, thread->drain_until)) {
        drain_cpu_records(drain, thread, thread->buffer.read_chunk->end);
        leave_read_chunk(drain, thread);
    }
    drain_cpu_records(drain, thread, thread->drain_until);
    thread->drain_until = NULL;
    if (atomic_load_explicit(&thread->lost_events, memory_order_relaxed))
        report_lost_cpu_events(drain, thread->id, thread->latest_ns, atomic_exchange(&thread->lost_events, 0),
                               "a thread's buffer was full, or its scopes too deep");
}

static void drain_cpu_slot(struct cpu_drain *drain, struct cpu_thread_slot *slot);

/* Finishes earlier threads that had this id: the system reuses one only after its thread has exited. */
static void drain_predecessors(struct cpu_drain *drain, const struct cpu_thread *thread) {
    for (uint32_t i = 0, count = atomic_load(&drain->threads->slot_count); i < count; i++) {
        struct cpu_thread *other = atomic_load(&drain->threads->slots[i].thread);
        if (other && other->id == thread->id && other->serial < thread->serial) {
            other->has_exited = true;
            other->drain_until = atomic_load_explicit(&other->buffer.head, memory_order_acquire);
            drain_cpu_slot(drain, &drain->threads->slots[i]);
        }
    }
}

static void drain_cpu_slot(struct cpu_drain *drain, struct cpu_thread_slot *slot) {
    struct cpu_thread *thread = atomic_load(&slot->thread);
    if (!thread || !thread->drain_until)
        return;
    if (!thread->has_been_drained)
        drain_predecessors(drain, thread);
    thread->has_been_drained = true;
    drain_cpu_thread(drain, thread);
    if (thread->has_exited) {
        add_cpu_event(drain, thread, GPULAP_EVENT_THREAD_EXIT, &gpulap_no_site, "");
        gpulap_deliver_gathered(drain->source.sinks, &drain->gathered);
        gpulap_cpu_remove_thread(drain->host, drain->threads, slot);
    }
}

static void drain_cpu_threads(struct source *source) {
    struct cpu_drain *drain = (struct cpu_drain *)source;
    const uint32_t slot_count = atomic_load(&drain->threads->slot_count);
    const bool checks_exits = drain->scale.now.time_ns >= drain->next_exit_check_ns ||
                              atomic_load(&drain->threads->count) >= atomic_load(&drain->exit_check_count);

    /* Checking for exit, then reading each head, then moving the scale leaves no record of an exited thread behind,
     * and none that is later than the scale. */
    for (uint32_t i = 0; i < slot_count; i++) {
        struct cpu_thread *thread = atomic_load(&drain->threads->slots[i].thread);
        if (thread) {
            thread->has_exited = checks_exits && gpulap_thread_has_exited(&thread->watch);
            thread->drain_until = atomic_load_explicit(&thread->buffer.head, memory_order_acquire);
        }
    }
    gpulap_cycles_update_scale(&drain->scale, &drain->cycles);
    atomic_store_explicit(&drain->due_cycles, drain->scale.now.cycles + drain->cycles.per_second / DRAINS_PER_SECOND,
                          memory_order_relaxed);
    for (uint32_t i = 0; i < slot_count; i++)
        drain_cpu_slot(drain, &drain->threads->slots[i]);
    gpulap_deliver_gathered(drain->source.sinks, &drain->gathered);

    const uint64_t unbuffered = atomic_load(&drain->threads->unbuffered_events);
    if (unbuffered != drain->unbuffered_reported)
        report_lost_cpu_events(drain, gpulap_thread_id(), gpulap_now_ns(), unbuffered - drain->unbuffered_reported,
                               "too many threads, or no memory for a thread's buffer");
    drain->unbuffered_reported = unbuffered;
    if (checks_exits) {
        const uint32_t count = atomic_load(&drain->threads->count);
        atomic_store(&drain->exit_check_count, count + GPULAP_MIN(count + 8, (GPULAP_MAX_THREADS - count) / 2 + 1));
        drain->next_exit_check_ns = drain->scale.now.time_ns + EXIT_CHECK_INTERVAL_NS;
    }
}

static void copy_cpu_sites(struct source *source) {
    struct cpu_drain *drain = (struct cpu_drain *)source;
    for (uint32_t i = 0; i < atomic_load(&drain->threads->slot_count); i++) {
        struct cpu_thread *thread = atomic_load(&drain->threads->slots[i].thread);
        for (uint32_t depth = 0; thread && depth < thread->open_count; depth++)
            if (!thread->open[depth].own_site)
                copy_open_scope(drain, &thread->open[depth]);
    }
}

/* The name of each thread, and the beginnings of its open scopes, so that the sink never sees an end alone. */
static void replay_cpu_state(struct source *source, const gpulap_sink *sink) {
    struct cpu_drain *drain = (struct cpu_drain *)source;
    for (uint32_t i = 0; sink->events && i < atomic_load(&drain->threads->slot_count); i++) {
        const struct cpu_thread *thread = atomic_load(&drain->threads->slots[i].thread);
        if (!thread)
            continue;
        gpulap_event event = {.time_ns = thread->open_count ? thread->open[0].begin_ns : thread->latest_ns,
                              .name = thread->name,
                              .site = &gpulap_no_site,
                              .thread_id = thread->id,
                              .kind = GPULAP_EVENT_THREAD_NAME};
        if (thread->name)
            sink->events(sink->user, &event, 1);
        for (event.kind = GPULAP_EVENT_BEGIN; event.depth < thread->open_count; event.depth++) {
            const struct open_cpu_scope *scope = &thread->open[event.depth];
            event.time_ns = scope->begin_ns;
            event.name = scope->name;
            event.site = scope->site;
            sink->events(sink->user, &event, 1);
        }
    }
}

void gpulap_cpu_drain_init(struct cpu_drain *drain, struct host *host, struct cpu_threads *threads) {
    drain->source =
        (struct source){.drain = drain_cpu_threads, .replay_state = replay_cpu_state, .copy_sites = copy_cpu_sites};
    drain->host = host;
    drain->threads = threads;
    drain->cycles = gpulap_cycles_choose_counter();
    gpulap_cycles_start_scale(&drain->scale, &drain->cycles);
    drain_cpu_threads(&drain->source); /* which finds no threads, and sets when the next drain is due */
}
