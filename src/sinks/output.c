/* A file being written. */
#include "sinks/output.h"

#include <errno.h>

static void fail_output(struct output *output, const char *verb) {
    const char *cause = strerror(errno);
    if (output->error == GPULAP_OK)
        output->error = gpulap_fail(output->host, GPULAP_ERROR_FILE, "cannot %s %s: %s", verb, output->path, cause);
}

gpulap_result gpulap_output_open(struct output *output) {
    output->at = output->buffer;
    output->file = gpulap_file_create(output->path);
    if (output->file)
        output->can_cut = gpulap_file_size(output->file) != GPULAP_UNKNOWN;
    else
        fail_output(output, "create");
    return output->error;
}

gpulap_result gpulap_output_close(struct output *output) {
    if (output->file && fclose(output->file) != 0)
        fail_output(output, "write");
    return output->error;
}

static void cut_output_tail(struct output *output) {
    output->has_tail = false;
    output->written_bytes = output->whole_bytes;
    if (output->can_cut && !gpulap_file_cut(output->file, output->whole_bytes))
        fail_output(output, "write");
}

static void write_to_file(struct output *output, const void *bytes, size_t size) {
    if (!size || output->error != GPULAP_OK)
        return;
    if (output->has_tail)
        cut_output_tail(output);
    if (fwrite(bytes, 1, size, output->file) != size)
        fail_output(output, "write");
    output->written_bytes += (int64_t)size;
}

void gpulap_output_write(struct output *output, const void *bytes, size_t size) {
    write_to_file(output, output->buffer, (size_t)(output->at - output->buffer));
    output->at = output->buffer;
    write_to_file(output, bytes, size);
}

void gpulap_output_commit(struct output *output) {
    gpulap_output_write(output, NULL, 0);
    if (output->error == GPULAP_OK && !output->has_tail)
        output->whole_bytes = output->written_bytes;
}

void gpulap_output_end(struct output *output, void (*put_ending)(void *user), void *user) {
    const gpulap_result earlier_error = output->error;
    if (earlier_error != GPULAP_OK && !output->can_cut)
        return;
    output->error = GPULAP_OK;
    output->at = output->buffer;
    if (output->written_bytes != output->whole_bytes)
        cut_output_tail(output);
    if (put_ending)
        put_ending(user);
    gpulap_output_write(output, NULL, 0);
    output->has_tail = output->written_bytes != output->whole_bytes;
    if (earlier_error != GPULAP_OK)
        output->error = earlier_error;
}
