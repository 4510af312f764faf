/* Reads a capture into short texts. */
#include "rig.h"

#include <inttypes.h>

static struct capture capture;

#define APPEND(text, ...) (void)snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void assert_inside(const gpulap_scope *scope, const gpulap_scope *parent) {
    if (scope->status == GPULAP_STATUS_TIMED && parent->status == GPULAP_STATUS_TIMED) {
        assert_true(scope->begin_ns >= parent->begin_ns);
        assert_true(scope->begin_ns + scope->duration_ns <= parent->begin_ns + parent->duration_ns);
    }
}

/* That of a pipeline depends on the shader compiler's version. */
static int length_without_hash(const char *name) {
    const char *last = strrchr(name, ' ');
    return (int)(last && strspn(last + 1, "0123456789abcdef") == 8 ? (size_t)(last - name) : strlen(name));
}

static void read_frame(void *user, const gpulap_frame *frame) {
    (void)user;
    assert_in_range(capture.frame_count, 0, CAPTURE_FRAMES - 1);
    struct captured_frame *read = &capture.frames[capture.frame_count++];
    read->stamp_count = frame->stamp_count;
    read->calibrated = frame->calibrated;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        const bool is_last = i + 1 == frame->scope_count;
        const int step = (is_last ? 0 : scope[1].depth) - scope->depth;
        APPEND(read->tree, "%.*s", length_without_hash(scope->name), scope->name);
        if (scope->status != GPULAP_STATUS_TIMED)
            APPEND(read->tree, ":%s", gpulap_status_name(scope->status));
        APPEND(read->tree, "%.*s%s", step < 0 ? -step : 0, "))))))))))))", step > 0 ? "(" : is_last ? "" : ", ");
        if (i < COUNT_OF(read->durations_ns))
            read->durations_ns[i] = scope->duration_ns;
        if (scope->depth)
            assert_inside(scope, &frame->scopes[scope->parent]);
    }
}

static void read_events(void *user, const gpulap_event *events, size_t count) {
    static const char *const actions[] = {"allocate", "free", "bind", "unbind", "name", "move", "fail"};
    (void)user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_FRAMES_LOST)
            capture.lost_frames += event->as.value;
        if (event->kind != GPULAP_EVENT_MEMORY)
            continue;
        APPEND(capture.memory, "%s%s", *capture.memory ? ", " : "", actions[event->as.memory->action]);
        if (event->as.memory->action != GPULAP_MEMORY_NAME)
            APPEND(capture.memory, " %" PRIu64, event->as.memory->size_bytes);
        if (*event->name)
            APPEND(capture.memory, " %s", event->name);
    }
}

const struct capture *read_capture(const char *path) {
    memset(&capture, 0, sizeof capture);
    assert_int_equal(gpulap_replay(path, &(gpulap_sink){.frame = read_frame, .events = read_events}, NULL), GPULAP_OK);
    return &capture;
}
