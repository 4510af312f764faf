/* Names for files. */
#include "os/path.h"

#include "os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool is_in_file_name(const char *rest_of_path) {
#ifdef _WIN32
    return !strpbrk(rest_of_path, "/\\");
#else
    return !strchr(rest_of_path, '/');
#endif
}

gpulap_result gpulap_expand_path(struct host *host, const char *path, char expanded[GPULAP_MAX_PATH_BYTES]) {
    if (!path || !*path)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "the path of a file is %s", path ? "empty" : "null");
    size_t length = 0;
    for (const char *at = path; *at; at++) {
        if (length >= GPULAP_MAX_PATH_BYTES - sizeof "4294967295")
            return gpulap_fail(host, GPULAP_ERROR_FILE, "cannot create %.64s...: %s", path, strerror(ENAMETOOLONG));
        const bool is_escape = at[0] == '%' && is_in_file_name(at);
        if (is_escape && at[1] == 'p') {
            length += (size_t)sprintf(expanded + length, "%" PRIu32, gpulap_process_id());
            at++;
        } else {
            expanded[length++] = *at;
            at += is_escape && at[1] == '%';
        }
    }
    expanded[length] = '\0';
    return GPULAP_OK;
}

void gpulap_escape_path(const char *path, char escaped[GPULAP_LONG_PATH_BYTES]) {
    size_t length = 0;
    for (; *path && length < GPULAP_LONG_PATH_BYTES - 2; path++) {
        if (*path == '%' && is_in_file_name(path))
            escaped[length++] = '%';
        escaped[length++] = *path;
    }
    escaped[length] = '\0';
}

bool gpulap_reserve_beside(const char *path, uint32_t process_id, char beside[GPULAP_LONG_PATH_BYTES]) {
    const char *extension = strrchr(path, '.');
    if (!extension || !is_in_file_name(extension))
        extension = path + strlen(path);
    char number[16] = "";
    for (uint32_t attempt = 2;; attempt++) {
        (void)snprintf(beside, GPULAP_LONG_PATH_BYTES, "%.*s.%" PRIu32 "%s%s", (int)(extension - path), path,
                       process_id, number, extension);
        if (gpulap_file_reserve(beside))
            return true;
        if (errno != EEXIST)
            return false;
        (void)snprintf(number, sizeof number, "-%" PRIu32, attempt);
    }
}
