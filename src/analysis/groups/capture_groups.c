/* Gives each frame of a capture to its group and side. */
#include "analysis/groups/capture_groups.h"

#include "analysis/comparison/comparison.h"

#include <math.h>
#include <string.h>

#define NO_SIDE SIDE_COUNT
#define BOTH_SIDES (SIDE_COUNT + 1)
#define MOST_FRAMES_TO_SETTLE 16

void free_grouping(struct host *host, struct frame_grouping *grouping) {
    gpulap_array_free(host, &grouping->where);
    gpulap_array_free(host, &grouping->by);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        gpulap_array_free(host, &grouping->sides[side].where);
}

void add_frame_sums(struct host *host, struct frame_sums *totals, const struct frame_sums *other) {
    totals->frames += other->frames;
    totals->missing_frames += other->missing_frames;
    gpulap_distribution_merge(host, &totals->gpu_times, &other->gpu_times);
    gpulap_distribution_merge(host, &totals->frame_times, &other->frame_times);
    totals->stutters += other->stutters;
    totals->hitches += other->hitches;
    for (size_t bound = 0; bound < GPULAP_BOUND_COUNT; bound++)
        totals->bound_frames[bound] += other->bound_frames[bound];
    add_tag_counts(host, &totals->tags, &other->tags);
}

void free_frame_sums(struct host *host, struct frame_sums *totals) {
    gpulap_free(host, totals->gpu_times.buckets);
    gpulap_free(host, totals->frame_times.buckets);
    free_tag_counts(host, &totals->tags);
}

/* ---- A frame's group and side ---- */

static bool has_two_sides(const struct capture_groups *capture) {
    return capture->may_be_on[0] && capture->may_be_on[1];
}

static size_t side_of(const struct capture_groups *capture, gpulap_frame_id id) {
    if (!meets_conditions(&capture->history, &capture->grouping->where, id))
        return NO_SIDE;
    size_t found = NO_SIDE;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct side_choice *choice = &capture->grouping->sides[side];
        if (capture->may_be_on[side] && range_holds(choice->range, id) &&
            meets_conditions(&capture->history, &choice->where, id))
            found = found == NO_SIDE ? side : BOTH_SIDES;
    }
    return found;
}

/* How many frames have come between the latest flip and this one, if fewer than `most`; else `most`. */
static uint32_t frames_since_flip(const struct capture_groups *capture, gpulap_frame_id id, size_t side,
                                  uint32_t most) {
    for (uint32_t count = 0; has_two_sides(capture) && count < most && count + 1 < id; count++)
        if (side_of(capture, id - count - 1) == 1 - side)
            return count;
    return most;
}

/* Null past the limit. */
static struct capture_group *group_of(struct capture_groups *capture, gpulap_frame_id id) {
    struct host *host = capture->host;
    const tag_conditions *by = &capture->grouping->by;
    uint64_t hash = 1;
    for (size_t i = 0; i < by->count; i++) {
        const char *value = tag_of_frame(&capture->history, by->items[i].key, id);
        hash = gpulap_hash_bytes(hash, value, strlen(value));
    }
    const struct map_entry *entry = gpulap_map_find(&capture->indices, hash);
    if (entry)
        return entry->pointer;
    if (capture->groups.count == MAX_CAPTURE_GROUPS) {
        capture->has_too_many_groups = true;
        return NULL;
    }
    struct capture_group *group = gpulap_allocate_zeroed(host, sizeof *group);
    group->hash = hash;
    group->gpu_flips.host = group->frame_time_flips.host = host;
    group->values = gpulap_allocate_zeroed(host, by->count * sizeof *group->values);
    for (size_t i = 0; i < by->count; i++)
        group->values[i] = allocate_text(host, "%s", tag_of_frame(&capture->history, by->items[i].key, id));
    *APPEND_TO(host, &capture->groups) = group;
    return gpulap_map_insert(host, &capture->indices, hash)->pointer = group;
}

/* Null if the frame is in no group. */
static struct group_side *group_side_of(struct capture_groups *capture, gpulap_frame_id id) {
    const size_t side = side_of(capture, id);
    struct capture_group *group = side < SIDE_COUNT ? group_of(capture, id) : NULL;
    return group ? &group->sides[side] : NULL;
}

static void forget_groups(struct capture_groups *capture) {
    struct host *host = capture->host;
    for (size_t i = 0; i < capture->groups.count; i++) {
        struct capture_group *group = capture->groups.items[i];
        for (struct group_side *side = group->sides; side != group->sides + SIDE_COUNT; side++) {
            free_frame_sums(host, &side->totals);
            gpulap_destroy_stats(side->stats);
            gpulap_free_summary(side->summary);
            gpulap_free(host, side->keys);
        }
        for (size_t key = 0; key < capture->grouping->by.count; key++)
            gpulap_free(host, group->values[key]);
        free_flips(&group->gpu_flips);
        free_flips(&group->frame_time_flips);
        gpulap_free(host, group->values);
        gpulap_free(host, group->path_ratios);
        gpulap_free(host, group);
    }
    gpulap_array_free(host, &capture->groups);
    gpulap_map_free(host, &capture->indices);
    capture->has_too_many_groups = false;
}

/* ---- Reading ---- */

static void on_start(void *user, const gpulap_timeline_info *info) {
    struct capture_groups *capture = user;
    start_capture(&capture->capture, &capture->history, info);
}

/* The first frame after a flip may overlap the one before on the GPU, and finds the caches as that left them. It is
 * left out, unless the stretch before was a single frame. A path whose calls all sat out has no new time. */
static void add_to_flips(const struct capture_groups *capture, struct flips *flips, size_t side,
                         const gpulap_frame *frame, const gpulap_frame_paths *paths) {
    const gpulap_frame_id id = frame->id;
    const struct flip_place place = place_in_stretch(flips, side, id, frame->is_side_work);
    if (frame->duration_ns < 0 ||
        (!frames_since_flip(capture, id, side, 1) && frames_since_flip(capture, id - 1, 1 - side, 1)))
        return;
    if (!frame->is_side_work)
        add_flip_time(flips, place, 0, frame->duration_ns);
    for (const gpulap_path_time *time = paths->times; time != paths->times + paths->time_count; time++) {
        uint32_t calls = 0;
        for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
            calls += status == GPULAP_STATUS_NOT_EXECUTED ? 0 : time->calls[status];
        if (calls)
            add_flip_time(flips, place, time->path + (size_t)1,
                          time->calls[GPULAP_STATUS_TIMED] ? time->time_ns : GPULAP_UNKNOWN);
    }
}

static void note_frame(struct capture_groups *capture, gpulap_frame_id id, size_t side) {
    widen_range(&capture->seen, id);
    capture->lag_sum += (double)GPULAP_MIN(GPULAP_MAX(capture->latest_mark, id) - id, MOST_FRAMES_TO_SETTLE - 1);
    capture->lag_count++;
    capture->frames_on_both_sides += side == BOTH_SIDES;
    if (side >= SIDE_COUNT)
        count_frame_tags(&capture->seen_tags, &capture->history, id);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct capture_groups *capture = user;
    gpulap_pacing_sink(capture->pacing).frame(capture->pacing, frame);
    const size_t side = side_of(capture, frame->id);
    if (!frame->is_side_work)
        note_frame(capture, frame->id, side);
    const enum frame_use use = side < SIDE_COUNT ? choose_frame_use(&capture->submits, frame) : FRAME_LEFT_OUT;
    if (use == FRAME_STARTS_AGAIN)
        forget_groups(capture);
    struct capture_group *group = use == FRAME_LEFT_OUT ? NULL : group_of(capture, frame->id);
    if (!group)
        return;
    struct group_side *own = &group->sides[side];
    if (!own->stats)
        own->stats = create_capture_stats(capture->host, !capture->grouping->wants_percentiles);
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(own->stats, frame);
    if (has_two_sides(capture))
        add_to_flips(capture, &group->gpu_flips, side, frame, paths);
    if (frame->is_side_work)
        return;
    own->totals.frames++;
    own->totals.missing_frames += frame->duration_ns < 0 && frame->scope_count;
    gpulap_distribution_add(capture->host, &own->totals.gpu_times, frame->duration_ns);
    count_frame_tags(&own->totals.tags, &capture->history, frame->id);
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    struct capture_groups *capture = user;
    add_tag_events(&capture->history, events, count);
    gpulap_pacing_sink(capture->pacing).events(capture->pacing, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        add_to_memory_use(&capture->memory, event);
        struct group_side *side;
        if (event->kind == GPULAP_EVENT_FRAME_MARK) {
            note_frame_mark(&capture->submits, event);
            capture->latest_mark = (gpulap_frame_id)event->as.value;
            if ((side = group_side_of(capture, capture->latest_mark)))
                side->marked_frames++;
        } else if (event->kind == GPULAP_EVENT_FRAMES_LOST && event->as.value > 0) {
            if ((side = group_side_of(capture, GPULAP_MAX(capture->latest_mark, capture->seen.last + 1))))
                side->lost_frames += (uint64_t)event->as.value;
        }
    }
}

uint32_t frames_to_settle(const struct capture_groups *capture) {
    return 1 + (uint32_t)ceil(capture->lag_sum / fmax(capture->lag_count, 1) - 0.25);
}

static void on_frame_time(void *user, const gpulap_frame_time *frame) {
    struct capture_groups *capture = user;
    const size_t side = side_of(capture, frame->id);
    const bool is_loading = frame->is_submit && capture->submits.has_whole_frames;
    struct capture_group *group = side < SIDE_COUNT && !is_loading ? group_of(capture, frame->id) : NULL;
    if (!group)
        return;
    if (has_two_sides(capture)) {
        const struct flip_place place = place_in_stretch(&group->frame_time_flips, side, frame->id, false);
        if (frames_since_flip(capture, frame->id, side, frames_to_settle(capture)) < frames_to_settle(capture))
            return;
        add_flip_time(&group->frame_time_flips, place, 0, frame->duration_ns);
    }
    struct frame_sums *totals = &group->sides[side].totals;
    gpulap_distribution_add(capture->host, &totals->frame_times, frame->duration_ns);
    totals->stutters += frame->is_stutter;
    totals->hitches += frame->is_hitch;
    totals->bound_frames[frame->bound]++;
}

struct capture_groups *create_capture_groups(struct host *host, const char *path, const struct frame_grouping *grouping,
                                             bool may_be_old, bool may_be_new) {
    struct capture_groups *capture = gpulap_allocate_zeroed(host, sizeof *capture);
    capture->host = capture->history.host = capture->memory.host = host;
    capture->grouping = grouping;
    capture->may_be_on[0] = may_be_old;
    capture->may_be_on[1] = may_be_new;
    capture->capture.path = path;
    capture->seen = NO_FRAMES;
    capture->pacing = create_capture_pacing(host, ALL_FRAMES, on_frame_time, capture);
    return capture;
}

gpulap_sink capture_groups_sink(struct capture_groups *capture) {
    return (gpulap_sink){.user = capture, .start = on_start, .frame = on_frame, .events = on_events};
}

/* ---- Finishing ---- */

static void finish_side(struct host *host, struct group_side *side, struct map *indices) {
    const uint64_t undelivered = side->marked_frames - GPULAP_MIN(side->totals.frames, side->marked_frames);
    side->totals.missing_frames += GPULAP_MAX(undelivered, side->lost_frames);
    if (side->totals.frames) {
        side->summary = gpulap_summarise(side->stats);
        side->keys = make_path_keys(host, side->summary, indices);
    }
    gpulap_destroy_stats(side->stats);
    side->stats = NULL;
}

static void compare_sides(struct host *host, struct capture_group *group, const struct map *old_indices) {
    const struct group_side *new = &group->sides[1];
    const struct confidence confidence = make_confidence(COMPARISON_RISK / (new->summary->path_count + 1));
    group->frame_ratio = compare_flips(&group->gpu_flips, 0, 0, &confidence);
    group->frame_time_ratio = compare_flips(&group->frame_time_flips, 0, 0, &confidence);
    group->path_ratios = gpulap_allocate_zeroed(host, new->summary->path_count * sizeof *group->path_ratios);
    for (size_t path = 0; path < new->summary->path_count; path++) {
        const struct map_entry *old = gpulap_map_find(old_indices, new->keys[path]);
        group->path_ratios[path] =
            old ? compare_flips(&group->gpu_flips, (size_t)old->number + 1, path + 1, &confidence)
                : (struct log_ratio){NAN, NAN, 0};
    }
}

/* What only the reading needed goes now, since a finished capture may wait for others. */
void finish_capture_groups(struct capture_groups *capture, bool is_cut_short) {
    struct host *host = capture->host;
    capture->capture.cut_short = is_cut_short;
    gpulap_finish_pacing(capture->pacing);
    gpulap_destroy_pacing(capture->pacing);
    capture->pacing = NULL;
    capture->peak_bytes = peak_bytes(&capture->memory);
    capture->may_lack_peak = capture->memory.may_lack_peak;
    free_memory_use(&capture->memory);
    capture->memory = (struct memory_use){.host = host};
    for (size_t i = 0; i < capture->groups.count; i++) {
        struct capture_group *group = capture->groups.items[i];
        struct map indices[SIDE_COUNT] = {{0}};
        for (size_t side = 0; side < SIDE_COUNT; side++)
            finish_side(host, &group->sides[side], &indices[side]);
        if (group->sides[0].summary && group->sides[1].summary)
            compare_sides(host, group, &indices[0]);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            gpulap_map_free(host, &indices[side]);
        free_flips(&group->gpu_flips);
        free_flips(&group->frame_time_flips);
    }
}

void free_capture_groups(struct capture_groups *capture) {
    forget_groups(capture);
    gpulap_destroy_pacing(capture->pacing);
    free_memory_use(&capture->memory);
    free_tag_counts(capture->host, &capture->seen_tags);
    free_tag_history(&capture->history);
    gpulap_free(capture->host, capture);
}
