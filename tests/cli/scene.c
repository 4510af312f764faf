/* Writes the capture of a made-up game whose times are known. */
#include "scene.h"

#include "model/profiler.h"
#include "model/tree.h"

#include <gpulap/cpu.h>
#include <gpulap/hang.h>
#include <gpulap/sinks.h>

#include <stdlib.h>
#include <string.h>

#define MS 1000000
#define START_NS INT64_C(5000000000)
#define STALL_NS 100000000
#define NAME_BYTES (GPULAP_MAX_NAME_BYTES + 1)

static const struct pass {
    const char *name;
    uint16_t depth;
    int64_t own_ns;
} passes[] = {
    {"frame", 0, 0},        {"shadows", 1, 0},        {"cascade", 2, 500000},  {"cascade", 2, 500000},
    {"cascade", 2, 500000}, {"cascade", 2, 500000},   {"geometry", 1, 500000}, {"terrain", 2, 1000000},
    {"meshes", 2, 1500000}, {"lighting", 1, 2500000}, {"post", 1, 0},          {"bloom", 2, 600000},
    {"tonemap", 2, 300000},
};

struct writer {
    struct scene scene;
    gpulap_sink sink;
    gpulap_frame frame;
    gpulap_scope *scopes;
    char *draw_names;
    uint32_t open[3]; /* by depth */
    int64_t now_ns;
    uint64_t random;
    double wander;
};

static double next_jitter(struct writer *writer) {
    writer->random = writer->random * 6364136223846793005u + 1442695040888963407u;
    return (double)(writer->random >> 40) / (1 << 23) - 1;
}

/* Appends a scope, and stretches those around it to its end. */
static gpulap_scope *add_scope(struct writer *writer, const char *name, uint16_t depth, int64_t own_ns) {
    const struct scene *scene = &writer->scene;
    const bool is_slowed = scene->slowed && (!*scene->slowed || strcmp(scene->slowed, name) == 0) &&
                           (!scene->slowed_frame || scene->slowed_frame == writer->frame.id) &&
                           writer->frame.id >= scene->slowed_from;
    const double noise = 1 + scene->noise * (writer->wander + next_jitter(writer));
    gpulap_scope *scope = &writer->scopes[writer->open[depth] = writer->frame.scope_count++];
    *scope = (gpulap_scope){.name = name,
                            .site = &gpulap_no_site,
                            .begin_ns = writer->now_ns,
                            .parent = depth ? writer->open[depth - 1] : GPULAP_NO_SCOPE,
                            .depth = depth};
    writer->now_ns += (int64_t)((double)own_ns * noise * (is_slowed ? scene->factor : 1) + 0.5);
    for (uint16_t level = 0; level <= depth; level++)
        writer->scopes[writer->open[level]].duration_ns = writer->now_ns - writer->scopes[writer->open[level]].begin_ns;
    return scope;
}

static void leave_untimed(gpulap_scope *scope, gpulap_status status) {
    scope->status = (uint8_t)status;
    scope->begin_ns = scope->duration_ns = GPULAP_UNKNOWN;
}

static void add_scopes(struct writer *writer) {
    const struct scene *scene = &writer->scene;
    gpulap_frame *frame = &writer->frame;
    for (size_t i = 0; i < GPULAP_COUNT_OF(passes); i++)
        add_scope(writer, passes[i].name, passes[i].depth, passes[i].own_ns);
    if (frame->id % 10 == 0)
        add_scope(writer, "probes", 1, MS);
    if (scene->extra_name && !scene->draws) {
        static const gpulap_site draw = {"", "draw", "", 0, 0};
        static const gpulap_detail detail = {.has_value = true, .value = 1080};
        gpulap_scope *extra = add_scope(writer, scene->extra_name, 1, MS / 10);
        extra->site = scene->stalled_frame ? &draw : extra->site;
        extra->detail = scene->stalled_frame ? &detail : NULL;
    }
    for (uint32_t draw = 0; draw < scene->draws; draw++) {
        char *name = writer->draw_names + (size_t)draw * NAME_BYTES;
        if (!*name || scene->draws_renamed)
            (void)snprintf(name, NAME_BYTES, "%s %u.%u", scene->extra_name ? scene->extra_name : "draw", draw,
                           (unsigned)frame->id);
        add_scope(writer, name, 1, 1000);
    }
    frame->duration_ns = writer->now_ns - frame->begin_ns;
    for (uint32_t i = !scene->all_take_turns; scene->timed_every && i < frame->scope_count; i++)
        if ((frame->id + i) % scene->timed_every)
            leave_untimed(&writer->scopes[i], GPULAP_STATUS_SAT_OUT);
        else
            writer->scopes[i].chance = (uint16_t)(GPULAP_CHANCE_SCALE / scene->timed_every);

    writer->now_ns = frame->begin_ns + 2 * MS;
    add_scope(writer, "particles", 0, MS)->queue = 1;
    if (scene->troubled)
        leave_untimed(add_scope(writer, "readback", 0, 0), GPULAP_STATUS_NOT_EXECUTED);
}

static void send_event(struct writer *writer, gpulap_event_kind kind, gpulap_event event) {
    event.kind = (uint8_t)kind;
    event.time_ns += writer->frame.cpu_begin_ns;
    event.name = event.name ? event.name : "";
    event.site = event.site ? event.site : &gpulap_no_site;
    event.thread_id = 7;
    writer->sink.events(writer->sink.user, &event, 1);
}

static void send_memory(struct writer *writer, const char *name, gpulap_memory_event memory) {
    send_event(writer, GPULAP_EVENT_MEMORY, (gpulap_event){.name = name, .as.memory = &memory});
}

static void send_memory_total(struct writer *writer, const char *name, double mebibytes) {
    static const gpulap_site site = {"", "memory", "", 0, 0};
    send_event(
        writer, GPULAP_EVENT_COUNTER,
        (gpulap_event){.name = name, .site = &site, .as.number = mebibytes * (1 << 20), .unit = GPULAP_UNIT_BYTES});
}

/* Just before the frame begins. */
static void send_stall(struct writer *writer) {
    static const gpulap_site creation = {"", GPULAP_CATEGORY_PIPELINE, "", 0, 0},
                             count = {"", GPULAP_PIPELINE_CREATIONS, "", 0, 0},
                             time = {"", GPULAP_PIPELINE_CREATION_TIME, "", 0, 0};
    const char *name = writer->scene.extra_name;
    send_event(writer, GPULAP_EVENT_BEGIN, (gpulap_event){.time_ns = -STALL_NS, .name = name, .site = &creation});
    send_event(writer, GPULAP_EVENT_END, (gpulap_event){.name = name, .site = &creation, .as.value = STALL_NS});
    send_event(writer, GPULAP_EVENT_PIPELINE, (gpulap_event){.name = name, .site = &count, .as.value = 1});
    send_event(writer, GPULAP_EVENT_PIPELINE, (gpulap_event){.name = name, .site = &time, .as.value = STALL_NS});
    send_memory(
        writer, name,
        (gpulap_memory_event){.action = GPULAP_MEMORY_BIND, .allocation = 1, .object = 3, .size_bytes = 8 << 20});
    send_memory_total(writer, "Memory budget: heap 0", 1000);
    send_memory_total(writer, "Memory budget used: heap 0", 300);
}

static void send_events(struct writer *writer) {
    static const gpulap_site game = {"update", "game", "", 0, 0}, wait = {"wait", "wait", "", 0, 0};
    const gpulap_frame_id id = writer->frame.id;
    gpulap_memory_event upload = {.allocation = 2, .size_bytes = 64 << 20};
    if (id == writer->scene.stalled_frame)
        send_stall(writer);
    if (id == 1) {
        send_memory(writer, "", (gpulap_memory_event){.allocation = 1, .size_bytes = 256 << 20});
        send_memory(writer, "terrain heap", (gpulap_memory_event){.action = GPULAP_MEMORY_NAME, .allocation = 1});
    } else if (id == 10) {
        send_memory(writer, "", upload);
        send_memory(
            writer, "upload",
            (gpulap_memory_event){.action = GPULAP_MEMORY_BIND, .allocation = 2, .object = 9, .size_bytes = 4096});
    } else if (id == 20) {
        upload.action = GPULAP_MEMORY_FREE;
        send_memory(writer, "", upload);
    }
    if (id == 1 || id == 10 || id == 20)
        send_memory_total(writer, "device", id == 10 ? 320 : 256);
    const gpulap_site over_budget = {"", gpulap_result_name(GPULAP_ERROR_OVER_BUDGET), "", 0, 0};
    if (id == 5 && writer->scene.is_over_budget)
        send_event(writer, GPULAP_EVENT_DIAGNOSTIC, (gpulap_event){.name = "too many", .site = &over_budget});
    if (id == 5 && writer->scene.troubled)
        send_event(writer, GPULAP_EVENT_FRAMES_LOST, (gpulap_event){.name = "the ring was full", .as.value = 3});

    send_event(writer, GPULAP_EVENT_BEGIN, (gpulap_event){.name = "update", .site = &game});
    send_event(writer, GPULAP_EVENT_BEGIN, (gpulap_event){.time_ns = MS, .name = "wait", .site = &wait, .depth = 1});
    send_event(writer, GPULAP_EVENT_END,
               (gpulap_event){.time_ns = 2 * MS, .name = "wait", .site = &wait, .as.value = MS, .depth = 1});
    send_event(writer, GPULAP_EVENT_END,
               (gpulap_event){.time_ns = 3 * MS, .name = "update", .site = &game, .as.value = 3 * MS});
    send_event(writer, GPULAP_EVENT_FRAME_MARK,
               (gpulap_event){.time_ns = 4 * MS,
                              .name = id <= writer->scene.submits ? "submit" : "frame",
                              .as.value = (int64_t)id});
}

static void write_frames(struct writer *writer) {
    struct host host;
    gpulap_host_init(&host, NULL);
    struct activity activity = {.queues = {{.name = "graphics"}, {.name = "compute"}}};
    for (gpulap_frame_id id = 1; id <= writer->scene.frames; id++) {
        const int64_t begin_ns = START_NS + (int64_t)(id - 1) * SCENE_PERIOD_NS +
                                 (writer->scene.stalled_frame && id >= writer->scene.stalled_frame ? STALL_NS : 0);
        writer->wander = 0.9 * writer->wander + 0.4 * next_jitter(writer);
        writer->now_ns = begin_ns + 4 * MS;
        writer->frame = (gpulap_frame){.id = id,
                                       .process_id = 7,
                                       .scopes = writer->scopes,
                                       .queues = activity.queues,
                                       .queue_count = 2,
                                       .begin_ns = writer->now_ns,
                                       .cpu_begin_ns = begin_ns,
                                       .cpu_end_ns = begin_ns + 4 * MS,
                                       .calibrated = true,
                                       .stamp_count = 20,
                                       .added_ns = writer->scene.least_added_ns ? writer->scene.least_added_ns : 42500,
                                       .added_basis = writer->scene.least_added_ns ? GPULAP_COST_ADJACENT_STAMPS
                                                                                   : GPULAP_COST_COMPARED_FRAMES};
        add_scopes(writer);
        gpulap_tree_summarise(&host, writer->scopes, writer->frame.scope_count, &activity, 2);
        send_events(writer);
        if (!writer->scene.lost_every || id % writer->scene.lost_every)
            writer->sink.frame(writer->sink.user, &writer->frame);
    }
    gpulap_activity_free(&host, &activity);
}

/* A report of a hang that is withdrawn, and then the loss. */
static void write_loss(const struct writer *writer) {
    static const gpulap_site site = {.name = "", .category = "", .file = "post.c", .line = 12};
    const struct {
        gpulap_hang_line kind;
        uint16_t depth;
        const char *text;
    } lines[] = {
        {GPULAP_HANG_STUCK, 0, "Stuck."},        {GPULAP_HANG_SUSPECT, 0, "shadows"},
        {GPULAP_HANG_RECOVERED, 0, "Moved on."}, {GPULAP_HANG_DEVICE_LOST, 0, "The device was lost."},
        {GPULAP_HANG_QUEUE, 0, "Queue"},         {GPULAP_HANG_FINISHED, 0, "lighting"},
        {GPULAP_HANG_AROUND_SUSPECT, 0, "post"}, {GPULAP_HANG_SUSPECT, 1, writer->scene.extra_name},
        {GPULAP_HANG_SUSPECT, 1, "bloom"},       {GPULAP_HANG_SUSPECT, 1, "bloom"},
        {GPULAP_HANG_NOT_REACHED, 0, "ui"},
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(lines); i++)
        writer->sink.events(writer->sink.user,
                            &(gpulap_event){.time_ns = START_NS + (int64_t)writer->scene.frames * SCENE_PERIOD_NS,
                                            .name = lines[i].text,
                                            .site = &site,
                                            .as.value = lines[i].kind,
                                            .depth = lines[i].depth,
                                            .kind = GPULAP_EVENT_HANG},
                            1);
}

bool write_scene(const char *path, struct scene scene) {
    struct writer writer = {.scene = scene, .random = scene.seed};
    if (gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &writer.sink) != GPULAP_OK)
        return false;
    writer.sink.start(writer.sink.user, &(gpulap_timeline_info){.process_id = 7,
                                                                .process_name = "game",
                                                                .device_name = scene.device ? scene.device : "Test GPU",
                                                                .driver_version = scene.driver_version,
                                                                .start_ns = START_NS});
    writer.scopes = calloc(GPULAP_COUNT_OF(passes) + 4 + scene.draws, sizeof *writer.scopes);
    writer.draw_names = calloc(scene.draws + 1, NAME_BYTES);
    if (!writer.scopes || !writer.draw_names)
        abort();
    write_frames(&writer);
    if (scene.loses_device)
        write_loss(&writer);
    free(writer.draw_names);
    free(writer.scopes);
    return writer.sink.close(writer.sink.user) == GPULAP_OK;
}
