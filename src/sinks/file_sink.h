/* The file sink, as the flight recorder and the command use it. */
#ifndef GPULAP_SINKS_FILE_SINK_H
#define GPULAP_SINKS_FILE_SINK_H

#include "formats/format.h"

#include <gpulap/sinks.h>

/* The format called `name`, or if that is null, the one of the path's extension. It is null for a capture. */
gpulap_result gpulap_pick_format(struct host *host, const char *path, const char *name, const struct format **format);

/* As gpulap_open_file_sink, for a path that is expanded already, and with `host` in place of the options'.
 * Nothing is done for this sink at exit. */
gpulap_result gpulap_file_sink_open(struct host *host, const char *path, const gpulap_file_options *options,
                                    gpulap_sink *sink);

/* Makes a capture read as cut short once it is closed, as the copy of one that was cut short must. */
void gpulap_file_sink_mark_cut_short(const gpulap_sink *sink);

#endif
