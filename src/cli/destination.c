/* The files of `gpulap run`: where the layer writes, and what the user is left with. POSIX only. */
#include "cli/destination.h"

#include "base/file.h"
#include "cli/convert.h"
#include "cli/input.h"
#include "cli/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The layer always writes a capture: that costs the program least, and only a capture can be reported on. */
struct destination choose_destination(const char *given, const char *program) {
    char folder[GPULAP_MAX_PATH_BYTES];
    char *path = given && given[0] == '/' ? format_text("%s", given)
                                          : format_text("%s/%s%s", getcwd(folder, sizeof folder) ? folder : ".",
                                                        given ? given : file_name_of(program), given ? "" : ".gpulap");
    if (is_capture_name(path))
        return (struct destination){.path = path, .capture_path = format_text("%s", path)};
    char prefix[32];
    const int prefix_bytes = snprintf(prefix, sizeof prefix, "run-%ld-", (long)getpid());
    const char *name = file_name_of(path);
    char *capture_path = format_text("%.*s%s%.*s.gpulap", (int)(name - path), path, prefix,
                                     (int)(strlen(name) - strlen(extension_of(name))), name);
    return (struct destination){.path = path, .capture_path = capture_path, .prefix_bytes = (size_t)prefix_bytes};
}

static void list_outputs(const char *path, glob_t *found) {
    const char *extension = extension_of(path);
    char *stem = allocate_zeroed(strlen(path) + 1, 3), *end = stem;
    for (const char *at = path; at != extension; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            end = stpcpy(end, "[0-9]*");
            at++;
        } else {
            end = stpcpy(end, strchr("*?[\\", *at) ? "\\" : "");
            *end++ = *at;
        }
    }
    char *first = format_text("%s%s", stem, extension), *others = format_text("%s.[0-9]*%s", stem, extension);
    *found = (glob_t){0};
    glob(first, 0, NULL, found);
    glob(others, GLOB_APPEND, NULL, found);
    release(others);
    release(first);
    release(stem);
}

/* Tries the format and the folder now, rather than after an hour's play. */
static bool can_write(const char *path) {
    struct output trial;
    if (!begin_output(&trial, path, ""))
        return false;
    gpulap_sink sink;
    if (!trial.final_path)
        say_error("cannot write %s: it is not a regular file", path);
    const bool opened = trial.final_path && open_output_sink(&trial, &sink) && sink.close(sink.user) == GPULAP_OK;
    end_output(&trial, false);
    return opened;
}

/* The layer claims the name by creating it, so an earlier file moves aside until there is a new one. */
bool clear_destination(struct destination *destination) {
    if (!can_write(destination->path))
        return false;
    destination->kept_path = format_text("%s.%ld.old", destination->capture_path, (long)getpid());
    if (rename(destination->capture_path, destination->kept_path) != 0) {
        const int error = errno;
        release(destination->kept_path);
        destination->kept_path = NULL;
        if (error != ENOENT) {
            say_error("cannot replace %s: %s", destination->capture_path, strerror(error));
            return false;
        }
    }
    list_outputs(destination->capture_path, &destination->earlier);
    return true;
}

static bool is_listed(const glob_t *list, const char *path) {
    for (size_t i = 0; i < list->gl_pathc; i++)
        if (strcmp(list->gl_pathv[i], path) == 0)
            return true;
    return false;
}

/* The largest goes first, since the first device is often only a probe. */
void settle_destination(struct destination *destination) {
    glob_t found;
    list_outputs(destination->capture_path, &found);
    off_t largest_bytes = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (is_listed(&destination->earlier, found.gl_pathv[i]) || stat(found.gl_pathv[i], &status) != 0)
            continue;
        char *file = format_text("%s", found.gl_pathv[i]), **last = APPEND(&destination->files);
        *last = file;
        if (status.st_size > largest_bytes) {
            largest_bytes = status.st_size;
            *last = destination->files.items[0];
            destination->files.items[0] = file;
        }
    }
    if (destination->kept_path &&
        (is_listed(&found, destination->capture_path) ? unlink(destination->kept_path)
                                                      : rename(destination->kept_path, destination->capture_path)))
        say_warning("the earlier %s is now %s", destination->capture_path, destination->kept_path);
    globfree(&found);
    globfree(&destination->earlier);
}

/* A capture stays unless all of it was converted: a process that outlived the program may still be writing it. */
void convert_destination(struct destination *destination) {
    for (size_t i = 0, count = destination->files.count; destination->prefix_bytes && i < count; i++) {
        char *capture = destination->files.items[i];
        const char *name = file_name_of(capture), *stem = name + destination->prefix_bytes;
        char *converted = format_text("%.*s%.*s%s", (int)(name - capture), capture, (int)(extension_of(name) - stem),
                                      stem, extension_of(destination->path));
        const gpulap_result result = convert_capture(capture, converted);
        if (!was_read(result)) {
            release(converted);
            continue;
        }
        destination->files.items[i] = converted;
        if (result == GPULAP_OK && unlink(capture) == 0)
            release(capture);
        else
            *APPEND(&destination->files) = capture;
    }
}

void free_destination(struct destination *destination) {
    for (size_t i = 0; i < destination->files.count; i++)
        release(destination->files.items[i]);
    RELEASE_ARRAY(&destination->files);
    release(destination->kept_path);
    release(destination->capture_path);
    release(destination->path);
}
