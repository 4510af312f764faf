/* Reads captures into groups, and says why if that leaves nothing. */
#include "cli/files/group_input.h"

#include "cli/files/tag_output.h"

#include <inttypes.h>
#include <string.h>

static gpulap_sink begin_capture(void *user, size_t index) {
    const struct group_input *input = user;
    return capture_groups_sink(create_capture_groups(&program_host, input->list->paths.items[index], input->grouping,
                                                     index < input->old_end, index >= input->new_begin));
}

static void finish_capture(void *capture, bool is_cut_short) {
    finish_capture_groups(capture, is_cut_short);
}

/* A program that died before the frames that were asked for would otherwise be in no group, unnoticed by a gate. */
static bool skip_if_cut_before_frames(struct group_input *input, const struct capture_groups *capture) {
    gpulap_frame_id first = UINT64_MAX;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (capture->may_be_on[side])
            first = GPULAP_MIN(first, GPULAP_MAX(input->grouping->sides[side].range.first, 1));
    if (!capture->capture.cut_short || capture->seen.last >= first || input->list->paths.count == 1)
        return false;
    const char *path = capture->capture.path;
    char *reason = capture->seen.last ? format_text("%s was cut short before frame %" PRIu64, path, first)
                                      : format_text("%s was cut short before its first frame", path);
    say_warning("skipped: %s", reason);
    *APPEND(&input->skipped) = (struct skipped_capture){capture->capture.path, reason};
    return true;
}

static void take_capture(void *user, void *capture) {
    struct group_input *input = user;
    if (skip_if_cut_before_frames(input, capture))
        return;
    const bool is_first = !input->groups.side_captures[0];
    if (note_capture(&input->groups, capture) && input->take)
        input->take(capture, is_first);
    if (!input->take)
        add_capture_groups(&input->groups, capture);
}

static void free_capture(void *capture) {
    free_capture_groups(capture);
}

static void say_side_is_empty(struct group_input *input, size_t side) {
    const struct capture_list *list = input->list;
    const struct side_choice *choice = &input->grouping->sides[side];
    const size_t first = side ? input->new_begin : 0, end = side ? list->paths.count : input->old_end;
    const char *all = end - first == list->paths.count ? "the captures"
                      : side                           ? "the new captures"
                                                       : "the old captures";
    char *source = format_text("%s%s", end - first == 1 ? list->paths.items[first] : all,
                               is_all_frames(choice->range) ? "" : " within --frames");
    tag_conditions conditions = {0};
    narrow_conditions(&program_host, &conditions, &input->grouping->where);
    narrow_conditions(&program_host, &conditions, &choice->where);
    if (conditions.count)
        say_no_match(source, &conditions, &input->groups.seen_tags);
    else
        say_error("no frame can be read from %s", source);
    RELEASE_ARRAY(&conditions);
    release(source);
}

static bool is_key_known(struct tag_counts *seen, const char *key) {
    for (size_t i = 0; i < seen->rows.count; i++)
        if (strcmp(seen->rows.items[i].key, key) == 0)
            return true;
    say_error("no frame has a tag '%s' to group by. The keys and their values are:", key);
    say_known_tags(seen);
    return false;
}

bool read_groups(struct group_input *input) {
    struct groups *groups = &input->groups;
    *groups = (struct groups){.host = &program_host, .grouping = input->grouping};
    const struct capture_reader reader = {input, begin_capture, finish_capture, take_capture, free_capture};
    if (!read_captures(input->list, &reader, &input->skipped))
        return false;
    finish_groups(groups);
    if (groups->frames_on_both_sides) {
        say_error("%" PRIu64 " frames meet both --old and --new; give the two different values of one key",
                  groups->frames_on_both_sides);
        return false;
    }
    if (groups->has_too_many) {
        say_error("--by makes more than %d groups in one capture; narrow it with --where, or group the rows of "
                  "'gpulap report --per-frame'",
                  MAX_CAPTURE_GROUPS);
        return false;
    }
    for (size_t side = 0; side < (input->new_begin < input->list->paths.count ? SIDE_COUNT : 1); side++) {
        if (!groups->side_captures[side]) {
            say_side_is_empty(input, side);
            return false;
        }
    }
    for (size_t i = 0; i < input->grouping->by.count; i++)
        if (!is_key_known(&groups->seen_tags, input->grouping->by.items[i].key))
            return false;
    return true;
}

void free_group_input(struct group_input *input) {
    if (input->groups.host)
        free_groups(&input->groups);
    free_skipped_captures(&input->skipped);
}

char *group_name(const struct frame_grouping *grouping, const struct group *group) {
    char *name = format_text("%s", "");
    for (size_t i = 0; i < grouping->by.count; i++) {
        const char *value = group->values[i];
        append_text(&program_host, &name, "%s%s%s%s%s", i ? ", " : "", *value ? "" : "no ", grouping->by.items[i].key,
                    *value ? "=" : "", value);
    }
    return name;
}

void write_group_values(struct json *json, const struct frame_grouping *grouping, const struct group *group) {
    json_array(json, "by");
    for (size_t i = 0; i < grouping->by.count; i++) {
        json_object(json, NULL);
        json_text(json, "key", grouping->by.items[i].key);
        json_text(json, "value", *group->values[i] ? group->values[i] : NULL);
        json_end(json);
    }
    json_end(json);
}
