/* gpulap run: a program under the layer, and then its report. POSIX only. */
#include "cli/run/run.h"

#include "cli/common/terminal.h"
#include "cli/convert/convert.h"
#include "cli/files/output.h"
#include "cli/mem/mem.h"
#include "cli/report/report.h"
#include "cli/report/report_json.h"
#include "cli/report/report_text.h"
#include "cli/run/child.h"
#include "cli/run/destination.h"
#include "cli/view/view.h"
#include "os/file.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define LAYER_NAME "VK_LAYER_GPULAP_profiler"
#define LAYER_MANIFEST "VkLayer_gpulap.json"

static const struct usage usage = {
    .command = "run",
    .operands = "[--] PROGRAM [ARGUMENTS...]",
    .operand_count = 1,
    .runs_program = true,
    .about = "Runs a Vulkan program under gpulap's layer, and prints its report and its peak memory. Exits as\n"
             "the program did; with 125 if gpulap fails, 126 if it cannot start, 127 if it is not found.",
    .examples = "  gpulap run vkcube --c 500\n"
                "  gpulap run -o game.gpulap --budget 1% -- ./game --level 3",
};

/* ---- The environment ---- */

/* The folder of the layer's manifest, for release(): beside this program, built or installed. Null if it is missing. */
static char *find_layer(void) {
    char program[GPULAP_MAX_PATH_BYTES] = "", folder[GPULAP_MAX_PATH_BYTES];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        (void)snprintf(program, sizeof program, "%s", INSTALLED_PROGRAM);
    const char *const places[] = {"../share", INSTALLED_DATA_FROM_PROGRAM};
    for (size_t i = 0; i < GPULAP_COUNT_OF(places); i++) {
        char *manifest = format_text("%.*s%s/vulkan/explicit_layer.d/" LAYER_MANIFEST,
                                     (int)(file_name_of(program) - program), program, places[i]);
        const bool is_there = realpath(manifest, folder);
        release(manifest);
        if (is_there)
            return format_text("%.*s", (int)(file_name_of(folder) - folder - 1), folder);
    }
    say_error("cannot find the layer: ../share/vulkan/explicit_layer.d/" LAYER_MANIFEST " is missing beside %s",
              program);
    return NULL;
}

static void put_first(const char *variable, const char *item) {
    const char *others = getenv(variable);
    char *list = others && *others ? format_text("%s:%s", item, others) : format_text("%s", item);
    setenv(variable, list, true);
    release(list);
}

/* The layer's settings that are options. */
struct layer_options {
    double budget;            /* NAN for none */
    uint32_t hang_timeout_ms; /* UINT32_MAX for the default */
    bool hunt, draws, counts, shader_stats;
    tag_conditions tags;
};

/* They come after any that the variable has, and so win over those. False, having said why, if the layer would refuse
 * them. */
static bool pass_on_tags(const tag_conditions *tags) {
    const char *inherited = getenv("GPULAP_TAGS");
    char *list = format_text("%s", inherited ? inherited : "");
    for (size_t i = 0; i < tags->count; i++) {
        char *tag = format_text("%s=%s", tags->items[i].key, tags->items[i].value);
        append_text(&program_host, &list, "%s", *list ? "," : "");
        for (const char *at = tag; *at; at++)
            append_text(&program_host, &list, "%s%c", *at == ',' || *at == '\\' ? "\\" : "", *at);
        release(tag);
    }
    const bool fits = strlen(list) < GPULAP_MAX_TAG_SETTING_BYTES;
    if (fits)
        setenv("GPULAP_TAGS", list, true);
    else
        say_error("the tags take more than %d bytes together", GPULAP_MAX_TAG_SETTING_BYTES);
    release(list);
    return fits;
}

static bool enable_layer(const char *path, const struct layer_options *options) {
    char *folder = find_layer();
    if (!folder)
        return false;
    /* The loader ignores the second variable where the first is set. Ours goes nearest to the program. */
    put_first(getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", folder);
    put_first("VK_INSTANCE_LAYERS", LAYER_NAME);
    release(folder);

    setenv("GPULAP_OUTPUT", path, true);
    setenv("GPULAP_OUTPUT_EXCLUSIVE", "1", true);
    if (options->draws)
        setenv("GPULAP_DRAWS", "1", true);
    if (options->counts)
        setenv("GPULAP_COUNTS", "1", true);
    if (options->shader_stats)
        setenv("GPULAP_SHADER_STATS", "1", true);
    if (options->hunt)
        setenv("GPULAP_HUNT", "1", true);
    if (options->hang_timeout_ms != UINT32_MAX) {
        char *timeout = format_text("%u", options->hang_timeout_ms);
        setenv("GPULAP_HANG_TIMEOUT_MS", timeout, true);
        release(timeout);
    }
    if (!isnan(options->budget)) {
        char *percent = format_text("%f", options->budget * 100);
        setenv("GPULAP_BUDGET_PERCENT", percent, true);
        release(percent);
    }
    return !options->tags.count || pass_on_tags(&options->tags);
}

/* ---- The report ---- */

static void write_result(const struct child_result *result, const struct destination *destination,
                         const struct analysis *analysis) {
    struct json json = {.stream = stdout};
    json_object(&json, NULL);
    json_count(&json, "exit_code", (uint64_t)result->exit_code);
    json_object(&json, "peaks");
    write_usage(&json, &result->peaks);
    json_end(&json);
    json_array(&json, "files");
    for (size_t i = 0; i < destination->files.count; i++)
        json_text(&json, NULL, destination->files.items[i]);
    json_end(&json);
    if (analysis) {
        json_object(&json, "report");
        write_report(&json, analysis, false);
        json_end(&json);
    } else {
        json_text(&json, "report", NULL);
    }
    json_end(&json);
}

static void print_result(const struct child_result *result, const struct analysis *analysis) {
    if (analysis) {
        putchar('\n');
        print_report(analysis, DEFAULT_REPORT_ROWS);
    }
    const int64_t peaks[] = {result->peaks.dedicated_bytes, result->peaks.gpu_system_bytes,
                             result->peaks.resident_bytes};
    const char *const names[] = {"GPU memory (VRAM)", "system memory held by the GPU driver", "resident memory"};
    print_heading("Peak memory of the process tree", NULL);
    for (size_t i = 0; i < GPULAP_COUNT_OF(peaks); i++)
        printf("%10s  %s\n", peaks[i] == GPULAP_UNKNOWN ? "unknown" : size_text((double)peaks[i]).text, names[i]);
}

/* False if a file could not be written. */
static bool report_result(const char *program, const struct child_result *result, struct destination *destination,
                          bool as_json) {
    collect_captures(destination, result->exit_code == 0);
    const bool has_capture = destination->captures.count;
    struct analysis *analysis = has_capture ? analyse_capture(destination->captures.items[0].path, ALL_FRAMES) : NULL;
    const bool is_written = finish_destination(destination);
    if (analysis)
        analysis->capture.path = destination->is_stdout ? "-" : destination->files.items[0];
    if (destination->is_stdout) {
        (void)dup2(STDERR_FILENO, STDOUT_FILENO);
        open_terminal();
    }
    if (as_json)
        write_result(result, destination, analysis);
    else
        print_result(result, analysis);
    free_analysis(analysis);

    if (result->signal_number)
        say("%s was ended by a signal: %s", program, strsignal(result->signal_number));
    if (!has_capture)
        say("%s %s, so there is no capture", program,
            result->exit_code ? "ended before any Vulkan work was recorded" : "gave Vulkan no work");
    for (size_t i = 0; i < destination->files.count; i++)
        say("wrote %s", destination->files.items[i]);
    return is_written;
}

/* Closes the viewer, which may be null. */
static int profile(char **arguments, struct destination *destination, bool as_json, struct viewer *viewer) {
    const struct child_result result = run_child(arguments, as_json || destination->is_stdout);
    if (viewer)
        stop_looking_for_captures(viewer);
    const bool is_written = !result.started || report_result(arguments[0], &result, destination, as_json);
    if (viewer)
        close_viewer(viewer, result.signal_number != SIGINT && result.signal_number != SIGTERM);
    /* A shell leaves its loop or script only if the command itself died of the interrupt. */
    if (result.signal_number == SIGINT && fflush(stdout) == 0)
        (void)raise(SIGINT);
    return result.exit_code || is_written ? result.exit_code : EXIT_RUN_FAILED;
}

int run_command(char **arguments) {
    const char *given_path = NULL, *format = NULL;
    struct layer_options layer = {.budget = NAN, .hang_timeout_ms = UINT32_MAX};
    bool as_json = false, should_view = false;
    uint32_t port = 0;
    const struct option options[] = {
        {"output", "FILE", read_path, &given_path, "the capture or trace to write (default PROGRAM.gpulap)", 'o'},
        FORMAT_OPTION(&format),
        {"tag", "KEY=VALUE", read_tags, &layer.tags, "give every frame this tag, such as build=1234; repeatable", 0},
        {"budget", "PERCENT", read_percent, &layer.budget,
         "the most GPU time that timestamps may add; scopes are sampled", 0},
        {"draws", NULL, NULL, &layer.draws, "time each draw and dispatch too, under its pipeline's name", 0},
        {"counts", NULL, NULL, &layer.counts, "count the draws, dispatches and barriers in each scope", 0},
        {"shader-stats", NULL, NULL, &layer.shader_stats, "record the compiler's statistics, such as registers", 0},
        {"hang-timeout", "MS", read_count, &layer.hang_timeout_ms,
         "report GPU work that is stuck this long (default 1500)", 0},
        {"hunt", NULL, NULL, &layer.hunt, "put barriers between scopes, so that a hang has one suspect", 0},
        {"view", NULL, NULL, &should_view, "serve a page that follows the capture, as gpulap view does", 0},
        PORT_OPTION(&port),
        JSON_OPTION(&as_json),
        {0},
    };
    read_options(&usage, options, arguments);
    if (layer.budget > 1)
        refuse_usage(&usage, "--budget takes at most 100%%");
    if (port && !should_view)
        refuse_usage(&usage, "--port goes with --view");

    struct destination destination;
    bool is_ready = open_destination(&destination, given_path, format, arguments[0]) &&
                    enable_layer(destination.capture_path, &layer);
    if (is_ready && as_json && destination.is_stdout) {
        say_error("--json and -o %s both need stdout", given_path);
        is_ready = false;
    }
    struct viewer *viewer = NULL;
    if (is_ready && should_view)
        is_ready = (viewer = view_run(destination.capture_path, destination.path, port)) != NULL;
    const int code = is_ready ? profile(arguments, &destination, as_json, viewer) : EXIT_RUN_FAILED;
    free_destination(&destination);
    RELEASE_ARRAY(&layer.tags);
    return code;
}
