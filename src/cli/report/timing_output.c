/* A gpulap_timing as columns of text, and as JSON. */
#include "cli/report/timing_output.h"

#include "analysis/common/unknown.h"
#include "model/figure.h"

void print_time(int64_t time_ns) {
    printf("%9s ", duration_text(known(time_ns)).text);
}

void print_spread(const gpulap_timing *timing) {
    print_time(timing->p50_ns);
    print_time(timing->p95_ns);
    print_time(timing->p99_ns);
    print_time(timing->max_ns);
}

void print_timing(const gpulap_timing *timing) {
    print_time(timing->mean_ns);
    print_spread(timing);
}

void write_timing(struct json *json, const gpulap_timing *timing, uint64_t samples) {
    json_count(json, "samples", samples);
    json_number(json, "mean_ns", known(timing->mean_ns));
    json_number(json, "min_ns", known(timing->min_ns));
    json_number(json, "p50_ns", known(timing->p50_ns));
    json_number(json, "p95_ns", known(timing->p95_ns));
    json_number(json, "p99_ns", known(timing->p99_ns));
    json_number(json, "max_ns", known(timing->max_ns));
}
