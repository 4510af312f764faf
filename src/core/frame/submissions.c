/* Turns a frame's submissions into those of its tree. */
#include "core/frame/submissions.h"

#include "base/sort.h"

/* The array has room for them. */
static const gpulap_semaphore_use *append_semaphores(struct tree_arrays *arrays, const struct submission *submission) {
    arrays->semaphores.count += submission->semaphore_count;
    gpulap_semaphore_use *use = arrays->semaphores.items + arrays->semaphores.count;
    for (const struct listed_semaphore *listed = submission->semaphores; listed; listed = listed->next)
        *--use = listed->use;
    return use;
}

void gpulap_list_submissions(struct host *host, struct tree_arrays *arrays, struct pending_frame *frame) {
    const uint32_t count = atomic_load(&frame->submission_count);
    if (!gpulap_array_reserve(host, &arrays->submissions, count))
        return;
    arrays->submissions.count = count;
    size_t semaphore_count = arrays->semaphores.count = 0;
    for (const struct submission *each = atomic_load(&frame->submissions); each; each = each->next)
        semaphore_count += each->semaphore_count;
    const bool has_room = gpulap_array_reserve(host, &arrays->semaphores, semaphore_count);
    for (const struct submission *each = atomic_load(&frame->submissions); each; each = each->next) {
        const bool has_semaphores = has_room && each->semaphore_count;
        arrays->submissions.items[each->index] = (gpulap_submission){
            .time_ns = each->time_ns,
            .thread_id = each->thread_id,
            .first_scope = each->is_tracked ? GPULAP_NO_SCOPE : GPULAP_EMPTY_SUBMISSION,
            .number = each->number,
            .queue = each->queue,
            .semaphore_count = has_semaphores ? each->semaphore_count : 0,
            .semaphores = has_semaphores ? append_semaphores(arrays, each) : NULL,
            .begin_ns = GPULAP_UNKNOWN,
            .end_ns = GPULAP_UNKNOWN,
        };
    }
}

static void widen_submission(gpulap_submission *submission, const struct placement *placement,
                             const struct recording_time *time) {
    const int64_t base_ns = placement->alignment.ns;
    const int64_t begin_ns = base_ns + gpulap_ticks_to_ns(placement->period_ns, time->offset_ticks);
    const int64_t end_ns = base_ns + gpulap_ticks_to_ns(placement->period_ns, time->offset_ticks + time->length_ticks);
    const bool is_first = submission->begin_ns == GPULAP_UNKNOWN;
    submission->begin_ns = is_first ? begin_ns : GPULAP_MIN(submission->begin_ns, begin_ns);
    submission->end_ns = is_first ? end_ns : GPULAP_MAX(submission->end_ns, end_ns);
}

/* The batches of one call have one time. */
static int compare_submissions(const void *left, const void *right) {
    const gpulap_submission *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return GPULAP_COMPARE(a->time_ns, b->time_ns);
    return a->queue != b->queue ? GPULAP_COMPARE(a->queue, b->queue) : GPULAP_COMPARE(a->number, b->number);
}

void gpulap_finish_submissions(struct tree_arrays *arrays, const struct placement *placement,
                               const struct recording *recording) {
    for (; recording; recording = recording->next) {
        const struct submission *submission = recording->submission;
        const struct recording_time *time = gpulap_time_of(placement, recording);
        if (time->is_placed && submission && !submission->is_partly_timed &&
            submission->index < arrays->submissions.count)
            widen_submission(&arrays->submissions.items[submission->index], placement, time);
    }
    size_t kept = 0;
    for (size_t i = 0; i < arrays->submissions.count; i++) {
        gpulap_submission submission = arrays->submissions.items[i];
        if (submission.first_scope == GPULAP_EMPTY_SUBMISSION && submission.begin_ns == submission.end_ns)
            continue;
        /* A carried scope may have lost its time since. */
        if (submission.first_scope >= arrays->scopes.count ||
            arrays->scopes.items[submission.first_scope].status != GPULAP_STATUS_TIMED)
            submission.first_scope = GPULAP_NO_SCOPE;
        arrays->submissions.items[kept++] = submission;
    }
    arrays->submissions.count = kept;
    gpulap_sort(arrays->submissions.items, kept, sizeof *arrays->submissions.items, compare_submissions);
}
