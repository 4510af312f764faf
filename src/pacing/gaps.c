/* Finds the cause of each gap on a queue. */
#include "pacing/gaps.h"

#include "base/text.h"
#include "model/tree.h"

#include <stdio.h>

#define MAX_GAP_REASONS 64
#define MOST_STARTING_NS 200000 /* work takes up to about this long to start once nothing holds it up */

void gpulap_add_gap_time(struct host *host, gap_times *gaps, struct gap_time gap) {
    for (size_t i = 0; i < gaps->count; i++) {
        struct gap_time *at = &gaps->items[i];
        if (at->reason.cause == gap.reason.cause && at->reason.queue == gap.reason.queue &&
            at->reason.semaphore == gap.reason.semaphore && at->reason.signaller_queue == gap.reason.signaller_queue) {
            at->time_ns += gap.time_ns;
            return;
        }
    }
    if (gaps->count >= MAX_GAP_REASONS && gap.reason.semaphore != GPULAP_NO_NAME) {
        gap.reason.semaphore = GPULAP_NO_NAME;
        gpulap_add_gap_time(host, gaps, gap);
    } else if (gpulap_array_reserve(host, gaps, gaps->count + 1)) {
        gaps->items[gaps->count++] = gap;
    }
}

/* One queue, as it is followed through the stretch. */
struct queue_walk {
    struct gpu_timeline *timeline;
    struct gpu_stretch *stretch;
    gap_times *gaps;
    uint8_t queue;
    int64_t reached_ns, end_ns;
};

static void push_interval(struct host *host, interval_array *intervals, gpulap_interval interval) {
    if (gpulap_array_reserve(host, intervals, intervals->count + 1))
        intervals->items[intervals->count++] = interval;
}

static void idle_for_reason(struct queue_walk *walk, int64_t until_ns, struct gap_reason reason) {
    const gpulap_interval idle = {walk->reached_ns, GPULAP_MIN(until_ns, walk->end_ns)};
    if (idle.end_ns <= idle.begin_ns)
        return;
    gpulap_add_gap_time(walk->timeline->host, walk->gaps,
                        (struct gap_time){reason, (double)(idle.end_ns - idle.begin_ns)});
    if (walk->stretch->on_gap)
        walk->stretch->on_gap(walk->stretch->user, idle, reason);
    if (reason.cause == GPULAP_GAP_STARTING)
        push_interval(walk->timeline->host, &walk->stretch->occupied, idle);
    if (reason.cause == GPULAP_GAP_DISPLAY)
        push_interval(walk->timeline->host, &walk->stretch->display, idle);
    walk->reached_ns = idle.end_ns;
}

static void idle_until(struct queue_walk *walk, int64_t until_ns, gpulap_gap_cause cause) {
    idle_for_reason(walk, until_ns, (struct gap_reason){(uint8_t)cause, walk->queue, 0, GPULAP_NO_NAME});
}

/* When the work of a queue with this number ended. Work that is not here yet belongs to a later frame, and is taken to
 * have held the waiting work up to the last. */
static int64_t end_of_signaller(const struct queue_timeline *queue, uint32_t number) {
    size_t low = queue->first, high = queue->work.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (queue->work.items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == queue->work.count)
        return number > queue->last_number ? INT64_MAX : INT64_MIN;
    const struct queue_work *work = &queue->work.items[low];
    return work->number == number || work->has_hidden_gaps ? work->time.end_ns : INT64_MIN;
}

/* The gap before some work goes first to its submit, then to the signal that came last, and the rest to a signal whose
 * time is not known. */
static void explain_gap(struct queue_walk *walk, const struct queue_work *work) {
    const int64_t begin_ns = work->time.begin_ns;
    idle_until(walk, GPULAP_MIN(work->submit_ns, begin_ns), GPULAP_GAP_NOT_SUBMITTED);
    const struct work_wait *last = NULL, *untimed = NULL;
    int64_t last_ns = INT64_MIN;
    for (const struct work_wait *wait = work->waits; wait != work->waits + work->wait_count; wait++) {
        const uint8_t cause = wait->reason.cause;
        const bool is_timed = cause == GPULAP_GAP_QUEUE ? wait->signaller_number != 0 : cause == GPULAP_GAP_HOST;
        const int64_t signal_ns =
            cause == GPULAP_GAP_QUEUE
                ? end_of_signaller(&walk->timeline->queues[wait->reason.signaller_queue], wait->signaller_number)
                : wait->signal_ns;
        if (!is_timed && (!untimed || cause == GPULAP_GAP_DISPLAY)) {
            untimed = wait;
        } else if (is_timed && signal_ns > last_ns) {
            last = wait;
            last_ns = signal_ns;
        }
    }
    if (last)
        idle_for_reason(walk, GPULAP_MIN(last_ns, begin_ns), last->reason);
    const bool is_prompt = begin_ns - GPULAP_MAX(work->submit_ns, walk->reached_ns) <= MOST_STARTING_NS;
    if (untimed && !is_prompt)
        idle_for_reason(walk, begin_ns, untimed->reason);
    else
        idle_until(walk, begin_ns,
                   work->has_submit && (is_prompt || walk->timeline->is_tracked) ? GPULAP_GAP_STARTING
                                                                                 : GPULAP_GAP_UNKNOWN);
}

static void walk_queue(struct queue_walk walk) {
    struct queue_timeline *queue = &walk.timeline->queues[walk.queue];
    struct gpu_stretch *stretch = walk.stretch;
    for (size_t i = queue->first; i < queue->work.count && walk.reached_ns < walk.end_ns; i++) {
        const struct queue_work *work = &queue->work.items[i];
        explain_gap(&walk, work);
        const gpulap_interval busy = {walk.reached_ns, GPULAP_MIN(work->time.end_ns, walk.end_ns)};
        if (busy.end_ns <= busy.begin_ns)
            continue;
        push_interval(walk.timeline->host, &stretch->busy, busy);
        push_interval(walk.timeline->host, &stretch->occupied, busy);
        if (work->time.end_ns == busy.end_ns)
            push_interval(walk.timeline->host, &stretch->ends, (gpulap_interval){busy.end_ns, busy.end_ns});
        stretch->queue_busy_ns[walk.queue] += (double)(busy.end_ns - busy.begin_ns);
        stretch->has_hidden_gaps |= work->has_hidden_gaps;
        walk.reached_ns = busy.end_ns;
    }
    idle_until(&walk, walk.end_ns, GPULAP_GAP_NOT_SUBMITTED);
}

static void merge_intervals(interval_array *intervals) {
    gpulap_interval *items = intervals->items;
    gpulap_sort_intervals(items, intervals->count);
    size_t kept = 0;
    for (size_t i = 0; i < intervals->count; i++) {
        if (kept && items[i].begin_ns <= items[kept - 1].end_ns)
            items[kept - 1].end_ns = GPULAP_MAX(items[kept - 1].end_ns, items[i].end_ns);
        else
            items[kept++] = items[i];
    }
    intervals->count = kept;
}

void gpulap_take_gpu_stretch(struct gpu_timeline *timeline, gpulap_interval time, struct gpu_stretch *stretch,
                             gap_times *gaps) {
    stretch->busy.count = stretch->occupied.count = stretch->display.count = stretch->ends.count = gaps->count = 0;
    stretch->has_hidden_gaps = false;
    for (struct queue_timeline *queue = timeline->queues; queue != timeline->queues + timeline->queue_count; queue++)
        while (queue->first < queue->work.count && queue->work.items[queue->first].time.end_ns <= time.begin_ns)
            queue->first++;
    for (uint32_t queue = 0; queue < timeline->queue_count; queue++) {
        stretch->queue_busy_ns[queue] = 0;
        if (timeline->queues[queue].name)
            walk_queue((struct queue_walk){timeline, stretch, gaps, (uint8_t)queue, time.begin_ns, time.end_ns});
    }
    merge_intervals(&stretch->busy);
    merge_intervals(&stretch->occupied);
    merge_intervals(&stretch->display);
    merge_intervals(&stretch->ends);
}

void gpulap_describe_gap(const struct gpu_timeline *timeline, struct gap_reason reason, gpulap_gap *gap) {
    static const char *const texts[] = {
        [GPULAP_GAP_UNKNOWN] = "for a reason that only tracking records",
        [GPULAP_GAP_NOT_SUBMITTED] = "waiting for the CPU to submit",
        [GPULAP_GAP_STARTING] = "while submitted work starts",
        [GPULAP_GAP_QUEUE] = "from ",
        [GPULAP_GAP_HOST] = "from the host",
        [GPULAP_GAP_SEMAPHORE] = "from an unknown signaller",
        [GPULAP_GAP_DISPLAY] = "waiting for the display",
    };
    *gap = (gpulap_gap){.cause = reason.cause};
    gpulap_copy_name_end(gap->queue, sizeof gap->queue, timeline->queues[reason.queue].name);
    if (reason.semaphore != GPULAP_NO_NAME)
        gpulap_copy_name_end(gap->semaphore, sizeof gap->semaphore,
                             timeline->semaphores.list.items[reason.semaphore].text);
    const char *signaller = timeline->queues[reason.signaller_queue].name;
    if (reason.cause == GPULAP_GAP_QUEUE)
        gpulap_copy_name_end(gap->signaller_queue, sizeof gap->signaller_queue,
                             signaller ? signaller : "another queue");
    const char *quote = *gap->semaphore ? "\"" : "";
    if (reason.cause >= GPULAP_GAP_QUEUE && reason.cause <= GPULAP_GAP_SEMAPHORE)
        (void)snprintf(gap->text, sizeof gap->text, "waiting for %s%s%s %s%s", quote,
                       *gap->semaphore ? gap->semaphore : "a semaphore", quote, texts[reason.cause],
                       gap->signaller_queue);
    else
        (void)snprintf(gap->text, sizeof gap->text, "%s", texts[reason.cause]);
}

void gpulap_gpu_stretch_free(struct host *host, struct gpu_stretch *stretch) {
    gpulap_array_free(host, &stretch->busy);
    gpulap_array_free(host, &stretch->occupied);
    gpulap_array_free(host, &stretch->display);
    gpulap_array_free(host, &stretch->ends);
}
