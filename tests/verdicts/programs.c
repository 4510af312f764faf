/* The programs, and what is true of each. */
#include "verdicts/programs.h"

#include "support/basics.h"

#include <stdio.h>
#include <string.h>

const struct program programs[] = {
    {"cpu", "cpu", 12, 3, .gap = {"not submitted", NULL, 9}},
    {"cpu_window_after_menu", "cpu", 14, 2, .display = NO_VSYNC, .has_menu = true},
    {"cpu_under_vsync", "cpu", 26, 3, .display = VSYNC_IN_SEMAPHORE},
    {"gpu", "gpu", 2, 14, .display = NO_DISPLAY},
    {"gpu_window_after_menu", "gpu", 1, 24, .display = NO_VSYNC, .has_menu = true},
    {"gpu_under_vsync_after_menu", "gpu", 2, 26, .display = VSYNC_IN_ACQUIRE, .has_menu = true},
    {"gpu_explicit", "gpu", 2, 14, .is_explicit = true},
    {"vsync_in_acquire", "present", 3, 3, .display = VSYNC_IN_ACQUIRE},
    {"vsync_in_present", "present", 3, 3, .display = VSYNC_IN_PRESENT},
    {"vsync_in_fence", "present", 3, 3, .display = VSYNC_IN_SEMAPHORE, .gap = {"display", NULL, 13.7}},
    {"late_submit", "cpu", 1, 4, .takes_turns = true, .late_ms = 12, .gap = {"not submitted", NULL, 11}},
    {"turns_gpu", "gpu", 4, 12, .takes_turns = true, .gap = {"not submitted", NULL, 4}},
    {"turns_cpu", "cpu", 12, 3, .takes_turns = true, .gap = {"not submitted", NULL, 12}},
    {"across_queues", "gpu", 2, 3, .compute_ms = 8, .gap = {"queue", "particles", 8}},
    {"host_signal", "cpu", 1, 2, .takes_turns = true, .streamed_ms = 10, .gap = {"host", "streamed", 10}},
    {"spin", "gpu", 3, 12, .takes_turns = true, .spins = true, .gap = {"not submitted", NULL, 3}},

    {"hitch_pipeline", "cpu", 10, 2, .hitches = HITCH_PIPELINE},
    {"hitch_pipeline_under_vsync", "present", 3, 3, VSYNC_IN_SEMAPHORE, .has_menu = true, .hitches = HITCH_PIPELINE},
    {"hitch_allocation", "gpu", 2, 12, .hitches = HITCH_ALLOCATION},
    {"hitch_readback", "cpu", 10, 2, .hitches = HITCH_READBACK},
    {"hitch_loader", "cpu", 10, 2, .has_menu = true, .hitches = HITCH_LOADER},
    {"hitch_cpu_scope", "gpu", 2, 12, .hitches = HITCH_CPU_SCOPE},
    {"hitch_before_begin_frame", "cpu", 10, 2, .is_explicit = true, .hitches = HITCH_CPU_SCOPE},
    {"hitch_gpu_scope", "cpu", 10, 2, .hitches = HITCH_GPU_SCOPE},
    {"hitch_gpu_scope_under_vsync", "present", 3, 3, VSYNC_IN_ACQUIRE, .has_menu = true, .hitches = HITCH_GPU_SCOPE},
    {"hitch_pipeline_and_allocation", "cpu", 10, 2, .hitches = HITCH_PIPELINE | HITCH_ALLOCATION},
    {"hitch_cpu_and_gpu_scopes", "gpu", 2, 10, .takes_turns = true, .hitches = HITCH_CPU_SCOPE | HITCH_GPU_SCOPE},
};
const size_t program_count = COUNT_OF(programs);

void print_expectations(const struct program *program) {
    /* By the bits of enum hitch: a cause's kind, and the end of its name. */
    static const char *const causes[][2] = {
        {"pipeline", ""},
        {"allocation", "Memory"},
        {"wait", "vkQueueWaitIdle"},
        {"wait", "wait for the loader"},
        {"cpu scope", "collect garbage"},
        {"gpu scope", "lighting"},
    };
    const int menu_frames = program->has_menu ? MENU_FRAMES : 0;
    printf("{\"name\": \"%s\", \"bound\": \"%s\", \"menu_bound\": \"%s\", \"menu_frames\": %d, \"game_frames\": %d",
           program->name, program->bound, program->display > NO_VSYNC ? "present" : "cpu", menu_frames, GAME_FRAMES);
    printf(", \"misses_refreshes\": %s",
           program->display > NO_VSYNC && strcmp(program->bound, "present") != 0 ? "true" : "false");
    if (program->gap.cause)
        printf(", \"gap\": {\"cause\": \"%s\", \"semaphore\": \"%s\", \"ms\": %g}", program->gap.cause,
               program->gap.semaphore ? program->gap.semaphore : "", program->gap.ms);
    printf(", \"hitch_frames\": [");
    for (int frame = HITCH_PERIOD_FRAMES; program->hitches && frame <= GAME_FRAMES; frame += HITCH_PERIOD_FRAMES)
        printf("%s%d", frame == HITCH_PERIOD_FRAMES ? "" : ", ", menu_frames + frame);
    printf("], \"causes\": [");
    for (uint32_t i = 0, count = 0; i < COUNT_OF(causes); i++)
        if (program->hitches >> i & 1)
            printf("%s[\"%s\", \"%s\"]", count++ ? ", " : "", causes[i][0], causes[i][1]);
    printf("]}\n");
    (void)fflush(stdout);
}
