/* Compares the sides of a group, and warns of what they mix. */
#include "cli/diff/diff_groups.h"

#include "cli/common/terminal.h"
#include "cli/files/tag_output.h"

#include <inttypes.h>
#include <string.h>

#define ADD_WARNING(diff, ...) (*APPEND(&(diff)->warnings) = format_text(__VA_ARGS__))

static const char *const side_names[SIDE_COUNT] = {"old", "new"};

/* Whether the frames of both sides together have more than one value of a key. */
static bool mixes_values(const struct group *group, const char *key) {
    const char *first = NULL;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct tag_counts *tags = &group->sides[side].totals.tags;
        for (size_t i = 0; i < tags->rows.count; i++) {
            const struct tag_count *row = &tags->rows.items[i];
            if (strcmp(row->key, key) != 0)
                continue;
            if (!row->value || (first && strcmp(first, row->value) != 0))
                return true;
            first = row->value;
        }
    }
    return false;
}

static void warn_of_group(struct diff *diff) {
    const struct group *group = diff->group;
    const char *mixed = mixes_values(group, DEVICE_KEY)   ? DEVICE_KEY
                        : mixes_values(group, DRIVER_KEY) ? DRIVER_KEY
                                                          : "";
    if (*mixed && !is_paired(group))
        ADD_WARNING(diff, "the captures differ in their %s, which can hide a change or pass for one; try --by %s",
                    mixed, mixed);
    if (group->sides[0].has_budget != group->sides[1].has_budget)
        ADD_WARNING(diff, "only the %s side was taken under a GPU budget, so timestamps add more time to the other",
                    side_names[group->sides[1].has_budget]);
    if (!has_like_frames(group))
        ADD_WARNING(diff, "only some of the captures have a frame for each submit, so their frames are not alike");
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (group->sides[side].unexplained_frames > 0)
            ADD_WARNING(diff, "%" PRIu64 " of the %s side's frames were lost or not timed",
                        group->sides[side].totals.missing_frames, side_names[side]);
    if (is_paired(group) && isnan(diff->frame_time.frame.change.fraction))
        ADD_WARNING(diff,
                    "the frame time is not compared: the first %" PRIu32 " frames after a flip may wait for frames "
                    "from before it, so flip less often",
                    group->frames_to_settle);
}

struct diff compare_group(const struct group *group, const tag_conditions where[SIDE_COUNT],
                          const struct diff_limits *limits) {
    struct diff diff = {.group = group,
                        .where = {where[0], where[1]},
                        .comparison.threshold = limits->gpu_time,
                        .frame_time.threshold = limits->frame_time};
    compare_group_gpu_times(&program_host, group, &diff.comparison);
    compare_group_frame_times(&program_host, group, &diff.frame_time);
    diff.stutters = compare_group_stutters(group, limits->stutters);
    diff.memory = compare_group_peaks(group, limit_of_peak(limits, mean_of_spread(group->sides[0].peak_bytes)));
    warn_of_group(&diff);
    write_up_diff(&diff);
    return diff;
}

void print_group_sides(const struct diff *diff) {
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct side_totals *own = &diff->group->sides[side];
        if (own->captures == 1)
            print(STYLE_PLAIN, "%s: %s", side_names[side], own->first_path);
        else
            printf("%s: %zu captures", side_names[side], own->captures);
        printf(", %" PRIu64 " frames", own->totals.gpu_times.count);
        print_conditions(&diff->where[side]);
        putchar('\n');
    }
    print(STYLE_DIM, "%s\n",
          is_paired(diff->group) ? "Each stretch is set against its neighbours, so drift cancels."
                                 : "Noise is how the captures of one side differ.");
}

void write_group_sides(struct json *json, const struct diff *diff) {
    json_text(json, "compared", is_paired(diff->group) ? "stretches" : "captures");
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct side_totals *own = &diff->group->sides[side];
        json_object(json, side_names[side]);
        json_count(json, "captures", own->captures);
        json_count(json, "frames", own->totals.gpu_times.count);
        json_count(json, "missing_frames", own->totals.missing_frames);
        write_tags(json, &own->totals.tags, false);
        json_end(json);
    }
}
