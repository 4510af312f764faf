/* Two runs, compared by their stutters and by their peaks of device memory. */
#include "analysis/comparison/rises.h"

#define STUTTER_RISK 0.01 /* seven bursts against none are just under it, as for the hitches of a path */
#define PEAK_NOISE 0.01   /* what the peaks of one build are taken to differ by, without reruns */
#define RERUN_SPREAD 2    /* a few reruns seldom show the whole of it */

enum gate_result result_of_rise(const struct rise *rise) {
    if (rise->verdict == VERDICT_REGRESSION)
        return GATE_REGRESSION;
    return rise->doubt && !isnan(rise->limit) ? GATE_UNJUDGED : GATE_PASS;
}

/* ---- Stutters ---- */

/* That at least `count` of `total` events, each of which falls in a run with the chance `share`, do so. */
static double chance_of_so_many(double count, double total, double share) {
    double chance = 0;
    for (uint64_t i = (uint64_t)count; i <= (uint64_t)total; i++) {
        const double inside = (double)i, outside = total - inside;
        chance += exp(lgamma(total + 1) - lgamma(inside + 1) - lgamma(outside + 1) + inside * log(share) +
                      outside * log1p(-share));
    }
    return chance;
}

static double stutters_of(const struct frame_times *times) {
    const gpulap_pacing_summary *summary = times->summary;
    return summary->frame_time.frame_count && !summary->frames_are_submits ? (double)summary->stutter_count
                                                                           : (double)NAN;
}

/* How long a run is beside the old one. A scene may follow the frame number or the clock, so there are two answers.
 * The one is given that makes it harder to show more stutters, or else fewer. */
static double relative_length(const struct frame_times *old, const struct frame_times *run, bool for_more) {
    const double by_frames =
        (double)run->summary->frame_time.frame_count / (double)old->summary->frame_time.frame_count;
    const double by_time = run->stutters.usual_ns / old->stutters.usual_ns;
    return for_more ? fmax(by_frames, by_time) : fmin(by_frames, by_time);
}

/* The stutters that a run has beyond the old one's, with `unseen` more. It is 0 unless both lengths agree on its sign.
 */
static double added_stutters(const struct frame_times *old, const struct frame_times *run, double unseen) {
    const double count = stutters_of(run) + unseen;
    return fmax(count - stutters_of(old) * relative_length(old, run, true),
                fmin(count - stutters_of(old) * relative_length(old, run, false), 0));
}

/* Bursts are taken to come by chance, at one rate in the old run and its reruns. */
static enum verdict judge_stutters(const struct run_amounts *runs, size_t count, double limit, double unseen) {
    const struct frame_times *old = runs[0].times, *new = runs[1].times;
    const double added = added_stutters(old, new, unseen);
    double bursts = old->stutters.bursts, length = 1, noise = 0;
    for (const struct run_amounts *rerun = runs + 2; rerun < runs + count; rerun++) {
        if (isnan(stutters_of(rerun->times)))
            continue;
        bursts += rerun->times->stutters.bursts;
        length += relative_length(old, rerun->times, added < 0);
        noise = fmax(noise, RERUN_SPREAD * fabs(added_stutters(old, rerun->times, 0)));
    }
    const double new_bursts = new->stutters.bursts + unseen, new_length = relative_length(old, new, added > 0);
    const double chance = chance_of_so_many(added > 0 ? new_bursts : bursts, bursts + new_bursts,
                                            (added > 0 ? new_length : length) / (length + new_length));
    if (fabs(added) <= noise || chance > STUTTER_RISK)
        return VERDICT_SAME;
    return added > limit ? VERDICT_REGRESSION : added > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

struct rise compare_stutters(const struct run_amounts *runs, size_t count, double limit) {
    const struct frame_times *old = runs[0].times, *new = runs[1].times;
    struct rise rise = {.old = stutters_of(old), .new = stutters_of(new), .amount = NAN, .limit = limit};
    if (old->summary->frames_are_submits || new->summary->frames_are_submits)
        return unknown_rise(rise, RISE_ONLY_SUBMITS);
    if (isnan(rise.old) || isnan(rise.new))
        return unknown_rise(rise, RISE_NOT_RECORDED);
    rise.amount = added_stutters(old, new, 0);
    rise.verdict = judge_stutters(runs, count, limit, 0);
    if (rise.verdict == VERDICT_REGRESSION || isnan(limit))
        return rise;
    /* Each frame that the new run lacks may have been a stutter. */
    const double missing = (double)new->run->missing_frames;
    const double cut = runs[1].is_cut_short ? fmax(old->run->length - new->run->length, 0) : 0;
    if (judge_stutters(runs, count, limit, fmin(missing + cut, new->run->length)) == VERDICT_REGRESSION)
        return unknown_rise(rise, cut > missing ? RISE_CUT_SHORT : RISE_MISSING_FRAMES);
    return rise;
}

/* ---- Memory ---- */

/* Why a run's true peak may be higher than it shows. */
static enum rise_doubt doubt_of_peak(const struct run_amounts *run, const struct run_amounts *other) {
    if (run->is_cut_short)
        return RISE_CUT_SHORT;
    if (run->memory->may_lack_peak)
        return RISE_LOST_EVENTS;
    return run->memory->failed_allocations > other->memory->failed_allocations ? RISE_FAILED_ALLOCATIONS : RISE_CERTAIN;
}

struct rise compare_peaks(const struct run_amounts *runs, size_t count, double limit_bytes) {
    struct rise rise = {.old = peak_bytes(runs[0].memory), .new = peak_bytes(runs[1].memory), .limit = limit_bytes};
    rise.amount = rise.new - rise.old;
    if (isnan(rise.amount))
        return unknown_rise(rise, RISE_NOT_RECORDED);
    double noise_bytes = fmin(rise.old * PEAK_NOISE, limit_bytes / 2);
    for (size_t i = 2; i < count; i++)
        noise_bytes = fmax(noise_bytes, RERUN_SPREAD * fabs(peak_bytes(runs[i].memory) - rise.old));
    const bool is_over = rise.amount > limit_bytes, is_noise = fabs(rise.amount) <= noise_bytes;
    if (is_over && is_noise)
        return unknown_rise(rise, RISE_AMONG_RERUNS);
    /* A peak that may be too low cannot show that the other is higher. */
    const bool is_higher = isnan(limit_bytes) ? rise.amount > noise_bytes : is_over;
    const enum rise_doubt doubt = doubt_of_peak(&runs[!is_higher], &runs[is_higher]);
    if (doubt)
        return unknown_rise(rise, doubt);
    rise.verdict = is_over           ? VERDICT_REGRESSION
                   : is_noise        ? VERDICT_SAME
                   : rise.amount > 0 ? VERDICT_SLOWER
                                     : VERDICT_FASTER;
    return rise;
}
