/* What the files of the automatic way share: the engine's options, and the diagnostic for what gpulap never saw. */
#ifndef GPULAP_AUTO_AUTO_H
#define GPULAP_AUTO_AUTO_H

#include <gpulap/auto.h>

/* A copy of what gpulap_set_auto_options was last given. */
gpulap_auto_options gpulap_get_auto_options(void);

/* Says how to hook gpulap up, the first time that it is called. `what` is "device", "command buffer" or the like. */
void gpulap_report_unseen(const char *what);

#endif
