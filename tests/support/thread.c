/* Threads and locks for tests, over Windows or POSIX. */
#include "support/thread.h"

#ifdef _WIN32
#include <windows.h>

static DWORD WINAPI run_thread(void *user) {
    const struct test_thread *thread = user;
    thread->run(thread->argument);
    return 0;
}

bool test_thread_start(struct test_thread *thread, void (*run)(void *argument), void *argument) {
    *thread = (struct test_thread){.run = run, .argument = argument};
    thread->handle = CreateThread(NULL, 0, run_thread, thread, 0, NULL);
    return thread->handle != NULL;
}

void test_thread_join(struct test_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void test_lock(test_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void test_unlock(test_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void test_sleep_a_millisecond(void) {
    Sleep(1);
}

uint32_t test_process_id(void) {
    return GetCurrentProcessId();
}

uint32_t test_thread_id(void) {
    return GetCurrentThreadId();
}

#else
#include <unistd.h>

static void *run_thread(void *user) {
    const struct test_thread *thread = user;
    thread->run(thread->argument);
    return NULL;
}

bool test_thread_start(struct test_thread *thread, void (*run)(void *argument), void *argument) {
    *thread = (struct test_thread){.run = run, .argument = argument};
    return pthread_create(&thread->handle, NULL, run_thread, thread) == 0;
}

void test_thread_join(struct test_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void test_lock(test_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void test_unlock(test_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void test_sleep_a_millisecond(void) {
    usleep(1000);
}

uint32_t test_process_id(void) {
    return (uint32_t)getpid();
}

uint32_t test_thread_id(void) {
    return (uint32_t)gettid();
}

#endif
