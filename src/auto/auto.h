/* The diagnostic for what gpulap never saw. */
#ifndef GPULAP_AUTO_AUTO_H
#define GPULAP_AUTO_AUTO_H

#include <gpulap/auto.h>

/* Says how to hook gpulap up, the first time that it is called. `what` is "device", "command buffer" or the like.
 * It shares a file with gpulap_intercept, so that a program with only scopes links that too: see exports/exports.c. */
void gpulap_report_unseen(const char *what);

#endif
