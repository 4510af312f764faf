/* Passes a device's timeline on to a file sink. */
#include "layer/capture.h"

#include "os/process.h"

#include <gpulap/sinks.h>

/* By then the first frames are on the disk, whatever becomes of the program. */
#define PROVING_NS 1000000000

static bool open_file(struct capture *capture) {
    if (!capture->has_tried_file && atomic_load(&capture->is_wanted)) {
        capture->has_tried_file = true;
        if (!claim_stake(&capture->claim, &capture->settings))
            return false;
        char path[GPULAP_LONG_PATH_BYTES];
        gpulap_escape_path(capture->claim.path, path);
        const gpulap_file_options options = {.host = layer_host.callbacks};
        const bool is_open = gpulap_open_file_sink(path, &options, &capture->file) == GPULAP_OK;
        claim_confirm(&capture->claim, is_open);
        if (is_open)
            capture->file.start(capture->file.user, &capture->info);
    }
    return capture->file.user != NULL;
}

/* A device that presents has more merit than any that does not. Otherwise the one with more frames has. */
static uint64_t merit_of(const struct capture *capture) {
    return (uint64_t)atomic_load(&capture->presents) << 63 | capture->frame_count;
}

static void count_frame(struct capture *capture) {
    if (!capture->frame_count++)
        capture->proven_from_ns = gpulap_now_ns() + PROVING_NS;
    if (capture->has_pressed)
        return;
    capture->has_pressed =
        capture->frame_count >= GPULAP_FRAMES_TO_REPLACE && gpulap_now_ns() >= capture->proven_from_ns;
    if (capture->has_pressed || capture->frame_count == 1)
        claim_press(&capture->claim, merit_of(capture), capture->has_pressed);
}

static void keep_info(void *user, const gpulap_timeline_info *info) {
    struct capture *capture = user;
    capture->info = *info;
    capture->info.device_name = capture->device_name;
    capture->info.process_name = capture->process_name;
    (void)snprintf(capture->device_name, sizeof capture->device_name, "%s", info->device_name);
    (void)snprintf(capture->process_name, sizeof capture->process_name, "%s", info->process_name);
}

/* A frame begins as soon as the last has ended, so the final one has no work, and is none of the program's. */
static void pass_frame(void *user, const gpulap_frame *frame) {
    struct capture *capture = user;
    if ((frame->submission_count || frame->scope_count) && open_file(capture)) {
        capture->file.frame(capture->file.user, frame);
        count_frame(capture);
    }
}

static void pass_events(void *user, const gpulap_event *events, size_t count) {
    struct capture *capture = user;
    if (open_file(capture))
        capture->file.events(capture->file.user, events, count);
}

/* A sink that can flush is also given events while no frame ends, so those before a hang reach the file. */
static gpulap_result flush_file(void *user) {
    const struct capture *capture = user;
    return capture->file.user ? capture->file.flush(capture->file.user) : GPULAP_OK;
}

static gpulap_result close_file(void *user) {
    static const gpulap_site nowhere = {.name = "", .category = "", .file = ""};
    struct capture *capture = user;
    if (!open_file(capture)) {
        claim_end(&capture->claim);
        return GPULAP_OK;
    }
    const gpulap_event lost = {.time_ns = gpulap_now_ns(),
                               .name = "unfinished when the program exited",
                               .site = &nowhere,
                               .as.value = atomic_load(&capture->unfinished_frames),
                               .thread_id = gpulap_thread_id(),
                               .kind = GPULAP_EVENT_FRAMES_LOST};
    if (lost.as.value)
        pass_events(capture, &lost, 1);
    const gpulap_result result = capture->file.close(capture->file.user);
    const uint64_t least_frames = atomic_load(&capture->has_failed) ? GPULAP_FRAMES_TO_REPLACE : 1;
    claim_press(&capture->claim, merit_of(capture), result == GPULAP_OK && capture->frame_count >= least_frames);
    claim_end(&capture->claim);
    return result;
}

void capture_start(struct capture *capture, gpulap_profiler *profiler, const struct settings *settings) {
    capture->settings = *settings;
    const gpulap_sink sink = {.user = capture,
                              .start = keep_info,
                              .frame = pass_frame,
                              .events = pass_events,
                              .flush = flush_file,
                              .close = close_file};
    gpulap_add_sink(profiler, &sink, &capture->id);
}
