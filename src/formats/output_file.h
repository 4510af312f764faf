/* A file being written: its buffer, its first error, and the point up to which it is whole. */
#ifndef GPULAP_FORMATS_OUTPUT_FILE_H
#define GPULAP_FORMATS_OUTPUT_FILE_H

#include "capture/bytes.h"
#include "os/file.h"

/* The most that one gpulap_output_room allows for: three texts with every byte escaped, and what goes around them. */
#define OUTPUT_ROOM_BYTES ((size_t)96 * 1024)
#define OUTPUT_BUFFER_BYTES ((size_t)256 * 1024)

struct output_file {
    struct host *host;
    char path[GPULAP_MAX_PATH_BYTES];
    FILE *file;
    gpulap_result error; /* the first; from then on nothing is written */
    bool can_truncate;   /* it is neither a pipe nor stdout */
    bool has_stale_tail; /* an ending or old content lies past `whole_bytes`, for the next write to replace */
    int64_t written_bytes, whole_bytes;
    uint8_t *at; /* the end of what waits in the buffer */
    uint8_t buffer[OUTPUT_BUFFER_BYTES + OUTPUT_ROOM_BYTES];
};

/* Opens and locks the file at `output->path`. Its earlier content stays until the first write. */
gpulap_result gpulap_output_open(struct output_file *output);
gpulap_result gpulap_output_close(struct output_file *output);

/* Takes the lock again after gpulap_file_unlock. It is an error if another writer has had the file meanwhile. */
void gpulap_output_relock(struct output_file *output);

/* Writes what waits in the buffer, and then these bytes. */
void gpulap_output_write(struct output_file *output, const void *bytes, size_t size);

/* Where OUTPUT_ROOM_BYTES may be put. Set `output->at` to the end of them. */
static inline uint8_t *gpulap_output_room(struct output_file *output) {
    if (GPULAP_UNLIKELY(output->at > output->buffer + OUTPUT_BUFFER_BYTES))
        gpulap_output_write(output, NULL, 0);
    return output->at;
}

/* Writes what waits, and notes that a reader could stop here. */
void gpulap_output_commit(struct output_file *output);

/* Has `put_ending` write what must come last, such as closing brackets, after the last commit. Later output replaces
 * it. After an error, this is how the file becomes readable again. */
void gpulap_output_end(struct output_file *output, void (*put_ending)(void *user), void *user);

static inline void gpulap_output_out_of_memory(struct output_file *output) {
    if (output->error == GPULAP_OK)
        output->error = gpulap_fail(output->host, GPULAP_ERROR_OUT_OF_MEMORY, "%s ends here", output->path);
}

#endif
