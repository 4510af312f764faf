/* Hands a profiler's sinks a frame that a C++ test made, since the library's own headers are C11 only. */
#ifndef TESTS_TRACY_DELIVER_H
#define TESTS_TRACY_DELIVER_H

#include <gpulap/frame.h>

/* The queues are "graphics" and "compute", and the frame spans its timed scopes. */
GPULAP_API void deliver_scopes(gpulap_profiler *profiler, const gpulap_scope *scopes, size_t count);

GPULAP_API gpulap_scope timed_scope(uint16_t depth, const char *name, int64_t begin_ns, int64_t end_ns, uint8_t queue);
GPULAP_API gpulap_scope untimed_scope(uint16_t depth, const char *name, gpulap_status status);

#endif
