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
    .about = "Compares two captures: the GPU time of each scope, the frame time, the stutters and the peak of\n"
             "device memory. One of them may be - for stdin. With a --fail option, exits with 1 if NEW is worse\n"
             "than OLD by more than that, and with 2 if noise, too few samples or lost frames leave that open.",
    .examples = "  gpulap diff main.gpulap branch.gpulap\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100: --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100:700 --frames 130:730\n"
                "  gpulap diff main.gpulap branch.gpulap --rerun main-again.gpulap --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --fail-frame-time-rise 10% --fail-memory-rise 64MiB",
};

/* By how much the new run may be worse. Each is NAN if it is not to be judged. */
struct limits {
    double gpu_time, frame_time; /* fractions */
    double stutters;
    struct memory_rise memory;
};

static const struct limits no_limits = {NAN, NAN, NAN, {NAN, NAN}};

static void on_start(void *user, const gpulap_timeline_info *info) {
    copy_capture_info(&((struct diff_input *)user)->capture, info);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct diff_input *input = user;
    gpulap_pacing_sink(input->times.pacing).frame(input->times.pacing, frame);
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
    gpulap_pacing_sink(input->times.pacing).events(input->times.pacing, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_FRAME_MARK)
            note_frame_mark(&input->submits, event);
        add_run_event(input->run, event);
        add_to_memory_use(&input->memory, event);
        add_diagnostic(&input->diagnostics, event);
    }
}

gpulap_sink begin_diff_input(struct diff_input *input, const char *path, struct frame_range range) {
    input->capture.path = path;
    input->run = begin_run(&program_host, range);
    input->memory.host = &program_host;
    begin_frame_times(&program_host, &input->times, range);
    return (gpulap_sink){.user = input, .start = on_start, .frame = on_frame, .events = on_events};
}

bool finish_diff_input(struct diff_input *input, bool is_cut_short) {
    input->capture.cut_short = is_cut_short;
    finish_run(input->run);
    finish_frame_times(&input->times, input->run->starts_late);
    finish_memory_use(&input->memory);
    input->timed_frames = input->run->summary->frame.frame_count;
    return input->timed_frames || input->times.summary->frame_time.frame_count ||
           (is_all_frames(input->run->range) && !isnan(peak_bytes(&input->memory)));
}

/* False, having said why, if the capture cannot be read or has nothing to compare. */
static bool read_input(struct diff_input *input, const char *path, struct frame_range range) {
    const gpulap_sink sink = begin_diff_input(input, path, range);
    const gpulap_result result = read_capture(path, &sink);
    if (!was_read(result))
        return false;
    if (finish_diff_input(input, result != GPULAP_OK))
        return true;
    say_error("%s has no timed frame%s", path, is_all_frames(range) ? "" : " within --frames");
    return false;
}

void free_diff_input(struct diff_input *input) {
    free_run(input->run);
    free_frame_times(&input->times);
    free_memory_use(&input->memory);
}

/* A gate that cannot judge must not pass. */
static bool is_long_enough(const struct diff_input *input, double threshold) {
    if (isnan(threshold) || input->timed_frames >= MIN_SEGMENTS)
        return true;
    say_error("--fail-above needs at least %d timed frames to tell a change from noise, and %s has %" PRIu64,
              MIN_SEGMENTS, input->capture.path, input->timed_frames);
    return false;
}

static void say_messages(const message_list *messages, bool are_errors) {
    for (size_t i = 0; i < messages->count; i++)
        (are_errors ? say_error : say_warning)("%s", messages->items[i]);
}

static void free_messages(message_list *messages) {
    for (size_t i = 0; i < messages->count; i++)
        release(messages->items[i]);
    RELEASE_ARRAY(messages);
}

static const struct run_times *run_of(const struct diff_input *input, bool of_frame_time) {
    return of_frame_time ? input->times.run : input->run;
}

/* Compares either GPU times or frame times. In this and the next, the inputs are the old run, the new one, and the
 * reruns. */
static void compare_times(const struct diff_input *inputs, size_t count, bool of_frame_time,
                          struct run_comparison *comparison) {
    const struct run_times *reruns[MAX_RERUNS];
    for (size_t i = 2; i < count; i++)
        if (run_of(&inputs[i], of_frame_time)->summary->frame.frame_count)
            reruns[comparison->rerun_count++] = run_of(&inputs[i], of_frame_time);
    comparison->old = run_of(&inputs[0], of_frame_time);
    comparison->new = run_of(&inputs[1], of_frame_time);
    comparison->reruns = reruns;
    comparison->new_is_cut_short = inputs[1].capture.cut_short;
    const uint64_t frames =
        GPULAP_MIN(comparison->old->summary->frame.frame_count, comparison->new->summary->frame.frame_count);
    if (of_frame_time ? frames >= MIN_SEGMENTS && have_like_frames(&inputs[0], &inputs[1]) : frames != 0)
        compare_runs(comparison);
    else
        leave_uncompared(comparison);
    comparison->reruns = NULL;
}

static bool has_result(const struct diff *diff, enum gate_result result) {
    return diff->comparison.result == result || diff->frame_time.result == result || count_rises(diff, result);
}

static struct diff compare_inputs(const struct diff_input *inputs, size_t count, const struct limits *limits) {
    struct diff diff = {.old = &inputs[0],
                        .new = &inputs[1],
                        .comparison.threshold = limits->gpu_time,
                        .frame_time.threshold = limits->frame_time};
    compare_times(inputs, count, false, &diff.comparison);
    compare_times(inputs, count, true, &diff.frame_time);
    struct run_amounts amounts[2 + MAX_RERUNS];
    for (size_t i = 0; i < count; i++)
        amounts[i] = (struct run_amounts){&inputs[i].times, &inputs[i].memory, inputs[i].capture.cut_short};
    diff.stutters = compare_stutters(amounts, count, limits->stutters);
    const double old_bytes = fmax(peak_bytes(&diff.old->memory), 0);
    diff.memory = compare_peaks(amounts, count, fmax(limits->memory.bytes, limits->memory.fraction * old_bytes));
    write_up_diff(&diff);
    return diff;
}

static void free_diff(struct diff *diff) {
    free_messages(&diff->warnings);
    free_messages(&diff->errors);
    free_comparison(&diff->comparison);
    free_comparison(&diff->frame_time);
}

void write_comparison(struct json json, const struct diff_input inputs[2]) {
    struct diff diff = compare_inputs(inputs, 2, &no_limits);
    write_diff(json, &diff);
    free_diff(&diff);
}

static int judge(const struct diff_input *inputs, size_t count, const struct limits *limits, bool as_json,
                 uint32_t most_rows) {
    struct diff diff = compare_inputs(inputs, count, limits);
    if (as_json)
        write_diff((struct json){.stream = stdout}, &diff);
    else
        print_diff(&diff, most_rows);
    say_messages(&diff.warnings, false);
    say_messages(&diff.errors, true);
    free_diff(&diff);
    return has_result(&diff, GATE_REGRESSION) ? EXIT_REGRESSION
           : has_result(&diff, GATE_UNJUDGED) ? EXIT_TROUBLE
                                              : EXIT_OK;
}

int diff_command(char **arguments) {
    struct frame_ranges ranges = {{ALL_FRAMES, ALL_FRAMES}, 0};
    struct limits limits = no_limits;
    uint32_t stutter_limit = UINT32_MAX;
    path_list reruns = {0};
    uint32_t most_rows = DEFAULT_ROWS;
    bool as_json = false;
    const struct option options[] = {
        {"fail-above", "PERCENT", read_percent, &limits.gpu_time,
         "fail if the GPU time of a scope or the frame rises by more", 0},
        {"fail-frame-time-rise", "PERCENT", read_percent, &limits.frame_time, "fail if the frame time rises by more",
         0},
        {"fail-stutter-rise", "N", read_count, &stutter_limit, "fail if stutters rise by more, and by more than chance",
         0},
        {"fail-memory-rise", "AMOUNT", read_memory_rise, &limits.memory,
         "fail if peak device memory rises by more, as in 5% or 64MiB", 0},
        {"frames", "FIRST:LAST", read_frame_ranges, &ranges, "use only these frames; twice gives OLD's, then NEW's", 0},
        {"rerun", "CAPTURE", read_paths, &reruns, "another run of OLD, to measure the noise between runs; repeatable",
         0},
        JSON_OPTION(&as_json),
        {"rows", "N", read_count, &most_rows, "print N scopes of each verdict; 0 prints all (default 30)", 0},
        {0},
    };
    read_options(&usage, options, arguments);
    limits.stutters = stutter_limit == UINT32_MAX ? (double)NAN : stutter_limit;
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
        are_read =
            read_input(&inputs[i], paths[i], ranges.sides[i == 1]) && is_long_enough(&inputs[i], limits.gpu_time);
    const int code = are_read ? judge(inputs, count, &limits, as_json, most_rows) : EXIT_TROUBLE;
    for (size_t i = 0; i < count; i++)
        free_diff_input(&inputs[i]);
    release(inputs);
    return code;
}
