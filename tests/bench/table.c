/* Prints the tables, and counts the targets that are met and missed. */
#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LABEL_WIDTH = 40,
    CELL_WIDTH = 21,
    TEXT_BYTES = 128
};

static unsigned column_count, column, met_count, missed_count, invalid_count;

void bench_table(const char *title, const char *columns) {
    printf("\n%s\n%*s", title, LABEL_WIDTH, "");
    for (column_count = 0; *columns; column_count++) {
        const size_t length = strcspn(columns, "|");
        printf(" %*.*s", CELL_WIDTH, (int)length, columns);
        columns += length + (columns[length] == '|');
    }
    printf("\n");
}

void bench_row(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = printf("  ") + vprintf(format, arguments);
    va_end(arguments);
    printf("%*s", MAX(LABEL_WIDTH - length, 0), "");
    column = 0;
}

static void print_line(const char *prefix, const char *format, va_list arguments) {
    printf("  %s", prefix);
    vprintf(format, arguments);
    printf("\n");
}

void bench_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void bench_invalidate(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("INVALID, below: ", format, arguments);
    va_end(arguments);
    invalid_count++;
}

static void print_cell(double value, const char *remark) {
    char text[2 * TEXT_BYTES] = "-";
    const double size = fabs(value);
    if (!isnan(value))
        (void)snprintf(text, sizeof text, "%.*f%s", (size < 100) + (size < 10) + (size < 1), value, remark);
    printf(" %*s%s", CELL_WIDTH, text, ++column == column_count ? "\n" : "");
    (void)fflush(stdout);
}

void bench_cell(struct bench_result result) {
    char remark[TEXT_BYTES];
    (void)snprintf(remark, sizeof remark, " (%.*f)", result.worst < 100, result.worst);
    print_cell(result.median, remark);
}

static void print_against_target(double value, const char *relation, double target, bool met) {
    char remark[TEXT_BYTES] = "";
    if (!isnan(value) && !isnan(target)) {
        (void)snprintf(remark, sizeof remark, " %s %g %s", relation, target, met ? "met" : "MISSED");
        met_count += met;
        missed_count += !met;
    }
    print_cell(value, remark);
}

void bench_figure(double value, double at_most) {
    print_against_target(value, "<=", at_most, value <= at_most);
}

void bench_figure_at_least(double value, double at_least) {
    print_against_target(value, ">=", at_least, value >= at_least);
}

bool bench_print_tally(void) {
    printf("\nTargets: %u met, %u missed.%s\n", met_count, missed_count,
           bench_is_quick() ? " These figures come from one cold round, and mean nothing." : "");
    if (invalid_count)
        printf("%u measurements are INVALID.\n", invalid_count);
    return !invalid_count;
}
