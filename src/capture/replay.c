/* Reads a capture file chunk by chunk, and says what is wrong with one that is not whole. */
#include "capture/replay.h"

#include "os/file.h"

#include <gpulap/capture.h>

#include <errno.h>
#include <inttypes.h>

#define REPLAY_FIRST_READ_BYTES ((size_t)1 << 20)

static gpulap_result fail_to_read(struct replay *replay) {
    return gpulap_fail(&replay->host, GPULAP_ERROR_FILE, "cannot read %s: %s", replay->path, strerror(errno));
}

/* Reads `size` bytes, or up to the end of the file. Memory grows only as bytes arrive, whatever size is claimed. */
static gpulap_result read_capture_bytes(struct replay *replay, size_t size) {
    byte_array *bytes = &replay->bytes;
    for (bytes->count = 0; bytes->count < size;) {
        const size_t step = GPULAP_MIN(size - bytes->count, GPULAP_MAX(bytes->count, REPLAY_FIRST_READ_BYTES));
        uint8_t *at = gpulap_bytes_room(&replay->host, bytes, step);
        if (!at)
            return GPULAP_ERROR_OUT_OF_MEMORY;
        const size_t got = fread(at, 1, step, replay->file);
        bytes->count += got;
        if (got < step && ferror(replay->file))
            return fail_to_read(replay);
        if (got < step)
            return GPULAP_ERROR_TRUNCATED;
    }
    return GPULAP_OK;
}

gpulap_result gpulap_replay_header(struct replay *replay) {
    const gpulap_result result = read_capture_bytes(replay, CAPTURE_HEADER_BYTES);
    const byte_array *header = &replay->bytes;
    if (result != GPULAP_OK && result != GPULAP_ERROR_TRUNCATED)
        return result;
    if (!header->count)
        return gpulap_fail(&replay->host, GPULAP_ERROR_UNKNOWN_FORMAT, "%s is empty", replay->path);
    if (memcmp(header->items, CAPTURE_MAGIC, GPULAP_MIN(header->count, CAPTURE_MAGIC_BYTES)) != 0)
        return gpulap_fail(&replay->host, GPULAP_ERROR_UNKNOWN_FORMAT, "%s is not a .gpulap capture", replay->path);
    if (result != GPULAP_OK)
        return result;
    const uint32_t version = gpulap_load_word32(header->items + CAPTURE_MAGIC_BYTES);
    if (version > CAPTURE_VERSION)
        return gpulap_fail(&replay->host, GPULAP_ERROR_NEWER_VERSION,
                           "%s has format version %" PRIu32 ", and gpulap " GPULAP_VERSION " reads up to version %d",
                           replay->path, version, CAPTURE_VERSION);
    if (!version)
        return GPULAP_ERROR_DAMAGED;
    replay->decoder.lacks_chances = version == 1;
    replay->whole_bytes = CAPTURE_HEADER_BYTES;
    return GPULAP_OK;
}

static bool is_chunk_header(const struct replay *replay, const uint8_t *header) {
    return gpulap_load_word32(header + 8) == gpulap_checksum(&replay->checksum, header, 8);
}

/* The bytes last read are not what was written. A crash or a power cut can leave anything at the end of a file, so that
 * counts as cut short. With a chunk anywhere after them, the damage is in the middle. */
static gpulap_result classify_damage(struct replay *replay, size_t kept_bytes) {
    const size_t overlap_bytes = CAPTURE_CHUNK_HEADER_BYTES - 1;
    uint8_t window[16384];
    memcpy(window, replay->bytes.items + replay->bytes.count - kept_bytes, kept_bytes);
    for (size_t count = kept_bytes;; count = overlap_bytes) {
        count += fread(window + count, 1, sizeof window - count, replay->file);
        for (size_t at = 0; at + overlap_bytes < count; at++)
            if (is_chunk_header(replay, window + at))
                return GPULAP_ERROR_DAMAGED;
        if (count < sizeof window)
            break;
        memmove(window, window + count - overlap_bytes, overlap_bytes);
    }
    replay->has_damaged_tail = true;
    return ferror(replay->file) ? fail_to_read(replay) : GPULAP_ERROR_TRUNCATED;
}

gpulap_result gpulap_replay_chunk(struct replay *replay, const gpulap_sink *sink) {
    gpulap_result result = read_capture_bytes(replay, CAPTURE_CHUNK_HEADER_BYTES);
    if (result != GPULAP_OK)
        return result;
    const uint8_t *header = replay->bytes.items;
    if (!is_chunk_header(replay, header))
        return classify_damage(replay, CAPTURE_CHUNK_HEADER_BYTES - 1);
    const uint32_t size = gpulap_load_word32(header), checksum = gpulap_load_word32(header + 4);
    if (size > CAPTURE_MAX_CHUNK_BYTES)
        return GPULAP_ERROR_DAMAGED;
    result = read_capture_bytes(replay, size);
    if (result != GPULAP_OK)
        return result;
    if (checksum != gpulap_checksum(&replay->checksum, replay->bytes.items, size))
        return classify_damage(replay, 0);
    result = gpulap_decode(&replay->decoder, replay->bytes.items, size, sink);
    if (result == GPULAP_OK)
        replay->whole_bytes += CAPTURE_CHUNK_HEADER_BYTES + (uint64_t)size;
    return result;
}

static gpulap_result replay_file(struct replay *replay, const gpulap_sink *sink, const gpulap_replay_options *options) {
    const int64_t file_bytes = gpulap_file_size(replay->file);
    gpulap_result result = gpulap_replay_header(replay);
    while (result == GPULAP_OK && !replay->decoder.has_ended) {
        result = gpulap_replay_chunk(replay, sink);
        const uint64_t total_bytes = file_bytes < 0 ? 0 : GPULAP_MAX((uint64_t)file_bytes, replay->whole_bytes);
        if (result == GPULAP_OK && options->progress &&
            !options->progress(sink->user, replay->whole_bytes, total_bytes))
            return GPULAP_OK;
    }
    if (result == GPULAP_OK && ungetc(fgetc(replay->file), replay->file) != EOF)
        result = classify_damage(replay, 0);
    if (result == GPULAP_ERROR_TRUNCATED)
        gpulap_log_warning(&replay->host, result, "%s %s, and is read up to its last whole chunk, at byte %" PRIu64,
                           replay->path, replay->has_damaged_tail ? "has a damaged end" : "was cut short",
                           replay->whole_bytes);
    if (result == GPULAP_ERROR_DAMAGED)
        gpulap_fail(&replay->host, result, "%s fails its checks after byte %" PRIu64, replay->path,
                    replay->whole_bytes);
    return result;
}

bool gpulap_open_replay(struct replay *replay, const char *path) {
    replay->decoder.host = &replay->host;
    replay->path = gpulap_is_standard_stream(path) ? "stdin" : path;
    replay->file = gpulap_file_open(path);
    if (!replay->file)
        gpulap_fail(&replay->host, GPULAP_ERROR_FILE, "cannot open %s: %s", replay->path, strerror(errno));
    gpulap_checksum_init(&replay->checksum);
    return replay->file != NULL;
}

void gpulap_close_replay(struct replay *replay) {
    (void)fclose(replay->file);
    gpulap_array_free(&replay->host, &replay->bytes);
    gpulap_decoder_free(&replay->decoder);
}

gpulap_result gpulap_replay(const char *path, const gpulap_sink *sink, const gpulap_replay_options *options) {
    static const gpulap_replay_options defaults;
    options = options ? options : &defaults;
    struct replay replay = {0};
    gpulap_result result = gpulap_host_init(&replay.host, &options->host);
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&replay.host, gpulap_replay_options, options);
    if (result == GPULAP_OK && sink)
        result = gpulap_check_reserved(&replay.host, gpulap_sink, sink);
    if (result != GPULAP_OK)
        return result;
    if (!path || !sink)
        return gpulap_fail(&replay.host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_replay: the %s is null",
                           path ? "sink" : "path");
    if (!gpulap_open_replay(&replay, path))
        return GPULAP_ERROR_FILE;
    result = replay_file(&replay, sink, options);
    gpulap_close_replay(&replay);
    return result;
}
