/* The report's opening sentences, and its frame time, bound, hitches and gaps. */
#include "cli/report/report_pacing.h"

#include "analysis/verdict.h"
#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/report/timing_output.h"

#include <inttypes.h>

#define LEAST_PRINTED_GAP_SHARE 0.005 /* of the frame time */

/* ---- Text ---- */

void print_verdict(const struct analysis *analysis) {
    struct report_verdict verdict = reach_verdict(analysis);
    const size_t first = hang_summary(&analysis->hang) != NULL; /* print_hang has said that one */
    if (verdict.sentences.count > first)
        putchar('\n');
    for (size_t i = first; i < verdict.sentences.count; i++)
        print(STYLE_PLAIN, "%s\n", verdict.sentences.items[i]);
    free_verdict(&verdict);
}

void print_hitches(const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines) {
    if (pacing->listed_hitch_count)
        print_heading("Hitches", "    frame      time     usual  cause");
    for (const gpulap_hitch *hitch = pacing->hitches; hitch != pacing->hitches + pacing->listed_hitch_count; hitch++) {
        printf("%9" PRIu64 " ", hitch->frame.id);
        print_time(hitch->frame.duration_ns);
        print_time(hitch->frame.usual_ns);
        char *cause = add_debug_names(pipelines, hitch->text);
        print(STYLE_WARNING, " %s\n", cause);
        release(cause);
    }
    if (pacing->hitch_count > pacing->listed_hitch_count)
        print(STYLE_DIM, "%" PRIu64 " shorter ones are not shown; --frames picks a part of the capture.\n",
              pacing->hitch_count - pacing->listed_hitch_count);
}

void print_gaps(const gpulap_pacing_summary *pacing) {
    bool has_heading = false;
    for (const gpulap_gap *gap = pacing->gaps; gap != pacing->gaps + pacing->gap_count; gap++) {
        const double share = (double)gap->per_frame_ns / (double)pacing->frame_time.mean_ns;
        if (share < LEAST_PRINTED_GAP_SHARE)
            continue;
        if (!has_heading)
            print_heading("Why queues are idle, in frames and between them", "per frame   share  queue and cause");
        has_heading = true;
        print_time(gap->per_frame_ns);
        print(STYLE_PLAIN, "%7s  %s: %s\n", percent_text(fmin(share, 1)).text, gap->queue, gap->text);
    }
}

/* ---- JSON ---- */

void write_verdict(struct json *json, const struct analysis *analysis) {
    struct report_verdict verdict = reach_verdict(analysis);
    json_array(json, "verdict");
    for (size_t i = 0; i < verdict.sentences.count; i++)
        json_text(json, NULL, verdict.sentences.items[i]);
    json_end(json);
    free_verdict(&verdict);
}

void write_frame_time(struct json *json, const gpulap_pacing_summary *pacing) {
    const bool has_fps = pacing->fps > 0 && !pacing->frames_are_submits;
    json_object(json, "time");
    write_timing(json, &pacing->frame_time, pacing->frame_time.frame_count);
    json_number(json, "fps", has_fps ? pacing->fps : (double)NAN);
    json_number(json, "low_fps", has_fps ? pacing->low_fps : (double)NAN);
    json_count(json, "stutters", pacing->stutter_count);
    json_count(json, "hitches", pacing->hitch_count);
    json_end(json);
}

static const char *text_or_null(const char *text) {
    return *text ? text : NULL;
}

void write_bound_frames(struct json *json, const uint64_t frames[GPULAP_BOUND_COUNT]) {
    json_object(json, "bound_frames");
    for (size_t bound = 0; bound < GPULAP_BOUND_COUNT; bound++)
        json_count(json, bound_name(bound) ? bound_name(bound) : "unknown", frames[bound]);
    json_end(json);
}

static void write_bound(struct json *json, const gpulap_pacing_summary *pacing) {
    json_text(json, "bound", bound_name(pacing->bound));
    write_bound_frames(json, pacing->bound_frames);
    json_object(json, "bound_times");
    json_number(json, "frame_ns", known(pacing->duration_ns));
    json_number(json, "cpu_ns", known(pacing->cpu_ns));
    json_number(json, "gpu_ns", known(pacing->gpu_ns));
    json_number(json, "present_ns", known(pacing->present_ns));
    json_number(json, "cpu_headroom_ns", known(pacing->duration_ns) - known(pacing->cpu_ns));
    json_number(json, "gpu_headroom_ns", known(pacing->duration_ns) - known(pacing->gpu_ns));
    json_end(json);
}

void write_hitch(struct json *json, const gpulap_hitch *hitch, const struct pipeline_totals *pipelines) {
    static const char *const kinds[] = {
        [GPULAP_CAUSE_UNEXPLAINED] = "unexplained", [GPULAP_CAUSE_PIPELINE] = "pipeline",
        [GPULAP_CAUSE_ALLOCATION] = "allocation",   [GPULAP_CAUSE_WAIT] = "wait",
        [GPULAP_CAUSE_PRESENT] = "present",         [GPULAP_CAUSE_CPU_SCOPE] = "cpu scope",
        [GPULAP_CAUSE_GPU_SCOPE] = "gpu scope",
    };
    json_object(json, NULL);
    json_count(json, "frame", hitch->frame.id);
    json_number(json, "duration_ns", known(hitch->frame.duration_ns));
    json_number(json, "usual_ns", known(hitch->frame.usual_ns));
    json_bool(json, "stutter", hitch->frame.is_stutter);
    char *text = add_debug_names(pipelines, hitch->text);
    json_text(json, "cause", text);
    release(text);
    json_array(json, "causes");
    for (const gpulap_cause *cause = hitch->causes; cause != hitch->causes + hitch->cause_count; cause++) {
        json_object(json, NULL);
        json_text(json, "kind", kinds[cause->kind]);
        json_text(json, "name", cause->name);
        json_count(json, "frame", cause->frame_id);
        json_number(json, "excess_ns", known(cause->excess_ns));
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

static void write_gap(struct json *json, const gpulap_gap *gap) {
    static const char *const causes[] = {
        [GPULAP_GAP_UNKNOWN] = "unknown",   [GPULAP_GAP_NOT_SUBMITTED] = "not submitted",
        [GPULAP_GAP_STARTING] = "starting", [GPULAP_GAP_QUEUE] = "queue",
        [GPULAP_GAP_HOST] = "host",         [GPULAP_GAP_SEMAPHORE] = "semaphore",
        [GPULAP_GAP_DISPLAY] = "display",
    };
    json_object(json, NULL);
    json_text(json, "queue", gap->queue);
    json_text(json, "cause", causes[gap->cause]);
    json_text(json, "semaphore", text_or_null(gap->semaphore));
    json_text(json, "signaller_queue", text_or_null(gap->signaller_queue));
    json_text(json, "text", gap->text);
    json_number(json, "total_ns", known(gap->total_ns));
    json_number(json, "per_frame_ns", known(gap->per_frame_ns));
    json_end(json);
}

void write_pacing(struct json *json, const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines) {
    write_bound(json, pacing);
    json_array(json, "hitches");
    for (uint32_t i = 0; i < pacing->listed_hitch_count; i++)
        write_hitch(json, &pacing->hitches[i], pipelines);
    json_end(json);
    json_array(json, "gaps");
    for (uint32_t i = 0; i < pacing->gap_count; i++)
        write_gap(json, &pacing->gaps[i]);
    json_end(json);
}
