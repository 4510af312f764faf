/* An engine that never settles: no name or handle comes twice, threads are short-lived, and settings keep changing. */
#include "soak/soak.h"

#include "support/thread.h"

#include <gpulap/budget.h>
#include <gpulap/commands.h>
#include <gpulap/cpu.h>
#include <gpulap/memory.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define LIVE_ALLOCATIONS 64
#define CROWD_SCOPES 2500 /* more than one query pool holds */

struct slot {
    gpulap_frame_id frame;
    VkCommandBuffer primary, secondary, discarded, reusable_primary, reusable_secondary;
};

struct engine {
    gpulap_profiler *profiler;
    gpulap_ledger *ledger;
    struct slot slots[FRAMES_IN_FLIGHT], *slot;
    uint64_t frame_count;
    _Atomic uint64_t allocation_count;
    unsigned seed;
};

static uint32_t random_below(struct engine *engine, uint32_t limit) {
    return (uint32_t)rand_r(&engine->seed) % limit;
}

/* Valid until this thread's next call. */
static const char *numbered(const char *noun, uint64_t number) {
    static _Thread_local char name[64];
    (void)snprintf(name, sizeof name, "%s %" PRIu64, noun, number);
    return name;
}

/* ---- Memory ---- */

/* The ledger never passes a handle to Vulkan, so any number will do. */
static void stream_a_buffer(struct engine *engine) {
    const uint64_t handle = ++engine->allocation_count, size_bytes = 4096 * (1 + handle % 100);
    gpulap_track_allocation(engine->ledger, (VkDeviceMemory)handle, size_bytes, 0);
    gpulap_track_bind(engine->ledger, VK_OBJECT_TYPE_BUFFER, handle, (VkDeviceMemory)handle, 0, size_bytes);
    gpulap_track_name(engine->ledger, VK_OBJECT_TYPE_BUFFER, handle, numbered("mesh", handle));
    if (handle > LIVE_ALLOCATIONS) {
        const uint64_t oldest = handle - LIVE_ALLOCATIONS;
        gpulap_track_unbind(engine->ledger, VK_OBJECT_TYPE_BUFFER, oldest);
        gpulap_track_free(engine->ledger, (VkDeviceMemory)oldest);
    }
}

/* A thread's whole life, alongside a scene. */
static void run_loader(void *argument) {
    struct engine *engine = argument;
    gpulap_name_thread(engine->profiler, numbered("loader", engine->allocation_count));
    for (int i = 0; i < 16; i++) {
        GPULAP_CPU_BEGIN_NAMED(engine->profiler, numbered("load", engine->allocation_count));
        stream_a_buffer(engine);
        GPULAP_CPU_END(engine->profiler);
    }
    GPULAP_INSTANT(engine->profiler, "loaded");
}

/* ---- Recording ---- */

static void record_named_work(gpulap_recorder *rec, VkCommandBuffer commands, const char *name) {
    GPULAP_BEGIN_NAMED(rec, name);
    device_work(commands);
    GPULAP_END(rec);
    gpulap_end_commands(rec);
    device_end(commands);
}

static void record_once(struct engine *engine, VkCommandBuffer commands, uint32_t flags, const char *noun) {
    const gpulap_commands_options options = {.flags = flags, .usage = ONE_TIME};
    device_begin(commands, ONE_TIME);
    record_named_work(gpulap_begin_commands(engine->profiler, engine->slot->frame, commands, &options), commands,
                      numbered(noun, engine->frame_count));
}

static void record_reusable(struct engine *engine, VkCommandBuffer commands, uint32_t flags) {
    if (random_below(engine, 2)) /* else the new recording replaces the old */
        gpulap_release_commands(engine->profiler, commands);
    device_begin(commands, 0);
    record_named_work(gpulap_begin_reusable(engine->profiler, commands, &(gpulap_commands_options){.flags = flags}),
                      commands, numbered("baked", engine->frame_count));
}

static void record_secondary(void *argument) {
    struct engine *engine = argument;
    GPULAP_CPU_BEGIN_IN(engine->profiler, "record", "jobs");
    record_once(engine, engine->slot->secondary, GPULAP_COMMANDS_SECONDARY, "emitter");
    GPULAP_CPU_END(engine->profiler);
}

static void record_primary(struct engine *engine, uint32_t object_count) {
    const struct slot *slot = engine->slot;
    device_begin(slot->primary, ONE_TIME);
    gpulap_recorder *rec = gpulap_begin_commands(engine->profiler, slot->frame, slot->primary, NULL);
    GPULAP_BEGIN_IN(rec, "scene", "", GPULAP_SITE_PINNED);

    GPULAP_BEGIN_IN(rec, "shadows", "lighting", 0);
    gpulap_count_pipeline(rec);
    device_work(slot->primary);

    GPULAP_NEXT(rec, "objects");
    gpulap_set_value(rec, object_count);
    for (uint32_t i = 0; i < object_count; i++) {
        GPULAP_BEGIN_NAMED(rec, numbered("object", engine->frame_count * CROWD_SCOPES + i));
        GPULAP_END(rec);
    }

    GPULAP_NEXT(rec, "particles");
    const VkCommandBuffer secondaries[] = {slot->secondary, slot->reusable_secondary};
    gpulap_execute_commands(engine->profiler, rec, 2, secondaries);
    device_execute(slot->primary, 2, secondaries);
    GPULAP_END(rec);

    GPULAP_END(rec);
    if (random_below(engine, 16)) /* else it is read on the host */
        gpulap_resolve(rec);
    gpulap_end_commands(rec);
    device_end(slot->primary);
}

/* ---- Frames ---- */

static void retire_slot(struct engine *engine, uint32_t index) {
    if (engine->slots[index].frame)
        device_wait(index);
    gpulap_retire_frame(engine->profiler, engine->slots[index].frame);
}

static void play_frame(struct engine *engine) {
    const uint64_t number = engine->frame_count++;
    const uint32_t index = (uint32_t)(number % FRAMES_IN_FLIGHT);
    struct slot *slot = engine->slot = &engine->slots[index];
    GPULAP_CPU_BEGIN(engine->profiler, "frame");
    retire_slot(engine, index);
    slot->frame = gpulap_begin_frame(engine->profiler);

    if (number % SCENE_FRAMES < FRAMES_IN_FLIGHT) {
        record_reusable(engine, slot->reusable_primary, 0);
        record_reusable(engine, slot->reusable_secondary, GPULAP_COMMANDS_SECONDARY);
    }
    if (number % SCENE_FRAMES == SCENE_FRAMES / 2) {
        struct test_thread recorder;
        MUST(test_thread_start(&recorder, record_secondary, engine));
        test_thread_join(&recorder);
    } else {
        record_secondary(engine);
    }
    if (random_below(engine, 8) == 0)
        record_once(engine, slot->discarded, 0, "discarded");
    record_primary(engine, number % (ROUND_SCENES * SCENE_FRAMES) == SCENE_FRAMES / 4 ? CROWD_SCOPES : 1);

    const VkCommandBuffer primaries[] = {slot->reusable_primary, slot->primary};
    gpulap_submit(engine->profiler, slot->frame, 0, 2, primaries);
    device_submit(index, 2, primaries);
    GPULAP_COUNTER(engine->profiler, "slot", index, GPULAP_UNIT_NONE);
    GPULAP_CPU_END(engine->profiler);
    gpulap_end_frame(engine->profiler, slot->frame);
}

static bool departs_from_default(struct engine *engine, bool may, uint32_t one_in) {
    return may && random_below(engine, one_in) == 0;
}

/* A ring shallower than FRAMES_IN_FLIGHT skips frames. */
static void choose_settings(struct engine *engine, bool at_random) {
    gpulap_profiler *profiler = engine->profiler;
    gpulap_set_timing(profiler, !departs_from_default(engine, at_random, 8));
    gpulap_set_labels(profiler, !departs_from_default(engine, at_random, 2));
    MUST_SUCCEED(gpulap_set_ring_depth(profiler, at_random ? 1 + random_below(engine, 12) : 4));
    MUST_SUCCEED(gpulap_set_gpu_budget(profiler, departs_from_default(engine, at_random, 3) ? 1.5f : 0));
    gpulap_set_depth_filter(profiler, departs_from_default(engine, at_random, 4) ? 1 + random_below(engine, 2) : 0);
    MUST_SUCCEED(gpulap_set_category_timing(profiler, "lighting", !departs_from_default(engine, at_random, 4)));
    MUST_SUCCEED(gpulap_set_cpu_category(profiler, "jobs", !departs_from_default(engine, at_random, 4)));
    if (departs_from_default(engine, at_random, 4))
        gpulap_time_everything(profiler, 10);
}

void engine_play_scene(struct engine *engine, bool has_random_settings, uint32_t pause_us) {
    choose_settings(engine, has_random_settings);
    struct test_thread loader;
    MUST(test_thread_start(&loader, run_loader, engine));
    for (int i = 0; i < SCENE_FRAMES; i++) {
        play_frame(engine);
        if (pause_us)
            usleep(pause_us);
    }
    test_thread_join(&loader);
}

/* A sink remembers some tens of thousands of names before it forgets any. This spares a short run the wait. */
static void fill_name_tables(gpulap_profiler *profiler) {
    for (uint64_t i = 1; i <= 40 * CROWD_SCOPES; i++) {
        gpulap_instant(profiler, NULL, numbered("a long name to start with", i));
        if (i % CROWD_SCOPES == 0)
            MUST_SUCCEED(gpulap_flush(profiler));
    }
}

struct engine *engine_start(gpulap_profiler *profiler, const gpulap_desc *desc) {
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        abort();
    engine->profiler = profiler;
    MUST_SUCCEED(gpulap_create_ledger(&(gpulap_ledger_desc){.host = desc->host}, &engine->ledger));
    MUST_SUCCEED(
        gpulap_set_ledger_device(engine->ledger, desc->get_instance_proc_addr, desc->instance, desc->physical_device));
    MUST_SUCCEED(gpulap_attach_ledger(engine->ledger, profiler));
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        engine->slots[i] = (struct slot){
            .primary = device_allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
            .secondary = device_allocate(VK_COMMAND_BUFFER_LEVEL_SECONDARY),
            .discarded = device_allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
            .reusable_primary = device_allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
            .reusable_secondary = device_allocate(VK_COMMAND_BUFFER_LEVEL_SECONDARY),
        };
    fill_name_tables(profiler);
    return engine;
}

void engine_stop(struct engine *engine) {
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        retire_slot(engine, (uint32_t)((engine->frame_count + i) % FRAMES_IN_FLIGHT));
    MUST(gpulap_list_allocations(engine->ledger, NULL, 0) == LIVE_ALLOCATIONS);
    gpulap_destroy_ledger(engine->ledger);
    free(engine);
}
