/* Chooses the file of each device, so that none harms another's, in this process, another or an earlier run.
 *
 * A device writes to the name that the user gave if that is free, and otherwise to NAME.PID.EXT or NAME.PID-N.EXT. From
 * there it takes the name later: from an earlier run's file, once it has shown that it is worth keeping, and from a
 * device of its own process that has less merit. Programs often try out a device before they make the real one. */
#ifndef GPULAP_LAYER_CLAIM_H
#define GPULAP_LAYER_CLAIM_H

#include "layer/settings.h"
#include "os/path.h"

struct claim {
    char wanted[GPULAP_MAX_PATH_BYTES];
    char path[GPULAP_LONG_PATH_BYTES];
    bool is_new; /* no file had that path before */
};

/* Fills in the path. False, after a diagnostic, if there can be none. */
bool claim_stake(struct claim *claim, const struct settings *settings);

/* Says whether the file could be opened. If not, removes the empty one that staking made. */
void claim_confirm(struct claim *claim, bool is_open);

/* Takes the user's name if this merit is enough. `is_proven` lets it replace an earlier run's file. */
void claim_press(struct claim *claim, uint64_t merit, bool is_proven);

/* Goes before the claim's memory is freed. */
void claim_end(const struct claim *claim);

#endif
