/* Reads the parameters of a request, and picks its answer. */
#include "cli/view/routes.h"

#include "cli/common/options.h"
#include "cli/page/page.h"
#include "cli/report/series_json.h"
#include "cli/view/answers/answers.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct question {
    const struct site *site;
    struct http_request *request;
    struct excerpt excerpts[2]; /* the second is for a comparison's old side */
    struct json json;           /* its stream takes the reply's body */
    struct reply reply;
};

/* Only the first refusal counts. Returns false. */
GPULAP_PRINTF(3) static bool refuse(struct question *question, enum http_status status, const char *format, ...) {
    if (question->reply.status != HTTP_OK)
        return false;
    question->reply.status = status;
    question->reply.type = "text/plain; charset=utf-8";
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(question->json.stream, format, arguments);
    va_end(arguments);
    return false;
}

static void refuse_unless_read(struct question *question, bool is_read) {
    if (!is_read)
        refuse(question, HTTP_CONFLICT, "the capture was overwritten while it was read");
}

/* ---- Parameters ---- */

/* Leaves the value as it is if there is no such parameter. */
static bool read_parameter(struct question *question, const char *name, option_reader *read, void *value) {
    const char *text = request_parameter(question->request, name), *expected = text ? read(text, value) : NULL;
    return !expected || refuse(question, HTTP_BAD_REQUEST, "%s takes %s, not '%.100s'", name, expected, text);
}

static bool open_excerpt(struct question *question, struct excerpt *excerpt, const char *capture_name,
                         const char *frames_name) {
    uint32_t capture = 0;
    excerpt->range = ALL_FRAMES;
    if (!read_parameter(question, capture_name, read_count, &capture) ||
        !read_parameter(question, frames_name, read_frame_range, &excerpt->range))
        return false;
    if (capture >= question->site->capture_count)
        return refuse(question, HTTP_NOT_FOUND, "there is no capture %" PRIu32, capture);
    excerpt->follower = question->site->captures[capture];
    excerpt->asker = (struct asker){is_client_waiting, question->request};
    begin_reading(excerpt->follower, &excerpt->progress);
    const struct frame_range ids = excerpt->progress.ids;
    if (ids.last && (excerpt->range.first > ids.last || excerpt->range.last < ids.first))
        return refuse(question, HTTP_NOT_FOUND, "the capture %s has only frames %" PRIu64 " to %" PRIu64,
                      excerpt->follower->name, ids.first, ids.last);
    return true;
}

static const struct excerpt *open_main_excerpt(struct question *question) {
    return open_excerpt(question, question->excerpts, "capture", "frames") ? question->excerpts : NULL;
}

/* ---- Answers ---- */

static void send_file(struct question *question, const char *type, const unsigned char *text) {
    question->reply.type = type;
    (void)fputs((const char *)text, question->json.stream);
}

static void send_page(struct question *question) {
    send_file(question, "text/html; charset=utf-8", page_markup);
}

static void send_style(struct question *question) {
    send_file(question, "text/css; charset=utf-8", page_style);
}

static void send_script(struct question *question) {
    send_file(question, "text/javascript; charset=utf-8", page_script);
}

static void write_progress(struct json *json, const char *name, const struct progress *progress) {
    static const char *const states[] = {[CAPTURE_READING] = "reading",
                                         [CAPTURE_LIVE] = "live",
                                         [CAPTURE_ENDED] = "ended",
                                         [CAPTURE_CUT_SHORT] = "cut short",
                                         [CAPTURE_DAMAGED] = "damaged"};
    json_object(json, NULL);
    json_text(json, "name", name);
    json_text(json, "state", states[progress->state]);
    json_count(json, "starts", progress->starts);
    json_count(json, "read_bytes", progress->read_bytes);
    json_number(json, "first_id", progress->ids.last ? (double)progress->ids.first : (double)NAN);
    json_number(json, "last_id", progress->ids.last ? (double)progress->ids.last : (double)NAN);
    json_end(json);
}

static void send_captures(struct question *question) {
    struct json *json = &question->json;
    struct progress *progress = &question->excerpts->progress;
    json_object(json, NULL);
    json_bool(json, "is_of_run", question->site->is_of_run);
    json_array(json, "captures");
    for (size_t i = 0; i < question->site->capture_count; i++) {
        struct follower *follower = question->site->captures[i];
        begin_reading(follower, progress);
        end_reading(follower);
        write_progress(json, follower->name, progress);
    }
    json_end(json);
    json_end(json);
}

static void send_overview(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    if (!excerpt)
        return;
    json_object(&question->json, NULL);
    write_samples(&question->json, "time_series", &excerpt->progress.frame_times);
    write_samples(&question->json, "series", &excerpt->progress.gpu_times);
    json_end(&question->json);
}

static void send_report(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    if (excerpt)
        refuse_unless_read(question, answer_report(&question->json, excerpt));
}

static void send_memory(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    if (excerpt)
        refuse_unless_read(question, answer_memory(&question->json, excerpt));
}

static void send_frame(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    if (excerpt && excerpt->range.first != excerpt->range.last)
        refuse(question, HTTP_BAD_REQUEST, "frames takes one frame here, as in 100:100");
    else if (excerpt)
        refuse_unless_read(question, answer_frame(&question->json, excerpt));
}

static void send_scope(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    const char *path = request_parameter(question->request, "path");
    if (!path)
        refuse(question, HTTP_BAD_REQUEST, "path is missing");
    else if (excerpt)
        refuse_unless_read(question,
                           answer_scope(&question->json, excerpt, path, request_parameter(question->request, "queue")));
}

static void send_diff(struct question *question) {
    const struct excerpt *new = open_main_excerpt(question);
    struct excerpt *old = &question->excerpts[1];
    if (!new || !open_excerpt(question, old, "old_capture", "old_frames"))
        return;
    bool is_empty = false;
    refuse_unless_read(question, answer_diff(&question->json, old, new, &is_empty));
    if (is_empty)
        refuse(question, HTTP_NOT_FOUND, "one of the two has no timed frame");
}

static void send_trace(struct question *question) {
    const struct excerpt *excerpt = open_main_excerpt(question);
    if (!excerpt)
        return;
    const char *folder = question->site->temporary_folder;
    struct reply *reply = &question->reply;
    reply->type = "application/octet-stream";
    reply->descriptor = answer_trace(excerpt, folder, &reply->size_bytes);
    if (reply->descriptor < 0)
        refuse(question, HTTP_FAILED, "cannot write a trace in %s", folder);
}

static void answer(struct question *question, const char *name) {
    static const struct {
        const char *name;
        void (*send)(struct question *question);
    } routes[] = {
        {"", send_page},         {"report.css", send_style},  {"report.js", send_script}, {"captures", send_captures},
        {"report", send_report}, {"overview", send_overview}, {"frame", send_frame},      {"scope", send_scope},
        {"memory", send_memory}, {"diff", send_diff},         {"trace", send_trace},
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(routes); i++) {
        if (strcmp(name, routes[i].name) == 0) {
            routes[i].send(question);
            return;
        }
    }
    refuse(question, HTTP_NOT_FOUND, "there is no such page");
}

struct reply handle_request(void *user, const char *name, struct http_request *request) {
    char *bytes = NULL;
    size_t size_bytes = 0;
    FILE *body = open_memstream(&bytes, &size_bytes);
    if (!body)
        return (struct reply){.status = HTTP_FAILED, .descriptor = -1};
    struct question *question = allocate_zeroed(1, sizeof *question);
    question->site = user;
    question->request = request;
    question->json = (struct json){.stream = body, .compact = true};
    question->reply = (struct reply){.status = HTTP_OK, .type = "application/json", .descriptor = -1};
    answer(question, name);
    for (size_t i = 0; i < GPULAP_COUNT_OF(question->excerpts); i++)
        if (question->excerpts[i].follower)
            end_reading(question->excerpts[i].follower);

    struct reply reply = question->reply;
    release(question);
    (void)fclose(body);
    if (reply.descriptor >= 0) {
        free(bytes);
    } else {
        reply.bytes = bytes;
        reply.size_bytes = size_bytes;
    }
    return reply;
}
