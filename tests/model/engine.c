/* Plans frames, records them on threads, and runs, stalls, discards and retires them at random. */
#include "model/engine.h"

#include "model/way.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FRAMES 700
#define GUEST (REUSABLE_COUNT - 1) /* the reusable recording that is a secondary */

const uint32_t mock_queues[QUEUE_COUNT] = {MOCK_GRAPHICS, MOCK_COMPUTE, MOCK_TRANSFER, MOCK_SECOND_GRAPHICS,
                                           MOCK_NO_TIMESTAMPS};

struct pending_frame {
    gpulap_frame_id id; /* 0 if this is free */
    bool is_timed, is_skipped, is_ended;
    int64_t end_ns;        /* no two frames have the same */
    uint64_t blind_stamps; /* the engine's, when it began */
    struct model model;
    struct script scripts[MAX_RUNS];
};

/* The trees that the explicit way gave exactly, by frame id. */
struct explicit_trees {
    bool is_known[MAX_FRAMES + 1];
    outcomes scopes[MAX_FRAMES + 1];
};

struct engine {
    struct fixture *f;
    struct way *way;              /* null once it is closed */
    struct explicit_trees *trees; /* null unless the engine runs both ways */
    bool is_automatic;
    uint8_t queues[GPULAP_MAX_QUEUES]; /* see struct model */
    uint64_t random;
    struct coverage *coverage;
    bool failed, is_timing, is_lost, uses_threads;
    enum leniency leniency;
    uint32_t ring_depth;
    gpulap_frame_id newest_retired;
    uint64_t blind_stamps; /* those that happened to read 0 or all ones as the counter wrapped */
    struct pending_frame pending[MAX_PENDING];
    struct script reusables[REUSABLE_COUNT];
    const struct pending_frame *reusable_users[REUSABLE_COUNT];
};

#define ROLL(limit) roll(&engine->random, limit)
#define CHANCE(percent) chance(&engine->random, percent)
#define FOR_EACH_PENDING(frame)                                                                                \
    for (struct pending_frame * (frame) = engine->pending; (frame) < engine->pending + MAX_PENDING; (frame)++) \
        if ((frame)->id)

static void report(struct engine *engine, gpulap_frame_id id, const char *fault) {
    if (!engine->failed)
        print_error("frame %" PRIu64 ", %s: %s (features %#x, leniency %d)\n", id,
                    engine->is_automatic ? "automatic" : "explicit", fault, engine->f->config.features,
                    engine->leniency);
    engine->failed = true;
}

/* ---- The device ---- */

static uint64_t watch_stamp(void *user, uint64_t ticks) {
    ((struct engine *)user)->blind_stamps += (uint32_t)(ticks + 1) <= 1;
    return ticks;
}

static void choose_device(struct engine *engine) {
    static const float periods_ns[] = {1, 1, 10, 0.625f, 52.083332f};
    static const uint32_t widths[] = {64, 64, 48, 36, 32};
    struct mock_config *config = &engine->f->config;
    config->features = ROLL(16) | (CHANCE(60) ? GPULAP_FEATURE_HOST_QUERY_RESET : 0);
    config->features |= CHANCE(50) ? GPULAP_FEATURE_BUFFER_MARKERS : 0;
    config->api_version = CHANCE(50) ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3;
    if (engine->trees && !(config->features & GPULAP_FEATURE_HOST_QUERY_RESET))
        config->api_version = VK_API_VERSION_1_0; /* from 1.2 on, gpulap may rely on the feature */
    config->lavapipe = engine->trees && CHANCE(20);
    config->calibration_is_ext = CHANCE(50);
    config->extra_views = (enum mock_extra_views)ROLL(3);
    config->period_ns = periods_ns[ROLL(COUNT_OF(periods_ns))];
    config->drift_ppm = CHANCE(30) ? (double)ROLL(201) - 100 : 0;
    config->deviation_ns = 1 + ROLL(5000);
    config->start_ticks = CHANCE(50) ? config->start_ticks : 0 - (uint64_t)ROLL(20000000);
    config->distort_stamp = watch_stamp;
    config->user = engine;
    const uint32_t widest = ROLL(COUNT_OF(widths));
    for (uint32_t family = MOCK_GRAPHICS; family <= MOCK_TRANSFER; family++)
        config->families[family].valid_bits = widths[widest + (family ? ROLL(COUNT_OF(widths) - widest) : 0)];
    const uint32_t trouble = ROLL(10);
    engine->leniency = trouble == 0                                         ? LOSES_SCOPES
                       : trouble == 1                                       ? LOSES_RESULTS
                       : config->features & GPULAP_FEATURE_HOST_QUERY_RESET ? LOSES_NOTHING
                                                                            : LOSES_QUERIES;
    engine->uses_threads = CHANCE(30);
}

static void expect_diagnostics(const struct engine *engine) {
    struct logged *log = engine->f->log;
    const uint32_t features = engine->f->config.features;
    log[GPULAP_ERROR_RING_FULL].expected = log[GPULAP_ERROR_NO_TIMESTAMPS].expected = true;
    log[GPULAP_ERROR_SIMULTANEOUS_USE].expected = log[GPULAP_ERROR_QUERY_NOT_ALLOWED].expected = true;
    log[GPULAP_ERROR_UNSUPPORTED].expected = !(features & GPULAP_FEATURE_PIPELINE_STATISTICS);
    log[GPULAP_ERROR_NEEDS_RESET].expected = !(features & GPULAP_FEATURE_HOST_QUERY_RESET);
    log[GPULAP_ERROR_VULKAN].expected = engine->leniency == LOSES_RESULTS;
    log[GPULAP_ERROR_OUT_OF_MEMORY].expected = engine->leniency == LOSES_SCOPES;
    log[GPULAP_ERROR_IMPLAUSIBLE_TIME].expected = engine->blind_stamps;
    log[GPULAP_ERROR_DEVICE_LOST].expected = log[GPULAP_ERROR_HANG].expected = engine->is_lost;
}

static void change_settings(struct engine *engine) {
    struct fixture *f = engine->f;
    if (CHANCE(engine->is_timing ? 2 : 30))
        gpulap_set_timing(f->profiler, engine->is_timing = !engine->is_timing);
    if (CHANCE(3))
        gpulap_set_labels(f->profiler, CHANCE(70));
    if (!engine->trees && CHANCE(2))
        gpulap_set_ring_depth(f->profiler, engine->ring_depth = 1 + ROLL(8));
}

static void plan_failures(struct engine *engine) {
    struct fixture *f = engine->f;
    if (engine->leniency == LOSES_SCOPES && CHANCE(30)) {
        f->first_failing_allocation = f->allocations + 1 + ROLL(4);
        f->failing_allocation_count = 1 + ROLL(3);
    } else if (engine->leniency == LOSES_RESULTS && CHANCE(30)) {
        mock_settings(f->mock)->first_failing_call = mock_totals(f->mock).fallible_calls + 1 + ROLL(4);
        mock_settings(f->mock)->failing_call_count = 1 + ROLL(12);
    }
}

/* ---- Retiring ---- */

static bool has_run(const struct pending_frame *frame) {
    for (uint32_t i = 0; i < frame->model.run_count; i++)
        if (!frame->model.runs[i].is_discarded && !frame->model.runs[i].start_ns)
            return false;
    return frame->is_ended;
}

static const char *match_other_way(struct engine *engine, const struct pending_frame *frame,
                                   const gpulap_frame *delivered) {
    struct explicit_trees *trees = engine->trees;
    if (!engine->is_automatic) {
        model_list_outcomes(&frame->model, delivered, &trees->scopes[frame->id]);
        trees->is_known[frame->id] = true;
        return NULL;
    }
    if (!trees->is_known[frame->id])
        return NULL;
    outcomes automatic = {0};
    model_list_outcomes(&frame->model, delivered, &automatic);
    const char *fault = compare_outcomes(&trees->scopes[frame->id], &automatic);
    array_free(&automatic);
    engine->coverage->frames_matched++;
    return fault;
}

static void check_frame(struct engine *engine, struct pending_frame *frame, const gpulap_frame *delivered) {
    struct coverage *coverage = engine->coverage;
    if (engine->blind_stamps != frame->blind_stamps)
        frame->model.leniency = LOSES_SCOPES;
    uint32_t scope = GPULAP_NO_SCOPE;
    const char *fault = model_compare(&frame->model, engine->f, delivered, &scope);
    if (!fault && engine->trees && !frame->model.leniency)
        fault = match_other_way(engine, frame, delivered);
    if (fault && !engine->failed) {
        report(engine, frame->id, fault);
        model_print(&frame->model, delivered, scope);
    }
    coverage->frames_compared++;
    coverage->frames_exact += !frame->model.leniency;
    for (uint32_t i = 0; i < delivered->scope_count; i++)
        coverage->scopes[delivered->scopes[i].status]++;
}

/* The automatic way may have delivered a frame before the device was lost. Where calls fail it may lose all of a
 * frame's work, and that frame then goes on, with its number and its settings. */
static void check_delivery(struct engine *engine, struct pending_frame *frame) {
    gpulap_frame *delivered = fixture_take_frame(engine->f, frame->end_ns);
    const bool may_go_on = engine->is_automatic && engine->leniency >= LOSES_RESULTS;
    const bool is_optional = may_go_on || (engine->is_automatic && engine->is_lost);
    const bool is_due = may_go_on || (frame->is_timed && !frame->is_skipped && (!engine->is_lost || is_optional));
    if (delivered && delivered->id != frame->id && !may_go_on)
        report(engine, frame->id, "delivered under another number");
    else if (delivered && is_due)
        check_frame(engine, frame, delivered);
    else if (delivered)
        report(engine, frame->id, "delivered, though it was not timed");
    else if (is_due && !is_optional)
        report(engine, frame->id, "not delivered");
    free(delivered);
}

static void release(struct engine *engine, struct script *script) {
    if (engine->way)
        engine->way->release(engine->way, script->slot);
    script_free(script);
}

static void forget(struct engine *engine, struct pending_frame *frame) {
    for (uint32_t i = 0; i < frame->model.run_count; i++)
        release(engine, &frame->scripts[i]);
    for (uint32_t i = 0; i < REUSABLE_COUNT; i++)
        if (engine->reusable_users[i] == frame)
            engine->reusable_users[i] = NULL;
    frame->id = 0;
}

static void retire_finished(struct engine *engine, uint32_t percent) {
    FOR_EACH_PENDING(frame) {
        if (!has_run(frame) || !CHANCE(percent))
            continue;
        engine->way->retire(engine->way, &frame->model, frame->id);
        engine->newest_retired = MAX(engine->newest_retired, frame->id);
        check_delivery(engine, frame);
        forget(engine, frame);
    }
}

/* ---- Planning a frame ---- */

/* Takes a reusable recording for this frame if it is idle, and records it anew now and then. */
static struct script *take_reusable(struct engine *engine, struct pending_frame *frame, uint32_t index) {
    struct script *script = &engine->reusables[index];
    if (engine->reusable_users[index] && !has_run(engine->reusable_users[index]))
        return NULL;
    engine->reusable_users[index] = frame;
    if (script->recording.commands && !CHANCE(10))
        return script;
    uint32_t next_site = 1 + index * SITES_PER_REUSABLE;
    if (script->recording.commands)
        release(engine, script);
    *script = (struct script){.options.flags = index == GUEST ? GPULAP_COMMANDS_SECONDARY : 0,
                              .slot = index,
                              .is_reusable = true,
                              .recorded_while_off = !engine->is_timing,
                              .length = ROLL(24)};
    script_generate(script, &engine->random, &next_site);
    engine->way->record(engine->way, script, 0);
    return script;
}

struct plan {
    uint32_t announce_percent;
    uint32_t next_site;
    uint32_t span_queue;
    uint32_t carried; /* scopes that are open on that queue */
    uint32_t wave_start;
};

static struct run *add_run(struct engine *engine, struct pending_frame *frame, const struct plan *plan,
                           uint32_t queue) {
    const uint32_t index = frame->model.run_count++, family = mock_queues[queue] % MOCK_FAMILY_COUNT;
    const uint32_t slot = REUSABLE_COUNT + (uint32_t)(frame - engine->pending) * MAX_RUNS + index;
    struct run *run = &frame->model.runs[index];
    frame->scripts[index] = (struct script){
        .options.queue = queue, .family = family, .slot = slot, .length = ROLL(1000) ? ROLL(30) : ROLL(12000)};
    *run = (struct run){.script = &frame->scripts[index], .is_discarded = CHANCE(6), .slot = slot};
    run->is_announced = !run->is_discarded && CHANCE(plan->announce_percent);
    return run;
}

static void generate(struct engine *engine, struct plan *plan, struct run *run) {
    const struct script *script = run->script;
    if (engine->trees && (script->carries || script->ends_carried || script->begins_with_scope)) {
        run->is_discarded = false;
        run->is_announced = true;
    }
    script_generate(run->script, &engine->random, &plan->next_site);
}

static void plan_run(struct engine *engine, struct pending_frame *frame, struct plan *plan) {
    const uint32_t queue = CHANCE(55) ? 0 : ROLL(QUEUE_COUNT), kind = ROLL(100);
    struct run *run = add_run(engine, frame, plan, queue);
    struct script *script = run->script, *reusable = NULL;
    if (kind < 12 && queue == 0 && (reusable = take_reusable(engine, frame, ROLL(GUEST)))) {
        *run = (struct run){.script = reusable, .is_announced = true, .slot = run->slot};
        return;
    }
    if (kind < 16) {
        script->options.flags = GPULAP_COMMANDS_UNTIMED;
    } else if (kind < 19) {
        script->options.usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    } else if (kind < 34 && plan->wave_start && !engine->trees) {
        const struct script *parent = frame->model.runs[ROLL(plan->wave_start)].script;
        script->options.parent = parent->offered;
        run->parent_site = parent->offered_site;
    } else if (kind < 42 && queue == 0) {
        script->ends_suspended = true;
        generate(engine, plan, run);
        const bool is_discarded = run->is_discarded, is_announced = run->is_announced;
        run = add_run(engine, frame, plan, queue);
        run->is_discarded = is_discarded;
        run->is_announced = is_announced;
        run->script->options.flags = GPULAP_COMMANDS_RESUMING;
    } else if (kind < 54 && queue == 0) {
        script->guest = take_reusable(engine, frame, GUEST);
    } else if (kind < 75 && queue == plan->span_queue) {
        script->ends_carried = ROLL(plan->carried + 1);
        script->carries = plan->carried < 3 ? ROLL(3) : 0;
        plan->carried += script->carries - script->ends_carried;
    }
    generate(engine, plan, run);
}

/* ---- Recording and submitting ---- */

struct job {
    struct test_thread thread;
    struct way *way;
    struct script *script;
    gpulap_frame_id frame;
};

static void do_job(void *argument) {
    const struct job *job = argument;
    job->way->record(job->way, job->script, job->frame);
}

/* Records in any order, while older frames retire. */
static void record_wave(struct engine *engine, struct pending_frame *frame, uint32_t first) {
    struct job jobs[MAX_RUNS];
    uint32_t count = 0;
    for (uint32_t i = first; i < frame->model.run_count; i++) {
        if (frame->model.runs[i].script->is_reusable)
            continue;
        const uint32_t place = ROLL(count + 1);
        jobs[count] = (struct job){.way = engine->way, .script = frame->model.runs[i].script, .frame = frame->id};
        const struct job displaced = jobs[place];
        jobs[place] = jobs[count];
        jobs[count++] = displaced;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!engine->uses_threads)
            do_job(&jobs[i]);
        else if (!test_thread_start(&jobs[i].thread, do_job, &jobs[i]))
            abort();
    }
    retire_finished(engine, 30);
    if (!engine->trees)
        change_settings(engine);
    for (uint32_t i = 0; engine->uses_threads && i < count; i++)
        test_thread_join(&jobs[i].thread);
}

static bool can_share_batch(const struct run *run, const struct run *next) {
    return !next->is_discarded && run->is_announced && next->is_announced &&
           run->script->options.queue == next->script->options.queue &&
           !((run->script->options.flags ^ next->script->options.flags) & GPULAP_COMMANDS_UNTIMED);
}

/* Unless gpulap is told of every submit, only work between two runs shows which was first. */
static void submit_wave(struct engine *engine, struct pending_frame *frame, uint32_t first) {
    struct run *const end = frame->model.runs + frame->model.run_count;
    for (struct run *run = frame->model.runs + first; run < end; run++) {
        const bool resumes = run->script->options.flags & GPULAP_COMMANDS_RESUMING;
        run->lead_ticks = !resumes && (!engine->trees || CHANCE(30)) ? 2 + ROLL(500) : 0;
        run->joins_next = run->script->ends_suspended || (run + 1 < end && can_share_batch(run, run + 1) && CHANCE(60));
    }
    engine->way->submit(engine->way, &frame->model, first, frame->id);
}

/* The ring must take a frame while it has room, and must not once it is full of frames that none has overtaken. */
static void begin_frame(struct engine *engine, struct pending_frame *frame) {
    uint32_t held = 0, counted = 0;
    FOR_EACH_PENDING(other) {
        held += other->is_timed && !other->is_skipped;
        counted += other->is_timed && !other->is_skipped && other->id > engine->newest_retired;
    }
    const gpulap_counters before = gpulap_get_counters(engine->f->profiler);
    frame->id = engine->way->begin_frame(engine->way);
    frame->is_skipped =
        !engine->is_automatic && gpulap_get_counters(engine->f->profiler).frames_skipped != before.frames_skipped;
    frame->is_timed = engine->is_timing;
    frame->is_ended = false;
    frame->blind_stamps = engine->blind_stamps;
    frame->model.run_count = 0;
    /* The automatic way leaves a batch alone if it cannot add its own buffers. */
    frame->model.leniency = engine->is_automatic && engine->leniency == LOSES_RESULTS ? LOSES_SCOPES : engine->leniency;
    frame->model.is_automatic = engine->is_automatic;
    frame->model.queues = engine->queues;
    const bool may_skip = held >= engine->ring_depth || engine->leniency == LOSES_SCOPES;
    if (!engine->is_automatic && (frame->id != before.frames_begun + 1 ||
                                  (frame->is_skipped ? !may_skip : frame->is_timed && counted >= engine->ring_depth)))
        report(engine, frame->id, "the ring decided wrongly");
    engine->coverage->frames++;
    engine->coverage->frames_skipped += frame->is_skipped;
}

static void play_frame(struct engine *engine, struct pending_frame *frame) {
    static const uint32_t announce_percents[] = {0, 50, 100, 100};
    struct plan plan = {.announce_percent = engine->trees ? 100 : announce_percents[ROLL(4)],
                        .next_site = 1 + REUSABLE_COUNT * SITES_PER_REUSABLE,
                        .span_queue = CHANCE(70) ? 0 : ROLL(QUEUE_COUNT - 1)};
    plan_failures(engine);
    begin_frame(engine, frame);
    for (uint32_t wave = 0; wave < 3; wave++) {
        plan.wave_start = frame->model.run_count;
        for (uint32_t runs = wave < 2 ? ROLL(4) : 0; runs; runs--)
            plan_run(engine, frame, &plan);
        if (wave == 2 && (plan.carried || engine->trees || CHANCE(85))) {
            struct run *last = add_run(engine, frame, &plan, plan.carried ? plan.span_queue : 0);
            last->script->ends_carried = plan.carried;
            last->script->ends_with_resolve = true;
            last->script->begins_with_scope = engine->trees;
            generate(engine, &plan, last);
        }
        record_wave(engine, frame, plan.wave_start);
        submit_wave(engine, frame, plan.wave_start);
        if (CHANCE(15))
            mock_run_next(engine->f->mock, mock_queues[ROLL(QUEUE_COUNT)]);
    }
    model_predict(&frame->model, engine->f);
    if (engine->trees)
        change_settings(engine);
    engine->way->end_frame(engine->way, frame->id);
    frame->is_ended = true;
    frame->end_ns = gpulap_now_ns();
}

static struct pending_frame *find_free_frame(struct engine *engine) {
    for (uint32_t i = 0; i < MAX_PENDING; i++)
        if (!engine->pending[i].id)
            return &engine->pending[i];
    return NULL;
}

static void drain(struct engine *engine) {
    mock_run(engine->f->mock);
    retire_finished(engine, 100);
}

static void play_frames(struct engine *engine) {
    uint32_t stalled_frames = 0;
    for (uint32_t left = CHANCE(5) ? MAX_FRAMES : 10 + ROLL(100); left && !engine->failed; left--) {
        if (!find_free_frame(engine))
            drain(engine);
        play_frame(engine, find_free_frame(engine));
        mock_sleep(1 + ROLL(3000000));
        stalled_frames = stalled_frames ? stalled_frames - 1 : CHANCE(2) ? ROLL(MAX_PENDING) : 0;
        if (stalled_frames)
            continue;
        if (CHANCE(60))
            mock_run(engine->f->mock);
        else
            mock_run_queue(engine->f->mock, mock_queues[ROLL(QUEUE_COUNT)]);
        retire_finished(engine, 70);
        if (CHANCE(1)) {
            drain(engine);
            mock_sleep((int64_t)ROLL(200) * 1000000000);
        }
    }
}

static bool run_engine(uint64_t seed, struct coverage *coverage, struct explicit_trees *trees, bool is_automatic) {
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        abort();
    struct fixture *f = engine->f = fixture_open();
    engine->random = seed * 0x9e3779b97f4a7c15u;
    engine->coverage = coverage;
    engine->is_timing = true;
    engine->trees = trees;
    engine->is_automatic = is_automatic;
    f->desc.ring_depth = !trees && CHANCE(50) ? 4 : 0;
    engine->ring_depth = f->desc.ring_depth ? f->desc.ring_depth : GPULAP_MAX_RING_DEPTH;
    choose_device(engine);
    engine->way = is_automatic ? open_automatic_way(f, seed) : open_explicit_way(f);
    memset(engine->queues, NO_QUEUE, sizeof engine->queues);
    for (uint8_t queue = 0; !is_automatic && queue < QUEUE_COUNT; queue++)
        engine->queues[queue] = queue;

    play_frames(engine);
    engine->is_lost = CHANCE(10);
    if (engine->is_lost)
        mock_lose_device(f->mock);
    engine->way->close(engine->way);
    engine->way = NULL;
    FOR_EACH_PENDING(frame) {
        check_delivery(engine, frame);
        forget(engine, frame);
    }
    /* Without the memory to note a fence or a timeline's value, the automatic way learns of a frame from a later one.
     */
    if (f->frames.count && !(is_automatic && engine->leniency == LOSES_SCOPES))
        report(engine, f->frames.items[0]->id, "delivered late, or twice");

    for (uint32_t i = 0; i < MAX_PENDING; i++)
        array_free(&engine->pending[i].model.scopes);
    for (uint32_t i = 0; i < REUSABLE_COUNT; i++)
        script_free(&engine->reusables[i]);
    expect_diagnostics(engine);
    const bool well = fixture_close(f) && !engine->failed;
    free(engine);
    return well;
}

bool engine_run(uint64_t seed, struct coverage *coverage) {
    return run_engine(seed, coverage, NULL, false);
}

bool engine_run_both_ways(uint64_t seed, struct coverage *explicit_way, struct coverage *automatic_way) {
    struct explicit_trees *trees = calloc(1, sizeof *trees);
    if (!trees)
        abort();
    const bool well = run_engine(seed, explicit_way, trees, false) && run_engine(seed, automatic_way, trees, true);
    for (uint32_t i = 0; i <= MAX_FRAMES; i++)
        array_free(&trees->scopes[i]);
    free(trees);
    return well;
}
