/* Plays scripts through the explicit calls, and the mock's short ones. */
#include "model/way.h"

#include <stdlib.h>

struct explicit_way {
    struct way way;
    ARRAY(VkCommandBuffer) slots[SLOT_COUNT];
};

static VkCommandBuffer keep(struct way *way, uint32_t slot, VkCommandBuffer commands) {
    return *array_push(&((struct explicit_way *)way)->slots[slot]) = commands;
}

static void release(struct way *way, uint32_t slot) {
    struct explicit_way *self = (struct explicit_way *)way;
    for (size_t i = 0; i < self->slots[slot].count; i++) {
        if (slot < REUSABLE_COUNT)
            gpulap_release_commands(way->f->profiler, self->slots[slot].items[i]);
        mock_free(self->slots[slot].items[i]);
    }
    array_free(&self->slots[slot]);
}

static void record_begin(gpulap_recorder *rec, const struct step *step) {
    char name[32];
    if (step->flags) {
        name_of_site(step->number, name);
        (step->kind == STEP_BEGIN ? gpulap_begin_named_at : gpulap_next_named_at)(rec, &sites[step->number], name);
    } else {
        (step->kind == STEP_BEGIN ? gpulap_begin : gpulap_next)(rec, &sites[step->number]);
    }
}

static void record(struct way *way, struct script *script, gpulap_frame_id frame);

static void record_step(struct way *way, struct script *script, const struct step *step) {
    const struct recording r = script->recording;
    script_before_step(script, step);
    switch (step->kind) {
    case STEP_BEGIN:
    case STEP_NEXT:
        record_begin(r.rec, step);
        break;
    case STEP_END:
        GPULAP_END(r.rec);
        break;
    case STEP_WORK:
        mock_work(r.commands, step->number);
        mock_dispatch(r.commands, step->flags);
        break;
    case STEP_DRAW:
        mock_work(r.commands, step->number);
        mock_draw(r.commands, step->flags);
        break;
    case STEP_VALUE:
        gpulap_set_value(r.rec, step->number);
        break;
    case STEP_COUNT:
        gpulap_count_pipeline(r.rec);
        break;
    case STEP_BEGIN_PASS:
        record_begin_pass(r, step->number, step->flags);
        break;
    case STEP_END_PASS:
        record_end_pass(r);
        break;
    case STEP_EXECUTE:
        if (step->secondary != script->guest)
            record(way, step->secondary, r.frame);
        fixture_execute(way->f, r, step->secondary->recording);
        break;
    case STEP_RESOLVE:
        gpulap_resolve(r.rec);
        break;
    case STEP_OFFER_AS_PARENT:
        script->offered = gpulap_current_scope(r.rec);
        break;
    case STEP_CARRY:
        gpulap_carry_scopes(r.rec);
        break;
    case STEP_END_CARRIED:
        gpulap_end_carried(r.rec);
        break;
    }
}

static void record(struct way *way, struct script *script, gpulap_frame_id frame) {
    script->recording = script->is_reusable ? fixture_record_reusable(way->f, &script->options)
                                            : fixture_record(way->f, frame, &script->options);
    keep(way, script->slot, script->recording.commands);
    for (size_t i = 0; i < script->steps.count; i++)
        record_step(way, script, &script->steps.items[i]);
    record_end(script->recording);
}

/* A buffer that gpulap does not know goes before each run, with its lead, and notes when it starts. */
static void submit(struct way *way, struct model *model, uint32_t first, gpulap_frame_id frame) {
    VkCommandBuffer batch[2 * MAX_RUNS];
    uint32_t count = 0;
    for (struct run *run = model->runs + first; run < model->runs + model->run_count; run++) {
        if (run->is_discarded)
            continue;
        const VkCommandBuffer probe = keep(way, run->slot, mock_allocate(way->f->mock, run->script->family, 0));
        mock_begin(probe, 0, 0);
        if (run->lead_ticks)
            mock_work(probe, run->lead_ticks);
        mock_probe(probe, &run->start_ns);
        mock_end(probe);
        batch[count++] = probe;
        batch[count++] = run->script->recording.commands;
        if (run->joins_next)
            continue;
        if (run->is_announced)
            gpulap_submit(way->f->profiler, frame, run->script->options.queue, count, batch);
        mock_submit(way->f->mock, mock_queues[run->script->options.queue], count, batch);
        count = 0;
    }
}

static gpulap_frame_id begin_frame(struct way *way) {
    return gpulap_begin_frame(way->f->profiler);
}

static void end_frame(struct way *way, gpulap_frame_id frame) {
    gpulap_end_frame(way->f->profiler, frame);
}

static void retire(struct way *way, struct model *model, gpulap_frame_id frame) {
    (void)model;
    gpulap_retire_frame(way->f->profiler, frame);
}

static void close_way(struct way *way) {
    fixture_stop(way->f);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        release(way, slot);
    free(way);
}

struct way *open_explicit_way(struct fixture *f) {
    struct explicit_way *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    self->way = (struct way){f, begin_frame, end_frame, record, release, submit, retire, close_way};
    fixture_start(f);
    for (uint32_t queue = 1; queue < QUEUE_COUNT; queue++)
        fixture_add_queue(f, NULL, mock_queues[queue]);
    return &self->way;
}
