/* The report as JSON, for scripts and inside the page. */
#include "cli/report/report_json.h"

#include "analysis/notes.h"
#include "cli/common/program.h"
#include "cli/files/input.h"
#include "cli/files/tag_output.h"
#include "cli/page/page.h"
#include "cli/report/report_cpu.h"
#include "cli/report/report_details.h"
#include "cli/report/report_hang.h"
#include "cli/report/report_memory.h"
#include "cli/report/report_pacing.h"
#include "cli/report/report_pipelines.h"
#include "cli/report/series_json.h"
#include "cli/report/timing_output.h"

#include <string.h>

/* With this, and the other sections' limits, the page stays under 5 MB whatever the names are. */
#define PAGE_ROWS 2000

struct writer {
    struct json *json;
    const struct analysis *analysis;
    const gpulap_summary *summary;
    bool for_page;
    uint32_t *rows; /* by path */
};

/* Refers to a path by its index in "scopes". */
static void write_row(const struct writer *writer, const char *key, uint32_t path) {
    const bool is_listed = path != GPULAP_NO_PATH && writer->rows[path] != GPULAP_NO_PATH;
    json_number(writer->json, key, is_listed ? (double)writer->rows[path] : (double)NAN);
}

/* The page puts a path together by itself. */
static void write_path(const struct writer *writer, uint32_t path) {
    if (writer->for_page)
        return;
    char *text = path_text(&program_host, writer->summary, path);
    json_text(writer->json, "path", text);
    release(text);
}

static void write_frame_timing(struct json *json, const char *key, const struct distribution *times) {
    const gpulap_timing timing = gpulap_distribution_timing(times);
    json_object(json, key);
    write_timing(json, &timing, timing.frame_count);
    json_end(json);
}

static void write_whole_run(const struct writer *writer) {
    struct json *json = writer->json;
    const struct analysis *analysis = writer->analysis;
    if (!is_compute_job(&analysis->submits)) {
        json_text(json, "whole_run", NULL);
        return;
    }
    json_object(json, "whole_run");
    json_count(json, "submits", analysis->submits.count);
    json_rounded(json, "gpu_ns", analysis->submits.gpu_ns);
    json_rounded(json, "elapsed_ns", elapsed_ns(analysis));
    json_array(json, "scopes");
    uint32_t *ranked = rank_paths(analysis, false);
    for (uint32_t i = 0; i < writer->summary->path_count && writer->rows[ranked[i]] != GPULAP_NO_PATH; i++) {
        const struct run_totals totals = total_of_path(analysis, &writer->summary->paths[ranked[i]]);
        json_object(json, NULL);
        write_path(writer, ranked[i]);
        write_row(writer, "scope", ranked[i]);
        json_rounded(json, "gpu_ns", totals.gpu_ns);
        json_rounded(json, "gpu_low_ns", totals.gpu_low_ns);
        json_rounded(json, "gpu_high_ns", totals.gpu_high_ns);
        json_number(json, "share", totals.share);
        json_count(json, "calls", totals.calls);
        json_rounded(json, "call_ns", totals.call_ns);
        json_end(json);
    }
    release(ranked);
    json_end(json);
    json_end(json);
}

static void write_frames(const struct writer *writer) {
    struct json *json = writer->json;
    const struct analysis *analysis = writer->analysis;
    const uint64_t count = writer->summary->frame_count;
    json_object(json, "frames");
    json_count(json, "count", count);
    json_count(json, "side_work_count", writer->summary->side_work_count);
    json_number(json, "first_id", count ? (double)analysis->ids.first : (double)NAN);
    json_number(json, "last_id", count ? (double)analysis->ids.last : (double)NAN);
    write_frame_time(json, analysis->pacing_summary);
    write_frame_timing(json, "gpu", &analysis->gpu_times);
    write_frame_timing(json, "cpu", &analysis->cpu_times);
    if (writer->for_page) {
        write_samples(json, "series", &analysis->frame_times);
        write_samples(json, "time_series", &analysis->paced_times);
        write_samples(json, "hitch_series", &analysis->hitch_times);
        write_histogram(json, "histogram", &analysis->gpu_times);
    }
    json_end(json);
}

static void write_scope(const struct writer *writer, uint32_t index) {
    struct json *json = writer->json;
    const gpulap_path *path = &writer->summary->paths[index];
    json_object(json, NULL);
    write_path(writer, index);
    json_name(json, "name", path->name);
    write_row(writer, "parent", path->parent);
    json_count(json, "depth", path->depth);
    json_name(json, "queue", path->queue_name);
    if (!writer->for_page) {
        json_text(json, "category", path->site.category);
        json_text(json, "file", path->site.file);
        json_count(json, "line", path->site.line);
        json_count(json, "sat_out", path->calls[GPULAP_STATUS_SAT_OUT]);
    }
    json_count(json, "frames", path->frames_run);
    json_count(json, "side_work_runs", path->side_work_runs);
    json_number(json, "calls_per_frame", path->calls_per_frame);
    write_timing(json, &path->time, path->calls[GPULAP_STATUS_TIMED]);
    json_number(json, "mean_low_ns", known(path->mean_low_ns));
    json_number(json, "mean_high_ns", known(path->mean_high_ns));
    json_number(json, "self_ns", known(path->self_ns));
    json_bool(json, "self_estimated", path->self_estimated);
    json_number(json, "share", share_of_frames(writer->analysis, path, path->time.mean_ns));
    write_details(json, &writer->analysis->details, index, writer->for_page);
    json_end(json);
}

static void write_scopes(const struct writer *writer) {
    uint32_t left_out = 0;
    json_array(writer->json, "scopes");
    for (uint32_t place = 0; place < writer->summary->order_count; place++) {
        if (writer->rows[writer->summary->order[place]] == GPULAP_NO_PATH)
            left_out++;
        else
            write_scope(writer, writer->summary->order[place]);
    }
    json_end(writer->json);
    if (writer->for_page)
        json_count(writer->json, "scopes_left_out", left_out);
}

static void write_spans(const struct writer *writer, const struct worst_frame *frame) {
    struct json *json = writer->json;
    uint32_t left_out = frame->scope_count;
    json_array(json, "spans");
    for (size_t i = 0; i < frame->spans.count; i++) {
        const struct span *span = &frame->spans.items[i];
        if (writer->rows[span->path] == GPULAP_NO_PATH)
            continue;
        left_out--;
        json_array(json, NULL);
        write_row(writer, NULL, span->path);
        json_number(json, NULL, (double)span->begin_ns);
        json_number(json, NULL, (double)span->duration_ns);
        json_end(json);
    }
    json_end(json);
    json_count(json, "spans_left_out", left_out);
}

static void write_worst_frame(const struct writer *writer, const struct worst_frame *frame) {
    struct json *json = writer->json;
    json_object(json, NULL);
    json_count(json, "id", frame->id);
    json_number(json, "duration_ns", (double)frame->duration_ns);
    json_array(json, "causes");
    for (size_t i = 0; i < frame->causes.count; i++) {
        const struct cause *cause = &frame->causes.items[i];
        json_object(json, NULL);
        write_path(writer, cause->path);
        write_row(writer, "scope", cause->path);
        json_rounded(json, "duration_ns", cause->duration_ns);
        json_rounded(json, "excess_ns", cause->excess_ns);
        json_end(json);
    }
    json_end(json);
    if (writer->for_page)
        write_spans(writer, frame);
    json_end(json);
}

static void write_queues(const struct writer *writer) {
    struct json *json = writer->json;
    json_array(json, "queues");
    for (size_t i = 0; i < GPULAP_MAX_QUEUES; i++) {
        const struct queue_totals *queue = &writer->analysis->queues[i];
        if (!queue->frames_used)
            continue;
        const struct queue_load load = queue_load(writer->analysis, queue);
        json_object(json, NULL);
        json_name(json, "name", queue->name);
        json_count(json, "samples", queue->frames_known);
        json_rounded(json, "busy_ns", load.busy_ns);
        json_rounded(json, "idle_ns", load.idle_ns);
        json_number(json, "busy_share", load.busy_share);
        json_end(json);
    }
    json_end(json);
}

static void write_overhead(struct json *json, struct overhead overhead) {
    json_object(json, "overhead");
    json_rounded(json, "added_ns", overhead.added_ns);
    json_number(json, "share", overhead.share);
    json_text(json, "basis", overhead.basis);
    json_bool(json, "lower_bound", overhead.is_lower_bound);
    json_text(json, "warning", overhead.warning);
    json_number(json, "stamps_per_frame", overhead.stamps);
    json_count(json, "frames", overhead.frames);
    json_end(json);
}

static void write_categories(const struct writer *writer) {
    struct json *json = writer->json;
    const struct totals *categories = &writer->analysis->events.categories;
    json_array(json, "cpu_categories");
    for (size_t i = 0; i < categories->rows.count; i++) {
        const struct total *row = &categories->rows.items[i];
        json_object(json, NULL);
        json_name(json, "category", row->name);
        json_count(json, "calls", row->count);
        json_rounded(json, "self_ns", row->amount);
        json_rounded(json, "self_ns_per_frame", per_cpu_frame(writer->analysis, row->amount));
        json_number(json, "share", row->amount / sum_of_totals(categories));
        json_end(json);
    }
    json_end(json);
}

static void write_notes(struct json *json, const struct analysis *analysis) {
    struct notes notes = list_notes(analysis);
    json_array(json, "notes");
    for (size_t i = 0; i < notes.list.count; i++) {
        json_object(json, NULL);
        json_text(json, "kind", notes.list.items[i].kind);
        json_count(json, "count", notes.list.items[i].count);
        json_text(json, "message", notes.list.items[i].message);
        json_end(json);
    }
    json_end(json);
    free_notes(&notes);
}

void write_report(struct json *json, const struct analysis *analysis, bool for_page) {
    const struct writer writer = {json, analysis, analysis->summary, for_page,
                                  pick_rows(analysis, json->is_bounded ? PAGE_ROWS : 0)};
    json_object(json, "capture");
    write_capture_info(json, &analysis->capture);
    json_end(json);
    write_hang(json, analysis, for_page);
    write_tags(json, &analysis->tags, true);
    write_verdict(json, analysis);
    write_pacing(json, analysis->pacing_summary, &analysis->pipelines);
    json_number(json, "percentile_error", GPULAP_PERCENTILE_ERROR);
    write_whole_run(&writer);
    write_frames(&writer);
    write_scopes(&writer);
    write_pipelines(json, &analysis->pipelines, for_page);
    json_array(json, "worst_frames");
    for (size_t i = 0; i < analysis->worst.count; i++)
        write_worst_frame(&writer, &analysis->worst.frames[i]);
    json_end(json);
    write_queues(&writer);
    write_overhead(json, estimate_overhead(analysis));
    write_cpu_scopes(json, analysis, for_page);
    write_categories(&writer);
    write_memory(json, analysis, for_page);
    write_notes(json, analysis);
    release(writer.rows);
}

void write_page(FILE *stream, const struct analysis *analysis) {
    const char *page = (const char *)page_whole;
    static const char marker[] = "id=\"data\">";
    const char *rest = strstr(page, marker) + strlen(marker);
    (void)fwrite(page, 1, (size_t)(rest - page), stream);
    struct json json = {.stream = stream, .compact = true, .is_bounded = true};
    json_object(&json, NULL);
    write_report(&json, analysis, true);
    json_end(&json);
    (void)fputs(rest, stream);
}
