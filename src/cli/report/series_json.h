/* Series and distributions as JSON, for the page's charts. */
#ifndef GPULAP_CLI_SERIES_JSON_H
#define GPULAP_CLI_SERIES_JSON_H

#include "analysis/common/series.h"
#include "cli/common/json.h"
#include "stats/totals.h"

/* Separate measurements, such as frame times: each bucket's count, least, mean and greatest, and where that lies. */
void write_samples(struct json *json, const char *key, const struct series *series);

/* A level that holds until it is next set, such as memory in use: each bucket's greatest. */
void write_levels(struct json *json, const char *key, const struct series *series);

/* An array of [low_ns, high_ns, count], for the buckets that are not empty. */
void write_histogram(struct json *json, const char *key, const struct distribution *times);

#endif
