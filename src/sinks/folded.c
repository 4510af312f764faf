/* The .folded format, for flame graphs: a line for each path of GPU scopes, with its self time in nanoseconds. */
#include "base/text.h"
#include "model/names.h"
#include "sinks/decimal.h"
#include "sinks/format.h"

/* Past this many, a new path counts as "(others)" under its parent. */
#define FOLDED_MAX_PATHS 131072

struct path_key {
    uint32_t parent; /* GPULAP_NO_NAME for a queue */
    uint32_t name;
    uint32_t queue;
};

struct folded_path {
    struct path_key key;
    bool takes_all;                              /* it is an "(others)", and has no children */
    uint64_t ran_count, timed_count, self_count; /* how often it ran, had a duration, and had a self time */
    double timed_ns, self_ns;                    /* the sums of those */
    double children_ns;                          /* an estimate, made for the output */
};

struct folded_writer {
    struct output *output;
    struct names texts, keys;
    GPULAP_ARRAY(struct folded_path) paths; /* a parent comes before its children */
};

static uint32_t find_folded_path(struct folded_writer *writer, uint32_t parent, const char *name, uint32_t queue) {
    struct host *host = writer->output->host;
    const bool is_full = writer->paths.count >= FOLDED_MAX_PATHS;
    struct path_key key = {parent, GPULAP_NO_NAME, queue};
    if (is_full) {
        key.name = gpulap_names_find(&writer->texts, name, strlen(name));
        const uint32_t path = gpulap_names_find(&writer->keys, &key, sizeof key);
        if (path != GPULAP_NO_NAME)
            return path;
        name = "(others)";
    }
    key.name = gpulap_names_intern(host, &writer->texts, name, strlen(name));
    if (key.name == GPULAP_NO_NAME || !gpulap_array_reserve(host, &writer->paths, writer->paths.count + 1))
        return GPULAP_NO_NAME;
    const uint32_t path = gpulap_names_intern(host, &writer->keys, &key, sizeof key);
    if (path == writer->paths.count)
        writer->paths.items[writer->paths.count++] = (struct folded_path){.key = key, .takes_all = is_full};
    return path;
}

static void count_folded_scope(struct folded_path *path, const gpulap_scope *scope) {
    const int64_t self_ns = path->takes_all ? scope->duration_ns : scope->self_ns;
    path->ran_count += scope->status != GPULAP_STATUS_NOT_EXECUTED;
    if (scope->status == GPULAP_STATUS_TIMED) {
        path->timed_count++;
        path->timed_ns += (double)scope->duration_ns;
    }
    if (self_ns != GPULAP_UNKNOWN) {
        path->self_count++;
        path->self_ns += (double)self_ns;
    }
}

static void add_folded_frame(void *state, const gpulap_frame *frame) {
    struct folded_writer *writer = state;
    uint32_t parents[GPULAP_MAX_DEPTH + 1];
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        if (!scope->depth)
            parents[0] = find_folded_path(writer, GPULAP_NO_NAME, frame->queues[scope->queue].name, scope->queue);
        uint32_t path = parents[scope->depth];
        const bool is_own_path = path != GPULAP_NO_NAME && !(scope->depth && writer->paths.items[path].takes_all);
        if (is_own_path)
            path = find_folded_path(writer, path, scope->name, scope->queue);
        if (path == GPULAP_NO_NAME) {
            gpulap_output_out_of_memory(writer->output);
            return;
        }
        if (is_own_path)
            count_folded_scope(&writer->paths.items[path], scope);
        parents[scope->depth + 1] = path;
    }
}

/* A path's time in all of its runs, from those that were timed. */
static double estimate_total_ns(const struct folded_path *path) {
    return path->timed_count ? path->timed_ns * ((double)path->ran_count / (double)path->timed_count)
                             : path->children_ns;
}

/* Under a budget a parent is seldom timed together with all of its children, so their estimates are subtracted. */
static double estimate_self_ns(const struct folded_path *path) {
    if (path->self_count && path->self_count == path->timed_count)
        return path->self_ns * ((double)path->ran_count / (double)path->self_count);
    return estimate_total_ns(path) - path->children_ns;
}

static void put_folded_stack(struct folded_writer *writer, uint32_t path) {
    uint32_t stack[GPULAP_MAX_DEPTH + 1], depth = 0;
    for (; path != GPULAP_NO_NAME; path = writer->paths.items[path].key.parent)
        stack[depth++] = path;
    while (depth--) {
        const struct name *name = &writer->texts.list.items[writer->paths.items[stack[depth]].key.name];
        char *text = memcpy(gpulap_output_room(writer->output), name->text, name->length + 1);
        gpulap_text_make_printable(text);
        for (char *separator = text; (separator = strchr(separator, ';'));)
            *separator = ',';
        text[name->length] = depth ? ';' : ' ';
        writer->output->at += name->length + 1;
    }
}

/* The whole file is its ending. */
static void put_folded_paths(void *state) {
    struct folded_writer *writer = state;
    struct folded_path *paths = writer->paths.items;
    for (size_t i = 0; i < writer->paths.count; i++)
        paths[i].children_ns = 0;
    for (size_t i = writer->paths.count; i--;) {
        const struct path_key *key = &paths[i].key;
        if (key->parent != GPULAP_NO_NAME && paths[key->parent].key.queue == key->queue)
            paths[key->parent].children_ns += estimate_total_ns(&paths[i]);
    }
    for (uint32_t i = 0; i < writer->paths.count; i++) {
        const double self_ns = estimate_self_ns(&paths[i]) + 0.5;
        if (self_ns >= 1) {
            put_folded_stack(writer, i);
            uint8_t *at =
                gpulap_put_unsigned(gpulap_output_room(writer->output), (uint64_t)GPULAP_MIN(self_ns, 0x1p63));
            writer->output->at = GPULAP_PUT_LITERAL(at, "\n");
        }
    }
}

static void release_folded(void *state) {
    struct folded_writer *writer = state;
    gpulap_names_free(writer->output->host, &writer->texts);
    gpulap_names_free(writer->output->host, &writer->keys);
    gpulap_array_free(writer->output->host, &writer->paths);
}

const struct format gpulap_folded_format = {
    .state_bytes = sizeof(struct folded_writer),
    .frame = add_folded_frame,
    .put_ending = put_folded_paths,
    .release = release_folded,
};
