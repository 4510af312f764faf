/* Tells whether a thread has exited. */
#include "os/thread_watch.h"

#include "os/process.h"

#ifdef _WIN32
#include <windows.h>

struct thread_watch gpulap_thread_watch_open(void) {
    return (struct thread_watch){.thread = (uintptr_t)OpenThread(SYNCHRONIZE, FALSE, GetCurrentThreadId())};
}

bool gpulap_thread_has_exited(const struct thread_watch *watch) {
    return watch->thread && WaitForSingleObject((HANDLE)watch->thread, 0) == WAIT_OBJECT_0;
}

void gpulap_thread_watch_close(struct thread_watch *watch) {
    if (watch->thread)
        CloseHandle((HANDLE)watch->thread);
}
#else
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct thread_watch gpulap_thread_watch_open(void) {
#ifdef __APPLE__
    return (struct thread_watch){gpulap_thread_id(), gpulap_process_id()};
#else
    /* Not gpulap_thread_id, which after a fork may remember the parent's. */
    return (struct thread_watch){(uintptr_t)syscall(SYS_gettid), gpulap_process_id()};
#endif
}

bool gpulap_thread_has_exited(const struct thread_watch *watch) {
    if (watch->process_id != gpulap_process_id())
        return false; /* after a fork, one of the threads lives on under another id */
#ifdef __APPLE__
    return !pthread_from_mach_thread_np((mach_port_t)watch->thread);
#else
    /* Signal 0 is never sent. The caller's errno is kept, since any CPU event can lead here. */
    const int callers_errno = errno;
    const bool is_gone = syscall(SYS_tgkill, (long)watch->process_id, (long)watch->thread, 0) != 0 && errno == ESRCH;
    errno = callers_errno;
    return is_gone;
#endif
}

void gpulap_thread_watch_close(struct thread_watch *watch) {
    (void)watch;
}
#endif
