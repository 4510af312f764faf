/* Recording CPU events: what runs on the engine's own threads. */
#include "cpu/cpu.h"

#include "base/text.h"
#include "os/process.h"

#define NO_TOKEN_YET 1 /* which no slot has, used or free */

/* The token is unique to this thread, even if its id is reused. The slot is where it last was, in any profiler. */
static GPULAP_THREAD_LOCAL struct {
    uint64_t token;
    uint32_t slot;
} this_cpu_thread = {NO_TOKEN_YET, 0};

static GPULAP_INLINE struct cpu_thread *guess_own_thread(struct cpu *cpu) {
    struct cpu_thread_slot *slot = &cpu->threads.slots[this_cpu_thread.slot];
    if (GPULAP_UNLIKELY(atomic_load_explicit(&slot->owner, memory_order_relaxed) != this_cpu_thread.token))
        return NULL;
    return atomic_load_explicit(&slot->thread, memory_order_relaxed);
}

static struct cpu_thread *find_own_thread(struct cpu *cpu) {
    struct cpu_thread *thread = guess_own_thread(cpu);
    for (uint32_t slot = 0; !thread && slot < atomic_load(&cpu->threads.slot_count); slot++) {
        this_cpu_thread.slot = slot;
        thread = guess_own_thread(cpu);
    }
    return thread;
}

static struct cpu_thread *find_or_add_own_thread(struct cpu *cpu, const gpulap_interval *past) {
    struct cpu_thread *thread = find_own_thread(cpu);
    if (thread)
        return thread;
    if (this_cpu_thread.token == NO_TOKEN_YET)
        this_cpu_thread.token = (uint64_t)gpulap_thread_id() << 32 | (uint32_t)(gpulap_now_ns() >> 10);
    if (atomic_load(&cpu->threads.count) >= atomic_load(&cpu->drain.exit_check_count) ||
        gpulap_cycles_read(&cpu->drain.cycles) > atomic_load(&cpu->drain.due_cycles))
        gpulap_router_try_drain(cpu->drain.source.router); /* which frees the slots of threads that have exited */
    const int64_t since_ns = past ? past->begin_ns : gpulap_now_ns();
    this_cpu_thread.slot =
        gpulap_cpu_add_thread(cpu->drain.host, &cpu->threads, this_cpu_thread.token, since_ns) % GPULAP_MAX_THREADS;
    return guess_own_thread(cpu);
}

static GPULAP_INLINE uint64_t *head_of_thread(struct cpu_thread *thread) {
    return atomic_load_explicit(&thread->buffer.head, memory_order_relaxed);
}

/* Each call touches its thread for the last time here, even if it wrote nothing: that orders it before the drain that
 * frees the thread. */
static GPULAP_INLINE void publish_records(struct cpu_thread *thread, uint64_t *head) {
    atomic_store_explicit(&thread->buffer.head, head, memory_order_release);
}

/* A program without frames, or in a long one, still gets its events out. */
static GPULAP_INLINE void drain_if_overdue(struct cpu *cpu, uint64_t cycles) {
    if (GPULAP_UNLIKELY(cycles > atomic_load_explicit(&cpu->drain.due_cycles, memory_order_relaxed)))
        gpulap_router_try_drain(cpu->drain.source.router);
}

static GPULAP_INLINE bool is_cpu_site_filtered(const struct cpu *cpu, const gpulap_site *site) {
    return !gpulap_category_filter_is_empty(&cpu->filter) && !(site->flags & GPULAP_SITE_PINNED) &&
           gpulap_category_filter_is_off(&cpu->filter, site->category);
}

static bool make_room_for_record(struct cpu *cpu, struct cpu_thread *thread, size_t word_count) {
    if (thread->buffer.limit - head_of_thread(thread) >= (ptrdiff_t)word_count)
        return true;
    if (atomic_load(&thread->buffer.full_chunks) >= GPULAP_MAX_EVENT_CHUNKS / 2)
        gpulap_router_try_drain(cpu->drain.source.router);
    return gpulap_event_buffer_extend(cpu->drain.host, &thread->buffer);
}

static bool is_scope_event(const gpulap_event *event) {
    return event->kind == GPULAP_EVENT_BEGIN || event->kind == GPULAP_EVENT_END;
}

static bool admit_cpu_event(struct cpu *cpu, struct cpu_thread *thread, const gpulap_event *event, size_t word_count) {
    const bool is_scope = is_scope_event(event);
    if (event->kind != GPULAP_EVENT_THREAD_NAME && is_cpu_site_filtered(cpu, event->site))
        return false;
    if (is_scope && thread->depth == GPULAP_MAX_DEPTH)
        gpulap_log_misuse(cpu->drain.host, GPULAP_ERROR_DEPTH_LIMIT,
                          "the CPU scope \"%s\" is nested more than %d deep; is an end missing?",
                          event->name ? event->name : event->site->name, GPULAP_MAX_DEPTH);
    else if (make_room_for_record(cpu, thread, word_count))
        return true;
    atomic_fetch_add_explicit(&thread->lost_events, is_scope ? 2 : 1, memory_order_relaxed);
    return false;
}

/* Its name and its site may be null. An end stands for a whole scope, and only that has a `past`. */
static void record_cpu_event(gpulap_profiler *profiler, gpulap_event *event, const gpulap_interval *past) {
    struct cpu *cpu = gpulap_cpu_of(profiler);
    if (!cpu)
        return;
    const bool opens = event->kind == GPULAP_EVENT_BEGIN;
    struct cpu_thread *thread = find_or_add_own_thread(cpu, past);
    if (!thread) {
        atomic_fetch_add(&cpu->threads.unbuffered_events, is_scope_event(event) ? 2 : 1);
        return;
    }
    event->site = event->site ? event->site : &gpulap_no_site;
    const size_t length = event->name ? gpulap_text_name_length(&profiler->host, event->name) : 0;
    const size_t word_count = (offsetof(struct long_record, name) + length) / sizeof(uint64_t) + 1;
    if (!admit_cpu_event(cpu, thread, event, word_count)) {
        thread->skipped[thread->depth] += opens;
        publish_records(thread, head_of_thread(thread));
        return;
    }
    uint64_t *head = head_of_thread(thread);
    struct long_record *record = (struct long_record *)head;
    record->tag = GPULAP_TAG_LONG;
    record->site = event->site;
    if (past)
        record->past = *past;
    else
        record->number = event->as.number;
    record->word_count = (uint16_t)word_count;
    record->kind = event->kind;
    record->unit = event->unit;
    record->has_name = event->name != NULL;
    if (event->name)
        memcpy(record->name, event->name, length);
    record->name[length] = '\0';
    thread->depth += opens;
    const uint64_t cycles = record->cycles = gpulap_cycles_read(&cpu->drain.cycles);
    publish_records(thread, head + word_count);
    if (!opens)
        drain_if_overdue(cpu, cycles);
}

GPULAP_NOINLINE void gpulap_cpu_begin_named(gpulap_profiler *profiler, const gpulap_site *site, const char *name) {
    record_cpu_event(profiler, &(gpulap_event){.kind = GPULAP_EVENT_BEGIN, .site = site, .name = name}, NULL);
}

void gpulap_cpu_begin(gpulap_profiler *profiler, const gpulap_site *site) {
    if (!profiler)
        return;
    struct cpu *cpu = atomic_load_explicit(&profiler->cpu, memory_order_acquire);
    struct cpu_thread *thread = GPULAP_LIKELY(cpu) ? guess_own_thread(cpu) : NULL;
    if (GPULAP_UNLIKELY(!thread || !site || head_of_thread(thread) + GPULAP_RECORD_WORDS > thread->buffer.limit ||
                        thread->depth == GPULAP_MAX_DEPTH || is_cpu_site_filtered(cpu, site))) {
        gpulap_cpu_begin_named(profiler, site, NULL);
        return;
    }
    uint64_t *head = head_of_thread(thread);
    thread->depth++;
    head[1] = (uintptr_t)site;
    head[0] = gpulap_cycles_read(&cpu->drain.cycles);
    publish_records(thread, head + GPULAP_RECORD_WORDS);
}

static GPULAP_INLINE void record_cpu_end(struct cpu *cpu, struct cpu_thread *thread) {
    uint64_t *head = head_of_thread(thread);
    const uint64_t cycles = head[0] = gpulap_cycles_read(&cpu->drain.cycles);
    head[1] = GPULAP_TAG_END;
    thread->depth--;
    publish_records(thread, head + GPULAP_RECORD_WORDS);
    drain_if_overdue(cpu, cycles);
}

static GPULAP_NOINLINE void end_cpu_scope_slowly(gpulap_profiler *profiler, struct cpu *cpu) {
    struct cpu_thread *thread = cpu ? find_own_thread(cpu) : NULL;
    if (thread && thread->skipped[thread->depth]) {
        thread->skipped[thread->depth]--;
    } else if (thread && thread->depth) {
        record_cpu_end(cpu, thread);
        return;
    } else if (cpu ? !atomic_load(&cpu->threads.unbuffered_events)
                   : !profiler->host.occurrences[GPULAP_ERROR_OUT_OF_MEMORY]) {
        /* No beginning was lost for lack of a slot or of memory, so this end has none. */
        gpulap_log_misuse(&profiler->host, GPULAP_ERROR_EXTRA_END, "gpulap_cpu_end: this thread has no scope open");
    }
    if (thread)
        publish_records(thread, head_of_thread(thread));
}

void gpulap_cpu_end(gpulap_profiler *profiler) {
    if (!profiler)
        return;
    struct cpu *cpu = atomic_load_explicit(&profiler->cpu, memory_order_acquire);
    struct cpu_thread *thread = GPULAP_LIKELY(cpu) ? guess_own_thread(cpu) : NULL;
    if (GPULAP_LIKELY(thread && thread->depth && !thread->skipped[thread->depth]))
        record_cpu_end(cpu, thread);
    else
        end_cpu_scope_slowly(profiler, cpu);
}

void gpulap_cpu_add_scope(gpulap_profiler *profiler, const gpulap_site *site, const char *name, int64_t begin_ns,
                          int64_t end_ns) {
    record_cpu_event(profiler, &(gpulap_event){.kind = GPULAP_EVENT_END, .site = site, .name = name},
                     &(gpulap_interval){begin_ns, end_ns});
}

void gpulap_instant(gpulap_profiler *profiler, const gpulap_site *site, const char *name) {
    record_cpu_event(profiler, &(gpulap_event){.kind = GPULAP_EVENT_INSTANT, .site = site, .name = name}, NULL);
}

void gpulap_counter(gpulap_profiler *profiler, const gpulap_site *site, const char *name, double number,
                    gpulap_unit unit) {
    gpulap_event event = {.kind = GPULAP_EVENT_COUNTER, .site = site, .name = name, .as.number = number};
    if ((unsigned)unit <= GPULAP_UNIT_PERCENT)
        event.unit = (uint8_t)unit;
    else if (profiler)
        gpulap_log_misuse(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_counter: %d is no unit", (int)unit);
    record_cpu_event(profiler, &event, NULL);
}

void gpulap_name_thread(gpulap_profiler *profiler, const char *name) {
    record_cpu_event(profiler, &(gpulap_event){.kind = GPULAP_EVENT_THREAD_NAME, .name = name}, NULL);
}
