/* A pending frame's supplies and recordings. */
#include "core/frame.h"

#include "base/prefetch.h"
#include "core/gpu.h"
#include "core/resets.h"

#define MIN_INDEX_BUCKETS 64

static bool prepare_index(struct gpu *gpu, struct frame *frame, size_t expected_recordings) {
    size_t buckets = MIN_INDEX_BUCKETS;
    while (buckets < expected_recordings)
        buckets *= 2;
    frame->index.count = 0;
    if (!gpulap_array_reserve(gpu->host, &frame->index, buckets))
        return false;
    frame->index.count = buckets;
    for (size_t i = 0; i < buckets; i++)
        atomic_init(&frame->index.items[i], NULL);
    return true;
}

bool gpulap_frame_prepare(struct gpu *gpu, struct frame *frame, struct forecast forecast) {
    if (!prepare_index(gpu, frame, forecast.recordings))
        return false;
    frame->forecast = forecast;
    for (int kind = 0; kind < SUPPLY_KINDS; kind++)
        gpulap_chain_begin(&frame->chains[kind], &gpu->stocks[kind], frame->is_side_work);
    gpulap_resets_assign(gpu, frame);
    for (int queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        atomic_init(&frame->uncopied[queue], NULL);
    atomic_init(&frame->is_ended, false);
    atomic_init(&frame->is_resolved, false);
    atomic_init(&frame->reruns, NULL);
    atomic_init(&frame->lost_a_recording, false);
    atomic_init(&frame->recordings, NULL);
    atomic_init(&frame->submissions, NULL);
    atomic_init(&frame->begun_count, 0);
    atomic_init(&frame->submitted_count, 0);
    atomic_init(&frame->scope_count, 0);
    atomic_init(&frame->dropped_scopes, 0);
    frame->is_reported = false;
    frame->held_before = atomic_load(&gpu->unfinished.held_total);
    frame->resolve_probe.query_count = 0;
    return true;
}

struct unit *gpulap_frame_recycle(struct gpu *gpu, struct frame *frame, struct unfinished_work *work) {
    gpulap_resets_collect(gpu, frame);
    struct frame_pages pages;
    for (int kind = 0; kind < SUPPLY_PAGE_KINDS; kind++) {
        pages.written[kind] = gpulap_chain_end(&frame->chains[kind], &gpu->stocks[kind]);
        pages.reset[kind] = frame->resets[kind];
    }
    gpulap_unfinished_put_pages(gpu, work, &pages);
    frame->index.count = 0;
    atomic_store_explicit(&frame->reruns, NULL, memory_order_relaxed);
    return gpulap_chain_end(&frame->chains[SUPPLY_MEMORY], &gpu->stocks[SUPPLY_MEMORY]);
}

uint64_t *gpulap_frame_take_words(struct gpu *gpu, struct frame *frame, uint32_t least, uint32_t *words) {
    struct run run;
    if (!gpulap_chain_take(&frame->chains[SUPPLY_MEMORY], &gpu->stocks[SUPPLY_MEMORY], least, *words, &run))
        return NULL;
    *words = run.count;
    /* Another core read this memory last. Fetching it now spares each store, and the driver behind it, the wait. */
    uint64_t *memory = ((struct chunk *)run.unit)->words + run.first;
    gpulap_prefetch(memory, run.count * sizeof *memory, true);
    return memory;
}

void *gpulap_frame_allocate(struct gpu *gpu, struct frame *frame, size_t size_bytes) {
    uint32_t words = GPULAP_WORDS(size_bytes);
    void *memory = gpulap_frame_take_words(gpu, frame, words, &words);
    return memory ? memset(memory, 0, size_bytes) : NULL;
}

static _Atomic(struct recording *) *index_bucket(struct frame *frame, VkCommandBuffer commands) {
    return &frame->index.items[gpulap_hash_number(GPULAP_TO_WORD(commands)) & (frame->index.count - 1)];
}

void gpulap_frame_prefetch(struct frame *frame, VkCommandBuffer commands) {
    gpulap_prefetch(frame, offsetof(struct frame, is_taken), false);
    gpulap_prefetch(&frame->recordings, 1, true);
    gpulap_prefetch(index_bucket(frame, commands), 1, true);
    gpulap_prefetch(atomic_load_explicit(&frame->chains[SUPPLY_MEMORY].current, memory_order_relaxed), 1, true);
    gpulap_prefetch(atomic_load_explicit(&frame->chains[SUPPLY_TIMESTAMPS].current, memory_order_relaxed), 1, true);
}

void gpulap_frame_add_recording(struct frame *frame, struct recording *recording) {
    _Atomic(struct recording *) *bucket =
        recording->is_rerun ? &frame->reruns : index_bucket(frame, recording->commands);
    /* This list is read only at retire, so it may be broken for a moment, and needs no retry. */
    recording->next = atomic_exchange(&frame->recordings, recording);
    GPULAP_PUSH_FRONT(bucket, recording, next_in_bucket);
}

void gpulap_frame_visit_recordings(struct frame *frame, void (*visit)(void *user, struct recording *recording),
                                   void *user) {
    for (size_t i = 0; i <= frame->index.count; i++) {
        struct recording *recording = atomic_load(i < frame->index.count ? &frame->index.items[i] : &frame->reruns);
        for (; recording; recording = recording->next_in_bucket)
            visit(user, recording);
    }
}

struct recording *gpulap_frame_find_recording(struct frame *frame, VkCommandBuffer commands) {
    struct recording *recording = atomic_load_explicit(index_bucket(frame, commands), memory_order_acquire);
    while (recording && recording->commands != commands)
        recording = recording->next_in_bucket;
    return recording;
}
