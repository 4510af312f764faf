/* The .folded format, for flame graphs: a line for each path of GPU scopes, with its self time in nanoseconds. The
 * figures are those of the statistics. */
#include "base/escape.h"
#include "formats/decimal.h"
#include "formats/format.h"
#include "stats/stats.h"

/* The scopes of further paths count as "(others)" under their parent. */
#define FOLDED_MAX_PATHS 131072

struct folded_writer {
    struct output_file *output;
    gpulap_stats *stats;
    GPULAP_ARRAY(double) others_ns; /* by queue for roots, and then by the parent's path */
};

/* Paths past the limit count as "(others)", and a lack of memory is reported as the file's error. */
static void ignore_stats_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

static bool create_folded_stats(struct folded_writer *writer) {
    gpulap_stats_options options = {.window_frames = GPULAP_ALL_FRAMES,
                                    .max_paths = FOLDED_MAX_PATHS,
                                    .omit_percentiles = true,
                                    .host = writer->output->host->callbacks};
    options.host.log = ignore_stats_diagnostic;
    return gpulap_create_stats(&options, &writer->stats) == GPULAP_OK;
}

static bool add_other_scopes(struct folded_writer *writer, const gpulap_frame *frame, const uint32_t *scope_paths) {
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        if (scope_paths[i] != GPULAP_NO_PATH || scope->status != GPULAP_STATUS_TIMED ||
            (scope->depth && scope_paths[scope->parent] == GPULAP_NO_PATH))
            continue;
        const size_t index = scope->depth ? GPULAP_MAX_QUEUES + (size_t)scope_paths[scope->parent] : scope->queue;
        if (!gpulap_array_reserve(writer->output->host, &writer->others_ns, index + 1))
            return false;
        while (writer->others_ns.count <= index)
            writer->others_ns.items[writer->others_ns.count++] = 0;
        writer->others_ns.items[index] += (double)scope->duration_ns;
    }
    return true;
}

static void add_folded_frame(void *state, const gpulap_frame *frame) {
    struct folded_writer *writer = state;
    const gpulap_frame_paths *paths =
        writer->stats || create_folded_stats(writer) ? gpulap_stats_add_frame(writer->stats, frame) : NULL;
    if (!paths || !add_other_scopes(writer, frame, paths->scope_paths))
        gpulap_output_out_of_memory(writer->output);
}

static void put_folded_name(struct output_file *output, const char *name, char separator) {
    const size_t length = strlen(name);
    char *text = memcpy(gpulap_output_room(output), name, length + 1);
    gpulap_text_make_printable(text);
    for (char *semicolon = text; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ',';
    text[length] = separator;
    output->at += length + 1;
}

/* The stack is a queue, the names down to `path` if that is one, and `leaf` if that is not null. */
static void put_folded_line(struct output_file *output, const gpulap_summary *summary, const char *queue_name,
                            uint32_t path, const char *leaf, double time_ns) {
    if (time_ns < 0.5)
        return;
    const char *stack[GPULAP_MAX_DEPTH + 2] = {leaf};
    size_t depth = leaf != NULL;
    for (; path != GPULAP_NO_PATH; path = summary->paths[path].parent) {
        stack[depth++] = summary->paths[path].name;
        queue_name = summary->paths[path].queue_name;
    }
    put_folded_name(output, queue_name, ';');
    while (depth--)
        put_folded_name(output, stack[depth], depth ? ';' : ' ');
    uint8_t *at = gpulap_put_unsigned(gpulap_output_room(output), (uint64_t)GPULAP_MIN(time_ns + 0.5, 0x1p63));
    output->at = GPULAP_PUT_LITERAL(at, "\n");
}

static double others_at(const struct folded_writer *writer, size_t index) {
    return index < writer->others_ns.count ? writer->others_ns.items[index] : 0;
}

/* Each path's self time in the whole run. A child that was never timed leaves its time to its parent. */
static void find_self_times(const struct folded_writer *writer, const gpulap_summary *summary, double *self_ns) {
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const uint32_t index = summary->order[place];
        const gpulap_path *path = &summary->paths[index];
        const double runs = (double)path->frames_run;
        const double children_ns = others_at(writer, GPULAP_MAX_QUEUES + (size_t)index) + self_ns[index];
        const double total_ns = path->time.frame_count ? (double)path->time.mean_ns * runs : children_ns;
        self_ns[index] = path->self_ns == GPULAP_UNKNOWN ? total_ns - children_ns : (double)path->self_ns * runs;
        if (path->parent != GPULAP_NO_PATH && summary->paths[path->parent].queue == path->queue)
            self_ns[path->parent] += total_ns; /* until the parent's turn, the sum of its children */
    }
}

/* Every line changes with each frame, so the whole file is written as its ending. */
static void put_folded_paths(void *state) {
    struct folded_writer *writer = state;
    if (!writer->stats)
        return;
    struct output_file *output = writer->output;
    const gpulap_summary *summary = gpulap_summarise(writer->stats);
    double *self_ns =
        summary ? gpulap_allocate_zeroed(output->host, (summary->path_count + 1) * sizeof *self_ns) : NULL;
    if (self_ns) {
        find_self_times(writer, summary, self_ns);
        for (uint32_t path = 0; path < summary->path_count; path++) {
            put_folded_line(output, summary, "", path, NULL, self_ns[path]);
            put_folded_line(output, summary, "", path, "(others)", others_at(writer, GPULAP_MAX_QUEUES + (size_t)path));
        }
        for (size_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
            if (writer->stats->queue_names[queue])
                put_folded_line(output, summary, writer->stats->queue_names[queue], GPULAP_NO_PATH, "(others)",
                                others_at(writer, queue));
    } else {
        gpulap_output_out_of_memory(output);
    }
    gpulap_free(output->host, self_ns);
    gpulap_free_summary(summary);
}

static void release_folded(void *state) {
    struct folded_writer *writer = state;
    gpulap_destroy_stats(writer->stats);
    gpulap_array_free(writer->output->host, &writer->others_ns);
}

const struct format gpulap_folded_format = {
    .state_bytes = sizeof(struct folded_writer),
    .frame = add_folded_frame,
    .put_ending = put_folded_paths,
    .release = release_folded,
};
