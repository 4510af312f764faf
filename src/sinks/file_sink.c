/* The file sink: the caller's thread fills a chunk queue, and a writer thread empties it into a file of any format. */
#include "sinks/file_sink.h"

#include "capture/checksum.h"
#include "capture/decoder.h"
#include "model/profiler.h"
#include "os/exit.h"
#include "os/path.h"
#include "sinks/chunk_queue.h"

#define FILE_DEFAULT_BUFFER_BYTES ((size_t)32 << 20)
#define FILE_LOSSLESS_BUFFER_BYTES ((size_t)2 << 20)
#define FILE_MIN_BUFFER_BYTES ((size_t)4096)
#define FILE_CHUNK_BYTES ((size_t)128 << 10)

/* How long a record may wait for its chunk to fill, which bounds what a killed process loses. */
#define FILE_WRITE_PERIOD_NS 30000000

/* After an ending is written, the next waits this long for each of its bytes. */
#define FILE_ENDING_NS_PER_BYTE 1000

struct file_sink {
    struct chunk_queue chunks;
    struct host host;
    gpulap_writer writer;
    struct exit_guard exit_guard;
    struct exit_hook exit_hook;
    struct thread thread;
    _Atomic uint64_t chunks_written;

    /* Under the chunk queue's lock. */
    uint64_t flushes_asked, flushes_done;
    _Atomic bool has_stopped; /* the file is finished, and the writer thread does no more */
    bool is_idle;             /* the writer thread is waiting for work */
    gpulap_result error;
    _Atomic bool is_cut_short; /* a capture gets no End record */

    /* The writer's own. */
    const struct format *format; /* null for a capture */
    void *state;
    bool has_begun; /* the file has been written to */
    bool needs_ending;
    int64_t next_ending_ns;
    struct decoder decoder;
    struct checksum_table checksum;
    struct output_file output;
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

static void write_capture_chunk(struct file_sink *sink, const uint8_t *records, size_t size) {
    struct output_file *output = &sink->output;
    if (!output->whole_bytes) {
        output->at =
            gpulap_put_word(gpulap_put_bytes(output->at, CAPTURE_MAGIC, CAPTURE_MAGIC_BYTES), CAPTURE_VERSION, 4);
        gpulap_output_commit(output);
    }
    uint8_t *const header = gpulap_output_room(output);
    uint8_t *at = gpulap_put_word(header, size, 4);
    at = gpulap_put_word(at, gpulap_checksum(&sink->checksum, records, size), 4);
    output->at = gpulap_put_word(at, gpulap_checksum(&sink->checksum, header, 8), 4);
    gpulap_output_write(output, records, size);
}

static void write_in_format(struct file_sink *sink, const uint8_t *records, size_t size) {
    struct output_file *output = &sink->output;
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
}

static void write_records(struct file_sink *sink, const uint8_t *records, size_t size) {
    (sink->format ? write_in_format : write_capture_chunk)(sink, records, size);
    gpulap_output_commit(&sink->output);
    sink->has_begun = true;
    atomic_fetch_add(&sink->chunks_written, 1);
}

static void write_ending(struct file_sink *sink) {
    gpulap_output_end(&sink->output, sink->format ? sink->format->put_ending : NULL, sink->state);
}

static const uint8_t end_record_bytes[] = {RECORD_END, 0};

static void put_capture_ending(void *sink) {
    write_capture_chunk(sink, end_record_bytes, sizeof end_record_bytes);
}

/* A capture's End record is an ending like any other, so a file that was finished at exit can still go on. */
static void write_final_ending(struct file_sink *sink) {
    if (!sink->format && sink->output.error == GPULAP_OK) {
        gpulap_output_end(&sink->output, sink->is_cut_short ? NULL : put_capture_ending, sink);
        return;
    }
    if (sink->output.error == GPULAP_OK)
        write_records(sink, end_record_bytes, sizeof end_record_bytes); /* which starts a format that has not started */
    write_ending(sink);
}

/* Writes the chunks that are sealed now. This and the next two need the lock, and release it to write. */
static void write_sealed_chunks(struct file_sink *sink) {
    struct chunk_queue *chunks = &sink->chunks;
    const struct record_chunk *const last = chunks->last;
    for (bool done = !last; !done && sink->output.error == GPULAP_OK;) {
        const struct record_chunk *chunk = chunks->first;
        done = chunk == last;
        gpulap_unlock(&chunks->mutex);
        write_records(sink, chunk->records.items, chunk->records.count);
        gpulap_lock(&chunks->mutex);
        gpulap_chunks_release_first(chunks);
        sink->needs_ending = true;
    }
}

/* Makes the file whole while the program runs. The longer an ending, the less often it is written. */
static void renew_ending(struct file_sink *sink, bool is_flush) {
    const struct output_file *output = &sink->output;
    const int64_t now_ns = gpulap_now_ns();
    if (!sink->needs_ending || !output->can_truncate || output->error != GPULAP_OK ||
        (!is_flush && now_ns < sink->next_ending_ns))
        return;
    gpulap_unlock(&sink->chunks.mutex);
    write_ending(sink);
    gpulap_lock(&sink->chunks.mutex);
    sink->needs_ending = false;
    sink->next_ending_ns = now_ns + (output->written_bytes - output->whole_bytes) * FILE_ENDING_NS_PER_BYTE;
}

/* Writes all that has come, and ends the file. */
static void finish_file(struct file_sink *sink) {
    struct chunk_queue *chunks = &sink->chunks;
    struct output_file *output = &sink->output;
    if (output->error == GPULAP_OK)
        gpulap_chunks_seal(chunks);
    write_sealed_chunks(sink);
    chunks->is_abandoned = output->error != GPULAP_OK || !output->can_truncate;
    chunks->lossless = false; /* no thread is left to make room */
    gpulap_unlock(&chunks->mutex);
    /* A sink that was given nothing, as when it could not be attached, leaves an earlier file as it is. */
    if (sink->has_begun || !output->has_stale_tail)
        write_final_ending(sink);
    gpulap_file_unlock(output->file);
    gpulap_lock(&chunks->mutex);
    sink->error = output->error;
    sink->has_stopped = true;
    gpulap_condition_wake_all(&chunks->changed);
}

static void run_writer(void *argument) {
    struct file_sink *sink = argument;
    struct chunk_queue *chunks = &sink->chunks;
    int64_t due_ns = gpulap_now_ns() + FILE_WRITE_PERIOD_NS;
    gpulap_lock(&chunks->mutex);
    sink->is_idle = false;
    while (!chunks->is_stopping && sink->output.error == GPULAP_OK) {
        const int64_t now_ns = gpulap_now_ns();
        const uint64_t flushes_asked = sink->flushes_asked;
        const bool is_flush = flushes_asked != sink->flushes_done, is_due = is_flush || now_ns >= due_ns;
        if (!is_due && !chunks->first) {
            sink->is_idle = true;
            gpulap_condition_wait(&chunks->changed, &chunks->mutex, due_ns - now_ns);
            sink->is_idle = false;
            continue;
        }
        /* A program that is killed before it has anything to show leaves an earlier file as it was. */
        const bool keeps_earlier = sink->output.has_stale_tail && !sink->has_begun && !chunks->has_data;
        if (is_flush || (is_due && !keeps_earlier))
            gpulap_chunks_seal(chunks);
        if (is_due)
            due_ns = now_ns + FILE_WRITE_PERIOD_NS;
        write_sealed_chunks(sink);
        if (is_due)
            renew_ending(sink, is_flush);
        if (is_flush && sink->output.error == GPULAP_OK) {
            sink->flushes_done = flushes_asked;
            gpulap_condition_wake_all(&chunks->changed);
        }
    }
    finish_file(sink);
    gpulap_unlock(&chunks->mutex);
}

/* ---- Exit ---- */

static void finish_file_at_exit(void *user) {
    struct file_sink *sink = user;
    if (!gpulap_exit_lock(&sink->chunks.mutex))
        return;
    gpulap_chunks_stop(&sink->chunks);
    gpulap_unlock(&sink->chunks.mutex);
    for (uint64_t seen = UINT64_MAX; sink->thread.is_joinable && seen != sink->chunks_written;) {
        seen = sink->chunks_written;
        gpulap_thread_try_join(&sink->thread, GPULAP_EXIT_TIMEOUT_MS);
    }
    if (sink->thread.is_joinable || sink->has_stopped)
        return;
    /* The system has ended the thread. Unless that was in the middle of a write, this one can take over. */
    gpulap_lock(&sink->chunks.mutex);
    if (sink->is_idle)
        finish_file(sink);
    else
        sink->has_stopped = sink->chunks.is_abandoned = true;
    gpulap_unlock(&sink->chunks.mutex);
}

/* Adds what has come since the file was finished, on the caller's thread. */
static void extend_finished_file(struct file_sink *sink) {
    struct chunk_queue *chunks = &sink->chunks;
    gpulap_lock(&chunks->mutex);
    gpulap_chunks_safe_point(chunks);
    if (!chunks->is_abandoned && (chunks->first || (chunks->open && chunks->open->records.count))) {
        gpulap_output_relock(&sink->output);
        finish_file(sink);
    }
    gpulap_unlock(&chunks->mutex);
}

/* Destructors may retire frames after the exit hooks, and any may be the last, so each is written at once. */
static void write_through_after_exit(struct file_sink *sink) {
    if (GPULAP_LIKELY(!sink->has_stopped) || !gpulap_is_exiting_thread())
        return;
    if (sink->output.can_truncate)
        extend_finished_file(sink);
    else
        gpulap_log_warning(&sink->host, GPULAP_ERROR_FILE, "%s was ended at exit, so later frames and events are lost",
                           sink->output.path);
}

/* ---- The sink ---- */

static void take_file_frame(void *sink, const gpulap_frame *frame) {
    gpulap_chunks_frame(sink, frame);
    write_through_after_exit(sink);
}

static void take_file_events(void *sink, const gpulap_event *events, size_t count) {
    gpulap_chunks_events(sink, events, count);
    write_through_after_exit(sink);
}

static void begin_file_flush(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->chunks.mutex);
    sink->flushes_asked++;
    gpulap_chunks_wake(&sink->chunks);
    gpulap_unlock(&sink->chunks.mutex);
}

static gpulap_result await_file_flush(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->chunks.mutex);
    const uint64_t ticket = sink->flushes_asked;
    while (sink->flushes_done < ticket && !sink->has_stopped)
        gpulap_condition_wait(&sink->chunks.changed, &sink->chunks.mutex, FILE_WRITE_PERIOD_NS);
    const gpulap_result error = sink->error;
    gpulap_unlock(&sink->chunks.mutex);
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
    gpulap_chunks_destroy(&sink->chunks);
    gpulap_free(&sink->host, sink);
}

void gpulap_file_sink_mark_cut_short(const gpulap_sink *sink) {
    ((struct file_sink *)sink->user)->is_cut_short = true;
}

static gpulap_result close_file_sink(void *user) {
    struct file_sink *sink = user;
    gpulap_lock(&sink->chunks.mutex);
    gpulap_chunks_stop(&sink->chunks);
    while (!sink->has_stopped) /* with the hook still listed, so that an exit meanwhile waits too */
        gpulap_condition_wait(&sink->chunks.changed, &sink->chunks.mutex, FILE_WRITE_PERIOD_NS);
    gpulap_unlock(&sink->chunks.mutex);
    if (sink->exit_hook.run)
        gpulap_exit_remove_hook(&sink->exit_hook);
    gpulap_thread_join(&sink->thread);
    extend_finished_file(sink);
    const gpulap_result error = gpulap_output_close(&sink->output);
    free_file_sink(sink);
    return error;
}

static gpulap_result begin_file(struct file_sink *sink, const char *path, const char *format_name) {
    struct output_file *output = &sink->output;
    if (snprintf(output->path, sizeof output->path, "%s", path) >= (int)sizeof output->path)
        return gpulap_fail(&sink->host, GPULAP_ERROR_FILE, "cannot create %.64s...: its name is too long", path);
    const gpulap_result result = gpulap_pick_format(&sink->host, path, format_name, &sink->format);
    if (result != GPULAP_OK)
        return result;
    if (sink->format) {
        sink->state = gpulap_allocate_zeroed(&sink->host, sink->format->state_bytes);
        if (!sink->state)
            return GPULAP_ERROR_OUT_OF_MEMORY;
        *(struct output_file **)sink->state = output;
    }
    if (gpulap_output_open(output) != GPULAP_OK)
        return output->error;
    gpulap_checksum_init(&sink->checksum);
    sink->is_idle = true;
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
    sink->host.callbacks = gpulap_exit_guard(&sink->exit_guard, host->callbacks);
    sink->chunks.host = sink->decoder.host = sink->output.host = &sink->host;
    sink->chunks.path = sink->output.path;
    sink->chunks.lossless = options->lossless;
    sink->chunks.limit_bytes = options->buffer_bytes ? GPULAP_MAX(options->buffer_bytes, FILE_MIN_BUFFER_BYTES)
                               : options->lossless   ? FILE_LOSSLESS_BUFFER_BYTES
                                                     : FILE_DEFAULT_BUFFER_BYTES;
    sink->chunks.chunk_bytes = GPULAP_MIN(sink->chunks.limit_bytes / 4, FILE_CHUNK_BYTES);
    gpulap_chunks_init(&sink->chunks);
    const gpulap_result result = begin_file(sink, path, options->format);
    if (result != GPULAP_OK) {
        free_file_sink(sink);
        return result;
    }
    sink->writer = (gpulap_writer){sink, begin_file_flush, await_file_flush, .is_safe_at_exit = true};
    *out = (gpulap_sink){
        .user = sink,
        .start = gpulap_chunks_start,
        .frame = take_file_frame,
        .events = take_file_events,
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
        result = gpulap_check_reserved(&host, gpulap_file_options, options);
    if (result == GPULAP_OK)
        result = gpulap_expand_path(&host, path, expanded);
    if (result == GPULAP_OK)
        result = gpulap_file_sink_open(&host, expanded, options, out);
    struct file_sink *sink = out->user;
    if (sink) {
        sink->exit_hook = (struct exit_hook){.run = finish_file_at_exit, .user = sink};
        gpulap_exit_add_hook(&sink->exit_hook, &sink->exit_guard);
    }
    return result;
}

gpulap_result gpulap_add_file_sink(gpulap_profiler *profiler, const char *path) {
    if (!profiler)
        return GPULAP_OK;
    gpulap_sink sink;
    const gpulap_result result =
        gpulap_open_file_sink(path, &(gpulap_file_options){.host = profiler->host.callbacks}, &sink);
    return result == GPULAP_OK ? gpulap_add_sink(profiler, &sink, NULL) : result;
}
