/* Files by UTF-8 path, over POSIX or Windows. */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "base/file.h"

#include "base/process.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>

static bool widen_path(const char *path, wchar_t wide[GPULAP_MAX_PATH_BYTES]) {
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, GPULAP_MAX_PATH_BYTES))
        return true;
    errno = GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
    return false;
}

static FILE *open_native_file(const char *path, bool create) {
    wchar_t wide[GPULAP_MAX_PATH_BYTES];
    return widen_path(path, wide) ? _wfopen(wide, create ? L"wbN" : L"rbN") : NULL;
}

bool gpulap_file_replace(const char *path, const char *new_path) {
    wchar_t wide[GPULAP_MAX_PATH_BYTES], new_wide[GPULAP_MAX_PATH_BYTES];
    if (!widen_path(path, wide) || !widen_path(new_path, new_wide))
        return false;
    if (MoveFileExW(wide, new_wide, MOVEFILE_REPLACE_EXISTING))
        return true;
    errno = GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND ? ENOENT : EACCES;
    return false;
}

bool gpulap_file_remove(const char *path) {
    wchar_t wide[GPULAP_MAX_PATH_BYTES];
    return widen_path(path, wide) && _wremove(wide) == 0;
}

int64_t gpulap_file_size(FILE *file) {
    struct _stat64 status;
    return _fstat64(_fileno(file), &status) == 0 && (status.st_mode & _S_IFREG) ? status.st_size : GPULAP_UNKNOWN;
}

bool gpulap_file_cut(FILE *file, int64_t size_bytes) {
    return _fseeki64(file, size_bytes, SEEK_SET) == 0 && _chsize_s(_fileno(file), size_bytes) == 0;
}
#else
#include <unistd.h>

static FILE *open_native_file(const char *path, bool create) {
    return fopen(path, create ? "wbe" : "rbe");
}

bool gpulap_file_replace(const char *path, const char *new_path) {
    return rename(path, new_path) == 0;
}

bool gpulap_file_remove(const char *path) {
    return unlink(path) == 0;
}

int64_t gpulap_file_size(FILE *file) {
    struct stat status;
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : GPULAP_UNKNOWN;
}

bool gpulap_file_cut(FILE *file, int64_t size_bytes) {
    return fseeko(file, size_bytes, SEEK_SET) == 0 && ftruncate(fileno(file), size_bytes) == 0;
}
#endif

static FILE *without_buffer(FILE *file) {
    if (file)
        (void)setvbuf(file, NULL, _IONBF, 0);
    return file;
}

FILE *gpulap_file_open(const char *path) {
    return without_buffer(open_native_file(path, false));
}

FILE *gpulap_file_create(const char *path) {
    return without_buffer(open_native_file(path, true));
}

gpulap_result gpulap_expand_path(struct host *host, const char *path, char expanded[GPULAP_MAX_PATH_BYTES]) {
    if (!path || !*path)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "the path of a file is %s", path ? "empty" : "null");
    size_t length = 0;
    for (const char *at = path; *at; at++) {
        if (length >= GPULAP_MAX_PATH_BYTES - sizeof "4294967295")
            return gpulap_fail(host, GPULAP_ERROR_FILE, "cannot create %.64s...: %s", path, strerror(ENAMETOOLONG));
        if (at[0] == '%' && at[1] == 'p') {
            length += (size_t)sprintf(expanded + length, "%" PRIu32, gpulap_process_id());
            at++;
        } else {
            expanded[length++] = *at;
        }
    }
    expanded[length] = '\0';
    return GPULAP_OK;
}
