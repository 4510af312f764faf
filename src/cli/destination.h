/* The files of `gpulap run`: where the layer writes, and what the user is left with. POSIX only. */
#ifndef GPULAP_CLI_DESTINATION_H
#define GPULAP_CLI_DESTINATION_H

#include "cli/program.h"

#include <glob.h>

struct destination {
    char *path;          /* asked for; absolute, since the program may change its folder */
    char *capture_path;  /* the layer writes this, and NAME.PID.gpulap or NAME.PID-N.gpulap beside it */
    size_t prefix_bytes; /* that a capture's name has in front, if it is only the way to another format */
    char *kept_path;     /* where an earlier capture of that name waits, or null */
    glob_t earlier;
    GPULAP_ARRAY(char *) files; /* that this run wrote, the largest capture first */
};

/* `given` is null for PROGRAM.gpulap. Touches no file. */
struct destination choose_destination(const char *given, const char *program);

/* Makes way for the layer. False, having said why, if the file cannot be written. */
bool clear_destination(struct destination *destination);

/* Once the program has ended: lists its captures in `files`, and puts back an earlier one that nothing replaced. */
void settle_destination(struct destination *destination);

/* Turns `files` into the format that was asked for. */
void convert_destination(struct destination *destination);

void free_destination(struct destination *destination);

#endif
