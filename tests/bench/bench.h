/* The benchmark's harness: it alternates between contenders and prints them side by side.
 *
 * A suite is one file, suite_NAME.c, that defines `void bench_suite_NAME(void)`. The build finds it, and includes
 * suite_NAME.cmake if the suite has to add something to the target gpulap-bench. device.h has the drivers.
 *
 *     struct bench_entry entries[] = {{.trial = time_bare, .user = &rig}, {.trial = time_gpulap, .user = &rig}};
 *     bench_table("Counters, ns each", "bare|gpulap|gpulap/bare");
 *     bench_measure(entries, 2, 3, 101);
 *     bench_row("%d a frame", count);
 *     bench_cell(entries[0].result);
 *     bench_cell(entries[1].result);
 *     bench_figure(entries[1].result.median / entries[0].result.median, 1.1);
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "support/basics.h"

#include <gpulap/base.h>

#include <math.h>

/* ---- Measuring ---- */

/* Each is NAN for a contender that did not run. */
struct bench_result {
    double least;
    double median;
    double worst;
};

struct bench_entry {
    double (*trial)(void *user); /* runs once and returns what that cost; null for a contender that is absent */
    void *user;
    struct bench_result result;
};

/* Alternates between the entries, each round in another order, so that noise and drift reach all of them alike. */
void bench_measure(struct bench_entry *entries, size_t count, unsigned warm_up_rounds, unsigned rounds);

/* Sums up samples that a suite took itself, and reorders them. */
struct bench_result bench_summarise(double *samples, size_t count);

/* The time since a reading of gpulap_now_ns, less what reading the clock costs. */
double bench_since_ns(int64_t start_ns);

/* True under --quick, which only shows that the suites work: bench_measure then runs one round. */
bool bench_is_quick(void);

/* ---- Tables ---- */

#define BENCH_NO_TARGET NAN

/* Begins a table. `columns` are the headings of the cells, separated by '|'. */
void bench_table(const char *title, const char *columns);

/* Begins a row. One call below follows for each column; a figure that is NAN prints as "-". */
__attribute__((format(printf, 1, 2))) void bench_row(const char *format, ...);

/* The median, and the worst in brackets. */
void bench_cell(struct bench_result result);

/* One number, such as a ratio, and whether it is within `at_most`. Misses are counted and do not fail the run. */
void bench_figure(double value, double at_most);
void bench_figure_at_least(double value, double at_least);

/* A line of text under the rows so far. */
__attribute__((format(printf, 1, 2))) void bench_note(const char *format, ...);

/* Says why the next row's figures cannot be trusted. The run goes on, and fails at its end. */
__attribute__((format(printf, 1, 2))) void bench_invalidate(const char *format, ...);

/* ---- Support ---- */

/* Ends the run with an error, unless `condition` holds. */
#define BENCH_REQUIRE(condition) ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void bench_fail(const char *file, int line, const char *condition);

/* Zeroed memory for free(); never null. */
void *bench_allocate(size_t count, size_t item_bytes);

/* The path of a file in the benchmark's own folder, where the project's other programs are. For free(). */
char *bench_path_beside(const char *name);

#endif
