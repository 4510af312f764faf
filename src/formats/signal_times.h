/* Finds when the submission ended that a wait was for, whichever of their frames comes first. */
#ifndef GPULAP_FORMATS_SIGNAL_TIMES_H
#define GPULAP_FORMATS_SIGNAL_TIMES_H

#include <gpulap/frame.h>

#define RECENT_SUBMISSIONS 2048
#define MAX_EARLY_WAITS 256

/* A submission's wait for another. */
struct queue_wait {
    int64_t end_ns; /* where the waiting submission begins */
    uint32_t signaller_number;
    uint8_t signaller_queue;
    uint8_t queue;
};

/* Zero is empty. */
struct signal_times {
    struct submission_end {
        int64_t time_ns;
        uint32_t number;
        uint8_t queue;
    } recent[RECENT_SUBMISSIONS];
    struct queue_wait early[MAX_EARLY_WAITS]; /* whose signaller has yet to come, the oldest first */
    uint32_t early_count;
};

void gpulap_note_submission_ends(struct signal_times *times, const gpulap_frame *frame);

/* When its signal came, which is no later than its end. GPULAP_UNKNOWN if the signaller has not been noted. */
int64_t gpulap_find_signal_time(const struct signal_times *times, const struct queue_wait *wait);

void gpulap_keep_early_wait(struct signal_times *times, const struct queue_wait *wait);

/* Takes out a wait that was kept, and whose signaller has been noted since. False if there is none. */
bool gpulap_take_answered_wait(struct signal_times *times, struct queue_wait *wait);

#endif
