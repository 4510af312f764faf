/* Runs a program with no shell, passes signals on to it, and watches its process tree. POSIX only. */
#include "cli/run/child.h"

#include "cli/common/program.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static volatile sig_atomic_t child_id;

/* The keyboard's signals reach the whole foreground group, so the program has had them already. */
static void pass_signal_on(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    const int saved_errno = errno;
    if ((signal_number != SIGINT && signal_number != SIGQUIT) || info->si_code == SI_USER)
        kill(child_id, signal_number);
    errno = saved_errno;
}

static int spawn(char **arguments, bool stdout_is_taken, const sigset_t *mask, pid_t *id) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    if (stdout_is_taken)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawnp(id, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Passes signals on until the program has ended, and leaves it unreaped, so that its id cannot be another's yet. */
static void wait_for_end(pid_t id, const sigset_t *mask) {
    const struct sigaction passing = {.sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO};
    struct sigaction previous[GPULAP_COUNT_OF(passed_signals)];
    child_id = id;
    for (size_t i = 0; i < GPULAP_COUNT_OF(passed_signals); i++)
        sigaction(passed_signals[i], &passing, &previous[i]);
    sigprocmask(SIG_SETMASK, mask, NULL);
    siginfo_t info;
    while (waitid(P_PID, (id_t)id, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < GPULAP_COUNT_OF(passed_signals); i++)
        sigaction(passed_signals[i], &previous[i], NULL);
}

static struct child_result follow(pid_t id, const char *marker, const sigset_t *mask) {
    gpulap_watcher *watcher;
    const gpulap_monitor_desc tree = {
        .target = GPULAP_MONITOR_TREE, .process_id = (uint32_t)id, .marker = marker, .host = program_host.callbacks};
    gpulap_start_watcher(&(gpulap_watcher_desc){.monitor = tree}, &watcher);
    wait_for_end(id, mask);

    struct child_result result = {.started = true, .peaks = gpulap_stop_watcher(watcher)};
    int status = 0;
    struct rusage used = {0};
    wait4(id, &status, 0, &used);
    result.signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
#ifdef __linux__
    /* The kernel's high-water mark sees a peak that fell between two samples. */
    result.peaks.resident_bytes = GPULAP_MAX(result.peaks.resident_bytes, (int64_t)used.ru_maxrss * 1024);
#endif
    return result;
}

struct child_result run_child(char **arguments, bool stdout_is_taken) {
    /* Signals wait until there is a program to pass them to. An ignored SIGCHLD would lose its exit code. */
    sigset_t passed, mask;
    sigemptyset(&passed);
    for (size_t i = 0; i < GPULAP_COUNT_OF(passed_signals); i++)
        sigaddset(&passed, passed_signals[i]);
    sigprocmask(SIG_BLOCK, &passed, &mask);
    (void)signal(SIGCHLD, SIG_DFL);

    char *marker = format_text("GPULAP_RUN=%ld-%lld", (long)getpid(), (long long)gpulap_now_ns());
    setenv("GPULAP_RUN", strchr(marker, '=') + 1, true);
    pid_t id;
    const int error = spawn(arguments, stdout_is_taken, &mask, &id);
    struct child_result result = {.exit_code = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_START};
    if (error)
        say_error("cannot start %s: %s", arguments[0], strerror(error));
    else
        result = follow(id, marker, &mask);
    release(marker);
    return result;
}
