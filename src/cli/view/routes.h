/* What the server answers: the page, and the page's questions about the captures. docs/view.md lists them. */
#ifndef GPULAP_CLI_ROUTES_H
#define GPULAP_CLI_ROUTES_H

#include "cli/view/reading/follower.h"
#include "cli/view/server.h"

#define MAX_VIEWED_CAPTURES 16

struct site {
    struct follower *captures[MAX_VIEWED_CAPTURES];
    _Atomic size_t capture_count; /* one thread may add captures while it is served */
    bool is_of_run;               /* so the largest capture is the main one, and not the first */
    char *temporary_folder;
};

/* Its `user` is a struct site. */
request_handler handle_request;

#endif
