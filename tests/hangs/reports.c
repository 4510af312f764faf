/* A callback and a sink for reports of hangs. */
#include "hangs/reports.h"

#include <stdio.h>
#include <string.h>

struct reports reports;

static void keep_text(void *user, gpulap_hang_line kind, const char *text) {
    (void)user;
    reports.kind = kind;
    (void)snprintf(reports.text, sizeof reports.text, "%s", text);
    reports.count++;
}

static void append(const char *mark, const char *text) {
    const size_t length = strlen(reports.scopes);
    (void)snprintf(reports.scopes + length, sizeof reports.scopes - length, "%s%s", mark, text);
}

static void close_scopes(uint32_t depth) {
    for (; reports.depth > depth; reports.depth--)
        append(")", "");
}

static void keep_scopes(void *user, const gpulap_event *events, size_t count) {
    static const char *const marks[] = {"+", "!", "?", "-"};
    (void)user;
    if (events->kind != GPULAP_EVENT_HANG)
        return;
    reports.sink_count++;
    reports.suspect_count = 0;
    *reports.scopes = 0;
    for (const gpulap_event *line = events; line != events + count; line++) {
        if (line->as.value < GPULAP_HANG_FINISHED)
            continue;
        reports.suspect_count += line->as.value == GPULAP_HANG_SUSPECT;
        close_scopes(line->depth);
        append(line->depth > reports.depth ? "(" : *reports.scopes ? " " : "", "");
        reports.depth = line->depth;
        append(marks[line->as.value - GPULAP_HANG_FINISHED], line->name);
    }
    close_scopes(0);
}

void watch(struct fixture *f, gpulap_hang_options options) {
    memset(&reports, 0, sizeof reports);
    options.on_report = keep_text;
    gpulap_add_sink(f->profiler, &(gpulap_sink){.events = keep_scopes}, NULL);
    assert_int_equal(gpulap_watch_for_hangs(f->profiler, &options), GPULAP_OK);
}

void pass_time(struct fixture *f, int64_t duration_ns) {
    for (; duration_ns > 0; duration_ns -= SECOND_NS / 10) {
        mock_sleep(SECOND_NS / 10);
        gpulap_check_for_hang(f->profiler);
    }
}

void run_until(struct fixture *f, struct mock_stop stop) {
    mock_resume(f->mock);
    mock_stop_gpu(f->mock, stop);
    mock_run(f->mock);
    assert_true(mock_has_stopped(f->mock, &(uint32_t){0}));
}

bool report_holds(struct fixture *f, const char *words) {
    const bool holds = reports.count && strstr(reports.text, words);
    if (!holds)
        print_error("expected \"%s\" in the report, got:\n%s\n", words, reports.text);
    f->log[GPULAP_ERROR_DEVICE_LOST].expected |= reports.kind == GPULAP_HANG_DEVICE_LOST;
    return holds && fixture_logged(f, GPULAP_ERROR_HANG, "");
}
