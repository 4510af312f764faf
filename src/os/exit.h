/* Work that is done when the program exits or the library is unloaded, while gpulap still has threads and files.
 *
 * It runs from atexit, and so before the destructor of any static allocator that its memory came from. Later
 * destructors may yet call gpulap, so a hook stops threads and makes files whole, and frees nothing. Exit can come
 * while any lock is held, even by the exiting thread, so a hook never waits without a limit. */
#ifndef GPULAP_OS_EXIT_H
#define GPULAP_OS_EXIT_H

#include "base/host.h"
#include "os/thread.h"

/* How long a hook waits for a lock, or for a thread that gets nothing done. */
#define GPULAP_EXIT_TIMEOUT_MS 2000

/* Stands between gpulap and the engine's callbacks, whose `user` may have been a variable of main. While the hooks run,
 * memory comes from malloc, the log is stderr, and what is freed goes back to the engine at its next call. */
struct exit_guard {
    gpulap_host engine;
    _Atomic(struct exit_allocation *) deferred_frees;
};

/* Returns callbacks that go through the guard. `callbacks` has its defaults filled in, and may be guarded already. */
gpulap_host gpulap_exit_guard(struct exit_guard *guard, gpulap_host callbacks);

struct exit_hook {
    void (*run)(void *user);
    void *user;
    bool goes_first; /* before every hook without this */
    struct exit_hook *next;
};

/* A hook runs once, and never in a child of fork. `guard` is that of the memory which it uses: all hooks then run
 * before the destructor of that allocator, if it is a static object. A null hook has only that effect. */
void gpulap_exit_add_hook(struct exit_hook *hook, const struct exit_guard *guard);

/* Waits for hooks that are running. The hook need not be listed. */
void gpulap_exit_remove_hook(struct exit_hook *hook);

bool gpulap_exit_hooks_are_running(void);

/* Whether this thread has run the hooks. Any other may be stopped in the middle of a write. */
bool gpulap_is_exiting_thread(void);

/* False if the lock stays taken. */
bool gpulap_exit_lock(struct mutex *mutex);

#endif
