/* Recognises stdin and stdout under other names. */
#include "cli/files/streams.h"

#include "cli/common/program.h"
#include "os/file.h"

#include <sys/stat.h>

/* Zero where there is none, as is every file's index on Windows. */
static struct stat status_of(const char *path, FILE *standard_stream) {
    struct stat status;
    const int failed = gpulap_is_standard_stream(path) ? fstat(fileno(standard_stream), &status) : stat(path, &status);
    return failed ? (struct stat){0} : status;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_ino && a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

static bool is_broken_link(const char *path) {
#ifdef _WIN32
    (void)path;
    return false;
#else
    struct stat status;
    return lstat(path, &status) == 0 && stat(path, &status) != 0;
#endif
}

const char *choose_output(const char *path, const char *input) {
    const struct stat output = status_of(path, stdout), source = status_of(input, stdin),
                      standard = status_of("-", stdout);
    if ((output.st_mode & S_IFMT) == S_IFREG && is_same_file(&output, &source))
        say_error("will not write %s: it is the capture that is being read", path);
    else if (gpulap_is_standard_stream(path) || is_same_file(&output, &standard))
        return "-";
    else if ((output.st_mode & S_IFMT) == S_IFDIR)
        say_error("cannot write %s: it is a folder", path);
    else if (is_broken_link(path))
        say_error("cannot write %s: it is a link that leads to no file", path);
    else if (gpulap_file_is_being_written(path))
        say_error("cannot write %s: another program is writing it", path);
    else
        return path;
    return NULL;
}
