/* The report's tree of CPU scopes, as text and as JSON. */
#include "cli/report/report_cpu.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/report/timing_output.h"

#include <inttypes.h>

#define PAGE_CPU_ROWS 300

static const char *thread_text(const struct cpu_path *path) {
    return path->has_other_threads ? "several threads" : path->thread;
}

void print_cpu_scopes(const struct analysis *analysis, uint32_t most_rows) {
    const struct cpu_paths *paths = &analysis->cpu_paths;
    if (!paths->list.count)
        return;
    print_heading("CPU scopes, in a frame that runs them",
                  MEAN_COLUMN SPREAD_COLUMNS "      self     total     calls  scope");
    uint32_t *order = order_cpu_paths(paths, most_rows), *at = order;
    for (; *at != GPULAP_NO_PATH; at++) {
        const struct cpu_path *path = &paths->list.items[*at];
        const gpulap_timing timing = gpulap_distribution_timing(&path->times);
        print_timing(&timing);
        print(STYLE_PLAIN, "%9s %9s %9" PRIu64 "  %*s%s", duration_text(cpu_self_ns(path)).text,
              duration_text(path->times.sum_ns).text, path->calls, (int)path->depth * 2, "", path->name);
        if (!path->depth && thread_text(path))
            print(STYLE_DIM, " [%s]", thread_text(path));
        putchar('\n');
    }
    if ((size_t)(at - order) < paths->list.count)
        print(STYLE_DIM, "%zu smaller scopes are not shown; --rows 0 shows all.\n",
              paths->list.count - (size_t)(at - order));
    release(order);
}

void write_cpu_scopes(struct json *json, const struct analysis *analysis, bool for_page) {
    const struct cpu_paths *paths = &analysis->cpu_paths;
    uint32_t *order = order_cpu_paths(paths, json->is_bounded ? PAGE_CPU_ROWS : 0);
    struct {
        uint32_t row;
        char *text;
    } open[GPULAP_MAX_DEPTH] = {0};
    json_array(json, "cpu_scopes");
    for (uint32_t row = 0; order[row] != GPULAP_NO_PATH; row++) {
        const struct cpu_path *path = &paths->list.items[order[row]];
        const gpulap_timing timing = gpulap_distribution_timing(&path->times);
        release(open[path->depth].text);
        open[path->depth].row = row;
        open[path->depth].text =
            path->depth ? format_text("%s/%s", open[path->depth - 1].text, path->name) : format_text("%s", path->name);
        json_object(json, NULL);
        if (!for_page)
            json_text(json, "path", open[path->depth].text);
        json_name(json, "name", path->name);
        json_number(json, "parent", path->depth ? (double)open[path->depth - 1].row : (double)NAN);
        json_count(json, "depth", path->depth);
        json_name(json, "thread", thread_text(path));
        json_count(json, "frames", timing.frame_count);
        write_timing(json, &timing, path->calls);
        json_rounded(json, "self_ns", cpu_self_ns(path));
        json_rounded(json, "total_ns", path->times.sum_ns);
        json_end(json);
    }
    json_end(json);
    for (size_t depth = 0; depth < GPULAP_COUNT_OF(open); depth++)
        release(open[depth].text);
    release(order);
}
