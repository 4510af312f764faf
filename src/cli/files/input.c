/* Reading a capture, and what the report and the diff both print about one. */
#include "cli/files/input.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "os/file.h"

#include <gpulap/capture.h>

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

gpulap_result read_capture(const char *path, const gpulap_sink *sink) {
    if (gpulap_is_standard_stream(path) && isatty(fileno(stdin))) {
        say_error("- reads a capture from stdin, which is a terminal: pipe one in, or name a file");
        return GPULAP_ERROR_FILE;
    }
    const gpulap_result result =
        gpulap_replay(path, sink, &(gpulap_replay_options){.progress = show_reading, .host = program_host.callbacks});
    clear_progress();
    return result;
}

void write_capture_info(struct json *json, const struct capture_info *capture) {
    json_text(json, "path", capture->path);
    json_text(json, "process_name", capture->process_name);
    json_count(json, "process_id", capture->process_id);
    json_text(json, "device_name", capture->device_name);
    json_count(json, "vendor_id", capture->vendor_id);
    json_count(json, "device_id", capture->device_id);
    json_count(json, "driver_version", capture->driver_version);
    json_text(json, "driver", capture->driver_name);
    json_bool(json, "cut_short", capture->cut_short);
}

void print_path(const gpulap_summary *summary, uint32_t path) {
    char *text = path_text(&program_host, summary, path);
    print(STYLE_PLAIN, "%s", text);
    release(text);
    if (summary->paths[path].queue)
        print(STYLE_DIM, " [%s]", summary->paths[path].queue_name);
}
