/* The answers that another command gives for a whole file: the report, the comparison and the trace. */
#include "cli/view/answers/answers.h"

#include "cli/common/program.h"
#include "cli/diff/diff.h"
#include "cli/report/report_json.h"
#include "cli/report/report_memory.h"
#include "sinks/file_sink.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool answer_from_analysis(struct json *json, const struct excerpt *excerpt,
                                 void (*write)(struct json *json, const struct analysis *analysis, bool for_page)) {
    struct analysis *own = NULL;
    if (!has_ended(&excerpt->progress) || !is_whole_capture(excerpt)) {
        own = create_analysis(&program_host, excerpt->follower->name, excerpt->range);
        const gpulap_sink sink = analysis_sink(own);
        if (!replay_excerpt(excerpt, EXCERPT_WITH_NEIGHBOURS, &sink, own->pacing)) {
            free_analysis(own);
            return false;
        }
        finish_analysis(own, is_cut_short(excerpt));
    }
    json_object(json, NULL);
    write(json, own ? own : excerpt->follower->analysis, true);
    json_end(json);
    free_analysis(own);
    return true;
}

bool answer_report(struct json *json, const struct excerpt *excerpt) {
    return answer_from_analysis(json, excerpt, write_report);
}

bool answer_memory(struct json *json, const struct excerpt *excerpt) {
    return answer_from_analysis(json, excerpt, write_memory);
}

bool answer_diff(struct json *json, const struct excerpt *old, const struct excerpt *new, bool *is_empty) {
    const struct excerpt *const sides[] = {old, new};
    struct diff_input *inputs = allocate_zeroed(2, sizeof *inputs);
    bool is_read = true;
    for (size_t i = 0; is_read && i < 2; i++) {
        const gpulap_sink sink = begin_diff_input(&inputs[i], sides[i]->follower->name, sides[i]->range);
        is_read = replay_excerpt(sides[i], EXCERPT_WITH_NEIGHBOURS, &sink, inputs[i].times.pacing);
        *is_empty |= is_read && !finish_diff_input(&inputs[i], is_cut_short(sides[i]));
    }
    if (is_read && !*is_empty)
        write_comparison(*json, inputs);
    free_diff_input(&inputs[0]);
    free_diff_input(&inputs[1]);
    release(inputs);
    return is_read;
}

static bool write_trace(const struct excerpt *excerpt, const char *path) {
    gpulap_sink sink;
    const gpulap_file_options options = {.lossless = true, .format = ".pftrace"};
    if (gpulap_file_sink_open(&program_host, path, &options, &sink) != GPULAP_OK)
        return false;
    const bool is_read = replay_excerpt(excerpt, EXCERPT_EXACT, &sink, NULL);
    return sink.close(sink.user) == GPULAP_OK && is_read;
}

int answer_trace(const struct excerpt *excerpt, const char *folder, size_t *size_bytes) {
    char *path = format_text("%s/gpulap-view-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor >= 0) {
        struct stat status;
        if (write_trace(excerpt, path) && fstat(descriptor, &status) == 0) {
            *size_bytes = (size_t)status.st_size;
        } else {
            close(descriptor);
            descriptor = -1;
        }
        unlink(path);
    }
    release(path);
    return descriptor;
}
