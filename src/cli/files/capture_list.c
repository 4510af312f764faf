/* Lists the captures in a folder, over POSIX or Windows. */
#include "cli/files/capture_list.h"

#include "base/sort.h"
#include "cli/files/output.h"
#include "os/file.h"

#include <string.h>

/* Hidden files are left out, as by a shell: macOS leaves a "._NAME" beside each file on some disks. */
static void add_if_capture(struct capture_list *list, const char *folder, const char *name) {
    const bool has_slash = *file_name_of(folder) == '\0';
    if (*name != '.' && is_capture_name(name))
        *APPEND(&list->paths) = format_text("%s%s%s", folder, has_slash ? "" : "/", name);
}

/* Each list_folder is false for anything but a folder that can be read. */
#ifdef _WIN32
#include <windows.h>

static bool list_folder(struct capture_list *list, const char *folder) {
    char *pattern = format_text("%s/*", folder), name[3 * MAX_PATH];
    wchar_t wide[GPULAP_MAX_PATH_BYTES];
    const bool is_text = MultiByteToWideChar(CP_UTF8, 0, pattern, -1, wide, GPULAP_MAX_PATH_BYTES);
    release(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE entries = is_text && *folder ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    if (entries == INVALID_HANDLE_VALUE)
        return false;
    do
        if (WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL))
            add_if_capture(list, folder, name);
    while (FindNextFileW(entries, &entry));
    FindClose(entries);
    return true;
}
#else
#include <dirent.h>

static bool list_folder(struct capture_list *list, const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    for (const struct dirent *entry; (entry = readdir(entries));)
        add_if_capture(list, folder, entry->d_name);
    closedir(entries);
    return true;
}
#endif

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool add_captures(struct capture_list *list, const char *operand) {
    const size_t first = list->paths.count;
    for (size_t i = 0; gpulap_is_standard_stream(operand) && i < first; i++) {
        if (gpulap_is_standard_stream(list->paths.items[i])) {
            say_error("only one capture can come from stdin");
            return false;
        }
    }
    if (gpulap_is_standard_stream(operand) || !list_folder(list, operand)) {
        *APPEND(&list->paths) = format_text("%s", operand);
        return true;
    }
    list->has_folder = true;
    if (list->paths.count == first) {
        say_error("%s is a directory that has no .gpulap file directly in it", operand);
        return false;
    }
    gpulap_sort(list->paths.items + first, list->paths.count - first, sizeof(char *), compare_paths);
    return true;
}

void free_capture_list(struct capture_list *list) {
    for (size_t i = 0; i < list->paths.count; i++)
        release(list->paths.items[i]);
    RELEASE_ARRAY(&list->paths);
}
