/* The report as text. Names come last in each row, so that no name can push the figures out of line. */
#include "cli/report/report_text.h"

#include "analysis/notes.h"
#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"
#include "cli/files/tag_output.h"
#include "cli/report/report_cpu.h"
#include "cli/report/report_details.h"
#include "cli/report/report_hang.h"
#include "cli/report/report_memory.h"
#include "cli/report/report_pacing.h"
#include "cli/report/report_pipelines.h"
#include "cli/report/timing_output.h"

#include <inttypes.h>
#include <math.h>

#define RANKING_ROWS 10
#define INTERVAL_COLUMN "      95% interval    "
#define RUN_COLUMNS "   share     calls    a call  scope"
#define TREE_COLUMNS "      self   share   samples  scope"

/* The column stays empty for a path whose calls were all timed. */
static void print_interval(const gpulap_path *path, double low_ns, double high_ns) {
    if (path->calls[GPULAP_STATUS_SAT_OUT] && path->time.frame_count)
        print(STYLE_DIM, "%9s to %-8s ", duration_text(low_ns).text, duration_text(high_ns).text);
    else
        printf("%*s", (int)sizeof INTERVAL_COLUMN - 1, "");
}

static void print_self_time(const gpulap_path *path) {
    char *text = format_text("%s%s", path->self_estimated ? "~" : "", duration_text(known(path->self_ns)).text);
    printf("%9s ", text);
    release(text);
}

static void print_capture_info(const struct analysis *analysis) {
    const struct capture_info *capture = &analysis->capture;
    print(STYLE_BOLD, "%s", capture->path);
    print(STYLE_PLAIN, ": %s%s%s%s", capture->process_name, *capture->device_name ? " on " : "", capture->device_name,
          *capture->process_name || *capture->device_name ? ", " : "");
    if (analysis->summary->frame_count)
        printf("frames %" PRIu64 " to %" PRIu64 "%s\n", analysis->ids.first, analysis->ids.last,
               is_compute_job(&analysis->submits) ? ", one for each submit" : "");
    else
        printf("no frames\n");
    print_tags(&analysis->tags, analysis->summary->frame_count, true);
}

static void print_whole_run(const struct analysis *analysis, uint32_t most_rows) {
    const gpulap_summary *summary = analysis->summary;
    uint32_t *ranked = rank_paths(analysis, false);
    const bool is_sampled = has_sampled_scopes(analysis);
    const char *columns = is_sampled ? "    total" INTERVAL_COLUMN RUN_COLUMNS : "    total" RUN_COLUMNS;
    print_heading("The whole run", summary->path_count ? columns : NULL);
    for (uint32_t i = 0; i < summary->path_count && (!most_rows || i < most_rows); i++) {
        const gpulap_path *path = &summary->paths[ranked[i]];
        const struct run_totals totals = total_of_path(analysis, path);
        printf("%9s ", duration_text(totals.gpu_ns).text);
        if (is_sampled)
            print_interval(path, totals.gpu_low_ns, totals.gpu_high_ns);
        printf("%7s %9" PRIu64 " %9s  ", percent_text(totals.share).text, totals.calls,
               duration_text(totals.call_ns).text);
        print_path(summary, ranked[i]);
        if (path->queue)
            print(STYLE_DIM, " [%s]", path->queue_name);
        putchar('\n');
    }
    print(STYLE_DIM, "%s of GPU time in all, and %s from the first timestamp to the last.\n",
          duration_text(analysis->submits.gpu_ns).text, duration_text(elapsed_ns(analysis)).text);
    release(ranked);
}

static void print_frames(const struct analysis *analysis) {
    const gpulap_timing gpu = analysis->summary->frame, cpu = gpulap_distribution_timing(&analysis->cpu_times);
    print_heading("Frames", MEAN_COLUMN SPREAD_COLUMNS "    frames");
    const gpulap_timing *paced = &analysis->pacing_summary->frame_time;
    if (paced->frame_count) {
        print_timing(paced);
        printf("%9" PRIu64 "  frame time, from one frame's end to the next\n", paced->frame_count);
    }
    print_timing(&gpu);
    printf("%9" PRIu64 "  GPU, first timestamp to last\n", gpu.frame_count);
    print_timing(&cpu);
    printf("%9" PRIu64 "  CPU, begin to end\n", cpu.frame_count);
}

static void print_tree(const struct analysis *analysis, uint32_t most_rows) {
    const gpulap_summary *summary = analysis->summary;
    uint32_t *rows = pick_rows(analysis, most_rows);
    const bool is_sampled = has_sampled_scopes(analysis);
    bool has_estimates = false;
    print_heading("Scopes, in a frame that runs them", is_sampled
                                                           ? MEAN_COLUMN INTERVAL_COLUMN SPREAD_COLUMNS TREE_COLUMNS
                                                           : MEAN_COLUMN SPREAD_COLUMNS TREE_COLUMNS);
    for (uint32_t place = 0; place < summary->order_count; place++) {
        if (rows[summary->order[place]] == GPULAP_NO_PATH)
            continue;
        const gpulap_path *path = &summary->paths[summary->order[place]];
        print_time(path->time.mean_ns);
        if (is_sampled)
            print_interval(path, known(path->mean_low_ns), known(path->mean_high_ns));
        print_spread(&path->time);
        print_self_time(path);
        print(STYLE_PLAIN, "%7s %9" PRIu64 "  %*s%s",
              percent_text(share_of_frames(analysis, path, path->time.mean_ns)).text, path->calls[GPULAP_STATUS_TIMED],
              path->depth * 2, "", path->name);
        if (path->queue != (path->depth ? summary->paths[path->parent].queue : 0))
            print(STYLE_DIM, " [%s]", path->queue_name);
        if (path->side_work_runs && !path->depth)
            print(STYLE_DIM, " (%sside work)", path->side_work_runs < path->frames_run ? "partly " : "");
        if (fabs(path->calls_per_frame - 1) > 0.05 && summary->frame_count)
            print(STYLE_DIM, " x%.*g", path->calls_per_frame < 100 ? 2 : 7,
                  path->calls_per_frame < 100 ? path->calls_per_frame : round(path->calls_per_frame));
        putchar('\n');
        has_estimates |= path->self_estimated;
    }
    if (most_rows && summary->path_count > most_rows)
        print(STYLE_DIM, "%" PRIu32 " smaller scopes are not shown; --rows 0 shows all.\n",
              summary->path_count - most_rows);
    print(STYLE_DIM, "xN is calls per frame. %s", has_estimates ? "~ is a mean less its children's means. " : "");
    if (is_sampled)
        print(STYLE_DIM, "- has too few samples.\n");
    else
        print(STYLE_DIM, "Percentiles are within %s.\n", percent_text(GPULAP_PERCENTILE_ERROR).text);
    release(rows);
}

static void print_self_ranking(const struct analysis *analysis) {
    const gpulap_summary *summary = analysis->summary;
    uint32_t *ranked = rank_paths(analysis, true);
    for (uint32_t i = 0; i < GPULAP_MIN(summary->path_count, RANKING_ROWS); i++) {
        const gpulap_path *path = &summary->paths[ranked[i]];
        if (path->self_ns <= 0)
            break;
        if (i == 0)
            print_heading("By self time", "     self   share  scope");
        print_self_time(path);
        printf("%7s  ", percent_text(share_of_frames(analysis, path, path->self_ns)).text);
        print_path(summary, ranked[i]);
        putchar('\n');
    }
    release(ranked);
}

static void print_worst_frames(const struct analysis *analysis) {
    print_heading("Worst frames on the GPU", "    frame  GPU time  slower than usual");
    for (size_t i = 0; i < analysis->worst.count; i++) {
        const struct worst_frame *frame = &analysis->worst.frames[i];
        printf("%9" PRIu64 " %9s  ", frame->id, duration_text((double)frame->duration_ns).text);
        for (size_t k = 0; k < frame->causes.count; k++) {
            printf("%s", k ? ", " : "");
            print_path(analysis->summary, frame->causes.items[k].path);
            print(STYLE_WARNING, " +%s", duration_text(frame->causes.items[k].excess_ns).text);
        }
        print(STYLE_DIM, "%s\n", frame->causes.count ? "" : "no timed scope stands out");
    }
}

static void print_queues(const struct analysis *analysis) {
    bool has_heading = false;
    for (const struct queue_totals *queue = analysis->queues; queue != analysis->queues + GPULAP_MAX_QUEUES; queue++) {
        if (!queue->frames_used)
            continue;
        if (!has_heading)
            print_heading("Queues, per frame; idle only inside one", "     busy      idle  busy share of elapsed time");
        has_heading = true;
        const struct queue_load load = queue_load(analysis, queue);
        print(STYLE_PLAIN, "%9s %9s %7s  %s\n", duration_text(load.busy_ns).text, duration_text(load.idle_ns).text,
              percent_text(load.busy_share).text, queue->name);
    }
}

static void print_overhead(const struct analysis *analysis) {
    const struct overhead overhead = estimate_overhead(analysis);
    print_heading("GPU time added by profiling", NULL);
    if (overhead.basis)
        printf("  %s %s a frame (%s) for %.0f timestamps\n  from %s\n", overhead.is_lower_bound ? "at least" : "about",
               duration_text(overhead.added_ns).text, percent_text(overhead.share).text, overhead.stamps,
               overhead.basis);
    else
        printf("  no estimate yet; %.0f timestamps a frame\n", overhead.stamps);
    if (overhead.warning)
        print(STYLE_WARNING, "  %s\n", overhead.warning);
}

static void print_categories(const struct analysis *analysis) {
    const struct totals *categories = &analysis->events.categories;
    print_heading("CPU self time by category, on all threads", "per frame     total   share  category");
    for (size_t i = 0; i < categories->rows.count; i++) {
        const struct total *row = &categories->rows.items[i];
        print(STYLE_PLAIN, "%9s %9s %7s  %s\n", duration_text(per_cpu_frame(analysis, row->amount)).text,
              duration_text(row->amount).text, percent_text(row->amount / sum_of_totals(categories)).text,
              *row->name ? row->name : "(none)");
    }
}

void print_report(const struct analysis *analysis, uint32_t most_rows) {
    print_capture_info(analysis);
    print_hang(analysis);
    print_verdict(analysis);
    if (is_compute_job(&analysis->submits))
        print_whole_run(analysis, most_rows);
    if (analysis->summary->frame_count)
        print_frames(analysis);
    print_hitches(analysis->pacing_summary, &analysis->pipelines);
    if (analysis->summary->path_count)
        print_tree(analysis, most_rows);
    print_pipelines(&analysis->pipelines, most_rows);
    print_details(analysis, most_rows);
    if (analysis->summary->frame.frame_count) {
        print_self_ranking(analysis);
        print_worst_frames(analysis);
        print_queues(analysis);
        print_gaps(analysis->pacing_summary);
        print_overhead(analysis);
    }
    print_cpu_scopes(analysis, most_rows);
    if (analysis->events.categories.rows.count)
        print_categories(analysis);
    print_memory(analysis, most_rows);
    struct notes notes = list_notes(analysis);
    print_heading("Skipped or flagged", NULL);
    for (size_t i = 0; i < notes.list.count; i++)
        print(STYLE_WARNING, "  %s\n", notes.list.items[i].message);
    if (!notes.list.count)
        printf("  nothing\n");
    free_notes(&notes);
}
