/* Leaks that an engine could really have, each through gpulap. */
#include "soak/soak.h"

#include <gpulap/commands.h>
#include <gpulap/sinks.h>

#include <inttypes.h>
#include <unistd.h>

void leak_everything(gpulap_profiler *profiler) {
    /* A sink that is never removed: a descriptor, a thread and its buffers. */
    char path[64];
    (void)snprintf(path, sizeof path, "leaked-%" PRIu64 ".gpulap", gpulap_get_counters(profiler).frames_begun);
    MUST_SUCCEED(gpulap_add_file_sink(profiler, path));
    MUST(unlink(path) == 0);

    /* A reusable buffer that is never released: query pools, readback memory and host memory. It is large, since
     * readback memory grows by up to 32 pools at a time. */
    const VkCommandBuffer commands = device_allocate(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    device_begin(commands, 0);
    gpulap_recorder *rec = gpulap_begin_reusable(profiler, commands, NULL);
    for (int i = 0; i < 25000; i++) {
        GPULAP_BEGIN(rec, "leaked");
        GPULAP_END(rec);
    }
    gpulap_end_commands(rec);
    device_end(commands);
}
