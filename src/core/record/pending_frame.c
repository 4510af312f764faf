/* Keeps a pending frame's recordings and submissions. */
#include "core/record/pending_frame.h"

#include "base/hash.h"
#include "base/prefetch.h"

#include <string.h>

#define MIN_INDEX_BUCKETS 64

bool gpulap_pending_frame_begin(struct pending_frame *frame, struct host *host, struct free_list *free_lists,
                                struct frame_size expected, enum arena_use use) {
    size_t buckets = MIN_INDEX_BUCKETS;
    while (buckets < expected.recordings)
        buckets *= 2;
    if (!gpulap_array_reserve(host, &frame->index, buckets))
        return false;
    frame->index.count = buckets;
    memset(frame->index.items, 0, buckets * sizeof *frame->index.items);
    memset(&frame->resolve_probe, 0, sizeof *frame - offsetof(struct pending_frame, resolve_probe));
    frame->expected = expected;
    gpulap_arenas_begin(&frame->arenas, free_lists, use);
    return true;
}

struct segment *gpulap_pending_frame_recycle(struct pending_frame *frame, struct frame_pages *pages) {
    frame->index.count = 0;
    atomic_store_explicit(&frame->reusable_runs, NULL, memory_order_relaxed);
    return gpulap_arenas_end(&frame->arenas, pages);
}

static _Atomic(struct recording *) *index_bucket(struct pending_frame *frame, VkCommandBuffer commands) {
    return &frame->index.items[gpulap_hash_number(GPULAP_TO_WORD(commands)) & (frame->index.count - 1)];
}

void gpulap_pending_frame_prefetch(struct pending_frame *frame, VkCommandBuffer commands) {
    struct arena *arenas = frame->arenas.of_kind;
    gpulap_prefetch(frame, offsetof(struct pending_frame, resolve_probe), false);
    gpulap_prefetch(&frame->recordings, 1, true);
    gpulap_prefetch(index_bucket(frame, commands), 1, true);
    gpulap_prefetch(atomic_load_explicit(&arenas[SEGMENT_MEMORY].current, memory_order_relaxed), 1, true);
    gpulap_prefetch(atomic_load_explicit(&arenas[SEGMENT_TIMESTAMPS].current, memory_order_relaxed), 1, true);
}

void gpulap_add_recording(struct pending_frame *frame, struct recording *recording) {
    _Atomic(struct recording *) *bucket =
        recording->is_reusable_run ? &frame->reusable_runs : index_bucket(frame, recording->commands);
    /* This list is read only at retire, so it may be broken for a moment, and needs no retry. */
    recording->next = atomic_exchange(&frame->recordings, recording);
    GPULAP_PUSH_FRONT(bucket, recording, next_in_bucket);
}

struct recording *gpulap_find_recording(struct pending_frame *frame, VkCommandBuffer commands) {
    struct recording *recording = atomic_load_explicit(index_bucket(frame, commands), memory_order_acquire);
    while (recording && recording->commands != commands)
        recording = recording->next_in_bucket;
    return recording;
}

void gpulap_visit_recordings(struct pending_frame *frame, recording_visitor *visit, void *user) {
    for (size_t i = 0; i <= frame->index.count; i++) {
        struct recording *recording =
            atomic_load(i < frame->index.count ? &frame->index.items[i] : &frame->reusable_runs);
        for (; recording; recording = recording->next_in_bucket)
            visit(user, recording);
    }
}

struct submission *gpulap_add_submission(struct pending_frame *frame, struct submission submission) {
    struct submission *added = gpulap_arenas_allocate(&frame->arenas, sizeof *added);
    if (added) {
        *added = submission;
        added->index = atomic_fetch_add(&frame->submission_count, 1);
        GPULAP_PUSH_FRONT(&frame->submissions, added, next);
    }
    return added;
}

void gpulap_list_semaphore(struct pending_frame *frame, struct submission *submission,
                           const gpulap_semaphore_use *use) {
    submission->host_signal_ns = GPULAP_MAX(submission->host_signal_ns, use->signal_ns);
    const size_t name_bytes = strlen(use->name) + 1;
    struct listed_semaphore *listed = submission->semaphore_count < UINT16_MAX
                                          ? gpulap_arenas_allocate(&frame->arenas, sizeof *listed + name_bytes)
                                          : NULL;
    if (!listed)
        return;
    listed->use = *use;
    listed->use.name = memcpy(listed->name, use->name, name_bytes);
    listed->next = submission->semaphores;
    submission->semaphores = listed;
    submission->semaphore_count++;
}
