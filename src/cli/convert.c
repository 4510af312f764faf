/* gpulap convert: a capture, replayed into one of the library's file sinks. */
#include "cli/convert.h"

#include "cli/input.h"
#include "cli/output.h"

static const struct usage usage = {
    .command = "convert",
    .operands = "CAPTURE -o FILE",
    .operand_count = 1,
    .about = "Writes a capture in the format that FILE's extension names: .pftrace for Perfetto, .json for\n"
             "Chrome JSON, .csv, or .folded for flame graphs. After a failure, FILE is as it was.",
    .examples = "  gpulap convert game.gpulap -o game.pftrace\n"
                "  gpulap convert game.gpulap -o game.csv",
};

gpulap_result convert_capture(const char *capture, const char *path) {
    struct output output;
    if (!begin_output(&output, path, capture))
        return GPULAP_ERROR_FILE;
    gpulap_sink sink;
    gpulap_result result = GPULAP_ERROR_FILE;
    if (open_output_sink(&output, &sink)) {
        result = read_capture(capture, &sink);
        result = sink.close(sink.user) == GPULAP_OK ? result : GPULAP_ERROR_FILE;
    }
    return end_output(&output, was_read(result)) ? result : GPULAP_ERROR_FILE;
}

int convert_command(char **arguments) {
    const char *path = NULL;
    const struct option options[] = {{"output", "FILE", read_path, &path, "the file to write", 'o'}, {0}};
    read_options(&usage, options, arguments);
    if (!path)
        refuse_usage(&usage, "convert needs -o FILE");

    return was_read(convert_capture(arguments[0], path)) ? EXIT_OK : EXIT_TROUBLE;
}
