/* Keeps the reports of hangs that a profiler on the mock makes, and lets virtual time pass under its watchdog. */
#ifndef TESTS_HANGS_REPORTS_H
#define TESTS_HANGS_REPORTS_H

#include "mock/fixture.h"

#include <gpulap/hang.h>

#define SECOND_NS INT64_C(1000000000)

/* What the callback and the sink were last given. */
struct reports {
    _Atomic uint32_t count;
    gpulap_hang_line kind;
    char text[16384];
    uint32_t sink_count;
    char scopes[4096]; /* such as "+shadows ?post(!bloom) -ui": finished, around a suspect, suspect, not reached */
    uint32_t depth, suspect_count;
};
extern struct reports reports;

/* Clears the reports, and watches with these options and a callback. */
void watch(struct fixture *f, gpulap_hang_options options);

/* Checks ten times in each second. */
void pass_time(struct fixture *f, int64_t duration_ns);

/* Runs the GPU until it stops, after this many commands of work. It hangs, unless `stop` says otherwise. */
void run_until(struct fixture *f, struct mock_stop stop);

/* Asserts the kind of the last report and that its text holds these words, and forgives the log its lines. */
#define assert_report(f, expected_kind, words)         \
    do {                                               \
        assert_true(report_holds(f, words));           \
        assert_int_equal(reports.kind, expected_kind); \
    } while (0)
bool report_holds(struct fixture *f, const char *words);

#endif
