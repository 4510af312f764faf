/* Replaces a file all at once or not at all. */
#ifndef GPULAP_CLI_OUTPUT_H
#define GPULAP_CLI_OUTPUT_H

#include <gpulap/sink.h>

struct output {
    const char *path;
    char *final_path;   /* where `path` leads; null for a device or a pipe, which is written directly */
    char *working_path; /* write to this: it has the same extension */
};

/* False, having said why, if `path` is a folder, read-only or the same file as `input`. One output at a time. */
bool begin_output(struct output *output, const char *path, const char *input);

/* Opens the library's sink for the extension, which skips nothing. False, having said why, on failure. */
bool open_output_sink(struct output *output, gpulap_sink *sink);

/* Puts the file in place if it `is_whole`, and otherwise removes it. True if it is in place. */
bool end_output(struct output *output, bool is_whole);

/* The last part of a path, and its end from the last dot on, or "". */
const char *file_name_of(const char *path);
const char *extension_of(const char *path);

bool is_capture_name(const char *path);
bool is_pipe_or_device(const char *path);

#endif
