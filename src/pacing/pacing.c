/* Takes each frame through three steps: it ends on the CPU, it gets its bound once its GPU work is in, and it is
 * compared with its neighbours once they have theirs. */
#include "pacing/pacing.h"

#include "base/recent.h"
#include "base/sort.h"
#include "os/thread.h"
#include "pacing/bound.h"
#include "pacing/hitch.h"
#include "pacing/pacing_totals.h"

#include <gpulap/cpu.h>

#include <math.h>

#define DEFAULT_PACING_WINDOW 1000
#define MAX_AWAITED_FRAMES 512   /* that have ended and lack their GPU work; past it the oldest goes without */
#define MAX_OVERTAKING_FRAMES 64 /* a frame is taken to be lost once one this much later has arrived */
#define FRAMES_IN_FLIGHT 2       /* the work of a missing frame may have run during this many more */

#define HITCH_RATIO 1.5
#define STUTTER_RATIO 2.5
#define LEAST_HITCH_NS 2000000

/* GPU scopes are kept for a frame that is this much slower than recent ones, and for a few to compare it with. */
#define SLOW_GPU_RATIO 1.15
#define LEAST_SLOW_GPU_NS 500000
#define COMPARED_GPU_FRAMES 3
#define KEPT_GPU_FRAME_PERIOD 29

struct gpulap_pacing {
    struct host host;
    _Atomic uint32_t references; /* its owner, and each profiler that it is attached to */
    gpulap_pacing_options options;
    cpu_tree_reader *read_cpu_tree;
    paced_frame_filter *filter;
    const void *filter_user;

    struct mutex mutex; /* guards the rest */
    struct cpu_timeline cpu;
    struct gpu_timeline gpu;
    struct gpu_stretch stretch;
    struct display_history display_history;

    struct {
        gpulap_frame_id id; /* 0 until there is one */
        int64_t time_ns;
        bool is_submit;
    } last_end;
    bool has_marks;

    GPULAP_ARRAY(struct paced_frame *) frames; /* in the order of ending */
    size_t counted, bounded;                   /* how many of them are through the third step, and the second */
    struct paced_frame *spare;
    gpulap_frame_id newest_arrival;
    uint32_t frames_to_distrust; /* since one was missing */
    uint32_t gpu_trees_to_keep;
    struct recent gpu_times;
    struct map gpu_indices;

    /* With a window, each starts again after twice its length, half a turn apart. Otherwise the first has all. */
    struct pacing_totals totals[2];
    uint64_t frames_counted;
};

gpulap_result gpulap_create_pacing(const gpulap_pacing_options *options, gpulap_pacing **out) {
    gpulap_pacing_options given = options ? *options : (gpulap_pacing_options){0};
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &given.host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the pacing is null");
    *out = NULL;
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&host, gpulap_pacing_options, &given);
    if (result != GPULAP_OK)
        return result;
    given.window_frames = given.window_frames ? given.window_frames : DEFAULT_PACING_WINDOW;
    given.last_frame = given.last_frame ? given.last_frame : UINT64_MAX;
    if (given.first_frame > given.last_frame)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "first_frame comes after last_frame");
    gpulap_pacing *pacing = *out = gpulap_allocate_zeroed(&host, sizeof *pacing);
    if (!pacing)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    pacing->host.callbacks = host.callbacks;
    pacing->cpu.host = pacing->gpu.host = &pacing->host;
    pacing->options = given;
    atomic_init(&pacing->references, 1);
    gpulap_mutex_init(&pacing->mutex);
    return GPULAP_OK;
}

void gpulap_read_cpu_trees(gpulap_pacing *pacing, cpu_tree_reader *reader) {
    pacing->read_cpu_tree = reader;
}

struct pacing_past gpulap_pacing_past(const gpulap_pacing *pacing) {
    struct pacing_past past = {.has_waits = pacing->cpu.has_waits, .is_tracked = pacing->gpu.is_tracked};
    for (uint32_t queue = 0; queue < pacing->gpu.queue_count; queue++)
        past.used_queues |= (uint32_t)(pacing->gpu.queues[queue].name != NULL) << queue;
    return past;
}

void gpulap_resume_pacing(gpulap_pacing *pacing, struct pacing_past past) {
    pacing->cpu.has_waits = past.has_waits;
    pacing->gpu.is_tracked = past.is_tracked;
    pacing->gpu.earlier_queues = past.used_queues;
}

void gpulap_filter_paced_frames(gpulap_pacing *pacing, paced_frame_filter *filter, const void *user) {
    pacing->filter = filter;
    pacing->filter_user = user;
}

static void free_paced_frame(struct host *host, struct paced_frame *frame) {
    if (!frame)
        return;
    gpulap_cpu_frame_free(host, &frame->cpu);
    gpulap_time_tree_free(host, &frame->gpu_tree);
    gpulap_array_free(host, &frame->gaps);
    gpulap_free(host, frame);
}

void gpulap_destroy_pacing(gpulap_pacing *pacing) {
    if (!pacing || atomic_fetch_sub(&pacing->references, 1) > 1)
        return;
    struct host *host = &pacing->host;
    for (size_t i = 0; i < pacing->frames.count; i++)
        free_paced_frame(host, pacing->frames.items[i]);
    free_paced_frame(host, pacing->spare);
    gpulap_array_free(host, &pacing->frames);
    for (size_t i = 0; i < GPULAP_COUNT_OF(pacing->totals); i++)
        gpulap_pacing_totals_clear(host, &pacing->totals[i]);
    gpulap_map_free(host, &pacing->gpu_indices);
    gpulap_gpu_stretch_free(host, &pacing->stretch);
    gpulap_gpu_timeline_free(&pacing->gpu);
    gpulap_cpu_timeline_free(&pacing->cpu);
    gpulap_mutex_destroy(&pacing->mutex);
    gpulap_messages_free(host);
    gpulap_free(host, pacing);
}

/* ---- The third step ---- */

/* The lower median. Submits and whole frames are no measure for each other. */
static int64_t usual_frame_time(struct neighbours around) {
    double times_ns[2 * NEIGHBOUR_FRAMES + 1];
    size_t count = 0;
    for (size_t i = 0; i < around.count; i++) {
        const gpulap_frame_time *time = &around.frames[i]->time;
        times_ns[count] = (double)time->duration_ns;
        count += time->duration_ns >= 0 && time->is_submit == around.frames[around.middle]->time.is_submit;
    }
    return (int64_t)gpulap_select(times_ns, count, (count - 1) / 2);
}

static void count_frame(gpulap_pacing *pacing, struct neighbours around) {
    struct paced_frame *frame = around.frames[around.middle];
    gpulap_frame_time *time = &frame->time;
    if (time->duration_ns < 0 || time->id < pacing->options.first_frame || time->id > pacing->options.last_frame ||
        (pacing->filter && !pacing->filter(pacing->filter_user, time->id)))
        return;
    time->usual_ns = usual_frame_time(around);
    const double ratio = (double)time->duration_ns / (double)GPULAP_MAX(time->usual_ns, 1);
    time->is_hitch = ratio >= HITCH_RATIO && time->duration_ns - time->usual_ns >= LEAST_HITCH_NS;
    time->is_stutter = time->is_hitch && ratio >= STUTTER_RATIO;

    const uint32_t window = pacing->options.window_frames;
    if (window != GPULAP_ALL_FRAMES && pacing->frames_counted % window == 0)
        gpulap_pacing_totals_clear(&pacing->host, &pacing->totals[pacing->frames_counted / window % 2]);
    pacing->frames_counted++;
    for (size_t i = 0; i < (window == GPULAP_ALL_FRAMES ? 1 : 2); i++) {
        gpulap_hitch *hitch = gpulap_pacing_totals_add(&pacing->host, &pacing->totals[i], frame);
        if (hitch)
            gpulap_explain_hitch(&pacing->gpu, around, hitch);
    }
    if (pacing->options.on_frame)
        pacing->options.on_frame(pacing->options.user, time);
}

/* ---- The second step ---- */

static bool is_ready_for_bound(const gpulap_pacing *pacing, const struct paced_frame *frame) {
    const gpulap_frame_id id = frame->time.id;
    return frame->has_arrived || pacing->frames.count - pacing->bounded > MAX_AWAITED_FRAMES ||
           (pacing->newest_arrival > id && pacing->newest_arrival - id > MAX_OVERTAKING_FRAMES);
}

static void bound_frame(gpulap_pacing *pacing, struct paced_frame *frame) {
    if (frame->last_queue == GPULAP_MAX_QUEUES)
        pacing->frames_to_distrust = 1 + FRAMES_IN_FLIGHT;
    const bool has_gpu = !pacing->frames_to_distrust;
    pacing->frames_to_distrust -= !has_gpu;
    if (frame->time.duration_ns < 0)
        return;
    const gpulap_interval time = {frame->end_ns - frame->time.duration_ns, frame->end_ns};
    gpulap_take_gpu_stretch(&pacing->gpu, time, &pacing->stretch, &frame->gaps);
    frame->has_gaps = has_gpu;
    frame->gaps.count = has_gpu ? frame->gaps.count : 0;
    gpulap_find_bound(frame, has_gpu ? &pacing->stretch : NULL, pacing->cpu.has_waits, &pacing->display_history);
}

static void advance_frames(gpulap_pacing *pacing, bool is_last_time) {
    struct paced_frame **frames = pacing->frames.items;
    while (pacing->bounded < pacing->frames.count &&
           (is_last_time || is_ready_for_bound(pacing, frames[pacing->bounded])))
        bound_frame(pacing, frames[pacing->bounded++]);
    for (; pacing->counted + (is_last_time ? 0 : NEIGHBOUR_FRAMES) < pacing->bounded; pacing->counted++) {
        const size_t before = GPULAP_MIN(pacing->counted, NEIGHBOUR_FRAMES);
        const size_t after = GPULAP_MIN(pacing->bounded - pacing->counted - 1, NEIGHBOUR_FRAMES);
        count_frame(pacing, (struct neighbours){frames + pacing->counted - before, before + 1 + after, before});
    }
    if (pacing->counted <= NEIGHBOUR_FRAMES)
        return;
    const size_t done = pacing->counted - NEIGHBOUR_FRAMES;
    for (size_t i = 0; i < done; i++) {
        free_paced_frame(&pacing->host, pacing->spare);
        pacing->spare = frames[i];
    }
    pacing->frames.count -= done;
    pacing->bounded -= done;
    pacing->counted -= done;
    memmove(frames, frames + done, pacing->frames.count * sizeof(struct paced_frame *));
}

/* ---- The first step ---- */

/* The frame that has just ended on the CPU, with its CPU scopes and no more. Null if memory ran out. */
static struct paced_frame *cut_paced_frame(gpulap_pacing *pacing, gpulap_frame_id id, int64_t time_ns) {
    if (!pacing->spare && !(pacing->spare = gpulap_allocate_zeroed(&pacing->host, sizeof *pacing->spare)))
        return NULL;
    struct paced_frame *frame = pacing->spare;
    *frame = (struct paced_frame){
        .time = {id, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN,
                 .bound = GPULAP_BOUND_UNKNOWN},
        .end_ns = time_ns,
        .cpu = frame->cpu,
        .last_queue = GPULAP_MAX_QUEUES,
        .gpu_tree = frame->gpu_tree,
        .gpu_wait_path = GPULAP_NO_PATH,
        .display_wait_path = GPULAP_NO_PATH,
        .gaps = {frame->gaps.items, 0, frame->gaps.capacity},
    };
    gpulap_time_tree_clear(&frame->gpu_tree);
    gpulap_cpu_timeline_cut(&pacing->cpu, time_ns, &frame->cpu);
    if (pacing->read_cpu_tree)
        pacing->read_cpu_tree(pacing->options.user, id, &frame->cpu.tree);
    return frame;
}

static void end_paced_frame(gpulap_pacing *pacing, gpulap_frame_id id, int64_t time_ns, uint32_t thread_id,
                            bool is_submit) {
    struct paced_frame *frame = cut_paced_frame(pacing, id, time_ns);
    if (!frame || !gpulap_array_reserve(&pacing->host, &pacing->frames, pacing->frames.count + 1))
        return;
    pacing->spare = NULL;
    pacing->frames.items[pacing->frames.count++] = frame;
    frame->thread_id = thread_id;
    gpulap_note_frame_thread(&pacing->cpu, &frame->cpu, thread_id);
    frame->time.is_submit = is_submit;
    const bool follows =
        pacing->last_end.id && id - 1 <= pacing->last_end.id && is_submit == pacing->last_end.is_submit;
    if (follows && time_ns > pacing->last_end.time_ns)
        frame->time.duration_ns = time_ns - pacing->last_end.time_ns;
    pacing->last_end.id = GPULAP_MAX(pacing->last_end.id, id);
    pacing->last_end.time_ns = time_ns;
    pacing->last_end.is_submit = is_submit;
}

static bool should_keep_gpu_tree(gpulap_pacing *pacing, gpulap_frame_id id, int64_t duration_ns) {
    const double usual_ns = gpulap_recent_quantile(&pacing->gpu_times, 0.5);
    if ((double)duration_ns > fmax(SLOW_GPU_RATIO * usual_ns, usual_ns + LEAST_SLOW_GPU_NS))
        pacing->gpu_trees_to_keep = 1 + COMPARED_GPU_FRAMES;
    gpulap_recent_add(&pacing->gpu_times, (double)duration_ns);
    const bool is_wanted = pacing->gpu_trees_to_keep != 0;
    pacing->gpu_trees_to_keep -= is_wanted;
    return is_wanted || id % KEPT_GPU_FRAME_PERIOD == 0;
}

static void add_gpu_frame(gpulap_pacing *pacing, const gpulap_frame *given) {
    const uint32_t last_queue = gpulap_gpu_timeline_add(&pacing->gpu, given);
    if (given->is_side_work)
        return;
    /* A flight recorder's dump begins with frames whose marks it no longer had. */
    if (!pacing->has_marks)
        end_paced_frame(pacing, given->id, given->cpu_end_ns, 0, false);
    pacing->newest_arrival = GPULAP_MAX(pacing->newest_arrival, given->id);
    for (size_t i = pacing->bounded; i < pacing->frames.count; i++) {
        struct paced_frame *frame = pacing->frames.items[i];
        if (frame->time.id != given->id || frame->has_arrived)
            continue;
        frame->has_arrived = true;
        frame->last_queue = last_queue;
        if (given->duration_ns < 0)
            break;
        frame->gpu_time = (gpulap_interval){given->begin_ns, given->begin_ns + given->duration_ns};
        if (should_keep_gpu_tree(pacing, given->id, given->duration_ns))
            gpulap_keep_gpu_tree(&pacing->host, &frame->gpu_tree, &pacing->gpu_indices, given);
        break;
    }
}

/* ---- The sink ---- */

static void pacing_sink_frame(void *user, const gpulap_frame *frame) {
    gpulap_pacing *pacing = user;
    if (!pacing)
        return;
    gpulap_lock(&pacing->mutex);
    add_gpu_frame(pacing, frame);
    advance_frames(pacing, false);
    gpulap_unlock(&pacing->mutex);
}

/* An engine's own scopes have a file. */
static bool is_tracked_submit(const gpulap_event *event) {
    return !*event->site->file && strcmp(event->site->category, GPULAP_CATEGORY_SUBMIT) == 0;
}

static void pacing_sink_events(void *user, const gpulap_event *events, size_t count) {
    gpulap_pacing *pacing = user;
    if (!pacing)
        return;
    gpulap_lock(&pacing->mutex);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind != GPULAP_EVENT_FRAME_MARK) {
            if (!pacing->gpu.is_tracked && event->kind == GPULAP_EVENT_BEGIN)
                pacing->gpu.is_tracked = is_tracked_submit(event);
            gpulap_cpu_timeline_add(&pacing->cpu, event);
            continue;
        }
        pacing->has_marks = true;
        end_paced_frame(pacing, (gpulap_frame_id)event->as.value, event->time_ns, event->thread_id,
                        strcmp(event->name, "submit") == 0);
        advance_frames(pacing, false);
    }
    gpulap_unlock(&pacing->mutex);
}

static gpulap_result pacing_sink_close(void *user) {
    gpulap_destroy_pacing(user);
    return GPULAP_OK;
}

gpulap_sink gpulap_pacing_sink(gpulap_pacing *pacing) {
    return (gpulap_sink){.user = pacing, .frame = pacing_sink_frame, .events = pacing_sink_events};
}

gpulap_result gpulap_add_pacing_sink(gpulap_profiler *profiler, gpulap_pacing *pacing, gpulap_sink_id *id) {
    gpulap_sink sink = gpulap_pacing_sink(pacing);
    sink.close = pacing_sink_close;
    if (pacing)
        atomic_fetch_add(&pacing->references, 1);
    return gpulap_add_sink(profiler, &sink, id);
}

void gpulap_finish_pacing(gpulap_pacing *pacing) {
    if (!pacing)
        return;
    gpulap_lock(&pacing->mutex);
    advance_frames(pacing, true);
    if (pacing->read_cpu_tree)
        cut_paced_frame(pacing, pacing->last_end.id + 1, INT64_MIN);
    gpulap_unlock(&pacing->mutex);
}

const gpulap_pacing_summary *gpulap_summarise_pacing(gpulap_pacing *pacing) {
    if (!pacing)
        return NULL;
    gpulap_lock(&pacing->mutex);
    struct pacing_totals *totals = pacing->totals;
    totals += totals[1].frame_times.count > totals[0].frame_times.count;
    const gpulap_pacing_summary *summary = gpulap_summarise_pacing_totals(totals, &pacing->gpu, pacing->cpu.has_waits);
    gpulap_unlock(&pacing->mutex);
    return summary;
}
