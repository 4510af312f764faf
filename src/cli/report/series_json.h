/* A series as JSON, for the page's charts. */
#ifndef GPULAP_CLI_SERIES_JSON_H
#define GPULAP_CLI_SERIES_JSON_H

#include "analysis/common/series.h"
#include "cli/common/json.h"

/* Separate measurements, such as frame times: each bucket's least, mean and greatest. */
void write_samples(struct json *json, const char *key, const struct series *series);

/* A level that holds until it is next set, such as memory in use: each bucket's greatest. */
void write_levels(struct json *json, const char *key, const struct series *series);

#endif
