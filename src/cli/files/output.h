/* Where a command's output goes. A file is replaced all at once or not at all. */
#ifndef GPULAP_CLI_OUTPUT_H
#define GPULAP_CLI_OUTPUT_H

#include <gpulap/sink.h>

struct staged_file {
    const char *path;
    char *final_path;   /* where `path` leads; null for a stream, which is written directly */
    char *working_path; /* write to this: it has the same extension */
};

/* The path to write for what the user gave: "-" for any name of stdout, so that what the shell has opened is not
 * replaced. Null, having said why, if it cannot be written, or if writing would harm `input`, which may be "-", or a
 * file that another program is writing. */
const char *choose_output(const char *path, const char *input);

/* False, having said why, if `path` is a folder or read-only. One output at a time. */
bool begin_output(struct staged_file *output, const char *path);

/* Opens the library's sink, set to skip nothing. `format` is an extension, or null for the path's own. False,
 * having said why, on failure. */
bool open_output_sink(struct staged_file *output, const char *format, gpulap_sink *sink);

/* Puts the file in place if it `is_whole`, and otherwise removes it. True if it is in place. */
bool end_output(struct staged_file *output, bool is_whole);

/* The last part of a path, and its end from the last dot on, or "". */
const char *file_name_of(const char *path);
const char *extension_of(const char *path);

bool is_capture_name(const char *path);
bool is_stream(const char *path); /* stdout, a pipe or a device */

/* The same for every path that leads to one file. 0 if that is not known. */
uint64_t hash_of_file(const char *path);

#endif
