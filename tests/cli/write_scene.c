/* write_scene FILE FRAMES [NAME [SUBMITS [TIMED_EVERY [lost]]]]: a capture with a hitch in frame 37, for the test of
 * the page.
 */
#include "scene.h"

#include <stdlib.h>

int main(int count, char **arguments) {
    if (count < 3)
        return EXIT_FAILURE;
    const struct scene scene = {.frames = (uint32_t)strtoul(arguments[2], NULL, 10),
                                .noise = 0.04,
                                .slowed = "meshes",
                                .factor = 5,
                                .slowed_frame = 37,
                                .stalled_frame = count == 4 ? 500 : 0,
                                .extra_name = arguments[3],
                                .device = arguments[3],
                                .submits = count > 4 ? (uint32_t)strtoul(arguments[4], NULL, 10) : 0,
                                .timed_every = count > 5 ? (uint32_t)strtoul(arguments[5], NULL, 10) : 0,
                                .loses_device = count > 6,
                                .troubled = true};
    return write_scene(arguments[1], scene) ? EXIT_SUCCESS : EXIT_FAILURE;
}
