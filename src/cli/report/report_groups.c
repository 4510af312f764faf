/* A line for each group, and then each one's frames and largest scopes. */
#include "cli/report/report_groups.h"

#include "base/sort.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"
#include "cli/files/tag_output.h"
#include "cli/report/report_pacing.h"
#include "cli/report/timing_output.h"

#include <inttypes.h>

#define LOW_FPS_SHARE 0.01

struct ranked_group_path {
    double share; /* of all frames' GPU time */
    uint32_t path;
};

static int compare_shares(const void *left, const void *right) {
    const struct ranked_group_path *a = left, *b = right;
    const double a_share = fmax(a->share, 0), b_share = fmax(b->share, 0);
    return a_share != b_share ? GPULAP_COMPARE(b_share, a_share) : GPULAP_COMPARE(a->path, b->path);
}

/* The largest first, for release(). */
static struct ranked_group_path *rank_group_paths(const struct group *group) {
    struct ranked_group_path *ranked = allocate_zeroed(group->paths.count, sizeof *ranked);
    for (uint32_t path = 0; path < group->paths.count; path++) {
        const struct side_times *times = &group->times.items[path].sides[0];
        const double share = mean_of_times(times) * times->frames / group->sides[0].totals.gpu_times.sum_ns;
        ranked[path] = (struct ranked_group_path){share, path};
    }
    gpulap_sort(ranked, group->paths.count, sizeof *ranked, compare_shares);
    return ranked;
}

struct frame_rates {
    double fps, low_fps;
};

static struct frame_rates rates_of(const struct side_totals *side) {
    const struct distribution *times = &side->totals.frame_times;
    if (side->compute_jobs || !(times->sum_ns > 0))
        return (struct frame_rates){NAN, NAN};
    return (struct frame_rates){1e9 * (double)times->count / times->sum_ns,
                                1e9 / gpulap_distribution_top_mean_ns(times, LOW_FPS_SHARE)};
}

static double least_of(struct spread spread) {
    return spread.count > 0 ? spread.least : (double)NAN;
}

static double most_of(struct spread spread) {
    return spread.count > 0 ? spread.most : (double)NAN;
}

/* ---- Text ---- */

static void print_rate(double fps) {
    if (isnan(fps))
        printf("%8s ", "-");
    else
        printf("%8.1f ", fps);
}

static void print_overview(const struct group_input *input) {
    print_heading("Groups", " captures    frames      FPS   1% low  stutters  GPU time  peak memory  group");
    for (size_t i = 0; i < input->groups.list.count; i++) {
        const struct group *group = input->groups.list.items[i];
        const struct side_totals *side = group->sides;
        char *name = group_name(input->grouping, group);
        printf("%9zu %9" PRIu64 " ", side->captures, side->totals.frames);
        print_rate(rates_of(side).fps);
        print_rate(rates_of(side).low_fps);
        print(STYLE_PLAIN, "%9" PRIu64 " %9s %12s  %s\n", side->totals.stutters,
              duration_text(mean_of_times(group->frame.sides)).text, size_text(most_of(side->peak_bytes)).text,
              *name ? name : "all");
        release(name);
    }
}

static void print_range(struct spread means) {
    printf("%9s %9s ", duration_text(least_of(means)).text, duration_text(most_of(means)).text);
}

static void print_frame_times(const struct distribution *times, struct spread means, const char *name) {
    const gpulap_timing timing = gpulap_distribution_timing(times);
    print_time(timing.mean_ns);
    print_range(means);
    print_spread(&timing);
    printf(" %s\n", name);
}

static void print_bounds(const struct frame_sums *totals) {
    static const char *const names[GPULAP_BOUND_COUNT] = {NULL, "the CPU", "the GPU", "the display"};
    bool has_any = false;
    for (size_t bound = GPULAP_BOUND_CPU; bound < GPULAP_BOUND_COUNT; bound++) {
        if (totals->bound_frames[bound])
            printf("%s %s in %s", has_any ? "," : "Bound by", names[bound],
                   percent_text((double)totals->bound_frames[bound] / (double)totals->frame_times.count).text);
        has_any |= totals->bound_frames[bound] != 0;
    }
    if (has_any)
        printf(" of frames.\n");
}

static void print_group_scopes(const struct group *group, uint32_t most_rows) {
    struct ranked_group_path *ranked = rank_group_paths(group);
    const size_t count = most_rows ? GPULAP_MIN(group->paths.count, most_rows) : group->paths.count;
    if (count)
        print(STYLE_DIM, MEAN_COLUMN "     least      most   share  captures  scope, in a frame that runs it\n");
    for (size_t i = 0; i < count; i++) {
        const struct side_times *times = &group->times.items[ranked[i].path].sides[0];
        printf("%9s ", duration_text(mean_of_times(times)).text);
        print_range(times->means);
        printf("%7s %9.0f  ", percent_text(ranked[i].share).text, times->means.count);
        print_path(&group->summary, ranked[i].path);
        print(STYLE_DIM, "%s\n", group->paths.items[ranked[i].path].side_work_runs ? " (side work)" : "");
    }
    if (count < group->paths.count)
        print(STYLE_DIM, "%zu smaller scopes are not shown; --rows 0 shows all.\n", group->paths.count - count);
    release(ranked);
}

static void print_group(const struct frame_grouping *grouping, const struct group *group, uint32_t most_rows) {
    const struct side_totals *side = group->sides;
    char *name = group_name(grouping, group);
    print_heading(*name ? name : "All frames", NULL);
    release(name);
    print_tags(&side->totals.tags, side->totals.frames, false);
    print_bounds(&side->totals);
    print(STYLE_DIM, MEAN_COLUMN "     least      most" SPREAD_COLUMNS "\n");
    print_frame_times(&side->totals.frame_times, group->frame_time.sides->means,
                      side->compute_jobs ? "from one frame or submit to the next" : "frame time");
    print_frame_times(&side->totals.gpu_times, group->frame.sides->means, "GPU, first timestamp to last");
    print_group_scopes(group, most_rows);
    if (side->totals.missing_frames)
        print(STYLE_WARNING, "Frames lost or not timed: %" PRIu64 ".\n", side->totals.missing_frames);
    if (side->has_untracked_scopes)
        print(STYLE_WARNING, "Some scopes are not listed: there are too many different paths.\n");
    if (side->has_budget)
        print(STYLE_DIM, "Some means are estimates, from captures under a GPU budget.\n");
}

void print_group_report(const struct group_input *input, uint32_t most_rows) {
    const size_t given = input->list->paths.count, used = input->groups.side_captures[0];
    const size_t without_frames = given - used - input->skipped.count;
    print(STYLE_BOLD, "%zu capture%s", used, used == 1 ? "" : "s");
    if (without_frames)
        printf(", and %zu without such frames", without_frames);
    if (input->skipped.count)
        print(STYLE_WARNING, ", and %zu skipped", input->skipped.count);
    putchar('\n');
    print_overview(input);
    for (size_t i = 0; i < input->groups.list.count; i++)
        print_group(input->grouping, input->groups.list.items[i], most_rows);
    putchar('\n');
    print(STYLE_DIM, "least and most are among the means of single captures, and the peak is the highest of any.\n");
}

/* ---- JSON ---- */

static void write_range(struct json *json, struct spread means) {
    json_rounded(json, "least_mean_ns", least_of(means));
    json_rounded(json, "most_mean_ns", most_of(means));
    json_rounded(json, "deviation_ns", sqrt(variance_of_spread(means)));
}

/* Leaves the object open. */
static void begin_frame_timing(struct json *json, const char *key, const struct distribution *times,
                               struct spread means) {
    const gpulap_timing timing = gpulap_distribution_timing(times);
    json_object(json, key);
    write_timing(json, &timing, timing.frame_count);
    write_range(json, means);
}

static void write_group_frames(struct json *json, const struct group *group) {
    const struct frame_sums *totals = &group->sides[0].totals;
    json_object(json, "frames");
    json_count(json, "count", totals->frames);
    json_count(json, "missing", totals->missing_frames);
    begin_frame_timing(json, "time", &totals->frame_times, group->frame_time.sides->means);
    json_number(json, "fps", rates_of(group->sides).fps);
    json_number(json, "low_fps", rates_of(group->sides).low_fps);
    json_count(json, "stutters", totals->stutters);
    json_count(json, "hitches", totals->hitches);
    json_end(json);
    begin_frame_timing(json, "gpu", &totals->gpu_times, group->frame.sides->means);
    json_end(json);
    json_end(json);
    write_bound_frames(json, totals->bound_frames);
}

static void write_group_scopes(struct json *json, const struct group *group) {
    struct ranked_group_path *ranked = rank_group_paths(group);
    json_array(json, "scopes");
    for (size_t i = 0; i < group->paths.count; i++) {
        const gpulap_path *path = &group->paths.items[ranked[i].path];
        const struct side_times *times = &group->times.items[ranked[i].path].sides[0];
        char *text = path_text(&program_host, &group->summary, ranked[i].path);
        json_object(json, NULL);
        json_text(json, "path", text);
        json_text(json, "name", path->name);
        json_text(json, "queue", path->queue_name);
        json_bool(json, "side_work", path->side_work_runs != 0);
        json_number(json, "captures", times->means.count);
        json_number(json, "frames", times->frames);
        json_rounded(json, "mean_ns", mean_of_times(times));
        write_range(json, times->means);
        json_number(json, "share", ranked[i].share);
        json_end(json);
        release(text);
    }
    json_end(json);
    release(ranked);
}

void write_group_report(const struct group_input *input) {
    struct json json = {.stream = stdout};
    json_object(&json, NULL);
    json_count(&json, "captures", input->groups.side_captures[0]);
    write_skipped_captures(&json, &input->skipped);
    json_array(&json, "groups");
    for (size_t i = 0; i < input->groups.list.count; i++) {
        const struct group *group = input->groups.list.items[i];
        json_object(&json, NULL);
        write_group_values(&json, input->grouping, group);
        json_count(&json, "captures", group->sides[0].captures);
        write_tags(&json, &group->sides[0].totals.tags, false);
        write_group_frames(&json, group);
        json_rounded(&json, "mean_peak_bytes", mean_of_spread(group->sides[0].peak_bytes));
        json_rounded(&json, "most_peak_bytes", most_of(group->sides[0].peak_bytes));
        json_bool(&json, "has_unlisted_scopes", group->sides[0].has_untracked_scopes);
        write_group_scopes(&json, group);
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}
