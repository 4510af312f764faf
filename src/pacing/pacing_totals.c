/* Adds up judged frames, and makes the summary. */
#include "pacing/pacing_totals.h"

#include "base/sort.h"
#include "pacing/bound.h"
#include "pacing/sentences.h"

#define LOW_FPS_SHARE 0.01

static void add_if_known(struct known_sum *sum, int64_t time_ns) {
    sum->sum_ns += (double)GPULAP_MAX(time_ns, 0);
    sum->count += time_ns >= 0;
}

static void add_frame_gaps(struct host *host, struct gap_totals *gaps, const struct paced_frame *frame) {
    for (size_t i = 0; i < frame->gaps.count; i++)
        gpulap_add_gap_time(host, &gaps->times, frame->gaps.items[i]);
    add_if_known(&gaps->duration, frame->time.duration_ns);
}

static gpulap_hitch *rank_hitch(struct pacing_totals *totals, int64_t duration_ns) {
    uint32_t rank = totals->listed_hitch_count;
    while (rank && totals->hitches[rank - 1].frame.duration_ns < duration_ns)
        rank--;
    if (rank == GPULAP_MAX_HITCHES)
        return NULL;
    totals->listed_hitch_count += totals->listed_hitch_count < GPULAP_MAX_HITCHES;
    gpulap_hitch *place = &totals->hitches[rank];
    memmove(place + 1, place, (totals->listed_hitch_count - 1 - rank) * sizeof *place);
    return place;
}

gpulap_hitch *gpulap_pacing_totals_add(struct host *host, struct pacing_totals *totals,
                                       const struct paced_frame *frame) {
    const gpulap_frame_time *time = &frame->time;
    /* Submits that come before the first frame loaded the program. */
    if (!time->is_submit && !totals->has_whole_frames) {
        gpulap_pacing_totals_clear(host, totals);
        totals->has_whole_frames = true;
    }
    gpulap_distribution_add(host, &totals->frame_times, time->duration_ns);
    totals->hitch_count += time->is_hitch;
    totals->stutter_count += time->is_stutter;
    /* A compute job spends most of its time in the few submits after which it waits, so none is set apart. */
    const bool is_set_apart = time->is_stutter && !time->is_submit;
    struct bound_totals *bound = &totals->bounds[is_set_apart][time->bound];
    add_if_known(&bound->duration, time->duration_ns);
    add_if_known(&bound->cpu, time->cpu_ns);
    add_if_known(&bound->gpu, time->gpu_ns);
    add_if_known(&bound->present, time->present_ns);
    add_if_known(&bound->stall, gpulap_round_ns(frame->stall_ns));
    if (frame->has_gaps) {
        add_frame_gaps(host, &totals->gaps, frame);
        if (!is_set_apart)
            add_frame_gaps(host, &totals->steady_gaps, frame);
        totals->last_queue_frames[frame->last_queue]++;
    }
    return time->is_hitch ? rank_hitch(totals, time->duration_ns) : NULL;
}

void gpulap_pacing_totals_clear(struct host *host, struct pacing_totals *totals) {
    gpulap_free(host, totals->frame_times.buckets);
    gpulap_array_free(host, &totals->gaps.times);
    gpulap_array_free(host, &totals->steady_gaps.times);
    memset(totals, 0, sizeof *totals);
}

/* ---- The summary ---- */

struct owned_pacing_summary {
    gpulap_pacing_summary summary;
    gpulap_host callbacks;
    struct pacing_sentences sentences;
    gpulap_hitch hitches[GPULAP_MAX_HITCHES];
    gpulap_gap gaps[];
};

/* Unknown unless most of the frames have it. */
static int64_t mean_over_bound(struct known_sum sum, const struct bound_totals *bound) {
    return 2 * sum.count > bound->duration.count ? gpulap_round_ns(sum.sum_ns / (double)sum.count) : GPULAP_UNKNOWN;
}

static void summarise_bounds(const struct pacing_totals *totals, gpulap_pacing_summary *summary,
                             struct pacing_findings *findings) {
    const bool has_only_stutters = totals->stutter_count == totals->frame_times.count && totals->has_whole_frames;
    const struct bound_totals *bounds = totals->bounds[has_only_stutters], *longest = bounds;
    double whole_ns = 0;
    for (size_t i = 0; i < GPULAP_BOUND_COUNT; i++)
        whole_ns += bounds[i].duration.sum_ns;
    for (size_t i = 0; i < GPULAP_BOUND_COUNT; i++) {
        summary->bound_frames[i] = totals->bounds[0][i].duration.count + totals->bounds[1][i].duration.count;
        summary->bound_shares[i] = whole_ns > 0 ? bounds[i].duration.sum_ns / whole_ns : 0;
        if (bounds[i].duration.sum_ns > longest->duration.sum_ns)
            longest = &bounds[i];
    }
    summary->bound = (uint8_t)(longest - bounds);
    summary->duration_ns = mean_over_bound(longest->duration, longest);
    summary->cpu_ns = mean_over_bound(longest->cpu, longest);
    summary->gpu_ns = mean_over_bound(longest->gpu, longest);
    summary->present_ns = mean_over_bound(longest->present, longest);
    findings->stall_ns = mean_over_bound(longest->stall, longest);
    findings->sets_stutters_aside = totals->stutter_count && totals->has_whole_frames && !has_only_stutters;
}

static int compare_gap_times(const void *left, const void *right) {
    const struct gap_time *a = left, *b = right;
    return a->reason.queue != b->reason.queue ? GPULAP_COMPARE(a->reason.queue, b->reason.queue)
                                              : GPULAP_COMPARE(b->time_ns, a->time_ns);
}

static void describe_gap_time(const struct gap_totals *totals, const struct gap_time *time,
                              const struct gpu_timeline *timeline, gpulap_gap *gap) {
    gpulap_describe_gap(timeline, time->reason, gap);
    gap->total_ns = gpulap_round_ns(time->time_ns);
    gap->per_frame_ns = gpulap_round_ns(time->time_ns / (double)totals->duration.count);
}

static void summarise_gaps(struct gap_totals *totals, const struct gpu_timeline *timeline, gpulap_gap *gaps) {
    gpulap_sort(totals->times.items, totals->times.count, sizeof(struct gap_time), compare_gap_times);
    for (size_t i = 0; i < totals->times.count; i++)
        describe_gap_time(totals, &totals->times.items[i], timeline, &gaps[i]);
}

/* The longest gap of the queue on which most frames end, unless that queue has no time to spare. */
static void find_main_gap(const struct pacing_totals *totals, const struct gpu_timeline *timeline,
                          struct pacing_findings *findings) {
    uint32_t main_queue = 0;
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        if (totals->last_queue_frames[queue] > totals->last_queue_frames[main_queue])
            main_queue = queue;
    const struct gap_totals *gaps = findings->sets_stutters_aside ? &totals->steady_gaps : &totals->gaps;
    double longest_ns = (1 - SATURATED_SHARE) * gaps->duration.sum_ns;
    for (size_t i = 0; i < gaps->times.count; i++) {
        const struct gap_time *gap = &gaps->times.items[i];
        if (gap->reason.queue == main_queue && gap->time_ns > longest_ns) {
            longest_ns = gap->time_ns;
            describe_gap_time(gaps, gap, timeline, &findings->main_gap);
        }
    }
}

const gpulap_pacing_summary *gpulap_summarise_pacing_totals(struct pacing_totals *totals,
                                                            const struct gpu_timeline *timeline, bool has_waits) {
    struct owned_pacing_summary *owned =
        gpulap_allocate(timeline->host, sizeof *owned + totals->gaps.times.count * sizeof *owned->gaps);
    if (!owned)
        return NULL;
    const struct distribution *times = &totals->frame_times;
    const bool has_time = times->sum_ns > 0;
    owned->callbacks = timeline->host->callbacks;
    memcpy(owned->hitches, totals->hitches, sizeof owned->hitches);
    owned->summary = (gpulap_pacing_summary){
        .frame_time = gpulap_distribution_timing(times),
        .fps = has_time ? 1e9 * (double)times->count / times->sum_ns : 0,
        .low_fps = has_time ? 1e9 / gpulap_distribution_top_mean_ns(times, LOW_FPS_SHARE) : 0,
        .hitch_count = totals->hitch_count,
        .stutter_count = totals->stutter_count,
        .frames_are_submits = times->count && !totals->has_whole_frames,
        .hitches = owned->hitches,
        .listed_hitch_count = totals->listed_hitch_count,
        .gaps = owned->gaps,
        .gap_count = (uint32_t)totals->gaps.times.count,
    };
    struct pacing_findings findings = {.has_waits = has_waits};
    summarise_bounds(totals, &owned->summary, &findings);
    summarise_gaps(&totals->gaps, timeline, owned->gaps);
    find_main_gap(totals, timeline, &findings);
    gpulap_write_pacing_sentences(&owned->summary, &findings, &owned->sentences);
    return &owned->summary;
}

void gpulap_free_pacing_summary(const gpulap_pacing_summary *summary) {
    struct owned_pacing_summary *owned = (struct owned_pacing_summary *)summary;
    if (owned)
        owned->callbacks.free(owned->callbacks.user, owned);
}
