/* Tells the spikes that belong to a path's work from hitches. */
#include "analysis/comparison/spikes.h"

#include "base/sort.h"

#include <math.h>

#define MAX_PERIODS 3
#define TRIED_SPIKES 6        /* a series begins among this many first spikes, and goes on within as many */
#define PERIOD_SLACK 0.05     /* for work that follows the clock */
#define MOST_SKIPPED 2        /* places in a row at which a series may have no spike */
#define ACCIDENT_CHANCE 0.006 /* below which even spacing is no accident; three spikes alone in 600 frames are */

#define MOST_HITCH_SHARE 0.025 /* of the frames */
#define FEW_HITCHES 8
#define CHANCE_DEVIATIONS 2.6 /* seven spikes of one size against none are just over it */
#define BEYOND_DOUBT_DEVIATIONS 5

struct spike {
    double place, excess_ns;
    bool is_new;
};

struct spike_list {
    GPULAP_ARRAY(struct spike) spikes;
    double timed, length; /* of the part that they are in */
};

/* Slow frames in a row are one spike. */
static struct spike_list list_spikes(const struct curve *curve, struct part part, bool is_new) {
    part = (struct part){fmax(part.from, 0), fmin(part.to, curve->length)};
    struct spike_list list = {.timed = sum_part(curve, part).timed, .length = part.to - part.from};
    const struct sample *first = &curve->samples[find_sample(curve, part.from)];
    for (const struct sample *at = first, *end = &curve->samples[find_sample(curve, part.to)]; at < end; at++) {
        if (at->spike_ns > 0 && list.spikes.count && at[-1].spike_ns > 0 && at->own.timed <= 1)
            list.spikes.items[list.spikes.count - 1].excess_ns += at->spike_ns;
        else if (at->spike_ns > 0)
            *APPEND_TO(curve->host, &list.spikes) = (struct spike){at->place, at->spike_ns, is_new};
    }
    return list;
}

/* ---- Spikes at a fixed interval ---- */

struct series_of_spikes {
    size_t first, count;
    double period, slack;
    double chance; /* that spikes at random places would hold such a series */
};

/* How many periods a spike lies after a place, or 0 if it is out of step. */
static double periods_after(const struct series_of_spikes *series, double place, const struct spike *spike) {
    const double periods = round((spike->place - place) / series->period);
    return periods <= MOST_SKIPPED + 1 && fabs(spike->place - place - periods * series->period) <= series->slack
               ? periods
               : 0;
}

static struct series_of_spikes follow_series(const struct spike_list *list, size_t first, double period, double slack) {
    const double count = (double)list->spikes.count, hit_chance = (count - 2) / list->timed * (2 * slack + 1);
    struct series_of_spikes series = {first, 1, period, slack, count * (count - 1) / 2};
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
static struct series_of_spikes find_series(const struct spike_list *list) {
    struct series_of_spikes best = {.chance = ACCIDENT_CHANCE};
    for (size_t first = 0; first < GPULAP_MIN(list->spikes.count, TRIED_SPIKES); first++) {
        for (size_t second = first + 1; second < GPULAP_MIN(list->spikes.count, first + TRIED_SPIKES); second++) {
            const double period = list->spikes.items[second].place - list->spikes.items[first].place;
            for (int is_loose = 0; is_loose < 2 && period > 1; is_loose++) {
                const struct series_of_spikes series =
                    follow_series(list, first, period, floor(is_loose * period * PERIOD_SLACK));
                const bool is_long = series.count >= FEW_HITCHES || (double)series.count * period > list->length / 2;
                best = series.count > 2 && is_long && series.chance < best.chance ? series : best;
            }
        }
    }
    return best;
}

/* What one run has shown to recur needs less proof in the other. */
static struct series_of_spikes find_like_series(const struct spike_list *list, const struct series_of_spikes *like) {
    struct series_of_spikes best = {0};
    for (size_t first = 0; first < GPULAP_MIN(list->spikes.count, TRIED_SPIKES); first++) {
        const struct series_of_spikes series =
            follow_series(list, first, like->period, floor(like->period * PERIOD_SLACK));
        best = series.count > best.count && series.count > 1 && series.count * 2 >= like->count ? series : best;
    }
    return best;
}

/* Takes a series out of the list, and returns what it adds to the mean. */
static double take_series(struct spike_list *list, const struct series_of_spikes *series) {
    if (!series->count || !list->spikes.count)
        return 0;
    struct spike *spikes = list->spikes.items;
    double place = spikes[series->first].place - series->period, sum_ns = 0, largest_ns = 0, second_ns = 0;
    size_t kept = series->first;
    for (size_t i = series->first; i < list->spikes.count; i++) {
        if (periods_after(series, place, &spikes[i]) > 0) {
            place = spikes[i].place;
            sum_ns += spikes[i].excess_ns;
            second_ns = fmax(second_ns, fmin(largest_ns, spikes[i].excess_ns));
            largest_ns = fmax(largest_ns, spikes[i].excess_ns);
        } else {
            spikes[kept++] = spikes[i];
        }
    }
    list->spikes.count = kept;
    sum_ns -= largest_ns - second_ns; /* a hitch may fall on one of them */
    /* Whether one more fits in the run is a matter of where it was cut. */
    const double expected = list->length / series->period, count = (double)series->count;
    return sum_ns / list->timed * (fabs(expected - count) < 1 ? expected / count : 1);
}

static bool take_regular_spikes(struct spike_list *old, struct spike_list *new, struct spike_loads *loads) {
    struct series_of_spikes before = find_series(old), after = find_series(new);
    if (after.count && after.chance <= before.chance)
        before = find_like_series(old, &after);
    else if (before.count)
        after = find_like_series(new, &before);
    loads->old.regular_ns += take_series(old, &before);
    loads->new.regular_ns += take_series(new, &after);
    return before.count || after.count;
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
    double capped = (double)old->spikes.count * weights[0] + (double)new->spikes.count *weights[1];
    double excess = 0, squares = 0, found_ns = 0, bar = CHANCE_DEVIATIONS;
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

static void add_irregular_spikes(const struct spike_list *list, double cap_ns, struct spike_load *load) {
    load->irregular_count = list->spikes.count;
    for (size_t i = 0; i < list->spikes.count; i++) {
        const double mean_ns = fmin(list->spikes.items[i].excess_ns, cap_ns) / list->timed;
        load->irregular_ns += mean_ns;
        load->variance += mean_ns * mean_ns;
    }
}

static bool are_rare(const struct spike_list *list) {
    return (double)list->spikes.count <= fmax(FEW_HITCHES, list->timed * MOST_HITCH_SHARE);
}

struct spike_loads weigh_spikes(const struct curve_pair *pair, const struct matching *matching, struct part part) {
    struct spike_list old = list_spikes(&pair->old, old_part(matching, part), false);
    struct spike_list new = list_spikes(&pair->new, part, true);
    struct spike_loads loads = {0};
    for (int i = 0; i < MAX_PERIODS && take_regular_spikes(&old, &new, &loads); i++)
        continue;
    const double cap_ns = find_cap_of_excess(pair->new.host, &old, &new);
    loads.are_hitches = cap_ns <= 0 && are_rare(&old) && are_rare(&new);
    add_irregular_spikes(&old, cap_ns > 0 ? cap_ns : (double)INFINITY, &loads.old);
    add_irregular_spikes(&new, cap_ns > 0 ? cap_ns : (double)INFINITY, &loads.new);
    gpulap_array_free(pair->new.host, &old.spikes);
    gpulap_array_free(pair->new.host, &new.spikes);
    return loads;
}
