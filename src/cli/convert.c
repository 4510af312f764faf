/* gpulap convert: a capture, replayed into one of the library's file sinks. */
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

int convert_command(char **arguments) {
    const char *path = NULL;
    const struct option options[] = {{"output", "FILE", read_path, &path, "the file to write", 'o'}, {0}};
    read_options(&usage, options, arguments);
    if (!path)
        refuse_usage(&usage, "convert needs -o FILE");

    struct output output;
    if (!begin_output(&output, path, arguments[0]))
        return EXIT_TROUBLE;
    gpulap_sink sink;
    bool is_whole = open_output_sink(&output, &sink);
    if (is_whole) {
        is_whole = was_read(read_capture(arguments[0], &sink));
        is_whole &= sink.close(sink.user) == GPULAP_OK;
    }
    return end_output(&output, is_whole) ? EXIT_OK : EXIT_TROUBLE;
}
