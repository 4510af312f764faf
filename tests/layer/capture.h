/* What the tests need to know of a capture that the layer wrote. */
#ifndef TESTS_LAYER_CAPTURE_H
#define TESTS_LAYER_CAPTURE_H

#include <gpulap/capture.h>

#define CAPTURE_FRAMES 256

struct captured_frame {
    char tree[512];           /* such as "submit(shadow, lighting(sun:sat out))"; a bare name is a timed scope */
    int64_t durations_ns[16]; /* of the first scopes */
    uint32_t stamp_count;
    bool calibrated;
};

struct capture {
    struct captured_frame frames[CAPTURE_FRAMES];
    uint32_t frame_count;
    int64_t lost_frames;
    char memory[512]; /* such as "allocate 4096, bind 1024 vertices" */
};

/* Reads a file that must be whole, and whose timed scopes must lie in their parents. Valid until the next call. */
const struct capture *read_capture(const char *path);

#endif
