/* A profiler's CPU side: its lifetime, its category filter and its registered names. */
#include "cpu/cpu.h"

#include "base/text.h"

static void free_cpu(struct source *source) {
    struct cpu *cpu = (struct cpu *)source;
    struct host *host = cpu->drain.host;
    for (uint32_t i = 0; i < atomic_load(&cpu->threads.slot_count); i++)
        if (atomic_load(&cpu->threads.slots[i].thread))
            gpulap_cpu_remove_thread(host, &cpu->threads, &cpu->threads.slots[i]);
    for (size_t i = 0; i < cpu->sites.count; i++)
        gpulap_free(host, cpu->sites.items[i]);
    gpulap_array_free(host, &cpu->sites);
    gpulap_names_free(host, &cpu->site_texts);
    gpulap_mutex_destroy(&cpu->lock);
    gpulap_free(host, cpu);
}

/* Threads that race to make it agree on one. */
static struct cpu *create_cpu(gpulap_profiler *profiler) {
    struct cpu *cpu = gpulap_allocate_zeroed(&profiler->host, sizeof *cpu);
    if (!cpu)
        return NULL;
    gpulap_mutex_init(&cpu->lock);
    gpulap_cpu_drain_init(&cpu->drain, &profiler->host, &cpu->threads);
    struct source *source = &cpu->drain.source;
    source->close = free_cpu;
    source->closes_last = true; /* the frames that the GPU's source delivers as it closes have registered names */
    struct cpu *attached = (struct cpu *)gpulap_router_add_unique_source(&profiler->router, source);
    if (attached != cpu)
        free_cpu(source);
    atomic_store(&profiler->cpu, attached);
    return attached;
}

struct cpu *gpulap_cpu_of(gpulap_profiler *profiler) {
    struct cpu *cpu = profiler ? atomic_load(&profiler->cpu) : NULL;
    return cpu || !profiler ? cpu : create_cpu(profiler);
}

/* ---- The category filter ---- */

_Static_assert(GPULAP_MAX_FILTERED_CPU_CATEGORIES == GPULAP_CATEGORY_FILTER_SLOTS, "the limit is the filter's size");

gpulap_result gpulap_set_cpu_category(gpulap_profiler *profiler, const char *category, bool on) {
    struct cpu *cpu = gpulap_cpu_of(profiler);
    if (!cpu)
        return profiler ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_OK;
    if (!category)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_set_cpu_category: the category is null");
    gpulap_lock(&cpu->lock);
    const bool is_changed = gpulap_category_filter_set(&cpu->filter, category, on);
    gpulap_unlock(&cpu->lock);
    if (is_changed)
        return GPULAP_OK;
    return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                       "\"%.64s\" stays on: at most %d CPU categories can be off", category,
                       GPULAP_MAX_FILTERED_CPU_CATEGORIES);
}

/* ---- Registered names ---- */

/* `key` is the flags, the name and the category, each text with its terminator. */
static const gpulap_site *intern_site(struct cpu *cpu, const char *key, size_t key_bytes, uint32_t flags) {
    struct host *host = cpu->drain.host;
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
    gpulap_lock(&cpu->lock);
    const gpulap_site *site = intern_site(cpu, key, key_bytes, flags);
    gpulap_unlock(&cpu->lock);
    return site ? site : &gpulap_no_site;
}
