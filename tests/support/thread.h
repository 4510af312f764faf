/* Threads and locks for tests, and the ids that the operating system gives. They share no code with the library, so
 * the mock does not count these locks, and the ids are an independent check. */
#ifndef TESTS_SUPPORT_THREAD_H
#define TESTS_SUPPORT_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
typedef void *test_thread_handle, *test_mutex; /* HANDLE and SRWLOCK */
#define TEST_MUTEX_INITIALIZER NULL
#else
#include <pthread.h>
typedef pthread_t test_thread_handle;
typedef pthread_mutex_t test_mutex;
#define TEST_MUTEX_INITIALIZER (test_mutex) PTHREAD_MUTEX_INITIALIZER
#endif

/* Stays where it is until it has been joined. */
struct test_thread {
    test_thread_handle handle;
    void (*run)(void *argument);
    void *argument;
};

bool test_thread_start(struct test_thread *thread, void (*run)(void *argument), void *argument);
void test_thread_join(struct test_thread *thread);

void test_lock(test_mutex *mutex);
void test_unlock(test_mutex *mutex);

void test_sleep_a_millisecond(void);
uint32_t test_process_id(void);
uint32_t test_thread_id(void);

#endif
