/* DRM clients: counts each once in a sample, and turns its engines' counters into loads. */
#include "monitor/clients.h"

#ifdef __linux__
#include "monitor/fdinfo.h"

#include <inttypes.h>
#include <stdio.h>

/* A client as it was last read. */
struct drm_client {
    uint64_t sample_number;
    int64_t time_ns;
    struct fdinfo info;
};

/* The share of the time between two readings that an engine was busy, or GPULAP_UNKNOWN. A counter may step back, and
 * must then be taken to have stayed. */
static double engine_share(const struct fdinfo_engine *before, struct fdinfo_engine *now, int64_t elapsed_ns) {
    now->busy_ns = GPULAP_MAX(now->busy_ns, before->busy_ns);
    now->busy_cycles = GPULAP_MAX(now->busy_cycles, before->busy_cycles);
    const double capacity = (double)GPULAP_MAX(now->capacity, 1);
    if (before->busy_ns >= 0 && elapsed_ns > 0)
        return (double)(now->busy_ns - before->busy_ns) / (double)elapsed_ns / capacity;
    if (before->busy_cycles >= 0 && before->total_cycles >= 0 && now->total_cycles > before->total_cycles)
        return (double)(now->busy_cycles - before->busy_cycles) / (double)(now->total_cycles - before->total_cycles) /
               capacity;
    return GPULAP_UNKNOWN;
}

static void add_client_loads(struct drm_clients *clients, const struct fdinfo *before, struct fdinfo *now,
                             int64_t elapsed_ns) {
    gpulap_engine_usage load = {0};
    (void)snprintf(load.device, sizeof load.device, "%s%s%s", now->driver, *now->device ? " " : "", now->device);
    for (struct fdinfo_engine *engine = now->engines; engine < now->engines + now->engine_count; engine++) {
        /* amdgpu leaves an engine out while its time is zero. Other drivers do while they are not profiling. */
        const bool was_zero = strcmp(now->driver, "amdgpu") == 0;
        struct fdinfo_engine earlier = {"", was_zero ? 0 : GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, 0};
        for (size_t i = 0; i < before->engine_count; i++)
            if (strcmp(before->engines[i].name, engine->name) == 0)
                earlier = before->engines[i];
        load.busy_percent = engine_share(&earlier, engine, elapsed_ns) * 100;
        memcpy(load.name, engine->name, sizeof load.name);
        if (load.busy_percent >= 0)
            gpulap_loads_add(clients->host, clients->loads, &load);
    }
}

static void warn_of_driver(struct drm_clients *clients, const char *driver, const char *text) {
    struct map_entry *warned =
        gpulap_map_insert(clients->host, &clients->warned_drivers, gpulap_hash_bytes(0, driver, strlen(driver)));
    if (!warned || warned->number++)
        return;
    char keys[GPULAP_MAX_NAME_BYTES];
    gpulap_fdinfo_list_keys(text, keys, sizeof keys);
    gpulap_log_warning(clients->host, GPULAP_ERROR_UNKNOWN_DRIVER,
                       "the DRM driver \"%s\" is unknown, so its memory is not counted; its keys are %s", driver, keys);
}

/* Null if memory ran out. A client without an id cannot be told from others but by its descriptor. */
static struct drm_client *ensure_client(struct drm_clients *clients, const struct fdinfo *info,
                                        uint64_t descriptor_key) {
    uint64_t key = gpulap_hash_bytes(*info->client ? 0 : descriptor_key, info->driver, strlen(info->driver));
    key = gpulap_hash_bytes(key, info->device, strlen(info->device));
    key = gpulap_hash_bytes(key, info->client, strlen(info->client));
    struct map_entry *entry = gpulap_map_insert(clients->host, &clients->by_identity, key);
    if (entry && !entry->pointer)
        entry->pointer = gpulap_allocate_zeroed(clients->host, sizeof(struct drm_client));
    return entry ? entry->pointer : NULL;
}

void gpulap_clients_read(struct drm_clients *clients, const struct monitored_process *process,
                         gpulap_process_usage *usage) {
    for (size_t i = 0; i < process->descriptors.count; i++) {
        const uint32_t descriptor = process->descriptors.items[i];
        const char *text = gpulap_procfs_read(clients->procfs, clients->procfs->root, "%" PRIu32 "/fdinfo/%" PRIu32,
                                              process->id, descriptor);
        const int64_t time_ns = gpulap_now_ns();
        struct fdinfo info;
        if (!text || !gpulap_fdinfo_parse(text, &info))
            continue;
        if (!info.is_known_driver)
            warn_of_driver(clients, info.driver, text);
        if (!*usage->driver)
            memcpy(usage->driver, info.driver, sizeof usage->driver);
        struct drm_client *client = ensure_client(clients, &info, (uint64_t)process->id << 32 | descriptor);
        if (!client || client->sample_number == clients->sample_number)
            continue;
        if (client->sample_number)
            add_client_loads(clients, &client->info, &info, time_ns - client->time_ns);
        *client = (struct drm_client){clients->sample_number, time_ns, info};
        usage->usage.dedicated_bytes = gpulap_add_known(usage->usage.dedicated_bytes, info.dedicated_bytes);
        usage->usage.gpu_system_bytes = gpulap_add_known(usage->usage.gpu_system_bytes, info.system_bytes);
    }
}

void gpulap_clients_end_sample(struct drm_clients *clients) {
    for (size_t i = 0; i < clients->by_identity.capacity; i++) {
        for (struct map_entry *entry = &clients->by_identity.entries[i]; entry->key;) {
            struct drm_client *client = entry->pointer;
            if (client && client->sample_number == clients->sample_number)
                break;
            gpulap_free(clients->host, client);
            gpulap_map_remove(&clients->by_identity, entry);
        }
    }
    clients->sample_number++;
}

void gpulap_clients_free(struct drm_clients *clients) {
    gpulap_clients_end_sample(clients);
    gpulap_map_free(clients->host, &clients->by_identity);
    gpulap_map_free(clients->host, &clients->warned_drivers);
}
#endif
