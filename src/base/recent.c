/* Keeps the last few values of something. */
#include "base/recent.h"

#include "base/compiler.h"
#include "base/sort.h"

static uint32_t recent_size(const struct recent *recent) {
    return GPULAP_MIN(recent->count, GPULAP_RECENT_SAMPLES);
}

void gpulap_recent_add(struct recent *recent, double value) {
    recent->values[recent->count++ % GPULAP_RECENT_SAMPLES] = value;
}

double gpulap_recent_quantile(const struct recent *recent, double fraction) {
    struct recent copy = *recent;
    return gpulap_select(copy.values, recent_size(recent), (size_t)(recent_size(recent) * fraction));
}

double gpulap_recent_max(const struct recent *recent) {
    double most = 0;
    for (uint32_t i = 0; i < recent_size(recent); i++)
        most = GPULAP_MAX(most, recent->values[i]);
    return most;
}
