/* Locks, condition variables and threads on POSIX. */
#include "os/thread.h"

#ifndef _WIN32
#include <signal.h>
#include <time.h>

/* macOS cannot wait on the monotonic clock. */
#ifdef __APPLE__
#define WAIT_CLOCK CLOCK_REALTIME
#else
#define WAIT_CLOCK CLOCK_MONOTONIC
#endif

void gpulap_mutex_init(struct mutex *mutex) {
    pthread_mutex_init(&mutex->native, NULL);
}

void gpulap_mutex_destroy(struct mutex *mutex) {
    pthread_mutex_destroy(&mutex->native);
}

void gpulap_lock(struct mutex *mutex) {
    pthread_mutex_lock(&mutex->native);
}

bool gpulap_try_lock(struct mutex *mutex) {
    return pthread_mutex_trylock(&mutex->native) == 0;
}

void gpulap_unlock(struct mutex *mutex) {
    pthread_mutex_unlock(&mutex->native);
}

void gpulap_condition_init(struct condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, WAIT_CLOCK);
#endif
    pthread_cond_init(&condition->native, &attributes);
    pthread_condattr_destroy(&attributes);
}

void gpulap_condition_destroy(struct condition *condition) {
    pthread_cond_destroy(&condition->native);
}

void gpulap_condition_wake_all(struct condition *condition) {
    pthread_cond_broadcast(&condition->native);
}

void gpulap_condition_wait(struct condition *condition, struct mutex *mutex, int64_t timeout_ns) {
    struct timespec deadline;
    clock_gettime(WAIT_CLOCK, &deadline);
    const int64_t total_ns = deadline.tv_nsec + timeout_ns;
    deadline.tv_sec += (time_t)(total_ns / 1000000000);
    deadline.tv_nsec = (long)(total_ns % 1000000000);
    pthread_cond_timedwait(&condition->native, &mutex->native, &deadline);
}

static void *posix_thread_main(void *argument) {
    struct thread *thread = argument;
    thread->run(thread->argument);
    atomic_store(&thread->has_returned, true);
    return NULL;
}

bool gpulap_thread_start(struct thread *thread, void (*run)(void *argument), void *argument) {
    thread->run = run;
    thread->argument = argument;
    atomic_store(&thread->has_returned, false);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool started = pthread_create(&thread->native, NULL, posix_thread_main, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    atomic_store(&thread->is_joinable, started);
    return started;
}

void gpulap_thread_join(struct thread *thread) {
    if (atomic_exchange(&thread->is_joinable, false))
        pthread_join(thread->native, NULL);
}

bool gpulap_thread_try_join(struct thread *thread, int timeout_ms) {
    for (int waited_ms = 0; thread->is_joinable && !thread->has_returned; waited_ms++) {
        if (waited_ms == timeout_ms)
            return false;
        gpulap_sleep_a_millisecond();
    }
    gpulap_thread_join(thread);
    return true;
}

void gpulap_sleep_a_millisecond(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}
#endif
