/* What stands in for `gpulap view` in a command that is built without it. */
#include "cli/view/view.h"

#ifdef _WIN32
#define REASON "view is unsupported on this system"
#else
#define REASON "this gpulap was built without view, which needs libmicrohttpd (libmicrohttpd-dev in Debian)"
#endif

int view_command(char **arguments) {
    (void)arguments;
    say_error(REASON "; 'gpulap report --html' writes a page that needs no server");
    return EXIT_TROUBLE;
}

struct viewer *view_run(const char *path, const char *name, uint32_t port) {
    (void)path, (void)name, (void)port;
    say_error(REASON);
    return NULL;
}

void stop_looking_for_captures(struct viewer *viewer) {
    (void)viewer;
}

void close_viewer(struct viewer *viewer, bool should_wait) {
    (void)viewer, (void)should_wait;
}
