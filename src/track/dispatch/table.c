/* The search for hooks, and the process's one table of instances and devices. */
#include "track/dispatch/table.h"

#include <string.h>

#define MAX_DISPATCH_ENTRIES 4096
#define DRIVER_DISPATCH_KEY 0x01cdc0deu /* ICD_LOADER_MAGIC, with which a driver begins every handle */

PFN_vkVoidFunction gpulap_find_hook(const struct hook *hooks, const char *name) {
    for (; hooks->name; hooks++) {
        const size_t length = strlen(hooks->name);
        if (strncmp(name, hooks->name, length) == 0 && (!name[length] || strcmp(name + length, "KHR") == 0))
            return hooks->function;
    }
    return NULL;
}

/* Static, so that readers need no lock, and no engine's allocator is left with a block that is never freed. A reader
 * holds a handle, so the call that made it has returned, and its entry is complete. */
struct dispatch_entry gpulap_dispatch_entries[MAX_DISPATCH_ENTRIES];
static _Atomic size_t dispatch_entries_used; /* none beyond these has ever had a key */

static struct dispatch_entry *find_dispatch_entry(const void *key) {
    const size_t used = atomic_load_explicit(&dispatch_entries_used, memory_order_relaxed);
    for (size_t i = 0; i < used; i++)
        if (atomic_load_explicit(&gpulap_dispatch_entries[i].key, memory_order_relaxed) == key)
            return &gpulap_dispatch_entries[i];
    return NULL;
}

bool gpulap_dispatch_add(struct host *host, void *handle, void *state, const void *parent) {
    if ((uint32_t)(uintptr_t)gpulap_dispatch_key(handle) == DRIVER_DISPATCH_KEY)
        *(void **)handle = state;
    gpulap_dispatch_remove(handle); /* one that was destroyed unseen may have had the same key */
    for (size_t i = parent ? 0 : 1; i < MAX_DISPATCH_ENTRIES; i++) {
        struct dispatch_entry *entry = &gpulap_dispatch_entries[i];
        void *vacant = NULL;
        if (!atomic_compare_exchange_strong(&entry->key, &vacant, gpulap_dispatch_key(handle)))
            continue;
        entry->state = state;
        atomic_store(&entry->parent, parent);
        size_t used = atomic_load(&dispatch_entries_used);
        while (used <= i && !atomic_compare_exchange_weak(&dispatch_entries_used, &used, i + 1))
            continue;
        return true;
    }
    gpulap_fail(host, GPULAP_ERROR_OUT_OF_MEMORY, "more than %d instances and devices are alive", MAX_DISPATCH_ENTRIES);
    return false;
}

void gpulap_dispatch_remove(const void *handle) {
    struct dispatch_entry *entry = find_dispatch_entry(gpulap_dispatch_key(handle));
    if (entry) {
        atomic_store(&entry->parent, NULL);
        atomic_store(&entry->key, NULL);
    }
}

void *gpulap_dispatch_search(const void *key) {
    const struct dispatch_entry *entry = find_dispatch_entry(key);
    return entry ? entry->state : NULL;
}

struct tracked_device *gpulap_dispatch_find_child(const struct tracked_instance *instance) {
    for (size_t i = 0; i < atomic_load(&dispatch_entries_used); i++)
        if (atomic_load(&gpulap_dispatch_entries[i].parent) == instance)
            return gpulap_dispatch_entries[i].state;
    return NULL;
}
