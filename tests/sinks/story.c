/* A made-up timeline. Nothing draws twice from the generator in one expression, whose order C leaves open. */
#include "sinks/story.h"

#include "model/tree.h"

#include <inttypes.h>
#include <stdio.h>

#define START_NS INT64_C(987654321012345)
#define MAX_SCOPES 48
#define MAX_DEPTH 6
#define QUEUES 2
#define MAX_SEMAPHORES 4

const gpulap_timeline_info story_info = {4242, "the \"game\"", "Imaginary GPU", 0x10de, 7, 580, 0x403000, START_NS, 55};

static const char *const names[] = {
    "shadows",
    "lighting",
    "post",
    "quote \" and \\ and ,;",
    "tab\tline\nbell\a",
    "=1+1",
    "",
    "bad \xff UTF",
    "\xe6\x97\xa5\xe6\x9c\xac \xf0\x9f\x8e\xae",
};
static const gpulap_site sites[] = {
    {"", "", "", 0, 0}, {"", "draw", "src/render.c", 120, 0}, {"", "wait", "C:\\src\\a.c", 70000, GPULAP_SITE_PINNED}};

uint64_t story_random(uint64_t *seed, uint64_t limit) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (*seed >> 24) % limit;
}

static int64_t draw(struct story *story, int64_t limit) {
    return (int64_t)story_random(&story->seed, (uint64_t)limit);
}

static bool one_in(struct story *story, int64_t count) {
    return draw(story, count) == 0;
}

static uint32_t draw_thread(struct story *story) {
    return story_info.process_id + (uint32_t)draw(story, STORY_THREADS);
}

/* ---- Frames ---- */

struct draft {
    gpulap_scope scopes[MAX_SCOPES];
    gpulap_detail details[MAX_SCOPES];
    char made_names[MAX_SCOPES][32];
    uint32_t count;
};

static void decorate(struct story *story, struct draft *draft, uint32_t index) {
    gpulap_scope *scope = &draft->scopes[index];
    scope->site = &sites[draw(story, GPULAP_COUNT_OF(sites))];
    scope->name = names[draw(story, GPULAP_COUNT_OF(names))];
    scope->thread_id = one_in(story, 8) ? draw_thread(story) : story_info.process_id;
    if (one_in(story, 6)) {
        (void)snprintf(draft->made_names[index], sizeof draft->made_names[index], "light %" PRId64, draw(story, 500));
        scope->name = draft->made_names[index];
    }
    if (one_in(story, 6)) {
        gpulap_detail *detail = &draft->details[index];
        *detail = (gpulap_detail){0};
        if ((detail->has_value = one_in(story, 2)))
            detail->value = draw(story, 2000) - 1000;
        if ((detail->has_counts = one_in(story, 2))) {
            detail->counts_status = one_in(story, 3) ? GPULAP_STATUS_NESTED : GPULAP_STATUS_TIMED;
            detail->counts = (gpulap_pipeline_counts){draw(story, 1 << 30), 3, GPULAP_UNKNOWN, 0};
        }
        scope->detail = detail;
    }
}

/* Most children nest. Some are empty, overlap a sibling, outlast the parent, run on the other queue or have no time. */
static void add_children(struct story *story, struct draft *draft, uint32_t parent, uint16_t depth, uint8_t queue,
                         gpulap_interval span) {
    for (int64_t left = draw(story, 4) + !depth; left && depth < MAX_DEPTH && draft->count < MAX_SCOPES; left--) {
        const uint32_t index = draft->count++;
        const int64_t room_ns = GPULAP_MAX(span.end_ns - span.begin_ns, 0);
        const int64_t gap_ns = one_in(story, 2) ? 0 : draw(story, room_ns / 8 + 1);
        const int64_t begin_ns = span.begin_ns + gap_ns - (one_in(story, 12) ? 700 : 0);
        const int64_t duration_ns = one_in(story, 10)   ? 0
                                    : one_in(story, 10) ? room_ns
                                                        : draw(story, room_ns * 3 / 4 + 1);
        gpulap_scope *scope = &draft->scopes[index];
        *scope = (gpulap_scope){.begin_ns = begin_ns, .duration_ns = duration_ns, .parent = parent, .depth = depth};
        scope->queue = depth && one_in(story, 12) ? !queue : queue;
        if (one_in(story, 10)) {
            scope->status = (uint8_t)(1 + draw(story, GPULAP_STATUS_FILTERED));
            scope->begin_ns = scope->duration_ns = GPULAP_UNKNOWN;
        }
        decorate(story, draft, index);
        if (scope->status == GPULAP_STATUS_TIMED && !scope->site->flags && story->frame % 2)
            scope->chance = (uint16_t)(index % 7 ? story->frame * 9000 : UINT16_MAX);
        add_children(story, draft, index, depth + 1, scope->queue, (gpulap_interval){begin_ns, begin_ns + duration_ns});
        span.begin_ns = begin_ns + duration_ns;
    }
}

/* Each frame's submissions have its number, and may wait for one of an earlier or a later frame. They draw from a
 * generator of their own. */
static void add_work(uint64_t frame, gpulap_submission *submission, uint8_t queue, gpulap_semaphore_use *uses) {
    uint64_t seed = frame * 7919 + queue;
    if (!story_random(&seed, 8))
        return;
    submission->number = (uint32_t)frame;
    submission->queue = queue;
    submission->begin_ns = submission->time_ns + (int64_t)story_random(&seed, 3000000);
    submission->end_ns = submission->begin_ns + (int64_t)story_random(&seed, 3000000);
    if (!story_random(&seed, 6))
        *(story_random(&seed, 2) ? &submission->begin_ns : &submission->end_ns) = GPULAP_UNKNOWN;
    submission->semaphores = uses;
    submission->semaphore_count = (uint16_t)story_random(&seed, MAX_SEMAPHORES + 1);
    for (gpulap_semaphore_use *use = uses; use != uses + submission->semaphore_count; use++) {
        *use = (gpulap_semaphore_use){names[story_random(&seed, GPULAP_COUNT_OF(names))], .signal_ns = GPULAP_UNKNOWN};
        use->value = (uint64_t[]){0, frame, UINT64_MAX}[story_random(&seed, 3)];
        use->is_signal = !story_random(&seed, 4);
        use->signaller = use->is_signal ? 0 : (uint8_t)story_random(&seed, GPULAP_SIGNALLER_DISPLAY + 1);
        if (use->signaller == GPULAP_SIGNALLER_HOST)
            use->signal_ns = submission->time_ns + (int64_t)story_random(&seed, 2000000) - 1000000;
        if (use->signaller == GPULAP_SIGNALLER_QUEUE) {
            use->signaller_queue = (uint8_t)story_random(&seed, QUEUES);
            use->signaller_number = (uint32_t)(frame + story_random(&seed, 3) - 1);
        }
    }
}

static void emit_frame(struct story *story, const gpulap_sink *sink, int64_t now_ns) {
    struct draft draft;
    draft.count = 0;
    const int64_t begin_ns = now_ns + STORY_FRAME_NS / 2 - (one_in(story, 10) ? 2 * STORY_FRAME_NS : 0);
    for (uint8_t queue = 0; queue < QUEUES; queue++)
        add_children(story, &draft, GPULAP_NO_SCOPE, 0, queue, (gpulap_interval){begin_ns, begin_ns + STORY_FRAME_NS});
    struct host host;
    gpulap_host_init(&host, NULL);
    struct activity activity = {.queues = {{.name = "graphics"}, {.name = "async compute"}}};
    gpulap_tree_summarise(&host, draft.scopes, draft.count, &activity, QUEUES);

    gpulap_submission submissions[] = {
        {now_ns + 4000000, draw_thread(story), .first_scope = draft.scopes[0].status ? GPULAP_NO_SCOPE : 0},
        {now_ns + 4000100, story_info.process_id, .first_scope = GPULAP_NO_SCOPE}};
    gpulap_semaphore_use uses[QUEUES][MAX_SEMAPHORES];
    for (uint8_t queue = 0; queue < QUEUES; queue++)
        add_work(story->frame, &submissions[queue], queue, uses[queue]);
    gpulap_frame frame = {
        .id = story->frame,
        .process_id = story_info.process_id,
        .scopes = draft.scopes,
        .scope_count = draft.count,
        .queues = activity.queues,
        .queue_count = QUEUES,
        .submissions = submissions,
        .begin_ns = begin_ns,
        .cpu_begin_ns = now_ns,
        .cpu_end_ns = now_ns + STORY_FRAME_NS / 2,
        .stamp_count = 2 * draft.count,
    };
    frame.submission_count = (uint32_t)draw(story, 3);
    frame.dropped_scopes = one_in(story, 10) ? 5 : 0;
    frame.duration_ns = draw(story, STORY_FRAME_NS * 3 / 2);
    frame.calibrated = !one_in(story, 4);
    frame.alignment_error_ns = draw(story, 5000);
    frame.added_basis = (uint8_t)draw(story, 3);
    frame.added_ns = frame.added_basis ? draw(story, 90000) : GPULAP_UNKNOWN;
    if (one_in(story, 20))
        frame.begin_ns = frame.duration_ns = GPULAP_UNKNOWN;
    sink->frame(sink->user, &frame);
    gpulap_activity_free(&host, &activity);
}

/* ---- Events ---- */

static void emit(const gpulap_sink *sink, gpulap_event event) {
    event.name = event.name ? event.name : "";
    event.site = event.site ? event.site : &sites[0];
    sink->events(sink->user, &event, 1);
}

static void emit_cpu_scope(struct story *story, const gpulap_sink *sink, uint32_t thread_id, uint16_t depth,
                           int64_t *now_ns) {
    gpulap_event event = {.time_ns = *now_ns, .thread_id = thread_id, .depth = depth, .kind = GPULAP_EVENT_BEGIN};
    event.name = names[draw(story, GPULAP_COUNT_OF(names))];
    event.site = &sites[draw(story, GPULAP_COUNT_OF(sites))];
    emit(sink, event);
    for (int64_t left = depth < 3 ? draw(story, 3) : 0; left; left--)
        emit_cpu_scope(story, sink, thread_id, depth + 1, now_ns);
    *now_ns += one_in(story, 4) ? 0 : draw(story, 200000);
    event.kind = GPULAP_EVENT_END;
    event.as.value = *now_ns - event.time_ns;
    event.time_ns = *now_ns;
    emit(sink, event);
}

static void emit_memory(const gpulap_sink *sink, int64_t now_ns, gpulap_memory_event memory, uint8_t action,
                        const char *name) {
    memory.action = action;
    if (action == GPULAP_MEMORY_BIND || action == GPULAP_MEMORY_UNBIND) {
        memory.object = ~memory.allocation;
        memory.object_type = 9 + (uint32_t)memory.heap; /* a buffer or an image */
        memory.offset_bytes = memory.size_bytes /= 2;
    }
    emit(sink, (gpulap_event){.time_ns = now_ns, .name = name, .as.memory = &memory, .kind = GPULAP_EVENT_MEMORY});
}

static void change_memory(struct story *story, const gpulap_sink *sink, int64_t now_ns) {
    const int64_t slot = draw(story, STORY_ALLOCATIONS);
    gpulap_memory_event *memory = &story->allocations[slot].memory;
    bool *is_live = &story->allocations[slot].is_live, *is_bound = &story->allocations[slot].is_bound;
    if (!*is_live) {
        *memory = (gpulap_memory_event){.allocation = 0x7f0000001000 + (uint64_t)slot * 64, .heap = (int32_t)slot % 2};
        memory->size_bytes = 256 * (1 + (uint64_t)draw(story, 1 << 16));
        memory->memory_type = (int32_t)draw(story, 3);
        memory->origin = one_in(story, 5) ? GPULAP_ORIGIN_HOST : GPULAP_ORIGIN_DEVICE;
        emit_memory(sink, now_ns, *memory, GPULAP_MEMORY_ALLOCATE, "");
        story->total_bytes += (int64_t)memory->size_bytes;
        *is_live = true;
    } else if (!*is_bound && memory->origin == GPULAP_ORIGIN_DEVICE && one_in(story, 2)) {
        emit_memory(sink, now_ns, *memory, GPULAP_MEMORY_BIND, "albedo");
        *is_bound = true;
    } else if (one_in(story, 3)) {
        gpulap_memory_event moved = *memory;
        moved.state = GPULAP_STATE_CACHED;
        emit_memory(sink, now_ns, *memory, GPULAP_MEMORY_NAME, "pool");
        emit_memory(sink, now_ns, moved, GPULAP_MEMORY_MOVE, "pool");
    } else {
        if (*is_bound)
            emit_memory(sink, now_ns, *memory, GPULAP_MEMORY_UNBIND, "albedo");
        emit_memory(sink, now_ns, *memory, GPULAP_MEMORY_FREE, "");
        story->total_bytes -= (int64_t)memory->size_bytes;
        *is_live = *is_bound = false;
    }
    emit(sink, (gpulap_event){now_ns, "total", .as.number = (double)story->total_bytes, .kind = GPULAP_EVENT_COUNTER,
                              .unit = GPULAP_UNIT_BYTES});
}

static void emit_events(struct story *story, const gpulap_sink *sink, int64_t now_ns) {
    const uint32_t main_thread = story_info.process_id;
    for (uint32_t i = 0; i < STORY_THREADS; i++) {
        if (story->frame == 1)
            emit(sink,
                 (gpulap_event){now_ns, names[i], .thread_id = main_thread + i, .kind = GPULAP_EVENT_THREAD_NAME});
        int64_t thread_ns = now_ns;
        emit_cpu_scope(story, sink, main_thread + i, 0, &thread_ns);
    }
    for (int i = 0; i < 3; i++)
        change_memory(story, sink, now_ns + i);
    emit(sink,
         (gpulap_event){now_ns, "load", .as.number = (double)draw(story, 800) / 8 - 20, .kind = GPULAP_EVENT_COUNTER});
    emit(sink, (gpulap_event){now_ns + 4500000, "spawn", .thread_id = main_thread, .kind = GPULAP_EVENT_INSTANT});
    emit(sink, (gpulap_event){now_ns + STORY_FRAME_NS / 2, .as.value = (int64_t)story->frame, .thread_id = main_thread,
                              .kind = GPULAP_EVENT_FRAME_MARK});
    if (one_in(story, 15))
        emit(sink, (gpulap_event){now_ns, "on purpose", .as.value = 2, .kind = GPULAP_EVENT_EVENTS_LOST});
}

void story_emit(struct story *story, const gpulap_sink *sink, unsigned frame_count) {
    while (frame_count--) {
        const int64_t now_ns = START_NS + (int64_t)++story->frame * STORY_FRAME_NS;
        emit_events(story, sink, now_ns);
        emit_frame(story, sink, now_ns);
    }
}
