/* gpulap view: serves the page for some captures, which may still be growing. Where the command is built without
 * libmicrohttpd, unavailable.c stands in for this whole folder. */
#ifndef GPULAP_CLI_VIEW_H
#define GPULAP_CLI_VIEW_H

#include "cli/common/options.h"

int view_command(char **arguments);

/* For `gpulap run --view`. */

struct viewer;

/* Serves each capture that appears whose path begins as `path` does up to its extension, and calls it `name`. Prints
 * the address on stderr. Null, having said why, on failure. */
struct viewer *view_run(const char *path, const char *name, uint32_t port);

/* Call it once no more can appear, and before they are renamed. */
void stop_looking_for_captures(struct viewer *viewer);

/* Goes on serving until the user interrupts, if it `should_wait` and has a capture, and then frees the viewer. */
void close_viewer(struct viewer *viewer, bool should_wait);

#define PORT_OPTION(port) \
    { "port", "N", read_count, port, "serve the page on this port (default: any free one)", 0 }

#endif
