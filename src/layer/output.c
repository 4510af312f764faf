/* Passes a device's timeline on to a file sink. */
#include "layer/output.h"

#include "layer/exit_flush.h"
#include "layer/output_path.h"
#include "model/profiler.h"
#include "model/tag.h"
#include "os/process.h"

#include <gpulap/sinks.h>

#include <string.h>

/* An earlier run's file is replaced no sooner than this after the first frame, which by then is on the disk. */
#define REPLACE_DELAY_NS 1000000000

struct device_output {
    struct host *host;
    const struct device_activity *activity;
    struct layer_settings settings;
    gpulap_timeline_info info;
    char device_name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    char process_name[256];

    struct event_list early_tags; /* that the program set before the file was opened */
    struct output_path path;
    gpulap_sink file;
    uint64_t frame_count;
    int64_t replace_from_ns;
    bool has_work, has_tried_file, may_replace;
};

/* The program's tags come last, so they win over those of the settings. */
static void start_file(struct device_output *output) {
    const gpulap_sink *file = &output->file;
    file->start(file->user, &output->info);
    for (const char *text = output->settings.tags; *text; text += strlen(text) + 1) {
        struct tag tag;
        gpulap_site site;
        gpulap_tag_parse(&tag, text);
        const gpulap_event event = gpulap_tag_event(&tag, 0, output->info.start_ns, &site);
        file->events(file->user, &event, 1);
    }
    for (const struct listed_event *listed = output->early_tags.first; listed; listed = listed->next)
        file->events(file->user, &listed->event, 1);
}

static bool open_file(struct device_output *output) {
    if (!output->has_tried_file && (output->has_work || atomic_load(&output->activity->is_used))) {
        output->has_tried_file = true;
        if (!output_path_choose(&output->path, output->host, output->settings.output,
                                output->settings.output_exclusive))
            return false;
        char path[GPULAP_LONG_PATH_BYTES];
        gpulap_escape_path(output->path.actual, path);
        const gpulap_file_options options = {.host = output->host->callbacks};
        const bool is_open = gpulap_open_file_sink(path, &options, &output->file) == GPULAP_OK;
        output_path_confirm(&output->path, is_open);
        if (is_open)
            start_file(output);
    }
    return output->file.user != NULL;
}

/* A device that presents comes before any that does not, and then the one with more frames comes first. */
static uint64_t priority_of(const struct device_output *output) {
    return (uint64_t)atomic_load(&output->activity->presents) << 63 | output->frame_count;
}

static void count_frame(struct device_output *output) {
    if (!output->frame_count++)
        output->replace_from_ns = gpulap_now_ns() + REPLACE_DELAY_NS;
    if (output->may_replace)
        return;
    output->may_replace = output->frame_count >= GPULAP_FRAMES_TO_REPLACE && gpulap_now_ns() >= output->replace_from_ns;
    if (output->may_replace || output->frame_count == 1)
        output_path_promote(&output->path, priority_of(output), output->may_replace);
}

static void keep_info(void *user, const gpulap_timeline_info *info) {
    struct device_output *output = user;
    output->info = *info;
    output->info.device_name = output->device_name;
    output->info.process_name = output->process_name;
    (void)snprintf(output->device_name, sizeof output->device_name, "%s", info->device_name);
    (void)snprintf(output->process_name, sizeof output->process_name, "%s", info->process_name);
}

static void pass_frame(void *user, const gpulap_frame *frame) {
    struct device_output *output = user;
    output->has_work = true;
    if (open_file(output)) {
        output->file.frame(output->file.user, frame);
        count_frame(output);
    }
}

static void pass_events(void *user, const gpulap_event *events, size_t count) {
    struct device_output *output = user;
    if (open_file(output))
        output->file.events(output->file.user, events, count);
    for (size_t i = 0; !output->has_tried_file && i < count; i++)
        if (events[i].kind == GPULAP_EVENT_TAG)
            gpulap_event_list_put(output->host, &output->early_tags, gpulap_tag_hash(events[i].name), &events[i]);
}

/* A sink that can flush is also given events while no frame ends, so those before a hang reach the file. */
static gpulap_result flush_file(void *user) {
    const struct device_output *output = user;
    return output->file.user ? output->file.flush(output->file.user) : GPULAP_OK;
}

static gpulap_result finish_file(struct device_output *output) {
    const gpulap_event lost = {.time_ns = gpulap_now_ns(),
                               .name = "unfinished when the program exited",
                               .site = &gpulap_no_site,
                               .as.value = atomic_load(&output->activity->unfinished_frames),
                               .thread_id = gpulap_thread_id(),
                               .kind = GPULAP_EVENT_FRAMES_LOST};
    if (lost.as.value)
        pass_events(output, &lost, 1);
    const gpulap_result result = output->file.close(output->file.user);
    const uint64_t least_frames = exit_flush_is_failure() ? GPULAP_FRAMES_TO_REPLACE : 1;
    output_path_promote(&output->path, priority_of(output), result == GPULAP_OK && output->frame_count >= least_frames);
    return result;
}

static gpulap_result close_output(void *user) {
    struct device_output *output = user;
    const gpulap_result result = open_file(output) ? finish_file(output) : GPULAP_OK;
    output_path_release(&output->path);
    gpulap_event_list_free(output->host, &output->early_tags);
    gpulap_free(output->host, output);
    return result;
}

gpulap_sink make_output_sink(struct host *host, const struct device_activity *activity,
                             const struct layer_settings *settings) {
    struct device_output *output = gpulap_allocate(host, sizeof *output);
    if (!output)
        return (gpulap_sink){0};
    *output = (struct device_output){.host = host, .activity = activity, .settings = *settings};
    return (gpulap_sink){.user = output,
                         .start = keep_info,
                         .frame = pass_frame,
                         .events = pass_events,
                         .flush = flush_file,
                         .close = close_output};
}
