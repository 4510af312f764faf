/* gpulap convert: a capture, replayed into one of the library's file sinks. */
#include "cli/convert/convert.h"

#include "cli/common/terminal.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "os/file.h"
#include "sinks/file_sink.h"

#include <ctype.h>
#include <string.h>

static const struct usage usage = {
    .command = "convert",
    .operands = "CAPTURE -o FILE",
    .operand_count = 1,
    .about = "Writes a capture in the format that FILE's extension names: .pftrace for Perfetto, .json for\n"
             "Chrome JSON, .csv, or .folded for flame graphs. After a failure, FILE is as it was.\n"
             "A CAPTURE of - is stdin, and a FILE of - is stdout.",
    .examples = "  gpulap convert game.gpulap -o game.pftrace\n"
                "  gpulap convert game.gpulap -o game.csv\n"
                "  gpulap convert game.gpulap -o - --format folded | flamegraph.pl >game.svg",
};

const char *read_format(const char *text, void *value) {
    static const char *const extensions[] = {".pftrace", ".json", ".csv", ".folded", ".gpulap"};
    char word[16] = "", rest;
    const bool is_one_word = sscanf(text, "%15s %c", word, &rest) == 1;
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (size_t i = 0; is_one_word && i < GPULAP_COUNT_OF(extensions); i++) {
        if (strcmp(word + (*word == '.'), extensions[i] + 1) == 0) {
            *(const char **)value = extensions[i];
            return NULL;
        }
    }
    return FORMAT_NAMES;
}

static bool is_binary(const char *format) {
    return strcmp(format, ".gpulap") == 0 || strcmp(format, ".pftrace") == 0;
}

const char *choose_format(const char *given, const char *path, const char *format) {
    const char *named = NULL;
    read_format(extension_of(given), (void *)&named);
    const char *const chosen = format ? format : named;
    if (!chosen && is_stream(path))
        say_error("-o %s needs --format: " FORMAT_NAMES, given);
    else if (!named && !is_stream(path))
        say_error("\"%s\" must end in %s", given, format ? format : ".gpulap, .pftrace, .json, .csv or .folded");
    else if (named && named != chosen)
        say_error("--format %s does not agree with the name %s", chosen + 1, given);
    else if (gpulap_is_standard_stream(path) && is_terminal(stdout) && chosen && is_binary(chosen))
        say_error("will not write %s to a terminal, since it is binary", chosen + 1);
    else
        return chosen;
    return NULL;
}

/* Passes a capture on to a file sink, and notes whether there was anything in it. */
struct relay {
    const gpulap_sink *sink;
    bool has_begun;
};

static void relay_start(void *user, const gpulap_timeline_info *info) {
    struct relay *relay = user;
    relay->has_begun = true;
    relay->sink->start(relay->sink->user, info);
}

static void relay_frame(void *user, const gpulap_frame *frame) {
    const gpulap_sink *sink = ((struct relay *)user)->sink;
    sink->frame(sink->user, frame);
}

static void relay_events(void *user, const gpulap_event *events, size_t count) {
    const gpulap_sink *sink = ((struct relay *)user)->sink;
    sink->events(sink->user, events, count);
}

static gpulap_result copy_capture(const char *capture, const gpulap_sink *sink) {
    struct relay relay = {.sink = sink};
    gpulap_result result = read_capture(
        capture, &(gpulap_sink){.user = &relay, .start = relay_start, .frame = relay_frame, .events = relay_events});
    if (result == GPULAP_ERROR_TRUNCATED && !relay.has_begun) {
        say_error("%s ends before its first record, so there is nothing to convert", capture);
        result = GPULAP_ERROR_FILE;
    }
    if (result != GPULAP_OK)
        gpulap_file_sink_mark_cut_short(sink);
    return sink->close(sink->user) == GPULAP_OK ? result : GPULAP_ERROR_FILE;
}

gpulap_result convert_capture(const char *capture, const char *path, const char *format) {
    gpulap_sink sink;
    struct staged_file output;
    if (!begin_output(&output, path))
        return GPULAP_ERROR_FILE;
    const gpulap_result result =
        open_output_sink(&output, format, &sink) ? copy_capture(capture, &sink) : GPULAP_ERROR_FILE;
    return end_output(&output, was_read(result)) ? result : GPULAP_ERROR_FILE;
}

int convert_command(char **arguments) {
    const char *given = NULL, *format = NULL;
    const struct option options[] = {
        {"output", "FILE", read_path, &given, "the file to write", 'o'},
        FORMAT_OPTION(&format),
        {0},
    };
    read_options(&usage, options, arguments);
    if (!given)
        refuse_usage(&usage, "convert needs -o FILE");

    const char *const path = choose_output(given, arguments[0]);
    format = path ? choose_format(given, path, format) : NULL;
    return format && was_read(convert_capture(arguments[0], path, format)) ? EXIT_OK : EXIT_TROUBLE;
}
