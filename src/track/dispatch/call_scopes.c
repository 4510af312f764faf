/* Begins the scopes of calls, and tells a spin from a poll now and then.
 *
 * A thread spins if it asks about the same thing again and again, at a short and even pace, and does nothing else that
 * gpulap sees, until the answer changes or it goes on to a wait that blocks. */
#include "track/dispatch/call_scopes.h"

#include "cpu/cpu.h"

#include <string.h>

#define MAX_POLLED_OBJECTS 8
#define MIN_SPIN_REPEATS 2

/* Between two polls. The first allows for a sleep of a millisecond, and the second for the jitter of a tight loop. */
#define MAX_POLL_GAP_NS 2500000
#define POLL_GAP_SLACK_NS 100000

/* After this many repeats over this long, a long gap is taken to mean that the thread was preempted, or has fallen back
 * to sleeping. A burst of polls that work follows is over sooner. */
#define CERTAIN_SPIN_REPEATS 16
#define CERTAIN_SPIN_NS 300000
#define MAX_CERTAIN_SPIN_GAP_NS 50000000

struct polled_object {
    const gpulap_site *site;
    uint64_t handle;
    uint64_t progress;
};

/* This thread's latest run of polls. */
static GPULAP_THREAD_LOCAL struct poll_run {
    bool is_recording;
    uint32_t object_count; /* 0 if there is no run */
    uint32_t repeats;      /* polls that learnt nothing new */
    int64_t begin_ns, last_ns, longest_gap_ns;
    struct polled_object objects[MAX_POLLED_OBJECTS];
} this_poll_run;

static gpulap_profiler *profiler_if_used(const struct tracked_device *device) {
    return atomic_load_explicit(&device->activity.is_used, memory_order_relaxed) ? device->profiler : NULL;
}

static bool continues_poll_run(const struct poll_run *run, int64_t now_ns) {
    const int64_t gap_ns = now_ns - run->last_ns;
    if (run->repeats >= CERTAIN_SPIN_REPEATS && run->last_ns - run->begin_ns >= CERTAIN_SPIN_NS)
        return gap_ns <= MAX_CERTAIN_SPIN_GAP_NS;
    return gap_ns <= MAX_POLL_GAP_NS && (!run->repeats || gap_ns <= 4 * run->longest_gap_ns + POLL_GAP_SLACK_NS);
}

static void restart_poll_run(struct poll_run *run, int64_t now_ns) {
    run->repeats = 0;
    run->begin_ns = now_ns;
    run->longest_gap_ns = 0;
}

gpulap_profiler *gpulap_begin_call(const struct tracked_device *device, const gpulap_site *site) {
    gpulap_profiler *profiler = profiler_if_used(device);
    struct poll_run *run = &this_poll_run;
    if (GPULAP_UNLIKELY(run->object_count && run->repeats >= MIN_SPIN_REPEATS) &&
        strcmp(site->category, run->objects[0].site->category) == 0 && continues_poll_run(run, gpulap_now_ns()))
        gpulap_cpu_add_scope(profiler, run->objects[0].site, NULL, run->begin_ns, gpulap_now_ns());
    run->object_count = 0;
    run->is_recording = false;
    gpulap_cpu_begin(profiler, site);
    return profiler;
}

void gpulap_note_poll(const struct tracked_device *device, const gpulap_site *site, uint64_t handle,
                      uint64_t progress) {
    struct poll_run *run = &this_poll_run;
    if (run->is_recording)
        return;
    const int64_t now_ns = gpulap_now_ns();
    if (run->object_count && continues_poll_run(run, now_ns)) {
        run->longest_gap_ns = GPULAP_MAX(run->longest_gap_ns, now_ns - run->last_ns);
    } else {
        run->object_count = 0;
        restart_poll_run(run, now_ns);
    }
    run->last_ns = now_ns;

    struct polled_object *object = run->objects, *const end = object + run->object_count;
    while (object != end && (object->handle != handle || object->site != site))
        object++;
    if (object == end) {
        if (run->object_count < MAX_POLLED_OBJECTS)
            run->objects[run->object_count++] = (struct polled_object){site, handle, progress};
    } else if (progress == object->progress) {
        run->repeats += run->repeats < CERTAIN_SPIN_REPEATS;
    } else {
        if (progress > object->progress && run->repeats >= MIN_SPIN_REPEATS)
            gpulap_cpu_add_scope(profiler_if_used(device), site, NULL, run->begin_ns, now_ns);
        object->progress = progress;
        restart_poll_run(run, now_ns);
    }
}

void gpulap_note_recording(bool has_begun) {
    this_poll_run.object_count = 0;
    this_poll_run.is_recording = has_begun;
}
