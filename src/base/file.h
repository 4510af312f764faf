/* Files by UTF-8 path, unbuffered and of any size. After a failure, errno says why. */
#ifndef GPULAP_BASE_FILE_H
#define GPULAP_BASE_FILE_H

#include "base/host.h"

#include <stdio.h>

#define GPULAP_MAX_PATH_BYTES 4096 /* with the terminator */

/* Copies a path, with each "%p" as the process id. */
gpulap_result gpulap_expand_path(struct host *host, const char *path, char expanded[GPULAP_MAX_PATH_BYTES]);

/* Null on failure; fclose closes them. Child processes do not inherit them. */
FILE *gpulap_file_open(const char *path);
FILE *gpulap_file_create(const char *path);

/* The size of a regular file. GPULAP_UNKNOWN for a pipe or a device, which cannot be cut either. */
int64_t gpulap_file_size(FILE *file);

/* Drops what lies past `size_bytes`, and goes on writing from there. */
bool gpulap_file_cut(FILE *file, int64_t size_bytes);

/* Gives a file another's name in one step, which replaces that one. */
bool gpulap_file_replace(const char *path, const char *new_path);
bool gpulap_file_remove(const char *path);

#endif
