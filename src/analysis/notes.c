/* Puts into words everything in a capture that was skipped or flagged. */
#include "analysis/notes.h"

#include <inttypes.h>

#define FEW_SAMPLES 10

/* Adds "COUNT NOUNS FATE: DETAIL", unless the count is 0. */
static void add_note(struct notes *notes, const char *kind, uint64_t count, const char *noun, const char *fate,
                     const char *detail) {
    if (count)
        *APPEND_TO(notes->host, &notes->list) =
            (struct note){kind, count,
                          allocate_text(notes->host, "%" PRIu64 " %s%s %s: %.250s", count, noun, count == 1 ? "" : "s",
                                        fate, detail)};
}

static void note_status(struct notes *notes, const struct analysis *analysis, gpulap_status status) {
    static const char *const reasons[GPULAP_STATUS_COUNT] = {
        [GPULAP_STATUS_NOT_EXECUTED] = "the command buffer never ran",
        [GPULAP_STATUS_NO_CAPACITY] = "no query could be had",
        [GPULAP_STATUS_UNSUPPORTED] = "Vulkan allows no query there, or the buffer may have run twice at once",
        [GPULAP_STATUS_IMPLAUSIBLE] = "the driver's time cannot be right",
        [GPULAP_STATUS_LEFT_OPEN] = "the scope was never ended",
        [GPULAP_STATUS_SAT_OUT] =
            "the GPU budget times only some scopes in each frame, so figures are estimated from those samples",
        [GPULAP_STATUS_FILTERED] = "the depth or category filter left it out",
        [GPULAP_STATUS_NESTED] = "a scope around it was counting",
    };
    const gpulap_summary *summary = analysis->summary;
    uint64_t count = 0;
    uint32_t most = 0;
    for (uint32_t path = 0; path < summary->path_count; path++) {
        count += summary->paths[path].calls[status];
        most = summary->paths[path].calls[status] > summary->paths[most].calls[status] ? path : most;
    }
    if (!count)
        return;
    char *fate = allocate_text(notes->host, "marked \"%s\"", gpulap_status_name(status)),
         *path = path_text(notes->host, summary, most);
    char *detail = allocate_text(notes->host, "%s (most often %.160s)", reasons[status], path);
    add_note(notes, gpulap_status_name(status), count, "scope", fate,
             status == GPULAP_STATUS_SAT_OUT ? reasons[status] : detail);
    gpulap_free(notes->host, detail);
    gpulap_free(notes->host, path);
    gpulap_free(notes->host, fate);
}

static void note_losses(struct notes *notes, const struct totals *losses, const char *kind, const char *noun) {
    for (size_t i = 0; i < losses->rows.count; i++) {
        const struct total *loss = &losses->rows.items[i];
        if (loss->amount > 0 && loss->amount < 0x1p64)
            add_note(notes, kind, (uint64_t)loss->amount, noun, "lost", loss->name);
    }
}

static uint64_t count_thinly_sampled(const gpulap_summary *summary) {
    uint64_t count = 0;
    for (uint32_t path = 0; path < summary->path_count; path++) {
        const uint64_t *calls = summary->paths[path].calls;
        count += calls[GPULAP_STATUS_SAT_OUT] && calls[GPULAP_STATUS_TIMED] < FEW_SAMPLES;
    }
    return count;
}

/* Names the last path that found room, since it is likely one of those whose names keep changing. */
static void note_untracked_scopes(struct notes *notes, const struct analysis *analysis) {
    const gpulap_summary *summary = analysis->summary;
    if (!summary->untracked_scopes || !summary->path_count)
        return;
    char *detail = allocate_text(notes->host,
                                 "the capture has too many different paths, and all that first ran after \"%.80s\" are "
                                 "missing, however long they took",
                                 summary->paths[summary->path_count - 1].name);
    add_note(notes, "untracked", summary->untracked_scopes, "scope", "not listed", detail);
    gpulap_free(notes->host, detail);
}

static void note_unknown_loads(struct notes *notes, const struct analysis *analysis) {
    for (const struct queue_totals *queue = analysis->queues; queue != analysis->queues + GPULAP_MAX_QUEUES; queue++) {
        if (queue->frames_used == queue->frames_known)
            continue;
        const struct queue_load load = queue_load(analysis, queue);
        const bool is_estimated = !isnan(load.busy_ns) && isnan(load.idle_ns);
        char *fate =
            allocate_text(notes->host, "without %s time for %.80s", is_estimated ? "an idle" : "a busy", queue->name);
        add_note(notes, "unknown load", queue->frames_used - queue->frames_known, "frame", fate,
                 is_estimated ? "outermost scopes sat out, so the busy time is an estimate; pin one scope around it all"
                              : "work ran outside every timed scope; pin one scope around it all");
        gpulap_free(notes->host, fate);
    }
}

static void note_diagnostics(struct notes *notes, const struct analysis *analysis) {
    const struct diagnostics *diagnostics = &analysis->diagnostics;
    for (const struct diagnostic *at = diagnostics->items; at != diagnostics->items + diagnostics->count; at++)
        *APPEND_TO(notes->host, &notes->list) =
            (struct note){"diagnostic", at->count, diagnostic_text(notes->host, at)};
    if (diagnostics->has_more)
        *APPEND_TO(notes->host, &notes->list) =
            (struct note){"unlisted diagnostics", 1, allocate_text(notes->host, MORE_DIAGNOSTICS_TEXT)};
}

static void note_first_submits(struct notes *notes, const struct analysis *analysis) {
    const struct submit_frames *submits = &analysis->submits;
    if (!submits->count || !submits->has_whole_frames)
        return;
    char *detail = allocate_text(notes->host, "%.3f ms on the GPU, which --frames :%" PRIu64 " shows",
                                 submits->gpu_ns / 1e6, submits->first_whole_id - 1);
    add_note(notes, "first submits", submits->count, "submit", "before the first frame left out", detail);
    gpulap_free(notes->host, detail);
}

static void note_everything(struct notes *notes, const struct analysis *analysis) {
    const gpulap_summary *summary = analysis->summary;
    if (analysis->capture.cut_short)
        *APPEND_TO(notes->host, &notes->list) = (struct note){
            "cut short", 1, allocate_text(notes->host, "The capture is cut short, and was read as far as it goes")};
    note_losses(notes, &analysis->events.lost_frames, "frames lost", "frame");
    note_losses(notes, &analysis->events.lost_events, "events lost", "event");
    add_note(notes, "slow work", analysis->hang.slow_count, "stall", "that the watchdog reported",
             "the work finished after all, so it was slow and not hung");
    note_diagnostics(notes, analysis);
    note_first_submits(notes, analysis);
    add_note(notes, "untimed frames", summary->frame_count - summary->frame.frame_count, "frame", "without GPU time",
             "no scope in it was timed");
    for (int status = GPULAP_STATUS_TIMED + 1; status < GPULAP_STATUS_COUNT; status++)
        note_status(notes, analysis, (gpulap_status)status);
    add_note(notes, "few samples", count_thinly_sampled(summary), "path", "with few samples",
             "the figures are rough or unknown; a longer capture or a larger budget helps");
    note_unknown_loads(notes, analysis);
    add_note(
        notes, "dropped", analysis->dropped_scopes, "scope", "dropped",
        "past the limit on scopes or depth, in a secondary with SIMULTANEOUS_USE, or the program ran out of memory");
    note_untracked_scopes(notes, analysis);
    add_note(notes, "unlisted events", analysis->events.unlisted_events, "event", "not listed",
             "the capture has too many different categories or memory counters");
    add_note(notes, "unlisted CPU scopes", analysis->cpu_paths.unlisted_calls, "CPU scope", "not listed",
             "the capture has too many different paths, so their time counts as their parent's own");
    add_note(notes, "failed allocations", analysis->memory.failed_allocations, "allocation", "failed",
             "the driver refused the memory");
    add_note(notes, "uncalibrated", analysis->uncalibrated_frames, "frame", "not calibrated",
             "durations are right, and places on the CPU's clock approximate");
}

struct notes list_notes(const struct analysis *analysis) {
    struct notes notes = {.host = analysis->host};
    note_everything(&notes, analysis);
    return notes;
}

void free_notes(struct notes *notes) {
    for (size_t i = 0; i < notes->list.count; i++)
        gpulap_free(notes->host, notes->list.items[i].message);
    gpulap_array_free(notes->host, &notes->list);
}
