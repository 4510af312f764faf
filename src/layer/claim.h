/* Chooses the file of each device, so that none overwrites another's, in this process or another.
 *
 * The first device to need a file gets the name that the user gave, and the others NAME.PID.EXT or NAME.PID-N.EXT.
 * Programs often try out a device before they make the real one, so within a process a better claim takes over. */
#ifndef GPULAP_LAYER_CLAIM_H
#define GPULAP_LAYER_CLAIM_H

#include "layer/settings.h"

/* The merit of a device is its number of frames once it is closed, or one of these. */
#define MERIT_RUNNING (UINT64_MAX - 1)
#define MERIT_PRESENTS UINT64_MAX

struct claim {
    char wanted[GPULAP_MAX_PATH_BYTES];
    char path[GPULAP_MAX_PATH_BYTES + 32];
    uint64_t serial;
    bool is_new; /* no file had that path before */
};

/* Fills in the path. False, after a diagnostic, if the user's makes no sense. */
bool claim_stake(struct claim *claim, const struct settings *settings);

/* Removes the empty file that staking made, for a sink that could not be opened. */
void claim_withdraw(const struct claim *claim);

/* Swaps files with the holder of the user's name, if that is of this process and has less merit. */
void claim_press(struct claim *claim, uint64_t merit);

#endif
