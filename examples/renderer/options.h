/* The renderer's command line. */
#ifndef RENDERER_OPTIONS_H
#define RENDERER_OPTIONS_H

#include "scene.h"

#define MAX_TRACES 16

struct options {
    struct gpu_options gpu;
    struct scene_options scene;
    uint32_t frames;
    uint32_t flip_frames; /* or 0 to do the extra work in all */
    float budget_percent;
    bool no_profiler;
    bool checksum;
    const char *traces[MAX_TRACES];
    uint32_t trace_count;
};

/* Ends the program after --help, or with exit code 2 and a message if an argument is wrong. */
struct options options_parse(int argc, char **argv);

#endif
