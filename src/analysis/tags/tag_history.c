/* Keeps the latest values of each tag, with the frames at which they begin. */
#include "analysis/tags/tag_history.h"

#include "base/hash.h"

#include <string.h>

#define MAX_KEYS (4 * GPULAP_MAX_TAGS) /* the layer's settings add to those of a profiler */
#define KEPT_VALUES 1024               /* of a key: more than there are frames between a mark and its judging */

static struct tag_key *find_key(const struct tag_history *history, const char *name) {
    for (size_t i = 0; i < history->keys.count; i++)
        if (strcmp(history->keys.items[i].name, name) == 0)
            return &history->keys.items[i];
    return NULL;
}

static void forget_oldest_values(struct host *host, struct tag_key *key, size_t count) {
    for (size_t i = 0; i < count; i++)
        gpulap_free(host, key->values.items[i].text);
    key->values.count -= count;
    memmove(key->values.items, key->values.items + count, key->values.count * sizeof *key->values.items);
}

/* It is trimmed as a condition is, so that one can always name it: a device's name may end with a space. */
static void add_value(struct tag_history *history, const char *given_name, const char *given_text,
                      gpulap_frame_id first_frame, bool is_built_in) {
    struct host *host = history->host;
    struct tag tag;
    if (gpulap_tag_make(&tag, given_name, given_text))
        return;
    const char *name = tag.key, *text = tag.value;
    struct tag_key *key = find_key(history, name);
    if (!key && history->keys.count == MAX_KEYS)
        return;
    if (!key) {
        key = APPEND_TO(host, &history->keys);
        *key = (struct tag_key){.name = allocate_text(host, "%s", name)};
    }
    while (key->values.count && key->values.items[key->values.count - 1].first_frame >= first_frame)
        gpulap_free(host, key->values.items[--key->values.count].text);
    if (key->values.count == (size_t)2 * KEPT_VALUES)
        forget_oldest_values(host, key, KEPT_VALUES);
    *APPEND_TO(host, &key->values) =
        (struct tag_value){first_frame, allocate_text(host, "%s", text),
                           gpulap_hash_bytes(gpulap_tag_hash(name), text, strlen(text)), is_built_in};
}

void add_built_in_tags(struct tag_history *history, const char *path, const char *device, const char *driver) {
    add_value(history, DEVICE_KEY, device, 0, true);
    add_value(history, DRIVER_KEY, driver, 0, true);
    add_value(history, CAPTURE_KEY, path, 0, true);
}

void add_tag_events(struct tag_history *history, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++)
        if (event->kind == GPULAP_EVENT_TAG)
            add_value(history, event->name, event->site->category, (gpulap_frame_id)event->as.value, false);
}

void free_tag_history(struct tag_history *history) {
    for (size_t i = 0; i < history->keys.count; i++) {
        struct tag_key *key = &history->keys.items[i];
        forget_oldest_values(history->host, key, key->values.count);
        gpulap_array_free(history->host, &key->values);
        gpulap_free(history->host, key->name);
    }
    gpulap_array_free(history->host, &history->keys);
}

/* Side work from before the first frame has the id 0, and gets the tags of that frame. */
const struct tag_value *value_in_frame(const struct tag_key *key, gpulap_frame_id id) {
    for (size_t i = key->values.count; i-- > 0;)
        if (key->values.items[i].first_frame <= GPULAP_MAX(id, 1))
            return *key->values.items[i].text ? &key->values.items[i] : NULL;
    return NULL;
}

const char *tag_of_frame(const struct tag_history *history, const char *key, gpulap_frame_id id) {
    const struct tag_key *found = find_key(history, key);
    const struct tag_value *value = found ? value_in_frame(found, id) : NULL;
    return value ? value->text : "";
}

/* ---- Conditions ---- */

static bool allows_value(const tag_conditions *conditions, const char *key, const char *value) {
    for (size_t i = 0; i < conditions->count; i++)
        if (strcmp(conditions->items[i].value, value) == 0 && strcmp(conditions->items[i].key, key) == 0)
            return true;
    return false;
}

bool meets_conditions(const struct tag_history *history, const tag_conditions *conditions, gpulap_frame_id id) {
    for (size_t i = 0; i < conditions->count; i++)
        if (!allows_value(conditions, conditions->items[i].key, tag_of_frame(history, conditions->items[i].key, id)))
            return false;
    return true;
}

static bool names_key(const tag_conditions *conditions, const char *key) {
    for (size_t i = 0; i < conditions->count; i++)
        if (strcmp(conditions->items[i].key, key) == 0)
            return true;
    return false;
}

void narrow_conditions(struct host *host, tag_conditions *conditions, const tag_conditions *more) {
    tag_conditions both = {0};
    for (size_t i = 0; i < conditions->count; i++) {
        const struct tag *tag = &conditions->items[i];
        if (!names_key(more, tag->key) || allows_value(more, tag->key, tag->value))
            *APPEND_TO(host, &both) = *tag;
    }
    for (size_t i = 0; i < more->count; i++)
        if (!names_key(conditions, more->items[i].key))
            *APPEND_TO(host, &both) = more->items[i];
    gpulap_array_free(host, conditions);
    *conditions = both;
}

bool contradicts_conditions(const tag_conditions *conditions, const tag_conditions *other) {
    for (size_t i = 0; i < conditions->count; i++) {
        const char *key = conditions->items[i].key;
        bool has_common_value = !names_key(other, key);
        for (size_t k = 0; k < other->count; k++)
            has_common_value |=
                strcmp(other->items[k].key, key) == 0 && allows_value(conditions, key, other->items[k].value);
        if (!has_common_value)
            return true;
    }
    return false;
}

char *conditions_text(struct host *host, const tag_conditions *conditions) {
    char *text = allocate_text(host, "%s", "");
    for (size_t i = 0; i < conditions->count; i++) {
        const struct tag *tag = &conditions->items[i];
        append_text(host, &text, "%s%s=%s",
                    !i                              ? ""
                    : strcmp(tag[-1].key, tag->key) ? ", "
                                                    : " or ",
                    tag->key, tag->value);
    }
    return text;
}
