/* Finds when each recording ran, and their order. */
#include "core/placement.h"

#include "base/sort.h"
#include "core/gpu.h"

#include <math.h>
#include <stdlib.h>

/* A frame cannot outlast the time from its begin to its retire. Twice that and this much more allows for a driver
 * whose period is off, and still tells a reset counter from a wrap. */
#define REACH_SLACK_NS 100e6

/* ---- When ---- */

static void find_first_tick(struct recording *recording) {
    bool has_stamps = false, ran = false;
    for (const struct block *block = recording->blocks; block && !recording->is_placed; block = block->next) {
        for (uint32_t i = 0; i < block->query_count && !recording->is_placed; i++) {
            has_stamps = true;
            ran |= block->results[i] != GPULAP_NO_RESULT;
            recording->first_tick = block->results[i];
            recording->is_placed = gpulap_is_tick(block->results[i]) && !recording->is_refused;
        }
    }
    recording->never_ran = has_stamps && !ran;
}

/* A secondary runs on its primary's queue. */
static void pass_queue_down(struct recording *recording) {
    for (struct recording *secondary = recording->secondaries; secondary; secondary = secondary->next_sibling) {
        secondary->queue = recording->queue;
        secondary->submission = recording->submission;
        pass_queue_down(secondary);
    }
}

static uint32_t recording_bits(const struct gpu *gpu, const struct recording *recording) {
    return gpu->queues[recording->queue].valid_bits;
}

/* The oldest recording of each queue is its reference, and of those the one with the widest counter is the frame's. */
static const struct recording *find_references(struct gpu *gpu, struct recording *recordings,
                                               const struct recording **by_queue) {
    const struct recording *widest = NULL;
    for (struct recording *recording = recordings; recording; recording = recording->next) {
        find_first_tick(recording);
        recording->is_placed = recording->is_placed && recording_bits(gpu, recording) && gpu->clock.period_ns > 0;
        if (!recording->is_placed)
            continue;
        by_queue[recording->queue] = recording;
        if (!widest || recording_bits(gpu, recording) >= recording_bits(gpu, widest))
            widest = recording;
    }
    return widest;
}

static bool is_in_reach(const struct placement *placement, int64_t ticks) {
    return ticks >= -placement->reach_ticks && ticks <= placement->reach_ticks;
}

/* Whether stamps that are far apart on a narrow counter could as well be further apart the other way round. Near ones
 * are believed: a frame that is long pending has mostly been waiting for its retire. */
static bool may_hide_wrap(const struct placement *placement, int64_t ticks, uint32_t bits, int64_t window_ns) {
    const double wrap_ticks = 2 * (double)((uint64_t)1 << (bits - 1)), distance = fabs((double)ticks);
    return distance > wrap_ticks / 16 && (wrap_ticks - distance) * placement->period_ns <= (double)window_ns;
}

/* From a recording's first stamp to its last that can be believed. */
static int64_t length_ticks(const struct placement *placement, const struct recording *recording, uint32_t bits) {
    int64_t length = 0;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        const uint64_t last = block->query_count ? block->results[block->query_count - 1] : 0;
        const int64_t ticks = gpulap_ticks_between(recording->first_tick, last, bits);
        if (gpulap_is_tick(last) && is_in_reach(placement, ticks))
            length = GPULAP_MAX(length, ticks);
    }
    return length;
}

static void place_in_time(struct gpu *gpu, struct frame *frame, int64_t retire_ns, struct placement *placement) {
    const struct recording *by_queue[GPULAP_MAX_QUEUES] = {0};
    struct recording *recordings = atomic_load(&frame->recordings);
    const struct recording *reference = find_references(gpu, recordings, by_queue);
    const int64_t window_ns = retire_ns - frame->cpu_begin_ns;
    placement->alignment = (struct alignment){frame->cpu_begin_ns, window_ns, false};
    placement->period_ns = gpu->clock.period_ns;
    if (!reference)
        return;
    placement->reach_ticks = (int64_t)fmin((2 * (double)window_ns + REACH_SLACK_NS) / placement->period_ns, 1e18);

    struct frame_bounds bounds = {
        .tick = reference->first_tick, .valid_bits = recording_bits(gpu, reference), .earliest_ns = INT64_MIN};
    bool shares_clock = true;
    for (struct recording *recording = recordings; recording; recording = recording->next) {
        if (!recording->is_placed)
            continue;
        const uint32_t bits = recording_bits(gpu, recording);
        const uint64_t queue_tick = by_queue[recording->queue]->first_tick;
        const int64_t in_queue = gpulap_ticks_between(queue_tick, recording->first_tick, bits);
        recording->is_placed = is_in_reach(placement, in_queue) && !may_hide_wrap(placement, in_queue, bits, window_ns);
        if (!recording->is_placed)
            continue;
        /* Only calibration promises that queues share a clock. One that has its own starts with the reference. */
        const int64_t of_queue = gpulap_ticks_between(reference->first_tick, queue_tick, bits);
        const bool is_related =
            is_in_reach(placement, of_queue) && !may_hide_wrap(placement, of_queue, bits, window_ns);
        shares_clock = shares_clock && is_related;
        recording->offset_ticks = in_queue + (is_related ? of_queue : 0);

        const int64_t offset_ns = gpulap_ticks_to_ns(placement->period_ns, recording->offset_ticks);
        const int64_t length_ns = gpulap_ticks_to_ns(placement->period_ns, length_ticks(placement, recording, bits));
        const int64_t sent_ns = recording->submission ? recording->submission->shown.time_ns : frame->cpu_begin_ns;
        bounds.earliest_ns = GPULAP_MAX(bounds.earliest_ns, sent_ns - offset_ns);
        bounds.before_ns = GPULAP_MAX(bounds.before_ns, -offset_ns);
        bounds.after_ns = GPULAP_MAX(bounds.after_ns, offset_ns + length_ns);
    }
    bounds.latest_ns = retire_ns - bounds.after_ns;
    placement->alignment = gpulap_gpu_clock_align(&gpu->clock, gpu->host, &bounds);
    if (!shares_clock)
        placement->alignment =
            (struct alignment){placement->alignment.ns, placement->alignment.error_ns + window_ns, false};
}

/* ---- In what order ---- */

static int compare_placed(const void *left, const void *right) {
    const struct placed *a = left, *b = right;
    if (a->group != b->group)
        return GPULAP_COMPARE(a->group, b->group);
    if (a->offset_ticks != b->offset_ticks)
        return GPULAP_COMPARE(a->offset_ticks, b->offset_ticks);
    return GPULAP_COMPARE(a->order, b->order);
}

/* The recording whose stamps say when this one ran: itself, or for want of any, the first secondary that has some. */
static const struct recording *find_witness(const struct recording *recording) {
    if (recording->is_placed || recording->never_ran)
        return recording;
    for (const struct recording *secondary = recording->secondaries; secondary; secondary = secondary->next_sibling) {
        const struct recording *witness = find_witness(secondary);
        if (witness)
            return witness;
    }
    return NULL;
}

static void lose_carrying(struct placement *placement, uint32_t queue) {
    if (placement->carrying[queue] == GPULAP_STATUS_TIMED)
        placement->carrying[queue] = GPULAP_STATUS_NO_CAPACITY;
}

static void list_by_sending(struct frame *frame, struct placement *placement) {
    struct placed *placed = placement->order.items + placement->order.count;
    uint32_t order = UINT32_MAX;
    for (struct recording *recording = atomic_load(&frame->recordings); recording; recording = recording->next) {
        if (recording->is_executed)
            continue;
        const struct recording *witness = find_witness(recording);
        const bool never_ran = witness && witness->never_ran;
        if (never_ran && (recording->carries || recording->ends_carried))
            placement->carrying[recording->queue] = GPULAP_STATUS_NOT_EXECUTED;
        else if (recording->breaks_carrying)
            lose_carrying(placement, recording->queue);
        *--placed = (struct placed){.group = never_ran ? GROUP_NEVER_RAN : recording->queue,
                                    .order = recording->submit_order ? recording->submit_order : order--,
                                    .recording = recording};
    }
    gpulap_sort(placement->order.items, placement->order.count, sizeof *placed, compare_placed);
}

/* The engine's word settles a queue's order if it covers all of its recordings. Otherwise the stamps do, and a
 * recording without any stays behind the one before it. */
static void sort_by_stamps(struct placement *placement) {
    struct placed *first = placement->order.items, *end = first + placement->order.count;
    uint64_t unannounced = 0;
    for (const struct placed *placed = first; placed != end; placed++)
        unannounced |= (uint64_t)!placed->recording->submit_order << placed->group;
    uint32_t group = 0;
    int64_t start_ticks = INT64_MIN;
    for (struct placed *placed = first; placed != end; placed++) {
        struct recording *recording = placed->recording;
        const struct recording *witness = placed->group == GROUP_NEVER_RAN ? NULL : find_witness(recording);
        start_ticks = witness ? witness->offset_ticks : placed->group == group ? start_ticks : INT64_MIN;
        group = placed->group;
        if (recording->parent) {
            placed->group = GROUP_CHILDREN;
            placed->offset_ticks = recording->start_ticks = start_ticks == INT64_MIN ? INT64_MAX : start_ticks;
        } else if (group != GROUP_NEVER_RAN && unannounced >> group & 1) {
            placed->offset_ticks = start_ticks;
            if (!witness && (recording->carries || recording->ends_carried))
                lose_carrying(placement, group);
        }
    }
    gpulap_sort(first, placement->order.count, sizeof *first, compare_placed);
}

/* Gives each anchor its children, in GPU order. */
static void gather_children(const struct placement *placement) {
    for (size_t i = placement->order.count; i-- > 0 && placement->order.items[i].group == GROUP_CHILDREN;) {
        struct recording *child = placement->order.items[i].recording;
        child->next_sibling = GPULAP_FROM_WORD(*child->parent);
        *child->parent = GPULAP_TO_WORD(child);
    }
}

void gpulap_place_recordings(struct gpu *gpu, struct frame *frame, int64_t retire_ns, struct placement *placement) {
    size_t count = 0;
    for (struct recording *recording = atomic_load(&frame->recordings); recording; recording = recording->next) {
        if (!recording->is_executed)
            pass_queue_down(recording);
        count += !recording->is_executed;
    }
    place_in_time(gpu, frame, retire_ns, placement);
    placement->order.count = 0;
    memset(placement->carrying, GPULAP_STATUS_NO_CAPACITY, sizeof placement->carrying);
    if (!count || !gpulap_array_reserve(gpu->host, &placement->order, count))
        return;
    placement->order.count = count;
    if (!atomic_load(&frame->lost_a_recording))
        memset(placement->carrying, GPULAP_STATUS_TIMED, sizeof placement->carrying);
    list_by_sending(frame, placement);
    sort_by_stamps(placement);
    gather_children(placement);
}
