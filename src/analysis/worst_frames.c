/* The slowest frames of a capture, and the scopes that made them so. */
#include "analysis/worst_frames.h"

#include "analysis/common/unknown.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

#define LEAST_CAUSE_SHARE 0.15 /* of the time by which the frame passed the median */

static void keep_times(struct host *host, struct worst_frame *kept, const gpulap_frame *frame,
                       const gpulap_frame_paths *paths) {
    uint32_t path_count = 0;
    for (uint32_t i = 0; i < paths->time_count; i++)
        path_count = GPULAP_MAX(path_count, paths->times[i].path + 1);
    double *timed_ns = gpulap_allocate_zeroed(host, path_count * sizeof *timed_ns);
    for (uint32_t i = 0; i < frame->scope_count; i++)
        if (frame->scopes[i].status == GPULAP_STATUS_TIMED && paths->scope_paths[i] != GPULAP_NO_PATH)
            timed_ns[paths->scope_paths[i]] += (double)frame->scopes[i].duration_ns;
    kept->times.count = 0;
    for (uint32_t i = 0; i < paths->time_count; i++) {
        const gpulap_path_time *time = &paths->times[i];
        const double timed = time->calls[GPULAP_STATUS_TIMED], sat_out = time->calls[GPULAP_STATUS_SAT_OUT];
        *APPEND_TO(host, &kept->times) = (struct path_duration){time->path, known(time->time_ns), timed_ns[time->path],
                                                                timed > 0 ? sat_out / (timed + sat_out) : 1};
    }
    gpulap_free(host, timed_ns);
}

/* Keeps the scopes that took at least `least_ns`. False if there are more than MAX_SPANS of them. */
static bool keep_spans(struct host *host, struct worst_frame *kept, const gpulap_frame *frame,
                       const gpulap_frame_paths *paths, uint64_t least_ns) {
    kept->spans.count = 0;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        if (scope->status != GPULAP_STATUS_TIMED || (uint64_t)scope->duration_ns < least_ns ||
            paths->scope_paths[i] == GPULAP_NO_PATH)
            continue;
        if (kept->spans.count == MAX_SPANS)
            return false;
        *APPEND_TO(host, &kept->spans) =
            (struct span){paths->scope_paths[i], scope->begin_ns - frame->begin_ns, scope->duration_ns};
    }
    return true;
}

void consider_frame(struct host *host, struct worst_frames *worst, const gpulap_frame *frame,
                    const gpulap_frame_paths *paths) {
    size_t rank = worst->count;
    while (rank && worst->frames[rank - 1].duration_ns < frame->duration_ns)
        rank--;
    if (rank == MAX_WORST_FRAMES)
        return;
    worst->count += worst->count < MAX_WORST_FRAMES;
    struct worst_frame kept = worst->frames[worst->count - 1]; /* its arrays are used again */
    memmove(&worst->frames[rank + 1], &worst->frames[rank], (worst->count - 1 - rank) * sizeof kept);

    kept.id = frame->id;
    kept.duration_ns = frame->duration_ns;
    kept.scope_count = frame->scope_count;
    keep_times(host, &kept, frame, paths);
    for (uint64_t least_ns = 0; !keep_spans(host, &kept, frame, paths, least_ns);)
        least_ns = least_ns ? least_ns * 2 : (uint64_t)frame->duration_ns / MAX_SPANS / 8 + 1;
    worst->frames[rank] = kept;
}

static int compare_causes(const void *left, const void *right) {
    return GPULAP_COMPARE(((const struct cause *)right)->excess_ns, ((const struct cause *)left)->excess_ns);
}

/* Without a median, the estimate for the calls that sat out is nearer than the mean, which holds the slow frames. */
static double usual_path_time(const gpulap_path *path, struct path_duration time) {
    if (path->time.p50_ns != GPULAP_UNKNOWN)
        return (double)path->time.p50_ns;
    const double estimate_ns = (time.duration_ns - time.timed_ns) / time.sat_out_share;
    return fmax(isfinite(estimate_ns) ? estimate_ns : known(path->time.mean_ns), 0);
}

/* Works from the leaves up, so that the blame goes to the deepest scope that accounts for a fair part of the excess. */
static void find_causes(struct host *host, struct worst_frame *frame, const gpulap_summary *summary) {
    const double least_ns = (double)(frame->duration_ns - summary->frame.p50_ns) * LEAST_CAUSE_SHARE;
    double *claimed_ns = gpulap_allocate_zeroed(host, summary->path_count * sizeof *claimed_ns);
    for (size_t i = frame->times.count; i-- > 0 && least_ns > 0;) {
        const struct path_duration time = frame->times.items[i];
        const gpulap_path *path = &summary->paths[time.path];
        const bool is_usual = path->frames_run * 2 >= summary->frame.frame_count;
        const double usual_ns = is_usual ? usual_path_time(path, time) : 0;
        /* Only calls that were timed can be blamed. */
        const double most_ns = fmin(time.duration_ns, (double)frame->duration_ns);
        const double duration_ns = fmin(most_ns, time.timed_ns + usual_ns * time.sat_out_share);
        const double excess_ns = duration_ns - usual_ns - claimed_ns[time.path];
        if (excess_ns >= least_ns && excess_ns > usual_ns * GPULAP_PERCENTILE_ERROR) {
            *APPEND_TO(host, &frame->causes) = (struct cause){time.path, duration_ns, excess_ns};
            claimed_ns[time.path] += excess_ns;
        }
        if (path->parent != GPULAP_NO_PATH)
            claimed_ns[path->parent] += claimed_ns[time.path];
    }
    gpulap_free(host, claimed_ns);
    gpulap_sort(frame->causes.items, frame->causes.count, sizeof(struct cause), compare_causes);
    frame->causes.count = GPULAP_MIN(frame->causes.count, MAX_CAUSES);
}

void explain_worst_frames(struct host *host, struct worst_frames *worst, const gpulap_summary *summary) {
    for (size_t i = 0; i < worst->count; i++)
        find_causes(host, &worst->frames[i], summary);
}

void free_worst_frames(struct host *host, struct worst_frames *worst) {
    for (size_t i = 0; i < worst->count; i++) {
        gpulap_array_free(host, &worst->frames[i].times);
        gpulap_array_free(host, &worst->frames[i].spans);
        gpulap_array_free(host, &worst->frames[i].causes);
    }
}
