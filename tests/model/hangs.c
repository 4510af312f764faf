/* Plays a few frames, stops the GPU among the last of them, and holds the report against the command that stopped. */
#include "model/hangs.h"

#include "model/way.h"

#include <gpulap/budget.h>
#include <gpulap/hang.h>

#include <stdlib.h>

#define MAX_HANG_FRAMES 6
#define GUEST (REUSABLE_COUNT - 1) /* the reusable recording that is a secondary */
#define TIMEOUT_NS 1000000

/* What is true of one command of work, in its latest run. */
struct work_truth {
    uint32_t site; /* of the innermost scope around it, or 0 */
    const struct script *script, *primary;
};

struct hang_engine {
    struct fixture *f;
    struct way *way;
    uint64_t random;
    bool is_automatic, is_timing, is_hunting, has_markers;
    bool has_barriers; /* of its own, at each begin and end of a scope */
    bool is_tidy;      /* each place allows a barrier and a breadcrumb, and gpulap is told of each submit */
    bool is_filtered;
    uint32_t next_site;

    struct script scripts[MAX_HANG_FRAMES][MAX_RUNS], reusables[REUSABLE_COUNT];
    struct model frames[MAX_HANG_FRAMES];
    bool is_in_flight[REUSABLE_COUNT];
    ARRAY(struct work_truth) works; /* by tag, from 1 */
    uint64_t work_in_flight;
    uint32_t parents[SITE_COUNT];
    ARRAY(uint32_t) open; /* sites, while scripts are walked */

    int64_t kind; /* of the last report, or -1 */
    ARRAY(uint32_t) suspects;
};

#define ROLL(limit) roll(&engine->random, limit)
#define CHANCE(percent) chance(&engine->random, percent)

/* A site's line is its number. */
static void keep_suspects(void *user, const gpulap_event *events, size_t count) {
    struct hang_engine *engine = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_HANG && event->as.value <= GPULAP_HANG_RECOVERED) {
            engine->kind = event->as.value;
            engine->suspects.count = 0;
        } else if (event->kind == GPULAP_EVENT_HANG && event->as.value == GPULAP_HANG_SUSPECT) {
            *array_push(&engine->suspects) = event->site->line;
        }
    }
}

static void open_engine(struct hang_engine *engine, uint64_t seed) {
    struct mock_config *config = &engine->f->config;
    engine->is_automatic = CHANCE(50);
    engine->is_hunting = CHANCE(25);
    engine->has_barriers = !engine->is_hunting && CHANCE(25);
    engine->is_tidy = engine->has_barriers || (engine->is_hunting && CHANCE(70));
    engine->has_markers = CHANCE(70);
    config->lavapipe = config->host_read_waits = !engine->has_barriers && engine->is_automatic && CHANCE(15);
    config->features = ROLL(16) | (engine->has_barriers || CHANCE(70) ? GPULAP_FEATURE_HOST_QUERY_RESET : 0) |
                       (engine->has_markers ? GPULAP_FEATURE_BUFFER_MARKERS : 0) |
                       (engine->has_markers && CHANCE(30) ? GPULAP_FEATURE_COHERENT_MEMORY : 0) |
                       (CHANCE(50) ? GPULAP_FEATURE_DEVICE_FAULT : 0);
    if (!(config->features & GPULAP_FEATURE_HOST_QUERY_RESET))
        config->api_version = VK_API_VERSION_1_0;
    config->stamp_cost_ticks = 20;
    config->keeps_memory = CHANCE(90);
    config->reads_when_lost = CHANCE(40);
    engine->way = engine->is_automatic ? open_automatic_way(engine->f, seed) : open_explicit_way(engine->f);

    gpulap_profiler *profiler = engine->f->profiler;
    gpulap_add_sink(profiler, &(gpulap_sink){.user = engine, .events = keep_suspects}, NULL);
    gpulap_watch_for_hangs(profiler,
                           &(gpulap_hang_options){TIMEOUT_NS, .no_thread = true, .is_hunting = engine->is_hunting});
    engine->is_timing = engine->has_barriers || !(engine->has_markers || engine->is_hunting) || CHANCE(75);
    engine->is_filtered = !engine->has_barriers && CHANCE(30);
    gpulap_set_timing(profiler, engine->is_timing);
    if (engine->is_filtered && CHANCE(50))
        gpulap_set_depth_filter(profiler, 1 + ROLL(2));
    else if (engine->is_filtered)
        gpulap_set_gpu_budget(profiler, 1);
}

/* ---- Frames ---- */

static void tag_work(struct hang_engine *engine, struct script *script) {
    for (size_t i = 0; i < script->steps.count; i++) {
        struct step *step = &script->steps.items[i];
        if (step->kind == STEP_WORK || step->kind == STEP_DRAW) {
            *array_push(&engine->works) = (struct work_truth){0};
            step->tag = (uint32_t)engine->works.count;
        } else if (step->secondary && step->secondary != script->guest) {
            tag_work(engine, step->secondary);
        }
    }
}

static void generate(struct hang_engine *engine, struct script *script) {
    script->has_no_passes = engine->is_tidy;
    /* In the automatic way a buffer without work has no place for a marker, and may hold work that gpulap cannot see.
     */
    script->begins_with_scope |= engine->is_tidy && !script->options.flags;
    script->has_barriers = engine->has_barriers;
    script_generate(script, &engine->random, &engine->next_site);
    tag_work(engine, script);
}

static void find_truth(struct hang_engine *engine, const struct script *script, const struct script *primary) {
    for (size_t i = 0; i < script->steps.count; i++) {
        const struct step *step = &script->steps.items[i];
        engine->open.count -= step->kind == STEP_NEXT || step->kind == STEP_END || step->kind == STEP_END_CARRIED;
        const uint32_t site = engine->open.count ? engine->open.items[engine->open.count - 1] : 0;
        if (step->kind == STEP_BEGIN || step->kind == STEP_NEXT) {
            engine->parents[step->number] = site;
            *array_push(&engine->open) = step->number;
        } else if (step->tag) {
            engine->works.items[step->tag - 1] = (struct work_truth){site, script, primary};
            engine->work_in_flight += engine->is_automatic ? 1 : 2;
        } else if (step->secondary) {
            find_truth(engine, step->secondary, primary);
        }
    }
}

static struct script *take_reusable(struct hang_engine *engine, uint32_t index) {
    struct script *script = &engine->reusables[index];
    if (engine->is_in_flight[index])
        return NULL;
    engine->is_in_flight[index] = true;
    if (!script->is_reusable) {
        *script = (struct script){.options.flags = index == GUEST ? GPULAP_COMMANDS_SECONDARY : 0,
                                  .slot = index,
                                  .is_reusable = true,
                                  .length = ROLL(24)};
        generate(engine, script);
        engine->way->record(engine->way, script, 0);
    }
    return script;
}

/* Scopes are carried on queue 0 alone, by runs that are sure to be submitted. */
static void add_run(struct hang_engine *engine, uint32_t frame, gpulap_frame_id id, uint32_t *carried, bool is_last) {
    struct model *model = &engine->frames[frame];
    const uint32_t index = model->run_count++, slot = REUSABLE_COUNT + frame * MAX_RUNS + index, kind = ROLL(100);
    const uint32_t queue = is_last || CHANCE(60) ? 0 : ROLL(engine->has_barriers ? QUEUE_COUNT - 1 : QUEUE_COUNT);
    struct script *script = &engine->scripts[frame][index];
    struct script *reusable = kind < 25 && !queue && !is_last ? take_reusable(engine, ROLL(GUEST)) : NULL;
    *script = (struct script){
        .options.queue = queue, .family = mock_queues[queue] % MOCK_FAMILY_COUNT, .slot = slot, .length = ROLL(30)};
    struct run *run = &model->runs[index];
    *run = (struct run){.script = reusable ? reusable : script, .slot = slot, .lead_ticks = CHANCE(20)};
    if (is_last) {
        script->ends_carried = *carried;
        script->ends_with_resolve = script->begins_with_scope = true;
    } else if (kind < 40 && !queue && !reusable) {
        script->guest = take_reusable(engine, GUEST);
    } else if (kind < 60 && !queue && !reusable) {
        script->ends_carried = ROLL(*carried + 1);
        script->carries = *carried < 3 ? ROLL(3) : 0;
    } else if (kind > 95 && !engine->is_tidy) {
        script->options.flags = kind % 2 ? GPULAP_COMMANDS_UNTIMED : 0;
        script->options.usage = kind % 2 ? 0 : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    }
    *carried += script->carries - script->ends_carried;
    const bool may_be_discarded = !reusable && !is_last && !script->carries && !script->ends_carried;
    run->is_discarded = may_be_discarded && !engine->is_tidy && CHANCE(8);
    run->is_announced = !run->is_discarded && (reusable || engine->is_tidy || frame % 2);
    if (!reusable) {
        generate(engine, script);
        engine->way->record(engine->way, script, id);
    }
    const size_t carried_count = engine->open.count;
    uint32_t carried_sites[8];
    for (size_t i = 0; queue && i < carried_count; i++)
        carried_sites[i] = engine->open.items[--engine->open.count];
    if (!run->is_discarded)
        find_truth(engine, run->script, run->script);
    for (size_t i = carried_count; queue && i-- > 0;)
        *array_push(&engine->open) = carried_sites[i];
}

static gpulap_frame_id submit_frame(struct hang_engine *engine, uint32_t frame) {
    const gpulap_frame_id id = engine->way->begin_frame(engine->way);
    uint32_t carried = 0;
    for (uint32_t left = 1 + ROLL(5); left; left--)
        add_run(engine, frame, id, &carried, left == 1);
    engine->way->submit(engine->way, &engine->frames[frame], 0, id);
    engine->way->end_frame(engine->way, id);
    return id;
}

static void watch_for_a_while(struct hang_engine *engine) {
    for (int i = 0; i < 8; i++) {
        mock_sleep(TIMEOUT_NS);
        gpulap_check_for_hang(engine->f->profiler);
    }
}

/* ---- The verdict ---- */

static bool is_within(const struct hang_engine *engine, uint32_t site, uint32_t outer) {
    while (site && site != outer)
        site = engine->parents[site];
    return site != 0;
}

/* The automatic way only counts the scopes of a secondary for SIMULTANEOUS_USE. */
static const char *check_suspects(struct hang_engine *engine, struct work_truth truth, bool is_fault,
                                  struct hang_coverage *coverage) {
    const bool is_dropped = engine->is_automatic && truth.script != truth.primary &&
                            truth.script->options.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (!truth.site || is_dropped)
        return NULL;
    bool is_named = false, is_one_path = true;
    for (size_t i = 0; i < engine->suspects.count; i++) {
        is_named |= engine->suspects.items[i] == truth.site;
        is_one_path &= is_within(engine, truth.site, engine->suspects.items[i]);
    }
    if (!is_named)
        return "the true scope is no suspect";
    const struct mock_config *config = &engine->f->config;
    const bool is_alone = engine->suspects.count == 1, is_readable = !is_fault || config->keeps_memory;
    const bool must_be_alone = engine->is_tidy && (engine->is_hunting ? is_readable : !is_fault);
    coverage->in_scope++;
    coverage->alone += is_alone;
    coverage->with_barriers += must_be_alone;
    coverage->in_secondary += truth.script != truth.primary;
    coverage->in_resubmitted += truth.script->is_reusable;
    coverage->on_other_queue += truth.primary->options.queue != 0;
    if (must_be_alone && !is_alone)
        return "there are barriers between scopes, and other suspects";
    /* A fault can come from any work before the next marker, and so from the rest of the scopes around it. */
    if (engine->has_barriers && engine->has_markers && !engine->is_automatic && is_readable &&
        config->reads_when_lost && !is_one_path)
        return "there are barriers between scopes, and a suspect that is not around the true one";
    return NULL;
}

static bool must_see_hang(const struct hang_engine *engine, struct work_truth truth) {
    if (!truth.site)
        return false;
    const bool has_stamps = engine->is_timing && !engine->is_filtered && !truth.primary->options.flags &&
                            truth.primary->family != MOCK_NO_TIMESTAMPS &&
                            engine->f->config.features & GPULAP_FEATURE_HOST_QUERY_RESET;
    return engine->is_tidy || (engine->is_automatic && has_stamps && truth.primary->family != MOCK_TRANSFER);
}

static const char *stop_and_check(struct hang_engine *engine, struct hang_coverage *coverage) {
    const struct mock_stop stop = {.skipped = ROLL((uint32_t)engine->work_in_flight + 1),
                                   .lookahead = CHANCE(50) ? ROLL(100) : 0,
                                   .overlap = ROLL(6),
                                   .is_fault = CHANCE(50)};
    mock_stop_gpu(engine->f->mock, stop);
    mock_run(engine->f->mock);
    uint32_t tag;
    const bool has_stopped = mock_has_stopped(engine->f->mock, &tag);
    watch_for_a_while(engine);
    if (!has_stopped)
        return engine->kind < 0 ? NULL : "a report, though all has finished";
    const struct work_truth truth = tag ? engine->works.items[tag - 1] : (struct work_truth){0};
    coverage->stops++;
    coverage->faults += stop.is_fault;
    if (!stop.is_fault) {
        const bool is_reported = engine->kind == GPULAP_HANG_STUCK;
        coverage->hangs_reported += is_reported;
        coverage->hangs_unseen += !is_reported;
        const char *fault = is_reported                    ? check_suspects(engine, truth, false, coverage)
                            : must_see_hang(engine, truth) ? "the hang is not reported"
                                                           : NULL;
        if (fault)
            return fault;
        mock_lose_device(engine->f->mock); /* as the system does in the end */
    }
    gpulap_report_device_lost(engine->f->profiler);
    if (engine->kind != GPULAP_HANG_DEVICE_LOST)
        return "the loss is not reported";
    return check_suspects(engine, truth, true, stop.is_fault ? coverage : &(struct hang_coverage){0});
}

bool hang_engine_run(uint64_t seed, struct hang_coverage *coverage) {
    struct hang_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        abort();
    *engine = (struct hang_engine){.f = fixture_open(), .random = hash_number(seed), .next_site = 1, .kind = -1};
    open_engine(engine, seed);
    const uint32_t finished_frames = ROLL(4), frame_count = finished_frames + 1 + ROLL(MAX_HANG_FRAMES - 3);
    for (uint32_t frame = 0; frame < frame_count; frame++) {
        const gpulap_frame_id id = submit_frame(engine, frame);
        if (frame >= finished_frames)
            continue;
        mock_run(engine->f->mock);
        engine->way->retire(engine->way, &engine->frames[frame], id);
        engine->work_in_flight = 0;
        for (uint32_t i = 0; i < REUSABLE_COUNT; i++)
            engine->is_in_flight[i] = false;
    }
    const char *fault = stop_and_check(engine, coverage);
    if (fault) {
        uint32_t tag = 0;
        mock_has_stopped(engine->f->mock, &tag);
        print_error("%s: site %u, %u suspects (%s, features %#x, timing %d, hunting %d, barriers %d)\n", fault,
                    tag ? engine->works.items[tag - 1].site : 0, (unsigned)engine->suspects.count,
                    engine->is_automatic ? "automatic" : "explicit", engine->f->config.features, engine->is_timing,
                    engine->is_hunting, engine->has_barriers);
        if (tag)
            script_print(engine->works.items[tag - 1].primary);
    }

    mock_resume(engine->f->mock);
    engine->way->close(engine->way);
    for (uint32_t i = 0; i < MAX_HANG_FRAMES * MAX_RUNS; i++)
        script_free(&engine->scripts[i / MAX_RUNS][i % MAX_RUNS]);
    for (uint32_t i = 0; i < REUSABLE_COUNT; i++)
        script_free(&engine->reusables[i]);
    static const gpulap_result expected[] = {GPULAP_ERROR_HANG,          GPULAP_ERROR_DEVICE_LOST,
                                             GPULAP_ERROR_NO_TIMESTAMPS, GPULAP_ERROR_SIMULTANEOUS_USE,
                                             GPULAP_ERROR_UNSUPPORTED,   GPULAP_ERROR_QUERY_NOT_ALLOWED,
                                             GPULAP_ERROR_NEEDS_RESET,   GPULAP_ERROR_OVER_BUDGET};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        engine->f->log[expected[i]].expected = true;
    const bool well = fixture_close(engine->f) && !fault;
    array_free(&engine->works);
    array_free(&engine->open);
    array_free(&engine->suspects);
    free(engine);
    return well;
}
