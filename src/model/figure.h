/* Figures as text for people, to be passed straight on: printf("%s", duration_text(ns).text). NAN gives "-". */
#ifndef GPULAP_MODEL_FIGURE_H
#define GPULAP_MODEL_FIGURE_H

#include "base/compiler.h"

#include <gpulap/memory_event.h>

#include <math.h>
#include <stdio.h>

struct figure {
    char text[32];
};

/* Three significant digits, or a whole number of the smallest unit. */
static inline struct figure scaled_text(double value, const char *unit, bool is_smallest) {
    struct figure figure = {"-"};
    const int decimals = is_smallest || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    if (!isnan(value))
        (void)snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, unit);
    return figure;
}

static inline struct figure duration_text(double ns) {
    static const double steps[] = {1000, 1000, 1000, 60};
    size_t unit = 0;
    for (; unit < GPULAP_COUNT_OF(steps) && fabs(ns) >= steps[unit] - 0.5; unit++)
        ns /= steps[unit];
    return scaled_text(ns, (const char *const[]){"ns", "us", "ms", "s", "min"}[unit], unit == 0);
}

static inline struct figure size_text(double bytes) {
    const char *unit = gpulap_scale_bytes(&bytes);
    return scaled_text(bytes, unit, unit[0] == 'B');
}

static inline struct figure percent_text(double fraction) {
    struct figure figure = {"-"};
    if (isfinite(fraction))
        (void)snprintf(figure.text, sizeof figure.text, "%.1f%%", fraction * 100);
    return figure;
}

/* A percentage with its sign. */
static inline struct figure change_text(double fraction) {
    struct figure figure = {"-"};
    if (isfinite(fraction))
        (void)snprintf(figure.text, sizeof figure.text, fraction < 100 ? "%+.1f%%" : "%+.0e%%", fraction * 100);
    return figure;
}

#endif
