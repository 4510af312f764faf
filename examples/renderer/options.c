/* Reads and checks the renderer's arguments. */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_FRAMES 10000000
#define MAX_SIDE 4096 /* every Vulkan device can render to this */
#define MAX_EXTRA_PERCENT 1000

static const char usage[] =
    "Usage: gpulap-renderer [OPTION]...\n"
    "Renders a city without a window, and prints where the GPU's time went.\n"
    "\n"
    "  --frames N                 how many frames to render (default 120)\n"
    "  --size WIDTHxHEIGHT        default 1280x720, or 256x144 on a software driver\n"
    "  --trace FILE               write a trace, in the format of its extension; may be repeated\n"
    "  --budget PERCENT           the most that timestamps may add to a frame\n"
    "  --extra-work PASS=PERCENT  slow down shadow, geometry, lighting or post; may be repeated\n"
    "  --flip N                   turn that work off and on every N frames, and tag them extra=off and extra=on\n"
    "  --no-profiler              leave gpulap off, and emit the scopes as plain debug labels\n"
    "  --checksum                 print a hash of the final image\n"
    "  --device NAME              use the device whose name contains NAME, not the best one\n"
    "  --validate                 run under the validation layer, and fail on any message\n"
    "  --help                     print this\n"
    "\n"
    "Example: gpulap-renderer --extra-work lighting=10 --trace slower.gpulap\n";

static _Noreturn void refuse(const char *problem, const char *argument) {
    if (problem)
        fprintf(stderr, "gpulap-renderer: %s: '%s'\n", problem, argument);
    fprintf(stderr, "Try 'gpulap-renderer --help'.\n");
    exit(2);
}

/* These read from the start of *text, and move it past what they took and any spaces. */
static bool take_character(const char **text, const char *any_of) {
    const bool found = **text && strchr(any_of, **text);
    *text += found;
    *text += strspn(*text, " ");
    return found;
}

static bool take_count(const char **text, uint32_t max, uint32_t *count) {
    char *end;
    const long long number = strtoll(*text, &end, 10);
    *text = end + strspn(end, " ");
    *count = (uint32_t)number;
    return number >= 1 && number <= max;
}

static bool parse_percent(const char *text, double max, double *percent) {
    char *end;
    *percent = strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    take_character(&rest, "%");
    return end != text && !*rest && *percent >= 0 && *percent <= max;
}

static bool parse_size(const char *text, VkExtent2D *size) {
    return take_count(&text, MAX_SIDE, &size->width) && take_character(&text, "xX") &&
           take_count(&text, MAX_SIDE, &size->height) && !*text;
}

static bool parse_extra_work(const char *text, double percents[SCENE_PASS_COUNT]) {
    text += strspn(text, " ");
    for (int pass = 0; pass < SCENE_PASS_COUNT; pass++) {
        const size_t length = strlen(scene_pass_names[pass]);
        if (strncasecmp(text, scene_pass_names[pass], length) == 0) {
            text += length + strspn(text + length, " ");
            return take_character(&text, "=") && parse_percent(text, MAX_EXTRA_PERCENT, &percents[pass]);
        }
    }
    return false;
}

static void apply(struct options *options, int option, const char *argument) {
    const char *rest = argument;
    double percent;
    switch (option) {
    case 'f':
        if (!take_count(&rest, MAX_FRAMES, &options->frames) || *rest)
            refuse("--frames takes a whole number from 1 to 10000000", argument);
        break;
    case 's':
        if (!parse_size(argument, &options->scene.size))
            refuse("--size takes WIDTHxHEIGHT, each from 1 to 4096", argument);
        break;
    case 't':
        if (options->trace_count == MAX_TRACES)
            refuse("--trace may be given at most 16 times", argument);
        options->traces[options->trace_count++] = argument;
        break;
    case 'b':
        if (!parse_percent(argument, 100, &percent))
            refuse("--budget takes a percentage from 0 to 100", argument);
        options->budget_percent = (float)percent;
        break;
    case 'e':
        if (!parse_extra_work(argument, options->scene.extra_work_percent))
            refuse("--extra-work takes shadow, geometry, lighting or post, '=' and a percentage from 0 to 1000",
                   argument);
        break;
    case 'l':
        if (!take_count(&rest, MAX_FRAMES, &options->flip_frames) || *rest)
            refuse("--flip takes a whole number from 1 to 10000000", argument);
        break;
    case 'n':
        options->no_profiler = options->scene.own_labels = true;
        break;
    case 'c':
        options->checksum = true;
        break;
    case 'd':
        options->gpu.device_name = argument;
        break;
    case 'v':
        options->gpu.validate = true;
        break;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    default:
        refuse(NULL, NULL); /* getopt_long has said why */
    }
}

struct options options_parse(int argc, char **argv) {
    static const struct option known[] = {
        {"frames", required_argument, NULL, 'f'},
        {"size", required_argument, NULL, 's'},
        {"trace", required_argument, NULL, 't'},
        {"budget", required_argument, NULL, 'b'},
        {"extra-work", required_argument, NULL, 'e'},
        {"flip", required_argument, NULL, 'l'},
        {"no-profiler", no_argument, NULL, 'n'},
        {"checksum", no_argument, NULL, 'c'},
        {"device", required_argument, NULL, 'd'},
        {"validate", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.frames = 120};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        apply(&options, option, optarg);
    if (optind < argc)
        refuse("unexpected argument", argv[optind]);
    if (options.no_profiler && (options.trace_count || options.budget_percent > 0))
        refuse("--no-profiler cannot go with an option that needs the profiler",
               options.trace_count ? "--trace" : "--budget");
    return options;
}
