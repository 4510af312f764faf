/* The flight recorder: a chunk queue whose thread keeps the chunks until they are old, and replays them into a file. */
#include <gpulap/flight_recorder.h>

#include "capture/decoder.h"
#include "model/hang_text.h"
#include "model/profiler.h"
#include "os/path.h"
#include "sinks/chunk_queue.h"
#include "sinks/file_sink.h"

#include <errno.h>
#include <inttypes.h>

#define FLIGHT_DEFAULT_WINDOW_NS INT64_C(10000000000)
#define FLIGHT_DEFAULT_MEMORY_BYTES ((size_t)32 << 20)
#define FLIGHT_MIN_MEMORY_BYTES ((size_t)64 << 10)
#define FLIGHT_DEFAULT_HITCH_DUMPS 20

/* A window takes 8 chunks or so. A quarter of the memory stays free, for the frames that come during a dump. */
#define FLIGHT_CHUNKS 16
#define FLIGHT_CHUNKS_PER_WINDOW 8

/* A hitch's dump waits this long, for the GPU times of the frames that were in flight. */
#define FLIGHT_DUMP_DELAY_NS 500000000

/* A frame that is this far past the CPU threshold may never end, so it is dumped as it stands. */
#define FLIGHT_HANG_NS 1000000000

/* How long an exit waits for a dump that is due. */
#define FLIGHT_EXIT_TIMEOUT_MS 20000

#define FLIGHT_PATH_BYTES (GPULAP_MAX_PATH_BYTES + 16)

struct gpulap_flight_recorder {
    struct chunk_queue chunks;
    gpulap_profiler *profiler;
    gpulap_sink_id sink_id;
    gpulap_flight_desc desc;
    char path[GPULAP_MAX_PATH_BYTES];
    gpulap_timeline_info info;
    char device_name[256];
    int64_t last_mark_ns;
    struct thread thread;
    struct exit_hook exit_hook;
    gpulap_writer writer;

    /* Under the chunk queue's lock. */
    int64_t dump_due_ns;  /* INT64_MAX while none is wanted */
    int64_t next_dump_ns; /* the earliest for a hitch, so that many slow frames in a row give few dumps */
    int64_t hitch_ns;     /* on the timeline, of the first hitch that waits; else INT64_MAX */
    int64_t hang_due_ns;  /* when the frame under way counts as hung; INT64_MAX if it never will */
    uint32_t hitch_dumps;
    bool is_dumping, has_stopped;
    gpulap_result error;

    /* The thread's own. */
    struct decoder decoder;
    struct state_snapshot past; /* of the chunks that are gone */
    uint32_t dump_number;
};

/* ---- The recorder's thread ---- */

/* Takes the next free name, so that earlier runs and other recorders keep their dumps. */
static gpulap_result reserve_dump_path(gpulap_flight_recorder *recorder, char path[FLIGHT_PATH_BYTES]) {
    const char *extension = strrchr(recorder->path, '.');
    for (;; recorder->dump_number++) {
        (void)snprintf(path, FLIGHT_PATH_BYTES, "%.*s-%" PRIu32 "%.8s", (int)(extension - recorder->path),
                       recorder->path, recorder->dump_number, extension);
        if (gpulap_file_reserve(path))
            return GPULAP_OK;
        if (errno != EEXIST)
            return gpulap_fail(recorder->chunks.host, GPULAP_ERROR_FILE, "cannot create %s: %s", path, strerror(errno));
    }
}

static void add_to_past(void *user, const gpulap_event *events, size_t count) {
    gpulap_flight_recorder *recorder = user;
    gpulap_snapshot_add_past(recorder->chunks.host, &recorder->past, events, count);
}

/* This and the next three need the lock, and release it while they work. */
static gpulap_result replay_kept_chunk(gpulap_flight_recorder *recorder, const struct record_chunk *chunk,
                                       gpulap_sink sink) {
    sink.start = NULL;
    gpulap_unlock(&recorder->chunks.mutex);
    const gpulap_result result = gpulap_decode(&recorder->decoder, chunk->records.items, chunk->records.count, &sink);
    gpulap_lock(&recorder->chunks.mutex);
    return result;
}

static void forget_oldest_chunk(gpulap_flight_recorder *recorder) {
    replay_kept_chunk(recorder, recorder->chunks.first, (gpulap_sink){.user = recorder, .events = add_to_past});
    gpulap_chunks_release_first(&recorder->chunks);
}

static bool is_queue_nearly_full(const struct chunk_queue *chunks) {
    return chunks->sealed_bytes > chunks->limit_bytes / 4 * 3;
}

static gpulap_result replay_window(gpulap_flight_recorder *recorder, const struct record_chunk *last,
                                   const gpulap_sink *sink) {
    struct chunk_queue *chunks = &recorder->chunks;
    gpulap_result result = GPULAP_OK;
    for (const struct record_chunk *chunk = last ? chunks->first : NULL; chunk && result == GPULAP_OK;) {
        result = replay_kept_chunk(recorder, chunk, *sink);
        chunk = chunk == last ? NULL : chunk->next;
        while (chunk && chunks->first != chunk && is_queue_nearly_full(chunks))
            forget_oldest_chunk(recorder);
    }
    return result;
}

static void write_dump(gpulap_flight_recorder *recorder) {
    struct chunk_queue *chunks = &recorder->chunks;
    recorder->is_dumping = true;
    recorder->dump_due_ns = recorder->hitch_ns = INT64_MAX;
    recorder->next_dump_ns = gpulap_now_ns() + recorder->desc.window_ns / 2;
    gpulap_chunks_seal(chunks);
    const struct record_chunk *last = chunks->last;
    int64_t start_ns = chunks->now_ns;
    for (const struct record_chunk *chunk = chunks->first; chunk; chunk = chunk->next)
        start_ns = GPULAP_MIN(start_ns, chunk->earliest_ns);
    gpulap_unlock(&chunks->mutex);

    char path[FLIGHT_PATH_BYTES];
    gpulap_sink sink;
    gpulap_result result = reserve_dump_path(recorder, path);
    if (result == GPULAP_OK)
        result = gpulap_file_sink_open(chunks->host, path, &(gpulap_file_options){.lossless = true}, &sink);
    if (result == GPULAP_OK) {
        recorder->dump_number++;
        sink.start(sink.user, &recorder->info);
        gpulap_snapshot_replay(&recorder->past, start_ns, &sink);
        gpulap_lock(&chunks->mutex);
        result = replay_window(recorder, last, &sink);
        gpulap_unlock(&chunks->mutex);
        result = gpulap_first_error(result, sink.close(sink.user));
    }
    if (recorder->desc.on_dump && !gpulap_exit_hooks_are_running())
        recorder->desc.on_dump(recorder->desc.user, path, result);

    gpulap_lock(&chunks->mutex);
    recorder->error = gpulap_first_error(recorder->error, result);
    recorder->is_dumping = false;
    gpulap_condition_wake_all(&chunks->changed);
}

static void run_flight_recorder(void *argument) {
    gpulap_flight_recorder *recorder = argument;
    struct chunk_queue *chunks = &recorder->chunks;
    gpulap_lock(&chunks->mutex);
    while (!chunks->is_stopping) {
        /* Age counts from where the newest chunk begins, so that a long hang does not push out what led up to it. */
        const struct record_chunk *oldest = chunks->first;
        const bool is_nearly_full = oldest && is_queue_nearly_full(chunks);
        const bool is_old = oldest && oldest->last_ns < GPULAP_MIN(chunks->last->first_ns, recorder->hitch_ns) -
                                                            recorder->desc.window_ns;
        const int64_t now_ns = gpulap_now_ns();
        if (now_ns >= recorder->hang_due_ns) {
            recorder->hang_due_ns = INT64_MAX;
            recorder->dump_due_ns = 0;
        }
        const int64_t wait_ns = GPULAP_MIN(recorder->dump_due_ns, recorder->hang_due_ns) - now_ns;
        if (is_old || (is_nearly_full && oldest->last_ns < recorder->hitch_ns))
            forget_oldest_chunk(recorder);
        else if (wait_ns <= 0 || is_nearly_full) /* early, rather than lose the hitch */
            write_dump(recorder);
        else
            gpulap_condition_wait(&chunks->changed, &chunks->mutex, GPULAP_MIN(wait_ns, FLIGHT_DEFAULT_WINDOW_NS));
    }
    if (recorder->dump_due_ns != INT64_MAX)
        write_dump(recorder);
    recorder->has_stopped = true;
    gpulap_condition_wake_all(&chunks->changed);
    gpulap_unlock(&chunks->mutex);
}

/* ---- The sink ---- */

static void note_hitch(gpulap_flight_recorder *recorder, int64_t time_ns) {
    gpulap_lock(&recorder->chunks.mutex);
    if (recorder->hitch_ns == INT64_MAX && recorder->hitch_dumps < recorder->desc.max_hitch_dumps) {
        const int64_t due_ns = GPULAP_MAX(gpulap_now_ns() + FLIGHT_DUMP_DELAY_NS, recorder->next_dump_ns);
        recorder->dump_due_ns = GPULAP_MIN(recorder->dump_due_ns, due_ns);
        recorder->hitch_ns = time_ns;
        recorder->hitch_dumps++;
        if (recorder->desc.full_timing_frames > atomic_load(&recorder->profiler->full_timing_frames))
            atomic_store(&recorder->profiler->full_timing_frames, recorder->desc.full_timing_frames);
        gpulap_condition_wake_all(&recorder->chunks.changed);
    }
    gpulap_unlock(&recorder->chunks.mutex);
}

/* Restarts the wait for a hang. One that ends is a hitch too, so max_hitch_dumps bounds these dumps as well. */
static void postpone_hang(gpulap_flight_recorder *recorder) {
    gpulap_lock(&recorder->chunks.mutex);
    const int64_t due_ns = recorder->hitch_dumps < recorder->desc.max_hitch_dumps
                               ? gpulap_now_ns() + recorder->desc.cpu_threshold_ns + FLIGHT_HANG_NS
                               : INT64_MAX;
    if (due_ns < recorder->hang_due_ns)
        gpulap_condition_wake_all(&recorder->chunks.changed);
    recorder->hang_due_ns = due_ns;
    gpulap_unlock(&recorder->chunks.mutex);
}

static void record_flight_frame(void *user, const gpulap_frame *frame) {
    gpulap_flight_recorder *recorder = user;
    gpulap_chunks_frame(user, frame);
    if (recorder->desc.gpu_threshold_ns && !frame->is_side_work && frame->duration_ns > recorder->desc.gpu_threshold_ns)
        note_hitch(recorder, frame->cpu_end_ns);
}

/* A report comes whole, in one call of the sink. */
static void note_gpu_hang(gpulap_flight_recorder *recorder, const gpulap_event *first_line) {
    gpulap_lock(&recorder->chunks.mutex);
    if (first_line->as.value == GPULAP_HANG_DEVICE_LOST ||
        (first_line->as.value == GPULAP_HANG_STUCK && recorder->hitch_dumps++ < recorder->desc.max_hitch_dumps))
        recorder->dump_due_ns = 0;
    gpulap_condition_wake_all(&recorder->chunks.changed);
    gpulap_unlock(&recorder->chunks.mutex);
}

static void record_flight_events(void *user, const gpulap_event *events, size_t count) {
    gpulap_flight_recorder *recorder = user;
    gpulap_chunks_events(user, events, count);
    if (count && gpulap_begins_hang_report(events))
        note_gpu_hang(recorder, events);
    for (size_t i = 0; recorder->desc.cpu_threshold_ns && i < count; i++) {
        if (events[i].kind != GPULAP_EVENT_FRAME_MARK)
            continue;
        if (recorder->last_mark_ns && events[i].time_ns - recorder->last_mark_ns > recorder->desc.cpu_threshold_ns)
            note_hitch(recorder, recorder->last_mark_ns);
        recorder->last_mark_ns = GPULAP_MAX(recorder->last_mark_ns, events[i].time_ns);
        postpone_hang(recorder);
    }
}

static void begin_flight_flush(void *user) {
    gpulap_flight_recorder *recorder = user;
    gpulap_lock(&recorder->chunks.mutex);
    if (recorder->dump_due_ns != INT64_MAX)
        recorder->dump_due_ns = 0;
    gpulap_chunks_wake(&recorder->chunks);
    gpulap_unlock(&recorder->chunks.mutex);
}

static gpulap_result await_flight_flush(void *user) {
    gpulap_flight_recorder *recorder = user;
    gpulap_lock(&recorder->chunks.mutex);
    /* It also lets the thread make room, but not for ever, since other threads may go on filling the queue. */
    for (unsigned waits = 0; recorder->thread.is_joinable && !recorder->has_stopped &&
                             (recorder->dump_due_ns == 0 || recorder->is_dumping ||
                              (waits < FLIGHT_CHUNKS && is_queue_nearly_full(&recorder->chunks)));
         waits++)
        gpulap_condition_wait(&recorder->chunks.changed, &recorder->chunks.mutex, FLIGHT_DUMP_DELAY_NS);
    if (recorder->has_stopped && recorder->dump_due_ns == 0) /* a destructor has asked for it, after exit */
        write_dump(recorder);
    const gpulap_result error = recorder->error;
    gpulap_unlock(&recorder->chunks.mutex);
    return error;
}

static void stop_flight_recorder_at_exit(void *user) {
    gpulap_flight_recorder *recorder = user;
    if (!gpulap_exit_lock(&recorder->chunks.mutex))
        return;
    gpulap_chunks_stop(&recorder->chunks);
    gpulap_unlock(&recorder->chunks.mutex);
    gpulap_thread_try_join(&recorder->thread, FLIGHT_EXIT_TIMEOUT_MS);
}

static gpulap_result close_flight_recorder(void *user) {
    gpulap_flight_recorder *recorder = user;
    struct host *host = recorder->chunks.host;
    begin_flight_flush(recorder);
    const gpulap_result error = await_flight_flush(recorder);
    gpulap_exit_remove_hook(&recorder->exit_hook);
    gpulap_lock(&recorder->chunks.mutex);
    gpulap_chunks_stop(&recorder->chunks);
    gpulap_unlock(&recorder->chunks.mutex);
    gpulap_thread_join(&recorder->thread);
    gpulap_snapshot_free(host, &recorder->past);
    gpulap_decoder_free(&recorder->decoder);
    gpulap_chunks_destroy(&recorder->chunks);
    gpulap_free(host, recorder);
    return error;
}

/* A bad path must show now, and not when a hitch has been caught. */
static gpulap_result try_dump_path(gpulap_flight_recorder *recorder, const char *path) {
    struct host *host = recorder->chunks.host;
    const struct format *format;
    gpulap_result result = gpulap_expand_path(host, path, recorder->path);
    if (result == GPULAP_OK && gpulap_is_standard_stream(path))
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "a flight recorder writes many files, so its path cannot be -");
    if (result == GPULAP_OK)
        result = gpulap_pick_format(host, recorder->path, NULL, &format);
    if (result != GPULAP_OK)
        return result;
    char first_path[FLIGHT_PATH_BYTES];
    result = reserve_dump_path(recorder, first_path);
    if (result == GPULAP_OK)
        gpulap_file_remove(first_path);
    return result;
}

static void init_flight_recorder(gpulap_flight_recorder *recorder, gpulap_profiler *profiler, gpulap_flight_desc desc) {
    desc.window_ns = desc.window_ns ? GPULAP_MIN(desc.window_ns, CAPTURE_MAX_TIME_NS) : FLIGHT_DEFAULT_WINDOW_NS;
    desc.memory_bytes = desc.memory_bytes ? desc.memory_bytes : FLIGHT_DEFAULT_MEMORY_BYTES;
    desc.max_hitch_dumps = desc.max_hitch_dumps ? desc.max_hitch_dumps : FLIGHT_DEFAULT_HITCH_DUMPS;
    desc.cpu_threshold_ns = GPULAP_MIN(desc.cpu_threshold_ns, CAPTURE_MAX_TIME_NS);
    recorder->desc = desc;
    recorder->writer = (gpulap_writer){recorder, begin_flight_flush, await_flight_flush, .is_safe_at_exit = true};
    recorder->profiler = profiler;
    recorder->dump_due_ns = recorder->hitch_ns = recorder->hang_due_ns = INT64_MAX;
    recorder->dump_number = 1;

    /* The last dump can come after the profiler has let go of its device. */
    recorder->info = profiler->info;
    (void)snprintf(recorder->device_name, sizeof recorder->device_name, "%s", profiler->info.device_name);
    recorder->info.device_name = recorder->device_name;

    recorder->chunks.host = recorder->decoder.host = &profiler->host;
    recorder->chunks.path = recorder->path;
    recorder->chunks.limit_bytes = desc.memory_bytes;
    recorder->chunks.chunk_bytes = desc.memory_bytes / FLIGHT_CHUNKS;
    recorder->chunks.chunk_span_ns = desc.window_ns / FLIGHT_CHUNKS_PER_WINDOW + 1;
    gpulap_chunks_init(&recorder->chunks);
}

gpulap_result gpulap_add_flight_recorder(gpulap_profiler *profiler, const gpulap_flight_desc *desc,
                                         gpulap_flight_recorder **out) {
    if (out)
        *out = NULL;
    if (!profiler)
        return GPULAP_OK;
    struct host *host = &profiler->host;
    const char *fault = !desc                        ? "the desc is null"
                        : desc->window_ns < 0        ? "window_ns is negative"
                        : desc->gpu_threshold_ns < 0 ? "gpu_threshold_ns is negative"
                        : desc->cpu_threshold_ns < 0 ? "cpu_threshold_ns is negative"
                        : desc->memory_bytes && desc->memory_bytes < FLIGHT_MIN_MEMORY_BYTES
                            ? "memory_bytes is less than 64 KiB"
                            : NULL;
    if (fault)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_add_flight_recorder: %s", fault);
    if (gpulap_check_reserved(host, gpulap_flight_desc, desc) != GPULAP_OK)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    gpulap_flight_recorder *recorder = gpulap_allocate_zeroed(host, sizeof *recorder);
    if (!recorder)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    init_flight_recorder(recorder, profiler, *desc);
    gpulap_result result = try_dump_path(recorder, desc->path);
    if (result == GPULAP_OK && !gpulap_thread_start(&recorder->thread, run_flight_recorder, recorder))
        result = gpulap_fail(host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start the flight recorder's thread");
    if (result != GPULAP_OK) {
        close_flight_recorder(recorder);
        return result;
    }
    recorder->exit_hook = (struct exit_hook){.run = stop_flight_recorder_at_exit, .user = recorder};
    gpulap_exit_add_hook(&recorder->exit_hook, &profiler->exit_guard);
    const gpulap_sink sink = {
        .user = recorder,
        .frame = record_flight_frame,
        .events = record_flight_events,
        .close = close_flight_recorder,
        .writer = &recorder->writer,
    };
    result = gpulap_add_sink(profiler, &sink, &recorder->sink_id);
    if (result == GPULAP_OK && out)
        *out = recorder;
    return result;
}

/* Runs between deliveries, so that the dump does not end in the middle of one. */
static void make_dump_due(void *argument) {
    gpulap_flight_recorder *recorder = argument;
    gpulap_lock(&recorder->chunks.mutex);
    recorder->dump_due_ns = 0;
    gpulap_chunks_wake(&recorder->chunks);
    gpulap_unlock(&recorder->chunks.mutex);
}

void gpulap_request_dump(gpulap_flight_recorder *recorder) {
    if (!recorder)
        return;
    gpulap_emit_events(recorder->profiler, NULL, 0); /* so that the dump has the events that are waiting */
    gpulap_router_run(&recorder->profiler->router, make_dump_due, recorder);
}

gpulap_result gpulap_remove_flight_recorder(gpulap_flight_recorder *recorder) {
    return recorder ? gpulap_remove_sink(recorder->profiler, recorder->sink_id) : GPULAP_OK;
}
