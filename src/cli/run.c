/* gpulap run: a program under the layer, and then its report. POSIX only. */
#include "base/file.h"
#include "cli/child.h"
#include "cli/mem.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/terminal.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAYER_NAME "VK_LAYER_GPULAP_profiler"
#define LAYER_MANIFEST "VkLayer_gpulap.json"

static const struct usage usage = {
    .command = "run",
    .operands = "[--] PROGRAM [ARGUMENTS...]",
    .operand_count = 1,
    .runs_program = true,
    .about = "Runs a Vulkan program under gpulap's layer, and prints its report and its peak memory. Exits as\n"
             "the program did; with 125 if gpulap fails first, 126 if it cannot start, 127 if it is not found.",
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

static bool enable_layer(const char *path, double budget, bool draws) {
    char *folder = find_layer();
    if (!folder)
        return false;
    /* The loader ignores the second variable where the first is set. Ours goes nearest to the program. */
    put_first(getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", folder);
    put_first("VK_INSTANCE_LAYERS", LAYER_NAME);
    release(folder);

    setenv("GPULAP_OUTPUT", path, true);
    setenv("GPULAP_OUTPUT_EXCLUSIVE", "1", true);
    if (draws)
        setenv("GPULAP_DRAWS", "1", true);
    if (!isnan(budget)) {
        char *percent = format_text("%f", budget * 100);
        setenv("GPULAP_BUDGET_PERCENT", percent, true);
        release(percent);
    }
    return true;
}

/* ---- The files ---- */

/* Where the layer writes: `path`, and NAME.PID.EXT or NAME.PID-N.EXT beside it. */
struct destination {
    char *path;      /* absolute, since the program may change its folder */
    char *kept_path; /* where an earlier file of that name waits, or null */
    glob_t earlier;
};

static void list_outputs(const char *path, glob_t *found) {
    const char *extension = extension_of(path);
    char *stem = allocate_zeroed(strlen(path) + 1, 3), *end = stem;
    for (const char *at = path; at != extension; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            end = stpcpy(end, "[0-9]*");
            at++;
        } else {
            end = stpcpy(end, strchr("*?[\\", *at) ? "\\" : "");
            *end++ = *at;
        }
    }
    char *first = format_text("%s%s", stem, extension), *others = format_text("%s.[0-9]*%s", stem, extension);
    *found = (glob_t){0};
    glob(first, 0, NULL, found);
    glob(others, GLOB_APPEND, NULL, found);
    release(others);
    release(first);
    release(stem);
}

/* Tries the format and the folder now, rather than after an hour's play. */
static bool can_write(const char *path) {
    struct output trial;
    if (!begin_output(&trial, path, ""))
        return false;
    gpulap_sink sink;
    if (!trial.final_path)
        say_error("cannot write %s: it is not a regular file", path);
    const bool opened = trial.final_path && open_output_sink(&trial, &sink) && sink.close(sink.user) == GPULAP_OK;
    end_output(&trial, false);
    return opened;
}

/* The layer claims the name by creating it, so an earlier file moves aside until there is a new one. */
static bool clear_destination(struct destination *destination) {
    destination->kept_path = format_text("%s.%ld.old", destination->path, (long)getpid());
    if (rename(destination->path, destination->kept_path) != 0) {
        const int error = errno;
        release(destination->kept_path);
        destination->kept_path = NULL;
        if (error != ENOENT) {
            say_error("cannot replace %s: %s", destination->path, strerror(error));
            return false;
        }
    }
    list_outputs(destination->path, &destination->earlier);
    return true;
}

static bool is_listed(const glob_t *list, const char *path) {
    for (size_t i = 0; i < list->gl_pathc; i++)
        if (strcmp(list->gl_pathv[i], path) == 0)
            return true;
    return false;
}

/* Lists what the program wrote, the largest first: the first device is often only a probe. */
static void settle_destination(struct destination *destination, glob_t *found, path_list *written) {
    list_outputs(destination->path, found);
    off_t largest_bytes = 0;
    for (size_t i = 0; i < found->gl_pathc; i++) {
        struct stat status;
        if (is_listed(&destination->earlier, found->gl_pathv[i]) || stat(found->gl_pathv[i], &status) != 0)
            continue;
        const char **last = APPEND(written);
        *last = found->gl_pathv[i];
        if (status.st_size > largest_bytes) {
            largest_bytes = status.st_size;
            *last = written->items[0];
            written->items[0] = found->gl_pathv[i];
        }
    }
    if (destination->kept_path &&
        (is_listed(found, destination->path) ? unlink(destination->kept_path)
                                             : rename(destination->kept_path, destination->path)))
        say_warning("the earlier %s is now %s", destination->path, destination->kept_path);
    globfree(&destination->earlier);
    release(destination->kept_path);
}

/* ---- The report ---- */

static void write_outcome(const struct child_outcome *outcome, const path_list *written,
                          const struct analysis *analysis) {
    struct json json = {.stream = stdout};
    json_object(&json, NULL);
    json_count(&json, "exit_code", (uint64_t)outcome->exit_code);
    json_object(&json, "peaks");
    write_usage(&json, &outcome->peaks);
    json_end(&json);
    json_array(&json, "files");
    for (size_t i = 0; i < written->count; i++)
        json_text(&json, NULL, written->items[i]);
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

static void print_outcome(const struct child_outcome *outcome, const struct analysis *analysis) {
    if (analysis) {
        putchar('\n');
        print_report(analysis, DEFAULT_REPORT_ROWS);
    }
    const int64_t peaks[] = {outcome->peaks.dedicated_bytes, outcome->peaks.gpu_system_bytes,
                             outcome->peaks.resident_bytes};
    const char *const names[] = {"GPU memory (VRAM)", "system memory held by the GPU driver", "resident memory"};
    print_heading("Peak memory of the process tree", NULL);
    for (size_t i = 0; i < GPULAP_COUNT_OF(peaks); i++)
        printf("%10s  %s\n", peaks[i] == GPULAP_UNKNOWN ? "unknown" : size_text((double)peaks[i]).text, names[i]);
}

static void report_outcome(const char *program, const struct child_outcome *outcome, const path_list *written,
                           bool as_json) {
    const bool has_capture = written->count && is_capture_name(written->items[0]);
    struct analysis *analysis = has_capture ? analyse_capture(written->items[0], ALL_FRAMES) : NULL;
    if (as_json)
        write_outcome(outcome, written, analysis);
    else
        print_outcome(outcome, analysis);
    free_analysis(analysis);

    if (outcome->signal_number)
        say("%s was ended by a signal: %s", program, strsignal(outcome->signal_number));
    if (!written->count)
        say("%s used no Vulkan, so there is no capture", program);
    for (size_t i = 0; i < written->count; i++)
        say("wrote %s", written->items[i]);
    if (written->count && !has_capture)
        say("the timing report needs -o FILE.gpulap, which 'gpulap convert' turns into any other format");
}

static int profile(char **arguments, struct destination *destination, bool as_json) {
    const struct child_outcome outcome = run_child(arguments, as_json);
    glob_t found;
    path_list written = {0};
    settle_destination(destination, &found, &written);
    if (outcome.started)
        report_outcome(arguments[0], &outcome, &written, as_json);
    RELEASE_ARRAY(&written);
    globfree(&found);
    /* A shell leaves its loop or script only if the command itself died of the interrupt. */
    if (outcome.signal_number == SIGINT && fflush(stdout) == 0)
        (void)raise(SIGINT);
    return outcome.exit_code;
}

/* For release(). */
static char *choose_path(const char *given, const char *program) {
    char folder[GPULAP_MAX_PATH_BYTES] = ".";
    if (given && given[0] == '/')
        return format_text("%s", given);
    return format_text("%s/%s%s", getcwd(folder, sizeof folder) ? folder : ".", given ? given : file_name_of(program),
                       given ? "" : ".gpulap");
}

int run_command(char **arguments) {
    const char *given_path = NULL;
    double budget = NAN;
    bool draws = false, as_json = false;
    const struct option options[] = {
        {"output", "FILE", read_path, &given_path, "the capture or trace to write (default PROGRAM.gpulap)", 'o'},
        {"budget", "PERCENT", read_percent, &budget, "the most GPU time that timestamps may add; scopes take turns", 0},
        {"draws", NULL, NULL, &draws, "time each draw and dispatch too", 0},
        JSON_OPTION(&as_json),
        {0},
    };
    read_options(&usage, options, arguments);
    if (budget > 1)
        refuse_usage(&usage, "--budget takes at most 100%%");

    struct destination destination = {.path = choose_path(given_path, arguments[0])};
    const bool is_ready =
        can_write(destination.path) && enable_layer(destination.path, budget, draws) && clear_destination(&destination);
    const int code = is_ready ? profile(arguments, &destination, as_json) : EXIT_RUN_FAILED;
    release(destination.path);
    return code;
}
