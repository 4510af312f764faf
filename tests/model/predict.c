/* Walks scripts as the GPU would, and notes where each scope begins and ends. */
#include "model/model.h"

#include <stdlib.h>

#define NONE SIZE_MAX

/* The scopes that are open on one queue, as indices in the model's. */
struct stack {
    size_t open[4 * MAX_SCRIPT_DEPTH];
    uint32_t depth;
};

struct walk {
    struct model *model;
    struct fixture *f;
    const struct run *run;
    struct stack *stack;
    uint64_t ticks;
    uint64_t invocations, vertices;
    bool is_broken;      /* part of this queue's span was discarded */
    bool may_be_untimed; /* see struct expected */
    bool has_own_stamp;
};

/* The state of one command buffer. */
struct place {
    const struct script *script;
    uint32_t pass_flags;
    uint32_t view_mask;
    bool in_pass, in_gap, has_work;
    bool has_stuck_query; /* one that began outside this pass cannot end in it */
    size_t counting;      /* the outermost scope that asked for counts */
};

static bool allows_queries(const struct place *place) {
    const struct script *script = place->script;
    return !place->in_gap && !(place->pass_flags & GPULAP_PASS_SECONDARIES) && script->family != MOCK_NO_TIMESTAMPS &&
           !(script->options.flags & GPULAP_COMMANDS_UNTIMED) &&
           !(script->options.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
}

static struct expected *innermost(const struct walk *walk) {
    return &walk->model->scopes.items[walk->stack->open[walk->stack->depth - 1]];
}

static void begin_scope(struct walk *walk, const struct place *place, const struct step *step) {
    const uint32_t parent_site = walk->stack->depth ? innermost(walk)->site : walk->run->parent_site;
    walk->stack->open[walk->stack->depth++] = walk->model->scopes.count;
    struct expected *scope = array_push(&walk->model->scopes);
    *scope = (struct expected){
        .site = step->number,
        .parent_site = parent_site,
        .queue = walk->run->script->options.queue,
        .begin = {walk->run, walk->ticks},
        .recording = place->script,
        .is_named = step->flags,
        .is_unsupported = !allows_queries(place),
        .is_not_executed = walk->run->is_discarded,
        .may_be_untimed = walk->may_be_untimed,
        .is_dropped = place->script != walk->run->script &&
                      place->script->options.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
    };
}

static void end_scope(struct walk *walk, struct place *place) {
    struct expected *scope = innermost(walk);
    scope->end = (struct moment){walk->run, walk->ticks};
    scope->is_unsupported |= !allows_queries(place);
    scope->invocations = walk->invocations - scope->invocations;
    scope->vertices = walk->vertices - scope->vertices;
    /* Until a buffer's first work, the automatic way cannot know that it is outside a suspended pass. */
    scope->may_lack_counts |= walk->model->is_automatic && !place->has_work;
    walk->has_own_stamp |= !scope->is_unsupported && !scope->may_be_untimed && place->script == walk->run->script;
    if (place->counting == walk->stack->open[--walk->stack->depth]) {
        place->counting = NONE;
        place->has_stuck_query |= place->in_pass && !scope->must_count;
    }
}

static void begin_counting(const struct walk *walk, struct place *place) {
    struct expected *scope = innermost(walk);
    scope->has_counts = true;
    scope->invocations = walk->invocations;
    scope->vertices = walk->vertices;
    /* Results that are copied must all become available, which those of further views may not. */
    scope->may_lack_counts =
        walk->model->is_automatic &&
        (walk->may_be_untimed || (walk->f->config.lavapipe && place->view_mask & (place->view_mask - 1)));
    if (place->counting != NONE)
        return;
    place->counting = walk->stack->open[walk->stack->depth - 1];
    scope->must_count = walk->f->config.features & GPULAP_FEATURE_PIPELINE_STATISTICS && allows_queries(place) &&
                        place->script->family != MOCK_TRANSFER && !place->script->is_reusable &&
                        !place->has_stuck_query;
}

/* A pass's edge or a secondary may end the count early. */
static void disturb_counting(const struct walk *walk, const struct place *place) {
    if (place->counting != NONE)
        walk->model->scopes.items[place->counting].must_count = false;
}

static void walk_script(struct walk *walk, const struct script *script) {
    struct place place = {
        script, .view_mask = script->options.view_mask, .in_gap = script->options.flags & GPULAP_COMMANDS_RESUMING,
        .has_work = script->options.usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, .counting = NONE};
    const bool outer_may_be_untimed = walk->may_be_untimed;
    const bool can_reset = walk->f->config.features & GPULAP_FEATURE_HOST_QUERY_RESET;
    if (walk->model->is_automatic) /* a transfer queue can neither reset nor copy queries */
        walk->may_be_untimed |=
            script->recorded_while_off || (script->family == MOCK_TRANSFER && (!can_reset || walk->f->config.lavapipe));
    else
        walk->may_be_untimed |= script->is_reusable && (script->recorded_while_off || !can_reset);
    for (size_t i = 0; i < script->steps.count; i++) {
        const struct step *step = &script->steps.items[i];
        switch (step->kind) {
        case STEP_NEXT:
            end_scope(walk, &place);
            begin_scope(walk, &place, step);
            break;
        case STEP_BEGIN:
            begin_scope(walk, &place, step);
            break;
        case STEP_END:
            end_scope(walk, &place);
            break;
        case STEP_WORK:
            walk->ticks += step->number;
            walk->invocations += step->flags;
            place.has_work = true;
            break;
        case STEP_DRAW:
            walk->ticks += step->number;
            walk->vertices += step->flags;
            break;
        case STEP_VALUE:
            innermost(walk)->has_value = true;
            innermost(walk)->value = step->number;
            break;
        case STEP_COUNT:
            begin_counting(walk, &place);
            break;
        case STEP_BEGIN_PASS:
        case STEP_END_PASS:
            disturb_counting(walk, &place);
            place.in_gap = place.pass_flags & GPULAP_PASS_SUSPENDING;
            place.pass_flags = step->flags;
            place.in_pass = step->kind == STEP_BEGIN_PASS;
            place.view_mask = step->number;
            place.has_work = true;
            place.has_stuck_query = false;
            break;
        case STEP_EXECUTE:
            disturb_counting(walk, &place);
            walk_script(walk, step->secondary);
            break;
        case STEP_CARRY:
            for (uint32_t level = 0; level < walk->stack->depth; level++)
                walk->model->scopes.items[walk->stack->open[level]].is_not_executed |= walk->is_broken;
            walk->has_own_stamp = true;
            break;
        case STEP_END_CARRIED:
            if (walk->stack->depth)
                end_scope(walk, &place);
            break;
        default:
            break;
        }
    }
    walk->may_be_untimed = outer_may_be_untimed;
}

void model_predict(struct model *model, struct fixture *f) {
    struct stack stacks[MOCK_QUEUE_COUNT] = {0};
    uint32_t spanned = 0, broken = 0, unannounced = 0; /* a bit for each queue */
    for (const struct run *run = model->runs; run < model->runs + model->run_count; run++) {
        const uint32_t queue = run->script->options.queue;
        const bool is_in_span = run->script->carries || run->script->ends_carried;
        spanned |= (uint32_t)is_in_span << queue;
        broken |= (uint32_t)(is_in_span && run->is_discarded) << queue;
        unannounced |= (uint32_t)!run->is_announced << queue;
    }
    model->scopes.count = 0;
    for (const struct run *run = model->runs; run < model->runs + model->run_count; run++) {
        const uint32_t queue = run->script->options.queue;
        struct stack alone = {0};
        struct walk walk = {model, f, run, run->is_discarded || run->parent_site ? &alone : &stacks[queue],
                            .is_broken = broken >> queue & 1};
        const size_t first = model->scopes.count;
        walk_script(&walk, run->script);
        const bool is_hard_to_place =
            model->leniency >= LOSES_RESULTS || (unannounced >> queue & 1 && (!walk.has_own_stamp || model->leniency));
        for (size_t i = first; i < model->scopes.count; i++)
            model->scopes.items[i].has_unsure_parent = spanned >> queue & 1 && (walk.is_broken || is_hard_to_place);
    }
}
