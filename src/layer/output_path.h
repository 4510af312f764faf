/* Chooses the file of each device, so that none harms another's, in this process, another or an earlier run.
 *
 * A device writes to the name that the user gave if that is free, and otherwise to NAME.PID.EXT or NAME.PID-N.EXT. It
 * can take the name later: from an earlier run's file, once it has frames enough, and from a device of its own process
 * that has a lower priority, since programs often try out a device before they make the real one. */
#ifndef GPULAP_LAYER_OUTPUT_PATH_H
#define GPULAP_LAYER_OUTPUT_PATH_H

#include "os/path.h"

struct output_path {
    char wanted[GPULAP_MAX_PATH_BYTES];
    char actual[GPULAP_LONG_PATH_BYTES];
    bool is_new; /* no file had the actual path before */
};

/* Fills in the path. False, after a diagnostic, if there can be none. */
bool output_path_choose(struct output_path *path, struct host *host, const char *setting, bool is_exclusive);

/* Says whether the file could be opened. If not, removes the empty one that choosing made. */
void output_path_confirm(struct output_path *path, bool is_open);

/* Moves the file to the user's name if this priority is higher than that of the device which has it, or if an earlier
 * run's file has it and `may_replace`. */
void output_path_promote(struct output_path *path, uint64_t priority, bool may_replace);

/* Goes before the path's memory is freed. */
void output_path_release(const struct output_path *path);

#endif
