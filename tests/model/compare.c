/* Holds a delivered frame against the model. */
#include "model/model.h"

#include "support/basics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t site_of(const gpulap_scope *scope) {
    return (uint32_t)(scope->site - sites);
}

static bool is_in_both_ways(const struct expected *expected) {
    return !expected->is_not_executed && !expected->is_dropped;
}

/* The automatic way numbers the queues as it likes, but keeps to it. */
static bool is_on_queue(const struct model *model, const gpulap_scope *scope, uint32_t queue) {
    if (model->queues[scope->queue] == NO_QUEUE && !memchr(model->queues, (int)queue, GPULAP_MAX_QUEUES))
        model->queues[scope->queue] = (uint8_t)queue;
    return model->queues[scope->queue] == queue;
}

static const char *compare_status(const struct model *model, const struct expected *expected, gpulap_status status) {
    /* The automatic way can share a stamp where none may be written, and the time is then checked like any other. */
    if (status == GPULAP_STATUS_TIMED)
        return (expected->is_unsupported && !model->is_automatic) || expected->is_not_executed
                   ? "timed, though it cannot be"
                   : NULL;
    const bool is_explained = (status == GPULAP_STATUS_UNSUPPORTED && expected->is_unsupported) ||
                              (status == GPULAP_STATUS_NOT_EXECUTED && expected->is_not_executed) ||
                              (status == GPULAP_STATUS_NO_CAPACITY && model->leniency >= LOSES_QUERIES) ||
                              model->leniency >= LOSES_RESULTS || expected->may_be_untimed;
    return is_explained ? NULL : "a wrong status";
}

static const char *compare_times(const struct mock_config *config, const struct expected *expected,
                                 const gpulap_frame *frame, const gpulap_scope *scope) {
    if (scope->status != GPULAP_STATUS_TIMED)
        return (scope->begin_ns & scope->duration_ns & scope->self_ns) == GPULAP_UNKNOWN ? NULL : "a time, untimed";
    const double rate = 1 + config->drift_ppm / 1e6, period_ns = config->period_ns;
    const struct moment begin = expected->begin, end = expected->end;
    const double between_runs_ns = (double)(end.run->start_ns - begin.run->start_ns) * rate;
    const double duration_ns = between_runs_ns + ((double)end.ticks - (double)begin.ticks) * period_ns;
    const double rounding_ns = begin.run != end.run ? 2.001 : period_ns == floor(period_ns) ? 0 : 1;
    if (fabs((double)scope->duration_ns - duration_ns) > rounding_ns)
        return "a wrong duration";
    const double error_ns = (double)(scope->begin_ns - begin.run->start_ns) - (double)begin.ticks * period_ns / rate;
    const double drift_ns = fabs(rate - 1) * (double)frame->duration_ns;
    if (fabs(error_ns) > (double)frame->alignment_error_ns + 2 + (frame->calibrated ? 0 : drift_ns))
        return "a begin outside the stated error";
    if (scope->begin_ns < frame->begin_ns ||
        scope->begin_ns + scope->duration_ns > frame->begin_ns + frame->duration_ns)
        return "a scope outside its frame";
    return NULL;
}

static const char *compare_detail(const struct model *model, const struct expected *expected,
                                  const gpulap_scope *scope) {
    const gpulap_detail detail = scope->detail ? *scope->detail : (gpulap_detail){0};
    const bool is_counted = detail.has_counts && detail.counts_status == GPULAP_STATUS_TIMED;
    if (is_counted && (!expected->has_counts || expected->is_not_executed ||
                       detail.counts.compute_invocations != (int64_t)expected->invocations ||
                       MAX(detail.counts.vertices, 0) != (int64_t)expected->vertices))
        return "wrong counts";
    if (model->leniency == LOSES_SCOPES)
        return detail.has_value && !expected->has_value ? "another scope's value" : NULL;
    if (detail.has_value != expected->has_value || (detail.has_value && detail.value != expected->value))
        return "a wrong value";
    if (detail.has_counts != expected->has_counts ||
        (!is_counted && expected->must_count && !expected->may_lack_counts && !expected->is_not_executed &&
         !model->leniency))
        return "missing counts";
    return NULL;
}

static const char *compare_place(const struct model *model, const struct expected *expected, const gpulap_frame *frame,
                                 const gpulap_scope *scope) {
    const gpulap_scope *parent = scope->parent == GPULAP_NO_SCOPE ? NULL : &frame->scopes[scope->parent];
    const gpulap_scope *above = scope == frame->scopes ? NULL : scope - 1;
    while (above && above->depth >= scope->depth)
        above = above->parent == GPULAP_NO_SCOPE ? NULL : &frame->scopes[above->parent];
    if (above != parent || scope->depth != (parent ? parent->depth + 1 : 0))
        return "not in pre-order";
    char name[32];
    if (expected->is_named)
        name_of_site(expected->site, name);
    if (strcmp(scope->name, expected->is_named ? name : scope->site->name) != 0)
        return "a wrong name";
    if (!is_on_queue(model, scope, expected->queue))
        return "a wrong queue";
    const bool may_differ = expected->has_unsure_parent || model->leniency == LOSES_SCOPES;
    return may_differ || (parent ? site_of(parent) : 0) == expected->parent_site ? NULL : "a wrong parent";
}

/* Checks the order of a scope's children, or of the roots, and its self time where they simply nest in it. */
static const char *compare_children(const struct model *model, struct expected *const *by_site,
                                    const gpulap_frame *frame, uint32_t index) {
    const gpulap_scope *parent = index == GPULAP_NO_SCOPE ? NULL : &frame->scopes[index], *last = NULL;
    const uint32_t depth = parent ? parent->depth + 1u : 0;
    int64_t reached_ns[MOCK_QUEUE_COUNT] = {0}, children_ns = 0;
    bool is_simple = parent && parent->status == GPULAP_STATUS_TIMED && !model->leniency;
    for (uint32_t i = index + 1; i < frame->scope_count && frame->scopes[i].depth >= depth; i++) {
        const gpulap_scope *child = &frame->scopes[i];
        const struct expected *expected = by_site[site_of(child)];
        if (child->parent != index)
            continue;
        if (last && by_site[site_of(last)]->recording == expected->recording && by_site[site_of(last)] > expected)
            return "siblings out of the order of recording";
        last = child;
        is_simple = is_simple && child->status == GPULAP_STATUS_TIMED && !expected->has_unsure_parent;
        if (child->status != GPULAP_STATUS_TIMED)
            continue;
        if (child->begin_ns < reached_ns[child->queue] && !model->leniency && !expected->has_unsure_parent)
            return "siblings out of the GPU's order";
        reached_ns[child->queue] = child->begin_ns;
        children_ns += child->duration_ns;
    }
    /* Adopted work can overlap its siblings, and shared time goes to the first. */
    for (uint32_t run = 0; run < model->run_count; run++)
        is_simple = is_simple && !model->runs[run].parent_site;
    return is_simple && parent->self_ns != parent->duration_ns - children_ns ? "a wrong self time" : NULL;
}

static int compare_begins(const void *left, const void *right) {
    return COMPARE(((const gpulap_interval *)left)->begin_ns, ((const gpulap_interval *)right)->begin_ns);
}

static const char *compare_activity(const struct model *model, const gpulap_frame *frame, uint32_t queue) {
    static gpulap_interval intervals[SITE_COUNT];
    size_t count = 0;
    bool ran_untimed = false;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        if (scope->queue == queue && scope->status == GPULAP_STATUS_TIMED)
            intervals[count++] = (gpulap_interval){scope->begin_ns, scope->begin_ns + scope->duration_ns};
        else if (scope->queue == queue)
            ran_untimed |= scope->status != GPULAP_STATUS_NOT_EXECUTED;
    }
    if (frame->queues[queue].busy_ns == GPULAP_UNKNOWN)
        return ran_untimed || model->leniency == LOSES_SCOPES ? NULL : "an unknown busy time";
    qsort(intervals, count, sizeof *intervals, compare_begins);
    int64_t busy_ns = 0, reached_ns = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        busy_ns += MAX(intervals[i].end_ns - MAX(intervals[i].begin_ns, reached_ns), 0);
        reached_ns = MAX(reached_ns, intervals[i].end_ns);
    }
    const int64_t idle_ns = count ? reached_ns - intervals[0].begin_ns - busy_ns : 0;
    return frame->queues[queue].busy_ns == busy_ns && frame->queues[queue].idle_ns == idle_ns ? NULL : "wrong activity";
}

static const char *compare_scopes(struct model *model, struct fixture *f, struct expected *const *by_site,
                                  const gpulap_frame *frame, uint32_t *at) {
    const char *fault = NULL;
    for (*at = 0; *at < frame->scope_count; ++*at) {
        const gpulap_scope *scope = &frame->scopes[*at];
        struct expected *expected = site_of(scope) < SITE_COUNT ? by_site[site_of(scope)] : NULL;
        if (!expected || expected->is_seen || (model->is_automatic && !is_in_both_ways(expected)))
            return "a scope that is not this frame's, or comes twice";
        expected->is_seen = true;
        if ((fault = compare_place(model, expected, frame, scope)) ||
            (fault = compare_status(model, expected, (gpulap_status)scope->status)) ||
            (fault = compare_times(&f->config, expected, frame, scope)) ||
            (fault = compare_detail(model, expected, scope)))
            return fault;
    }
    for (*at = 0; *at < frame->scope_count; ++*at)
        if ((fault = compare_children(model, by_site, frame, *at)))
            return fault;
    *at = GPULAP_NO_SCOPE;
    return compare_children(model, by_site, frame, GPULAP_NO_SCOPE);
}

const char *model_compare(struct model *model, struct fixture *f, const gpulap_frame *frame, uint32_t *scope) {
    static struct expected *by_site[SITE_COUNT];
    for (size_t i = 0; i < model->scopes.count; i++)
        by_site[model->scopes.items[i].site] = &model->scopes.items[i];
    const char *fault = compare_scopes(model, f, by_site, frame, scope);
    for (size_t i = 0; i < model->scopes.count; i++)
        by_site[model->scopes.items[i].site] = NULL;
    uint32_t kept = 0, dropped = 0;
    for (size_t i = 0; i < model->scopes.count; i++) {
        const struct expected *expected = &model->scopes.items[i];
        kept += !model->is_automatic || is_in_both_ways(expected);
        dropped += model->is_automatic && expected->is_dropped && !expected->is_not_executed;
    }
    if (!fault && model->leniency != LOSES_SCOPES && (frame->scope_count != kept || frame->dropped_scopes != dropped))
        fault = "scopes are missing";
    for (uint32_t queue = 0; !fault && queue < frame->queue_count; queue++)
        fault = compare_activity(model, frame, queue);
    return fault;
}

void model_list_outcomes(const struct model *model, const gpulap_frame *frame, outcomes *list) {
    static const struct expected *by_site[SITE_COUNT];
    for (size_t i = 0; i < model->scopes.count; i++)
        by_site[model->scopes.items[i].site] = &model->scopes.items[i];
    for (uint32_t queue = 0; queue < MOCK_QUEUE_COUNT; queue++)
        for (uint32_t i = 0; i < frame->scope_count; i++) {
            const gpulap_scope *scope = &frame->scopes[i];
            const struct expected *expected = by_site[site_of(scope)];
            if (model->queues[scope->queue] == queue && is_in_both_ways(expected))
                *array_push(list) = (struct outcome){site_of(scope),
                                                     scope->depth ? site_of(&frame->scopes[scope->parent]) : 0,
                                                     queue,
                                                     (gpulap_status)scope->status,
                                                     scope->duration_ns,
                                                     scope->detail ? *scope->detail : (gpulap_detail){0},
                                                     expected->may_be_untimed,
                                                     expected->may_lack_counts};
        }
}

static const char *compare_outcome(const struct outcome *one, const struct outcome *other) {
    if (one->site != other->site || one->parent_site != other->parent_site || one->queue != other->queue)
        return "the two ways differ in a scope's place";
    if (one->status != other->status && !other->may_be_untimed &&
        (one->status != GPULAP_STATUS_UNSUPPORTED || other->status != GPULAP_STATUS_TIMED))
        return "the two ways differ in a status";
    if (one->status == other->status && llabs(one->duration_ns - other->duration_ns) > 1) /* each is rounded */
        return "the two ways differ in a duration";
    const gpulap_detail *first = &one->detail, *second = &other->detail;
    if (first->has_value != second->has_value || (first->has_value && first->value != second->value))
        return "the two ways differ in a value";
    const bool is_counted = first->has_counts && first->counts_status == GPULAP_STATUS_TIMED && !other->may_lack_counts;
    if (first->has_counts != second->has_counts ||
        (is_counted && (second->counts_status != GPULAP_STATUS_TIMED ||
                        memcmp(&first->counts, &second->counts, sizeof first->counts) != 0)))
        return "the two ways differ in pipeline counts";
    return NULL;
}

const char *compare_outcomes(const outcomes *explicit_way, const outcomes *automatic_way) {
    if (explicit_way->count != automatic_way->count)
        return "the two ways differ in their number of scopes";
    for (size_t i = 0; i < explicit_way->count; i++) {
        const struct outcome *one = &explicit_way->items[i], *other = &automatic_way->items[i];
        const char *fault = compare_outcome(one, other);
        if (fault) {
            print_error("  explicit: site %u, %s, %" PRId64 " ns; automatic: site %u, %s, %" PRId64 " ns\n", one->site,
                        gpulap_status_name(one->status), one->duration_ns, other->site,
                        gpulap_status_name(other->status), other->duration_ns);
            return fault;
        }
    }
    return NULL;
}

void model_print(const struct model *model, const gpulap_frame *frame, uint32_t at) {
    for (const struct run *run = model->runs; run < model->runs + model->run_count; run++) {
        print_error("  run on queue %u: flags %#x, ends %u, carries %u, parent %u, usage %#x%s%s%s%s",
                    run->script->options.queue, run->script->options.flags, run->script->ends_carried,
                    run->script->carries, run->parent_site, run->script->options.usage,
                    run->joins_next ? ", joins the next" : "", run->script->is_reusable ? ", reusable" : "",
                    run->is_discarded ? ", discarded" : "", run->is_announced ? ", announced" : "");
        script_print(run->script);
        print_error("\n");
    }
    for (uint32_t i = at - MIN(at, 3); i < frame->scope_count && i <= at; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        for (const struct expected *expected = model->scopes.items;
             expected < model->scopes.items + model->scopes.count; expected++)
            if (expected->site == site_of(scope))
                print_error("  site %u at depth %u: %s, %" PRId64 " ns; expected under site %u, from run %d to %d\n",
                            expected->site, scope->depth, gpulap_status_name((gpulap_status)scope->status),
                            scope->duration_ns, expected->parent_site, (int)(expected->begin.run - model->runs),
                            expected->end.run ? (int)(expected->end.run - model->runs) : -1);
    }
}
