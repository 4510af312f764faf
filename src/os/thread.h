/* Locks, condition variables and threads, over POSIX or Windows. */
#ifndef GPULAP_OS_THREAD_H
#define GPULAP_OS_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
typedef void *native_mutex, *native_condition, *native_thread; /* SRWLOCK, CONDITION_VARIABLE and HANDLE */
#else
#include <pthread.h>
typedef pthread_mutex_t native_mutex;
typedef pthread_cond_t native_condition;
typedef pthread_t native_thread;
#endif

struct mutex {
    native_mutex native;
};

void gpulap_mutex_init(struct mutex *mutex);
void gpulap_mutex_destroy(struct mutex *mutex);
void gpulap_lock(struct mutex *mutex);
bool gpulap_try_lock(struct mutex *mutex);
void gpulap_unlock(struct mutex *mutex);

struct condition {
    native_condition native;
};

void gpulap_condition_init(struct condition *condition);
void gpulap_condition_destroy(struct condition *condition);
void gpulap_condition_wake_all(struct condition *condition);

/* Returns when woken, after `timeout_ns`, or for no reason. */
void gpulap_condition_wait(struct condition *condition, struct mutex *mutex, int64_t timeout_ns);

/* Zero has not been started. It must not move until it has been joined, and joining it again does nothing. */
struct thread {
    native_thread native;
    void (*run)(void *argument);
    void *argument;
    _Atomic bool is_joinable; /* started, and not joined yet */
#ifdef _WIN32
    void *module; /* kept loaded while the thread runs, since no thread can be joined while its DLL is being unloaded */
#else
    _Atomic bool has_returned;
#endif
};

/* The thread takes none of the program's signals. */
bool gpulap_thread_start(struct thread *thread, void (*run)(void *argument), void *argument);
void gpulap_thread_join(struct thread *thread);

/* Joins it if it ends in time. At exit, Windows kills every thread before it notifies a DLL, which counts as ending. */
bool gpulap_thread_try_join(struct thread *thread, int timeout_ms);

void gpulap_sleep_a_millisecond(void);

#endif
