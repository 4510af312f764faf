/* gpulap diff: compares two captures. */
#include "cli/diff/diff.h"

#include "cli/common/options.h"
#include "cli/diff/diff_output.h"
#include "cli/files/input.h"
#include "os/file.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_ROWS 30
#define MAX_RERUNS 8

static const struct usage usage = {
    .command = "diff",
    .operands = "OLD NEW",
    .operand_count = 2,
    .about = "Compares the GPU time of each scope in two captures. One of them may be - for stdin. With\n"
             "--fail-above, exits with 1 if the frame or a scope is slower by more than that, and with 2 if\n"
             "noise, too few samples or lost frames leave that open.",
    .examples = "  gpulap diff main.gpulap branch.gpulap\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100: --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100:700 --frames 130:730\n"
                "  gpulap diff main.gpulap branch.gpulap --rerun main-again.gpulap --fail-above 5%",
};

static void on_start(void *user, const gpulap_timeline_info *info) {
    copy_capture_info(&((struct diff_input *)user)->capture, info);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct diff_input *input = user;
    const struct frame_range range = input->run->range;
    const enum frame_use use = range_holds(range, frame->id) ? choose_frame_use(&input->submits, frame) : FRAME_KEPT;
    if (use == FRAME_STARTS_AGAIN) {
        free_run(input->run);
        input->run = begin_run(&program_host, range);
    }
    if (use != FRAME_LEFT_OUT)
        add_run_frame(input->run, frame);
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    struct diff_input *input = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_FRAME_MARK)
            note_frame_mark(&input->submits, event);
        add_run_event(input->run, event);
        add_diagnostic(&input->diagnostics, event);
    }
}

/* False, having said why, if the capture cannot be read or has no timed frame in the range. */
static bool read_input(struct diff_input *input, const char *path, struct frame_range range) {
    input->capture.path = path;
    input->run = begin_run(&program_host, range);
    const gpulap_result result =
        read_capture(path, &(gpulap_sink){.user = input, .start = on_start, .frame = on_frame, .events = on_events});
    if (!was_read(result))
        return false;
    input->capture.cut_short = result != GPULAP_OK;
    finish_run(input->run);
    input->timed_frames = input->run->summary->frame.frame_count;
    if (!input->timed_frames)
        say_error("%s has no timed frame%s", path, range.first || range.last != UINT64_MAX ? " within --frames" : "");
    return input->timed_frames != 0;
}

/* A gate that cannot judge must not pass. */
static bool is_long_enough(const struct diff_input *input, double threshold) {
    if (isnan(threshold) || input->timed_frames >= MIN_SEGMENTS)
        return true;
    say_error("--fail-above needs at least %d timed frames to tell a change from noise, and %s has %" PRIu64,
              MIN_SEGMENTS, input->capture.path, input->timed_frames);
    return false;
}

static void say_and_free(message_list *messages, bool are_errors) {
    for (size_t i = 0; i < messages->count; i++) {
        (are_errors ? say_error : say_warning)("%s", messages->items[i]);
        release(messages->items[i]);
    }
    RELEASE_ARRAY(messages);
}

/* The inputs are the old run, the new one, and the reruns. */
static int judge(const struct diff_input *inputs, size_t count, double threshold, bool as_json, uint32_t most_rows) {
    static const int codes[] = {
        [GATE_PASS] = EXIT_OK, [GATE_REGRESSION] = EXIT_REGRESSION, [GATE_UNJUDGED] = EXIT_TROUBLE};
    struct run_times *reruns[MAX_RERUNS];
    for (size_t i = 2; i < count; i++)
        reruns[i - 2] = inputs[i].run;
    struct diff diff = {.old = &inputs[0],
                        .new = &inputs[1],
                        .comparison = {.old = inputs[0].run,
                                       .new = inputs[1].run,
                                       .reruns = reruns,
                                       .rerun_count = count - 2,
                                       .threshold = threshold,
                                       .new_is_cut_short = inputs[1].capture.cut_short}};
    compare_runs(&diff.comparison);
    write_up_diff(&diff);
    if (as_json)
        write_diff(&diff);
    else
        print_diff(&diff, most_rows);
    say_and_free(&diff.warnings, false);
    say_and_free(&diff.errors, true);
    free_comparison(&diff.comparison);
    return codes[diff.comparison.result];
}

int diff_command(char **arguments) {
    struct frame_ranges ranges = {{ALL_FRAMES, ALL_FRAMES}, 0};
    double threshold = NAN;
    path_list reruns = {0};
    uint32_t most_rows = DEFAULT_ROWS;
    bool as_json = false;
    const struct option options[] = {
        {"fail-above", "PERCENT", read_percent, &threshold, "exit with 1 for a regression larger than this", 0},
        {"frames", "FIRST:LAST", read_frame_ranges, &ranges, "use only these frames; twice gives OLD's, then NEW's", 0},
        {"rerun", "CAPTURE", read_paths, &reruns, "another run of OLD, to measure the noise between runs; repeatable",
         0},
        JSON_OPTION(&as_json),
        {"rows", "N", read_count, &most_rows, "print N scopes of each verdict; 0 prints all (default 30)", 0},
        {0},
    };
    read_options(&usage, options, arguments);
    if (reruns.count > MAX_RERUNS)
        refuse_usage(&usage, "--rerun may be given at most %d times", MAX_RERUNS);

    const size_t count = 2 + reruns.count;
    const char *paths[2 + MAX_RERUNS];
    size_t from_stdin = 0;
    for (size_t i = 0; i < count; i++) {
        paths[i] = i < 2 ? arguments[i] : reruns.items[i - 2];
        from_stdin += gpulap_is_standard_stream(paths[i]);
    }
    RELEASE_ARRAY(&reruns);
    if (from_stdin > 1)
        refuse_usage(&usage, "only one capture can come from stdin");

    struct diff_input *inputs = allocate_zeroed(count, sizeof *inputs);
    bool are_read = true;
    for (size_t i = 0; are_read && i < count; i++)
        are_read = read_input(&inputs[i], paths[i], ranges.sides[i == 1]) && is_long_enough(&inputs[i], threshold);
    const int code = are_read ? judge(inputs, count, threshold, as_json, most_rows) : EXIT_TROUBLE;
    for (size_t i = 0; i < count; i++)
        free_run(inputs[i].run);
    release(inputs);
    return code;
}
