/* Turns frames into the work of each queue. */
#include "pacing/gpu_timeline.h"

#include "base/text.h"

#define MAX_QUEUE_WORK 65536 /* that is still to be judged; past it the oldest is dropped */
#define MAX_SEMAPHORE_NAMES 128
#define LEAST_SCOPE_GAP_NS 20000 /* a shorter gap between scopes is the cost of their stamps and barriers */

static struct queue_timeline *use_queue(struct gpu_timeline *timeline, const gpulap_frame *frame, uint32_t index) {
    struct queue_timeline *queue = &timeline->queues[index];
    if (!queue->name)
        queue->name = gpulap_text_copy_name(timeline->host, frame->queues[index].name);
    timeline->queue_count = GPULAP_MAX(timeline->queue_count, index + 1);
    return queue;
}

static void insert_queue_work(struct gpu_timeline *timeline, const gpulap_frame *frame, uint32_t index,
                              const struct queue_work *work) {
    struct queue_timeline *queue = use_queue(timeline, frame, index);
    queue->first += queue->work.count - queue->first == MAX_QUEUE_WORK;
    if (queue->first > queue->work.count / 2) {
        queue->work.count -= queue->first;
        memmove(queue->work.items, queue->work.items + queue->first, queue->work.count * sizeof *work);
        queue->first = 0;
    }
    if (!queue->name || !gpulap_array_reserve(timeline->host, &queue->work, queue->work.count + 1))
        return;
    struct queue_work *at = &queue->work.items[queue->work.count++];
    for (; at != queue->work.items + queue->first && at[-1].time.begin_ns > work->time.begin_ns; at--)
        *at = at[-1];
    *at = *work;
    queue->last_number = GPULAP_MAX(queue->last_number, work->number);
}

/* ---- From submissions ---- */

/* Those past the limit go without a name. */
static uint32_t number_semaphore(struct gpu_timeline *timeline, const char *name) {
    struct names *names = &timeline->semaphores;
    if (names->list.count < MAX_SEMAPHORE_NAMES)
        return gpulap_names_intern(timeline->host, names, name, strlen(name));
    for (uint32_t number = 0; number < MAX_SEMAPHORE_NAMES; number++)
        if (strcmp(names->list.items[number].text, name) == 0)
            return number;
    return GPULAP_NO_NAME;
}

/* Of the waits with one signaller, only the one that is signalled last can hold the work up. */
static void add_work_wait(struct gpu_timeline *timeline, struct queue_work *work, uint8_t queue,
                          const gpulap_semaphore_use *use) {
    static const uint8_t causes[] = {
        [GPULAP_SIGNALLER_UNKNOWN] = GPULAP_GAP_SEMAPHORE,
        [GPULAP_SIGNALLER_QUEUE] = GPULAP_GAP_QUEUE,
        [GPULAP_SIGNALLER_HOST] = GPULAP_GAP_HOST,
        [GPULAP_SIGNALLER_DISPLAY] = GPULAP_GAP_DISPLAY,
    };
    const uint8_t cause = use->signaller < GPULAP_COUNT_OF(causes) ? causes[use->signaller] : GPULAP_GAP_SEMAPHORE;
    const uint8_t from = cause == GPULAP_GAP_QUEUE ? use->signaller_queue : 0;
    if (use->is_signal || from >= GPULAP_MAX_QUEUES || (cause == GPULAP_GAP_QUEUE && from == queue))
        return;
    struct work_wait *wait = work->waits, *end = wait + work->wait_count;
    while (wait != end && (wait->reason.cause != cause || wait->reason.signaller_queue != from))
        wait++;
    if (wait == end ? work->wait_count == MAX_WORK_WAITS
                    : wait->signaller_number >= use->signaller_number && wait->signal_ns >= use->signal_ns)
        return;
    if (wait == end)
        work->wait_count++;
    /* A swapchain has a semaphore for each image, which would split one cause into several. */
    const uint32_t name = cause == GPULAP_GAP_DISPLAY ? GPULAP_NO_NAME : number_semaphore(timeline, use->name);
    *wait = (struct work_wait){{cause, queue, from, name}, use->signaller_number, use->signal_ns};
}

static struct queue_work begin_submitted_work(struct gpu_timeline *timeline, const gpulap_submission *submission) {
    struct queue_work work = {{submission->begin_ns, submission->begin_ns}, submission->time_ns, .has_submit = true};
    timeline->is_tracked |= submission->semaphore_count != 0;
    for (uint32_t i = 0; i < submission->semaphore_count; i++)
        add_work_wait(timeline, &work, submission->queue, &submission->semaphores[i]);
    return work;
}

/* A submission that lacks a stamp joins its neighbour on that side. Returns the time that the work covers. */
static double add_submitted_work(struct gpu_timeline *timeline, const gpulap_frame *frame, uint32_t queue) {
    struct queue_work work;
    bool has_work = false, has_end = true;
    double covered_ns = 0;
    for (uint32_t i = 0; i <= frame->submission_count; i++) {
        const gpulap_submission *next = i < frame->submission_count ? &frame->submissions[i] : NULL;
        if (next && (!next->number || next->queue != queue))
            continue;
        const bool has_begin = next && next->begin_ns != GPULAP_UNKNOWN;
        if (has_work && (!next || (has_begin && has_end))) {
            insert_queue_work(timeline, frame, queue, &work);
            covered_ns += (double)(work.time.end_ns - work.time.begin_ns);
            has_work = false;
        }
        if (!next || (!has_work && !has_begin))
            continue;
        if (has_work)
            work.has_hidden_gaps = true;
        else
            work = begin_submitted_work(timeline, next);
        has_work = true;
        has_end = next->end_ns != GPULAP_UNKNOWN;
        work.time.end_ns = GPULAP_MAX(work.time.end_ns, has_end ? next->end_ns : next->begin_ns);
        work.number = next->number;
    }
    return covered_ns;
}

/* ---- From scopes, where submits were not announced, and in captures of 0.1.0 ---- */

/* Where the queue's activity gives the length, the search ends as soon as that is reached. */
static gpulap_interval span_of_queue_scopes(const gpulap_frame *frame, uint32_t queue) {
    const gpulap_queue_activity *activity = &frame->queues[queue];
    const int64_t length_ns = activity->busy_ns < 0 ? GPULAP_UNKNOWN : activity->busy_ns + activity->idle_ns;
    gpulap_interval span = {INT64_MAX, INT64_MIN};
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        if (scope->queue != queue || scope->status != GPULAP_STATUS_TIMED)
            continue;
        span = (gpulap_interval){GPULAP_MIN(span.begin_ns, scope->begin_ns),
                                 GPULAP_MAX(span.end_ns, scope->begin_ns + scope->duration_ns)};
        if (span.end_ns - span.begin_ns == length_ns)
            break;
    }
    return span;
}

/* `next` is the first submission that may be this work's. */
static void add_scoped_stretch(struct gpu_timeline *timeline, const gpulap_frame *frame, uint32_t queue,
                               gpulap_interval time, uint32_t *next) {
    struct queue_work work = {time, frame->cpu_begin_ns, .has_hidden_gaps = frame->queues[queue].busy_ns < 0};
    for (; *next < frame->submission_count; ++*next) {
        const gpulap_submission *submission = &frame->submissions[*next];
        const gpulap_scope *first =
            submission->first_scope < frame->scope_count ? &frame->scopes[submission->first_scope] : NULL;
        if (first && first->queue == queue && first->begin_ns > time.begin_ns)
            break;
        if (first && first->queue == queue && first->begin_ns == time.begin_ns) {
            work.submit_ns = submission->time_ns;
            work.has_submit = true;
        }
    }
    insert_queue_work(timeline, frame, queue, &work);
}

static void add_scoped_work(struct gpu_timeline *timeline, const gpulap_frame *frame, uint32_t queue, bool is_alone) {
    const gpulap_queue_activity *activity = &frame->queues[queue];
    gpulap_interval rest = is_alone && activity->busy_ns < 0
                               ? (gpulap_interval){frame->begin_ns, frame->begin_ns + frame->duration_ns}
                               : span_of_queue_scopes(frame, queue);
    uint32_t next = 0;
    for (uint32_t i = 0; i < activity->gap_count; i++) {
        const gpulap_interval gap = activity->gaps[i];
        if (gap.end_ns - gap.begin_ns < LEAST_SCOPE_GAP_NS)
            continue;
        add_scoped_stretch(timeline, frame, queue, (gpulap_interval){rest.begin_ns, gap.begin_ns}, &next);
        rest.begin_ns = gap.end_ns;
    }
    if (rest.begin_ns <= rest.end_ns)
        add_scoped_stretch(timeline, frame, queue, rest, &next);
}

uint32_t gpulap_gpu_timeline_add(struct gpu_timeline *timeline, const gpulap_frame *frame) {
    uint32_t submitted_queues = 0, scoped_count = 0, last = GPULAP_MAX_QUEUES;
    for (uint32_t queue = 0; queue < frame->queue_count && frame->duration_ns >= 0; queue++) {
        const int64_t busy_ns = frame->queues[queue].busy_ns;
        if (timeline->earlier_queues >> queue & 1)
            use_queue(timeline, frame, queue);
        scoped_count += busy_ns != 0;
        if (busy_ns && (last == GPULAP_MAX_QUEUES || busy_ns > frame->queues[last].busy_ns))
            last = queue;
    }
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        if (submission->number && submission->queue < frame->queue_count && submission->begin_ns != GPULAP_UNKNOWN) {
            submitted_queues |= 1u << submission->queue;
            last = submission->queue;
        }
    }
    for (uint32_t queue = 0; queue < frame->queue_count && last != GPULAP_MAX_QUEUES; queue++) {
        const int64_t busy_ns = frame->queues[queue].busy_ns;
        const double covered_ns = submitted_queues >> queue & 1 ? add_submitted_work(timeline, frame, queue) : 0;
        if (frame->duration_ns >= 0 && (busy_ns < 0 ? covered_ns == 0 : covered_ns < (double)busy_ns))
            add_scoped_work(timeline, frame, queue, scoped_count == 1);
    }
    return last;
}

void gpulap_gpu_timeline_free(struct gpu_timeline *timeline) {
    for (struct queue_timeline *queue = timeline->queues; queue != timeline->queues + GPULAP_MAX_QUEUES; queue++) {
        gpulap_free(timeline->host, queue->name);
        gpulap_array_free(timeline->host, &queue->work);
    }
    gpulap_names_free(timeline->host, &timeline->semaphores);
}
