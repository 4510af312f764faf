/* A file being written. */
#include "formats/output_file.h"

#include <errno.h>

static void fail_output(struct output_file *output, const char *verb) {
    const char *cause = strerror(errno);
    if (output->error == GPULAP_OK)
        output->error = gpulap_fail(output->host, GPULAP_ERROR_FILE, "cannot %s %s: %s", verb, output->path, cause);
}

/* All who write to stdout share one open file, and with it any lock. */
static atomic_bool is_stdout_taken;

static void refuse_output(struct output_file *output) {
    output->error =
        gpulap_fail(output->host, GPULAP_ERROR_FILE_IN_USE,
                    "cannot write %s: another sink is writing it, in this process or another", output->path);
}

gpulap_result gpulap_output_open(struct output_file *output) {
    const bool is_stdout = gpulap_is_standard_stream(output->path);
    output->at = output->buffer;
    if (is_stdout && atomic_exchange(&is_stdout_taken, true)) {
        refuse_output(output);
        return output->error;
    }
    output->file = gpulap_file_open_locked(output->path);
    if (output->file) {
        const int64_t size_bytes = is_stdout ? GPULAP_UNKNOWN : gpulap_file_size(output->file);
        output->can_truncate = size_bytes != GPULAP_UNKNOWN;
        output->has_stale_tail = size_bytes > 0;
        output->written_bytes = GPULAP_MAX(size_bytes, 0);
        return GPULAP_OK;
    }
    if (errno == EBUSY)
        refuse_output(output);
    else
        fail_output(output, "create");
    if (is_stdout)
        atomic_store(&is_stdout_taken, false);
    return output->error;
}

gpulap_result gpulap_output_close(struct output_file *output) {
    if (!gpulap_file_close(output->file))
        fail_output(output, "write");
    if (gpulap_is_standard_stream(output->path))
        atomic_store(&is_stdout_taken, false);
    return output->error;
}

void gpulap_output_relock(struct output_file *output) {
    if (gpulap_file_lock(output->file) && gpulap_file_size(output->file) == output->written_bytes)
        return;
    refuse_output(output);
    output->can_truncate = false;
}

static void truncate_output(struct output_file *output) {
    output->has_stale_tail = false;
    output->written_bytes = output->whole_bytes;
    if (output->can_truncate && !gpulap_file_truncate(output->file, output->whole_bytes))
        fail_output(output, "write");
}

static void write_to_file(struct output_file *output, const void *bytes, size_t size) {
    if (!size || output->error != GPULAP_OK)
        return;
    if (output->has_stale_tail)
        truncate_output(output);
    if (!gpulap_file_write(output->file, bytes, size))
        fail_output(output, "write");
    output->written_bytes += (int64_t)size;
}

void gpulap_output_write(struct output_file *output, const void *bytes, size_t size) {
    write_to_file(output, output->buffer, (size_t)(output->at - output->buffer));
    output->at = output->buffer;
    write_to_file(output, bytes, size);
}

void gpulap_output_commit(struct output_file *output) {
    gpulap_output_write(output, NULL, 0);
    if (output->error == GPULAP_OK && !output->has_stale_tail)
        output->whole_bytes = output->written_bytes;
}

void gpulap_output_end(struct output_file *output, void (*put_ending)(void *user), void *user) {
    const gpulap_result earlier_error = output->error;
    if (earlier_error != GPULAP_OK && !output->can_truncate)
        return;
    output->error = GPULAP_OK;
    output->at = output->buffer;
    if (output->written_bytes != output->whole_bytes)
        truncate_output(output);
    if (put_ending)
        put_ending(user);
    gpulap_output_write(output, NULL, 0);
    output->has_stale_tail = output->written_bytes != output->whole_bytes;
    if (earlier_error != GPULAP_OK)
        output->error = earlier_error;
}
