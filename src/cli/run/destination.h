/* The files of `gpulap run`: where the layer writes, and what the user is left with. POSIX only.
 *
 * The layer writes under a name that only this run knows, beside the output. No other file is touched before the
 * program has ended, and then each only by one rename. */
#ifndef GPULAP_CLI_DESTINATION_H
#define GPULAP_CLI_DESTINATION_H

#include "cli/common/program.h"

#include <sys/stat.h>

/* A capture that the layer wrote during the run. */
struct found_capture {
    char *path;
    uint32_t process_id;
    uint64_t frames; /* counted up to about GPULAP_FRAMES_TO_REPLACE */
    int64_t size_bytes;
    bool is_whole, has_begun;
};

struct destination {
    char *path;          /* asked for; absolute, since the program may change its folder */
    char *capture_path;  /* the layer writes this, and NAME.PID.gpulap or NAME.PID-N.gpulap beside it */
    const char *format;  /* as an extension */
    bool is_stdout;      /* `path` then only names the files that stay */
    struct stat earlier; /* of the file that had the name when the run began, or zero */

    GPULAP_ARRAY(struct found_capture) captures; /* the main one first */
    bool may_replace;                            /* the main capture has frames enough to replace an existing file */
    GPULAP_ARRAY(char *) files;                  /* that this run wrote, the main one first */
};

/* `given` is null for PROGRAM.gpulap, and `format` without that option. False, having said why, if the output cannot
 * be written. */
bool open_destination(struct destination *destination, const char *given, const char *format, const char *program);

/* Once the program has ended: finds its captures, and gives them their names. */
void collect_captures(struct destination *destination, bool has_succeeded);

/* Turns them into the format that was asked for, and lists `files`. False, having said why, if one could not be. */
bool finish_destination(struct destination *destination);

void free_destination(struct destination *destination);

#endif
