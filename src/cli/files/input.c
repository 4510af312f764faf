/* Reading a capture, and what the report and the diff both learn from one. */
#include "cli/files/input.h"

#include "cli/common/terminal.h"
#include "os/file.h"

#include <gpulap/capture.h>

#include <string.h>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

static bool show_reading(void *user, uint64_t read_bytes, uint64_t total_bytes) {
    (void)user;
    if (read_bytes <= total_bytes && total_bytes)
        show_progress("reading", (double)read_bytes / (double)total_bytes);
    return true;
}

static gpulap_result replay(const char *path, const gpulap_sink *sink, gpulap_host host) {
    if (gpulap_is_standard_stream(path) && isatty(fileno(stdin))) {
        say_error("- reads a capture from stdin, which is a terminal: pipe one in, or name a file");
        return GPULAP_ERROR_FILE;
    }
    const gpulap_result result =
        gpulap_replay(path, sink, &(gpulap_replay_options){.progress = show_reading, .host = host});
    clear_progress();
    return result;
}

gpulap_result read_capture(const char *path, const gpulap_sink *sink) {
    return replay(path, sink, program_host.callbacks);
}

static void log_errors(void *user, const gpulap_diagnostic *diagnostic) {
    if (diagnostic->severity == GPULAP_SEVERITY_ERROR)
        program_host.callbacks.log(user, diagnostic);
}

static gpulap_host host_without_warnings(void) {
    gpulap_host host = program_host.callbacks;
    host.log = log_errors;
    return host;
}

gpulap_result preview_capture(const char *path, const gpulap_sink *sink) {
    return replay(path, sink, host_without_warnings());
}

void note_origin(struct origin *origin, const gpulap_timeline_info *info) {
    (void)snprintf(origin->process_name, sizeof origin->process_name, "%s", info->process_name);
    (void)snprintf(origin->device_name, sizeof origin->device_name, "%s", info->device_name);
    origin->process_id = info->process_id;
    origin->vendor_id = info->vendor_id;
    origin->device_id = info->device_id;
    origin->driver_version = info->driver_version;
    origin->start_ns = info->start_ns;
}

void write_origin(struct json *json, const struct origin *origin) {
    json_text(json, "path", origin->path);
    json_text(json, "process_name", origin->process_name);
    json_count(json, "process_id", origin->process_id);
    json_text(json, "device_name", origin->device_name);
    json_count(json, "vendor_id", origin->vendor_id);
    json_count(json, "device_id", origin->device_id);
    json_count(json, "driver_version", origin->driver_version);
    json_bool(json, "cut_short", origin->cut_short);
}

gpulap_stats *create_capture_stats(void) {
    gpulap_stats *stats;
    gpulap_create_stats(&(gpulap_stats_options){.window_frames = GPULAP_ALL_FRAMES, .host = host_without_warnings()},
                        &stats);
    return stats;
}

char *path_text(const gpulap_summary *summary, uint32_t path) {
    size_t size = 0;
    for (uint32_t at = path; at != GPULAP_NO_PATH; at = summary->paths[at].parent)
        size += strlen(summary->paths[at].name) + 1;
    char *text = allocate_zeroed(size, 1), *end = text + size - 1;
    for (uint32_t at = path; at != GPULAP_NO_PATH; at = summary->paths[at].parent) {
        const size_t length = strlen(summary->paths[at].name);
        if (at != path)
            *--end = '/';
        end = memcpy(end - length, summary->paths[at].name, length);
    }
    return text;
}

void print_path(const gpulap_summary *summary, uint32_t path) {
    char *text = path_text(summary, path);
    print(STYLE_PLAIN, "%s", text);
    release(text);
    if (summary->paths[path].queue)
        print(STYLE_DIM, " [%s]", summary->paths[path].queue_name);
}
