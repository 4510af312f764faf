/* The sink that the tests of CPU events share. */
#ifndef TESTS_CPU_LISTENER_H
#define TESTS_CPU_LISTENER_H

#include <gpulap/cpu.h>
#include <gpulap/sink.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Checks the order and the pairing of all that it gets, and keeps the first of it as text. */
struct listener {
    char text[2048];
    gpulap_event first[32];
    uint64_t event_count; /* of what the threads recorded, and the marks of frames and losses */
    _Atomic uint64_t kind_counts[GPULAP_EVENT_TAG + 1];
    uint64_t lost_count;
    uint64_t fault_count;
    struct heard_thread {
        uint32_t id;
        uint32_t depth;
        int64_t latest_ns;
        int64_t begin_ns[GPULAP_MAX_DEPTH];
        uint64_t names[GPULAP_MAX_DEPTH];
    } threads[512];
};

/* Clears and attaches a listener, and returns the profiler. */
gpulap_profiler *listen_to(gpulap_profiler *profiler, struct listener *heard);

/* Flushes, and asserts that all was in order and, unless `text` is null, that this was heard. */
void assert_heard(gpulap_profiler *profiler, const struct listener *heard, const char *text);

/* Scopes called "work", one after another. */
void record_scopes(gpulap_profiler *profiler, int count);

#endif
