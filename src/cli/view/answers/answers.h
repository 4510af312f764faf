/* The answers to the page's questions about a range of frames. Each writes one JSON document, or nothing if it returns
 * false because the range could not be read. */
#ifndef GPULAP_CLI_ANSWERS_H
#define GPULAP_CLI_ANSWERS_H

#include "cli/common/json.h"
#include "cli/view/reading/excerpt.h"

/* As `report --frames`, but memory and losses too are those of the range. */
bool answer_report(struct json *json, const struct excerpt *excerpt);

/* The report's "memory" alone. */
bool answer_memory(struct json *json, const struct excerpt *excerpt);

/* As `diff --frames`. It writes nothing either if a side has nothing to compare, and then sets `is_empty`. */
bool answer_diff(struct json *json, const struct excerpt *old, const struct excerpt *new, bool *is_empty);

/* One path's time in each frame, and its distribution. `queue` is null for a CPU scope. */
bool answer_scope(struct json *json, const struct excerpt *excerpt, const char *path, const char *queue);

/* What each thread and queue did during the range's one frame. */
bool answer_frame(struct json *json, const struct excerpt *excerpt);

/* A trace for Perfetto, as an open file that has no name. Negative on failure. */
int answer_trace(const struct excerpt *excerpt, const char *folder, size_t *size_bytes);

#endif
