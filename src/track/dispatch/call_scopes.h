/* Records the Vulkan calls in which a thread can lose time as CPU scopes, and a run of polls as one wait. */
#ifndef GPULAP_TRACK_CALL_SCOPES_H
#define GPULAP_TRACK_CALL_SCOPES_H

#include "track/dispatch/table.h"

#include <gpulap/cpu.h>

/* A site for the function vk`function`, under GPULAP_CATEGORY_`kind`. */
#define GPULAP_CALL_SITE(function, kind) \
    { .name = "vk" #function, .category = GPULAP_CATEGORY_##kind, .file = "" }

/* Begins the scope of a call, and returns what to give gpulap_cpu_end after it. That is null until the device is used,
 * since one that is only probed has no output, and an end would get there without its beginning. */
gpulap_profiler *gpulap_begin_call(const struct tracked_device *device, const gpulap_site *site);

/* Follows a call that asked about an object without waiting. `progress` is what it learnt, and rises as work finishes:
 * a semaphore's value, or whether a fence is signalled. If the thread has been spinning for that, it gets a scope. */
void gpulap_note_poll(const struct tracked_device *device, const gpulap_site *site, uint64_t handle, uint64_t progress);

/* This thread has begun or ended a command buffer. A thread that records between its polls is not waiting. */
void gpulap_note_recording(bool has_begun);

#endif
