/* Finds what caused a hitch. */
#include "pacing/hitch.h"

#include "base/sort.h"
#include "pacing/sentences.h"
#include "stats/totals.h"

#include <math.h>
#include <stdio.h>

#define LEAST_CAUSE_SHARE 0.1    /* of the hitch's excess */
#define SHORTEST_KEPT_SCOPE 4096 /* as a divisor of the frame's GPU time */
#define MAX_NEIGHBOURS (2 * NEIGHBOUR_FRAMES)
#define MAX_SUSPECTS 32

void gpulap_keep_gpu_tree(struct host *host, struct time_tree *tree, struct map *indices, const gpulap_frame *frame) {
    uint32_t open[GPULAP_MAX_DEPTH + 1] = {GPULAP_NO_PATH};
    gpulap_map_clear(indices);
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        const uint32_t parent = open[scope->depth];
        const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
        const bool is_kept = (!scope->depth || parent != GPULAP_NO_PATH) &&
                             (!is_timed || scope->duration_ns >= frame->duration_ns / SHORTEST_KEPT_SCOPE);
        const uint32_t path = open[scope->depth + 1] =
            is_kept ? gpulap_time_tree_add(host, tree, indices, parent, scope->queue, scope->name) : GPULAP_NO_PATH;
        if (path == GPULAP_NO_PATH)
            continue;
        tree->paths.items[path].time_ns += is_timed ? (double)scope->duration_ns : 0;
        tree->paths.items[path].is_partial |= !is_timed && scope->status != GPULAP_STATUS_NOT_EXECUTED;
    }
}

/* ---- What is usual ---- */

/* One thing's times in the frames around. */
struct usual_times {
    uint32_t count;
    double times_ns[MAX_NEIGHBOURS];
};

/* The lower median, since neighbours may be hitches too. NAN if there is none. */
static double usual_of(struct usual_times *usual) {
    return usual->count ? gpulap_select(usual->times_ns, usual->count, (usual->count - 1) / 2) : (double)NAN;
}

static double gpu_wait_of(const struct paced_frame *frame) {
    return frame->gpu_wait_ns;
}

static double display_wait_of(const struct paced_frame *frame) {
    return frame->display_wait_ns;
}

static double gpu_busy_of(const struct paced_frame *frame) {
    return (double)GPULAP_MAX(frame->time.gpu_ns, 0);
}

static double gpu_span_of(const struct paced_frame *frame) {
    return (double)(frame->gpu_time.end_ns - frame->gpu_time.begin_ns);
}

static double excess_of(struct neighbours around, const struct paced_frame *frame,
                        double (*time_of)(const struct paced_frame *frame)) {
    struct usual_times usual = {0};
    for (size_t i = 0; i < around.count; i++)
        if (around.frames[i] != frame)
            usual.times_ns[usual.count++] = time_of(around.frames[i]);
    return fmax(time_of(frame) - usual_of(&usual), 0);
}

/* The frame thread may be another in each frame. */
static uint64_t comparable_key(const struct paced_frame *frame, const struct timed_path *path, bool is_gpu) {
    return !is_gpu && path->place == frame->thread_id ? path->key : path->key ^ ((uint64_t)path->place + 1);
}

static const struct time_tree *tree_of(const struct paced_frame *frame, bool is_gpu) {
    return is_gpu ? &frame->gpu_tree : &frame->cpu.tree;
}

struct path_excess {
    struct usual_times usual;
    double usual_ns;
    double claimed_ns; /* by causes inside it */
};

static void add_neighbour_times(struct path_excess *paths, size_t count, const struct map *indices,
                                const struct paced_frame *neighbour, bool is_gpu) {
    const struct time_tree *tree = tree_of(neighbour, is_gpu);
    for (size_t i = 0; i < count; i++)
        paths[i].usual.times_ns[paths[i].usual.count++] = 0;
    for (size_t i = 0; i < tree->paths.count; i++) {
        const struct timed_path *path = &tree->paths.items[i];
        const struct map_entry *entry = gpulap_map_find(indices, comparable_key(neighbour, path, is_gpu));
        if (entry) {
            struct usual_times *usual = &paths[entry->number].usual;
            usual->times_ns[usual->count - 1] = path->is_partial ? (double)NAN : path->time_ns;
        }
    }
    for (size_t i = 0; i < count; i++)
        paths[i].usual.count -= isnan(paths[i].usual.times_ns[paths[i].usual.count - 1]) != 0;
}

/* One for each path of the frame's tree, for gpulap_free. Null if it has none, or memory ran out. */
static struct path_excess *find_usual_paths(struct host *host, struct neighbours around,
                                            const struct paced_frame *frame, bool is_gpu) {
    const struct time_tree *tree = tree_of(frame, is_gpu);
    struct path_excess *paths =
        tree->paths.count ? gpulap_allocate_zeroed(host, tree->paths.count * sizeof *paths) : NULL;
    struct map indices = {0};
    for (size_t i = 0; paths && i < tree->paths.count; i++) {
        struct map_entry *entry =
            gpulap_map_insert(host, &indices, comparable_key(frame, &tree->paths.items[i], is_gpu));
        if (entry)
            entry->number = i;
    }
    /* Slow frames keep their GPU scopes and few others do, so the slow ones could outvote them. */
    const double excess_ns = is_gpu ? excess_of(around, frame, gpu_span_of) : 0;
    const double usual_span_ns = gpu_span_of(frame) - excess_ns;
    for (size_t i = 0; paths && i < around.count; i++) {
        const struct paced_frame *other = around.frames[i];
        if (other != frame &&
            (!is_gpu || (other->gpu_tree.paths.count && gpu_span_of(other) <= usual_span_ns + excess_ns / 2)))
            add_neighbour_times(paths, tree->paths.count, &indices, other, is_gpu);
    }
    gpulap_map_free(host, &indices);
    /* A path that no neighbour timed usually takes no longer than its parent. */
    for (size_t i = 0; paths && i < tree->paths.count; i++) {
        const uint32_t parent = tree->paths.items[i].parent;
        const double usual_ns = usual_of(&paths[i].usual);
        paths[i].usual_ns = !isnan(usual_ns)           ? usual_ns
                            : parent == GPULAP_NO_PATH ? usual_span_ns
                                                       : paths[parent].usual_ns;
    }
    return paths;
}

/* ---- Suspects ---- */

/* Threads and queues work side by side, so suspects can add up to more than the excess. Each rank gets what those
 * before it have left. */
enum suspect_rank {
    RANK_HELD_THE_FRAME_UP,
    RANK_GPU_UNAWAITED, /* the GPU was slower, and the frame thread may have waited where that is not recorded */
    RANK_WORK_OR_WAIT,  /* a CPU scope that may be such a place */
    RANK_OTHER_THREAD,
    RANK_WAIT,
    RANK_COUNT
};

struct suspect {
    double excess_ns;
    const struct paced_frame *frame;
    uint32_t path;
    uint32_t other_calls; /* of its kind, which it stands for too */
    uint8_t kind;
    uint8_t rank;
};

struct inquiry {
    struct host *host;
    struct neighbours around;
    const struct paced_frame *frame;
    double least_ns;
    struct suspect suspects[MAX_SUSPECTS];
    size_t count;
};

static int compare_suspects(const void *left, const void *right) {
    return GPULAP_COMPARE(((const struct suspect *)right)->excess_ns, ((const struct suspect *)left)->excess_ns);
}

static void add_suspect(struct inquiry *inquiry, struct suspect suspect) {
    if (!(suspect.excess_ns >= inquiry->least_ns))
        return;
    if (inquiry->count == MAX_SUSPECTS)
        gpulap_sort(inquiry->suspects, inquiry->count--, sizeof suspect, compare_suspects);
    inquiry->suspects[inquiry->count++] = suspect;
}

static struct suspect suspect_cpu_path(const struct paced_frame *frame, uint32_t index, double excess_ns) {
    const struct timed_path *path = &frame->cpu.tree.paths.items[index];
    const gpulap_cause_kind kind = path->role == ROLE_PIPELINE     ? GPULAP_CAUSE_PIPELINE
                                   : path->role == ROLE_ALLOCATION ? GPULAP_CAUSE_ALLOCATION
                                   : path->role == ROLE_WORK       ? GPULAP_CAUSE_CPU_SCOPE
                                                                   : GPULAP_CAUSE_WAIT;
    const bool may_be_wait = kind == GPULAP_CAUSE_CPU_SCOPE && frame->time.cpu_ns == GPULAP_UNKNOWN;
    const enum suspect_rank rank = kind == GPULAP_CAUSE_WAIT         ? RANK_WAIT
                                   : path->place != frame->thread_id ? RANK_OTHER_THREAD
                                   : may_be_wait                     ? RANK_WORK_OR_WAIT
                                                                     : RANK_HELD_THE_FRAME_UP;
    /* Another thread's wait is as long as the frame, whatever made that so. */
    const bool is_idle = kind == GPULAP_CAUSE_WAIT && path->place != frame->thread_id;
    return (struct suspect){is_idle ? 0 : excess_ns, frame, index, 0, (uint8_t)kind, (uint8_t)rank};
}

/* Pipelines and allocations come in bursts of many short ones, each with a name of its own. */
struct suspect_group {
    struct suspect all; /* named after the longest */
    double longest_ns;
};

static void join_suspect_group(struct suspect_group *group, struct suspect suspect, uint32_t calls) {
    const struct suspect before = group->all;
    if (suspect.excess_ns > group->longest_ns) {
        group->longest_ns = suspect.excess_ns;
        group->all = suspect;
    }
    group->all.excess_ns = before.excess_ns + suspect.excess_ns;
    group->all.other_calls = (before.frame ? before.other_calls + 1 : 0) + GPULAP_MAX(calls, 1) - 1;
}

/* Works from the leaves up, so that the blame goes to the deepest scope that has a fair part of the excess. */
static void suspect_paths(struct inquiry *inquiry, const struct paced_frame *frame, bool is_gpu) {
    const struct time_tree *tree = tree_of(frame, is_gpu);
    struct path_excess *paths = find_usual_paths(inquiry->host, inquiry->around, frame, is_gpu);
    struct suspect_group groups[2][2] = {0}; /* by whether it is an allocation, and on another thread */
    for (uint32_t i = (uint32_t)tree->paths.count; paths && i-- > 0;) {
        const struct timed_path *path = &tree->paths.items[i];
        const double excess_ns = path->time_ns - paths[i].usual_ns - paths[i].claimed_ns;
        const bool is_grouped = path->role == ROLE_PIPELINE || path->role == ROLE_ALLOCATION;
        if (is_grouped ? excess_ns > 0 : excess_ns >= inquiry->least_ns) {
            const struct suspect suspect = is_gpu
                                               ? (struct suspect){excess_ns, frame, i, .kind = GPULAP_CAUSE_GPU_SCOPE}
                                               : suspect_cpu_path(frame, i, excess_ns);
            if (is_grouped)
                join_suspect_group(&groups[path->role == ROLE_ALLOCATION][suspect.rank == RANK_OTHER_THREAD], suspect,
                                   path->calls);
            else
                add_suspect(inquiry, suspect);
            paths[i].claimed_ns += excess_ns;
        }
        if (path->parent != GPULAP_NO_PATH)
            paths[path->parent].claimed_ns += paths[i].claimed_ns;
    }
    for (size_t i = 0; i < 4; i++)
        add_suspect(inquiry, groups[i / 2][i % 2].all);
    gpulap_free(inquiry->host, paths);
}

/* The frame whose work on the GPU took the most of the hitch's time, of those that kept their scopes. */
static const struct paced_frame *find_slow_gpu_frame(const struct inquiry *inquiry) {
    const int64_t end_ns = inquiry->frame->end_ns, begin_ns = end_ns - inquiry->frame->time.duration_ns;
    const struct paced_frame *slowest = NULL;
    int64_t most_ns = 0;
    for (size_t i = 0; i <= inquiry->around.middle; i++) {
        const struct paced_frame *frame = inquiry->around.frames[i];
        const int64_t shared_ns =
            GPULAP_MIN(frame->gpu_time.end_ns, end_ns) - GPULAP_MAX(frame->gpu_time.begin_ns, begin_ns);
        if (frame->gpu_tree.paths.count && shared_ns > most_ns) {
            slowest = frame;
            most_ns = shared_ns;
        }
    }
    return slowest;
}

/* A longer wait for the GPU goes to the scopes that were slower, and what they leave to the wait itself. Under vsync a
 * slower scope also makes the frame miss a refresh, so it has its part of a longer wait for the display too. */
static void suspect_gpu(struct inquiry *inquiry) {
    const struct paced_frame *frame = inquiry->frame, *slow = find_slow_gpu_frame(inquiry);
    const double gpu_wait_ns = excess_of(inquiry->around, frame, gpu_wait_of);
    const double display_wait_ns = excess_of(inquiry->around, frame, display_wait_of);
    const size_t first = inquiry->count;
    if (slow)
        suspect_paths(inquiry, slow, true);
    double scopes_ns = 0;
    for (size_t i = first; i < inquiry->count; i++)
        scopes_ns += inquiry->suspects[i].excess_ns;
    const bool is_awaited = gpu_wait_ns + display_wait_ns >= inquiry->least_ns;
    const double blamed_ns =
        fmin(scopes_ns, is_awaited ? gpu_wait_ns + display_wait_ns : excess_of(inquiry->around, frame, gpu_busy_of));
    for (size_t i = first; i < inquiry->count; i++) {
        inquiry->suspects[i].excess_ns *= blamed_ns / scopes_ns;
        inquiry->suspects[i].rank = is_awaited ? RANK_HELD_THE_FRAME_UP : RANK_GPU_UNAWAITED;
    }
    add_suspect(inquiry,
                (struct suspect){gpu_wait_ns - blamed_ns, frame, frame->gpu_wait_path, .kind = GPULAP_CAUSE_WAIT});
    add_suspect(inquiry, (struct suspect){display_wait_ns - fmax(blamed_ns - gpu_wait_ns, 0), frame,
                                          frame->display_wait_path, 0, GPULAP_CAUSE_PRESENT, RANK_WAIT});
}

/* ---- Causes ---- */

static void fit_suspects(struct inquiry *inquiry, double excess_ns) {
    struct suspect *end = inquiry->suspects + inquiry->count;
    for (unsigned rank = 0; rank < RANK_COUNT; rank++) {
        double sum_ns = 0;
        for (const struct suspect *suspect = inquiry->suspects; suspect != end; suspect++)
            sum_ns += suspect->rank == rank ? suspect->excess_ns : 0;
        for (struct suspect *suspect = inquiry->suspects; suspect != end && sum_ns > excess_ns; suspect++)
            suspect->excess_ns *= suspect->rank == rank ? excess_ns / sum_ns : 1;
        excess_ns = fmax(excess_ns - sum_ns, 0);
    }
}

/* A wait is suspected once for the time in which the GPU was occupied, and once for the rest. */
static void join_parts_of_waits(struct inquiry *inquiry) {
    struct suspect *end = inquiry->suspects + inquiry->count;
    for (struct suspect *first = inquiry->suspects; first != end; first++) {
        for (struct suspect *other = first + 1; other != end && first->kind == GPULAP_CAUSE_WAIT; other++) {
            if (other->kind == GPULAP_CAUSE_WAIT && other->path == first->path) {
                first->excess_ns += other->excess_ns;
                other->excess_ns = 0;
            }
        }
    }
}

/* The semaphore that a queue waited for during most of a wait's excess, or null. */
static const struct gap_time *find_awaited_semaphore(const struct suspect *suspect) {
    const struct gap_time *longest = NULL;
    for (size_t i = 0; suspect->kind == GPULAP_CAUSE_WAIT && i < suspect->frame->gaps.count; i++) {
        const struct gap_time *gap = &suspect->frame->gaps.items[i];
        if (gap->reason.semaphore != GPULAP_NO_NAME &&
            gap->time_ns > (longest ? longest->time_ns : suspect->excess_ns / 2))
            longest = gap;
    }
    return longest;
}

static void add_cause(const struct gpu_timeline *timeline, const struct suspect *suspect, gpulap_hitch *hitch) {
    gpulap_cause *cause = &hitch->causes[hitch->cause_count++];
    *cause = (gpulap_cause){
        .kind = suspect->kind, .excess_ns = (int64_t)suspect->excess_ns, .frame_id = suspect->frame->time.id};
    if (suspect->path != GPULAP_NO_PATH)
        gpulap_timed_path_text(tree_of(suspect->frame, suspect->kind == GPULAP_CAUSE_GPU_SCOPE), suspect->path,
                               cause->name, sizeof cause->name);
    const struct gap_time *awaited = find_awaited_semaphore(suspect);
    gpulap_gap gap;
    if (awaited)
        gpulap_describe_gap(timeline, awaited->reason, &gap);
    gpulap_add_cause_text(hitch, cause, suspect->other_calls, awaited ? &gap : NULL);
}

void gpulap_explain_hitch(const struct gpu_timeline *timeline, struct neighbours around, gpulap_hitch *hitch) {
    const struct paced_frame *frame = around.frames[around.middle];
    int64_t rest_ns = frame->time.duration_ns - frame->time.usual_ns;
    struct inquiry inquiry = {timeline->host, around, frame, .least_ns = LEAST_CAUSE_SHARE * (double)rest_ns};
    suspect_gpu(&inquiry);
    suspect_paths(&inquiry, frame, false);
    fit_suspects(&inquiry, (double)rest_ns);
    join_parts_of_waits(&inquiry);
    gpulap_sort(inquiry.suspects, inquiry.count, sizeof *inquiry.suspects, compare_suspects);

    *hitch = (gpulap_hitch){.frame = frame->time};
    for (size_t i = 0; i < GPULAP_MIN(inquiry.count, GPULAP_MAX_CAUSES - 1); i++) {
        if (inquiry.suspects[i].excess_ns < inquiry.least_ns / 2)
            break;
        add_cause(timeline, &inquiry.suspects[i], hitch);
        rest_ns -= hitch->causes[i].excess_ns;
    }
    if (rest_ns > (int64_t)hitch->cause_count) {
        gpulap_cause *rest = &hitch->causes[hitch->cause_count++];
        *rest = (gpulap_cause){.kind = GPULAP_CAUSE_UNEXPLAINED, .excess_ns = rest_ns, .frame_id = frame->time.id};
        if ((double)rest_ns >= inquiry.least_ns || hitch->cause_count == 1)
            gpulap_add_cause_text(hitch, rest, 0, NULL);
    } else {
        hitch->causes[0].excess_ns += rest_ns; /* what rounding left */
    }
}
