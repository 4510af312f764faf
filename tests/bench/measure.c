/* Alternates between contenders and sums up what they cost. */
#include "harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_quick;
static double clock_cost_ns;

void bench_start(bool quick) {
    double costs_ns[1001];
    is_quick = quick;
    for (size_t i = 0; i < COUNT_OF(costs_ns); i++)
        costs_ns[i] = bench_since_ns(gpulap_now_ns());
    clock_cost_ns = bench_summarise(costs_ns, COUNT_OF(costs_ns)).least;
}

bool bench_is_quick(void) {
    return is_quick;
}

double bench_since_ns(int64_t start_ns) {
    return fmax((double)(gpulap_now_ns() - start_ns) - clock_cost_ns, 0);
}

static int compare_samples(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct bench_result bench_summarise(double *samples, size_t count) {
    if (!count)
        return (struct bench_result){NAN, NAN, NAN};
    qsort(samples, count, sizeof *samples, compare_samples);
    return (struct bench_result){samples[0], (samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[count - 1]};
}

void bench_measure(struct bench_entry *entries, size_t count, unsigned warm_up_rounds, unsigned rounds) {
    if (is_quick) {
        warm_up_rounds = 0;
        rounds = 1;
    }
    double *samples = bench_allocate(count * rounds, sizeof *samples);
    for (unsigned round = 0; round < warm_up_rounds + rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            const size_t index = (round / 2 + (round % 2 ? count - 1 - turn : turn)) % count;
            if (!entries[index].trial)
                continue;
            const double cost = entries[index].trial(entries[index].user);
            if (round >= warm_up_rounds)
                samples[index * rounds + round - warm_up_rounds] = cost;
        }
    }
    for (size_t i = 0; i < count; i++)
        entries[i].result = bench_summarise(samples + i * rounds, entries[i].trial ? rounds : 0);
    free(samples);
}

void bench_fail(const char *file, int line, const char *condition) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "\n%s:%d: the benchmark cannot go on, as this is false: %s\n", file, line, condition);
    _Exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(MAX(count, 1), item_bytes);
    BENCH_REQUIRE(memory);
    return memory;
}

char *bench_path_beside(const char *name) {
    char program[PATH_MAX] = "", *path = NULL;
    BENCH_REQUIRE(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    BENCH_REQUIRE(asprintf(&path, "%.*s/%s", (int)(strrchr(program, '/') - program), program, name) > 0);
    return path;
}
