/* gpulap report: where a capture's time and memory went. */
#include "cli/report/report.h"

#include "cli/common/options.h"
#include "cli/export/export.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "cli/files/tag_output.h"
#include "cli/report/report_groups.h"
#include "cli/report/report_json.h"
#include "cli/report/report_text.h"
#include "os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const struct usage usage = {
    .command = "report",
    .operands = "CAPTURE...",
    .operand_count = 1,
    .takes_more = true,
    .about = "Shows where a capture's GPU time, CPU time and memory went, and what was skipped.\n"
             "CAPTURE may be - for stdin. Many captures, a folder of them, or --by give a summary for each group.",
    .examples = "  gpulap report game.gpulap --frames 100:\n"
                "  gpulap report game.gpulap --html game.html\n"
                "  gpulap report game.gpulap --json | jq .frames.gpu.p99_ns\n"
                "  gpulap report playtest/ --where build=1234 --by level --by device\n"
                "  gpulap report playtest/ --per-frame > frames.csv",
};

static struct analysis *analyse_frames(const char *path, struct frame_range range, tag_conditions where) {
    struct analysis *analysis = create_analysis(&program_host, path, range);
    analysis->choice.where = where;
    const gpulap_sink sink = analysis_sink(analysis);
    const gpulap_result result = read_capture(path, &sink);
    const bool leaves_nothing = (analysis->seen.last || where.count) && !analysis->ids.last;
    if (was_read(result) && leaves_nothing && (analysis->choice.passed_over.rows.count || !analysis->seen.last))
        say_no_match(path, &where, &analysis->choice.passed_over);
    else if (was_read(result) && leaves_nothing)
        say_error("--frames leaves no frame of %s, which has frames %" PRIu64 " to %" PRIu64, path,
                  analysis->seen.first, analysis->seen.last);
    if (!was_read(result) || leaves_nothing) {
        free_analysis(analysis);
        return NULL;
    }
    finish_analysis(analysis, result == GPULAP_ERROR_TRUNCATED);
    return analysis;
}

struct analysis *analyse_capture(const char *path, struct frame_range range) {
    return analyse_frames(path, range, (tag_conditions){0});
}

static bool save_page(const struct analysis *analysis, const struct staged_file *output) {
    FILE *stream = gpulap_file_create(output->working_path);
    static char buffer[BUFSIZ];
    if (stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0)
        write_page(stream, analysis);
    const bool written = stream && !ferror(stream);
    if (stream && fclose(stream) == 0 && written)
        return true;
    say_error("cannot write %s: %s", output->path, strerror(errno));
    return false;
}

struct report_request {
    struct frame_grouping grouping;
    const char *page_path;
    uint32_t most_rows;
    bool as_json, per_frame, per_path;
};

static bool report_capture(const struct report_request *request, const char *path) {
    const char *page_path = request->page_path;
    if (page_path && is_capture_name(page_path))
        refuse_usage(&usage, "--html takes the page to write, and '%s' is the name of a capture", page_path);
    if (page_path && !(page_path = choose_output(page_path, path)))
        return false;
    if (page_path && request->as_json && gpulap_is_standard_stream(page_path))
        refuse_usage(&usage, "--html and --json cannot both go to stdout");

    struct staged_file page;
    if (page_path && !begin_output(&page, page_path))
        return false;
    struct analysis *analysis = analyse_frames(path, request->grouping.sides[0].range, request->grouping.where);
    bool succeeded = analysis != NULL;
    if (page_path)
        succeeded = end_output(&page, analysis && save_page(analysis, &page));

    if (succeeded && request->as_json) {
        struct json json = {.stream = stdout};
        json_object(&json, NULL);
        write_report(&json, analysis, false);
        json_end(&json);
    } else if (succeeded && !page_path) {
        print_report(analysis, request->most_rows);
    }
    free_analysis(analysis);
    return succeeded;
}

static bool report_groups(const struct report_request *request, const struct capture_list *list) {
    if (request->page_path)
        refuse_usage(&usage, "--html shows one capture, so it cannot go with more, with a folder or with --by");
    struct group_input input = {list, &request->grouping, .old_end = list->paths.count, .new_begin = SIZE_MAX};
    const bool is_read = read_groups(&input);
    if (is_read && request->as_json)
        write_group_report(&input);
    else if (is_read)
        print_group_report(&input, request->most_rows);
    free_group_input(&input);
    return is_read;
}

static bool report_captures(const struct report_request *request, const struct capture_list *list) {
    if (request->per_frame)
        return export_frames(list, &request->grouping);
    if (request->per_path)
        return export_paths(list, &request->grouping);
    if (list->paths.count != 1 || list->has_folder || request->grouping.by.count)
        return report_groups(request, list);
    return report_capture(request, list->paths.items[0]);
}

int report_command(char **arguments) {
    struct report_request request = {.grouping.sides[0].range = ALL_FRAMES, .most_rows = DEFAULT_REPORT_ROWS};
    const struct option options[] = {
        FRAMES_OPTION(&request.grouping.sides[0].range),
        WHERE_OPTION(&request.grouping.where),
        BY_OPTION(&request.grouping.by),
        {"html", "FILE", read_path, &request.page_path, "write a self-contained page instead of text; - is stdout", 0},
        JSON_OPTION(&request.as_json),
        {"per-frame", NULL, NULL, &request.per_frame, "print each frame's time, bound and tags as CSV instead", 0},
        {"per-path", NULL, NULL, &request.per_path, "print a row of CSV for each capture and path instead", 0},
        {"rows", "N", read_count, &request.most_rows, "print the N largest scopes; 0 prints all (default 100)", 0},
        {0},
    };
    read_options(&usage, options, arguments);
    if (request.per_frame && request.per_path)
        refuse_usage(&usage, "--per-frame and --per-path each print a table; give one of them");
    if ((request.per_frame || request.per_path) && (request.page_path || request.as_json))
        refuse_usage(&usage, "--per-%s prints CSV, so it cannot go with --html or --json",
                     request.per_frame ? "frame" : "path");
    if (request.per_frame && request.grouping.by.count)
        refuse_usage(&usage, "--per-frame gives each frame with all its tags, so it takes no --by");

    struct capture_list list = {0};
    bool succeeded = true;
    for (char **operand = arguments; succeeded && *operand; operand++)
        succeeded = add_captures(&list, *operand);
    succeeded = succeeded && report_captures(&request, &list);
    free_capture_list(&list);
    free_grouping(&program_host, &request.grouping);
    return succeeded ? EXIT_OK : EXIT_TROUBLE;
}
