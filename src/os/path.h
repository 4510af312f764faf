/* Names for files: expanding and escaping "%p", and finding a free name beside another. */
#ifndef GPULAP_OS_PATH_H
#define GPULAP_OS_PATH_H

#include "os/file.h"

/* Room for any path that these functions make from one that fits GPULAP_MAX_PATH_BYTES. */
#define GPULAP_LONG_PATH_BYTES (2 * GPULAP_MAX_PATH_BYTES + 64)

/* A run that is cut short replaces the file of an earlier one only once it has this many frames. */
#define GPULAP_FRAMES_TO_REPLACE 100

/* Copies a path. In its file name, but not in its folders, "%p" becomes the process id and "%%" a percent sign. */
gpulap_result gpulap_expand_path(struct host *host, const char *path, char expanded[GPULAP_MAX_PATH_BYTES]);

/* Copies a path so that gpulap_expand_path gives it back. */
void gpulap_escape_path(const char *path, char escaped[GPULAP_LONG_PATH_BYTES]);

/* For NAME.EXT, makes the first of NAME.PID.EXT, NAME.PID-2.EXT and so on that does not exist, as an empty file. */
bool gpulap_reserve_beside(const char *path, uint32_t process_id, char beside[GPULAP_LONG_PATH_BYTES]);

#endif
