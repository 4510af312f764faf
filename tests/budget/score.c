/* Follows each scope of a delivered frame back to its step in the plan, and adds up the truth by path. */
#include "budget/score.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wait {
    uint32_t since; /* the time of the last sample, or just before the first run */
    bool was_timed;
};

struct path_truth {
    uint32_t frames_run;
    uint32_t last_frame; /* from 1 */
    double work_ns, stamps_ns;
    struct wait wait; /* its time is the frame */
};

struct scope_truth {
    uint32_t runs;
    struct wait wait; /* its time is `runs` */
};

struct scorer {
    bool has_layer_scopes;
    double stamp_ns;
    gpulap_stats *stats;
    struct score score;
    double work_ns;
    uint32_t reported_frames;
    struct path_truth paths[WORKLOAD_MAX_SCOPES];
    struct scope_truth scopes[WORKLOAD_MAX_SCOPES];
};

struct scorer *scorer_create(bool has_layer_scopes, double stamp_ns) {
    const gpulap_stats_options options = {.window_frames = GPULAP_ALL_FRAMES, .max_paths = WORKLOAD_MAX_SCOPES};
    struct scorer *scorer = calloc(1, sizeof *scorer);
    if (!scorer || gpulap_create_stats(&options, &scorer->stats) != GPULAP_OK)
        abort();
    scorer->has_layer_scopes = has_layer_scopes;
    scorer->stamp_ns = stamp_ns;
    return scorer;
}

static void note_wait(struct score *score, struct wait *wait, uint32_t now, bool is_timed) {
    uint32_t *longest = wait->was_timed ? &score->later_wait : &score->first_wait;
    *longest = MAX(*longest, now - wait->since);
    if (is_timed)
        *wait = (struct wait){now, true};
}

static void note_call(struct scorer *scorer, struct path_truth *path, const struct step *step, bool is_timed) {
    struct score *score = &scorer->score;
    if (!path->frames_run)
        path->wait.since = score->frame_count - 1;
    path->frames_run += path->last_frame != score->frame_count;
    path->last_frame = score->frame_count;
    path->stamps_ns += scorer->stamp_ns;
    *(is_timed ? &score->timed_scopes : &score->sat_out_scopes) += 1;
    note_wait(score, &path->wait, score->frame_count, is_timed);
    if (step->kind == STEP_BEGIN_SCOPE) {
        struct scope_truth *scope = &scorer->scopes[step->scope];
        note_wait(score, &scope->wait, ++scope->runs, is_timed);
    }
}

/* 1 if the step begins a scope, and -1 if it ends one. */
static int change_of_depth(const struct scorer *scorer, enum step_kind kind) {
    const int for_layer = scorer->has_layer_scopes;
    if (kind == STEP_BEGIN_SUBMIT || kind == STEP_BEGIN_RENDER_PASS)
        return for_layer;
    if (kind == STEP_END_SUBMIT || kind == STEP_END_RENDER_PASS)
        return -for_layer;
    return (kind == STEP_BEGIN_SCOPE) - (kind == STEP_END_SCOPE);
}

/* False if the frame is not as planned. */
static bool follow_plan(struct scorer *scorer, const struct frame_plan *plan, const gpulap_frame *frame) {
    const uint32_t *paths = gpulap_stats_add_frame(scorer->stats, frame)->scope_paths;
    struct path_truth *open[8];
    uint32_t depth = 0, index = 0;
    for (const struct step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++) {
        for (uint32_t i = 0; i < depth; i++)
            open[i]->work_ns += step->work_ns;
        const int change = change_of_depth(scorer, step->kind);
        depth -= change < 0 && depth;
        if (change <= 0)
            continue;
        if (index == frame->scope_count || paths[index] == GPULAP_NO_PATH)
            return false;
        const gpulap_scope *scope = &frame->scopes[index];
        const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
        if (scope->depth != depth || (step->kind == STEP_BEGIN_SCOPE && strcmp(scope->name, step->name) != 0) ||
            (!is_timed && scope->status != GPULAP_STATUS_SAT_OUT))
            return false;
        for (uint32_t i = 0; is_timed && i < depth; i++)
            open[i]->stamps_ns += 2 * scorer->stamp_ns;
        open[depth] = &scorer->paths[paths[index++]];
        note_call(scorer, open[depth++], step, is_timed);
    }
    return index == frame->scope_count;
}

void scorer_add_frame(struct scorer *scorer, const struct frame_plan *plan, const gpulap_frame *frame) {
    scorer->score.frame_count++;
    scorer->score.wrong_frames += !follow_plan(scorer, plan, frame);
    scorer->work_ns += (double)plan->work_ns;
    if (frame->added_ns != GPULAP_UNKNOWN) {
        scorer->score.reported_ns += (double)frame->added_ns;
        scorer->reported_frames++;
    }
}

static void score_path(struct score *score, const gpulap_summary *summary, const gpulap_path *path,
                       const struct path_truth *truth) {
    const double low_ns = truth->work_ns / truth->frames_run, high_ns = low_ns + truth->stamps_ns / truth->frames_run;
    const double mean_ns = path->time.mean_ns == GPULAP_UNKNOWN ? INFINITY : (double)path->time.mean_ns;
    const double error = fmax(0, fmax(1 - mean_ns / low_ns, mean_ns / high_ns - 1));
    if (error > score->mean_error) {
        score->mean_error = error;
        (void)snprintf(score->worst_path, sizeof score->worst_path, "%s/%s",
                       path->depth ? summary->paths[path->parent].name : "", path->name);
    }
    score->work_error = fmax(score->work_error, fabs(mean_ns / low_ns - 1));
    score->large_paths++;
    score->intervals_held += path->mean_low_ns != GPULAP_UNKNOWN && (double)path->mean_low_ns <= ceil(high_ns) &&
                             (double)path->mean_high_ns >= floor(low_ns);
}

struct score scorer_finish(struct scorer *scorer) {
    struct score score = scorer->score;
    score.reported_ns = scorer->reported_frames ? score.reported_ns / scorer->reported_frames : INFINITY;
    const gpulap_summary *summary = gpulap_summarise(scorer->stats);
    for (uint32_t i = 0; i < summary->path_count; i++)
        if (scorer->paths[i].work_ns > scorer->work_ns / 100)
            score_path(&score, summary, &summary->paths[i], &scorer->paths[i]);
    gpulap_free_summary(summary);
    gpulap_destroy_stats(scorer->stats);
    free(scorer);
    return score;
}
