/* gpulap report: where a capture's time and memory went. */
#include "cli/report/report.h"

#include "cli/common/options.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "cli/files/tag_output.h"
#include "cli/report/report_json.h"
#include "cli/report/report_pacing.h"
#include "cli/report/report_text.h"
#include "os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const struct usage usage = {
    .command = "report",
    .operands = "CAPTURE",
    .operand_count = 1,
    .about = "Shows where a capture's GPU time, CPU time and memory went, and what was skipped.\n"
             "CAPTURE may be - for stdin.",
    .examples = "  gpulap report game.gpulap --frames 100:\n"
                "  gpulap report game.gpulap --html game.html\n"
                "  gpulap report game.gpulap --json | jq .frames.gpu.p99_ns",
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

int report_command(char **arguments) {
    struct frame_range range = ALL_FRAMES;
    tag_conditions where = {0};
    const char *page_path = NULL;
    uint32_t most_rows = DEFAULT_REPORT_ROWS;
    bool as_json = false, per_frame = false;
    const struct option options[] = {
        FRAMES_OPTION(&range),
        WHERE_OPTION(&where),
        {"html", "FILE", read_path, &page_path, "write a self-contained page instead of text; - is stdout", 0},
        JSON_OPTION(&as_json),
        {"per-frame", NULL, NULL, &per_frame, "print each frame's time and bound as CSV instead", 0},
        {"rows", "N", read_count, &most_rows, "print the N largest scopes; 0 prints all (default 100)", 0},
        {0},
    };
    read_options(&usage, options, arguments);

    if (per_frame && (page_path || as_json))
        refuse_usage(&usage, "--per-frame prints CSV, so it cannot go with --html or --json");
    if (per_frame)
        return print_each_frame(arguments[0], range) ? EXIT_OK : EXIT_TROUBLE;
    if (page_path && is_capture_name(page_path))
        refuse_usage(&usage, "--html takes the page to write, and '%s' is the name of a capture", page_path);
    if (page_path && !(page_path = choose_output(page_path, arguments[0])))
        return EXIT_TROUBLE;
    if (page_path && as_json && gpulap_is_standard_stream(page_path))
        refuse_usage(&usage, "--html and --json cannot both go to stdout");

    struct staged_file page;
    if (page_path && !begin_output(&page, page_path))
        return EXIT_TROUBLE;
    struct analysis *analysis = analyse_frames(arguments[0], range, where);
    bool succeeded = analysis != NULL;
    if (page_path)
        succeeded = end_output(&page, analysis && save_page(analysis, &page));

    if (succeeded && as_json) {
        struct json json = {.stream = stdout};
        json_object(&json, NULL);
        write_report(&json, analysis, false);
        json_end(&json);
    } else if (succeeded && !page_path) {
        print_report(analysis, most_rows);
    }
    free_analysis(analysis);
    RELEASE_ARRAY(&where);
    return succeeded ? EXIT_OK : EXIT_TROUBLE;
}
