/* Tells the spikes that belong to a path's work from hitches. */
#include "analysis/comparison/spikes.h"

#include "base/sort.h"

#include <math.h>

#define MAX_PERIODS 3
#define TRIED_SPIKES 6        /* a series begins among this many first spikes, and goes on within as many */
#define PERIOD_SLACK 0.05     /* for work that follows the clock */
#define MOST_SKIPPED 2        /* places in a row at which a series may have no spike */
#define ACCIDENT_CHANCE 0.006 /* below which even spacing is no accident, as with three spikes in 600 frames */
#define SHARED_CHANCE 0.0005  /* below which spikes in the same frames of both runs are no accident */

#define LONGEST_HITCH 2        /* in frames, unless the old run has a longer one */
#define MOST_HITCH_SHARE 0.05  /* of the old run's frames */
#define MOST_ADDED_SHARE 0.025 /* of the frames, that the new run may have more of them in */
#define FEW_HITCHES 8
#define GROWTH_DEVIATIONS 3.5
#define CHANCE_DEVIATIONS 2.6 /* seven spikes of one size against none are just over it */
#define BEYOND_DOUBT_DEVIATIONS 5

struct spike {
    double place, excess_ns, frames;
    bool is_new, is_regular;
};

struct spike_list {
    GPULAP_ARRAY(struct spike) spikes;
    double timed, length; /* of the part that they are in */
    double longest;       /* the most frames in one spike */
};

/* Up to `longest` slow frames in a row are one spike, and any number in a warm-up. */
static struct spike_list list_spikes(const struct curve *curve, struct part part, double longest, bool is_new) {
    part = (struct part){fmax(part.from, 0), fmin(part.to, curve->length)};
    struct spike_list list = {.timed = sum_part(curve, part).timed, .length = part.to - part.from};
    struct spike *open = NULL;
    for (size_t i = find_sample(curve, part.from), end = find_sample(curve, part.to); i < end; i++) {
        const struct sample *sample = &curve->samples[i];
        const bool is_warming_up = sample->place < curve->warm_up_end;
        if (sample->spike_ns <= 0) {
            open = NULL;
            continue;
        }
        if (!open || (open->frames >= longest && !is_warming_up) || sample->own.timed > 1)
            *(open = APPEND_TO(curve->host, &list.spikes)) = (struct spike){sample->place, .is_new = is_new};
        open->excess_ns += sample->spike_ns;
        open->frames++;
        list.longest = fmax(list.longest, is_warming_up ? 0 : open->frames);
    }
    return list;
}

/* Takes the spikes that were found to be regular out of a list, and returns what they add to the mean. A hitch may
 * fall on one of them, so the largest counts as the second largest. */
static double take_regular(struct spike_list *list) {
    double sum_ns = 0, largest_ns = 0, second_ns = 0;
    size_t kept = 0;
    for (size_t i = 0; i < list->spikes.count; i++) {
        const struct spike spike = list->spikes.items[i];
        if (spike.is_regular) {
            sum_ns += spike.excess_ns;
            second_ns = fmax(second_ns, fmin(largest_ns, spike.excess_ns));
            largest_ns = fmax(largest_ns, spike.excess_ns);
        } else {
            list->spikes.items[kept++] = spike;
        }
    }
    list->spikes.count = kept;
    return (sum_ns - largest_ns + second_ns) / list->timed;
}

/* ---- Spikes at a fixed interval ---- */

struct spike_series {
    size_t first, count;
    double period, slack;
    double chance; /* that spikes at random places would hold such a series */
};

/* How many periods a spike lies after a place, or 0 if it is out of step. */
static double periods_after(const struct spike_series *series, double place, const struct spike *spike) {
    const double periods = round((spike->place - place) / series->period);
    return periods <= MOST_SKIPPED + 1 && fabs(spike->place - place - periods * series->period) <= series->slack
               ? periods
               : 0;
}

static struct spike_series follow_series(const struct spike_list *list, size_t first, double period, double slack) {
    const double count = (double)list->spikes.count, hit_chance = (count - 2) / list->timed * (2 * slack + 1);
    struct spike_series series = {first, 1, period, slack, count * (count - 1) / 2};
    double place = list->spikes.items[first].place;
    for (size_t i = first + 1; i < list->spikes.count; i++) {
        const double periods = periods_after(&series, place, &list->spikes.items[i]);
        if (periods > 0) {
            series.chance *= (series.count++ > 1 ? hit_chance : 1) * pow(periods, 3);
            place = list->spikes.items[i].place;
        }
    }
    return series;
}

/* The series that is least likely an accident. */
static struct spike_series find_series(const struct spike_list *list) {
    struct spike_series best = {.chance = ACCIDENT_CHANCE};
    for (size_t first = 0; first < GPULAP_MIN(list->spikes.count, TRIED_SPIKES); first++) {
        for (size_t second = first + 1; second < GPULAP_MIN(list->spikes.count, first + TRIED_SPIKES); second++) {
            const double period = list->spikes.items[second].place - list->spikes.items[first].place;
            for (int is_loose = 0; is_loose < 2 && period > 1; is_loose++) {
                const struct spike_series series =
                    follow_series(list, first, period, floor(is_loose * period * PERIOD_SLACK));
                const bool is_long = series.count >= FEW_HITCHES || (double)series.count * period > list->length / 2;
                best = series.count > 2 && is_long && series.chance < best.chance ? series : best;
            }
        }
    }
    return best;
}

/* What one run has shown to recur needs less proof in the other. */
static struct spike_series find_like_series(const struct spike_list *list, const struct spike_series *like) {
    struct spike_series best = {0};
    for (size_t first = 0; first < GPULAP_MIN(list->spikes.count, TRIED_SPIKES); first++) {
        const struct spike_series series = follow_series(list, first, like->period, floor(like->period * PERIOD_SLACK));
        best = series.count > best.count && series.count > 1 && series.count * 2 >= like->count ? series : best;
    }
    return best;
}

/* Takes a series out of the list, and returns what it adds to the mean. */
static double take_series(struct spike_list *list, const struct spike_series *series) {
    if (!series->count || !list->spikes.count)
        return 0;
    double place = list->spikes.items[series->first].place - series->period;
    for (size_t i = series->first; i < list->spikes.count; i++) {
        struct spike *spike = &list->spikes.items[i];
        spike->is_regular = periods_after(series, place, spike) > 0;
        place = spike->is_regular ? spike->place : place;
    }
    /* Whether one more fits in the run is a matter of where it was cut. */
    const double expected = list->length / series->period, count = (double)series->count;
    return take_regular(list) * (fabs(expected - count) < 1 ? expected / count : 1);
}

static bool take_periodic_spikes(struct spike_list *old, struct spike_list *new, struct spike_loads *loads) {
    struct spike_series before = find_series(old), after = find_series(new);
    if (after.count && after.chance <= before.chance)
        before = find_like_series(old, &after);
    else if (before.count)
        after = find_like_series(new, &before);
    loads->old.regular_ns += take_series(old, &before);
    loads->new.regular_ns += take_series(new, &after);
    return before.count || after.count;
}

/* ---- Spikes in the same frames of both runs ---- */

static void take_shared_spikes(struct spike_list *old, struct spike_list *new, const struct matching *matching,
                               struct spike_loads *loads) {
    const double expected = (double)old->spikes.count * (double)new->spikes.count / new->timed;
    double count = 0, chance = 1;
    for (size_t i = 0, k = 0; i < old->spikes.count && k < new->spikes.count;) {
        struct spike *before = &old->spikes.items[i], *after = &new->spikes.items[k];
        const double place = round(matching->scale * after->place + matching->offset);
        i += before->place <= place;
        k += before->place >= place;
        if (before->place == place) {
            before->is_regular = after->is_regular = true;
            chance *= expected / ++count;
        }
    }
    if (count > 1 && chance < SHARED_CHANCE) {
        loads->old.regular_ns += take_regular(old);
        loads->new.regular_ns += take_regular(new);
    }
}

/* ---- The rest ---- */

static int compare_spikes(const void *left, const void *right) {
    return GPULAP_COMPARE(((const struct spike *)left)->excess_ns, ((const struct spike *)right)->excess_ns);
}

/* Whether the new run has more spikes, or larger ones, than chance allows. Each size is tried as a cap, so that a few
 * huge hitches hide no lesser spikes. Returns the highest cap that leaves it beyond doubt, or else the clearest, or 0.
 */
static double find_cap_of_excess(struct host *host, const struct spike_list *old, const struct spike_list *new) {
    const size_t count = old->spikes.count + new->spikes.count;
    struct spike *all = gpulap_allocate_zeroed(host, count * sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = i < old->spikes.count ? old->spikes.items[i] : new->spikes.items[i - old->spikes.count];
    gpulap_sort(all, count, sizeof *all, compare_spikes);
    const double weights[] = {-1 / old->timed, 1 / new->timed};
    double capped = (double)new->spikes.count / new->timed - (double)old->spikes.count / old->timed;
    /* With many spikes, there are many caps to try and more ways to pass the bar by luck. */
    const double least_bar = CHANCE_DEVIATIONS + fmin((double)old->spikes.count / FEW_HITCHES, 1) / 2;
    double excess = 0, squares = 0, found_ns = 0, bar = least_bar;
    for (size_t i = 0; i < count; i++) {
        const double cap_ns = all[i].excess_ns, weight = weights[all[i].is_new];
        const double variance = (squares + (double)(count - i) * cap_ns * cap_ns) / (old->timed * new->timed);
        const double deviations = (excess + capped * cap_ns) / sqrt(variance);
        if (deviations >= bar) {
            found_ns = cap_ns;
            bar = fmin(deviations, BEYOND_DOUBT_DEVIATIONS);
        }
        excess += weight * cap_ns;
        squares += cap_ns * cap_ns;
        capped -= weight;
    }
    gpulap_free(host, all);
    return found_ns;
}

struct spike_sizes {
    double count, frames;
    double mean_log, squares; /* of the logs of their excess, and of those logs' distances from their mean */
};

static struct spike_sizes measure_spikes(const struct spike_list *list, double cap_ns, struct spike_load *load) {
    struct spike_sizes sizes = {0};
    for (size_t i = 0; i < list->spikes.count; i++) {
        const struct spike *spike = &list->spikes.items[i];
        const double mean_ns = (cap_ns > 0 ? fmin(spike->excess_ns, cap_ns) : spike->excess_ns) / list->timed;
        load->irregular_ns += mean_ns;
        load->variance += mean_ns * mean_ns;
        const double distance = log(spike->excess_ns) - sizes.mean_log;
        sizes.mean_log += distance / ++sizes.count;
        sizes.squares += distance * (log(spike->excess_ns) - sizes.mean_log);
        sizes.frames += spike->frames;
    }
    load->irregular_count = list->spikes.count;
    return sizes;
}

/* A t-test. A few spikes say little of their own spread, so it is taken to be wide until many show that it is not. */
static bool have_grown(struct spike_sizes old, struct spike_sizes new) {
    const double variance = (old.squares + new.squares + FEW_HITCHES) / (old.count + new.count);
    return old.count > 1 && new.count > 1 &&
           new.mean_log - old.mean_log > GROWTH_DEVIATIONS *sqrt(variance / old.count + variance / new.count);
}

struct spike_loads weigh_spikes(const struct curve_pair *pair, const struct matching *matching, struct part part) {
    struct spike_list old = list_spikes(&pair->old, old_part(matching, part), INFINITY, false);
    struct spike_list new = list_spikes(&pair->new, part, fmax(old.longest, LONGEST_HITCH), true);
    struct spike_loads loads = {0};
    for (int i = 0; i < MAX_PERIODS && take_periodic_spikes(&old, &new, &loads); i++)
        continue;
    take_shared_spikes(&old, &new, matching, &loads);
    const double cap_ns = find_cap_of_excess(pair->new.host, &old, &new);
    const struct spike_sizes before = measure_spikes(&old, cap_ns, &loads.old);
    const struct spike_sizes after = measure_spikes(&new, cap_ns, &loads.new);
    if (cap_ns <= 0 && have_grown(before, after)) { /* then chance moves only their number, which is taken as equal */
        const double rate = (before.count + after.count) / (old.timed + new.timed);
        loads.old = (struct spike_load){.regular_ns = loads.old.regular_ns + rate * exp(before.mean_log)};
        loads.new = (struct spike_load){.regular_ns = loads.new.regular_ns + rate *exp(after.mean_log)};
    } else if (cap_ns <= 0) {
        const double added_frames = after.frames - before.frames * new.timed / old.timed;
        loads.are_hitches = before.frames <= fmax(FEW_HITCHES, old.timed * MOST_HITCH_SHARE) &&
                            added_frames <= fmax(FEW_HITCHES, new.timed *MOST_ADDED_SHARE);
    }
    gpulap_array_free(pair->new.host, &old.spikes);
    gpulap_array_free(pair->new.host, &new.spikes);
    return loads;
}
