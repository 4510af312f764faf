/* A comparison as text and as JSON. */
#include "cli/diff/diff_output.h"

#include "cli/common/content_table.h"
#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"
#include "cli/files/tag_output.h"
#include "cli/report/report_pacing.h"

#include <inttypes.h>
#include <math.h>

#define COLUMNS "      old       new   change     95% interval         samples     verdict"
#define MEMORY_ROWS 5

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [VERDICT_REGRESSION] = {"regression", STYLE_BAD}, [VERDICT_SLOWER] = {"slower", STYLE_WARNING},
    [VERDICT_FASTER] = {"faster", STYLE_GOOD},        [VERDICT_SAME] = {"in noise", STYLE_DIM},
    [VERDICT_UNKNOWN] = {"unknown", STYLE_DIM},       [VERDICT_ADDED] = {"added", STYLE_WARNING},
    [VERDICT_REMOVED] = {"removed", STYLE_WARNING},
};

/* Stutters and memory are not slower or faster. */
static const char *rise_verdict_name(const struct rise *rise) {
    return rise->verdict == VERDICT_SLOWER   ? "higher"
           : rise->verdict == VERDICT_FASTER ? "lower"
                                             : verdicts[rise->verdict].name;
}

/* The groups that grew from the old peak to the new; or those that shrank, if the peak did. */
static struct memory_contents find_changed_groups(const struct diff *diff) {
    if (isnan(diff->memory.amount) || diff->group)
        return (struct memory_contents){0};
    const struct memory_contents *old = &diff->old->memory.at_peak, *new = &diff->new->memory.at_peak;
    return diff->memory.amount < 0 ? find_growth(&program_host, new, old) : find_growth(&program_host, old, new);
}

/* ---- Text ---- */

static void print_remarks(const struct row *row) {
    if (row->is_side_work)
        print(STYLE_DIM, " (side work)");
    if (row->change.frequency != 1)
        print(STYLE_DIM, ", runs in %s and then %s of the frames", percent_text(row->old.frequency).text,
              percent_text(row->new.frequency).text);
    if (row->frames.last) {
        char *frames = frames_text(row->frames);
        print(STYLE_DIM, ", in %s", frames);
        release(frames);
    }
    /* Otherwise the row would seem to contradict itself. */
    const double of_means = row->new.mean_ns / row->old.mean_ns * row->change.frequency - 1;
    if (row->change.hitches && of_means > row->change.high)
        print(STYLE_DIM, ", without %zu hitch%s", row->change.hitches, row->change.hitches == 1 ? "" : "es");
}

static void print_row(const struct row *row, const char *whole_name) {
    const struct change change = row->change;
    const enum style style = row->is_unjudged ? STYLE_WARNING : verdicts[row->verdict].style;
    printf("%9s %9s ", duration_text(row->old.mean_ns).text, duration_text(row->new.mean_ns).text);
    print(row->verdict < VERDICT_SAME ? style : STYLE_PLAIN, "%8s", change_text(change.fraction).text);
    printf(" %8s %2s %-8s %7" PRIu64 "/%-7" PRIu64 " ", change_text(change.low).text, isnan(change.low) ? "" : "to",
           isnan(change.low) ? "" : change_text(change.high).text, row->old.samples, row->new.samples);
    print(style, "%-10s  ", verdicts[row->verdict].name);
    if (row->summary)
        print_path(row->summary, row->path);
    printf("%s", row->summary ? "" : whole_name);
    print_remarks(row);
    putchar('\n');
}

static void print_rise(const struct rise *rise, const struct figure figures[3], const char *name) {
    const enum style style = result_of_rise(rise) == GATE_UNJUDGED ? STYLE_WARNING : verdicts[rise->verdict].style;
    printf("%9s %9s ", figures[0].text, figures[1].text);
    print(rise->verdict < VERDICT_SAME ? style : STYLE_PLAIN, "%8s", figures[2].text);
    print(style, "%38s%-10s  ", "", rise_verdict_name(rise));
    printf("%s\n", name);
}

static struct figure count_text(double count, bool has_sign) {
    struct figure figure = {"-"};
    if (!isnan(count))
        (void)snprintf(figure.text, sizeof figure.text, has_sign ? "%+.0f" : "%.0f", round(count) + 0.0);
    return figure;
}

static void print_whole_runs(const struct diff *diff, uint32_t most_rows) {
    static const char *const bounds[GPULAP_BOUND_COUNT] = {NULL, "the CPU", "the GPU", "the display"};
    static const gpulap_pacing_summary of_group;
    const gpulap_pacing_summary *old = diff->group ? &of_group : diff->old->times.summary;
    const gpulap_pacing_summary *new = diff->group ? &of_group : diff->new->times.summary;
    const struct rise *stutters = &diff->stutters, *memory = &diff->memory;
    print_heading("Frame time, stutters and memory", COLUMNS);
    print_row(&diff->frame_time.frame,
              old->frames_are_submits && new->frames_are_submits ? "time from submit to submit" : "frame time");
    print_rise(stutters,
               (struct figure[]){count_text(stutters->old, false), count_text(stutters->new, false),
                                 count_text(stutters->amount, true)},
               "stutters");
    print_rise(
        memory,
        (struct figure[]){size_text(memory->old), size_text(memory->new), change_text(memory->amount / memory->old)},
        "peak device memory");
    if (old->bound && new->bound && old->bound != new->bound)
        printf("The frame time was bound by %s, and is now bound by %s.\n", bounds[old->bound], bounds[new->bound]);
    struct memory_contents changed = find_changed_groups(diff);
    if (changed.groups.count && memory->verdict != VERDICT_SAME) {
        print_heading(memory->amount < 0 ? "What shrank, from peak to peak" : "What grew, from peak to peak", NULL);
        print_groups(&changed, most_rows ? MEMORY_ROWS : 0, memory->amount < 0 ? "-" : "+");
    }
    free_contents(&program_host, &changed);
}

static void print_regression(const struct run_comparison *comparison) {
    const struct row *first = comparison->rows.items;
    first = first && first->verdict == VERDICT_REGRESSION ? first : &comparison->frame;
    print(STYLE_BAD, "Regression above %g%%: ", comparison->threshold * 100);
    if (first->summary)
        print_path(first->summary, first->path);
    char *frames = frames_text(first->frames);
    printf("%s %s", first->summary ? "" : "the whole frame", change_text(first->change.fraction).text);
    if (first->frames.last)
        printf(", in %s", frames);
    release(frames);
    printf(comparison->regressions > 1 ? ", and %zu more.\n" : ".\n", comparison->regressions - 1);
}

static void print_gpu_result(const struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    if (comparison->result == GATE_REGRESSION)
        print_regression(comparison);
    else if (comparison->result == GATE_UNJUDGED || diff->lacks_captures)
        print(STYLE_WARNING, "A regression above %g%% can be neither shown nor ruled out.\n",
              comparison->threshold * 100);
    else
        print(STYLE_GOOD, "No regression above %g%%.\n", comparison->threshold * 100);
}

/* `found` is the rise, for a regression. */
static void print_limit_result(const struct diff *diff, enum gate_result result, const char *name, const char *limit,
                               const char *found) {
    if (result == GATE_REGRESSION)
        print(STYLE_BAD, "Regression in %s, above %s: %s.\n", name, limit, found);
    else if (result == GATE_UNJUDGED || diff->lacks_captures)
        print(STYLE_WARNING, "A regression in %s above %s can be neither shown nor ruled out.\n", name, limit);
    else
        print(STYLE_GOOD, "No regression in %s above %s.\n", name, limit);
}

/* A line for each --fail option. */
static void print_results(const struct diff *diff) {
    const struct run_comparison *frame_time = &diff->frame_time;
    const struct rise *stutters = &diff->stutters, *memory = &diff->memory;
    if (has_limit(diff))
        putchar('\n');
    if (!isnan(diff->comparison.threshold))
        print_gpu_result(diff);
    if (!isnan(frame_time->threshold)) {
        char *limit = format_text("%g%%", frame_time->threshold * 100);
        print_limit_result(diff, frame_time->result, "frame time", limit,
                           change_text(frame_time->frame.change.fraction).text);
        release(limit);
    }
    if (!isnan(stutters->limit))
        print_limit_result(diff, result_of_rise(stutters), "stutters", count_text(stutters->limit, true).text,
                           count_text(stutters->amount, true).text);
    if (!isnan(memory->limit))
        print_limit_result(diff, result_of_rise(memory), "peak device memory", size_text(memory->limit).text,
                           size_text(memory->amount).text);
}

static void print_input(const char *label, const struct diff_input *input) {
    print(STYLE_PLAIN, "%s: %s, %" PRIu64, label, input->capture.path, input->timed_frames);
    if (is_compute_job(&input->submits))
        printf(" submits that take %s in all", duration_text(input->submits.gpu_ns).text);
    else
        printf(" frames");
    print_conditions(&input->choice.where);
    print(STYLE_PLAIN, "%s%s\n", *input->capture.device_name ? " on " : "", input->capture.device_name);
}

static void print_gpu_times(const struct run_comparison *comparison, uint32_t most_rows) {
    print_heading("GPU time, in a frame that runs the scope", COLUMNS "     scope");
    size_t shown[GPULAP_COUNT_OF(verdicts)] = {0}, hidden = 0;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct row *row = &comparison->rows.items[i];
        if (most_rows && shown[row->verdict]++ >= most_rows)
            hidden++;
        else
            print_row(row, NULL);
    }
    print_row(&comparison->frame, "(whole frame)");
    if (hidden)
        print(STYLE_DIM, "%zu smaller changes are not shown; --rows 0 shows all.\n", hidden);
}

void print_inputs(const struct diff *diff) {
    print_input("old", diff->old);
    print_input("new", diff->new);
}

void print_comparisons(const struct diff *diff, uint32_t most_rows) {
    if (diff->comparison.frame.old.samples || diff->comparison.frame.new.samples)
        print_gpu_times(&diff->comparison, most_rows);
    print_whole_runs(diff, most_rows);
    print_results(diff);
}

/* ---- JSON ---- */

static void write_frames(struct json *json, struct slow_frames frames) {
    if (!frames.last) {
        json_text(json, "slow_frames", NULL);
        return;
    }
    json_object(json, "slow_frames");
    json_count(json, "first", frames.first);
    json_count(json, "last", frames.last);
    json_count(json, "every", frames.every);
    json_end(json);
}

/* Leaves the object open. */
static void begin_row(struct json *json, const char *key, const struct row *row) {
    json_object(json, key);
    if (row->summary) {
        char *path = path_text(&program_host, row->summary, row->path);
        json_text(json, "path", path);
        release(path);
        json_text(json, "name", row->summary->paths[row->path].name);
        json_text(json, "queue", row->summary->paths[row->path].queue_name);
        json_bool(json, "side_work", row->is_side_work);
    }
    json_text(json, "verdict", verdicts[row->verdict].name);
    json_rounded(json, "old_ns", row->old.mean_ns);
    json_rounded(json, "new_ns", row->new.mean_ns);
    json_rounded(json, "old_low_ns", row->old.low_ns);
    json_rounded(json, "old_high_ns", row->old.high_ns);
    json_rounded(json, "new_low_ns", row->new.low_ns);
    json_rounded(json, "new_high_ns", row->new.high_ns);
    json_number(json, "change", row->change.fraction);
    json_number(json, "change_low", row->change.low);
    json_number(json, "change_high", row->change.high);
    write_frames(json, row->frames);
    json_count(json, "hitches", row->change.hitches);
    json_rounded(json, "old_mean_ns", time_per_frame(row->old));
    json_rounded(json, "new_mean_ns", time_per_frame(row->new));
    json_count(json, "old_samples", row->old.samples);
    json_count(json, "new_samples", row->new.samples);
}

static void write_row(struct json *json, const char *key, const struct row *row) {
    begin_row(json, key, row);
    json_end(json);
}

static void write_whole_runs(struct json *json, const struct diff *diff) {
    begin_row(json, "frame_time", &diff->frame_time.frame);
    json_number(json, "limit", diff->frame_time.threshold);
    json_end(json);

    json_object(json, "stutters");
    json_text(json, "verdict", rise_verdict_name(&diff->stutters));
    json_number(json, "old", diff->stutters.old);
    json_number(json, "new", diff->stutters.new);
    json_number(json, "rise", diff->stutters.amount);
    json_number(json, "limit", diff->stutters.limit);
    json_end(json);

    json_object(json, "peak_memory");
    json_text(json, "verdict", rise_verdict_name(&diff->memory));
    json_number(json, "old_bytes", diff->memory.old);
    json_number(json, "new_bytes", diff->memory.new);
    json_number(json, "change", diff->memory.amount / diff->memory.old);
    json_rounded(json, "limit_bytes", diff->memory.limit);
    struct memory_contents changed = find_changed_groups(diff);
    write_groups(json, &changed, 0);
    free_contents(&program_host, &changed);
    json_end(json);
}

static void write_input(struct json *json, const char *key, const struct diff_input *input) {
    json_object(json, key);
    write_capture_info(json, &input->capture);
    json_count(json, "frames", input->timed_frames);
    json_rounded(json, "whole_run_ns", is_compute_job(&input->submits) ? input->submits.gpu_ns : (double)NAN);
    json_count(json, "missing_frames", input->run->missing_frames);
    json_text(json, "bound", bound_name(input->times.summary->bound));
    write_frame_time(json, input->times.summary);
    json_end(json);
}

static void write_messages(struct json *json, const char *key, const message_list *messages) {
    json_array(json, key);
    for (size_t i = 0; i < messages->count; i++)
        json_text(json, NULL, messages->items[i]);
    json_end(json);
}

void write_inputs(struct json *json, const struct diff *diff) {
    json_text(json, "compared", "frames");
    write_input(json, "old", diff->old);
    write_input(json, "new", diff->new);
}

void write_comparisons(struct json *json, const struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    json_number(json, "fail_above", comparison->threshold);
    json_count(json, "regressions",
               comparison->regressions + diff->frame_time.regressions + count_rises(diff, GATE_REGRESSION));
    json_count(json, "unjudged", comparison->unjudged + diff->frame_time.unjudged + count_rises(diff, GATE_UNJUDGED));
    json_array(json, "scopes");
    for (size_t i = 0; i < comparison->rows.count; i++)
        write_row(json, NULL, &comparison->rows.items[i]);
    json_end(json);
    write_row(json, "frame", &comparison->frame);
    write_whole_runs(json, diff);
    write_messages(json, "warnings", &diff->warnings);
    write_messages(json, "errors", &diff->errors);
}
