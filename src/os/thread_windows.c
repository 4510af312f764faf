/* Locks, condition variables and threads on Windows. */
#include "os/thread.h"

#ifdef _WIN32
#include <process.h>
#include <windows.h>

void gpulap_mutex_init(struct mutex *mutex) {
    InitializeSRWLock((PSRWLOCK)&mutex->native);
}

void gpulap_mutex_destroy(struct mutex *mutex) {
    (void)mutex;
}

void gpulap_lock(struct mutex *mutex) {
    AcquireSRWLockExclusive((PSRWLOCK)&mutex->native);
}

bool gpulap_try_lock(struct mutex *mutex) {
    return TryAcquireSRWLockExclusive((PSRWLOCK)&mutex->native);
}

void gpulap_unlock(struct mutex *mutex) {
    ReleaseSRWLockExclusive((PSRWLOCK)&mutex->native);
}

void gpulap_condition_init(struct condition *condition) {
    InitializeConditionVariable((PCONDITION_VARIABLE)&condition->native);
}

void gpulap_condition_destroy(struct condition *condition) {
    (void)condition;
}

void gpulap_condition_wake_all(struct condition *condition) {
    WakeAllConditionVariable((PCONDITION_VARIABLE)&condition->native);
}

void gpulap_condition_wait(struct condition *condition, struct mutex *mutex, int64_t timeout_ns) {
    const DWORD timeout_ms = (DWORD)((timeout_ns + 999999) / 1000000);
    SleepConditionVariableSRW((PCONDITION_VARIABLE)&condition->native, (PSRWLOCK)&mutex->native, timeout_ms, 0);
}

static unsigned __stdcall windows_thread_main(void *argument) {
    struct thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool gpulap_thread_start(struct thread *thread, void (*run)(void *argument), void *argument) {
    thread->run = run;
    thread->argument = argument;
    thread->native = (HANDLE)_beginthreadex(NULL, 0, windows_thread_main, thread, 0, NULL);
    static const WCHAR in_this_module = 0;
    HMODULE module = NULL;
    if (thread->native)
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &in_this_module, &module);
    thread->module = module;
    atomic_store(&thread->is_joinable, thread->native != NULL);
    return thread->native != NULL;
}

void gpulap_thread_join(struct thread *thread) {
    if (!atomic_exchange(&thread->is_joinable, false))
        return;
    WaitForSingleObject(thread->native, INFINITE);
    CloseHandle(thread->native);
    FreeLibrary(thread->module);
}

bool gpulap_thread_try_join(struct thread *thread, int timeout_ms) {
    if (thread->is_joinable && WaitForSingleObject(thread->native, (DWORD)timeout_ms) != WAIT_OBJECT_0)
        return false;
    gpulap_thread_join(thread);
    return true;
}

void gpulap_sleep_a_millisecond(void) {
    Sleep(1);
}
#endif
