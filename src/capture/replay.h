/* The steps of gpulap_replay, for a reader that follows a growing file. */
#ifndef GPULAP_CAPTURE_REPLAY_H
#define GPULAP_CAPTURE_REPLAY_H

#include "capture/bytes.h"
#include "capture/checksum.h"
#include "capture/decoder.h"

#include <stdio.h>

/* Begin with zero and a `host`. */
struct replay {
    struct host host;
    const char *path;
    FILE *file;
    uint64_t whole_bytes; /* up to the end of the last whole chunk */
    bool has_damaged_tail;
    byte_array bytes;
    struct checksum_table checksum;
    struct decoder decoder;
};

/* False, having logged why, if the file cannot be opened. `path` must outlive the replay. */
bool gpulap_open_replay(struct replay *replay, const char *path);
void gpulap_close_replay(struct replay *replay);

/* After GPULAP_ERROR_TRUNCATED, either may be tried again once the file is back at `whole_bytes`. They log neither that
 * nor GPULAP_ERROR_DAMAGED. */
gpulap_result gpulap_replay_header(struct replay *replay);
gpulap_result gpulap_replay_chunk(struct replay *replay, const gpulap_sink *sink);

#endif
