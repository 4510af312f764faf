/* Gives the overlay's test a way to deliver side work, since the profiler's own header is C only. */
#ifndef TESTS_OVERLAY_SIDE_WORK_H
#define TESTS_OVERLAY_SIDE_WORK_H

#include <gpulap/sink.h>

GPULAP_API void deliver_side_work(gpulap_profiler *profiler, const gpulap_scope *scope);

#endif
