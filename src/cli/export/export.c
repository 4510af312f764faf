/* The columns are the same for any capture, so that one table holds them all: the tags are one JSON object. */
#include "cli/export/export.h"

#include "analysis/tags/frame_choice.h"
#include "base/escape.h"
#include "cli/files/group_input.h"
#include "cli/files/tag_output.h"
#include "os/file.h"
#include "os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SOURCE_COLUMNS "capture,program,device,driver,tags"

/* ---- Cells ---- */

/* Appends a comma and a cell. */
static void append_cell(char **row, const char *text) {
    char *cell = allocate_zeroed(strlen(text) + 2, GPULAP_CSV_BYTES_PER_BYTE);
    gpulap_csv_escape(cell, text);
    append_text(&program_host, row, ",%s", cell);
    release(cell);
}

static void append_json_text(char **object, const char *before, const char *text) {
    char *escaped = allocate_zeroed(strlen(text) + 1, GPULAP_JSON_BYTES_PER_BYTE);
    gpulap_json_escape(escaped, text);
    append_text(&program_host, object, "%s\"%s\"", before, escaped);
    release(escaped);
}

/* `object` begins as "{". */
static void append_tag(char **object, const char *key, const char *value) {
    append_json_text(object, (*object)[1] ? "," : "", key);
    append_json_text(object, ":", value);
}

/* The cells of SOURCE_COLUMNS, each after a comma, for release(). It closes and releases the object of tags. */
static char *source_cells(const struct capture_info *capture, char *tags) {
    char *cells = format_text("%s", "");
    append_text(&program_host, &tags, "}");
    const char *const texts[] = {capture->path, capture->process_name, capture->device_name, capture->driver_name,
                                 tags};
    for (size_t i = 0; i < GPULAP_COUNT_OF(texts); i++)
        append_cell(&cells, texts[i]);
    release(tags);
    return cells;
}

static void print_known(FILE *stream, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        (void)(numbers[i] == GPULAP_UNKNOWN ? fputc(',', stream) : fprintf(stream, ",%" PRId64, numbers[i]));
}

/* ---- A row for each frame ---- */

struct frame_export {
    const struct capture_list *list;
    const struct frame_grouping *grouping;
    struct tag_counts passed_over;
    bool has_rows;
    int error; /* an errno */
};

/* One capture. Among many, its rows wait in a temporary file until it is known to be whole and its turn has come. So do
 * the rows of submits, which only loaded the program if a whole frame follows. */
struct frame_rows {
    struct frame_export *all;
    struct capture_info capture;
    struct frame_choice choice;
    gpulap_pacing *pacing;
    FILE *stream; /* null until the first row */
    int error;
    bool has_whole_frames;
    char *cells;
    uint64_t cells_hash; /* of the tags in them */
};

static FILE *open_temporary_file(void) {
#ifdef _WIN32 /* where tmpfile may use the drive's root, in which a user cannot write */
    wchar_t *path = _wtempnam(NULL, L"gpulap");
    static atomic_uint count;
    wchar_t unique[GPULAP_MAX_PATH_BYTES];
    _snwprintf(unique, GPULAP_MAX_PATH_BYTES, L"%ls-%u-%u", path ? path : L"gpulap", gpulap_process_id(), count++);
    free(path);
    return _wfopen(unique, L"w+bTD");
#else
    return tmpfile();
#endif
}

static void begin_frame_rows(struct frame_export *all) {
    if (!all->has_rows)
        puts("frame,duration_ns,usual_ns,cpu_ns,gpu_ns,present_ns,bound,hitch,stutter," SOURCE_COLUMNS);
    all->has_rows = true;
}

static const char *cells_of_frame(struct frame_rows *rows, gpulap_frame_id id) {
    const struct tag_history *history = &rows->choice.history;
    uint64_t hash = 1;
    for (size_t i = 0; i < history->keys.count; i++) {
        const struct tag_value *value = value_in_frame(&history->keys.items[i], id);
        hash += value ? value->hash : 0;
    }
    if (rows->cells && hash == rows->cells_hash)
        return rows->cells;
    char *tags = format_text("{");
    for (size_t i = 0; i < history->keys.count; i++) {
        const struct tag_value *value = value_in_frame(&history->keys.items[i], id);
        if (value && !value->is_built_in)
            append_tag(&tags, history->keys.items[i].name, value->text);
    }
    release(rows->cells);
    rows->cells_hash = hash;
    return rows->cells = source_cells(&rows->capture, tags);
}

static void drop_waiting_rows(struct frame_rows *rows) {
    if (rows->stream && rows->stream != stdout)
        (void)fclose(rows->stream);
    rows->stream = NULL;
    rows->error = 0;
}

static void print_frame_row(void *user, const gpulap_frame_time *frame) {
    struct frame_rows *rows = user;
    if (!is_chosen(&rows->choice, frame->id)) {
        count_frame_tags(&rows->choice.passed_over, &rows->choice.history, frame->id);
        return;
    }
    if (!frame->is_submit && !rows->has_whole_frames) {
        drop_waiting_rows(rows);
        rows->has_whole_frames = true;
    }
    if (!rows->stream && rows->has_whole_frames && rows->all->list->paths.count == 1) {
        begin_frame_rows(rows->all);
        rows->stream = stdout;
    }
    if (!rows->stream && !rows->error && !(rows->stream = open_temporary_file()))
        rows->error = errno;
    if (!rows->stream)
        return;
    const int64_t times_ns[] = {frame->duration_ns, frame->usual_ns, frame->cpu_ns, frame->gpu_ns, frame->present_ns};
    (void)fprintf(rows->stream, "%" PRIu64, frame->id);
    print_known(rows->stream, times_ns, GPULAP_COUNT_OF(times_ns));
    (void)fprintf(rows->stream, ",%s,%d,%d%s\n", frame->bound ? bound_name(frame->bound) : "", frame->is_hitch,
                  frame->is_stutter, cells_of_frame(rows, frame->id));
}

static void on_start(void *user, const gpulap_timeline_info *info) {
    struct frame_rows *rows = user;
    start_capture(&rows->capture, &rows->choice.history, info);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    const struct frame_rows *rows = user;
    gpulap_pacing_sink(rows->pacing).frame(rows->pacing, frame);
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    struct frame_rows *rows = user;
    add_tag_events(&rows->choice.history, events, count);
    gpulap_pacing_sink(rows->pacing).events(rows->pacing, events, count);
}

static gpulap_sink begin_capture(void *user, size_t index) {
    struct frame_rows *rows = allocate_zeroed(1, sizeof *rows);
    rows->all = user;
    rows->capture.path = rows->all->list->paths.items[index];
    rows->choice = (struct frame_choice){.range = rows->all->grouping->sides[0].range,
                                         .where = rows->all->grouping->where,
                                         .history.host = &program_host};
    rows->pacing = create_capture_pacing(&program_host, rows->choice.range, print_frame_row, rows);
    return (gpulap_sink){.user = rows, .start = on_start, .frame = on_frame, .events = on_events};
}

static void finish_capture(void *result, bool is_cut_short) {
    (void)is_cut_short;
    struct frame_rows *rows = result;
    gpulap_finish_pacing(rows->pacing);
    if (rows->stream && rows->stream != stdout && (fflush(rows->stream) != 0 || ferror(rows->stream)))
        rows->error = errno ? errno : EIO;
}

static void take_capture(void *user, void *result) {
    struct frame_export *all = user;
    struct frame_rows *rows = result;
    add_tag_counts(&program_host, &all->passed_over, &rows->choice.passed_over);
    all->error = all->error ? all->error : rows->error;
    if (!rows->stream || rows->stream == stdout || all->error)
        return;
    begin_frame_rows(all);
    rewind(rows->stream);
    char block[65536];
    for (size_t size; (size = fread(block, 1, sizeof block, rows->stream));)
        (void)fwrite(block, 1, size, stdout);
    all->error = ferror(rows->stream) ? EIO : 0;
}

static void free_capture(void *result) {
    struct frame_rows *rows = result;
    drop_waiting_rows(rows);
    gpulap_destroy_pacing(rows->pacing);
    free_frame_choice(&rows->choice);
    release(rows->cells);
    release(rows);
}

bool export_frames(const struct capture_list *list, const struct frame_grouping *grouping) {
    struct frame_export all = {.list = list, .grouping = grouping};
    const struct capture_reader reader = {&all, begin_capture, finish_capture, take_capture, free_capture};
    skipped_captures skipped = {0};
    const bool is_read = read_captures(list, &reader, &skipped);
    const char *source = list->paths.count == 1 ? list->paths.items[0] : "the captures";
    if (all.error)
        say_error("cannot keep rows in a temporary file: %s", strerror(all.error));
    else if (is_read && !all.has_rows && all.passed_over.rows.count)
        say_no_match(source, &grouping->where, &all.passed_over);
    else if (is_read && !all.has_rows)
        say_error("no frame of %s has a time in that range; the first frame has none", source);
    free_skipped_captures(&skipped);
    free_tag_counts(&program_host, &all.passed_over);
    return is_read && all.has_rows && !all.error;
}

/* ---- A row for each capture and path ---- */

static void print_path_row(const gpulap_summary *summary, uint32_t index, const char *cells) {
    const gpulap_path *path = &summary->paths[index];
    char *text = path_text(&program_host, summary, index), *names = format_text("%s", "");
    append_cell(&names, text);
    append_cell(&names, path->queue_name);
    printf("%s,%d,%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, names + 1, path->depth, path->side_work_runs != 0,
           summary->frame_count, path->frames_run, count_calls(path), path->calls[GPULAP_STATUS_TIMED]);
    const int64_t times_ns[] = {path->time.mean_ns, path->mean_low_ns, path->mean_high_ns,
                                path->self_ns,      path->time.min_ns, path->time.p50_ns,
                                path->time.p95_ns,  path->time.p99_ns, path->time.max_ns};
    print_known(stdout, times_ns, GPULAP_COUNT_OF(times_ns));
    printf("%s\n", cells);
    release(names);
    release(text);
}

/* A row has the tags that all of its frames share. */
static void print_path_rows(const struct capture_groups *capture, bool is_first) {
    if (is_first)
        puts("path,queue,depth,side_work,frames,frames_run,calls,samples,mean_ns,mean_low_ns,mean_high_ns,self_ns,"
             "min_ns,p50_ns,p95_ns,p99_ns,max_ns," SOURCE_COLUMNS);
    for (size_t i = 0; i < capture->groups.count; i++) {
        const struct group_side *side = capture->groups.items[i]->sides;
        if (!side->summary)
            continue;
        char *tags = format_text("{");
        for (size_t row = 0; row < side->totals.tags.rows.count; row++) {
            const struct tag_count *tag = &side->totals.tags.rows.items[row];
            if (tag->value && !tag->is_built_in && tag->frames == side->totals.frames)
                append_tag(&tags, tag->key, tag->value);
        }
        char *cells = source_cells(&capture->capture, tags);
        for (uint32_t place = 0; place < side->summary->order_count; place++)
            print_path_row(side->summary, side->summary->order[place], cells);
        if (side->summary->untracked_scopes)
            say_warning("%s has too many different paths, and some have no row", capture->capture.path);
        release(cells);
    }
}

bool export_paths(const struct capture_list *list, const struct frame_grouping *grouping) {
    struct frame_grouping with_percentiles = *grouping;
    with_percentiles.wants_percentiles = true;
    struct group_input input = {list, &with_percentiles, list->paths.count, SIZE_MAX, .take = print_path_rows};
    const bool has_rows = read_groups(&input);
    free_group_input(&input);
    return has_rows;
}
