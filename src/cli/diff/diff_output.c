/* A comparison as text and as JSON. */
#include "cli/diff/diff_output.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [VERDICT_REGRESSION] = {"regression", STYLE_BAD}, [VERDICT_SLOWER] = {"slower", STYLE_WARNING},
    [VERDICT_FASTER] = {"faster", STYLE_GOOD},        [VERDICT_SAME] = {"in noise", STYLE_DIM},
    [VERDICT_UNKNOWN] = {"unknown", STYLE_DIM},       [VERDICT_ADDED] = {"added", STYLE_WARNING},
    [VERDICT_REMOVED] = {"removed", STYLE_WARNING},
};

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
}

static void print_row(const struct row *row) {
    const struct change change = row->change;
    const enum style style = row->is_unjudged ? STYLE_WARNING : verdicts[row->verdict].style;
    printf("%9s %9s ", duration_text(row->old.mean_ns).text, duration_text(row->new.mean_ns).text);
    print(row->verdict < VERDICT_SAME ? style : STYLE_PLAIN, "%8s", change_text(change.fraction).text);
    printf(" %8s %2s %-8s %7" PRIu64 "/%-7" PRIu64 " ", change_text(change.low).text, isnan(change.low) ? "" : "to",
           isnan(change.low) ? "" : change_text(change.high).text, row->old.samples, row->new.samples);
    print(style, "%-10s  ", verdicts[row->verdict].name);
    if (row->run)
        print_path(row->run->summary, row->path);
    printf("%s", row->run ? "" : "(whole frame)");
    print_remarks(row);
    putchar('\n');
}

static void print_regression(const struct run_comparison *comparison) {
    const struct row *first = comparison->rows.items;
    first = first && first->verdict == VERDICT_REGRESSION ? first : &comparison->frame;
    print(STYLE_BAD, "Regression above %g%%: ", comparison->threshold * 100);
    if (first->run)
        print_path(first->run->summary, first->path);
    char *frames = frames_text(first->frames);
    printf("%s %s, in %s", first->run ? "" : "the whole frame", change_text(first->change.fraction).text, frames);
    release(frames);
    printf(comparison->regressions > 1 ? ", and %zu more.\n" : ".\n", comparison->regressions - 1);
}

static void print_result(const struct run_comparison *comparison) {
    putchar('\n');
    if (comparison->result == GATE_REGRESSION)
        print_regression(comparison);
    else if (comparison->result == GATE_UNJUDGED)
        print(STYLE_WARNING, "A regression above %g%% can be neither shown nor ruled out.\n",
              comparison->threshold * 100);
    else
        print(STYLE_GOOD, "No regression above %g%%.\n", comparison->threshold * 100);
}

static void print_input(const char *label, const struct diff_input *input) {
    print(STYLE_PLAIN, "%s: %s, %" PRIu64, label, input->capture.path, input->timed_frames);
    if (is_compute_job(&input->submits))
        printf(" submits that take %s in all", duration_text(input->submits.gpu_ns).text);
    else
        printf(" frames");
    print(STYLE_PLAIN, " on %s\n", input->capture.device_name);
}

void print_diff(const struct diff *diff, uint32_t most_rows) {
    const struct run_comparison *comparison = &diff->comparison;
    print_input("old", diff->old);
    print_input("new", diff->new);
    print_heading("GPU time, in a frame that runs the scope",
                  "      old       new   change     95% interval         samples     verdict     scope");
    size_t shown[GPULAP_COUNT_OF(verdicts)] = {0}, hidden = 0;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct row *row = &comparison->rows.items[i];
        if (most_rows && shown[row->verdict]++ >= most_rows)
            hidden++;
        else
            print_row(row);
    }
    print_row(&comparison->frame);
    if (hidden)
        print(STYLE_DIM, "%zu smaller changes are not shown; --rows 0 shows all.\n", hidden);
    if (!isnan(comparison->threshold))
        print_result(comparison);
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

static void write_row(struct json *json, const char *key, const struct row *row) {
    json_object(json, key);
    if (row->run) {
        char *path = path_text(&program_host, row->run->summary, row->path);
        json_text(json, "path", path);
        release(path);
        json_text(json, "name", row->run->summary->paths[row->path].name);
        json_text(json, "queue", row->run->summary->paths[row->path].queue_name);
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
    json_end(json);
}

static void write_input(struct json *json, const char *key, const struct diff_input *input) {
    json_object(json, key);
    write_capture_info(json, &input->capture);
    json_count(json, "frames", input->timed_frames);
    json_rounded(json, "whole_run_ns", is_compute_job(&input->submits) ? input->submits.gpu_ns : (double)NAN);
    json_count(json, "missing_frames", input->run->missing_frames);
    json_end(json);
}

static void write_messages(struct json *json, const char *key, const message_list *messages) {
    json_array(json, key);
    for (size_t i = 0; i < messages->count; i++)
        json_text(json, NULL, messages->items[i]);
    json_end(json);
}

void write_diff(const struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    struct json json = {.stream = stdout};
    json_object(&json, NULL);
    write_input(&json, "old", diff->old);
    write_input(&json, "new", diff->new);
    json_number(&json, "fail_above", comparison->threshold);
    json_count(&json, "regressions", comparison->regressions);
    json_count(&json, "unjudged", comparison->unjudged);
    json_array(&json, "scopes");
    for (size_t i = 0; i < comparison->rows.count; i++)
        write_row(&json, NULL, &comparison->rows.items[i]);
    json_end(&json);
    write_row(&json, "frame", &comparison->frame);
    write_messages(&json, "warnings", &diff->warnings);
    write_messages(&json, "errors", &diff->errors);
    json_end(&json);
}
