/* The file sink: the caller's thread fills a spool, and a writer thread empties it into a file of any format. */
#include "sinks/file_sink.h"

#include "model/profiler.h"
#include "sinks/checksum.h"
#include "sinks/decoder.h"
#include "sinks/format.h"
#include "sinks/spool.h"

#define FILE_DEFAULT_BUFFER_BYTES ((size_t)32 << 20)
#define FILE_LOSSLESS_BUFFER_BYTES ((size_t)2 << 20)
#define FILE_MIN_BUFFER_BYTES ((size_t)4096)
#define FILE_CHUNK_BYTES ((size_t)128 << 10)

/* How long a record may wait for its chunk to fill, which bounds what a killed process loses. */
#define FILE_WRITE_PERIOD_NS 250000000
#define FILE_ENDING_NS_PER_BYTE 1000

struct file_sink {
    struct spool spool;
    struct host host;
    struct gpulap_writer writer;
    struct thread thread;

    /* Under the spool's lock. */
    uint64_t flushes_asked, flushes_done;
    bool is_closing;
    gpulap_result error;

    /* The writer's own. */
    const struct format *format; /* null for a capture */
    void *state;
    bool has_begun; /* the file has been written to */
    bool needs_ending;
    int64_t next_ending_ns;
    struct decoder decoder;
    struct checksum_table checksum;
    struct output output;
};

static bool is_format_name(const char *text, const char *name) {
    for (; *name; text++, name++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *name)
            return false;
    return !*text;
}

gpulap_result gpulap_pick_format(struct host *host, const char *path, const char *name, const struct format **format) {
    static const struct {
        const char *name;
        const struct format *format;
    } formats[] = {
        {"gpulap", NULL},
        {"pftrace", &gpulap_perfetto_format},
        {"json", &gpulap_json_format},
        {"csv", &gpulap_csv_format},
        {"folded", &gpulap_folded_format},
    };
    const char *dot = strrchr(path, '.');
    const char *wanted = name ? name + (*name == '.') : gpulap_is_standard_stream(path) ? "gpulap" : dot ? dot + 1 : "";
    for (size_t i = 0; i < GPULAP_COUNT_OF(formats); i++) {
        *format = formats[i].format;
        if (is_format_name(wanted, formats[i].name))
            return GPULAP_OK;
    }
    if (name)
        return gpulap_fail(host, GPULAP_ERROR_UNKNOWN_FORMAT,
                           "the format \"%s\" must be gpulap, pftrace, json, csv or folded", name);
    return gpulap_fail(host, GPULAP_ERROR_UNKNOWN_FORMAT,
                       "\"%s\" must end in .gpulap, .pftrace, .json, .csv or .folded", path);
}

/* ---- The writer thread ---- */

static void write_records(struct file_sink *sink, const uint8_t *records, size_t size) {
    struct output *output = &sink->output;
    if (!sink->has_begun && !sink->format) {
        output->at =
            gpulap_put_word(gpulap_put_bytes(output->at, CAPTURE_MAGIC, CAPTURE_MAGIC_BYTES), CAPTURE_VERSION, 4);
        gpulap_output_commit(output);
    }
    sink->has_begun = true;
    if (sink->format) {
        const gpulap_sink target = {.user = sink->state,
                                    .start = sink->format->start,
                                    .frame = sink->format->frame,
                                    .events = sink->format->events};
        const gpulap_result result = gpulap_decode(&sink->decoder, records, size, &target);
        if (result == GPULAP_ERROR_OUT_OF_MEMORY)
            gpulap_output_out_of_memory(output);
        else if (result != GPULAP_OK && output->error == GPULAP_OK)
            output->error = gpulap_fail(&sink->host, GPULAP_ERROR_INVALID_ARGUMENT,
                                        "%s ends here, at a frame or event that is not valid", output->path);
    } else {
        uint8_t *const header = gpulap_output_room(output);
        uint8_t *at = gpulap_put_word(header, size, 4);
        at = gpulap_put_word(at, gpulap_checksum(&sink->checksum, records, size), 4);
        output->at = gpulap_put_word(at, gpulap_checksum(&sink->checksum, header, 8), 4);
        gpulap_output_write(output, records, size);
    }
    gpulap_output_commit(output);
}

static void write_ending(struct file_sink *sink) {
    gpulap_output_end(&sink->output, sink->format ? sink->format->put_ending : NULL, sink->state);
}

/* Writes the chunks that are sealed now. It has the lock, and lets go of it while it writes. */
static void write_sealed_chunks(struct file_sink *sink) {
    struct spool *spool = &sink->spool;
    const struct spool_chunk *const last = spool->last;
    for (bool done = !last; !done && sink->output.error == GPULAP_OK;) {
        const struct spool_chunk *chunk = spool->first;
        done = chunk == last;
        gpulap_unlock(&spool->mutex);
        write_records(sink, chunk->records.items, chunk->records.count);
        gpulap_lock(&spool->mutex);
        gpulap_spool_release_first(spool);
        sink->needs_ending = true;
    }
}

/* Makes the file whole while the program runs, likewise. The longer an ending, the more seldom it is written. */
static void renew_ending(struct file_sink *sink, bool is_flush) {
    const struct output *output = &sink->output;
    const int64_t now_ns = gpulap_now_ns();
    if (!sink->needs_ending || !output->can_cut || output->error != GPULAP_OK ||
        (!is_flush && now_ns < sink->next_ending_ns))
        return;
    gpulap_unlock(&sink->spool.mutex);
    write_ending(sink);
    gpulap_lock(&sink->spool.mutex);
    sink->needs_ending = false;
    sink->next_ending_ns = now_ns + (output->written_bytes - output->whole_bytes) * FILE_ENDING_NS_PER_BYTE;
}

static void run_writer(void *argument) {
    struct file_sink *sink = argument;
    struct spool *spool = &sink->spool;
    int64_t due_ns = gpulap_now_ns() + FILE_WRITE_PERIOD_NS;
    bool is_last_round = false;
    gpulap_lock(&spool->mutex);
    while (!is_last_round && sink->output.error == GPULAP_OK) {
        const int64_t now_ns = gpulap_now_ns();
        const uint64_t flushes_asked = sink->flushes_asked;
        is_last_round = sink->is_closing;
        const bool is_due = now_ns >= due_ns || flushes_asked != sink->flushes_done || is_last_round;
        if (!is_due && !spool->first) {
            gpulap_condition_wait(&spool->changed, &spool->mutex, due_ns - now_ns);
            continue;
        }
        if (is_due) {
            gpulap_spool_seal(spool);
            due_ns = now_ns + FILE_WRITE_PERIOD_NS;
        }
        write_sealed_chunks(sink);
        if (is_due && !is_last_round)
            renew_ending(sink, flushes_asked != sink->flushes_done);
        if (sink->flushes_done != flushes_asked && sink->output.error == GPULAP_OK) {
            sink->flushes_done = flushes_asked;
            gpulap_condition_wake_all(&spool->changed);
        }
    }
    spool->is_abandoned = true;
    gpulap_unlock(&spool->mutex);

    /* A sink that was given nothing, as when it could not be attached, leaves an earlier file as it is. */
    if (sink->has_begun || !sink->output.has_tail) {
        if (sink->output.error == GPULAP_OK)
            write_records(sink, (const uint8_t[]){RECORD_END, 0}, 2);
        write_ending(sink);
    }
    const gpulap_result error = gpulap_output_close(&sink->output);

    gpulap_lock(&spool->mutex);
    sink->error = error;
    gpulap_condition_wake_all(&spool->changed);
    gpulap_unlock(&spool->mutex);
}

/* ---- The sink ---- */

static void begin_file_flush(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->spool.mutex);
    gpulap_spool_rest(&sink->spool);
    sink->flushes_asked++;
    gpulap_condition_wake_all(&sink->spool.changed);
    gpulap_unlock(&sink->spool.mutex);
}

static gpulap_result await_file_flush(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->spool.mutex);
    const uint64_t ticket = sink->flushes_asked;
    while (sink->flushes_done < ticket && sink->error == GPULAP_OK)
        gpulap_condition_wait(&sink->spool.changed, &sink->spool.mutex, FILE_WRITE_PERIOD_NS);
    const gpulap_result error = sink->error;
    gpulap_unlock(&sink->spool.mutex);
    return error;
}

static gpulap_result flush_file_sink(void *user) {
    begin_file_flush(user);
    return await_file_flush(user);
}

static void free_file_sink(struct file_sink *sink) {
    if (sink->state && sink->format->release)
        sink->format->release(sink->state);
    gpulap_free(&sink->host, sink->state);
    gpulap_decoder_free(&sink->decoder);
    gpulap_spool_destroy(&sink->spool);
    gpulap_free(&sink->host, sink);
}

static gpulap_result close_file_sink(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->spool.mutex);
    gpulap_spool_rest(&sink->spool);
    sink->is_closing = true;
    gpulap_condition_wake_all(&sink->spool.changed);
    gpulap_unlock(&sink->spool.mutex);
    gpulap_thread_join(&sink->thread);
    const gpulap_result error = sink->error;
    free_file_sink(sink);
    return error;
}

static gpulap_result begin_file(struct file_sink *sink, const char *path, const char *format_name) {
    struct output *output = &sink->output;
    if (snprintf(output->path, sizeof output->path, "%s", path) >= (int)sizeof output->path)
        return gpulap_fail(&sink->host, GPULAP_ERROR_FILE, "cannot create %.64s...: its name is too long", path);
    const gpulap_result result = gpulap_pick_format(&sink->host, path, format_name, &sink->format);
    if (result != GPULAP_OK)
        return result;
    if (sink->format) {
        sink->state = gpulap_allocate_zeroed(&sink->host, sink->format->state_bytes);
        if (!sink->state)
            return GPULAP_ERROR_OUT_OF_MEMORY;
        *(struct output **)sink->state = output;
    }
    if (gpulap_output_open(output) != GPULAP_OK)
        return output->error;
    gpulap_checksum_init(&sink->checksum);
    if (gpulap_thread_start(&sink->thread, run_writer, sink))
        return GPULAP_OK;
    output->error = gpulap_fail(&sink->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start a thread to write %s", path);
    return gpulap_output_close(output);
}

gpulap_result gpulap_file_sink_open(struct host *host, const char *path, const gpulap_file_options *options,
                                    gpulap_sink *out) {
    struct file_sink *sink = gpulap_allocate_zeroed(host, sizeof *sink);
    if (!sink)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    sink->host.callbacks = host->callbacks;
    sink->spool.host = sink->decoder.host = sink->output.host = &sink->host;
    sink->spool.path = sink->output.path;
    sink->spool.lossless = options->lossless;
    sink->spool.limit_bytes = options->buffer_bytes ? GPULAP_MAX(options->buffer_bytes, FILE_MIN_BUFFER_BYTES)
                              : options->lossless   ? FILE_LOSSLESS_BUFFER_BYTES
                                                    : FILE_DEFAULT_BUFFER_BYTES;
    sink->spool.chunk_bytes = GPULAP_MIN(sink->spool.limit_bytes / 4, FILE_CHUNK_BYTES);
    gpulap_spool_init(&sink->spool);
    const gpulap_result result = begin_file(sink, path, options->format);
    if (result != GPULAP_OK) {
        free_file_sink(sink);
        return result;
    }
    sink->writer = (struct gpulap_writer){sink, begin_file_flush, await_file_flush};
    *out = (gpulap_sink){
        .user = sink,
        .start = gpulap_spool_start,
        .frame = gpulap_spool_frame,
        .events = gpulap_spool_events,
        .flush = flush_file_sink,
        .close = close_file_sink,
        .writer = &sink->writer,
    };
    return GPULAP_OK;
}

gpulap_result gpulap_open_file_sink(const char *path, const gpulap_file_options *options, gpulap_sink *out) {
    static const gpulap_file_options defaults;
    options = options ? options : &defaults;
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &options->host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the sink is null");
    *out = (gpulap_sink){0};
    char expanded[GPULAP_MAX_PATH_BYTES];
    if (result == GPULAP_OK)
        result = gpulap_expand_path(&host, path, expanded);
    return result == GPULAP_OK ? gpulap_file_sink_open(&host, expanded, options, out) : result;
}

gpulap_result gpulap_add_file_sink(gpulap_profiler *profiler, const char *path) {
    if (!profiler)
        return GPULAP_OK;
    gpulap_sink sink;
    const gpulap_result result =
        gpulap_open_file_sink(path, &(gpulap_file_options){.host = profiler->host.callbacks}, &sink);
    return result == GPULAP_OK ? gpulap_add_sink(profiler, &sink, NULL) : result;
}
