/* Prints pipelines by GPU time, and by the time that it took to create them. */
#include "cli/report/report_pipelines.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define TIMED_ROWS 10
#define CREATED_ROWS 5
#define PAGE_PIPELINES 100
#define PAGE_STATISTICS 8 /* of one pipeline */

/* ---- Text ---- */

/* Vendors name them as they like, and some have dozens. These say whether a shader is short of registers. */
static bool is_key_statistic(const char *name) {
    static const char *const words[] = {"register", "gpr", "spill", "scratch", "stack", "local memory", "instruction"};
    char lower[64] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    for (size_t i = 0; i < GPULAP_COUNT_OF(words); i++)
        if (strstr(lower, words[i]))
            return true;
    return false;
}

/* A line for each shader. */
static void print_statistics(const struct created_pipelines *created, int indent) {
    const char *shader = NULL;
    for (size_t i = 0; i < created->statistics.count; i++) {
        const struct compiler_statistic *statistic = &created->statistics.items[i];
        if (!is_key_statistic(statistic->name))
            continue;
        if (shader && strcmp(shader, statistic->shader) == 0) {
            print(STYLE_DIM, ", ");
        } else {
            printf("%s%*s", shader ? "\n" : "", indent, "");
            print(STYLE_DIM, "%s: ", shader = statistic->shader);
        }
        print(STYLE_DIM, "%s %" PRId64, statistic->name, statistic->value);
    }
    printf("%s", shader ? "\n" : "");
}

static void print_creation(struct creation_totals creation) {
    char *hits =
        isnan(creation.cache_hits) ? format_text("-") : format_text("%.0f/%.0f", creation.cache_hits, creation.count);
    printf("%9s %7s  ", duration_text(creation.total_ns).text, hits);
    release(hits);
}

/* A module that was stripped of its names can still be found by its size. */
static void print_code_size(const struct created_pipelines *created) {
    if (!isnan(created->code_bytes) && !created->debug_names.count && !strchr(created->name, '.'))
        print(STYLE_DIM, "  (%.0f bytes of SPIR-V)", created->code_bytes);
}

static void print_timed_pipelines(const struct pipeline_totals *totals, size_t count) {
    static const char columns[] = "    total   share     calls    a call  creation  cached  pipeline";
    bool has_estimates = false;
    print_heading("Pipelines, over all passes", columns);
    for (const struct pipeline_row *row = totals->rows.items; row != totals->rows.items + count; row++) {
        const bool is_estimated = row->is_estimated && !isnan(row->total_ns);
        char *total = format_text("%s%s", is_estimated ? "~" : "", duration_text(row->total_ns).text);
        printf("%9s %7s %9" PRIu64 " %9s ", total, percent_text(row->share).text, row->calls,
               duration_text(row->total_ns / (double)row->calls).text);
        release(total);
        print_creation(row->creation);
        print(STYLE_PLAIN, "%s", row->name);
        if (row->variant && strcmp(row->variant->name, row->name) != 0)
            print(STYLE_DIM, "  (%s)", row->variant->name);
        else if (row->variant)
            print_code_size(row->variant);
        else if (row->variant_count)
            print(STYLE_DIM, "  (%" PRIu32 " variants)", row->variant_count);
        putchar('\n');
        if (row->variant)
            print_statistics(row->variant, (int)(sizeof columns - sizeof "pipeline") + 2);
        has_estimates |= is_estimated;
    }
    if (has_estimates)
        print(STYLE_DIM, "~ is estimated from the calls that the budget let be timed.\n");
    if (count < totals->rows.count)
        print(STYLE_DIM, "%zu more are not shown; --rows 0 shows all.\n", totals->rows.count - count);
}

static void print_created_pipelines(const struct pipeline_totals *totals, size_t count) {
    static const char columns[] = " creation  cached  pipeline";
    const struct creation_totals all = totals->creation;
    print_heading("Slowest pipelines to create", columns);
    for (const struct created_pipelines *each = totals->created.items; each != totals->created.items + count; each++) {
        print_creation(each->creation);
        if (each->debug_names.count) {
            print(STYLE_PLAIN, "%s", each->debug_names.items[0]);
            print(STYLE_DIM, "  (%s)", each->name);
        } else {
            print(STYLE_PLAIN, "%s", each->name);
            print_code_size(each);
        }
        putchar('\n');
        if (!totals->rows.count)
            print_statistics(each, (int)(sizeof columns - sizeof "pipeline") + 2);
    }
    printf("%.0f pipeline%s created in %s", all.count, all.count == 1 ? " was" : "s were",
           duration_text(all.total_ns).text);
    if (isnan(all.cache_hits))
        printf("; the driver does not say how many were cached.\n");
    else
        printf(", with %.0f hit%s in the program's cache.\n", all.cache_hits, all.cache_hits == 1 ? "" : "s");
}

static size_t rows_to_show(size_t count, uint32_t most_rows, size_t usual) {
    return most_rows ? GPULAP_MIN(count, GPULAP_MIN(most_rows, usual)) : count;
}

void print_pipelines(const struct pipeline_totals *totals, uint32_t most_rows) {
    if (totals->rows.count)
        print_timed_pipelines(totals, rows_to_show(totals->rows.count, most_rows, TIMED_ROWS));
    if (totals->created.count)
        print_created_pipelines(totals, rows_to_show(totals->created.count, most_rows, CREATED_ROWS));
}

/* ---- JSON ---- */

static void write_creation(struct json *json, struct creation_totals creation) {
    json_rounded(json, "creations", creation.count);
    json_rounded(json, "creation_ns", creation.total_ns);
    json_rounded(json, "cache_hits", creation.cache_hits);
}

/* `created` may be null. */
static void write_variant(struct json *json, const struct created_pipelines *created) {
    json_text(json, "generated_name", created ? created->name : NULL);
    json_rounded(json, "code_bytes", created ? created->code_bytes : (double)NAN);
    json_array(json, "statistics");
    for (size_t i = 0, written = 0; created && i < created->statistics.count; i++) {
        if (json->is_bounded && (!is_key_statistic(created->statistics.items[i].name) || written++ >= PAGE_STATISTICS))
            continue;
        json_object(json, NULL);
        json_name(json, "shader", created->statistics.items[i].shader);
        json_name(json, "name", created->statistics.items[i].name);
        json_rounded(json, "value", (double)created->statistics.items[i].value);
        json_end(json);
    }
    json_end(json);
}

void write_pipelines(struct json *json, const struct pipeline_totals *totals, bool for_page) {
    json_array(json, "pipelines");
    for (size_t i = 0; i < rows_to_show(totals->rows.count, for_page ? PAGE_PIPELINES : 0, PAGE_PIPELINES); i++) {
        const struct pipeline_row *row = &totals->rows.items[i];
        json_object(json, NULL);
        json_name(json, "name", row->name);
        json_count(json, "calls", row->calls);
        json_rounded(json, "total_ns", row->total_ns);
        json_number(json, "share", row->share);
        json_bool(json, "estimated", row->is_estimated);
        write_creation(json, row->creation);
        write_variant(json, row->variant);
        json_end(json);
    }
    json_end(json);

    json_object(json, "pipeline_creation");
    write_creation(json, totals->creation);
    json_array(json, "pipelines");
    for (size_t i = 0; i < rows_to_show(totals->created.count, for_page ? CREATED_ROWS : 0, CREATED_ROWS); i++) {
        const struct created_pipelines *created = &totals->created.items[i];
        json_object(json, NULL);
        json_array(json, "debug_names");
        for (size_t k = 0; k < created->debug_names.count && !(k && json->is_bounded); k++)
            json_name(json, NULL, created->debug_names.items[k]);
        json_end(json);
        write_creation(json, created->creation);
        write_variant(json, created);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}
