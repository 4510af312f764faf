/* The server of `gpulap view` on captures of 100 million scopes, asked what the page asks. */
#include "bench.h"
#include "cli/scene.h"

#include <netinet/in.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENE_SCOPES 14 /* beside its draws */
#define FRAME_TRIALS 40
#define RANGE_TRIALS 5
#define RANGE_FRAMES 10000u

struct served {
    pid_t process;
    uint16_t port;
    char token[64];
    char reply[4096]; /* the start of the last */
};

/* False if the command has no `view`. */
static bool start_view(char *program, char *capture, struct served *served) {
    int ends[2];
    BENCH_REQUIRE(pipe(ends) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    BENCH_REQUIRE(posix_spawn(&served->process, program, &actions, NULL, (char *[]){program, "view", capture, NULL},
                              environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    static const char start[] = "http://127.0.0.1:";
    char text[1024] = "", *rest = text;
    for (size_t size = 0; !strstr(text, "Ctrl+C ends this\n") && read(ends[0], text + size, 1) == 1;)
        BENCH_REQUIRE(++size < sizeof text - 1);
    close(ends[0]);
    if (strncmp(text, start, strlen(start)) != 0)
        return false;
    served->port = (uint16_t)strtoul(text + strlen(start), &rest, 10);
    return sscanf(rest, "%63s", served->token) == 1;
}

/* Returns the milliseconds until the whole answer has come. A range is left out if `last` is 0. */
static double ask(struct served *served, const char *name, uint32_t first, uint32_t last) {
    const int64_t start_ns = gpulap_now_ns();
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(served->port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    BENCH_REQUIRE(client >= 0 && connect(client, (const struct sockaddr *)&address, sizeof address) == 0);
    dprintf(client, "GET %s%s?%s=%u:%u HTTP/1.0\r\nHost: localhost\r\n\r\n", served->token, name,
            last ? "frames" : "none", first, last);
    const ssize_t size = recv(client, served->reply, sizeof served->reply - 1, MSG_WAITALL);
    BENCH_REQUIRE(size > 0);
    served->reply[size] = '\0';
    BENCH_REQUIRE(strstr(served->reply, " 200 OK"));
    for (char rest[65536]; read(client, rest, sizeof rest) > 0;)
        continue;
    close(client);
    return bench_since_ns(start_ns) / 1e6;
}

static void wait_for(struct served *served, const char *text) {
    for (ask(served, "captures", 0, 0); !strstr(served->reply, text); ask(served, "captures", 0, 0))
        usleep(10000);
}

static struct bench_result time_ranges(struct served *served, const char *name, uint32_t frames, uint32_t length,
                                       uint32_t trials) {
    double times_ms[FRAME_TRIALS];
    for (uint32_t i = 0; i < trials; i++) {
        const uint32_t first = 1 + (uint32_t)((uint64_t)(frames - length) * i / (trials - 1));
        times_ms[i] = ask(served, name, first, first + length - 1);
    }
    return bench_summarise(times_ms, trials);
}

static void measure_capture(char *program, char *capture, uint32_t frames, uint32_t scopes) {
    BENCH_REQUIRE(write_scene(capture, (struct scene){.frames = frames, .draws = scopes - SCENE_SCOPES, .noise = 0.1}));
    struct served served;
    const int64_t start_ns = gpulap_now_ns();
    if (start_view(program, capture, &served)) {
        bench_row("%u frames of %u scopes", frames, scopes);
        wait_for(&served, "\"first_id\":1,");
        ask(&served, "report", 0, 0); /* of what has been read so far */
        bench_figure(bench_since_ns(start_ns) / 1e6, 5000);
        wait_for(&served, "\"ended\"");
        ask(&served, "report", 0, 0);
        bench_figure(bench_since_ns(start_ns) / 1e6, BENCH_NO_TARGET);
        bench_figure(time_ranges(&served, "frame", frames, 1, FRAME_TRIALS).worst, 100);
        const uint32_t length = frames < RANGE_FRAMES ? frames : RANGE_FRAMES;
        bench_figure(time_ranges(&served, "report", frames, length, RANGE_TRIALS).worst, 1000);
        kill(served.process, SIGTERM);
    } else {
        bench_note("skipped: the command has no view");
        served.port = 0;
    }
    struct rusage used;
    BENCH_REQUIRE(wait4(served.process, NULL, 0, &used) == served.process && remove(capture) == 0);
    if (served.port)
        bench_figure((double)used.ru_maxrss * 1024 / 1e6, 300);
}

void bench_suite_view(void) {
    char *program = bench_path_beside("gpulap"), *capture = bench_path_beside("bench-view.gpulap");
    bench_table("gpulap view, ms", "first view|all frames|slowest frame|slowest 10,000 frames|peak MB");
    if (access(program, X_OK) != 0) {
        bench_note("skipped: the command is not built");
    } else if (bench_is_quick()) {
        measure_capture(program, capture, 200, 100);
    } else {
        measure_capture(program, capture, 1000000, 100);
        measure_capture(program, capture, 200000, 500);
        measure_capture(program, capture, 50000, 2000);
    }
    free(capture);
    free(program);
}
