/* Reads a capture on a thread of its own, and follows the file as it changes. */
#include "cli/view/reading/follower.h"

#include "cli/common/program.h"
#include "os/file.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#define LIVE_POLL_NS 20000000
#define ENDED_POLL_NS 100000000
#define QUIET_SECONDS 2 /* a file that no gpulap writes, such as a copy, counts as growing until it is this old */

/* ---- The first pass ---- */

static void on_start(void *user, const gpulap_timeline_info *info) {
    struct follower *follower = user;
    analysis_sink(follower->analysis).start(follower->analysis, info);
    gpulap_lock(&follower->mutex);
    index_start(&follower->index, info);
    gpulap_unlock(&follower->mutex);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct follower *follower = user;
    analysis_sink(follower->analysis).frame(follower->analysis, frame);
    index_frame(&follower->index, frame);
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    struct follower *follower = user;
    analysis_sink(follower->analysis).events(follower->analysis, events, count);
    index_events(&follower->index, events, count);
}

static gpulap_result read_next(struct follower *follower) {
    struct replay *replay = &follower->replay;
    if (!replay->whole_bytes)
        return gpulap_file_size(replay->file) ? gpulap_replay_header(replay) : GPULAP_ERROR_TRUNCATED;
    const struct analysis *analysis = follower->analysis;
    gpulap_lock(&follower->mutex);
    begin_indexed_chunk(&follower->index, replay, gpulap_pacing_past(analysis->pacing));
    gpulap_unlock(&follower->mutex);
    const gpulap_result result = gpulap_replay_chunk(
        replay, &(gpulap_sink){.user = follower, .start = on_start, .frame = on_frame, .events = on_events});
    if (result != GPULAP_OK)
        return result;
    gpulap_lock(&follower->mutex);
    end_indexed_chunk(&follower->index, replay);
    follower->progress.read_bytes = replay->whole_bytes;
    /* A frame is marked before its GPU times come, and a capture of the CPU alone has only marks. */
    follower->progress.ids = analysis->seen.last ? analysis->seen : follower->index.marked;
    follower->progress.frame_times = analysis->paced_times;
    follower->progress.gpu_times = analysis->frame_times;
    gpulap_unlock(&follower->mutex);
    return result;
}

static void set_state(struct follower *follower, enum capture_state state) {
    gpulap_lock(&follower->mutex);
    follower->progress.state = state;
    if (has_ended(&follower->progress))
        join_ranges(&follower->progress.ids, follower->index.marked);
    follower->progress.frame_times = follower->analysis->paced_times;
    gpulap_unlock(&follower->mutex);
}

/* ---- Changes to the file ---- */

static void pause_for(long time_ns) {
    nanosleep(&(struct timespec){.tv_nsec = time_ns}, NULL);
}

static struct stat file_status(const struct follower *follower) {
    struct stat status = {0};
    (void)fstat(fileno(follower->replay.file), &status);
    return status;
}

static bool may_grow(const struct follower *follower) {
    const time_t age = time(NULL) - file_status(follower).st_mtime;
    return (age >= 0 && age < QUIET_SECONDS) || gpulap_file_is_being_written(follower->path);
}

/* Whether the path now leads to another file, or this one has been emptied for another capture. */
static bool is_replaced(const struct follower *follower) {
    struct stat named;
    const struct stat opened = file_status(follower);
    return (stat(follower->path, &named) == 0 && S_ISREG(named.st_mode) && named.st_ino != opened.st_ino) ||
           !is_index_current(&follower->index, follower->replay.file);
}

/* Returns the state in which the capture ended, or CAPTURE_READING if it did not. */
static enum capture_state read_to_end(struct follower *follower) {
    struct replay *replay = &follower->replay;
    for (bool is_last_try = false; !follower->should_stop;) {
        const gpulap_result result = read_next(follower);
        if (replay->decoder.has_ended)
            return CAPTURE_ENDED;
        if (result == GPULAP_OK) {
            is_last_try = false;
            continue;
        }
        if (is_replaced(follower))
            break;
        if (result != GPULAP_ERROR_TRUNCATED)
            return CAPTURE_DAMAGED;
        if (is_last_try)
            return CAPTURE_CUT_SHORT;
        /* The writer may have finished between that read and this question. */
        is_last_try = !may_grow(follower);
        if (!is_last_try) {
            set_state(follower, CAPTURE_LIVE);
            pause_for(LIVE_POLL_NS);
        }
        if (is_replaced(follower) || fseeko(replay->file, (off_t)replay->whole_bytes, SEEK_SET) != 0)
            break;
    }
    return CAPTURE_READING;
}

static void end_capture(struct follower *follower, enum capture_state state) {
    const off_t size_bytes = file_status(follower).st_size;
    finish_analysis(follower->analysis, state != CAPTURE_ENDED);
    if (state == CAPTURE_DAMAGED)
        say_warning("%s fails its checks after byte %" PRIu64 ", and is shown up to there", follower->name,
                    follower->replay.whole_bytes);
    set_state(follower, state);
    while (!follower->should_stop && !is_replaced(follower) && file_status(follower).st_size == size_bytes)
        pause_for(ENDED_POLL_NS);
}

static void begin_capture(struct follower *follower) {
    follower->analysis = create_analysis(&program_host, follower->name, ALL_FRAMES);
    follower->index = (struct capture_index){.marked = NO_FRAMES};
    follower->progress = (struct progress){.starts = follower->progress.starts + 1, .ids = NO_FRAMES};
}

static void free_capture(struct follower *follower) {
    gpulap_close_replay(&follower->replay);
    free_analysis(follower->analysis);
    free_index(&follower->index);
}

/* False, having said why, if the file cannot be opened again. */
static bool start_again(struct follower *follower) {
    struct replay replay = {.host.callbacks = program_host.callbacks};
    if (!gpulap_open_replay(&replay, follower->path))
        return false;
    gpulap_lock(&follower->mutex);
    while (follower->reader_count)
        gpulap_condition_wait(&follower->readers_left, &follower->mutex, ENDED_POLL_NS);
    free_capture(follower);
    follower->replay = replay;
    follower->replay.decoder.host = &follower->replay.host;
    begin_capture(follower);
    gpulap_unlock(&follower->mutex);
    return true;
}

static void follow_file(void *user) {
    struct follower *follower = user;
    do {
        const enum capture_state state = read_to_end(follower);
        if (state != CAPTURE_READING)
            end_capture(follower, state);
    } while (!follower->should_stop && start_again(follower));
}

/* ---- The follower ---- */

static bool open_capture(struct follower *follower) {
    struct stat status;
    if (gpulap_is_standard_stream(follower->path) || (stat(follower->path, &status) == 0 && !S_ISREG(status.st_mode))) {
        say_error("cannot view %s: it is not a regular file", follower->path);
        return false;
    }
    struct replay *replay = &follower->replay;
    if (!gpulap_open_replay(replay, follower->path))
        return false;
    if (gpulap_file_size(replay->file) < CAPTURE_HEADER_BYTES && may_grow(follower))
        return true;
    const gpulap_result result = gpulap_replay_header(replay);
    if (result == GPULAP_ERROR_TRUNCATED || result == GPULAP_ERROR_DAMAGED)
        say_error("%s has no whole header", follower->path);
    if (result != GPULAP_OK)
        gpulap_close_replay(replay);
    return result == GPULAP_OK;
}

static void free_follower(struct follower *follower) {
    gpulap_condition_destroy(&follower->readers_left);
    gpulap_mutex_destroy(&follower->mutex);
    release(follower->path);
    release(follower->name);
    release(follower);
}

struct follower *start_follower(const char *path, const char *name) {
    struct follower *follower = allocate_zeroed(1, sizeof *follower);
    follower->path = format_text("%s", path);
    follower->name = format_text("%s", name);
    follower->replay.host.callbacks = program_host.callbacks;
    gpulap_mutex_init(&follower->mutex);
    gpulap_condition_init(&follower->readers_left);
    if (open_capture(follower)) {
        begin_capture(follower);
        if (gpulap_thread_start(&follower->thread, follow_file, follower))
            return follower;
        say_error("cannot start a thread to read %s", path);
        free_capture(follower);
    }
    free_follower(follower);
    return NULL;
}

void stop_follower(struct follower *follower) {
    follower->should_stop = true;
    gpulap_thread_join(&follower->thread);
    free_capture(follower);
    free_follower(follower);
}

void begin_reading(struct follower *follower, struct progress *progress) {
    gpulap_lock(&follower->mutex);
    follower->reader_count++;
    *progress = follower->progress;
    gpulap_unlock(&follower->mutex);
}

void end_reading(struct follower *follower) {
    gpulap_lock(&follower->mutex);
    follower->reader_count--;
    gpulap_condition_wake_all(&follower->readers_left);
    gpulap_unlock(&follower->mutex);
}
