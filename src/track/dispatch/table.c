/* The search for hooks, and the process's one table of instances and devices. */
#include "track/dispatch/table.h"

#include <string.h>

#define MAX_DISPATCH_ENTRIES 4096

PFN_vkVoidFunction gpulap_find_hook(const struct hook *hooks, const char *name) {
    for (; hooks->name; hooks++) {
        const size_t length = strlen(hooks->name);
        if (strncmp(name, hooks->name, length) == 0 && (!name[length] || strcmp(name + length, "KHR") == 0))
            return hooks->function;
    }
    return NULL;
}

/* Static, so that readers need no lock, and no engine's allocator is left with a block that is never freed. */
static struct dispatch_entry {
    _Atomic(void *) key; /* null while the entry is free */
    _Atomic(const void *) parent;
    void *state;
} dispatch_entries[MAX_DISPATCH_ENTRIES];

/* A dispatchable handle begins with the address of the loader's table for its instance or device. */
static void *dispatch_key(const void *handle) {
    return *(void *const *)handle;
}

static struct dispatch_entry *find_dispatch_entry(const void *handle) {
    for (size_t i = 0; i < MAX_DISPATCH_ENTRIES; i++)
        if (atomic_load(&dispatch_entries[i].key) == dispatch_key(handle))
            return &dispatch_entries[i];
    return NULL;
}

bool gpulap_dispatch_add(struct host *host, const void *handle, void *state, const void *parent) {
    for (size_t i = 0; i < MAX_DISPATCH_ENTRIES; i++) {
        void *vacant = NULL;
        if (atomic_compare_exchange_strong(&dispatch_entries[i].key, &vacant, dispatch_key(handle))) {
            dispatch_entries[i].state = state;
            atomic_store(&dispatch_entries[i].parent, parent);
            return true;
        }
    }
    gpulap_fail(host, GPULAP_ERROR_OUT_OF_MEMORY, "more than %d instances and devices are alive", MAX_DISPATCH_ENTRIES);
    return false;
}

void gpulap_dispatch_remove(const void *handle) {
    struct dispatch_entry *entry = find_dispatch_entry(handle);
    if (entry) {
        atomic_store(&entry->parent, NULL);
        atomic_store(&entry->key, NULL);
    }
}

void *gpulap_dispatch_find(const void *handle) {
    const struct dispatch_entry *entry = find_dispatch_entry(handle);
    return entry ? entry->state : NULL;
}

struct tracked_device *gpulap_dispatch_find_child(const struct tracked_instance *instance) {
    for (size_t i = 0; i < MAX_DISPATCH_ENTRIES; i++)
        if (atomic_load(&dispatch_entries[i].parent) == instance)
            return dispatch_entries[i].state;
    return NULL;
}
