/* Puts into words what a comparison left out or could not judge. */
#include "cli/diff/diff_notes.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LIKE_LENGTH 0.95 /* the ratio below which runs differ enough in length for a warning */
#define MOST_NAMED_ROWS 5

#define MISSING_FRAMES_TEXT                                                                                            \
    "the frames that are missing could hide a regression; 'gpulap report' says why they were lost. Capture again, or " \
    "choose a whole part with --frames"
#define MORE_CAPTURES_TEXT "noise could explain it, or is not known; give more captures, or more flips"
#define ONLY_SUBMITS_TEXT "a run neither presents nor marks frames; call gpulap_mark_frame"

#define ADD_WARNING(diff, ...) (*APPEND(&(diff)->warnings) = format_text(__VA_ARGS__))
#define ADD_ERROR(diff, ...) (*APPEND(&(diff)->errors) = format_text(__VA_ARGS__))

static char *row_name(const struct row *row) {
    return row->summary ? path_text(&program_host, row->summary, row->path) : format_text("the whole frame");
}

char *frames_text(struct slow_frames frames) {
    if (frames.every > 1)
        return format_text("one frame in every %" PRIu32 " from %" PRIu64 " to %" PRIu64, frames.every, frames.first,
                           frames.last);
    return format_text("frames %" PRIu64 " to %" PRIu64, frames.first, frames.last);
}

/* ---- The captures ---- */

static void warn_of_unlike_runs(struct diff *diff) {
    const struct capture_info *before = &diff->old->capture, *after = &diff->new->capture;
    const struct run_times *old = diff->old->run, *new = diff->new->run;
    if (before->vendor_id != after->vendor_id || before->device_id != after->device_id ||
        strcmp(before->device_name, after->device_name) != 0)
        ADD_WARNING(diff, "the device differs: %s (%04" PRIx32 ":%04" PRIx32 "), then %s (%04" PRIx32 ":%04" PRIx32 ")",
                    before->device_name, before->vendor_id, before->device_id, after->device_name, after->vendor_id,
                    after->device_id);
    if (before->driver_version != after->driver_version)
        ADD_WARNING(diff, "the driver differs: version 0x%" PRIx32 ", then 0x%" PRIx32, before->driver_version,
                    after->driver_version);
    if (old->has_budget != new->has_budget)
        ADD_WARNING(diff, "only %s was taken under a GPU budget, so timestamps add more time to the other",
                    old->has_budget ? before->path : after->path);
    const double old_frames = old->length - (double)old->passed_over,
                 new_frames = new->length - (double)new->passed_over;
    if (fmin(old_frames, new_frames) < fmax(old_frames, new_frames) * LIKE_LENGTH)
        ADD_WARNING(diff,
                    "the runs have %.0f and %.0f frames; if one stopped early, "
                    "compare the same part of the scene with --frames",
                    old_frames, new_frames);
}

/* The rows are judged frame by frame, which shows neither more submits in a job nor slower loading. */
static void warn_of_submits(struct diff *diff) {
    const struct submit_frames *old = &diff->old->submits, *new = &diff->new->submits;
    const double threshold = threshold_or_usual(&diff->comparison), rise_ns = new->gpu_ns - old->gpu_ns;
    if (is_compute_job(old) != is_compute_job(new))
        ADD_WARNING(diff, "only %s has a frame for each submit, so the frames of the two are not alike",
                    (is_compute_job(old) ? diff->old : diff->new)->capture.path);
    else if (is_compute_job(old) && old->count != new->count && rise_ns > old->gpu_ns *threshold)
        ADD_WARNING(
            diff,
            "the whole run changed by %s, but with another number of submits; only the time of a submit is judged",
            change_text(rise_ns / old->gpu_ns).text);
    else if (!is_compute_job(old) && rise_ns > fmax(old->gpu_ns * threshold, diff->comparison.frame.old.mean_ns))
        ADD_WARNING(diff, "the submits before the first frame, which are left out, take %s, up from %s",
                    duration_text(new->gpu_ns).text, duration_text(old->gpu_ns).text);
}

static void warn_of_input(struct diff *diff, const struct diff_input *input) {
    const char *path = input->capture.path;
    if (input->run->missing_frames)
        ADD_WARNING(diff, "%" PRIu64 " of the frames of %s were lost or not timed", input->run->missing_frames, path);
    for (size_t i = 0; i < input->diagnostics.count; i++) {
        char *text = diagnostic_text(&program_host, &input->diagnostics.items[i]);
        ADD_WARNING(diff, "%s: %s", path, text);
        release(text);
    }
    if (input->diagnostics.has_more)
        ADD_WARNING(diff, "%s: " MORE_DIAGNOSTICS_TEXT, path);
}

/* ---- The rows ---- */

static bool is_significant(const struct run_comparison *comparison, const struct row *row) {
    return time_per_frame(row->new) >= comparison->frame.new.mean_ns *SIGNIFICANT_SHARE;
}

/* Whether a significant share of the frame passes, and its interval is too wide to rule out much worse. */
static bool is_imprecise(const struct run_comparison *comparison, const struct row *row) {
    return row->verdict == VERDICT_SAME && row->change.high > 2 * comparison->threshold && comparison->threshold > 0 &&
           is_significant(comparison, row);
}

/* How far a row's mean rose, if that is over the threshold and its change is not; else 0. */
static double left_out_rise_ns(const struct run_comparison *comparison, const struct row *row) {
    const double threshold = threshold_or_usual(comparison);
    const double rise = row->new.mean_ns / row->old.mean_ns - 1;
    const bool is_left_out = rise > threshold && row->change.fraction <= threshold && rise > row->change.high;
    return is_left_out && is_significant(comparison, row) ? rise * time_per_frame(row->old) : 0;
}

static void warn_of_left_out_rise(struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    const struct row *found = &comparison->frame;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct row *row = &comparison->rows.items[i];
        if (left_out_rise_ns(comparison, row) > 0 &&
            (left_out_rise_ns(comparison, found) <= 0 ||
             row->new.mean_ns / row->old.mean_ns > found->new.mean_ns / found->old.mean_ns))
            found = row;
    }
    if (left_out_rise_ns(comparison, found) <= 0)
        return;
    char *name = row_name(found);
    ADD_WARNING(diff,
                "the mean of %s changed by %s, but by %s without a warm-up, hitches and frames that only one run has; "
                "'gpulap report' lists the worst frames",
                name, change_text(found->new.mean_ns / found->old.mean_ns - 1).text,
                change_text(found->change.fraction).text);
    release(name);
}

/* More side work fails only at a high cost, and new side work never does, so both are pointed out. */
static void warn_of_side_work(struct diff *diff, const struct row *row) {
    const double old_ns = fmax(time_per_frame(row->old), 0), new_ns = time_per_frame(row->new);
    if (!row->is_side_work || row->summary->paths[row->path].depth || row->verdict == VERDICT_REGRESSION ||
        !(new_ns - old_ns > diff->comparison.frame.old.mean_ns * SIGNIFICANT_SHARE))
        return;
    ADD_WARNING(diff, "the side work %s takes %s for each frame, up from %s", row->summary->paths[row->path].name,
                duration_text(new_ns).text, duration_text(old_ns).text);
}

static void warn_of_rows(struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    if (comparison->warm_up.last)
        ADD_WARNING(diff, "frames %" PRIu64 " to %" PRIu64 " of %s are left out as a warm-up",
                    comparison->warm_up.first, comparison->warm_up.last, diff->new->capture.path);
    if (comparison->unmatched.last)
        ADD_WARNING(diff,
                    "frames %" PRIu64 " to %" PRIu64 " of %s have no counterpart, and are "
                    "only set against the slowest part of %s",
                    comparison->unmatched.first, comparison->unmatched.last, diff->new->capture.path,
                    diff->old->capture.path);
    warn_of_left_out_rise(diff);

    size_t unknown = 0, imprecise = is_imprecise(comparison, &comparison->frame);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        warn_of_side_work(diff, &comparison->rows.items[i]);
        unknown += comparison->rows.items[i].verdict == VERDICT_UNKNOWN;
        imprecise += is_imprecise(comparison, &comparison->rows.items[i]);
    }
    if (imprecise)
        ADD_WARNING(diff,
                    "the noise could hide a regression of twice the threshold in %zu of "
                    "the rows; longer captures or a quieter machine help",
                    imprecise);
    if (unknown)
        ADD_WARNING(diff, "too few samples or too much noise to judge %zu of the scopes; longer captures help",
                    unknown);
    if (!isnan(comparison->common_change))
        ADD_WARNING(diff,
                    "all scopes changed by about %s together, as they do when the GPU's "
                    "clocks change; --rerun can tell",
                    change_text(comparison->common_change).text);
    if (comparison->misses_scopes)
        ADD_WARNING(
            diff,
            "some scopes are not compared: there are too many different paths, as when a name holds a frame number");
}

/* ---- Frame time and stutters ---- */

static bool is_bound_by_display(const struct diff *diff) {
    if (!diff->group)
        return diff->new->times.summary->bound == GPULAP_BOUND_PRESENT;
    const struct frame_sums *totals = &diff->group->sides[1].totals;
    return 2 * totals->bound_frames[GPULAP_BOUND_PRESENT] > totals->frame_times.count;
}

static void warn_of_pacing(struct diff *diff) {
    const struct run_comparison *frame_time = &diff->frame_time;
    const struct row *row = &frame_time->frame;
    if (isnan(frame_time->threshold) && diff->comparison.result == GATE_PASS && row->verdict == VERDICT_SLOWER &&
        row->change.fraction > diff->comparison.threshold)
        ADD_WARNING(diff,
                    "the frame time changed by %s; --fail-above judges only GPU time, and --fail-frame-time-rise that",
                    change_text(row->change.fraction).text);
    if (!isnan(frame_time->threshold) && frame_time->warm_up.last)
        ADD_WARNING(diff, "frames %" PRIu64 " to %" PRIu64 " of %s are left out of the frame time as a warm-up",
                    frame_time->warm_up.first, frame_time->warm_up.last, diff->new->capture.path);
    if (!isnan(frame_time->threshold) && left_out_rise_ns(frame_time, row) > 0)
        ADD_WARNING(diff, "the mean frame time changed by %s, but by %s without a warm-up and hitches",
                    change_text(row->new.mean_ns / row->old.mean_ns - 1).text, change_text(row->change.fraction).text);
    if (is_imprecise(frame_time, row))
        ADD_WARNING(diff, "the noise could hide a rise in the frame time of twice the threshold; longer captures or a "
                          "quieter machine help");
    if (frame_time->result == GATE_PASS && !isnan(frame_time->threshold) && is_bound_by_display(diff))
        ADD_WARNING(diff, "the display bounds the frame time of %s, which can hide a regression; turn vsync off",
                    diff->group ? "the new side" : diff->new->capture.path);
    if (diff->stutters.verdict == VERDICT_SAME && diff->stutters.amount > diff->stutters.limit)
        ADD_WARNING(diff,
                    "the stutters went from %.0f to %.0f, which chance could explain; longer captures or --rerun help",
                    diff->stutters.old, diff->stutters.new);
}

/* ---- Why the gate cannot pass ---- */

static void explain_unjudged_row(struct diff *diff, const struct row *row) {
    static const char *const remedies[] = {
        [DOUBT_FEW_SAMPLES] =
            "it has too few samples; capture more frames, or under a budget pin it or raise the budget",
        [DOUBT_NOISE] = "noise could explain it; capture more frames, lock the GPU's clocks, or use a quieter machine",
        [DOUBT_UNMATCHED] =
            "the old run lacks the scene of its slow frames; run both as long, or match them with --frames",
        [DOUBT_MATCHING] = "it depends on how the runs are lined up; run both as long, or match them with --frames",
        [DOUBT_UNTIMED] = "it has no time in too many frames; 'gpulap report' says why",
    };
    const double rise = row->doubt == DOUBT_UNMATCHED ? row->change.unmatched : row->change.fraction;
    char *name = row == &diff->frame_time.frame ? format_text("the frame time") : row_name(row);
    ADD_ERROR(diff, "cannot judge %s (%s): %s", name, isnan(rise) ? "not timed in both runs" : change_text(rise).text,
              diff->group && row->doubt != DOUBT_UNTIMED ? MORE_CAPTURES_TEXT : remedies[row->doubt]);
    release(name);
}

static void explain_result(struct diff *diff) {
    const struct run_comparison *comparison = &diff->comparison;
    for (size_t i = 0; i < GPULAP_MIN(comparison->rows.count, MOST_NAMED_ROWS); i++)
        if (comparison->rows.items[i].is_unjudged)
            explain_unjudged_row(diff, &comparison->rows.items[i]);
    if (comparison->frame.is_unjudged)
        explain_unjudged_row(diff, &comparison->frame);
    if (comparison->misses_frames)
        ADD_ERROR(diff, MISSING_FRAMES_TEXT);
    if (comparison->misses_scopes)
        ADD_ERROR(diff, "--fail-above cannot pass scopes that were not compared; use fewer names, or fewer --frames");
}

static void explain_frame_time(struct diff *diff) {
    const struct row *row = &diff->frame_time.frame;
    if (diff->group ? !has_like_frames(diff->group) : !have_like_frames(diff->old, diff->new))
        ADD_ERROR(diff, "cannot judge the frame time: " ONLY_SUBMITS_TEXT);
    else if (GPULAP_MIN(row->old.samples, row->new.samples) < MIN_SEGMENTS)
        ADD_ERROR(diff, "cannot judge the frame time: it takes at least %d frames that have one", MIN_SEGMENTS);
    else if (row->is_unjudged)
        explain_unjudged_row(diff, row);
    if (diff->frame_time.misses_frames)
        ADD_ERROR(diff, "cannot judge the frame time: " MISSING_FRAMES_TEXT);
}

static void explain_rise(struct diff *diff, const struct rise *rise, const char *name, const char *not_recorded) {
    const char *const reasons[] = {
        [RISE_NOT_RECORDED] = not_recorded,
        [RISE_ONLY_SUBMITS] = (ONLY_SUBMITS_TEXT),
        [RISE_MISSING_FRAMES] = (MISSING_FRAMES_TEXT),
        [RISE_ONE_CAPTURE] = "one capture has both sides, and only one peak",
        [RISE_CUT_SHORT] = "a capture is cut short; capture again",
        [RISE_LOST_EVENTS] = "a capture lost events, perhaps at its peak; capture again, with a lossless sink",
        [RISE_FAILED_ALLOCATIONS] = "allocations failed, so a run wanted more than its peak",
        [RISE_AMONG_RERUNS] = "runs of one build differ about as much; use a steadier scene, or a higher limit",
    };
    if (result_of_rise(rise) == GATE_UNJUDGED)
        ADD_ERROR(diff, "cannot judge %s: %s", name, reasons[rise->doubt]);
}

void write_up_diff(struct diff *diff) {
    if (!diff->group) {
        warn_of_unlike_runs(diff);
        warn_of_submits(diff);
        warn_of_input(diff, diff->old);
        warn_of_input(diff, diff->new);
    }
    warn_of_rows(diff);
    warn_of_pacing(diff);
    if (diff->comparison.result == GATE_UNJUDGED)
        explain_result(diff);
    if (diff->frame_time.result == GATE_UNJUDGED)
        explain_frame_time(diff);
    explain_rise(diff, &diff->stutters, "the stutters", "a capture has no frame time");
    explain_rise(diff, &diff->memory, "the peak of memory",
                 "a capture has no device memory; with the explicit calls, attach a ledger");
}
