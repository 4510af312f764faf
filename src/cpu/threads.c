/* Adds and removes the threads that record CPU events. */
#include "cpu/threads.h"

#include "os/process.h"

static uint32_t take_thread_slot(struct cpu_threads *threads, uint64_t token) {
    uint32_t index = 0;
    for (; index < GPULAP_MAX_THREADS; index++) {
        uint64_t owner = atomic_load(&threads->slots[index].owner);
        if (!owner && atomic_compare_exchange_strong(&threads->slots[index].owner, &owner, token))
            break;
    }
    uint32_t count = atomic_load(&threads->slot_count);
    while (index < GPULAP_MAX_THREADS && count <= index &&
           !atomic_compare_exchange_weak(&threads->slot_count, &count, index + 1)) {
    }
    return index;
}

uint32_t gpulap_cpu_add_thread(struct host *host, struct cpu_threads *threads, uint64_t token, int64_t since_ns) {
    const uint32_t index = take_thread_slot(threads, token);
    if (index == GPULAP_MAX_THREADS)
        return index;
    struct cpu_thread *thread = gpulap_allocate_zeroed(host, sizeof *thread);
    if (!thread || !gpulap_event_buffer_init(host, &thread->buffer)) {
        gpulap_free(host, thread);
        atomic_store(&threads->slots[index].owner, 0);
        return GPULAP_MAX_THREADS;
    }
    thread->id = gpulap_thread_id();
    thread->serial = atomic_fetch_add(&threads->last_serial, 1);
    thread->watch = gpulap_thread_watch_open();
    thread->latest_ns = since_ns;
    atomic_fetch_add(&threads->count, 1);
    atomic_store(&threads->slots[index].thread, thread);
    return index;
}

void gpulap_cpu_remove_thread(struct host *host, struct cpu_threads *threads, struct cpu_thread_slot *slot) {
    struct cpu_thread *thread = atomic_exchange(&slot->thread, NULL);
    atomic_store(&slot->owner, 0);
    atomic_fetch_sub(&threads->count, 1);
    if (thread->open_count)
        gpulap_log_misuse(host, GPULAP_ERROR_SCOPE_LEFT_OPEN, "the CPU scope \"%s\" of thread %u was never ended",
                          thread->open[thread->open_count - 1].name, (unsigned)thread->id);
    for (uint32_t depth = 0; depth < thread->open_count; depth++)
        gpulap_free(host, thread->open[depth].own_site);
    gpulap_thread_watch_close(&thread->watch);
    gpulap_event_buffer_free(host, &thread->buffer);
    gpulap_free(host, thread->name);
    gpulap_free(host, thread);
}
