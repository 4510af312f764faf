/* Reads a frame in which scopes were sampled: what it adds to each path's sums, and each path's time in it.
 *
 * A scope is settled if it and all inside it were sure to be timed. A leaf is a sampled scope, timed or not, with no
 * other inside it. The leaves of a queue share the part of the frame that settled scopes do not cover. */
#include "stats/sampled_frame.h"

#include "model/tree.h"

#include <string.h>

/* A call that was sure to be timed stands for no other, but is better than no sample at all. */
#define SURE_CALL_WEIGHT (1.0 / 512)
#define HITCH_FACTOR 4
#define SLOW_SCOPES_FOR_ALL 3 /* so many more slow scopes than usual ones show that a hitch slowed them all */

/* What lies inside a scope on its own queue. */
struct scope_contents {
    double settled_ns;
    uint32_t leaves;
    uint32_t sampled_scopes; /* timed by chance */
};

struct sampled_queue {
    struct scope_contents contents;
    uint32_t sat_out_leaves;
    double timed_leaves_ns;
    double usual_leaves_ns; /* what all its leaves usually take */
    int slow_scopes;        /* timed ones that took far longer than usual, less those that did not */

    double portion_ns; /* of one leaf */
    bool has_hitch;
    double hitch_portion_ns, unexplained_ns;
};

/* Work on another queue runs beside its parent, as a root does. */
static bool is_inside_parent(const struct path_node *nodes, const struct path_node *node) {
    return node->parent != GPULAP_NO_PATH && nodes[node->parent].queue == node->queue;
}

/* Until the portion of a leaf is known, portions are counted in leaves.
 *
 * Scopes are timed together with their neighbours, so a timed call has more timestamps inside it than those that it
 * stands for. `scope_cost_ns` for each is taken off. */
static void add_sampled_call(struct path_sample *sample, const gpulap_scope *scope, struct scope_contents contents,
                             double scope_cost_ns) {
    const double leaves = GPULAP_MAX(contents.leaves, 1);
    if (scope->status == GPULAP_STATUS_SAT_OUT) {
        sample->real_ns += (float)contents.settled_ns;
        sample->sat_out_portion_ns += (float)leaves;
    } else if (scope->status == GPULAP_STATUS_TIMED) {
        const double calls = gpulap_calls_of_sample(scope);
        const double weight = GPULAP_MAX(calls - 1, SURE_CALL_WEIGHT);
        sample->weight += (float)weight;
        sample->weight_squares += (float)(weight * weight);
        const double own_ns = GPULAP_MAX((double)scope->duration_ns - contents.settled_ns, 0);
        const double added_ns = GPULAP_MIN(contents.sampled_scopes * scope_cost_ns, own_ns / 2);
        sample->weighted_ns += (float)(weight * (own_ns - added_ns));
        sample->weighted_inner_ns += (float)(weight * added_ns);
        sample->weighted_portion_ns += (float)(weight * leaves);
        sample->frame_weight = GPULAP_MAX(sample->frame_weight, (float)calls);
    }
}

/* For a scope that was timed or sat out, and has no leaf inside it. So it is settled, or a leaf itself. */
static void add_innermost_scope(struct sampled_queue *queue, const gpulap_scope *scope, double usual_ns,
                                struct scope_contents *contents) {
    const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
    if (is_timed && usual_ns > 0)
        queue->slow_scopes += (double)scope->duration_ns > HITCH_FACTOR * usual_ns ? 1 : -1;
    if (is_timed && !scope->chance) {
        contents->settled_ns = (double)scope->duration_ns;
        return;
    }
    contents->leaves = 1;
    queue->usual_leaves_ns += GPULAP_MAX(usual_ns - contents->settled_ns, 0);
    queue->timed_leaves_ns += GPULAP_MAX((double)scope->duration_ns - contents->settled_ns, 0);
    queue->sat_out_leaves += !is_timed;
}

/* What timing one scope added to the frame. Its total counts as one more. */
static double find_scope_cost_ns(const gpulap_frame *frame) {
    uint32_t timed = 1;
    for (uint32_t i = 0; i < frame->scope_count; i++)
        timed += frame->scopes[i].status == GPULAP_STATUS_TIMED;
    return GPULAP_MAX((double)frame->added_ns, 0) / GPULAP_MAX(timed, frame->stamp_count / 2);
}

static void add_sampled_scopes(const struct path_node *nodes, const gpulap_frame *frame, const uint32_t *scope_paths,
                               double scope_cost_ns, struct path_sample *samples, struct sampled_queue *queues) {
    struct scope_contents by_depth[GPULAP_MAX_DEPTH + 1] = {{0}};
    for (uint32_t i = frame->scope_count; i-- > 0;) { /* children first */
        if (scope_paths[i] == GPULAP_NO_PATH)
            continue;
        const gpulap_scope *scope = &frame->scopes[i];
        const struct path_node *node = &nodes[scope_paths[i]];
        struct scope_contents contents = by_depth[scope->depth + 1];
        by_depth[scope->depth + 1] = (struct scope_contents){0};
        add_sampled_call(&samples[node->time_index], scope, contents, scope_cost_ns);
        const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
        if (!contents.leaves && (is_timed || scope->status == GPULAP_STATUS_SAT_OUT))
            add_innermost_scope(&queues[scope->queue], scope, gpulap_usual_call_ns(&node->usual), &contents);
        struct scope_contents *outer =
            is_inside_parent(nodes, node) ? &by_depth[scope->depth] : &queues[scope->queue].contents;
        outer->settled_ns += contents.settled_ns;
        outer->leaves += contents.leaves;
        outer->sampled_scopes += contents.sampled_scopes + (scope->chance != 0);
    }
}

/* A hitch is far longer than recent frames, and than its own scopes usually are. One is too rare for its samples to
 * stand for other frames. Its time goes to the scopes that sat out only if most of those that were timed are slow. */
static void find_queue_portion(struct sampled_queue *queue, struct recent *recent, const gpulap_frame *frame,
                               double scope_cost_ns) {
    const double leaves = queue->contents.leaves;
    const double usual_ns = recent->count ? gpulap_recent_quantile(recent, 0.5) : 1;
    const double added_ns = queue->contents.sampled_scopes * scope_cost_ns;
    const double shared_ns = (double)frame->duration_ns - queue->contents.settled_ns - added_ns;
    queue->portion_ns = leaves > 0 && frame->duration_ns >= 0 ? GPULAP_MAX(shared_ns / leaves, 1) : usual_ns;
    if (frame->is_side_work || leaves == 0)
        return;
    queue->has_hitch =
        recent->count && shared_ns > HITCH_FACTOR * GPULAP_MAX(usual_ns * leaves, queue->usual_leaves_ns);
    gpulap_recent_add(recent, queue->portion_ns);
    if (!queue->has_hitch)
        return;
    const double excess_ns = GPULAP_MAX(shared_ns - queue->timed_leaves_ns - usual_ns * queue->sat_out_leaves, 0);
    queue->portion_ns = usual_ns;
    queue->hitch_portion_ns = queue->slow_scopes > 0 && queue->sat_out_leaves ? excess_ns / queue->sat_out_leaves : 0;
    queue->unexplained_ns = queue->slow_scopes < SLOW_SCOPES_FOR_ALL ? excess_ns : 0;
}

/* Finishes a path's sample, but for its room, and returns its time before fitting. */
static struct time_part estimate_path_in_frame(struct usual_call *usual, const gpulap_path_time *time,
                                               struct path_sample *sample, const struct sampled_queue *queue) {
    const uint32_t timed = time->calls[GPULAP_STATUS_TIMED], sat_out = time->calls[GPULAP_STATUS_SAT_OUT];
    const double timed_ns = (double)time->time_ns, real_ns = timed_ns + (double)sample->real_ns;
    if (time->time_ns < 0) {
        *sample = (struct path_sample){.stays_out = true};
        return gpulap_measured_part(GPULAP_UNKNOWN);
    }
    sample->real_ns = (float)real_ns;
    sample->hitch_portion_ns = sample->sat_out_portion_ns * (float)queue->hitch_portion_ns;
    sample->sat_out_portion_ns *= (float)queue->portion_ns;
    sample->weighted_portion_ns *= (float)queue->portion_ns;
    if (queue->has_hitch)
        sample->weight = sample->weight_squares = sample->weighted_ns = sample->weighted_portion_ns =
            sample->weighted_inner_ns = 0;
    const double earlier_ns = gpulap_usual_call_ns(usual);
    gpulap_usual_call_add(usual, (float)timed_ns, timed, sat_out);
    if (!sat_out)
        return gpulap_measured_part(timed_ns);
    const double slowdown = 1 + queue->hitch_portion_ns / queue->portion_ns;
    const double call_ns = queue->has_hitch ? earlier_ns * slowdown : gpulap_usual_call_ns(usual);
    const double time_ns = GPULAP_MAX(timed_ns + sat_out * call_ns, real_ns);
    return (struct time_part){.time_ns = time_ns,
                              .least_ns = real_ns,
                              .most_ns = INFINITY,
                              .variance = pow(time_ns - real_ns, 2) / sat_out,
                              .is_guess = true};
}

bool gpulap_estimate_frame(struct host *host, struct frame_estimator *estimator, struct path_node *nodes,
                           const gpulap_frame *frame, const uint32_t *scope_paths, struct stats_frame *out) {
    const uint32_t count = (uint32_t)out->times.count;
    gpulap_path_time *times = out->times.items;
    if (!gpulap_array_reserve(host, &out->samples, count) ||
        !gpulap_array_reserve(host, &estimator->parts, GPULAP_MAX_QUEUES + count)) {
        for (uint32_t i = 0; i < count; i++)
            times[i].time_ns = GPULAP_UNKNOWN;
        return false;
    }
    out->samples.count = count;
    struct path_sample *samples = memset(out->samples.items, 0, count * sizeof *samples);
    struct sampled_queue queues[GPULAP_MAX_QUEUES] = {0};
    const double scope_cost_ns = find_scope_cost_ns(frame);
    add_sampled_scopes(nodes, frame, scope_paths, scope_cost_ns, samples, queues);

    struct time_part *parts = estimator->parts.items, *path_parts = parts + GPULAP_MAX_QUEUES;
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++) {
        find_queue_portion(&queues[queue], &estimator->portions_ns[queue], frame, scope_cost_ns);
        parts[queue] = gpulap_measured_part((double)frame->duration_ns);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct path_node *node = &nodes[times[i].path];
        path_parts[i] = estimate_path_in_frame(&node->usual, &times[i], &samples[i], &queues[node->queue]);
        path_parts[i].parent =
            is_inside_parent(nodes, node) ? GPULAP_MAX_QUEUES + nodes[node->parent].time_index : node->queue;
    }
    gpulap_fit_parts(parts, GPULAP_MAX_QUEUES + count);

    const double stamp_ns =
        frame->added_ns > 0 && frame->stamp_count ? (double)frame->added_ns / frame->stamp_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct path_node *node = &nodes[times[i].path];
        samples[i].stamps_ns = (float)(stamp_ns * node->call_index);
        if (samples[i].stays_out || !times[i].calls[GPULAP_STATUS_SAT_OUT])
            continue;
        const double room_ns = GPULAP_MAX(path_parts[i].most_ns - (double)samples[i].real_ns, 0);
        samples[i].room_ns = (float)room_ns;
        samples[i].unexplained_ns = (float)GPULAP_MIN(queues[node->queue].unexplained_ns, room_ns);
        /* Less than a round says little about a path whose calls are unlike. */
        times[i].time_ns = node->usual.round_count ? gpulap_round_ns(path_parts[i].time_ns) : GPULAP_UNKNOWN;
    }
    return true;
}
