/* Writes a capture in another format. */
#ifndef GPULAP_CLI_CONVERT_H
#define GPULAP_CLI_CONVERT_H

#include "cli/common/options.h"

#include <gpulap/base.h>

int convert_command(char **arguments);

#define FORMAT_NAMES "pftrace, json, csv, folded or gpulap"

/* Reads the name of a format as users type it, and gives its extension, such as ".csv". */
const char *read_format(const char *text, void *value);

#define FORMAT_OPTION(extension) \
    { "format", "NAME", read_format, extension, "for -o -: " FORMAT_NAMES, 0 }

/* The extension of the format to write to `path`, which choose_output gave for `given`. `format` is the option's, or
 * null. Null, having said why, if there is none, if the two disagree, or if a terminal would get a binary format. */
const char *choose_format(const char *given, const char *path, const char *format);

/* `format` is an extension, and a file must have it. Has said why, unless it returns GPULAP_OK. A file is in place if
 * the result was_read(). */
gpulap_result convert_capture(const char *capture, const char *path, const char *format);

#endif
