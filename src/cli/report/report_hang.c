/* A hang as text and as JSON. */
#include "cli/report/report_hang.h"

#include "cli/common/terminal.h"

#include <string.h>

#define PAGE_HANG_LINES 1000

static void print_hang_text(void *user, const char *line) {
    bool *is_first = user;
    print(*is_first || strncmp(line, "    SUSPECT", strlen("    SUSPECT")) == 0 ? STYLE_BAD : STYLE_PLAIN, "%s\n",
          line);
    *is_first = false;
}

void print_hang(const struct analysis *analysis) {
    if (!analysis->hang.lines.first)
        return;
    putchar('\n');
    gpulap_print_hang(analysis->hang.lines.first, false, print_hang_text, &(bool){true});
}

struct suspect_writer {
    struct json *json;
    size_t room;
};

static void write_suspect(void *user, const char *path) {
    struct suspect_writer *writer = user;
    if (writer->room)
        json_name(writer->json, NULL, path);
    writer->room -= writer->room != 0;
}

static const char *line_kind_name(int64_t kind) {
    static const char *const names[] = {"stuck", "waiting", "device lost", "recovered",
                                        "note",  "queue",   "submit",      "omitted"};
    if (gpulap_hang_state_name(kind))
        return "scope";
    return (uint64_t)kind < GPULAP_COUNT_OF(names) ? names[kind] : "note";
}

static void write_hang_line(struct json *json, const gpulap_event *line) {
    json_object(json, NULL);
    json_text(json, "kind", line_kind_name(line->as.value));
    json_name(json, "text", line->name);
    if (gpulap_hang_state_name(line->as.value)) {
        json_text(json, "state", gpulap_hang_state_name(line->as.value));
        json_count(json, "depth", line->depth);
        json_name(json, "file", line->site->file);
        json_count(json, "line", line->site->line);
    }
    json_end(json);
}

void write_hang(struct json *json, const struct analysis *analysis, bool for_page) {
    const struct listed_event *first = analysis->hang.lines.first;
    if (!first) {
        json_text(json, "hang", NULL);
        return;
    }
    size_t room = for_page ? PAGE_HANG_LINES : SIZE_MAX;
    json_object(json, "hang");
    json_text(json, "kind", line_kind_name(first->event.as.value));
    json_text(json, "summary", first->event.name);
    json_number(json, "time_ns", (double)first->event.time_ns - (double)analysis->capture.start_ns);
    json_array(json, "suspects");
    visit_hang_suspects(&analysis->hang, write_suspect, &(struct suspect_writer){json, room});
    json_end(json);
    json_array(json, "lines");
    for (const struct listed_event *line = first->next; line && room; line = line->next, room--)
        write_hang_line(json, &line->event);
    json_end(json);
    json_end(json);
}
