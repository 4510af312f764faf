/* The figures of the paths that were sampled: means with their intervals, and no figure that cannot be true. */
#include "stats/sampled_paths.h"

#include "stats/fitting.h"

/* The roots of each queue fit into the frames, and those of side work into the side work. */
#define ROOT_PARTS (2 * GPULAP_MAX_QUEUES)

/* A path's time in all the frames in which it ran, before fitting. */
struct path_estimate {
    double time_ns, below_ns, above_ns, stamps_ns;
    uint32_t part;
    bool is_sampled;
};

static bool runs_inside_parent(const gpulap_path *paths, const gpulap_path *path) {
    return path->parent != GPULAP_NO_PATH && paths[path->parent].queue == path->queue;
}

static void hide_untold_percentiles(gpulap_timing *time, const struct sample_sums *sums) {
    if (!gpulap_samples_tell_percentile(sums, time->frame_count, 50))
        time->p50_ns = GPULAP_UNKNOWN;
    if (!gpulap_samples_tell_percentile(sums, time->frame_count, 95))
        time->p95_ns = GPULAP_UNKNOWN;
    if (!gpulap_samples_tell_percentile(sums, time->frame_count, 99))
        time->p99_ns = GPULAP_UNKNOWN;
}

static struct time_part estimate_path(const struct stats_totals *totals, uint32_t index, gpulap_path *path,
                                      struct path_estimate *estimate) {
    const struct sample_sums *sums = index < totals->samples.count ? &totals->samples.items[index] : NULL;
    if (!sums || !sums->frames)
        return gpulap_measured_part((double)path->time.mean_ns * (double)path->frames_run);
    const struct distribution *sure = &totals->paths.items[index].time;
    const uint64_t sure_frames = sure->count - sums->whole_frames, frames = sure_frames + sums->frames;
    if (!sure_frames && !sums->frames_with_time && sums->weight == 0)
        return gpulap_measured_part(GPULAP_UNKNOWN);
    path->time.frame_count = frames;
    path->time.last_ns = sure_frames + sums->frames_with_time ? sure->last_ns : GPULAP_UNKNOWN;
    hide_untold_percentiles(&path->time, sums);

    const double real_ns = sure->sum_ns + sums->real_ns;
    const double rough_mean_ns = (sure->sum_ns + sums->time_ns) / (double)(sure_frames + sums->frames_with_time);
    const struct sat_out_estimate rest =
        gpulap_estimate_sat_out(sums, fmax(rough_mean_ns * (double)frames - real_ns, 0));
    const double scale = (double)path->frames_run / (double)frames; /* for the frames that stay out of its figures */
    *estimate = (struct path_estimate){.time_ns = (real_ns + rest.time_ns) * scale,
                                       .below_ns = rest.below_ns * scale,
                                       .above_ns = rest.above_ns * scale,
                                       .stamps_ns = sums->sat_out > 0 ? sums->stamps_ns * scale : 0,
                                       .is_sampled = true};
    return (struct time_part){.time_ns = estimate->time_ns,
                              .least_ns = real_ns * (sums->sat_out > 0 ? 1 : scale),
                              .most_ns = (real_ns + sums->room_ns) * scale,
                              .variance = rest.variance * scale * scale,
                              .stamps_ns = 2 * estimate->stamps_ns * sums->sat_out / sums->calls};
}

/* The interval holds the estimate from before and after fitting. A timed call reads about a timestamp too long. */
static void set_estimated_mean(gpulap_path *path, const struct path_estimate *estimate, const struct time_part *part) {
    const double low_ns = fmax(fmin(estimate->time_ns, part->time_ns) - estimate->below_ns, part->least_ns);
    const double high_ns = fmin(fmax(estimate->time_ns, part->time_ns) + estimate->above_ns, part->most_ns);
    gpulap_timing *time = &path->time;
    time->mean_ns = gpulap_round_ns(part->time_ns / (double)path->frames_run);
    path->mean_low_ns = gpulap_round_ns((low_ns - estimate->stamps_ns) / (double)path->frames_run);
    path->mean_high_ns = GPULAP_MAX(gpulap_round_ns(high_ns / (double)path->frames_run), time->mean_ns);
    time->last_ns = time->last_ns < 0 ? time->mean_ns : time->last_ns;
    if (time->max_ns >= 0) {
        time->min_ns = GPULAP_MIN(time->min_ns, time->last_ns);
        time->max_ns = GPULAP_MAX(time->max_ns, GPULAP_MAX(time->mean_ns, time->last_ns));
    }
}

/* Moves the figures of `time` up to those of `other`, or down, and keeps them in order. Unless the two are over the
 * same frames, only the largest times say anything about each other. */
static void bound_timing(gpulap_timing *time, const gpulap_timing *other, bool is_floor) {
    int64_t *const figures[] = {&time->min_ns, &time->p50_ns, &time->p95_ns, &time->p99_ns, &time->max_ns};
    const int64_t bounds[] = {other->min_ns, other->p50_ns, other->p95_ns, other->p99_ns, other->max_ns};
    const size_t last = GPULAP_COUNT_OF(figures) - 1;
    int64_t bound_ns = is_floor ? 0 : INT64_MAX;
    for (size_t step = 0; step <= last; step++) {
        const size_t i = is_floor ? step : last - step;
        if (bounds[i] >= 0 && (i == last || time->frame_count == other->frame_count))
            bound_ns = bounds[i];
        if (*figures[i] >= 0)
            *figures[i] = is_floor ? GPULAP_MAX(*figures[i], bound_ns) : GPULAP_MIN(*figures[i], bound_ns);
    }
}

/* A parent and its child are sampled in different frames, so their percentiles could otherwise cross. */
static void bound_sampled_timings(const gpulap_summary *summary, gpulap_path *paths,
                                  const struct path_estimate *estimates) {
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const gpulap_path *path = &paths[summary->order[place]];
        if (runs_inside_parent(paths, path) && estimates[path->parent].is_sampled)
            bound_timing(&paths[path->parent].time, &path->time, true);
    }
    for (uint32_t place = 0; place < summary->order_count; place++) {
        gpulap_path *path = &paths[summary->order[place]];
        if (!estimates[summary->order[place]].is_sampled)
            continue;
        if (!path->side_work_runs)
            bound_timing(&path->time, &summary->frame, false);
        if (runs_inside_parent(paths, path))
            bound_timing(&path->time, &paths[path->parent].time, false);
        path->time.min_ns = GPULAP_MIN(path->time.min_ns, path->time.mean_ns);
        path->time.max_ns = path->time.max_ns < 0 ? GPULAP_UNKNOWN : GPULAP_MAX(path->time.max_ns, path->time.mean_ns);
    }
}

static void fit_paths(const struct stats_totals *totals, const gpulap_summary *summary, gpulap_path *paths,
                      struct path_estimate *estimates, struct time_part *parts) {
    const double frames_ns = (double)summary->frame.mean_ns * (double)summary->frame_count;
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++) {
        parts[queue] = gpulap_measured_part(frames_ns);
        parts[GPULAP_MAX_QUEUES + queue] = gpulap_measured_part(totals->side_work_ns);
    }
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t index = summary->order[place];
        gpulap_path *path = &paths[index];
        struct time_part *part = &parts[ROOT_PARTS + place];
        *part = estimate_path(totals, index, path, &estimates[index]);
        estimates[index].part = ROOT_PARTS + place;
        if (runs_inside_parent(paths, path))
            part->parent = estimates[path->parent].part;
        else if (!path->side_work_runs || path->side_work_runs == path->frames_run)
            part->parent = (path->side_work_runs ? GPULAP_MAX_QUEUES : 0u) + path->queue;
        else
            part->parent = NO_TIME_PART;
    }
    gpulap_fit_parts(parts, ROOT_PARTS + summary->order_count);
}

bool gpulap_estimate_paths(struct host *host, const struct stats_totals *totals, const gpulap_summary *summary,
                           gpulap_path *paths) {
    struct path_estimate *estimates = gpulap_allocate_zeroed(host, summary->path_count * sizeof *estimates);
    struct time_part *parts =
        estimates ? gpulap_allocate(host, ((size_t)ROOT_PARTS + summary->order_count) * sizeof *parts) : NULL;
    if (parts) {
        fit_paths(totals, summary, paths, estimates, parts);
        for (uint32_t i = 0; i < summary->path_count; i++)
            if (estimates[i].is_sampled)
                set_estimated_mean(&paths[i], &estimates[i], &parts[estimates[i].part]);
        bound_sampled_timings(summary, paths, estimates);
    }
    gpulap_free(host, estimates);
    gpulap_free(host, parts);
    return parts != NULL;
}
