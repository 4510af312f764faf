/* Programs that each have one known cause of their frame time, or of their hitches. Times are milliseconds, and each
 * varies by up to 10% from frame to frame. */
#ifndef TESTS_VERDICTS_PROGRAMS_H
#define TESTS_VERDICTS_PROGRAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GAME_FRAMES 160
#define MENU_FRAMES 60
#define HITCH_PERIOD_FRAMES 45
#define HITCH_MS 80
#define REFRESH_NS 16666667
#define IMAGE_COUNT 3

enum display {
    NO_DISPLAY, /* the program marks its frames */
    NO_VSYNC,
    /* With vsync, drivers differ in what waits for an image. */
    VSYNC_IN_ACQUIRE,
    VSYNC_IN_PRESENT,
    VSYNC_IN_SEMAPHORE
};

enum hitch {
    HITCH_PIPELINE = 0x01,
    HITCH_ALLOCATION = 0x02,
    HITCH_READBACK = 0x04, /* a wait for work that has no scope */
    HITCH_LOADER = 0x08,   /* a wait for another thread */
    HITCH_CPU_SCOPE = 0x10,
    HITCH_GPU_SCOPE = 0x20
};

/* A reason for which the graphics queue is idle, in the report's words. */
struct expected_gap {
    const char *cause;
    const char *semaphore;
    double ms; /* in a frame */
};

struct program {
    const char *name;
    const char *bound; /* of each frame after the menu that is no hitch */
    uint32_t cpu_ms, gpu_ms;
    enum display display;
    bool takes_turns;     /* it has one frame in flight, and not two */
    uint32_t late_ms;     /* of CPU work, between the submits of the two halves of the GPU's */
    uint32_t compute_ms;  /* of work on another queue, which the graphics queue waits for, and which waits for that */
    uint32_t streamed_ms; /* from a submit to the host's signal that it waits for */
    bool spins;           /* on its fence */
    bool is_explicit;
    bool has_menu;    /* light frames come first, which the display bounds if it has vsync, and otherwise the CPU */
    uint32_t hitches; /* of enum hitch: all of these at once, in every HITCH_PERIOD_FRAMES-th frame of the game */
    struct expected_gap gap;
};

extern const struct program programs[];
extern const size_t program_count;

/* Prints what the report must say of a program, as a line of JSON for judge.py. */
void print_expectations(const struct program *program);

#endif
