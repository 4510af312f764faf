/* Files by UTF-8 path, unbuffered and of any size. After a failure, errno says why. */
#ifndef GPULAP_OS_FILE_H
#define GPULAP_OS_FILE_H

#include "base/host.h"

#include <stdio.h>

#define GPULAP_MAX_PATH_BYTES 4096 /* with the terminator */

/* Whether a path is "-", which the next three take for stdin or stdout, in binary. Closing leaves those open. */
bool gpulap_is_standard_stream(const char *path);

/* These give null on failure. Programs that the process starts do not inherit the file. */
FILE *gpulap_file_open(const char *path);

/* Both open for writing, with gpulap_file_lock. The first keeps the content, and the second empties the file. */
FILE *gpulap_file_open_locked(const char *path);
FILE *gpulap_file_create(const char *path);

/* Unlocks and closes. Unlike fclose, it does not leave the lock to a child of fork. */
bool gpulap_file_close(FILE *file);

/* Keeps other writers of gpulap from a regular file, in any process and by any name, but never a reader. False, with
 * EBUSY, only if one of them has it: a file system without locks refuses nobody. */
bool gpulap_file_lock(FILE *file);
void gpulap_file_unlock(FILE *file);

/* Whether a writer has that lock. Ask before moving or removing a file. */
bool gpulap_file_is_being_written(const char *path);

/* Makes an empty file, or fails with EEXIST: of all who try one name, one gets it. */
bool gpulap_file_reserve(const char *path);

/* The size of a regular file. GPULAP_UNKNOWN for a pipe or a device, which cannot be truncated either. */
int64_t gpulap_file_size(FILE *file);

/* Writes all of the bytes. Unlike fwrite it holds no lock of the C runtime, for which exit could wait for ever. */
bool gpulap_file_write(FILE *file, const void *bytes, size_t size);

/* Drops what lies past `size_bytes`, and goes on writing from there. */
bool gpulap_file_truncate(FILE *file, int64_t size_bytes);

/* Gives a file another's name in one step, which replaces that one, unless it is being written (EBUSY). */
bool gpulap_file_replace(const char *path, const char *new_path);
bool gpulap_file_remove(const char *path);

#endif
