/* Copies of delivered frames, and their trees as text. */
#include "mock/frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lays copies one after another. Without memory it only measures. */
struct packer {
    char *memory;
    size_t used;
};

static void *pack(struct packer *packer, const void *bytes, size_t size) {
    void *copy = packer->memory && size ? memcpy(packer->memory + packer->used, bytes, size) : NULL;
    packer->used += (size + 7) / 8 * 8;
    return copy;
}

static gpulap_frame *pack_frame(struct packer *packer, const gpulap_frame *frame) {
    gpulap_frame *copy = pack(packer, frame, sizeof *frame);
    gpulap_scope *scopes = pack(packer, frame->scopes, frame->scope_count * sizeof *scopes);
    gpulap_queue_activity *queues = pack(packer, frame->queues, frame->queue_count * sizeof *queues);
    gpulap_submission *submissions = pack(packer, frame->submissions, frame->submission_count * sizeof *submissions);
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        gpulap_semaphore_use *uses = pack(packer, submission->semaphores, submission->semaphore_count * sizeof *uses);
        for (uint32_t j = 0; j < submission->semaphore_count; j++) {
            const char *name = pack(packer, submission->semaphores[j].name, strlen(submission->semaphores[j].name) + 1);
            if (uses)
                uses[j].name = name;
        }
        if (submissions)
            submissions[i].semaphores = uses;
    }
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        gpulap_scope scope = frame->scopes[i];
        scope.name = pack(packer, scope.name, strlen(scope.name) + 1);
        scope.detail = pack(packer, scope.detail, scope.detail ? sizeof *scope.detail : 0);
        if (scopes)
            scopes[i] = scope;
    }
    for (uint32_t i = 0; i < frame->queue_count; i++) {
        gpulap_queue_activity queue = frame->queues[i];
        queue.name = pack(packer, queue.name, strlen(queue.name) + 1);
        queue.gaps = pack(packer, queue.gaps, queue.gap_count * sizeof *queue.gaps);
        if (queues)
            queues[i] = queue;
    }
    if (copy) {
        copy->scopes = scopes;
        copy->queues = queues;
        copy->submissions = submissions;
    }
    return copy;
}

void fixture_free_frames(struct fixture *fixture) {
    while (fixture->frames.count)
        free(fixture->frames.items[--fixture->frames.count]);
}

void fixture_keep_frame(void *user, const gpulap_frame *frame) {
    struct fixture *fixture = user;
    test_lock(&fixture->frames_mutex);
    if (fixture->forget_frames)
        fixture_free_frames(fixture);
    struct packer measured = {0};
    pack_frame(&measured, frame);
    gpulap_frame **kept = array_push(&fixture->frames);
    *kept = malloc(measured.used);
    if (!*kept)
        abort();
    pack_frame(&(struct packer){.memory = (char *)*kept}, frame);
    test_unlock(&fixture->frames_mutex);
}

gpulap_frame *fixture_take_frame(struct fixture *fixture, int64_t cpu_end_ns) {
    gpulap_frame *taken = NULL;
    test_lock(&fixture->frames_mutex);
    for (size_t i = 0; i < fixture->frames.count && !taken; i++)
        if (fixture->frames.items[i]->cpu_end_ns == cpu_end_ns) {
            taken = fixture->frames.items[i];
            fixture->frames.items[i] = fixture->frames.items[--fixture->frames.count];
        }
    test_unlock(&fixture->frames_mutex);
    return taken;
}

const gpulap_frame *fixture_frame(const struct fixture *fixture, gpulap_frame_id id) {
    for (size_t i = fixture->frames.count; i-- > 0;)
        if (fixture->frames.items[i]->id == id)
            return fixture->frames.items[i];
    return NULL;
}

uint32_t count_scopes(const gpulap_frame *frame, gpulap_status status) {
    uint32_t count = 0;
    for (uint32_t i = 0; frame && i < frame->scope_count; i++)
        count += frame->scopes[i].status == status;
    return count;
}

static void add_text(struct fixture *fixture, const char *text) {
    const size_t length = strlen(text);
    array_reserve(&fixture->text, fixture->text.count + length + 1);
    memcpy(fixture->text.items + fixture->text.count, text, length + 1);
    fixture->text.count += length;
}

/* Writes the children of `parent` that begin at *next. A scope whose depth and parent disagree is left over. */
static void add_children(struct fixture *fixture, const gpulap_frame *frame, uint32_t parent, uint32_t depth,
                         uint32_t *next) {
    const uint32_t first = *next;
    while (*next < frame->scope_count && frame->scopes[*next].parent == parent && frame->scopes[*next].depth == depth) {
        const uint32_t index = (*next)++;
        const gpulap_scope *scope = &frame->scopes[index];
        char value[40];
        if (scope->status == GPULAP_STATUS_TIMED)
            (void)snprintf(value, sizeof value, "=%" PRId64, scope->duration_ns);
        else
            (void)snprintf(value, sizeof value, ":%s", gpulap_status_name((gpulap_status)scope->status));
        add_text(fixture, index != first ? " " : depth ? "(" : "");
        add_text(fixture, scope->name);
        add_text(fixture, value);
        add_children(fixture, frame, index, depth + 1, next);
    }
    add_text(fixture, depth && *next != first ? ")" : "");
}

const char *fixture_tree(struct fixture *fixture, const gpulap_frame *frame) {
    if (!frame)
        return "<no frame>";
    uint32_t next = 0;
    fixture->text.count = 0;
    add_children(fixture, frame, GPULAP_NO_SCOPE, 0, &next);
    add_text(fixture, next == frame->scope_count ? "" : " <not a tree>");
    return fixture->text.items;
}
