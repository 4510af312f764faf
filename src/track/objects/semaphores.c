/* Follows semaphores from their creation to their end.
 *
 * A binary semaphore's signal is submitted before its wait, which takes it at once. A timeline's may come later, so
 * its signals are kept in the order of their values, and a wait looks for its own only when its batch has finished. */
#include "track/objects/semaphores.h"

#include "base/text.h"
#include "track/dispatch/pnext.h"
#include "track/dispatch/table.h"

#include <inttypes.h>
#include <stdio.h>

/* A timeline keeps at least this many signals, and one more for each use that is not released. */
#define KEPT_SIGNALS 16

struct tracked_semaphore {
    char numbered_name[24]; /* one that is made again, as in each frame, gets the number of the one that it replaces */
    char *name;
    bool is_timeline;
    size_t holders; /* its uses, and one more until it is destroyed */
    struct semaphore_signal binary_signal;
    GPULAP_ARRAY(struct semaphore_signal) signals;
    uint64_t forgotten_value; /* no signal is known for this value or a lower one */
    struct tracked_semaphore *next_unused;
};

/* ---- The table ---- */

static void release_semaphore(struct semaphore_table *table, struct tracked_semaphore *semaphore) {
    if (--semaphore->holders)
        return;
    gpulap_free(table->host, semaphore->name);
    semaphore->name = NULL;
    semaphore->next_unused = table->unused;
    table->unused = semaphore;
}

static void forget_semaphore(struct semaphore_table *table, uint64_t handle) {
    struct map_entry *entry = handle ? gpulap_map_find(&table->by_handle, handle) : NULL;
    if (entry) {
        release_semaphore(table, entry->pointer);
        gpulap_map_remove(&table->by_handle, entry);
    }
}

static bool have_unused_semaphore(struct semaphore_table *table) {
    if (table->unused || !gpulap_array_reserve(table->host, &table->all, table->all.count + 1))
        return table->unused != NULL;
    struct tracked_semaphore *made = table->unused = gpulap_allocate_zeroed(table->host, sizeof *made);
    if (!made)
        return false;
    table->all.items[table->all.count++] = made;
    (void)snprintf(made->numbered_name, sizeof made->numbered_name, "semaphore %" PRIu32, (uint32_t)table->all.count);
    return true;
}

/* Adds it if it is new, as one is that a library created unseen. Null if memory ran out. */
static struct tracked_semaphore *find_semaphore(struct semaphore_table *table, uint64_t handle, bool is_timeline) {
    struct map_entry *entry = gpulap_map_find(&table->by_handle, handle);
    if (entry)
        return entry->pointer;
    entry = handle && have_unused_semaphore(table) ? gpulap_map_insert(table->host, &table->by_handle, handle) : NULL;
    if (!entry)
        return NULL;
    struct tracked_semaphore *semaphore = entry->pointer = table->unused;
    table->unused = semaphore->next_unused;
    semaphore->is_timeline = is_timeline;
    semaphore->holders = 1;
    semaphore->binary_signal = (struct semaphore_signal){0};
    semaphore->forgotten_value = semaphore->signals.count = 0;
    return semaphore;
}

void gpulap_semaphores_free(struct semaphore_table *table) {
    for (size_t i = 0; i < table->all.count; i++) {
        gpulap_free(table->host, table->all.items[i]->name);
        gpulap_array_free(table->host, &table->all.items[i]->signals);
        gpulap_free(table->host, table->all.items[i]);
    }
    gpulap_array_free(table->host, &table->all);
    gpulap_map_free(table->host, &table->by_handle);
    gpulap_mutex_destroy(&table->lock);
}

void gpulap_name_semaphore(struct semaphore_table *table, uint64_t handle, const char *name) {
    gpulap_lock(&table->lock);
    const struct map_entry *entry = gpulap_map_find(&table->by_handle, handle);
    if (entry) {
        struct tracked_semaphore *semaphore = entry->pointer;
        gpulap_free(table->host, semaphore->name);
        semaphore->name = name && *name ? gpulap_text_copy_name(table->host, name) : NULL;
    }
    gpulap_unlock(&table->lock);
}

/* ---- Timelines ---- */

/* The index of the first signal that reaches `value`, or their count. */
static size_t find_timeline_signal(const struct tracked_semaphore *semaphore, uint64_t value) {
    size_t low = 0, high = semaphore->signals.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (semaphore->signals.items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void forget_old_signals(struct tracked_semaphore *semaphore) {
    const size_t kept = KEPT_SIGNALS + semaphore->holders, count = semaphore->signals.count;
    if (count < 2 * kept)
        return;
    struct semaphore_signal *signals = semaphore->signals.items;
    semaphore->forgotten_value = GPULAP_MAX(semaphore->forgotten_value, signals[count - kept - 1].value);
    memmove(signals, signals + count - kept, kept * sizeof *signals);
    semaphore->signals.count = kept;
}

/* A value comes twice only after a submit that failed. */
static void add_timeline_signal(struct host *host, struct tracked_semaphore *semaphore, struct semaphore_signal added) {
    forget_old_signals(semaphore);
    const size_t index = find_timeline_signal(semaphore, added.value), later = semaphore->signals.count - index;
    if (!later || semaphore->signals.items[index].value != added.value) {
        if (!gpulap_array_reserve(host, &semaphore->signals, semaphore->signals.count + 1)) {
            semaphore->forgotten_value = GPULAP_MAX(semaphore->forgotten_value, added.value);
            return;
        }
        memmove(semaphore->signals.items + index + 1, semaphore->signals.items + index, later * sizeof added);
        semaphore->signals.count++;
    }
    semaphore->signals.items[index] = added;
}

/* ---- Uses ---- */

static struct semaphore_use *add_semaphore_use(struct host *host, semaphore_uses *uses,
                                               struct tracked_semaphore *semaphore, struct semaphore_use use) {
    struct semaphore_use *added = semaphore && uses ? gpulap_array_push(host, uses) : NULL;
    if (!added)
        return NULL;
    *added = use;
    added->semaphore = semaphore;
    added->value = semaphore->is_timeline ? use.value : 0;
    semaphore->holders++;
    return added;
}

void gpulap_add_semaphore_signal(struct semaphore_table *table, uint64_t handle, struct semaphore_signal signal,
                                 semaphore_uses *uses) {
    gpulap_lock(&table->lock);
    struct tracked_semaphore *semaphore = find_semaphore(table, handle, signal.value != 0);
    if (semaphore && semaphore->is_timeline)
        add_timeline_signal(table->host, semaphore, signal);
    else if (semaphore)
        semaphore->binary_signal = signal;
    add_semaphore_use(table->host, uses, semaphore,
                      (struct semaphore_use){.handle = handle, .value = signal.value, .is_signal = true});
    gpulap_unlock(&table->lock);
}

void gpulap_add_semaphore_wait(struct semaphore_table *table, uint64_t handle, uint64_t value, semaphore_uses *uses) {
    gpulap_lock(&table->lock);
    struct tracked_semaphore *semaphore = find_semaphore(table, handle, value != 0);
    struct semaphore_use *use =
        add_semaphore_use(table->host, uses, semaphore, (struct semaphore_use){.handle = handle, .value = value});
    if (use)
        use->binary_signal = semaphore->binary_signal;
    if (semaphore)
        semaphore->binary_signal = (struct semaphore_signal){0};
    gpulap_unlock(&table->lock);
}

static struct semaphore_signal find_awaited_signal(const struct semaphore_use *use) {
    const struct tracked_semaphore *semaphore = use->semaphore;
    if (use->is_signal || use->value <= semaphore->forgotten_value)
        return use->binary_signal;
    const size_t index = find_timeline_signal(semaphore, use->value);
    return index < semaphore->signals.count ? semaphore->signals.items[index] : (struct semaphore_signal){0};
}

void gpulap_visit_semaphore_uses(struct semaphore_table *table, const semaphore_uses *uses,
                                 void (*visit)(void *user, const gpulap_semaphore_use *use), void *user) {
    if (!uses->count)
        return;
    gpulap_lock(&table->lock);
    for (const struct semaphore_use *use = uses->items; use != uses->items + uses->count; use++) {
        const struct semaphore_signal awaited = find_awaited_signal(use);
        visit(user, &(gpulap_semaphore_use){
                        .name = use->semaphore->name ? use->semaphore->name : use->semaphore->numbered_name,
                        .value = use->value,
                        .is_signal = use->is_signal,
                        .signaller = awaited.signaller,
                        .signaller_queue = awaited.queue,
                        .signaller_number = awaited.number,
                        .signal_ns = awaited.signaller == GPULAP_SIGNALLER_HOST ? awaited.time_ns : GPULAP_UNKNOWN,
                    });
    }
    gpulap_unlock(&table->lock);
}

void gpulap_visit_open_waits(struct semaphore_table *table, const semaphore_uses *uses,
                             void (*visit)(void *user, const gpulap_semaphore_use *use), void *user) {
    for (size_t i = 0; i < uses->count; i++) {
        struct semaphore_use *use = &uses->items[i];
        gpulap_lock(&table->lock);
        const bool is_passed = use->semaphore->is_timeline && use->value <= use->semaphore->forgotten_value;
        gpulap_unlock(&table->lock);
        if (!use->is_signal && !is_passed)
            gpulap_visit_semaphore_uses(table, &(semaphore_uses){use, 1, 1}, visit, user);
    }
}

void gpulap_release_semaphore_uses(struct semaphore_table *table, semaphore_uses *uses) {
    if (!uses->count)
        return;
    gpulap_lock(&table->lock);
    while (uses->count)
        release_semaphore(table, uses->items[--uses->count].semaphore);
    gpulap_unlock(&table->lock);
}

/* ---- Hooks ---- */

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_semaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                                                            const VkAllocationCallbacks *allocator, VkSemaphore *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateSemaphore(handle, info, allocator, made);
    if (result != VK_SUCCESS || !device->profiler)
        return result;
    const VkSemaphoreTypeCreateInfo *type =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const bool is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    struct semaphore_table *table = device->semaphores;
    gpulap_lock(&table->lock);
    forget_semaphore(table, GPULAP_HANDLE_KEY(*made)); /* one may have been destroyed unseen */
    struct tracked_semaphore *semaphore = find_semaphore(table, GPULAP_HANDLE_KEY(*made), is_timeline);
    if (semaphore && is_timeline)
        semaphore->forgotten_value = type->initialValue;
    gpulap_unlock(&table->lock);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_semaphore(VkDevice handle, VkSemaphore semaphore,
                                                         const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_lock(&device->semaphores->lock);
    forget_semaphore(device->semaphores, GPULAP_HANDLE_KEY(semaphore));
    gpulap_unlock(&device->semaphores->lock);
    device->next.DestroySemaphore(handle, semaphore, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_signal_semaphore(VkDevice handle, const VkSemaphoreSignalInfo *info) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const struct semaphore_signal signal = {info->value, GPULAP_SIGNALLER_HOST, .time_ns = gpulap_now_ns()};
    gpulap_add_semaphore_signal(device->semaphores, GPULAP_HANDLE_KEY(info->semaphore), signal, NULL);
    return device->next.SignalSemaphore(handle, info);
}

const struct hook gpulap_semaphore_hooks[] = {
    GPULAP_HOOK(CreateSemaphore, hook_create_semaphore),
    GPULAP_HOOK(DestroySemaphore, hook_destroy_semaphore),
    GPULAP_HOOK(SignalSemaphore, hook_signal_semaphore),
    {0},
};
