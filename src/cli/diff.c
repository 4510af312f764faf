/* gpulap diff. */
#include "cli/comparison.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_ROWS 30
#define MAX_RERUNS 8

static const struct usage usage = {
    .command = "diff",
    .operands = "OLD NEW",
    .operand_count = 2,
    .about = "Compares the GPU time per frame of each scope in two captures. With --fail-above, exits with 1\n"
             "if the frame or a scope is slower by more than that, and by more than the noise.",
    .examples = "  gpulap diff main.gpulap branch.gpulap\n"
                "  gpulap diff main.gpulap branch.gpulap --frames 100: --fail-above 5%\n"
                "  gpulap diff main.gpulap branch.gpulap --rerun main-again.gpulap --fail-above 5%",
};

static const struct {
    const char *name;
    enum style style;
} verdicts[] = {
    [VERDICT_REGRESSION] = {"regression", STYLE_BAD}, [VERDICT_SLOWER] = {"slower", STYLE_WARNING},
    [VERDICT_FASTER] = {"faster", STYLE_GOOD},        [VERDICT_SAME] = {"in noise", STYLE_DIM},
    [VERDICT_UNKNOWN] = {"unknown", STYLE_DIM},       [VERDICT_ADDED] = {"added", STYLE_WARNING},
    [VERDICT_REMOVED] = {"removed", STYLE_WARNING},
};

/* ---- Warnings ---- */

typedef GPULAP_ARRAY(char *) warning_list;

/* Whether a real part of the frame passes only because its interval is so wide. */
static bool is_blurred(const struct comparison *comparison, const struct row *row) {
    return row->verdict == VERDICT_SAME && row->change.high > 2 * comparison->threshold && comparison->threshold > 0 &&
           row->change.old_ns >= comparison->frame.change.old_ns * REAL_PART_OF_FRAME;
}

static void warn_of_partial_slowdown(const struct comparison *comparison, warning_list *warnings) {
    struct frame_range frames;
    const struct row *row = find_partial_slowdown(comparison, &frames);
    if (!row)
        return;
    char *name = row->run ? path_text(row->run->summary, row->path) : format_text("the whole frame");
    *APPEND(warnings) =
        format_text("the mean of %s changed by %s, in too small a part of the run to tell from a hitch; "
                    "judge that part with --frames %" PRIu64 ":%" PRIu64,
                    name, change_text(row->new_mean_ns / row->old_mean_ns - 1).text, frames.first, frames.last);
    release(name);
}

/* Scopes past the limit on paths are in no row. */
static bool has_every_scope(const struct comparison *comparison) {
    return !comparison->old->summary->untracked_scopes && !comparison->new->summary->untracked_scopes;
}

static void find_warnings(const struct comparison *comparison, warning_list *warnings) {
    const struct run *old = comparison->old, *new = comparison->new;
    const struct origin *before = &old->origin, *after = &new->origin;
    if (before->vendor_id != after->vendor_id || before->device_id != after->device_id ||
        strcmp(before->device_name, after->device_name) != 0)
        *APPEND(warnings) =
            format_text("the device differs: %s (%04" PRIx32 ":%04" PRIx32 "), then %s (%04" PRIx32 ":%04" PRIx32 ")",
                        before->device_name, before->vendor_id, before->device_id, after->device_name, after->vendor_id,
                        after->device_id);
    if (before->driver_version != after->driver_version)
        *APPEND(warnings) = format_text("the driver differs: version 0x%" PRIx32 ", then 0x%" PRIx32,
                                        before->driver_version, after->driver_version);
    if (old->has_budget != new->has_budget)
        *APPEND(warnings) =
            format_text("only %s was taken under a GPU budget, so timestamps add more time to the other",
                        old->has_budget ? before->path : after->path);
    if (GPULAP_MIN(old->frames_read, new->frames_read) * STRETCH_COUNT <
        GPULAP_MAX(old->frames_read, new->frames_read) * (STRETCH_COUNT - 1))
        *APPEND(warnings) = format_text("the runs have %" PRIu64 " and %" PRIu64 " frames; if one stopped early, "
                                        "compare the same part of the scene with --frames",
                                        old->frames_read, new->frames_read);
    if (!has_every_scope(comparison))
        *APPEND(warnings) = format_text(
            "some scopes are not compared: there are too many different paths, as when a name holds a frame number");
    warn_of_partial_slowdown(comparison, warnings);

    size_t unknown = 0, blurred = is_blurred(comparison, &comparison->frame);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        unknown += comparison->rows.items[i].verdict == VERDICT_UNKNOWN;
        blurred += is_blurred(comparison, &comparison->rows.items[i]);
    }
    if (blurred)
        *APPEND(warnings) = format_text("the noise could hide a regression of twice the threshold in %zu of the rows; "
                                        "longer captures or a quieter machine help",
                                        blurred);
    if (unknown)
        *APPEND(warnings) = format_text("too few samples to judge %zu of the scopes; longer captures help", unknown);
    if (!isnan(comparison->common_change))
        *APPEND(warnings) = format_text("all scopes changed by about %s together, as they do when the GPU's clocks "
                                        "change; --rerun can tell",
                                        change_text(comparison->common_change).text);
}

/* ---- Text ---- */

static void print_row(const struct row *row) {
    const struct change change = row->change;
    printf("%9s %9s ", duration_text(change.old_ns).text, duration_text(change.new_ns).text);
    print(row->verdict < VERDICT_SAME ? verdicts[row->verdict].style : STYLE_PLAIN, "%8s",
          change_text(change.fraction).text);
    printf(" %8s %2s %-8s %7" PRIu64 "/%-7" PRIu64 " ", change_text(change.low).text, isnan(change.low) ? "" : "to",
           isnan(change.low) ? "" : change_text(change.high).text, row->old_samples, row->new_samples);
    print(verdicts[row->verdict].style, "%-10s  ", verdicts[row->verdict].name);
    if (row->run)
        print_path(row->run->summary, row->path);
    printf("%s\n", row->run ? "" : "(whole frame)");
}

static void print_outcome(const struct comparison *comparison) {
    if (!comparison->regressions) {
        if (has_every_scope(comparison))
            print(STYLE_GOOD, "No regression above %g%% stands out from the noise.\n", comparison->threshold * 100);
        return;
    }
    const struct row *first = comparison->rows.items;
    first = first && first->verdict == VERDICT_REGRESSION ? first : &comparison->frame;
    print(STYLE_BAD, "Regression above %g%%: ", comparison->threshold * 100);
    if (first->run)
        print_path(first->run->summary, first->path);
    printf("%s %s", first->run ? "" : "the whole frame", change_text(first->change.fraction).text);
    printf(comparison->regressions > 1 ? ", and %zu more.\n" : ".\n", comparison->regressions - 1);
}

/* Of each kind of row at most `most_rows` are shown, so that none crowds another out. */
static void print_comparison(const struct comparison *comparison, uint32_t most_rows) {
    const struct run *const runs[] = {comparison->old, comparison->new};
    for (size_t i = 0; i < 2; i++)
        print(STYLE_PLAIN, "%s: %s, %" PRIu64 " frames on %s\n", i ? "new" : "old", runs[i]->origin.path,
              runs[i]->frames_read, runs[i]->origin.device_name);
    print_heading("GPU time per frame",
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
    if (!isnan(comparison->threshold)) {
        putchar('\n');
        print_outcome(comparison);
    }
}

/* ---- JSON ---- */

static void write_row(struct json *json, const char *key, const struct row *row) {
    json_object(json, key);
    if (row->run) {
        char *path = path_text(row->run->summary, row->path);
        json_text(json, "path", path);
        release(path);
        json_text(json, "name", row->run->summary->paths[row->path].name);
        json_text(json, "queue", row->run->summary->paths[row->path].queue_name);
    }
    json_text(json, "verdict", verdicts[row->verdict].name);
    json_rounded(json, "old_ns", row->change.old_ns);
    json_rounded(json, "new_ns", row->change.new_ns);
    json_number(json, "change", row->change.fraction);
    json_number(json, "change_low", row->change.low);
    json_number(json, "change_high", row->change.high);
    json_rounded(json, "old_mean_ns", row->old_mean_ns);
    json_rounded(json, "new_mean_ns", row->new_mean_ns);
    json_count(json, "old_samples", row->old_samples);
    json_count(json, "new_samples", row->new_samples);
    json_end(json);
}

static void write_run(struct json *json, const char *key, const struct run *run) {
    json_object(json, key);
    write_origin(json, &run->origin);
    json_count(json, "frames", run->frames_read);
    json_end(json);
}

static void write_comparison(const struct comparison *comparison, const warning_list *warnings) {
    struct json json = {.stream = stdout};
    json_object(&json, NULL);
    write_run(&json, "old", comparison->old);
    write_run(&json, "new", comparison->new);
    json_number(&json, "fail_above", comparison->threshold);
    json_count(&json, "regressions", comparison->regressions);
    json_array(&json, "scopes");
    for (size_t i = 0; i < comparison->rows.count; i++)
        write_row(&json, NULL, &comparison->rows.items[i]);
    json_end(&json);
    write_row(&json, "frame", &comparison->frame);
    json_array(&json, "warnings");
    for (size_t i = 0; i < warnings->count; i++)
        json_text(&json, NULL, warnings->items[i]);
    json_end(&json);
    json_end(&json);
}

/* ---- The command ---- */

static int judge(struct comparison *comparison, bool as_json, uint32_t most_rows) {
    warning_list warnings = {0};
    compare_runs(comparison);
    find_warnings(comparison, &warnings);
    if (as_json)
        write_comparison(comparison, &warnings);
    else
        print_comparison(comparison, most_rows);
    for (size_t i = 0; i < warnings.count; i++) {
        say_warning("%s", warnings.items[i]);
        release(warnings.items[i]);
    }
    RELEASE_ARRAY(&warnings);
    RELEASE_ARRAY(&comparison->rows);
    if (comparison->regressions)
        return EXIT_REGRESSION;
    if (isnan(comparison->threshold) || has_every_scope(comparison))
        return EXIT_OK;
    say_error("--fail-above cannot pass scopes that were not compared; use fewer names, or fewer --frames");
    return EXIT_TROUBLE;
}

/* A gate that cannot judge must not pass. */
static bool is_long_enough(const struct run *run, double threshold) {
    if (isnan(threshold) || run->frames_read >= MIN_TIMED_STRETCHES)
        return true;
    say_error("--fail-above needs at least %d timed frames to tell a change from noise, and %s has %" PRIu64,
              MIN_TIMED_STRETCHES, run->origin.path, run->frames_read);
    return false;
}

int diff_command(char **arguments) {
    struct frame_range range = ALL_FRAMES;
    double threshold = NAN;
    path_list reruns = {0};
    uint32_t most_rows = DEFAULT_ROWS;
    bool as_json = false;
    const struct option options[] = {
        {"fail-above", "PERCENT", read_percent, &threshold, "exit with 1 for a regression larger than this", 0},
        FRAMES_OPTION(&range),
        {"rerun", "CAPTURE", read_paths, &reruns, "another run of OLD, to measure the noise between runs; repeatable",
         0},
        JSON_OPTION(&as_json),
        {"rows", "N", read_count, &most_rows, "print N scopes of each verdict; 0 prints all (default 30)", 0},
        {0},
    };
    read_options(&usage, options, arguments);
    if (reruns.count > MAX_RERUNS)
        refuse_usage(&usage, "--rerun may be given at most %d times", MAX_RERUNS);

    struct run runs[2 + MAX_RERUNS];
    size_t count = 0;
    bool loaded = true;
    for (; loaded && count < 2 + reruns.count; count++)
        loaded = load_run(&runs[count], count < 2 ? arguments[count] : reruns.items[count - 2], range) &&
                 is_long_enough(&runs[count], threshold);
    struct comparison comparison = {
        .old = &runs[0], .new = &runs[1], .reruns = &runs[2], .rerun_count = reruns.count, .threshold = threshold};
    const int code = loaded ? judge(&comparison, as_json, most_rows) : EXIT_TROUBLE;
    while (count)
        free_run(&runs[--count]);
    RELEASE_ARRAY(&reruns);
    return code;
}
