/* The soak test: plays rounds for as long as it is told, and fails if anything grew or a frame went astray. */
#include "soak/soak.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct options {
    uint64_t length;
    bool is_in_seconds; /* else in frames */
    uint32_t pause_us;
    bool leaks;
};

void soak_require(bool holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    _Exit(EXIT_FAILURE); /* other threads are running */
}

static bool parse_options(int count, char **arguments, struct options *options) {
    static const struct option known[] = {{"frames", required_argument, NULL, 'f'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"pause-us", required_argument, NULL, 'p'},
                                          {"leak", no_argument, NULL, 'l'},
                                          {0}};
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        char *end = NULL;
        const long long number = optarg ? strtoll(optarg, &end, 10) : 0;
        if (letter == '?' || number < 0 || (end && *end))
            return false;
        if (letter == 'l') {
            options->leaks = true;
        } else if (letter == 'p') {
            options->pause_us = (uint32_t)number;
        } else {
            options->length = (uint64_t)number;
            options->is_in_seconds = letter == 's';
        }
    }
    return options->length && optind == count;
}

/* Not gpulap_now_ns, which the mock replaces. */
static uint64_t wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec;
}

/* The last scene has the default settings and no visitor, so that all rounds end alike. */
static void play_round(struct engine *engine, struct listeners *listeners, uint32_t pause_us) {
    for (int scene = 1; scene < ROUND_SCENES; scene++) {
        listeners_admit_visitor(listeners);
        engine_play_scene(engine, true, pause_us);
        listeners_dismiss_visitor(listeners);
    }
    engine_play_scene(engine, false, pause_us);
    listeners_consult(listeners);
}

static void play(gpulap_profiler *profiler, const gpulap_desc *desc, const struct options *options) {
    struct listeners *listeners = listeners_start(profiler, &desc->host);
    struct engine *engine = engine_start(profiler, desc);
    const uint64_t start_seconds = wall_seconds();
    for (uint64_t done = 0; done < options->length;) {
        play_round(engine, listeners, options->pause_us);
        if (options->leaks)
            leak_everything(profiler);
        gauges_read(profiler, (uint32_t)(done * QUARTERS / options->length));
        done = options->is_in_seconds ? wall_seconds() - start_seconds : gpulap_get_counters(profiler).frames_begun;
    }
    engine_stop(engine);
    listeners_stop(listeners);
}

static void check_counters(gpulap_counters counters) {
    printf("%" PRIu64 " frames, %" PRIu64 " skipped. Scopes:", counters.frames_begun, counters.frames_skipped);
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        if (counters.scopes[status])
            printf(" %s %" PRIu64 ";", gpulap_status_name((gpulap_status)status), counters.scopes[status]);
    printf("\n");
    MUST(counters.scopes[GPULAP_STATUS_TIMED] > counters.frames_begun);
    MUST(counters.scopes[GPULAP_STATUS_NOT_EXECUTED] && counters.scopes[GPULAP_STATUS_FILTERED]);
    MUST(!counters.scopes[GPULAP_STATUS_NO_CAPACITY] && !counters.scopes[GPULAP_STATUS_IMPLAUSIBLE]);
    MUST(!counters.scopes_dropped && !counters.frames_lost);
}

int main(int count, char **arguments) {
    struct options options = {0};
    if (!parse_options(count, arguments, &options)) {
        (void)fprintf(stderr, "usage: %s (--frames N | --seconds N) [--pause-us N] [--leak]\n", arguments[0]);
        return 2;
    }
    char folder[] = "soak-XXXXXX";
    MUST(mkdtemp(folder) && chdir(folder) == 0);

    gpulap_desc desc = device_open();
    desc.host = gauges_host();
    gpulap_profiler *profiler;
    MUST_SUCCEED(gpulap_create(&desc, &profiler));
    play(profiler, &desc, &options);
    const bool stayed_flat = gauges_judge();
    check_counters(gpulap_get_counters(profiler));

    MUST_SUCCEED(gpulap_destroy(profiler));
    MUST(gauges_allocated_bytes() == 0);
    MUST(device_close());
    MUST(chdir("..") == 0 && rmdir(folder) == 0);
    return stayed_flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
