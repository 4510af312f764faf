/* The sink that the tests of CPU events share. */
#include "cpu/listener.h"

#include "support/basics.h"

#include <stdio.h>
#include <string.h>

static void check_event(struct listener *heard, const gpulap_event *event) {
    struct heard_thread *thread = heard->threads;
    while (thread->id && thread->id != event->thread_id)
        thread++;
    thread->id = event->thread_id;
    const uint64_t name = hash_text(0, event->name);
    heard->fault_count += event->time_ns < thread->latest_ns;
    thread->latest_ns = event->time_ns;
    if (event->kind == GPULAP_EVENT_BEGIN) {
        heard->fault_count += event->depth != thread->depth++;
        thread->begin_ns[event->depth] = event->time_ns;
        thread->names[event->depth] = name;
    } else if (event->kind == GPULAP_EVENT_END) {
        heard->fault_count += event->depth != --thread->depth || thread->names[event->depth] != name ||
                              event->as.value != event->time_ns - thread->begin_ns[event->depth];
    } else if (event->kind == GPULAP_EVENT_EVENTS_LOST) {
        heard->lost_count += (uint64_t)event->as.value;
    }
}

static void hear_events(void *user, const gpulap_event *events, size_t count) {
    static const char signs[] = "+-!#@|xxm"; /* by kind */
    struct listener *heard = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        heard->kind_counts[event->kind]++;
        if (event->kind == GPULAP_EVENT_DIAGNOSTIC || event->kind == GPULAP_EVENT_THREAD_EXIT)
            continue;
        check_event(heard, event);
        if (heard->event_count < COUNT_OF(heard->first)) {
            heard->first[heard->event_count] = *event;
            (void)snprintf(heard->text + strlen(heard->text), 64, "%c%s ", signs[event->kind], event->name);
        }
        heard->event_count++;
    }
}

gpulap_profiler *listen_to(gpulap_profiler *profiler, struct listener *heard) {
    memset(heard, 0, sizeof *heard);
    assert_int_equal(gpulap_add_sink(profiler, &(gpulap_sink){.user = heard, .events = hear_events}, NULL), GPULAP_OK);
    return profiler;
}

void assert_heard(gpulap_profiler *profiler, const struct listener *heard, const char *text) {
    gpulap_flush(profiler);
    assert_int_equal(heard->fault_count, 0);
    if (text)
        assert_string_equal(heard->text, text);
}

void record_scopes(gpulap_profiler *profiler, int count) {
    for (int i = 0; i < count; i++) {
        GPULAP_CPU_BEGIN(profiler, "work");
        GPULAP_CPU_END(profiler);
    }
}
