/* The report's section on the values and counts of scopes, as text and as JSON. */
#include "cli/report/report_details.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/files/input.h"

#include <inttypes.h>

static const struct {
    const char *key, *column;
} kinds[DETAIL_KIND_COUNT] = {
    [DETAIL_VALUE] = {"value", "value"},
    [DETAIL_DRAWS] = {"draws", "draws"},
    [DETAIL_DISPATCHES] = {"dispatches", "dispatches"},
    [DETAIL_BARRIERS] = {"barriers", "barriers"},
    [DETAIL_VERTICES] = {"vertices", "vertices"},
    [DETAIL_PRIMITIVES] = {"primitives", "primitives"},
    [DETAIL_FRAGMENT_INVOCATIONS] = {"fragment_invocations", "fragments"},
    [DETAIL_COMPUTE_INVOCATIONS] = {"compute_invocations", "compute"},
};

/* A value may be a resolution, which means nothing when it is summed. */
static double shown_figure(const struct detail_totals *totals, enum detail_kind kind) {
    return kind == DETAIL_VALUE ? mean_per_call(totals) : mean_per_frame(totals);
}

/* A bit for each kind that is worth a column: a value, or a count that is not always 0. */
static unsigned kinds_of_path(const struct details *details, uint32_t path) {
    unsigned bits = 0;
    for (enum detail_kind kind = 0; kind < DETAIL_KIND_COUNT; kind++) {
        const struct detail_totals *totals = find_detail(details, path, kind);
        bits |= (unsigned)(totals && (kind == DETAIL_VALUE || totals->max)) << kind;
    }
    return bits;
}

static void print_figures(const struct details *details, uint32_t path, unsigned columns) {
    for (enum detail_kind kind = 0; kind < DETAIL_KIND_COUNT; kind++) {
        if (!(columns >> kind & 1))
            continue;
        const struct detail_totals *totals = find_detail(details, path, kind);
        const double figure = totals ? shown_figure(totals, kind) : 0;
        if (!totals)
            printf("%10s ", "-");
        else
            printf(fabs(figure) < 100 || fabs(figure) >= 1e10 ? "%10.3g " : "%10.0f ", figure);
    }
}

void print_details(const struct analysis *analysis, uint32_t most_rows) {
    const gpulap_summary *summary = analysis->summary;
    uint32_t *ranked = rank_paths(analysis, false), row_count = 0;
    bool *is_shown = allocate_zeroed(summary->path_count, sizeof *is_shown);
    unsigned columns = 0;
    for (uint32_t i = 0; i < summary->path_count; i++) {
        const unsigned bits = kinds_of_path(&analysis->details, ranked[i]);
        row_count += bits != 0;
        is_shown[ranked[i]] = bits && (!most_rows || row_count <= most_rows);
        columns |= is_shown[ranked[i]] ? bits : 0;
    }
    if (columns) {
        print_heading("Values, for a call, and counts, in a frame that has them", NULL);
        for (enum detail_kind kind = 0; kind < DETAIL_KIND_COUNT; kind++)
            if (columns >> kind & 1)
                print(STYLE_DIM, "%10s ", kinds[kind].column);
        print(STYLE_DIM, " scope\n");
    }
    for (uint32_t place = 0; place < summary->order_count; place++) {
        if (!is_shown[summary->order[place]])
            continue;
        print_figures(&analysis->details, summary->order[place], columns);
        putchar(' ');
        print_path(summary, summary->order[place]);
        putchar('\n');
    }
    if (most_rows && row_count > most_rows)
        print(STYLE_DIM, "Those of %" PRIu32 " smaller scopes are not shown.\n", row_count - most_rows);
    release(is_shown);
    release(ranked);
}

void write_details(struct json *json, const struct details *details, uint32_t path, bool for_page) {
    json_object(json, "details");
    for (enum detail_kind kind = 0; kind < DETAIL_KIND_COUNT; kind++) {
        const struct detail_totals *totals = find_detail(details, path, kind);
        if (totals && for_page) {
            json_number(json, kinds[kind].key, shown_figure(totals, kind));
        } else if (totals) {
            json_object(json, kinds[kind].key);
            json_count(json, "samples", totals->samples);
            json_number(json, "per_frame", mean_per_frame(totals));
            json_number(json, "per_call", mean_per_call(totals));
            json_number(json, "min", (double)totals->min);
            json_number(json, "max", (double)totals->max);
            json_end(json);
        }
    }
    json_end(json);
}
