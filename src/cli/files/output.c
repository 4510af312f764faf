/* Where a command's output goes. A file is replaced all at once or not at all: by writing beside it, and renaming. */
#include "cli/files/output.h"

#include "base/hash.h"
#include "cli/common/program.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

#include <gpulap/sinks.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum file_kind {
    FILE_MISSING,
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_SPECIAL
};

struct file_identity {
    enum file_kind kind;
    uint64_t volume, index; /* the index is 0 where there is none */
    bool is_read_only;
};

#ifdef _WIN32
#include <io.h>
#include <windows.h>

#define SEPARATORS "/\\:"

static struct file_identity identify(const char *path, FILE *standard_stream) {
    const bool is_standard = gpulap_is_standard_stream(path);
    wchar_t wide[GPULAP_MAX_PATH_BYTES] = {0};
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, GPULAP_MAX_PATH_BYTES - 1);
    HANDLE file = is_standard ? (HANDLE)_get_osfhandle(_fileno(standard_stream))
                              : CreateFileW(wide, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                                            FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return (struct file_identity){0};
    BY_HANDLE_FILE_INFORMATION info;
    struct file_identity identity = {.kind = FILE_SPECIAL};
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &info))
        identity = (struct file_identity){
            info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR, info.dwVolumeSerialNumber,
            (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow, info.dwFileAttributes & FILE_ATTRIBUTE_READONLY};
    if (!is_standard)
        CloseHandle(file);
    return identity;
}

static bool is_broken_link(const char *path) {
    (void)path;
    return false;
}

static char *follow_links(const char *path) {
    return format_text("%s", path);
}

static void copy_permissions(const char *from, const char *to) {
    (void)from, (void)to; /* both have the folder's */
}
#else
#include <sys/stat.h>
#include <unistd.h>

#define SEPARATORS "/"

static struct file_identity identify(const char *path, FILE *standard_stream) {
    struct stat status;
    if (gpulap_is_standard_stream(path) ? fstat(fileno(standard_stream), &status) : stat(path, &status))
        return (struct file_identity){0};
    const enum file_kind kind = S_ISREG(status.st_mode)   ? FILE_REGULAR
                                : S_ISDIR(status.st_mode) ? FILE_FOLDER
                                                          : FILE_SPECIAL;
    return (struct file_identity){kind, (uint64_t)status.st_dev, (uint64_t)status.st_ino,
                                  !(status.st_mode & 0222) || access(path, W_OK) != 0};
}

static bool is_broken_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && stat(path, &status) != 0;
}

static char *follow_links(const char *path) {
    char target[GPULAP_MAX_PATH_BYTES];
    return format_text("%s", realpath(path, target) ? target : path);
}

static void copy_permissions(const char *from, const char *to) {
    struct stat status;
    if (stat(from, &status) == 0)
        chmod(to, status.st_mode & 0777);
}
#endif

const char *file_name_of(const char *path) {
    for (const char *separator; (separator = strpbrk(path, SEPARATORS));)
        path = separator + 1;
    return path;
}

const char *extension_of(const char *path) {
    const char *dot = strrchr(file_name_of(path), '.');
    return dot ? dot : "";
}

bool is_capture_name(const char *path) {
    const char *extension = extension_of(path), *wanted = ".gpulap";
    while (*wanted && tolower((unsigned char)*extension) == *wanted)
        extension++, wanted++;
    return !*wanted && !*extension;
}

bool is_stream(const char *path) {
    return gpulap_is_standard_stream(path) || identify(path, stdout).kind == FILE_SPECIAL;
}

uint64_t hash_of_file(const char *path) {
    const struct file_identity file = identify(path, stdin);
    return file.index ? gpulap_hash_bytes(file.volume, &file.index, sizeof file.index) : 0;
}

static bool is_same_file(struct file_identity a, struct file_identity b) {
    return a.index && a.index == b.index && a.volume == b.volume;
}

/* Says why not. Renaming over a read-only file would succeed, so the system does not refuse that for us. */
static bool is_writable(const char *path, struct file_identity file) {
    if (file.kind == FILE_FOLDER)
        say_error("cannot write %s: it is a folder", path);
    else if (file.kind == FILE_REGULAR && file.is_read_only)
        say_error("cannot write %s: it is read-only", path);
    else
        return true;
    return false;
}

const char *choose_output(const char *path, const char *input) {
    const struct file_identity file = identify(path, stdout);
    if (file.kind == FILE_REGULAR && is_same_file(file, identify(input, stdin)))
        say_error("will not write %s: it is the capture that is being read", path);
    else if (gpulap_is_standard_stream(path) || is_same_file(file, identify("-", stdout)))
        return "-";
    else if (is_broken_link(path))
        say_error("cannot write %s: it is a link that leads to no file", path);
    else if (gpulap_file_is_being_written(path))
        say_error("cannot write %s: another program is writing it", path);
    else if (is_writable(path, file))
        return path;
    return NULL;
}

static const char *volatile unfinished_path;

/* NOLINTBEGIN(bugprone-signal-handler): POSIX allows unlink and raise in a handler */
static void remove_unfinished(int signal_number) {
    if (unfinished_path)
        gpulap_file_remove(unfinished_path);
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}
/* NOLINTEND(bugprone-signal-handler) */

static void remove_on_signal(int signal_number) {
    if (signal(signal_number, remove_unfinished) == SIG_IGN)
        (void)signal(signal_number, SIG_IGN);
}

bool begin_output(struct staged_file *output, const char *path) {
    *output = (struct staged_file){.path = path};
    if (is_stream(path)) {
        output->working_path = format_text("%s", path);
        return true;
    }
    if (!is_writable(path, identify(path, stdout)))
        return false;
    output->final_path = follow_links(path);
    const int folder_length = (int)(file_name_of(output->final_path) - output->final_path);
    unfinished_path = output->working_path = format_text("%.*s.gpulap-%" PRIu32 "-partial%s", folder_length,
                                                         output->final_path, gpulap_process_id(), extension_of(path));
    remove_on_signal(SIGINT);
    remove_on_signal(SIGTERM);
#ifdef SIGHUP
    remove_on_signal(SIGHUP);
#endif
    return true;
}

/* The sink knows the file by its working name, and the user by the other. */
static void log_by_given_name(void *user, const gpulap_diagnostic *diagnostic) {
    const struct staged_file *output = user;
    const char *message = diagnostic->message, *name = strstr(message, output->working_path);
    if (name)
        say_error("%.*s%s%s", (int)(name - message), message, output->path, name + strlen(output->working_path));
    else
        say_error("%s", message);
}

bool open_output_sink(struct staged_file *output, const char *format, gpulap_sink *sink) {
    char escaped[GPULAP_LONG_PATH_BYTES];
    gpulap_escape_path(output->working_path, escaped);
    const gpulap_file_options options = {
        .lossless = true, .format = format, .host = {.log = log_by_given_name, .user = output}};
    return gpulap_open_file_sink(escaped, &options, sink) == GPULAP_OK;
}

bool end_output(struct staged_file *output, bool is_whole) {
    if (output->final_path)
        copy_permissions(output->final_path, output->working_path);
    if (output->final_path && is_whole && !gpulap_file_replace(output->working_path, output->final_path)) {
        say_error("cannot write %s: %s", output->path, strerror(errno));
        is_whole = false;
    }
    if (output->final_path && !is_whole)
        gpulap_file_remove(output->working_path);
    unfinished_path = NULL;
    release(output->final_path);
    release(output->working_path);
    return is_whole;
}
