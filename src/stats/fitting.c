/* Makes estimated times possible: the children of each part add up to no more than it. */
#include "stats/fitting.h"

#include "base/compiler.h"

static struct time_part sum_child_parts(const struct time_part *parts, const struct time_part *parent) {
    struct time_part sum = {0};
    for (uint32_t child = parent->first_child; child != NO_TIME_PART; child = parts[child].next_sibling) {
        sum.time_ns += parts[child].time_ns;
        sum.least_ns += parts[child].least_ns;
        sum.stamps_ns += parts[child].stamps_ns;
        sum.variance += parts[child].variance;
    }
    return sum;
}

static double clamp_to_part(const struct time_part *part, double time_ns) {
    return time_ns < part->least_ns ? part->least_ns : GPULAP_MIN(time_ns, part->most_ns);
}

/* How far a part gives way to an excess, for each unit of its variance. This removes most of an excess that chance can
 * explain, and little of a larger one, which means that every sample reads long: a timestamp can stop work from
 * overlapping. */
static double shift_for_variance(double excess_ns, double variance) {
    return excess_ns / (variance + excess_ns * excess_ns / 4);
}

/* A sample reads long by its own timestamp, which is the likeliest cause where children exceed their parent. */
static void cut_stamps_of_child_parts(struct time_part *parts, const struct time_part *parent) {
    const struct time_part children = sum_child_parts(parts, parent);
    const double excess_ns = children.time_ns - parent->time_ns;
    if (excess_ns <= 0 || children.stamps_ns <= 0)
        return;
    for (uint32_t child = parent->first_child; child != NO_TIME_PART; child = parts[child].next_sibling) {
        const double cut_ns = parts[child].stamps_ns * GPULAP_MIN(excess_ns / children.stamps_ns, 1);
        parts[child].time_ns -= cut_ns;
        parts[child].stamps_ns -= cut_ns;
    }
}

/* Where children exceed their parent, the one that is known less well gives way more. */
static void raise_to_child_parts(const struct time_part *parts, struct time_part *parent) {
    const struct time_part children = sum_child_parts(parts, parent);
    const double excess_ns = children.time_ns - parent->time_ns;
    if (excess_ns > 0 && parent->is_guess) {
        parent->time_ns = children.time_ns;
        parent->variance += children.variance;
    } else if (excess_ns > 0 && parent->variance > 0) {
        parent->time_ns += parent->variance * shift_for_variance(excess_ns, parent->variance + children.variance);
    }
    parent->least_ns = clamp_to_part(parent, children.least_ns);
    parent->time_ns = clamp_to_part(parent, parent->time_ns);
}

/* What chance does not explain comes from the estimated time of all children, in proportion. */
static void cut_child_parts(struct time_part *parts, const struct time_part *parent) {
    const struct time_part children = sum_child_parts(parts, parent);
    const double excess_ns = GPULAP_MAX(children.time_ns - parent->time_ns, 0);
    const double by_variance = excess_ns > 0 ? shift_for_variance(excess_ns, children.variance) : 0;
    double estimated_ns = 0;
    for (uint32_t child = parent->first_child; child != NO_TIME_PART; child = parts[child].next_sibling) {
        struct time_part *part = &parts[child];
        part->time_ns = GPULAP_MAX(part->time_ns - by_variance * part->variance, part->least_ns);
        estimated_ns += part->time_ns - part->least_ns;
    }
    const double room_ns = GPULAP_MAX(parent->time_ns - children.least_ns, 0);
    const double most_room_ns = GPULAP_MAX(parent->most_ns - children.least_ns, 0);
    for (uint32_t child = parent->first_child; child != NO_TIME_PART; child = parts[child].next_sibling) {
        struct time_part *part = &parts[child];
        if (estimated_ns > room_ns)
            part->time_ns = part->least_ns + (part->time_ns - part->least_ns) * room_ns / estimated_ns;
        part->most_ns = GPULAP_MIN(part->most_ns, part->least_ns + most_room_ns);
    }
}

void gpulap_fit_parts(struct time_part *parts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        parts[i].first_child = NO_TIME_PART;
    for (uint32_t i = count; i-- > 0;) { /* children first */
        if (parts[i].first_child != NO_TIME_PART) {
            cut_stamps_of_child_parts(parts, &parts[i]);
            raise_to_child_parts(parts, &parts[i]);
        }
        parts[i].stamps_ns = GPULAP_MIN(parts[i].stamps_ns, (parts[i].time_ns - parts[i].least_ns) / 2);
        if (parts[i].parent != NO_TIME_PART) {
            parts[i].next_sibling = parts[parts[i].parent].first_child;
            parts[parts[i].parent].first_child = i;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (parts[i].first_child != NO_TIME_PART) {
            cut_stamps_of_child_parts(parts, &parts[i]);
            cut_child_parts(parts, &parts[i]);
        }
    }
}
