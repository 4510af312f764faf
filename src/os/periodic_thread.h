/* A thread that calls a function at an interval, until it is stopped or the program exits. */
#ifndef GPULAP_OS_PERIODIC_THREAD_H
#define GPULAP_OS_PERIODIC_THREAD_H

#include "os/exit.h"

/* Set the first three, and zero the rest. */
struct periodic_thread {
    void (*tick)(void *user, bool is_last); /* called at once, after each interval, and a last time as it stops */
    void *user;
    int64_t interval_ns;

    struct thread thread;
    struct exit_hook exit_hook;
    struct mutex lock; /* held over each tick but the last */
    struct condition wake;
    _Atomic bool is_stopping;
};

/* `guard` is that of the memory which the ticks use. Call the second only if the first returned true. */
bool gpulap_periodic_thread_start(struct periodic_thread *periodic, const struct exit_guard *guard);
void gpulap_periodic_thread_stop(struct periodic_thread *periodic);

#endif
