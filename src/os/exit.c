/* The hooks that run at exit, and the guard that keeps them from the engine's callbacks. */
#include "os/exit.h"

#include "os/process.h"

#include <stdlib.h>

static struct {
    _Atomic uint32_t locking_process; /* a lock that needs no setting up, and that is free in a child of fork */
    _Atomic uint32_t process_id;      /* whose hooks these are */
    struct exit_hook *first;
    gpulap_host latest_engine; /* at the last call of atexit; zero if none is pending */

    _Atomic bool are_running;
    _Atomic uint32_t thread_id;
    _Atomic(struct exit_allocation *) own_allocations; /* from malloc. The list only grows, so it needs no lock. */
} exit_hooks;

/* ---- The guard ---- */

struct exit_allocation {
    struct exit_allocation *next;
    _Atomic(void *) memory; /* null once it is freed */
};

static bool push_exit_allocation(_Atomic(struct exit_allocation *) *list, void *memory) {
    struct exit_allocation *node = malloc(sizeof *node);
    if (!node)
        return false;
    node->next = atomic_load(list);
    atomic_init(&node->memory, memory);
    while (!atomic_compare_exchange_weak(list, &node->next, node)) {
    }
    return true;
}

static void *allocate_guarded(void *user, size_t size_bytes) {
    const struct exit_guard *guard = user;
    if (!gpulap_exit_hooks_are_running())
        return guard->engine.allocate(guard->engine.user, size_bytes);
    void *memory = malloc(size_bytes);
    if (memory && push_exit_allocation(&exit_hooks.own_allocations, memory))
        return memory;
    free(memory);
    return NULL;
}

/* Frees memory that came from malloc during the hooks. False if it came from the engine's allocator. */
static bool free_own_allocation(void *memory) {
    for (struct exit_allocation *node = atomic_load(&exit_hooks.own_allocations); node; node = node->next) {
        if (atomic_load(&node->memory) == memory) {
            free(atomic_exchange(&node->memory, NULL));
            return true;
        }
    }
    return false;
}

static void free_guarded(void *user, void *memory) {
    struct exit_guard *guard = user;
    const bool is_engines = !free_own_allocation(memory);
    if (gpulap_exit_hooks_are_running()) {
        if (is_engines)
            push_exit_allocation(&guard->deferred_frees, memory);
        return;
    }
    for (struct exit_allocation *node = atomic_exchange(&guard->deferred_frees, NULL), *next; node; node = next) {
        next = node->next;
        guard->engine.free(guard->engine.user, atomic_load(&node->memory));
        free(node);
    }
    if (is_engines)
        guard->engine.free(guard->engine.user, memory);
}

static void log_guarded(void *user, const gpulap_diagnostic *diagnostic) {
    const struct exit_guard *guard = user;
    if (gpulap_exit_hooks_are_running()) {
        struct host plain;
        gpulap_host_init(&plain, NULL);
        plain.callbacks.log(plain.callbacks.user, diagnostic);
    } else {
        guard->engine.log(guard->engine.user, diagnostic);
    }
}

gpulap_host gpulap_exit_guard(struct exit_guard *guard, gpulap_host callbacks) {
    guard->engine = callbacks.free == free_guarded ? ((const struct exit_guard *)callbacks.user)->engine : callbacks;
    return (gpulap_host){.allocate = allocate_guarded, .free = free_guarded, .log = log_guarded, .user = guard};
}

/* ---- The hooks ---- */

static bool try_lock_exit_hooks(void) {
    const uint32_t process_id = gpulap_process_id();
    return atomic_exchange(&exit_hooks.locking_process, process_id) != process_id;
}

static void lock_exit_hooks(void) {
    while (!try_lock_exit_hooks())
        gpulap_sleep_a_millisecond();
    if (atomic_exchange(&exit_hooks.process_id, gpulap_process_id()) != gpulap_process_id())
        exit_hooks.first = NULL;
}

static void unlock_exit_hooks(void) {
    atomic_store(&exit_hooks.locking_process, 0);
}

static void run_exit_hooks(void) {
    if (atomic_load(&exit_hooks.process_id) != gpulap_process_id())
        return;
    for (int waited_ms = 0; !try_lock_exit_hooks(); waited_ms++) {
        if (waited_ms == GPULAP_EXIT_TIMEOUT_MS)
            return;
        gpulap_sleep_a_millisecond();
    }
    atomic_store(&exit_hooks.thread_id, gpulap_thread_id());
    atomic_store(&exit_hooks.are_running, exit_hooks.first != NULL);
    for (int round = 0; round < 2; round++)
        for (const struct exit_hook *hook = exit_hooks.first; hook; hook = hook->next)
            if (hook->goes_first == (round == 0))
                hook->run(hook->user);
    atomic_store(&exit_hooks.are_running, false);
    exit_hooks.first = NULL;
    exit_hooks.latest_engine = (gpulap_host){0};
    unlock_exit_hooks();
}

void gpulap_exit_add_hook(struct exit_hook *hook, const struct exit_guard *guard) {
    lock_exit_hooks();
    if (hook) {
        hook->next = exit_hooks.first;
        exit_hooks.first = hook;
    }
    const bool is_new_allocator = guard->engine.allocate != exit_hooks.latest_engine.allocate ||
                                  guard->engine.user != exit_hooks.latest_engine.user;
    exit_hooks.latest_engine = guard->engine;
    unlock_exit_hooks();
    if (is_new_allocator)
        (void)atexit(run_exit_hooks);
}

void gpulap_exit_remove_hook(struct exit_hook *hook) {
    lock_exit_hooks();
    struct exit_hook **link = &exit_hooks.first;
    while (*link && *link != hook)
        link = &(*link)->next;
    if (*link)
        *link = hook->next;
    unlock_exit_hooks();
}

bool gpulap_exit_hooks_are_running(void) {
    return atomic_load(&exit_hooks.are_running);
}

bool gpulap_is_exiting_thread(void) {
    return atomic_load(&exit_hooks.thread_id) == gpulap_thread_id() &&
           atomic_load(&exit_hooks.process_id) == gpulap_process_id();
}

bool gpulap_exit_lock(struct mutex *mutex) {
    for (int waited_ms = 0; waited_ms < GPULAP_EXIT_TIMEOUT_MS; waited_ms++) {
        if (gpulap_try_lock(mutex))
            return true;
        gpulap_sleep_a_millisecond();
    }
    return false;
}
