/* The layer's allocator and log, the search for hooks, and the register of instances and devices. */
#include "layer/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(void *user, size_t size_bytes) {
    (void)user;
    return malloc(size_bytes);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

/* Some of the library's warnings give advice on calls that the layer makes, and not its user. */
static const char *reword(const gpulap_diagnostic *diagnostic) {
    switch (diagnostic->code) {
    case GPULAP_ERROR_RING_FULL:
        return "the program runs too many frames ahead of the GPU, so some are skipped";
    case GPULAP_ERROR_SIMULTANEOUS_USE:
        return "a command buffer with SIMULTANEOUS_USE may run twice at once, so its scopes are not always timed";
    case GPULAP_ERROR_NEEDS_RESET:
        return "some scopes are not timed, since their queries cannot be reset from the host";
    case GPULAP_ERROR_OVER_BUDGET:
        return "the timestamps around submits are always written, and they alone exceed the budget";
    case GPULAP_ERROR_BUFFER_FULL:
        return "memory changes faster than the capture is written, so some short-lived allocations are left out";
    default:
        return diagnostic->message;
    }
}

/* The program's user cannot mend the program, so one word on why something is left out is enough. */
static void log_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    /* These two only mean that the GPU is hundreds of frames behind. */
    if (diagnostic->code == GPULAP_ERROR_FRAME_NOT_RETIRED || diagnostic->code == GPULAP_ERROR_STALE_FRAME)
        return;
    if (diagnostic->severity == GPULAP_SEVERITY_ERROR || diagnostic->count == 1)
        (void)fprintf(stderr, "gpulap: %s\n", reword(diagnostic));
}

struct host layer_host = {.callbacks = {.allocate = allocate, .free = release, .log = log_diagnostic}};

PFN_vkVoidFunction find_hook(const struct hook *table, const char *name) {
    for (; table->name; table++) {
        const size_t length = strlen(table->name);
        if (strncmp(name, table->name, length) == 0 && (!name[length] || strcmp(name + length, "KHR") == 0))
            return table->function;
    }
    return NULL;
}

/* Entries are reused and never freed, so that readers need no lock. */
struct registration {
    _Atomic(void *) key; /* null while it is free */
    void *state;
    struct registration *next;
};

static _Atomic(struct registration *) registrations;

/* A dispatchable handle begins with the address of the loader's table for its instance or device. */
static void *dispatch_key(const void *handle) {
    return *(void *const *)handle;
}

static struct registration *find_registration(const void *handle) {
    struct registration *entry = atomic_load(&registrations);
    while (entry && atomic_load(&entry->key) != dispatch_key(handle))
        entry = entry->next;
    return entry;
}

bool register_state(const void *handle, void *state) {
    struct registration *entry = atomic_load(&registrations);
    for (; entry; entry = entry->next) {
        void *vacant = NULL;
        if (atomic_compare_exchange_strong(&entry->key, &vacant, dispatch_key(handle))) {
            entry->state = state;
            return true;
        }
    }
    entry = gpulap_allocate(&layer_host, sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct registration){dispatch_key(handle), state, atomic_load(&registrations)};
    while (!atomic_compare_exchange_weak(&registrations, &entry->next, entry)) {
    }
    return true;
}

void unregister_state(const void *handle) {
    struct registration *entry = find_registration(handle);
    if (entry)
        atomic_store(&entry->key, NULL);
}

void *find_state(const void *handle) {
    const struct registration *entry = find_registration(handle);
    return entry ? entry->state : NULL;
}
