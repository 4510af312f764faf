/* Sends GPU scopes to the engine's own Tracy client. Its code, gpulap_tracy.cpp, is compiled with the engine, against
 * the engine's Tracy: link the CMake target gpulap::tracy. Needs no Vulkan. */
#ifndef GPULAP_TRACY_H
#define GPULAP_TRACY_H

#include <gpulap/sink.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each queue becomes a GPU context in Tracy, and each timed scope a zone. Tracy must be running until the sink is
 * removed or the profiler destroyed. Without TRACY_ENABLE this does nothing. `id` may be null. Threads: any. */
gpulap_result gpulap_add_tracy_sink(gpulap_profiler *profiler, gpulap_sink_id *id);

#ifdef __cplusplus
}
#endif

#ifdef GPULAP_DISABLE
#define gpulap_add_tracy_sink(profiler, id) gpulap_off_add_sink(profiler, NULL, id)
#endif

#endif
