/* A profiler's CPU side: its lifetime, its threads, its category filter and its registered names. */
#include "cpu/cpu.h"

#include "base/text.h"
#include "os/process.h"

static void free_cpu(struct source *source) {
    struct cpu *cpu = (struct cpu *)source;
    struct host *host = cpu->host;
    for (uint32_t i = 0; i < atomic_load(&cpu->slot_count); i++)
        if (atomic_load(&cpu->slots[i].thread))
            gpulap_cpu_remove_thread(cpu, &cpu->slots[i]);
    for (size_t i = 0; i < cpu->sites.count; i++)
        gpulap_free(host, cpu->sites.items[i]);
    gpulap_array_free(host, &cpu->sites);
    gpulap_names_free(host, &cpu->site_texts);
    gpulap_mutex_destroy(&cpu->settings);
    gpulap_free(host, cpu);
}

/* Threads that race to make it agree on one. */
static struct cpu *create_cpu(gpulap_profiler *profiler) {
    struct cpu *cpu = gpulap_allocate_zeroed(&profiler->host, sizeof *cpu);
    if (!cpu)
        return NULL;
    /* Registered names must outlive the frames that the GPU's source delivers as it closes. */
    cpu->source = (struct source){.drain = gpulap_cpu_drain,
                                  .replay_state = gpulap_cpu_replay_state,
                                  .copy_sites = gpulap_cpu_copy_sites,
                                  .close = free_cpu,
                                  .closes_last = true};
    cpu->host = &profiler->host;
    cpu->cycles = gpulap_cycles_choose_source();
    gpulap_cycles_start_scale(&cpu->scale, &cpu->cycles);
    gpulap_mutex_init(&cpu->settings);
    gpulap_cpu_drain(&cpu->source); /* which sets the time of the next */
    struct cpu *attached = (struct cpu *)gpulap_router_add_unique_source(&profiler->router, &cpu->source);
    if (attached != cpu)
        free_cpu(&cpu->source);
    atomic_store(&profiler->cpu, attached);
    return attached;
}

struct cpu *gpulap_cpu_of(gpulap_profiler *profiler) {
    struct cpu *cpu = profiler ? atomic_load(&profiler->cpu) : NULL;
    return cpu || !profiler ? cpu : create_cpu(profiler);
}

/* ---- Threads ---- */

static uint32_t claim_thread_slot(struct cpu *cpu, uint64_t token) {
    uint32_t index = 0;
    for (; index < GPULAP_MAX_THREADS; index++) {
        uint64_t owner = atomic_load(&cpu->slots[index].owner);
        if (!owner && atomic_compare_exchange_strong(&cpu->slots[index].owner, &owner, token))
            break;
    }
    uint32_t count = atomic_load(&cpu->slot_count);
    while (index < GPULAP_MAX_THREADS && count <= index &&
           !atomic_compare_exchange_weak(&cpu->slot_count, &count, index + 1)) {
    }
    return index;
}

uint32_t gpulap_cpu_add_thread(struct cpu *cpu, uint64_t token) {
    struct host *host = cpu->host;
    if (atomic_load(&cpu->thread_count) >= atomic_load(&cpu->crowded_count) ||
        gpulap_cycles_read(&cpu->cycles) > atomic_load(&cpu->due_cycles))
        gpulap_router_try_drain(cpu->source.router);
    const uint32_t index = claim_thread_slot(cpu, token);
    if (index == GPULAP_MAX_THREADS)
        return index;
    struct cpu_thread *thread = gpulap_allocate_zeroed(host, sizeof *thread);
    if (!thread || !gpulap_buffer_init(host, &thread->buffer)) {
        gpulap_free(host, thread);
        atomic_store(&cpu->slots[index].owner, 0);
        return GPULAP_MAX_THREADS;
    }
    thread->id = gpulap_thread_id();
    thread->serial = atomic_fetch_add(&cpu->last_serial, 1);
    thread->watch = gpulap_watch_this_thread();
    thread->latest_ns = gpulap_now_ns();
    atomic_fetch_add(&cpu->thread_count, 1);
    atomic_store(&cpu->slots[index].thread, thread);
    return index;
}

void gpulap_cpu_remove_thread(struct cpu *cpu, struct cpu_thread_slot *slot) {
    struct host *host = cpu->host;
    struct cpu_thread *thread = atomic_exchange(&slot->thread, NULL);
    atomic_store(&slot->owner, 0);
    atomic_fetch_sub(&cpu->thread_count, 1);
    if (thread->open_count)
        gpulap_log_misuse(host, GPULAP_ERROR_SCOPE_LEFT_OPEN, "the CPU scope \"%s\" of thread %u was never ended",
                          thread->open[thread->open_count - 1].name, (unsigned)thread->id);
    for (uint32_t depth = 0; depth < thread->open_count; depth++)
        gpulap_free(host, thread->open[depth].own_site);
    gpulap_watch_close(&thread->watch);
    gpulap_buffer_free(host, &thread->buffer);
    gpulap_free(host, thread->name);
    gpulap_free(host, thread);
}

/* ---- The category filter ---- */

_Static_assert(GPULAP_MAX_FILTERED_CPU_CATEGORIES == GPULAP_CATEGORY_FILTER_SLOTS, "the limit is the filter's size");

bool gpulap_cpu_is_filtered(const struct cpu *cpu, const gpulap_site *site) {
    return !(site->flags & GPULAP_SITE_PINNED) && gpulap_category_filter_is_off(&cpu->filter, site->category);
}

gpulap_result gpulap_set_cpu_category(gpulap_profiler *profiler, const char *category, bool on) {
    struct cpu *cpu = gpulap_cpu_of(profiler);
    if (!cpu)
        return profiler ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_OK;
    if (!category)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_set_cpu_category: the category is null");
    gpulap_lock(&cpu->settings);
    const bool is_changed = gpulap_category_filter_set(&cpu->filter, category, on);
    gpulap_unlock(&cpu->settings);
    if (is_changed)
        return GPULAP_OK;
    return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                       "\"%.64s\" stays on: at most %d CPU categories can be off", category,
                       GPULAP_MAX_FILTERED_CPU_CATEGORIES);
}

/* ---- Registered names ---- */

/* `key` is the flags, the name and the category, each text with its terminator. */
static const gpulap_site *intern_site(struct cpu *cpu, const char *key, size_t key_bytes, uint32_t flags) {
    struct host *host = cpu->host;
    if (!gpulap_array_reserve(host, &cpu->sites, cpu->sites.count + 1))
        return NULL;
    const uint32_t number = gpulap_names_intern(host, &cpu->site_texts, key, key_bytes);
    if (number == GPULAP_NO_NAME)
        return NULL;
    if (number == cpu->sites.count)
        cpu->sites.items[cpu->sites.count++] = NULL;
    gpulap_site **site = &cpu->sites.items[number];
    if (!*site && (*site = gpulap_allocate(host, sizeof **site))) {
        const char *name = cpu->site_texts.list.items[number].text + sizeof flags;
        **site = (gpulap_site){.name = name, .category = name + strlen(name) + 1, .file = "", .flags = flags};
    }
    return *site;
}

const gpulap_site *gpulap_register_name(gpulap_profiler *profiler, const char *name, const char *category,
                                        uint32_t flags) {
    struct cpu *cpu = gpulap_cpu_of(profiler);
    if (!cpu)
        return &gpulap_no_site;
    if (!name) {
        gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_register_name: the name is null");
        return &gpulap_no_site;
    }
    const char *const texts[] = {name, category ? category : ""};
    char key[sizeof flags + GPULAP_COUNT_OF(texts) * (GPULAP_MAX_NAME_BYTES + 1)];
    size_t key_bytes = sizeof flags;
    memcpy(key, &flags, sizeof flags);
    for (size_t i = 0; i < GPULAP_COUNT_OF(texts); i++) {
        const size_t length = gpulap_text_name_length(&profiler->host, texts[i]);
        memcpy(key + key_bytes, texts[i], length);
        key_bytes += length;
        key[key_bytes++] = '\0';
    }
    gpulap_lock(&cpu->settings);
    const gpulap_site *site = intern_site(cpu, key, key_bytes, flags);
    gpulap_unlock(&cpu->settings);
    return site ? site : &gpulap_no_site;
}
