/* Finds when each recording ran, and their order. */
#include "core/frame/placement.h"

#include "base/sort.h"

#include <string.h>

/* A frame cannot outlast the time from its begin to its retire. Twice that and this much more allows for a driver
 * whose period is off, and still tells a reset counter from a wrap. */
#define DISTANCE_SLACK_NS 100e6

/* ---- When ---- */

static struct recording_time find_first_tick(const struct recording *recording) {
    struct recording_time time = {.recording = recording};
    bool has_stamps = false, ran = false;
    for (const struct block *block = recording->blocks; block && !time.is_placed; block = block->next) {
        for (uint32_t i = 0; i < block->query_count && !time.is_placed; i++) {
            has_stamps = true;
            ran |= block->results[i] != GPULAP_NO_RESULT;
            time.first_tick = block->results[i];
            time.is_placed = gpulap_is_tick(block->results[i]) && !recording->is_ambiguous;
        }
    }
    time.never_ran = has_stamps && !ran;
    return time;
}

/* A secondary runs on its primary's queue. */
static void pass_queue_down(const struct recording *recording) {
    for (struct recording *secondary = recording->secondaries; secondary; secondary = secondary->next_sibling) {
        secondary->queue = recording->queue;
        secondary->submission = recording->submission;
        pass_queue_down(secondary);
    }
}

static uint32_t valid_bits_of(const struct device *device, const struct recording *recording) {
    return device->queues[recording->queue].valid_bits;
}

/* The oldest recording of each queue is its reference, and of those the one with the widest counter is the frame's. */
static const struct recording_time *find_references(const struct placement *placement, const struct device *device,
                                                    const struct recording *recording, uint64_t *queue_ticks) {
    const struct recording_time *widest = NULL;
    for (; recording; recording = recording->next) {
        struct recording_time *time = gpulap_time_of(placement, recording);
        *time = find_first_tick(recording);
        time->is_placed = time->is_placed && valid_bits_of(device, recording) && placement->period_ns > 0;
        if (!time->is_placed)
            continue;
        queue_ticks[recording->queue] = time->first_tick;
        if (!widest || valid_bits_of(device, recording) >= valid_bits_of(device, widest->recording))
            widest = time;
    }
    return widest;
}

static bool is_near(const struct placement *placement, int64_t ticks) {
    return ticks >= -placement->max_distance_ticks && ticks <= placement->max_distance_ticks;
}

/* Stamps that are far apart on a narrow counter could as well be further apart the other way round. Near ones are
 * believed: a frame that is long pending has mostly been waiting for its retire. */
static bool is_certain_distance(const struct placement *placement, int64_t ticks, uint32_t bits, int64_t window_ns) {
    const double wrap_ticks = 2 * (double)((uint64_t)1 << (bits - 1)), distance = fabs((double)ticks);
    return is_near(placement, ticks) &&
           (distance <= wrap_ticks / 16 || (wrap_ticks - distance) * placement->period_ns > (double)window_ns);
}

/* From a recording's first stamp to its last that can be believed. */
static int64_t length_ticks(const struct placement *placement, const struct recording_time *time, uint32_t bits) {
    int64_t length = 0;
    for (const struct block *block = time->recording->blocks; block; block = block->next) {
        const uint64_t last = block->query_count ? block->results[block->query_count - 1] : 0;
        const int64_t ticks = gpulap_ticks_between(time->first_tick, last, bits);
        if (gpulap_is_tick(last) && is_near(placement, ticks))
            length = GPULAP_MAX(length, ticks);
    }
    return length;
}

/* When it could start. Without calibration, work that waited for the host would be placed at its submit. With it, that
 * wait is left out, since a driver may write a stamp ahead of the stage that waits. */
static int64_t ready_ns_of(const struct device *device, const struct recording *recording,
                           const struct frame_info *info) {
    const struct submission *submission = recording->submission;
    if (!submission)
        return info->cpu_begin_ns;
    return GPULAP_MAX(submission->time_ns, device->GetCalibratedTimestamps ? 0 : submission->host_signal_ns);
}

static void place_in_time(struct placement *placement, const struct device *device, struct gpu_clock *clock,
                          const struct recording *recordings, const struct frame_info *info) {
    const int64_t window_ns = info->retire_ns - info->cpu_begin_ns;
    placement->alignment = (struct alignment){info->cpu_begin_ns, window_ns, false};
    placement->period_ns = clock->period_ns;
    uint64_t queue_ticks[GPULAP_MAX_QUEUES] = {0};
    const struct recording_time *reference = find_references(placement, device, recordings, queue_ticks);
    if (!reference)
        return;
    placement->max_distance_ticks =
        (int64_t)fmin((2 * (double)window_ns + DISTANCE_SLACK_NS) / placement->period_ns, 1e18);

    struct frame_bounds bounds = {.tick = reference->first_tick,
                                  .valid_bits = valid_bits_of(device, reference->recording),
                                  .earliest_ns = INT64_MIN};
    bool shares_clock = true;
    for (const struct recording *recording = recordings; recording; recording = recording->next) {
        struct recording_time *time = gpulap_time_of(placement, recording);
        if (!time->is_placed)
            continue;
        const uint32_t bits = valid_bits_of(device, recording);
        const int64_t in_queue = gpulap_ticks_between(queue_ticks[recording->queue], time->first_tick, bits);
        time->is_placed = is_certain_distance(placement, in_queue, bits, window_ns);
        if (!time->is_placed)
            continue;
        /* Only calibration promises that queues share a clock. One that has its own starts with the reference. */
        const int64_t of_queue = gpulap_ticks_between(reference->first_tick, queue_ticks[recording->queue], bits);
        const bool is_related = is_certain_distance(placement, of_queue, bits, window_ns);
        shares_clock = shares_clock && is_related;
        time->offset_ticks = in_queue + (is_related ? of_queue : 0);

        const int64_t offset_ns = gpulap_ticks_to_ns(placement->period_ns, time->offset_ticks);
        time->length_ticks = length_ticks(placement, time, bits);
        const int64_t length_ns = gpulap_ticks_to_ns(placement->period_ns, time->length_ticks);
        bounds.earliest_ns = GPULAP_MAX(bounds.earliest_ns, ready_ns_of(device, recording, info) - offset_ns);
        bounds.before_ns = GPULAP_MAX(bounds.before_ns, -offset_ns);
        bounds.after_ns = GPULAP_MAX(bounds.after_ns, offset_ns + length_ns);
    }
    bounds.latest_ns = info->retire_ns - bounds.after_ns;
    placement->alignment = gpulap_gpu_clock_align(clock, device->host, &bounds);
    if (!shares_clock)
        placement->alignment =
            (struct alignment){placement->alignment.ns, placement->alignment.error_ns + window_ns, false};
}

/* ---- In what order ---- */

static int compare_ordered(const void *left, const void *right) {
    const struct ordered_recording *a = left, *b = right;
    if (a->group != b->group)
        return GPULAP_COMPARE(a->group, b->group);
    if (a->offset_ticks != b->offset_ticks)
        return GPULAP_COMPARE(a->offset_ticks, b->offset_ticks);
    return GPULAP_COMPARE(a->order, b->order);
}

/* What says when a recording ran: its own stamps, or for want of any, those of the first secondary that has some. */
static const struct recording_time *find_first_stamped(const struct placement *placement,
                                                       const struct recording *recording) {
    const struct recording_time *time = gpulap_time_of(placement, recording);
    if (time->is_placed || time->never_ran)
        return time;
    time = NULL;
    for (recording = recording->secondaries; recording && !time; recording = recording->next_sibling)
        time = find_first_stamped(placement, recording);
    return time;
}

static void lose_carrying(struct placement *placement, uint32_t queue) {
    if (placement->carrying[queue] == GPULAP_STATUS_TIMED)
        placement->carrying[queue] = GPULAP_STATUS_NO_CAPACITY;
}

static void sort_by_submits(struct placement *placement, const struct recording *recording) {
    struct ordered_recording *ordered = placement->order.items + placement->order.count;
    for (uint32_t order = UINT32_MAX; recording; recording = recording->next) {
        if (recording->is_executed)
            continue;
        const struct recording_time *stamped = find_first_stamped(placement, recording);
        /* A tracked recording keeps its place even if its results are lost, since the next may share its last stamp. */
        const bool never_ran = stamped && stamped->never_ran && !recording->is_tracked;
        if (never_ran && (recording->carries || recording->ends_carried))
            placement->carrying[recording->queue] = GPULAP_STATUS_NOT_EXECUTED;
        else if (recording->breaks_carrying)
            lose_carrying(placement, recording->queue);
        *--ordered = (struct ordered_recording){.group = never_ran ? GROUP_NEVER_RAN : recording->queue,
                                                .order = recording->submit_order ? recording->submit_order : order--,
                                                .time = gpulap_time_of(placement, recording)};
    }
    gpulap_sort(placement->order.items, placement->order.count, sizeof *ordered, compare_ordered);
}

/* The order of submits stands for a queue if gpulap_submit named all of its recordings. Otherwise the stamps decide,
 * and a recording without any stays behind the one before it. */
static void sort_by_stamps(struct placement *placement) {
    struct ordered_recording *first = placement->order.items, *end = first + placement->order.count;
    uint64_t unannounced = 0;
    for (const struct ordered_recording *ordered = first; ordered != end; ordered++)
        unannounced |= (uint64_t)!ordered->time->recording->submit_order << ordered->group;
    uint32_t group = 0;
    int64_t start_ticks = INT64_MIN;
    for (struct ordered_recording *ordered = first; ordered != end; ordered++) {
        const struct recording *recording = ordered->time->recording;
        const struct recording_time *stamped =
            ordered->group == GROUP_NEVER_RAN ? NULL : find_first_stamped(placement, recording);
        start_ticks = stamped ? stamped->offset_ticks : ordered->group == group ? start_ticks : INT64_MIN;
        group = ordered->group;
        if (recording->parent) {
            ordered->group = GROUP_CHILDREN;
            ordered->offset_ticks = ordered->time->start_ticks = start_ticks == INT64_MIN ? INT64_MAX : start_ticks;
        } else if (group != GROUP_NEVER_RAN && unannounced >> group & 1) {
            ordered->offset_ticks = start_ticks;
            if (!stamped && (recording->carries || recording->ends_carried))
                lose_carrying(placement, group);
        }
    }
    gpulap_sort(first, placement->order.count, sizeof *first, compare_ordered);
}

/* Gives each explicit parent the list of its children, in GPU order. */
static void link_children(const struct placement *placement) {
    for (size_t i = placement->order.count; i-- > 0 && placement->order.items[i].group == GROUP_CHILDREN;) {
        struct recording_time *child = placement->order.items[i].time;
        child->next_child = GPULAP_FROM_WORD(*child->recording->parent);
        *child->recording->parent = GPULAP_TO_WORD(child);
    }
}

bool gpulap_place_recordings(struct placement *placement, const struct device *device, struct gpu_clock *clock,
                             struct pending_frame *frame, const struct frame_info *info) {
    const struct recording *recordings = atomic_load(&frame->recordings);
    size_t count = 0;
    for (const struct recording *recording = recordings; recording; recording = recording->next) {
        if (!recording->is_executed)
            pass_queue_down(recording);
        count += !recording->is_executed;
    }
    placement->order.count = 0;
    const bool has_memory =
        gpulap_array_reserve(device->host, &placement->times, atomic_load(&frame->recording_count)) &&
        gpulap_array_reserve(device->host, &placement->order, count);
    place_in_time(placement, device, clock, has_memory ? recordings : NULL, info);
    if (!has_memory || !count)
        return has_memory;
    placement->order.count = count;
    memset(placement->carrying, atomic_load(&frame->lost_a_recording) ? GPULAP_STATUS_NO_CAPACITY : GPULAP_STATUS_TIMED,
           sizeof placement->carrying);
    sort_by_submits(placement, recordings);
    sort_by_stamps(placement);
    link_children(placement);
    return true;
}
