/* Reads a .gpulap capture. Needs no Vulkan. */
#ifndef GPULAP_CAPTURE_H
#define GPULAP_CAPTURE_H

#include <gpulap/sink.h>

typedef struct gpulap_replay_options {
    /* Called after each chunk, with the sink's `user`. Returning false stops the replay, with GPULAP_OK.
     * `total_bytes` is 0 for a pipe. */
    bool (*progress)(void *user, uint64_t read_bytes, uint64_t total_bytes);
    gpulap_host host;
    uint64_t reserved[4];
} gpulap_replay_options;

/* Feeds a capture to a sink, in bounded memory, and does not close the sink. The path "-" is stdin, and `options` may
 * be null.
 * GPULAP_ERROR_TRUNCATED means that the file was cut short or has a damaged end, and the sink got every whole chunk.
 * GPULAP_ERROR_DAMAGED means damage in the middle, and the sink got only what came before.
 * Each failure is logged once, with the file and the cause. Threads: any. */
GPULAP_API gpulap_result gpulap_replay(const char *path, const gpulap_sink *sink, const gpulap_replay_options *options);

#ifdef GPULAP_DISABLE
#define gpulap_replay(...) gpulap_off_result(0 ? gpulap_replay(__VA_ARGS__) : GPULAP_ERROR_UNSUPPORTED)
#endif

#endif
