/* Adds the groups of each capture to those of all. */
#include "analysis/groups/groups.h"

#include "base/sort.h"

#include <string.h>

#define MAX_GROUP_PATHS 65536
#define UNFINISHED_FRAMES 8 /* so many may be in flight as a program exits, or untimed as it starts */

static void add_to_spread(struct spread *spread, double value) {
    if (isnan(value))
        return;
    spread->least = spread->count > 0 ? fmin(spread->least, value) : value;
    spread->most = spread->count > 0 ? fmax(spread->most, value) : value;
    spread->count++;
    spread->sum += value;
    spread->squares += value * value;
}

double mean_of_spread(struct spread spread) {
    return spread.count > 0 ? spread.sum / spread.count : (double)NAN;
}

double variance_of_spread(struct spread spread) {
    return spread.count > 1 ? fmax(spread.squares - spread.sum * spread.sum / spread.count, 0) / (spread.count - 1)
                            : (double)NAN;
}

/* ---- Times ---- */

/* It is in `frames` of the capture's `all_frames`. */
static void add_side_times(struct side_times *times, double mean_ns, uint64_t frames, uint64_t all_frames,
                           uint64_t samples) {
    times->frames += (double)frames;
    if (isnan(mean_ns)) {
        times->unknown_captures++;
        return;
    }
    times->sum_ns += mean_ns * (double)frames;
    times->measured += (double)frames;
    times->samples += samples;
    add_to_spread(&times->means, mean_ns);
    add_to_spread(&times->per_frame, mean_ns * (double)frames / (double)all_frames);
}

static void add_whole_times(struct side_times *times, const struct distribution *whole) {
    const double mean_ns = whole->count ? whole->sum_ns / (double)whole->count : (double)NAN;
    add_side_times(times, mean_ns, whole->count, whole->count, whole->count);
}

static void add_log_ratio(struct group_times *times, struct log_ratio ratio) {
    add_to_spread(&times->log_ratios, ratio.value);
    times->variance_sum += ratio.error * ratio.error;
    times->freedom_sum += ratio.freedom;
}

/* The group's index of a capture's path, whose parent has been added. GPULAP_NO_PATH past the limit. */
static uint32_t find_group_path(struct host *host, struct group *group, const struct group_side *side, uint32_t index) {
    const struct map_entry *entry = gpulap_map_find(&group->indices, side->keys[index]);
    if (entry || group->paths.count == MAX_GROUP_PATHS)
        return entry ? (uint32_t)entry->number : GPULAP_NO_PATH;
    const gpulap_path *path = &side->summary->paths[index];
    const struct map_entry *parent =
        path->parent == GPULAP_NO_PATH ? NULL : gpulap_map_find(&group->indices, side->keys[path->parent]);
    *APPEND_TO(host, &group->paths) = (gpulap_path){.name = allocate_text(host, "%s", path->name),
                                                    .queue_name = allocate_text(host, "%s", path->queue_name),
                                                    .parent = parent ? (uint32_t)parent->number : GPULAP_NO_PATH,
                                                    .depth = path->depth,
                                                    .queue = path->queue};
    *APPEND_TO(host, &group->times) = (struct group_times){0};
    return (uint32_t)(gpulap_map_insert(host, &group->indices, side->keys[index])->number = group->paths.count - 1);
}

static void add_paths(struct host *host, struct group *group, const struct capture_group *added, size_t side) {
    const gpulap_summary *summary = added->sides[side].summary;
    struct side_totals *totals = &group->sides[side];
    totals->has_untracked_scopes |= summary->untracked_scopes != 0;
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t own = summary->order[place], index = find_group_path(host, group, &added->sides[side], own);
        const gpulap_path *path = &summary->paths[own];
        totals->has_untracked_scopes |= index == GPULAP_NO_PATH;
        if (index == GPULAP_NO_PATH || !path->frames_run)
            continue;
        const uint64_t timed = path->calls[GPULAP_STATUS_TIMED], sat_out = path->calls[GPULAP_STATUS_SAT_OUT];
        const uint64_t calls = count_calls(path);
        struct side_times *times = &group->times.items[index].sides[side];
        add_side_times(times, known(path->time.mean_ns), path->frames_run, summary->frame_count,
                       GPULAP_MIN(path->time.frame_count, timed));
        times->untimed_frames +=
            fmax((double)(calls - timed - sat_out) / (double)calls * (double)path->frames_run - UNFINISHED_FRAMES, 0);
        totals->has_budget |= sat_out != 0;
        group->paths.items[index].side_work_runs += path->side_work_runs;
        if (side == 1 && added->path_ratios)
            add_log_ratio(&group->times.items[index], added->path_ratios[own]);
    }
}

/* ---- Groups ---- */

static void add_side(struct host *host, struct group *group, const struct capture_groups *capture,
                     const struct capture_group *added, size_t side) {
    const struct frame_sums *frames = &added->sides[side].totals;
    struct side_totals *totals = &group->sides[side];
    add_frame_sums(host, &totals->totals, frames);
    totals->unexplained_frames += frames->missing_frames > UNFINISHED_FRAMES ? (double)frames->missing_frames : 0;
    if (!frames->frames)
        return;
    if (!totals->captures++)
        totals->first_path = capture->capture.path;
    totals->compute_jobs += is_compute_job(&capture->submits);
    totals->has_cut_capture |= capture->capture.cut_short;
    totals->may_lack_peak |= capture->may_lack_peak;
    add_to_spread(&totals->peak_bytes, capture->peak_bytes);
    if (frames->frame_times.count)
        add_to_spread(&totals->stutter_rates, (double)frames->stutters / (double)frames->frame_times.count);
    add_whole_times(&group->frame.sides[side], &frames->gpu_times);
    add_whole_times(&group->frame_time.sides[side], &frames->frame_times);
    add_paths(host, group, added, side);
}

static struct group *find_group(struct groups *groups, const struct capture_group *added) {
    struct host *host = groups->host;
    struct map_entry *entry = gpulap_map_insert(host, &groups->indices, added->hash);
    if (entry->pointer)
        return entry->pointer;
    struct group *group = entry->pointer = gpulap_allocate_zeroed(host, sizeof *group);
    group->values = gpulap_allocate_zeroed(host, (groups->grouping->by.count + 1) * sizeof *group->values);
    for (size_t i = 0; i < groups->grouping->by.count; i++)
        group->values[i] = allocate_text(host, "%s", added->values[i]);
    return *APPEND_TO(host, &groups->list) = group;
}

bool note_capture(struct groups *groups, const struct capture_groups *capture) {
    add_tag_counts(groups->host, &groups->seen_tags, &capture->seen_tags);
    groups->frames_on_both_sides += capture->frames_on_both_sides;
    groups->has_too_many |= capture->has_too_many_groups;
    bool has_any = false;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        bool has_side = false;
        for (size_t i = 0; i < capture->groups.count; i++) {
            const struct frame_sums *totals = &capture->groups.items[i]->sides[side].totals;
            add_tag_counts(groups->host, &groups->seen_tags, &totals->tags);
            has_side |= totals->frames != 0;
        }
        groups->side_captures[side] += has_side;
        has_any |= has_side;
    }
    return has_any;
}

void add_capture_groups(struct groups *groups, const struct capture_groups *capture) {
    for (size_t i = 0; i < capture->groups.count; i++) {
        const struct capture_group *added = capture->groups.items[i];
        if (!added->sides[0].summary && !added->sides[1].summary)
            continue;
        struct group *group = find_group(groups, added);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            add_side(groups->host, group, capture, added, side);
        if (added->path_ratios) {
            group->paired_captures++;
            group->frames_to_settle = GPULAP_MAX(group->frames_to_settle, frames_to_settle(capture));
            add_log_ratio(&group->frame, added->frame_ratio);
            add_log_ratio(&group->frame_time, added->frame_time_ratio);
        }
    }
}

/* Runs of digits compare as numbers, so that build 99 comes before build 100. */
static int compare_naturally(const char *a, const char *b) {
    while (*a && *b) {
        const size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
        if (a_digits && b_digits && a_digits != b_digits)
            return GPULAP_COMPARE(a_digits, b_digits);
        if (*a != *b)
            break;
        a++, b++;
    }
    return GPULAP_COMPARE((unsigned char)*a, (unsigned char)*b);
}

static int compare_groups(const void *left, const void *right) {
    char *const *a = (*(struct group *const *)left)->values, *const *b = (*(struct group *const *)right)->values;
    for (; *a; a++, b++)
        if (strcmp(*a, *b) != 0)
            return compare_naturally(*a, *b);
    return 0;
}

void finish_groups(struct groups *groups) {
    gpulap_sort(groups->list.items, groups->list.count, sizeof(struct group *), compare_groups);
    for (size_t i = 0; i < groups->list.count; i++) {
        struct group *group = groups->list.items[i];
        const uint32_t count = (uint32_t)group->paths.count;
        uint32_t *order = gpulap_allocate_zeroed(groups->host, count * sizeof *order);
        for (uint32_t path = 0; path < count; path++)
            order[path] = path;
        group->summary =
            (gpulap_summary){.paths = group->paths.items, .path_count = count, .order = order, .order_count = count};
        for (size_t side = 0; side < SIDE_COUNT; side++)
            sort_tag_counts(&group->sides[side].totals.tags);
    }
}

static void free_group(struct host *host, struct group *group) {
    for (char **value = group->values; *value; value++)
        gpulap_free(host, *value);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        free_frame_sums(host, &group->sides[side].totals);
    for (size_t path = 0; path < group->paths.count; path++) {
        gpulap_free(host, (char *)group->paths.items[path].name);
        gpulap_free(host, (char *)group->paths.items[path].queue_name);
    }
    gpulap_free(host, group->values);
    gpulap_free(host, (uint32_t *)group->summary.order);
    gpulap_array_free(host, &group->paths);
    gpulap_array_free(host, &group->times);
    gpulap_map_free(host, &group->indices);
    gpulap_free(host, group);
}

void free_groups(struct groups *groups) {
    for (size_t i = 0; i < groups->list.count; i++)
        free_group(groups->host, groups->list.items[i]);
    gpulap_array_free(groups->host, &groups->list);
    gpulap_map_free(groups->host, &groups->indices);
    free_tag_counts(groups->host, &groups->seen_tags);
}
