/* Reads many captures on all cores, and hands over the results one at a time in the order of the list. */
#ifndef GPULAP_CLI_MANY_INPUTS_H
#define GPULAP_CLI_MANY_INPUTS_H

#include "cli/common/json.h"
#include "cli/files/capture_list.h"

#include <gpulap/sink.h>

/* The first two run on any thread, many at once. The others run on the caller's. `result` is the sink's `user`. */
struct capture_reader {
    void *user;
    gpulap_sink (*begin)(void *user, size_t index);
    void (*finish)(void *result, bool is_cut_short); /* this and the next only if the capture could be read */
    void (*take)(void *user, void *result);
    void (*free)(void *result);
};

typedef GPULAP_ARRAY(struct skipped_capture {
    const char *path; /* in the list */
    char *reason;
}) skipped_captures;

/* Names each capture that cannot be read on stderr, and adds it to `skipped`. False, having said why, if none could. */
bool read_captures(const struct capture_list *list, const struct capture_reader *reader, skipped_captures *skipped);

void write_skipped_captures(struct json *json, const skipped_captures *skipped);
void free_skipped_captures(skipped_captures *skipped);

#endif
