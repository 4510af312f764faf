/* gpulap-bench: runs the suites that the command line names, or all of them. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

/* The build defines BENCH_SUITES as a SUITE(name) for each suite_name.c. */
#define SUITE(name) void bench_suite_##name(void);
BENCH_SUITES
#undef SUITE

#define SUITE(name) {#name, bench_suite_##name, false},
static struct suite {
    const char *name;
    void (*run)(void);
    bool chosen;
} suites[] = {BENCH_SUITES{0}};

static bool choose(const char *name) {
    for (struct suite *suite = suites; suite->name; suite++)
        if (!strcmp(suite->name, name))
            return suite->chosen = true;
    return false;
}

static void print_usage(FILE *stream) {
    (void)fprintf(stream, "usage: gpulap-bench [--quick] [suite...]\nsuites:");
    for (const struct suite *suite = suites; suite->name; suite++)
        (void)fprintf(stream, " %s", suite->name);
    (void)fprintf(stream, "\n");
}

int main(int argc, char **argv) {
    bool quick = false, all = true;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--help")) {
            print_usage(stdout);
            return 0;
        } else if (!strcmp(argv[i], "--quick")) {
            quick = true;
        } else if (choose(argv[i])) {
            all = false;
        } else {
            (void)fprintf(stderr, "gpulap-bench: there is no suite \"%s\"\n", argv[i]);
            print_usage(stderr);
            return 2;
        }
    }

    bench_start(quick);
    printf("gpulap " GPULAP_VERSION ". A cell is the median of its rounds, with the worst in brackets.\n");
    for (const struct suite *suite = suites; suite->name; suite++) {
        if (!all && !suite->chosen)
            continue;
        const int64_t start_ns = gpulap_now_ns();
        printf("\n==== %s ====\n", suite->name);
        suite->run();
        printf("\n%s took %.1f s\n", suite->name, bench_since_ns(start_ns) / 1e9);
    }
    return bench_print_tally() ? 0 : 1;
}
