/* Reads the command line of gpulap diff, and picks the way to compare: two runs, many, or the flips within a run. */
#include "cli/diff/diff_command.h"

#include "cli/common/terminal.h"
#include "cli/diff/diff.h"
#include "cli/diff/diff_groups.h"
#include "cli/diff/diff_output.h"
#include "cli/files/output.h"
#include "os/file.h"

#include <string.h>

#define DEFAULT_ROWS 30

static const struct usage usage = {
    .command = "diff",
    .operands = "OLD NEW",
    .operand_count = 1,
    .takes_more = true,
    .separator = "--vs",
    .about = "Compares two captures: the GPU time of each scope, the frame time, the stutters and the peak of\n"
             "device memory. One of them may be - for stdin. With a --fail option, exits with 1 if NEW is worse\n"
             "than OLD by more than that, and with 2 if noise, too few samples or lost frames leave that open.\n\n"
             "A side may be many captures: a folder, or lists as in OLD... --vs NEW... With --old and --new\n"
             "instead, tags pick each side's frames from all the captures, even from one.",
    .examples = "  gpulap diff main.gpulap branch.gpulap\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100: --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100:700 --frames 130:730\n"
                "  gpulap diff main.gpulap branch.gpulap --rerun main-again.gpulap --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --fail-frame-time-rise 10% --fail-memory-rise 64MiB\n"
                "  gpulap diff main-*.gpulap --vs branch-*.gpulap --where level=docks\n"
                "  gpulap diff playtest/ --old build=1233 --new build=1234 --by device\n"
                "  gpulap diff game.gpulap --old fog=off --new fog=on",
};

struct diff_request {
    struct diff_limits limits;
    struct frame_grouping grouping;
    path_list reruns;
    uint32_t most_rows;
    bool as_json;

    struct capture_list list;
    struct group_input input;
    struct json json;
    bool has_regression, has_trouble;
};

/* ---- One comparison ---- */

static void show_diff(struct diff_request *request, struct diff *diff) {
    const size_t skipped = request->input.skipped.count;
    diff->lacks_captures = skipped && has_limit(diff);
    if (diff->lacks_captures)
        *APPEND(&diff->errors) = format_text("a gate cannot pass with %zu of the captures skipped; capture again, or "
                                             "leave out what cannot be read",
                                             skipped);
    if (request->as_json) {
        (diff->group ? write_group_sides : write_inputs)(&request->json, diff);
        write_comparisons(&request->json, diff);
    } else {
        (diff->group ? print_group_sides : print_inputs)(diff);
        print_comparisons(diff, request->most_rows);
    }
    for (size_t i = 0; i < diff->warnings.count; i++)
        say_warning("%s", diff->warnings.items[i]);
    for (size_t i = 0; i < diff->errors.count; i++)
        say_error("%s", diff->errors.items[i]);
    request->has_regression |= has_result(diff, GATE_REGRESSION);
    request->has_trouble |= has_result(diff, GATE_UNJUDGED) || diff->lacks_captures;
}

/* The tags that a side's frames have, within a group if that is not null. For RELEASE_ARRAY. */
static tag_conditions conditions_of_side(const struct frame_grouping *grouping, size_t side,
                                         const struct group *group) {
    tag_conditions conditions = {0};
    narrow_conditions(&program_host, &conditions, &grouping->where);
    narrow_conditions(&program_host, &conditions, &grouping->sides[side].where);
    for (size_t i = 0; group && i < grouping->by.count; i++) {
        struct tag tag;
        gpulap_tag_make(&tag, grouping->by.items[i].key, group->values[i]);
        narrow_conditions(&program_host, &conditions, &(tag_conditions){&tag, 1, 1});
    }
    return conditions;
}

/* JSON begins only once there is something to compare, so that a failure prints none. */
static void begin_json(struct diff_request *request) {
    if (!request->as_json || request->json.depth)
        return;
    json_object(&request->json, NULL);
    write_skipped_captures(&request->json, &request->input.skipped);
}

static void diff_runs(struct diff_request *request, const char *old_path, const char *new_path,
                      const tag_conditions where[SIDE_COUNT]) {
    const size_t count = SIDE_COUNT + request->reruns.count;
    struct diff_input *inputs = allocate_zeroed(count, sizeof *inputs);
    bool are_read = true;
    for (size_t i = 0; are_read && i < count; i++) {
        const char *path = i == 0 ? old_path : i == 1 ? new_path : request->reruns.items[i - SIDE_COUNT];
        are_read = read_diff_input(&inputs[i], path, request->grouping.sides[i == 1].range, where[i == 1],
                                   request->limits.gpu_time);
    }
    if (are_read) {
        struct diff diff = compare_inputs(inputs, count, &request->limits);
        if (old_path == new_path)
            *APPEND(&diff.warnings) = format_text("the two sides take turns too seldom for drift to cancel, so they "
                                                  "are compared as two runs; that takes 15 stretches");
        begin_json(request);
        show_diff(request, &diff);
        free_diff(&diff);
    }
    request->has_trouble |= !are_read;
    for (size_t i = 0; i < count; i++)
        free_diff_input(&inputs[i]);
    release(inputs);
}

/* Without a group, the list has one capture for each side. */
static void diff_sides(struct diff_request *request, const struct group *group) {
    const struct frame_grouping *grouping = &request->grouping;
    tag_conditions where[] = {conditions_of_side(grouping, 0, group), conditions_of_side(grouping, 1, group)};
    const char *old_path = group ? group->sides[0].first_path : request->list.paths.items[0];
    const char *new_path = group ? group->sides[1].first_path : request->list.paths.items[1];
    /* What came through a pipe cannot be read again. */
    if (!group || (is_pair_of_runs(group) && !is_stream(old_path) && !is_stream(new_path))) {
        diff_runs(request, old_path, new_path, where);
    } else {
        struct diff diff = compare_group(group, where, &request->limits);
        begin_json(request);
        show_diff(request, &diff);
        free_diff(&diff);
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        RELEASE_ARRAY(&where[side]);
}

/* ---- A comparison for each group ---- */

static void diff_each_group(struct diff_request *request) {
    const struct groups *groups = &request->input.groups;
    size_t compared = 0;
    begin_json(request);
    if (request->as_json)
        json_array(&request->json, "groups");
    for (size_t i = 0; i < groups->list.count; i++) {
        const struct group *group = groups->list.items[i];
        char *name = group_name(&request->grouping, group);
        if (!group->sides[0].captures || !group->sides[1].captures) {
            say_warning("only the %s side has frames with %s", group->sides[0].captures ? "old" : "new", name);
        } else if (request->as_json) {
            json_object(&request->json, NULL);
            write_group_values(&request->json, &request->grouping, group);
            diff_sides(request, group);
            json_end(&request->json);
        } else {
            printf("%s", compared ? "\n" : "");
            print(STYLE_BOLD, "== %s ==\n", name);
            diff_sides(request, group);
        }
        compared += group->sides[0].captures && group->sides[1].captures;
        release(name);
    }
    if (request->as_json)
        json_end(&request->json);
    if (!compared)
        say_error("--by leaves no group that has frames on both sides");
    request->has_trouble |= !compared;
}

/* ---- The command line ---- */

/* Where the new side's operands begin, or SIZE_MAX if tags pick the sides from all. Takes the separator out. */
static size_t split_operands(const struct frame_grouping *grouping, char **operands) {
    size_t count = 0, split = SIZE_MAX;
    for (char **operand = operands; *operand; operand++) {
        if (strcmp(*operand, usage.separator) != 0)
            operands[count++] = *operand;
        else if (split == SIZE_MAX && count && operand[1])
            split = count;
        else
            refuse_usage(&usage, "--vs goes once, between the old captures and the new");
    }
    operands[count] = NULL;
    const bool has_old = grouping->sides[0].where.count, has_new = grouping->sides[1].where.count;
    if (split != SIZE_MAX || (has_old && has_new))
        return split;
    if (has_old || has_new)
        refuse_usage(&usage, "--%s needs --%s too, or --vs between the old captures and the new",
                     has_old ? "old" : "new", has_old ? "new" : "old");
    if (count < SIDE_COUNT)
        refuse_usage(&usage, "diff needs OLD NEW, or --old and --new to pick frames by their tags");
    if (count > SIDE_COUNT)
        refuse_usage(&usage, "'%s' is one argument too many; for more, put --vs between the old captures and the new",
                     operands[SIDE_COUNT]);
    return 1;
}

static bool list_captures(struct diff_request *request, char **operands) {
    const size_t split = split_operands(&request->grouping, operands);
    request->input = (struct group_input){&request->list, &request->grouping, .old_end = SIZE_MAX};
    for (size_t i = 0; operands[i]; i++) {
        if (i == split)
            request->input.old_end = request->input.new_begin = request->list.paths.count;
        if (!add_captures(&request->list, operands[i]))
            return false;
    }
    request->input.old_end = GPULAP_MIN(request->input.old_end, request->list.paths.count);
    return true;
}

static void check_reruns(const struct diff_request *request, bool is_pair) {
    if (request->reruns.count > MAX_RERUNS)
        refuse_usage(&usage, "--rerun may be given at most %d times", MAX_RERUNS);
    if (request->reruns.count && !is_pair)
        refuse_usage(&usage, "--rerun goes with one capture on each side and no --by; list more before --vs instead");
    size_t from_stdin = 0;
    for (size_t i = 0; i < request->list.paths.count; i++)
        from_stdin += gpulap_is_standard_stream(request->list.paths.items[i]);
    for (size_t i = 0; i < request->reruns.count; i++)
        from_stdin += gpulap_is_standard_stream(request->reruns.items[i]);
    if (from_stdin > 1)
        refuse_usage(&usage, "only one capture can come from stdin");
}

static void run_request(struct diff_request *request) {
    const bool has_keys = request->grouping.by.count;
    const bool is_pair = request->list.paths.count == SIDE_COUNT && request->input.new_begin && !has_keys;
    check_reruns(request, is_pair);
    if (is_pair)
        diff_sides(request, NULL);
    else if (!read_groups(&request->input))
        request->has_trouble = true;
    else if (has_keys)
        diff_each_group(request);
    else
        diff_sides(request, request->input.groups.list.items[0]);
    if (request->json.depth)
        json_end(&request->json);
}

int diff_command(char **arguments) {
    struct diff_request request = {.limits = NO_LIMITS, .most_rows = DEFAULT_ROWS, .json.stream = stdout};
    struct diff_limits *limits = &request.limits;
    struct frame_grouping *grouping = &request.grouping;
    struct frame_ranges ranges = {{ALL_FRAMES, ALL_FRAMES}, 0};
    uint32_t stutter_limit = UINT32_MAX;
    const struct option options[] = {
        {"fail-above", "PERCENT", read_percent, &limits->gpu_time,
         "fail if the GPU time of a scope or the frame rises by more", 0},
        {"fail-frame-time-rise", "PERCENT", read_percent, &limits->frame_time, "fail if the frame time rises by more",
         0},
        {"fail-stutter-rise", "N", read_count, &stutter_limit, "fail if stutters rise by more, and by more than chance",
         0},
        {"fail-memory-rise", "AMOUNT", read_memory_rise, &limits->memory,
         "fail if peak device memory rises by more, as in 5% or 64MiB", 0},
        {"frames", "FIRST:LAST", read_frame_ranges, &ranges, "use only these frames; twice gives OLD's, then NEW's", 0},
        WHERE_OPTION(&grouping->where),
        {"old", "KEY=VALUE", read_tags, &grouping->sides[0].where, "the old side's frames have this tag; repeatable",
         0},
        {"new", "KEY=VALUE", read_tags, &grouping->sides[1].where, "the same for the new side", 0},
        BY_OPTION(&grouping->by),
        {"rerun", "CAPTURE", read_paths, &request.reruns,
         "another run of OLD, to measure the noise between runs; repeatable", 0},
        JSON_OPTION(&request.as_json),
        {"rows", "N", read_count, &request.most_rows, "print N scopes of each verdict; 0 prints all (default 30)", 0},
        {0},
    };
    read_options(&usage, options, arguments);
    limits->stutters = stutter_limit == UINT32_MAX ? (double)NAN : stutter_limit;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        grouping->sides[side].range = ranges.sides[side];
        if (contradicts_conditions(&grouping->where, &grouping->sides[side].where))
            refuse_usage(&usage, "--where and --%s ask for different values of one key", side ? "new" : "old");
    }

    if (list_captures(&request, arguments))
        run_request(&request);
    else
        request.has_trouble = true;
    free_group_input(&request.input);
    free_capture_list(&request.list);
    free_grouping(&program_host, grouping);
    RELEASE_ARRAY(&request.reruns);
    return request.has_regression ? EXIT_REGRESSION : request.has_trouble ? EXIT_TROUBLE : EXIT_OK;
}
