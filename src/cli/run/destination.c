/* The files of `gpulap run`: where the layer writes, and what the user is left with. POSIX only. */
#include "cli/run/destination.h"

#include "base/sort.h"
#include "cli/convert/convert.h"
#include "cli/files/input.h"
#include "cli/files/output.h"
#include "os/path.h"

#include <gpulap/capture.h>

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int folder_length(const char *path) {
    return (int)(file_name_of(path) - path);
}

static char *with_extension(const char *path, const char *extension) {
    return format_text("%.*s%s", (int)(strlen(path) - strlen(extension_of(path))), path, extension);
}

/* ---- Before the program ---- */

/* Tries the folder now, rather than after an hour's play. */
static bool can_write(const char *path) {
    struct staged_file trial;
    if (!begin_output(&trial, path))
        return false;
    gpulap_sink sink;
    if (!trial.final_path)
        say_error("cannot write %s: it is not a regular file; -o - writes to a pipe", path);
    const bool opened = trial.final_path && open_output_sink(&trial, NULL, &sink) && sink.close(sink.user) == GPULAP_OK;
    end_output(&trial, false);
    return opened;
}

/* The layer always writes a capture: that costs the program least, and only a capture can be reported on. */
bool open_destination(struct destination *destination, const char *given, const char *format, const char *program) {
    *destination = (struct destination){0};
    char name[GPULAP_MAX_PATH_BYTES], folder[GPULAP_MAX_PATH_BYTES] = "";
    if (given && gpulap_expand_path(&program_host, given, name) != GPULAP_OK)
        return false;
    const char *const chosen = given ? choose_output(name, "") : NULL;
    destination->is_stdout = chosen && gpulap_is_standard_stream(chosen);
    if (!format && (!given || (destination->is_stdout && !*extension_of(name))))
        format = ".gpulap";
    destination->format = !given ? format : chosen ? choose_format(name, chosen, format) : NULL;
    if (!destination->format)
        return false;
    if (!given || destination->is_stdout)
        (void)snprintf(name, sizeof name, "%s%s", file_name_of(program), destination->format);
    if (*name != '/' && !getcwd(folder, sizeof folder)) {
        say_error("cannot write %s: the current folder: %s", name, strerror(errno));
        return false;
    }
    char *path = destination->path = format_text("%s%s%s", folder, *folder ? "/" : "", name);
    destination->capture_path = format_text("%.*sgpulap-run-%ld-%" PRIx64 ".gpulap", folder_length(path), path,
                                            (long)getpid(), (uint64_t)gpulap_now_ns());
    if (stat(path, &destination->earlier) != 0 && errno == ENAMETOOLONG) {
        say_error("cannot write %s: %s", path, strerror(errno));
        return false;
    }
    return can_write(destination->is_stdout ? destination->capture_path : path);
}

/* ---- Finding the captures ---- */

static void note_process(void *user, const gpulap_timeline_info *info) {
    struct found_capture *capture = user;
    capture->process_id = info->process_id;
    capture->has_begun = true;
}

static void count_frame(void *capture, const gpulap_frame *frame) {
    (void)frame;
    ((struct found_capture *)capture)->frames++;
}

static bool needs_more_frames(void *capture, uint64_t read_bytes, uint64_t total_bytes) {
    (void)read_bytes, (void)total_bytes;
    return ((struct found_capture *)capture)->frames < GPULAP_FRAMES_TO_REPLACE;
}

static void log_nothing(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

/* A file that was cut short before its first record holds nothing, and is removed. */
static void add_capture(struct destination *destination, char *path) {
    struct stat status = {0};
    (void)stat(path, &status);
    struct found_capture capture = {.path = path, .process_id = (uint32_t)getpid(), .size_bytes = status.st_size};
    const gpulap_result result =
        gpulap_replay(path, &(gpulap_sink){.user = &capture, .start = note_process, .frame = count_frame},
                      &(gpulap_replay_options){.progress = needs_more_frames, .host.log = log_nothing});
    capture.is_whole = result == GPULAP_OK;
    const bool is_empty = !capture.has_begun && (result == GPULAP_ERROR_TRUNCATED || !capture.size_bytes);
    if (is_empty && !gpulap_file_is_being_written(path) && gpulap_file_remove(path))
        release(path);
    else
        *APPEND(&destination->captures) = capture;
}

/* The first device is often only a probe, so the main capture is the largest of those that have frames enough. */
static int compare_captures(const void *left, const void *right) {
    const struct found_capture *a = left, *b = right;
    const uint64_t a_frames = GPULAP_MIN(a->frames, GPULAP_FRAMES_TO_REPLACE),
                   b_frames = GPULAP_MIN(b->frames, GPULAP_FRAMES_TO_REPLACE);
    return a_frames != b_frames ? GPULAP_COMPARE(b_frames, a_frames) : GPULAP_COMPARE(b->size_bytes, a->size_bytes);
}

static void find_captures(struct destination *destination) {
    const char *const path = destination->capture_path, *const name = file_name_of(path);
    char *folder = format_text("%.*s", folder_length(path), path);
    DIR *entries = opendir(folder);
    if (!entries)
        say_error("cannot look for %s: %s", path, strerror(errno));
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strncmp(entry->d_name, name, strcspn(name, ".") + 1) == 0)
            add_capture(destination, format_text("%s%s", folder, entry->d_name));
    if (entries)
        closedir(entries);
    release(folder);
    gpulap_sort(destination->captures.items, destination->captures.count, sizeof *destination->captures.items,
                compare_captures);
}

/* ---- Naming them ---- */

static bool is_unchanged(const struct stat *file, const struct stat *earlier) {
    return file->st_dev == earlier->st_dev && file->st_ino == earlier->st_ino && file->st_size == earlier->st_size &&
           file->st_mtim.tv_sec == earlier->st_mtim.tv_sec && file->st_mtim.tv_nsec == earlier->st_mtim.tv_nsec;
}

/* Moves a file to the name that was asked for, or says why not. The lock keeps two runs from doing so at once. */
static bool take_name(const struct destination *destination, const char *path) {
    const char *const wanted = destination->path;
    char target[GPULAP_MAX_PATH_BYTES];
    struct stat file = {0}, locked;
    FILE *lock = gpulap_file_open_locked(wanted);
    const char *obstacle = NULL;
    if (!lock || !realpath(wanted, target) || stat(target, &file) != 0 || fstat(fileno(lock), &locked) != 0)
        obstacle = errno == EBUSY ? "another program is writing it" : strerror(errno);
    else if (file.st_ino != locked.st_ino || (file.st_size && !is_unchanged(&file, &destination->earlier)))
        obstacle = "another program wrote it during this run";
    else if (file.st_size && !destination->may_replace)
        obstacle = "this run ended before it had frames enough to replace it";
    if (!obstacle) {
        (void)chmod(path, file.st_mode & 0777);
        obstacle = rename(path, target) == 0 ? NULL : strerror(errno);
    }
    if (lock)
        gpulap_file_close(lock);
    if (obstacle)
        say_warning("%s stays as it is: %s", wanted, obstacle);
    return !obstacle;
}

/* Moves a file to the name that was asked for or beside it, and updates `*path`. At worst it stays where it is. */
static void place_file(const struct destination *destination, char **path, uint32_t process_id, bool is_main) {
    char beside[GPULAP_LONG_PATH_BYTES];
    char *like = is_capture_name(*path) && !is_capture_name(destination->path)
                     ? with_extension(destination->path, ".gpulap")
                     : format_text("%s", destination->path);
    const char *place = NULL;
    if (is_main && take_name(destination, *path))
        place = destination->path;
    else if (gpulap_reserve_beside(like, process_id, beside) && rename(*path, beside) == 0)
        place = beside;
    if (place) {
        release(*path);
        *path = format_text("%s", place);
    }
    release(like);
}

static bool keeps_captures(const struct destination *destination) {
    return is_capture_name(destination->path);
}

void collect_captures(struct destination *destination, bool has_succeeded) {
    find_captures(destination);
    for (size_t i = 0; i < destination->captures.count; i++) {
        struct found_capture *capture = &destination->captures.items[i];
        if (!i)
            destination->may_replace =
                capture->frames >= (has_succeeded && capture->is_whole ? 1 : GPULAP_FRAMES_TO_REPLACE);
        place_file(destination, &capture->path, capture->process_id,
                   !i && keeps_captures(destination) && !destination->is_stdout);
    }
}

/* A capture stays unless all of it was converted: a process that outlived the program may still be writing it. */
static bool convert_found_capture(struct destination *destination, const struct found_capture *capture, bool is_main) {
    const bool is_piped = is_main && destination->is_stdout;
    char *path = is_piped ? format_text("-") : with_extension(destination->capture_path, destination->format);
    const gpulap_result result = convert_capture(capture->path, path, destination->format);
    if (was_read(result) && !is_piped) {
        place_file(destination, &path, capture->process_id, is_main);
        *APPEND(&destination->files) = path;
    } else {
        release(path);
    }
    if (result != GPULAP_OK || !gpulap_file_remove(capture->path))
        *APPEND(&destination->files) = format_text("%s", capture->path);
    return was_read(result);
}

bool finish_destination(struct destination *destination) {
    bool succeeded = true;
    for (size_t i = 0; i < destination->captures.count; i++) {
        const struct found_capture *capture = &destination->captures.items[i];
        if (!keeps_captures(destination) || (!i && destination->is_stdout))
            succeeded &= convert_found_capture(destination, capture, !i);
        else
            *APPEND(&destination->files) = format_text("%s", capture->path);
    }
    return succeeded;
}

void free_destination(struct destination *destination) {
    for (size_t i = 0; i < destination->captures.count; i++)
        release(destination->captures.items[i].path);
    for (size_t i = 0; i < destination->files.count; i++)
        release(destination->files.items[i]);
    RELEASE_ARRAY(&destination->captures);
    RELEASE_ARRAY(&destination->files);
    release(destination->capture_path);
    release(destination->path);
}
