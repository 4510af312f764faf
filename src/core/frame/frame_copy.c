/* Copies a frame's tree. */
#include "core/frame/frame_copy.h"

#include <string.h>

/* Copies bytes to `*end`, and moves that past them to the next word. */
static void *append_aligned(char **end, const void *bytes, size_t size_bytes) {
    void *copy = size_bytes ? memcpy(*end, bytes, size_bytes) : NULL;
    *end += GPULAP_WORDS(size_bytes) * sizeof(uint64_t);
    return copy;
}

static size_t own_name_bytes(const gpulap_scope *scope) {
    return scope->name == scope->site->name ? 0 : strlen(scope->name) + 1;
}

static size_t frame_words(const gpulap_frame *frame) {
    size_t words = (size_t)GPULAP_WORDS(sizeof *frame) + GPULAP_WORDS(frame->scope_count * sizeof *frame->scopes) +
                   GPULAP_WORDS(frame->queue_count * sizeof *frame->queues) +
                   GPULAP_WORDS(frame->submission_count * sizeof *frame->submissions);
    for (uint32_t i = 0; i < frame->scope_count; i++)
        words += GPULAP_WORDS(own_name_bytes(&frame->scopes[i])) +
                 (frame->scopes[i].detail ? GPULAP_WORDS(sizeof(gpulap_detail)) : 0);
    for (uint32_t i = 0; i < frame->queue_count; i++)
        words += GPULAP_WORDS(frame->queues[i].gap_count * sizeof(gpulap_interval));
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        words += GPULAP_WORDS(submission->semaphore_count * sizeof *submission->semaphores);
        for (uint32_t j = 0; j < submission->semaphore_count; j++)
            words += GPULAP_WORDS(strlen(submission->semaphores[j].name) + 1);
    }
    return words;
}

static void append_semaphores_of(char **end, gpulap_submission *submission) {
    gpulap_semaphore_use *uses =
        append_aligned(end, submission->semaphores, submission->semaphore_count * sizeof *uses);
    submission->semaphores = uses;
    for (uint32_t i = 0; i < submission->semaphore_count; i++)
        uses[i].name = append_aligned(end, uses[i].name, strlen(uses[i].name) + 1);
}

gpulap_frame *gpulap_copy_frame(const gpulap_frame *frame, struct site_copies *sites) {
    char *end = gpulap_allocate(sites->host, frame_words(frame) * sizeof(uint64_t));
    if (!end)
        return NULL;
    gpulap_frame *copy = append_aligned(&end, frame, sizeof *frame);
    gpulap_scope *scopes = append_aligned(&end, frame->scopes, frame->scope_count * sizeof *scopes);
    gpulap_queue_activity *queues = append_aligned(&end, frame->queues, frame->queue_count * sizeof *queues);
    copy->scopes = scopes;
    copy->queues = queues;
    gpulap_submission *submissions =
        append_aligned(&end, frame->submissions, frame->submission_count * sizeof *submissions);
    copy->submissions = submissions;
    for (uint32_t i = 0; i < frame->submission_count; i++)
        append_semaphores_of(&end, &submissions[i]);
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        gpulap_scope *scope = &scopes[i];
        if (own_name_bytes(scope))
            scope->name = append_aligned(&end, scope->name, own_name_bytes(scope));
        if (scope->detail)
            scope->detail = append_aligned(&end, scope->detail, sizeof *scope->detail);
        gpulap_copy_site_of_scope(sites, scope);
    }
    for (uint32_t i = 0; i < frame->queue_count; i++)
        queues[i].gaps = append_aligned(&end, queues[i].gaps, queues[i].gap_count * sizeof *queues[i].gaps);
    gpulap_forget_site_addresses(sites);
    return copy;
}
