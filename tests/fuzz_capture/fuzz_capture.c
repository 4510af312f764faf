/* Fuzzes the capture reader, and every format's writer and the pacing with whatever the reader lets through.
 * An input is read as a whole file. So that mutations get past the checksums, it is then read without them. */
#include "capture/decoder.h"
#include "formats/format.h"
#include "sinks/state_snapshot.h"

#include <gpulap/capture.h>
#include <gpulap/pacing.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void ignore_message(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

static struct host host;

static void add_to_snapshot(void *snapshot, const gpulap_event *events, size_t count) {
    gpulap_snapshot_add(&host, snapshot, events, count);
}

static void decode_chunks(const uint8_t *bytes, size_t size, const gpulap_sink *sink) {
    struct decoder decoder = {.host = &host};
    for (size_t at = CAPTURE_HEADER_BYTES + CAPTURE_CHUNK_HEADER_BYTES; at < size; at += CAPTURE_CHUNK_HEADER_BYTES) {
        const size_t length = GPULAP_MIN(gpulap_load_word32(bytes + at - CAPTURE_CHUNK_HEADER_BYTES), size - at);
        if (gpulap_decode(&decoder, bytes + at, length, sink) != GPULAP_OK)
            break;
        at += length;
    }
    gpulap_decoder_free(&decoder);
}

static void write_format(const uint8_t *bytes, size_t size, const struct format *format) {
    static struct output_file output = {.host = &host, .path = "/dev/null"};
    if (!output.file && gpulap_output_open(&output) != GPULAP_OK)
        abort();
    struct output_file **state = calloc(1, format->state_bytes);
    *state = &output;
    decode_chunks(bytes, size, &(gpulap_sink){state, format->start, format->frame, .events = format->events});
    gpulap_output_end(&output, format->put_ending, state);
    if (format->release)
        format->release(state);
    free(state);
}

static void judge_frames(const uint8_t *bytes, size_t size) {
    gpulap_pacing *pacing;
    gpulap_create_pacing(&(gpulap_pacing_options){.host = host.callbacks}, &pacing);
    const gpulap_sink sink = gpulap_pacing_sink(pacing);
    decode_chunks(bytes, size, &sink);
    gpulap_finish_pacing(pacing);
    gpulap_free_pacing_summary(gpulap_summarise_pacing(pacing));
    gpulap_destroy_pacing(pacing);
}

static void replay_as_file(const uint8_t *bytes, size_t size, const gpulap_sink *sink) {
    const int descriptor = memfd_create("input", 0);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (write(descriptor, bytes, size) != (ssize_t)size ||
        gpulap_replay(path, sink, &(gpulap_replay_options){.host = host.callbacks}) == GPULAP_ERROR_FILE)
        abort();
    close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    gpulap_host_init(&host, &(gpulap_host){.log = ignore_message});
    struct state_snapshot snapshot = {0};
    const gpulap_sink to_digest = {&snapshot, .events = add_to_snapshot};
    replay_as_file(bytes, size, &to_digest);
    decode_chunks(bytes, size, &to_digest);
    gpulap_snapshot_free(&host, &snapshot);
    write_format(bytes, size, &gpulap_perfetto_format);
    write_format(bytes, size, &gpulap_json_format);
    write_format(bytes, size, &gpulap_csv_format);
    write_format(bytes, size, &gpulap_folded_format);
    judge_frames(bytes, size);
    return 0;
}
