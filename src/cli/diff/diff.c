/* Reads and compares two captures. */
#include "cli/diff/diff.h"

#include "cli/diff/diff_output.h"
#include "cli/files/input.h"
#include "cli/files/many_inputs.h"
#include "cli/files/tag_output.h"

#include <inttypes.h>
#include <math.h>

static void on_start(void *user, const gpulap_timeline_info *info) {
    struct diff_input *input = user;
    start_capture(&input->capture, &input->choice.history, info);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct diff_input *input = user;
    gpulap_pacing_sink(input->times.pacing).frame(input->times.pacing, frame);
    const struct frame_range range = input->run->range;
    if (!choose_frame(&input->choice, frame) && range_holds(range, frame->id)) {
        pass_over_frame(input->run, frame);
        return;
    }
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
    add_tag_events(&input->choice.history, events, count);
    gpulap_pacing_sink(input->times.pacing).events(input->times.pacing, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_FRAME_MARK)
            note_frame_mark(&input->submits, event);
        if (event->kind == GPULAP_EVENT_FRAMES_LOST && is_chosen(&input->choice, input->run->latest_id + 1))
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
    input->choice = (struct frame_choice){.range = range, .history.host = &program_host};
    choose_paced_frames(&input->choice, input->times.pacing);
    return (gpulap_sink){.user = input, .start = on_start, .frame = on_frame, .events = on_events};
}

bool finish_diff_input(struct diff_input *input, bool is_cut_short) {
    input->capture.cut_short = is_cut_short;
    finish_run(input->run);
    finish_frame_times(&input->times, input->run);
    finish_memory_use(&input->memory);
    input->timed_frames = input->run->summary->frame.frame_count;
    return input->timed_frames || input->times.summary->frame_time.frame_count ||
           (is_all_frames(input->run->range) && !input->choice.where.count && !isnan(peak_bytes(&input->memory)));
}

/* A gate that cannot judge must not pass. */
static bool is_long_enough(const struct diff_input *input, double threshold) {
    if (isnan(threshold) || input->timed_frames >= MIN_SEGMENTS)
        return true;
    say_error("--fail-above needs at least %d timed frames to tell a change from noise, and %s has %" PRIu64,
              MIN_SEGMENTS, input->capture.path, input->timed_frames);
    return false;
}

bool read_diff_input(struct diff_input *input, const char *path, struct frame_range range, tag_conditions where,
                     double threshold) {
    const gpulap_sink sink = begin_diff_input(input, path, range);
    input->choice.where = where;
    const gpulap_result result = read_capture(path, &sink);
    if (!was_read(result))
        return false;
    if (finish_diff_input(input, result != GPULAP_OK))
        return is_long_enough(input, threshold);
    if (!input->run->ids.last && input->choice.passed_over.rows.count)
        say_no_match(path, &where, &input->choice.passed_over);
    else
        say_error("%s has no timed frame%s", path, is_all_frames(range) ? "" : " within --frames");
    return false;
}

void free_diff_input(struct diff_input *input) {
    free_run(input->run);
    free_frame_times(&input->times);
    free_memory_use(&input->memory);
    free_frame_choice(&input->choice);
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

bool has_result(const struct diff *diff, enum gate_result result) {
    return diff->comparison.result == result || diff->frame_time.result == result || count_rises(diff, result);
}

struct diff compare_inputs(const struct diff_input *inputs, size_t count, const struct diff_limits *limits) {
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
    diff.memory = compare_peaks(amounts, count, limit_of_peak(limits, peak_bytes(&diff.old->memory)));
    write_up_diff(&diff);
    return diff;
}

void free_diff(struct diff *diff) {
    free_messages(&diff->warnings);
    free_messages(&diff->errors);
    free_comparison(&diff->comparison);
    free_comparison(&diff->frame_time);
}

void write_comparison(struct json json, const struct diff_input inputs[2]) {
    struct diff diff = compare_inputs(inputs, 2, &NO_LIMITS);
    json_object(&json, NULL);
    write_skipped_captures(&json, &(skipped_captures){0});
    write_inputs(&json, &diff);
    write_comparisons(&json, &diff);
    json_end(&json);
    free_diff(&diff);
}
