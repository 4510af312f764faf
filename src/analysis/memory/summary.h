/* What is worth saying about device memory, in a sentence or two. */
#ifndef GPULAP_ANALYSIS_MEMORY_SUMMARY_H
#define GPULAP_ANALYSIS_MEMORY_SUMMARY_H

#include "analysis/memory/memory_use.h"
#include "model/figure.h"

/* For gpulap_free. Null if there was little memory and no trouble with it. `use` is finished. */
char *summarise_memory(const struct memory_use *use);

/* " in frame 12", " after the last frame", or "" if the capture has no frames. */
struct figure peak_frame_text(const struct memory_use *use);

#endif
