/* A worker thread for each core, and a window of results that bounds how far they run ahead. */
#include "cli/files/many_inputs.h"

#include "base/map.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "os/thread.h"

#include <gpulap/capture.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#include <unistd.h>
#endif

/* Finished results may wait, so that one long capture does not leave the other workers idle. */
#define WAITING_PER_WORKER 3
#define MOST_WAITING 64
#define LONGEST_WAIT_NS 1000000000

struct read_result {
    bool is_done;
    gpulap_result code;
    void *result;
    char *message; /* what the replay logged, or null */
};

struct reading {
    const struct capture_list *list;
    const struct capture_reader *reader;
    struct read_result *window; /* by a capture's index */
    size_t window_size;

    struct mutex mutex; /* guards the rest, and each `is_done` */
    struct condition changed;
    size_t begun, taken;
};

static size_t count_cores(void) {
#if defined(_WIN32)
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
#else
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
#endif
}

static void keep_message(void *user, const gpulap_diagnostic *diagnostic) {
    struct read_result *read = user;
    release(read->message);
    read->message = format_text("%s", diagnostic->message);
}

/* A lone capture has nothing to be skipped for, so it shows its own progress and says its own errors. */
static struct read_result read_one(const struct reading *reading, size_t index) {
    const char *path = reading->list->paths.items[index];
    const gpulap_sink sink = reading->reader->begin(reading->reader->user, index);
    struct read_result read = {.is_done = true, .result = sink.user};
    gpulap_replay_options options = {.host = program_host.callbacks};
    options.host.user = &read;
    options.host.log = keep_message;
    read.code = reading->list->paths.count == 1 ? read_capture(path, &sink) : gpulap_replay(path, &sink, &options);
    if (was_read(read.code))
        reading->reader->finish(read.result, read.code != GPULAP_OK);
    return read;
}

static void run_worker(void *argument) {
    struct reading *reading = argument;
    gpulap_lock(&reading->mutex);
    while (reading->begun < reading->list->paths.count) {
        if (reading->begun - reading->taken == reading->window_size) {
            gpulap_condition_wait(&reading->changed, &reading->mutex, LONGEST_WAIT_NS);
            continue;
        }
        const size_t index = reading->begun++;
        gpulap_unlock(&reading->mutex);
        const struct read_result read = read_one(reading, index);
        gpulap_lock(&reading->mutex);
        reading->window[index % reading->window_size] = read;
        gpulap_condition_wake_all(&reading->changed);
    }
    gpulap_unlock(&reading->mutex);
}

static struct read_result await_next_result(struct reading *reading) {
    gpulap_lock(&reading->mutex);
    struct read_result *place = &reading->window[reading->taken % reading->window_size];
    while (!place->is_done)
        gpulap_condition_wait(&reading->changed, &reading->mutex, LONGEST_WAIT_NS);
    const struct read_result read = *place;
    place->is_done = false;
    reading->taken++;
    gpulap_condition_wake_all(&reading->changed);
    gpulap_unlock(&reading->mutex);
    return read;
}

static void take_result(const struct reading *reading, size_t index, struct read_result read,
                        skipped_captures *skipped) {
    if (read.message)
        say_warning("%s%s", was_read(read.code) ? "" : "skipped: ", read.message);
    if (was_read(read.code)) {
        reading->reader->take(reading->reader->user, read.result);
        release(read.message);
    } else {
        *APPEND(skipped) = (struct skipped_capture){reading->list->paths.items[index], read.message};
    }
    reading->reader->free(read.result);
}

/* Patterns that overlap name a file twice, and its copies would pass for runs that agree. */
static void warn_of_repeats(const struct capture_list *list) {
    struct map counts = {0};
    for (size_t i = 0; i < list->paths.count; i++) {
        const uint64_t hash = hash_of_file(list->paths.items[i]);
        if (hash && ++gpulap_map_insert(&program_host, &counts, hash)->number == 2)
            say_warning("%s is given more than once, and counts each time", list->paths.items[i]);
    }
    gpulap_map_free(&program_host, &counts);
}

bool read_captures(const struct capture_list *list, const struct capture_reader *reader, skipped_captures *skipped) {
    warn_of_repeats(list);
    const size_t count = list->paths.count, wanted = count > 1 ? GPULAP_MIN(count_cores(), count) : 0;
    struct reading reading = {
        .list = list, .reader = reader, .window_size = wanted + GPULAP_MIN(WAITING_PER_WORKER * wanted, MOST_WAITING)};
    reading.window = allocate_zeroed(reading.window_size, sizeof *reading.window);
    struct thread *workers = allocate_zeroed(wanted, sizeof *workers);
    gpulap_mutex_init(&reading.mutex);
    gpulap_condition_init(&reading.changed);
    size_t started = 0;
    while (started < wanted && gpulap_thread_start(&workers[started], run_worker, &reading))
        started++;

    for (size_t i = 0; i < count; i++) {
        take_result(&reading, i, started ? await_next_result(&reading) : read_one(&reading, i), skipped);
        show_progress("reading", (double)(i + 1) / (double)count);
    }
    clear_progress();

    while (started)
        gpulap_thread_join(&workers[--started]);
    gpulap_condition_destroy(&reading.changed);
    gpulap_mutex_destroy(&reading.mutex);
    release(workers);
    release(reading.window);
    if (count > 1 && skipped->count == count)
        say_error("none of the %zu captures can be read", count);
    return skipped->count < count;
}

void write_skipped_captures(struct json *json, const skipped_captures *skipped) {
    json_array(json, "skipped");
    for (size_t i = 0; i < skipped->count; i++) {
        json_object(json, NULL);
        json_text(json, "path", skipped->items[i].path);
        json_text(json, "reason", skipped->items[i].reason);
        json_end(json);
    }
    json_end(json);
}

void free_skipped_captures(skipped_captures *skipped) {
    for (size_t i = 0; i < skipped->count; i++)
        release(skipped->items[i].reason);
    RELEASE_ARRAY(skipped);
}
