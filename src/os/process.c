/* Who is running: the process and the thread, as the operating system knows them. */
#include "os/process.h"

#include "base/compiler.h"

#include <stdio.h>

#ifdef _WIN32
#include <wchar.h>
#include <windows.h>

uint32_t gpulap_process_id(void) {
    return GetCurrentProcessId();
}

uint32_t gpulap_thread_id(void) {
    return GetCurrentThreadId();
}

void gpulap_process_name(char *name, size_t size) {
    wchar_t path[MAX_PATH] = L"";
    GetModuleFileNameW(NULL, path, MAX_PATH);
    const wchar_t *slash = wcsrchr(path, L'\\');
    if (!WideCharToMultiByte(CP_UTF8, 0, slash ? slash + 1 : path, -1, name, (int)size, NULL, NULL))
        name[0] = '\0';
}
#else
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t gpulap_process_id(void) {
    return (uint32_t)getpid();
}

uint32_t gpulap_thread_id(void) {
#ifdef __APPLE__
    return pthread_mach_thread_np(pthread_self());
#else
    /* The system call would cost more than all the rest of gpulap_begin_commands. */
    static GPULAP_THREAD_LOCAL uint32_t id;
    if (!id)
        id = (uint32_t)syscall(SYS_gettid);
    return id;
#endif
}

void gpulap_process_name(char *name, size_t size) {
#if defined(__linux__) && !defined(__ANDROID__)
    (void)snprintf(name, size, "%s", program_invocation_short_name);
#else
    (void)snprintf(name, size, "%s", getprogname());
#endif
}
#endif
