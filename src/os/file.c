/* Files by UTF-8 path, over POSIX or Windows. */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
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

static int open_descriptor(const char *path, int flags) {
    wchar_t wide[GPULAP_MAX_PATH_BYTES];
    return widen_path(path, wide) ? _wopen(wide, flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE) : -1;
}

static int copy_descriptor(int descriptor) {
    const int copy = _dup(descriptor);
    if (copy >= 0) {
        (void)_setmode(copy, _O_BINARY);
        SetHandleInformation((HANDLE)_get_osfhandle(copy), HANDLE_FLAG_INHERIT, 0);
    }
    return copy;
}

/* A locked range cannot be read, so the lock is on one byte far past the end of any file. */
#define LOCKED_BYTE (&(OVERLAPPED){.OffsetHigh = 0x7ffffffe})

static bool is_lock_refused(int descriptor, DWORD flags) {
    return !LockFileEx((HANDLE)_get_osfhandle(descriptor), flags | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, LOCKED_BYTE) &&
           GetLastError() == ERROR_LOCK_VIOLATION;
}

static bool take_file_lock(int descriptor) {
    return !is_lock_refused(descriptor, LOCKFILE_EXCLUSIVE_LOCK);
}

static void drop_file_lock(int descriptor) {
    UnlockFileEx((HANDLE)_get_osfhandle(descriptor), 0, 1, 0, LOCKED_BYTE);
}

bool gpulap_file_is_being_written(const char *path) {
    const int descriptor = open_descriptor(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    const bool is_locked = is_lock_refused(descriptor, 0);
    drop_file_lock(descriptor);
    close(descriptor);
    return is_locked;
}

static bool rename_over(const char *path, const char *new_path) {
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

bool gpulap_file_truncate(FILE *file, int64_t size_bytes) {
    return _lseeki64(_fileno(file), size_bytes, SEEK_SET) >= 0 && _chsize_s(_fileno(file), size_bytes) == 0;
}
#else
#include <unistd.h>

static int open_descriptor(const char *path, int flags) {
    return open(path, flags | O_CLOEXEC, 0666);
}

static int copy_descriptor(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
}

/* The lock of an open file description: unlike F_SETLK's, it holds against the same process, and outlasts the closing
 * of another descriptor. Unlike flock's, it can be asked about without being taken. */
static bool take_file_lock(int descriptor) {
    return fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

static void drop_file_lock(int descriptor) {
    (void)fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool gpulap_file_is_being_written(const char *path) {
    struct stat status; /* opening a pipe would wake its writer */
    const int descriptor = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open_descriptor(path, O_RDONLY) : -1;
    if (descriptor < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    const bool is_locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return is_locked;
}

static bool rename_over(const char *path, const char *new_path) {
    return rename(path, new_path) == 0;
}

bool gpulap_file_remove(const char *path) {
    return unlink(path) == 0;
}

int64_t gpulap_file_size(FILE *file) {
    struct stat status;
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : GPULAP_UNKNOWN;
}

bool gpulap_file_truncate(FILE *file, int64_t size_bytes) {
    return lseek(fileno(file), size_bytes, SEEK_SET) >= 0 && ftruncate(fileno(file), size_bytes) == 0;
}
#endif

bool gpulap_is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static FILE *open_unbuffered(const char *path, bool writes) {
    const int descriptor = gpulap_is_standard_stream(path)
                               ? copy_descriptor(fileno(writes ? stdout : stdin))
                               : open_descriptor(path, writes ? O_WRONLY | O_CREAT : O_RDONLY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, writes ? "wb" : "rb");
    if (file)
        (void)setvbuf(file, NULL, _IONBF, 0);
    else if (descriptor >= 0)
        close(descriptor);
    return file;
}

static FILE *close_after_failure(FILE *file) {
    const int cause = errno;
    (void)fclose(file);
    errno = cause;
    return NULL;
}

FILE *gpulap_file_open(const char *path) {
    return open_unbuffered(path, false);
}

FILE *gpulap_file_open_locked(const char *path) {
    FILE *file = open_unbuffered(path, true);
    return !file || gpulap_file_lock(file) ? file : close_after_failure(file);
}

FILE *gpulap_file_create(const char *path) {
    FILE *file = gpulap_file_open_locked(path);
    const bool must_empty = file && !gpulap_is_standard_stream(path) && gpulap_file_size(file) > 0;
    return !must_empty || gpulap_file_truncate(file, 0) ? file : close_after_failure(file);
}

bool gpulap_file_write(FILE *file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const int64_t count =
            write(fileno(file), (const char *)bytes + done, (unsigned)GPULAP_MIN(size - done, 1u << 30));
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)GPULAP_MAX(count, 0);
    }
    return true;
}

bool gpulap_file_close(FILE *file) {
    gpulap_file_unlock(file);
    return fclose(file) == 0;
}

bool gpulap_file_lock(FILE *file) {
    if (gpulap_file_size(file) == GPULAP_UNKNOWN || take_file_lock(fileno(file)))
        return true;
    errno = EBUSY;
    return false;
}

void gpulap_file_unlock(FILE *file) {
    drop_file_lock(fileno(file));
}

bool gpulap_file_reserve(const char *path) {
    const int descriptor = open_descriptor(path, O_WRONLY | O_CREAT | O_EXCL);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool gpulap_file_replace(const char *path, const char *new_path) {
    if (!gpulap_file_is_being_written(new_path))
        return rename_over(path, new_path);
    errno = EBUSY;
    return false;
}
