/* write_scene FILE FRAMES [NAME [SUBMITS [TIMED_EVERY [DRAWS | lost]]]]: a capture with a hitch in frame 37, for the
 * tests of the page. With negative DRAWS, they have new names in each frame. */
#include "scene.h"

#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    if (count < 3)
        return EXIT_FAILURE;
    const long draws = count > 6 ? strtol(arguments[6], NULL, 10) : 0;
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
                                .draws = (uint32_t)labs(draws),
                                .draws_renamed = draws<0, .loses_device = count> 6 && strcmp(arguments[6], "lost") == 0,
                                .troubled = true};
    return write_scene(arguments[1], scene) ? EXIT_SUCCESS : EXIT_FAILURE;
}
