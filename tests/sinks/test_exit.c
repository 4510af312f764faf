/* Programs that end without gpulap_destroy. Each is this one, run again with the name of a way to end. */
#include "capture/bytes.h"
#include "os/exit.h"
#include "os/file.h"
#include "sinks/leaver.h"
#include "sinks/support.h"
#include "support/thread.h"

#include <gpulap/cpu.h>
#include <gpulap/monitor.h>

#ifdef _WIN32
#include <process.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

/* ---- The programs ---- */

static gpulap_profiler *game;
static _Atomic bool has_lock;

static void play_late(void) {
    leaver_play(game);
}

static void destroy_late(void) {
    leaver_play(game);
    if (gpulap_destroy(game) != GPULAP_OK || host_record.live_bytes)
        abort();
}

static void sleep_ms(int count) {
    for (const int64_t until_ns = gpulap_now_ns() + count * INT64_C(1000000); gpulap_now_ns() < until_ns;)
        test_sleep_a_millisecond();
}

static void play_for_ever(void *unused) {
    for ((void)unused;; test_sleep_a_millisecond())
        leaver_play(game);
}

static void start_for_ever(void *user, const gpulap_timeline_info *info) {
    has_lock = true;
    for ((void)user, (void)info;;)
        test_sleep_a_millisecond();
}

static void hold_locks_for_ever(void *unused) {
    gpulap_add_sink(game, &(gpulap_sink){.user = unused, .start = start_for_ever}, NULL);
}

static int play_in_library(void) {
    void (*play)(void);
#ifdef _WIN32
    const HMODULE module = LoadLibraryA(MODULE_PATH);
    play = (void (*)(void))GetProcAddress(module, "play_in_module");
    play();
    FreeLibrary(module);
    sleep_ms(200);
    return 0;
#else
    void *module = dlopen(MODULE_PATH, RTLD_NOW);
    *(void **)&play = dlsym(module, "play_in_module");
    play();
    dlclose(module);
    if (dlopen(MODULE_PATH, RTLD_NOW | RTLD_NOLOAD) || gpulap_file_is_being_written("left.json"))
        return 1;
    sleep_ms(200); /* a thread that was left would wake in code that is gone */
    _Exit(0);      /* the files are finished already, and the profiler is left behind on purpose */
#endif
}

static struct host guarded_host;
static void *guarded_block;

static void use_host_at_exit(void *unused) {
    (void)unused;
    gpulap_free(&guarded_host, guarded_block);
    guarded_block = gpulap_allocate(&guarded_host, 100);
    gpulap_fail(&guarded_host, GPULAP_ERROR_FILE, "this goes to stderr, on purpose");
}

static void check_host_after_exit(void) {
    const bool was_called =
        host_record.allocations != 1 || host_record.live_bytes != 8 || host_record.lines[GPULAP_ERROR_FILE];
    gpulap_free(&guarded_host, guarded_block);
    _Exit(was_called || host_record.live_bytes);
}

static int use_guarded_host(void) {
    static struct exit_guard guard;
    static struct exit_hook hook = {.run = use_host_at_exit};
    guarded_host.callbacks = gpulap_exit_guard(&guard, counting_host);
    guarded_block = gpulap_allocate(&guarded_host, 8);
    (void)atexit(check_host_after_exit);
    gpulap_exit_add_hook(&hook, &guard);
    return 1;
}

/* Whether the engine's sink gets each of a series of counter samples, in order, and none during exit. */
static _Atomic int steps_seen;
#define STEPS 1000

static void follow_steps(void *unused, const gpulap_event *events, size_t count) {
    (void)unused;
    if (gpulap_exit_hooks_are_running())
        abort();
    for (size_t i = 0; i < count; i++)
        if (strcmp(events[i].name, "step") == 0 && (int)events[i].as.number != steps_seen++)
            abort();
}

static void destroy_and_check_steps(void) {
    GPULAP_COUNTER(game, "step", STEPS, GPULAP_UNIT_NONE);
    _Exit(gpulap_destroy(game) != GPULAP_OK || steps_seen != STEPS + 1 || host_record.live_bytes);
}

static int play_with_own_sink(bool destroys) {
    if (destroys && atexit(destroy_and_check_steps) != 0)
        return 1;
    game = leaver_start(&counting_host);
    gpulap_add_sink(game, &(gpulap_sink){.events = follow_steps}, NULL);
    leaver_play(game);
    for (int i = 0; i < STEPS; i++)
        GPULAP_COUNTER(game, "step", i, GPULAP_UNIT_NONE);
    return 0;
}

#ifdef __linux__
static gpulap_watcher *watcher;
static _Atomic int samples;

static void count_sample(void *unused, const gpulap_monitor_sample *sample) {
    (void)unused, (void)sample;
    samples++;
}

static void check_watcher_after_exit(void) {
    const int at_exit = samples;
    sleep_ms(100);
    const bool has_stopped = samples == at_exit, has_peak = gpulap_stop_watcher(watcher).resident_bytes > 0;
    _Exit(!has_stopped || !has_peak || samples != at_exit + 1 || gpulap_destroy(game) != GPULAP_OK ||
          host_record.live_bytes);
}

static int play_with_watcher(void) {
    if (atexit(check_watcher_after_exit) != 0)
        return 1;
    game = leaver_start(&counting_host);
    const gpulap_watcher_desc desc = {.monitor = {.nvml_library = "", .host = counting_host},
                                      .interval_ns = 1000000,
                                      .profiler = game,
                                      .on_sample = count_sample};
    if (gpulap_start_watcher(&desc, &watcher) != GPULAP_OK)
        abort();
    leaver_play(game);
    while (samples < 3)
        sleep_ms(1);
    return 0;
}
#endif

static int play_and_end(const char *way) {
    static struct test_thread thread;
    if (strcmp(way, "guard") == 0)
        return use_guarded_host();
    if (strncmp(way, "own-sink", 8) == 0)
        return play_with_own_sink(strcmp(way, "own-sink-destroy") == 0);
#ifdef __linux__
    if (strcmp(way, "watcher") == 0)
        return play_with_watcher();
#endif
    if (strcmp(way, "unload") == 0)
        return play_in_library();
    if (strncmp(way, "late", 4) == 0 && atexit(strcmp(way, "late-destroy") == 0 ? destroy_late : play_late) != 0)
        return 1;
    game = leaver_start(&counting_host);
    leaver_play(game);
    if (strcmp(way, "busy") == 0 && test_thread_start(&thread, play_for_ever, NULL))
        sleep_ms(150);
    if (strcmp(way, "locked") == 0 && test_thread_start(&thread, hold_locks_for_ever, NULL))
        while (!has_lock)
            test_sleep_a_millisecond();
#ifndef _WIN32
    int pipe_ends[2];
    if (strcmp(way, "stalled") == 0) {
        if (pipe(pipe_ends) != 0 || dup2(pipe_ends[1], STDOUT_FILENO) < 0 ||
            gpulap_add_file_sink(game, "-") != GPULAP_OK)
            return 1;
        for (int i = 0; i < 50000; i++)
            GPULAP_INSTANT(game, "more than a pipe holds");
    }
    if (strcmp(way, "fork") == 0) {
        const pid_t child = fork();
        if (child == 0)
            exit(0);
        waitpid(child, NULL, 0);
        leaver_play(game);
    }
#endif
    return 0;
}

/* ---- The tests ---- */

static const char *program;

static void run_program(const char *way) {
    gpulap_file_remove("left-1.gpulap");
    gpulap_file_remove("left-2.gpulap");
    int status;
#ifdef _WIN32
    status = (int)_spawnl(_P_WAIT, program, "test_exit", way, NULL);
#else
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        execl(program, program, way, NULL);
        _exit(1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
#endif
    assert_int_equal(status, 0);
}

static uint64_t count_of(const char *text, const char *part) {
    uint64_t count = 0;
    for (; *text; text++)
        count += *text == *part && strncmp(text, part, strlen(part)) == 0;
    return count;
}

/* Each file is whole, and has from `least` to `most` frames. */
static struct audit check_files(uint64_t least, uint64_t most) {
    const struct audit audit = audit_capture("left.gpulap", GPULAP_OK);
    assert_in_range(audit.frames, least, most);
    const char *json = read_file("left.json", NULL), *csv = read_file("left.csv", NULL);
    assert_in_range(count_of(json, "\"pass\""), least, most);
    assert_string_equal(strchr(json, ']'), "]}\n");
    assert_in_range(count_of(csv, ",,1,,,\n"), least, most);
    assert_int_equal(csv[strlen(csv) - 1], '\n');
    assert_in_range(strtoull(read_file("left.folded", NULL) + strlen("q;pass "), NULL, 10) / 10, least, most);
    size_t size;
    const uint8_t *trace = (const uint8_t *)read_file("left.pftrace", &size);
    struct byte_reader packets = {trace, trace + size, false};
    uint64_t packet_count = 0;
    for (; packets.at != packets.end; packet_count++)
        assert_true(gpulap_get_byte(&packets) == 0x0a && !gpulap_get_span(&packets).failed);
    assert_true(packet_count >= 4 * least);
    return audit;
}

static void return_from_main_keeps_frames_events_and_a_due_dump(void **state) {
    (void)state;
    run_program("return");
    assert_int_equal(check_files(LEAVER_FRAMES, LEAVER_FRAMES).thread_names, 1);
    assert_int_equal(audit_capture("left-1.gpulap", GPULAP_OK).frames, LEAVER_FRAMES);
}

static void exit_does_not_call_the_engine_which_gets_its_memory_back_later(void **state) {
    (void)state;
    run_program("guard");
}

static void later_destructor_may_retire_frames_and_destroy(void **state) {
    (void)state;
    run_program("late");
    check_files(2 * LEAVER_FRAMES, 2 * LEAVER_FRAMES);
    run_program("late-destroy");
    assert_int_equal(check_files(2 * LEAVER_FRAMES, 2 * LEAVER_FRAMES).thread_names, 2);
}

static void engine_s_sink_costs_the_files_no_event_and_misses_none_itself(void **state) {
    (void)state;
    run_program("own-sink");
    assert_int_equal(check_files(LEAVER_FRAMES, LEAVER_FRAMES).thread_names, 1);
    assert_int_equal(count_of(read_file("left.json", NULL), "\"step\""), STEPS);
    run_program("own-sink-destroy");
    assert_int_equal(count_of(read_file("left.json", NULL), "\"step\""), STEPS + 1);
}

#ifdef __linux__
static void watcher_stops_at_exit_and_may_be_freed_later(void **state) {
    (void)state;
    run_program("watcher");
    check_files(LEAVER_FRAMES, LEAVER_FRAMES);
}
#endif

static void other_threads_may_run_on_or_hold_locks(void **state) {
    (void)state;
    run_program("busy");
    check_files(LEAVER_FRAMES, UINT32_MAX);
    run_program("locked");
    check_files(LEAVER_FRAMES, LEAVER_FRAMES);
}

static void library_may_be_unloaded(void **state) {
    (void)state;
    run_program("unload");
    check_files(LEAVER_FRAMES, LEAVER_FRAMES);
}

#ifndef _WIN32
static void pipe_that_nobody_reads_holds_up_neither_the_exit_nor_other_files(void **state) {
    (void)state;
    run_program("stalled");
    check_files(LEAVER_FRAMES, LEAVER_FRAMES);
}

static void child_of_a_fork_exits_without_touching_the_files(void **state) {
    (void)state;
    run_program("fork");
    check_files(2 * LEAVER_FRAMES, 2 * LEAVER_FRAMES);
}
#endif

int main(int count, char **arguments) {
    if (count > 1)
        return play_and_end(arguments[1]);
    program = arguments[0];
    const struct CMUnitTest tests[] = {
        SINK_TEST(return_from_main_keeps_frames_events_and_a_due_dump),
        SINK_TEST(exit_does_not_call_the_engine_which_gets_its_memory_back_later),
        SINK_TEST(later_destructor_may_retire_frames_and_destroy),
        SINK_TEST(engine_s_sink_costs_the_files_no_event_and_misses_none_itself),
#ifdef __linux__
        SINK_TEST(watcher_stops_at_exit_and_may_be_freed_later),
#endif
        SINK_TEST(other_threads_may_run_on_or_hold_locks),
        SINK_TEST(library_may_be_unloaded),
#ifndef _WIN32
        SINK_TEST(pipe_that_nobody_reads_holds_up_neither_the_exit_nor_other_files),
        SINK_TEST(child_of_a_fork_exits_without_touching_the_files),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
