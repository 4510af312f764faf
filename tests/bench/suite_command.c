/* The gpulap command on captures of two lengths, against reading them alone. */
#include "bench.h"
#include "cli/scene.h"

#include <gpulap/capture.h>

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCOPES_PER_FRAME 500
#define SCENE_SCOPES 14 /* beside its draws */

struct job {
    char *arguments[6];
    double scopes;
};

/* Without a callback, frames would not be decoded. */
static void ignore_frame(void *user, const gpulap_frame *frame) {
    (void)user, (void)frame;
}

static double time_reading(void *user) {
    const struct job *job = user;
    const int64_t start_ns = gpulap_now_ns();
    BENCH_REQUIRE(gpulap_replay(job->arguments[0], &(gpulap_sink){.frame = ignore_frame}, NULL) == GPULAP_OK);
    return bench_since_ns(start_ns) / job->scopes;
}

static double time_command(void *user) {
    const struct job *job = user;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const int64_t start_ns = gpulap_now_ns();
    pid_t child;
    int status;
    BENCH_REQUIRE(posix_spawn(&child, job->arguments[0], &actions, NULL, job->arguments, environ) == 0);
    BENCH_REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    posix_spawn_file_actions_destroy(&actions);
    return bench_since_ns(start_ns) / job->scopes;
}

static void measure_length(char *program, char *capture, uint32_t frames) {
    BENCH_REQUIRE(
        write_scene(capture, (struct scene){.frames = frames, .draws = SCOPES_PER_FRAME - SCENE_SCOPES, .noise = 0.1}));
    const double scopes = (double)frames * SCOPES_PER_FRAME;
    struct bench_entry entries[] = {
        {.trial = time_reading, .user = &(struct job){{capture}, scopes}},
        {.trial = time_command, .user = &(struct job){{program, "report", capture}, scopes}},
        {.trial = time_command, .user = &(struct job){{program, "report", capture, "--html", "/dev/null"}, scopes}},
        {.trial = time_command, .user = &(struct job){{program, "diff", capture, capture}, 2 * scopes}},
    };
    bench_measure(entries, COUNT_OF(entries), 0, 3);
    bench_row("%.0f scopes", scopes);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        bench_cell(entries[i].result);
    bench_figure(entries[1].result.median / entries[0].result.median, BENCH_NO_TARGET);
    bench_figure(entries[1].result.median * 1e8 / 1e9, 10);
}

void bench_suite_command(void) {
    char *program = bench_path_beside("gpulap"), *capture = bench_path_beside("bench-command.gpulap");
    bench_table("The command, ns a scope", "reading alone|report|report --html|diff|report/reading|s for 100 million");
    if (access(program, X_OK) == 0) {
        measure_length(program, capture, bench_is_quick() ? 100 : 1000);
        if (!bench_is_quick())
            measure_length(program, capture, 10000);
        BENCH_REQUIRE(remove(capture) == 0);
    } else {
        bench_note("skipped: the command is not built");
    }
    free(capture);
    free(program);
}
