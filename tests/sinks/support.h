/* What the tests of the sinks share: a host that counts, files, and a sink that checks a story's memory. */
#ifndef TESTS_SINKS_SUPPORT_H
#define TESTS_SINKS_SUPPORT_H

#include "base/host.h"
#include "sinks/story.h"

#include <gpulap/capture.h>
#include <gpulap/sinks.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Lists a test that fails afterwards if it leaks. */
#define SINK_TEST(test) cmocka_unit_test_setup_teardown(test, support_setup, support_teardown)
int support_setup(void **state);
int support_teardown(void **state);

extern const gpulap_host counting_host;

extern struct host_record {
    _Atomic uint64_t allocations, live_bytes, peak_bytes;
    uint64_t failing_allocation; /* numbered from 1 */
    _Atomic unsigned lines[GPULAP_RESULT_COUNT];
    char first_messages[GPULAP_RESULT_COUNT][1024];
} host_record;

#define assert_said(code, words) assert_non_null(strstr(host_record.first_messages[code], words))

/* The content is terminated, and valid until the test ends. `size` may be null. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);

/* A lossless sink that has been started. */
gpulap_sink open_sink(const char *path);
void close_sink(gpulap_sink sink);
gpulap_result replay_to(const char *path, gpulap_sink sink);

/* Threads with new ids are named, submit, leave a scope open and exit, one each millisecond. */
void emit_passing_threads(const gpulap_sink *sink, uint32_t first_id, uint32_t count);

/* Says that "the ring is full" has occurred this often. */
void emit_diagnostic(const gpulap_sink *sink, int64_t count);

/* Replays a story's memory events, and counts each that does not follow from those before, or counter that differs. */
struct audit {
    unsigned faults;
    uint64_t frames, side_works, frames_lost, first_frame, last_frame, scopes;
    unsigned thread_names, names_before_counters;
    int64_t diagnostic_count; /* as the last diagnostic gives it */
    bool has_counter;
    int64_t total_bytes, counter_bytes, ledger_ns;
    bool is_live[STORY_ALLOCATIONS], is_bound[STORY_ALLOCATIONS];
};

struct audit audit_capture(const char *path, gpulap_result expected);
void assert_audit_matches(const struct audit *audit, const struct story *story);

#endif
