/* Remembers the ends of recent submissions, and the waits that came before their signallers. */
#include "formats/signal_times.h"

#include "base/compiler.h"

#include <string.h>

/* The queues begin far apart, since their numbers often keep in step. */
static size_t place_of_submission(uint8_t queue, uint32_t number) {
    return (number + queue * 787u) % RECENT_SUBMISSIONS;
}

void gpulap_note_submission_ends(struct signal_times *times, const gpulap_frame *frame) {
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *each = &frame->submissions[i];
        if (each->number && each->end_ns != GPULAP_UNKNOWN)
            times->recent[place_of_submission(each->queue, each->number)] =
                (struct submission_end){each->end_ns, each->number, each->queue};
    }
}

int64_t gpulap_find_signal_time(const struct signal_times *times, const struct queue_wait *wait) {
    const struct submission_end *end =
        &times->recent[place_of_submission(wait->signaller_queue, wait->signaller_number)];
    if (end->number != wait->signaller_number || end->queue != wait->signaller_queue)
        return GPULAP_UNKNOWN;
    return GPULAP_MIN(end->time_ns, wait->end_ns); /* a signal at an early stage comes before the last stamp */
}

static void remove_early_wait(struct signal_times *times, uint32_t index) {
    memmove(&times->early[index], &times->early[index + 1], (--times->early_count - index) * sizeof *times->early);
}

void gpulap_keep_early_wait(struct signal_times *times, const struct queue_wait *wait) {
    if (times->early_count == MAX_EARLY_WAITS)
        remove_early_wait(times, 0);
    times->early[times->early_count++] = *wait;
}

bool gpulap_take_answered_wait(struct signal_times *times, struct queue_wait *wait) {
    for (uint32_t i = times->early_count; i-- > 0;) {
        if (gpulap_find_signal_time(times, &times->early[i]) != GPULAP_UNKNOWN) {
            *wait = times->early[i];
            remove_early_wait(times, i);
            return true;
        }
    }
    return false;
}
