/* A killed process, a fork, a full disk and a disk that stalls. POSIX only. */
#include "model/profiler.h"
#include "os/file.h"
#include "sinks/support.h"

#include <gpulap/cpu.h>
#include <gpulap/memory.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void hung_and_killed_process_leaves_readable_files(void **state) {
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        const gpulap_sink capture = open_sink("killed.gpulap"), json = open_sink("killed.json");
        story_emit(&(struct story){.seed = 1}, &capture, 7);
        story_emit(&(struct story){.seed = 1}, &json, 7);
        sleep(1);
        (void)raise(SIGKILL);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WTERMSIG(status), SIGKILL);
    assert_int_equal(audit_capture("killed.gpulap", GPULAP_ERROR_TRUNCATED).frames, 7);
    const char *json = read_file("killed.json", NULL);
    assert_non_null(strstr(json, "\"frame\":7,"));
    assert_string_equal(strrchr(json, ']'), "]}\n");
}

static void list_event_names(void *user, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (events[i].kind != GPULAP_EVENT_COUNTER)
            (void)snprintf((char *)user + strlen(user), 32, "%s;", events[i].name);
}

static gpulap_profiler *trace_to(const char *path) {
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, path), GPULAP_OK);
    return profiler;
}

static void events_just_before_a_hang_reach_the_file(void **state) {
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        gpulap_profiler *profiler = trace_to("hung.gpulap");
        gpulap_ledger *ledger;
        gpulap_create_ledger(NULL, &ledger);
        gpulap_attach_ledger(ledger, profiler);
        gpulap_track_name(ledger, VK_OBJECT_TYPE_DEVICE_MEMORY, 64, "last texture");
        gpulap_track_allocation(ledger, (VkDeviceMemory)64, 4096, 0);
        GPULAP_CPU_BEGIN(profiler, "stuck");
        sleep(1);
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    char names[256] = "";
    assert_int_equal(replay_to("hung.gpulap", (gpulap_sink){.user = names, .events = list_event_names}),
                     GPULAP_ERROR_TRUNCATED);
    assert_non_null(strstr(names, "stuck;"));
    assert_non_null(strstr(names, "last texture;"));
}

static void program_killed_before_it_has_data_leaves_the_earlier_file(void **state) {
    (void)state;
    const char *const paths[] = {"yesterday.gpulap", "yesterday.json"};
    for (int has_frame = 0; has_frame < 2; has_frame++) {
        for (size_t i = 0; i < 2; i++)
            write_file(paths[i], "yesterday", 9);
        const pid_t child = fork();
        if (child == 0) {
            gpulap_profiler *profiler = trace_to(paths[0]);
            gpulap_add_file_sink(profiler, paths[1]);
            gpulap_name_thread(profiler, "main");
            usleep(300000);
            if (has_frame) {
                gpulap_emit_frame(profiler, &(gpulap_frame){.id = 1});
                sleep(1);
            }
            (void)raise(SIGSTOP);
        }
        assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
        const bool are_locked = gpulap_file_is_being_written(paths[0]) && gpulap_file_is_being_written(paths[1]);
        assert_true(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
        assert_true(are_locked);
        for (size_t i = 0; i < 2; i++)
            assert_int_equal(strcmp(read_file(paths[i], NULL), "yesterday") != 0, has_frame);
    }
    const struct audit audit = audit_capture(paths[0], GPULAP_ERROR_TRUNCATED);
    assert_true(audit.frames == 1 && audit.thread_names == 1);
}

/* A busy machine can keep a thread waiting for longer, so one try in ten is enough. */
static void crash_a_tenth_of_a_second_after_the_first_frame_loses_nothing(void **state) {
    (void)state;
    struct audit audit = {0};
    for (int tries = 0; tries < 10 && !(audit.frames == 1 && audit.thread_names == 1); tries++) {
        unlink("crashed.gpulap");
        const pid_t child = fork();
        if (child == 0) {
            gpulap_profiler *profiler = trace_to("crashed.gpulap");
            gpulap_emit_frame(profiler, &(gpulap_frame){.id = 1});
            gpulap_name_thread(profiler, "main");
            usleep(100000);
            (void)raise(SIGKILL);
        }
        assert_int_equal(waitpid(child, NULL, 0), child);
        size_t size;
        read_file("crashed.gpulap", &size);
        if (size)
            audit = audit_capture("crashed.gpulap", GPULAP_ERROR_TRUNCATED);
    }
    assert_true(audit.frames == 1 && audit.thread_names == 1);
}

/* As when a child calls exit, and the engine's destructors run. */
static void child_of_a_fork_neither_hangs_nor_touches_the_file(void **state) {
    (void)state;
    gpulap_profiler *profiler = trace_to("forked.gpulap");
    GPULAP_INSTANT(profiler, "before");
    const pid_t child = fork();
    if (child == 0) {
        alarm(10);
        const bool is_refused =
            gpulap_flush(profiler) == GPULAP_ERROR_UNSUPPORTED && gpulap_destroy(profiler) == GPULAP_ERROR_UNSUPPORTED;
        (void)raise(is_refused ? SIGKILL : SIGTERM); /* an exit would have the sanitizers count the parent's threads */
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WTERMSIG(status), SIGKILL);
    GPULAP_INSTANT(profiler, "after");
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    char names[256] = "";
    assert_int_equal(replay_to("forked.gpulap", (gpulap_sink){.user = names, .events = list_event_names}), GPULAP_OK);
    assert_string_equal(names, "before;after;");
}

static void other_process_is_refused_by_any_link_and_a_forked_child_keeps_no_lock(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("linked.gpulap");
    unlink("soft.json");
    unlink("hard.json");
    assert_true(symlink("linked.gpulap", "soft.json") == 0 && link("linked.gpulap", "hard.json") == 0);
    const pid_t child = fork();
    if (child == 0) {
        gpulap_sink other;
        const gpulap_file_options options = {.host = counting_host};
        const bool is_refused = gpulap_open_file_sink("soft.json", &options, &other) == GPULAP_ERROR_FILE_IN_USE &&
                                gpulap_open_file_sink("hard.json", &options, &other) == GPULAP_ERROR_FILE_IN_USE;
        (void)raise(is_refused ? SIGSTOP : SIGKILL);
    }
    int status;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
    story_emit(&(struct story){.seed = 1}, &sink, 7);
    close_sink(sink);
    const bool is_locked = gpulap_file_is_being_written("linked.gpulap");
    assert_true(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    assert_false(is_locked);
    assert_int_equal(audit_capture("linked.gpulap", GPULAP_OK).frames, 7);
}

/* Fills a file up to the process's limit on file size. Returns its content. */
static const char *write_until_full(const char *path, size_t *size) {
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max}), 0);
    const gpulap_sink sink = open_sink(path);
    struct story story = {.seed = 3};
    gpulap_result result = GPULAP_OK;
    for (; result == GPULAP_OK && story.frame < 10000; result = sink.flush(sink.user))
        story_emit(&story, &sink, 2);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(result, GPULAP_ERROR_FILE);
    story_emit(&story, &sink, 100);
    assert_int_equal(sink.close(sink.user), GPULAP_ERROR_FILE);
    return read_file(path, size);
}

static void full_disk_is_reported_once_and_leaves_readable_files(void **state) {
    (void)state;
    size_t size;
    write_until_full("full.gpulap", &size);
    assert_said(GPULAP_ERROR_FILE, "cannot write full.gpulap: File too large");
    assert_true(audit_capture("full.gpulap", GPULAP_ERROR_TRUNCATED).frames > 50);
    const char *json = write_until_full("full.json", &size);
    assert_in_range(size, 50000, 100000);
    assert_string_equal(json + size - 5, "}\n]}\n");
    const char *csv = write_until_full("full.csv", &size);
    assert_in_range(size, 50000, 100000);
    assert_int_equal(csv[size - 1], '\n');
    assert_int_equal(host_record.lines[GPULAP_ERROR_FILE], 3);
}

static void *copy_pipe(void *argument) {
    FILE *copy = fopen("stalled.gpulap", "wb");
    char bytes[4096];
    for (ssize_t size; (size = read(*(int *)argument, bytes, sizeof bytes)) > 0;)
        (void)fwrite(bytes, 1, (size_t)size, copy);
    (void)fclose(copy);
    return NULL;
}

/* The disk is a pipe that nobody reads for a while, and then too slowly. */
static void stalled_disk_costs_marked_frames_and_no_wait_and_no_wrong_total(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        unlink("pipe.gpulap");
        assert_int_equal(mkfifo("pipe.gpulap", 0600), 0);
        int descriptor = open("pipe.gpulap", O_RDONLY | O_NONBLOCK);
        gpulap_sink sink;
        const gpulap_file_options options = {.buffer_bytes = 8192, .host = counting_host};
        assert_int_equal(gpulap_open_file_sink("pipe.gpulap", &options, &sink), GPULAP_OK);
        assert_int_equal(fcntl(descriptor, F_SETFL, 0), 0);

        struct story story = {.seed = seed};
        story_emit(&story, &sink, 3000);
        emit_diagnostic(&sink, 7);
        sink.frame(sink.user, &(gpulap_frame){.is_side_work = true});
        assert_in_range(host_record.peak_bytes, 1, 1 << 20);
        pthread_t reader;
        assert_int_equal(pthread_create(&reader, NULL, copy_pipe, &descriptor), 0);
        assert_int_equal(sink.flush(sink.user), GPULAP_OK);
        story_emit(&story, &sink, 1000);
        close_sink(sink);
        pthread_join(reader, NULL);
        close(descriptor);

        const struct audit audit = audit_capture("stalled.gpulap", GPULAP_OK);
        assert_audit_matches(&audit, &story);
        assert_true(audit.frames_lost > 1000 && audit.last_frame > 3000);
        assert_int_equal(audit.frames + audit.frames_lost, 4000);
        assert_int_equal(audit.diagnostic_count, 7);
        host_record.peak_bytes = 0;
    }
    unlink("pipe.gpulap");
    assert_said(GPULAP_ERROR_BUFFER_FULL, "pipe.gpulap");
}

static _Atomic bool is_flushing;

static gpulap_result note_flush(void *user) {
    (void)user;
    is_flushing = true;
    return GPULAP_OK;
}

static void *flush_profiler(void *profiler) {
    gpulap_flush(profiler);
    is_flushing = false;
    return NULL;
}

static void flush_that_waits_for_the_disk_holds_up_no_delivery(void **state) {
    (void)state;
    unlink("pipe.json");
    assert_int_equal(mkfifo("pipe.json", 0600), 0);
    int descriptor = open("pipe.json", O_RDONLY | O_NONBLOCK);
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_sink(profiler, &(gpulap_sink){.flush = note_flush}, NULL), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "pipe.json"), GPULAP_OK);
    assert_int_equal(fcntl(descriptor, F_SETFL, 0), 0);
    for (int i = 0; i < 20000; i++)
        GPULAP_INSTANT(profiler, "more than a pipe holds");

    pthread_t flusher, reader;
    assert_int_equal(pthread_create(&flusher, NULL, flush_profiler, profiler), 0);
    while (!is_flushing)
        usleep(1000);
    alarm(20);
    gpulap_emit_events(profiler, NULL, 0); /* as the end of a frame does */
    alarm(0);
    assert_true(is_flushing);

    assert_int_equal(pthread_create(&reader, NULL, copy_pipe, &descriptor), 0);
    pthread_join(flusher, NULL);
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    pthread_join(reader, NULL);
    close(descriptor);
    unlink("pipe.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SINK_TEST(hung_and_killed_process_leaves_readable_files),
        SINK_TEST(events_just_before_a_hang_reach_the_file),
        SINK_TEST(program_killed_before_it_has_data_leaves_the_earlier_file),
        SINK_TEST(crash_a_tenth_of_a_second_after_the_first_frame_loses_nothing),
        SINK_TEST(child_of_a_fork_neither_hangs_nor_touches_the_file),
        SINK_TEST(other_process_is_refused_by_any_link_and_a_forked_child_keeps_no_lock),
        SINK_TEST(flush_that_waits_for_the_disk_holds_up_no_delivery),
        SINK_TEST(full_disk_is_reported_once_and_leaves_readable_files),
        SINK_TEST(stalled_disk_costs_marked_frames_and_no_wait_and_no_wrong_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
