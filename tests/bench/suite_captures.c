/* The gpulap command on a thousand captures at once, against the sum of running it on each. */
#include "bench.h"
#include "tags/tagged_game.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH_BYTES 4096

struct cost {
    double wall_s, cpu_s, peak_mb;
};

static void add_run(struct cost *cost, char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const int64_t start_ns = gpulap_now_ns();
    pid_t child;
    int status;
    struct rusage usage;
    BENCH_REQUIRE(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    BENCH_REQUIRE(wait4(child, &status, 0, &usage) == child && status == 0);
    posix_spawn_file_actions_destroy(&actions);
    cost->wall_s += bench_since_ns(start_ns) / 1e9;
    cost->cpu_s += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    cost->peak_mb = fmax(cost->peak_mb, (double)usage.ru_maxrss / 1e3);
}

static char *path_of(char path[PATH_BYTES], const char *folder, unsigned index) {
    (void)snprintf(path, PATH_BYTES, "%s/%u.gpulap", folder, index);
    return path;
}

static void print_cost(const char *name, struct cost cost, struct cost sum) {
    bench_row("%s", name);
    bench_figure(cost.wall_s, BENCH_NO_TARGET);
    bench_figure(cost.cpu_s, BENCH_NO_TARGET);
    bench_figure(cost.cpu_s / cost.wall_s, BENCH_NO_TARGET);
    bench_figure(cost.peak_mb, BENCH_NO_TARGET);
    bench_figure(cost.cpu_s / sum.cpu_s, 1);
}

static void measure_folder(char *program, char *folder, unsigned count) {
    char path[PATH_BYTES];
    struct cost sum = {0};
    for (unsigned i = 0; i < count; i++) {
        const struct tagged_game game = {1000,          i,          .build = i % 2 ? "1" : "2", .level_frames = 250,
                                         .noise = 0.05, .draws = 96};
        BENCH_REQUIRE(write_tagged_game(path_of(path, folder, i), game));
        add_run(&sum, (char *[]){program, "report", path, NULL});
    }
    print_cost("report on each in turn", sum, sum);
    const struct {
        const char *name;
        char *arguments[10];
    } jobs[] = {
        {"report", {program, "report", folder}},
        {"report --by level", {program, "report", folder, "--by", "level"}},
        {"report --per-frame", {program, "report", folder, "--per-frame"}},
        {"report --per-path", {program, "report", folder, "--per-path"}},
        {"diff of two builds", {program, "diff", folder, "--old", "build=1", "--new", "build=2"}},
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct cost cost = {0};
        add_run(&cost, jobs[i].arguments);
        print_cost(jobs[i].name, cost, sum);
    }
    for (unsigned i = 0; i < count; i++)
        BENCH_REQUIRE(remove(path_of(path, folder, i)) == 0);
}

void bench_suite_captures(void) {
    char *program = bench_path_beside("gpulap"), *folder = bench_path_beside("bench-captures-XXXXXX");
    const unsigned count = bench_is_quick() ? 10 : 1000;
    bench_table("Many captures of 100,000 scopes each", "s|CPU s|cores used|peak MB|CPU/their sum");
    if (access(program, X_OK) == 0) {
        BENCH_REQUIRE(mkdtemp(folder));
        measure_folder(program, folder, count);
        BENCH_REQUIRE(rmdir(folder) == 0);
        bench_note("%u captures, %ld cores", count, sysconf(_SC_NPROCESSORS_ONLN));
    } else {
        bench_note("skipped: the command is not built");
    }
    free(folder);
    free(program);
}
