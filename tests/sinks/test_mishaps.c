/* A killed process, a full disk and a disk that stalls. POSIX only. */
#include "sinks/support.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void hung_and_killed_process_loses_at_most_a_second(void **state) {
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        const gpulap_sink capture = open_sink("killed.gpulap"), json = open_sink("killed.json");
        story_tell(&(struct story){.seed = 1}, &capture, 7);
        story_tell(&(struct story){.seed = 1}, &json, 7);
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

/* Fills a file up to the process's limit on file size. Returns its content. */
static const char *write_until_full(const char *path, size_t *size) {
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max}), 0);
    const gpulap_sink sink = open_sink(path);
    struct story story = {.seed = 3};
    gpulap_result result = GPULAP_OK;
    for (; result == GPULAP_OK && story.frame < 10000; result = sink.flush(sink.user))
        story_tell(&story, &sink, 2);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(result, GPULAP_ERROR_FILE);
    story_tell(&story, &sink, 100);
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
        story_tell(&story, &sink, 3000);
        assert_in_range(host_record.peak_bytes, 1, 1 << 20);
        pthread_t reader;
        assert_int_equal(pthread_create(&reader, NULL, copy_pipe, &descriptor), 0);
        assert_int_equal(sink.flush(sink.user), GPULAP_OK);
        story_tell(&story, &sink, 1000);
        close_sink(sink);
        pthread_join(reader, NULL);
        close(descriptor);

        const struct audit audit = audit_capture("stalled.gpulap", GPULAP_OK);
        assert_audit_matches(&audit, &story);
        assert_true(audit.frames_lost > 1000 && audit.last_frame > 3000);
        assert_int_equal(audit.frames + audit.frames_lost, 4000);
        host_record.peak_bytes = 0;
    }
    unlink("pipe.gpulap");
    assert_said(GPULAP_ERROR_BUFFER_FULL, "pipe.gpulap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SINK_TEST(hung_and_killed_process_loses_at_most_a_second),
        SINK_TEST(full_disk_is_reported_once_and_leaves_readable_files),
        SINK_TEST(stalled_disk_costs_marked_frames_and_no_wait_and_no_wrong_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
