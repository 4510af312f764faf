/* What the parts of gpulap diff share. */
#ifndef GPULAP_CLI_DIFF_H
#define GPULAP_CLI_DIFF_H

#include "analysis/comparison/comparison.h"
#include "analysis/diagnostics.h"
#include "cli/files/input.h"

/* One capture. */
struct side {
    struct origin origin;
    struct diagnostics diagnostics;
    struct run *run;
};

typedef GPULAP_ARRAY(char *) message_list;

struct diff {
    const struct side *old, *new;
    struct comparison comparison;
    message_list warnings;
    message_list errors; /* why --fail-above cannot pass, and what to do */
};

/* Fills in the two lists. */
void write_up_diff(struct diff *diff);

/* A row's path, for release(). */
char *row_name(const struct row *row);

/* Such as "frames 61 to 120", for release(). */
char *frames_text(struct slow_frames frames);

/* Of each verdict at most `most_rows` rows are shown, so that none crowds another out. 0 shows all. */
void print_diff(const struct diff *diff, uint32_t most_rows);
void write_diff(const struct diff *diff);

#endif
