/* Runs and stops a periodic thread. */
#include "os/periodic_thread.h"

static void run_periodic_thread(void *argument) {
    struct periodic_thread *periodic = argument;
    gpulap_lock(&periodic->lock);
    do {
        const int64_t tick_ns = gpulap_now_ns();
        periodic->tick(periodic->user, false);
        for (int64_t left_ns;
             !periodic->is_stopping && (left_ns = periodic->interval_ns - (gpulap_now_ns() - tick_ns)) > 0;)
            gpulap_condition_wait(&periodic->wake, &periodic->lock, GPULAP_MIN(left_ns, INT64_MAX / 2));
    } while (!periodic->is_stopping);
    gpulap_unlock(&periodic->lock);
    periodic->tick(periodic->user, true);
}

static void stop_periodic_thread_at_exit(void *user) {
    struct periodic_thread *periodic = user;
    periodic->is_stopping = true;
    if (!gpulap_exit_lock(&periodic->lock))
        return;
    gpulap_condition_wake_all(&periodic->wake);
    gpulap_unlock(&periodic->lock);
    /* The last tick may itself wait in gpulap_exit_lock. */
    gpulap_thread_try_join(&periodic->thread, 2 * GPULAP_EXIT_TIMEOUT_MS);
}

bool gpulap_periodic_thread_start(struct periodic_thread *periodic, const struct exit_guard *guard) {
    gpulap_mutex_init(&periodic->lock);
    gpulap_condition_init(&periodic->wake);
    if (!gpulap_thread_start(&periodic->thread, run_periodic_thread, periodic)) {
        gpulap_periodic_thread_stop(periodic);
        return false;
    }
    periodic->exit_hook = (struct exit_hook){stop_periodic_thread_at_exit, periodic, .goes_first = true};
    gpulap_exit_add_hook(&periodic->exit_hook, guard);
    return true;
}

void gpulap_periodic_thread_stop(struct periodic_thread *periodic) {
    gpulap_exit_remove_hook(&periodic->exit_hook);
    periodic->is_stopping = true; /* before the lock, which a thread whose ticks outlast its interval never releases */
    gpulap_lock(&periodic->lock);
    gpulap_condition_wake_all(&periodic->wake);
    gpulap_unlock(&periodic->lock);
    gpulap_thread_join(&periodic->thread);
    gpulap_condition_destroy(&periodic->wake);
    gpulap_mutex_destroy(&periodic->lock);
}
