/* Checks and copies the key and the value of a tag. */
#include "model/tag.h"

#include "base/hash.h"

#include <string.h>

#define TAG_WHITE_SPACE " \t\r\n"

/* Copies as much as fits, without white space at either end and without splitting a UTF-8 sequence. False if it cut. */
static bool copy_trimmed(char *copy, size_t room_bytes, const char *text, const char *end) {
    while (text != end && strchr(TAG_WHITE_SPACE, *text))
        text++;
    while (end != text && strchr(TAG_WHITE_SPACE, end[-1]))
        end--;
    const bool fits = (size_t)(end - text) < room_bytes;
    if (!fits)
        for (end = text + room_bytes - 1; end != text && (*end & 0xc0) == 0x80;)
            end--;
    memcpy(copy, text, (size_t)(end - text));
    copy[end - text] = '\0';
    return fits;
}

static const char *fill_tag(struct tag *tag, const char *key, const char *key_end, const char *value) {
    tag->is_cut = !copy_trimmed(tag->value, sizeof tag->value, value, value + strlen(value));
    _Static_assert(GPULAP_MAX_TAG_KEY_BYTES == 128, "the message names the limit");
    if (!copy_trimmed(tag->key, sizeof tag->key, key, key_end) || !*tag->key)
        return "a key of 1 to 128 bytes";
    for (const char *at = tag->key; *at; at++)
        if (*at == '=' || (unsigned char)*at < ' ')
            return "a key without '=' and control characters";
    return NULL;
}

const char *gpulap_tag_make(struct tag *tag, const char *key, const char *value) {
    return fill_tag(tag, key, key + strlen(key), value);
}

const char *gpulap_tag_parse(struct tag *tag, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return "KEY=VALUE, such as level=docks";
    const char *expected = fill_tag(tag, text, equals, equals + 1);
    _Static_assert(GPULAP_MAX_NAME_BYTES == 1024, "the message names the limit");
    return !expected && tag->is_cut ? "a value of at most 1024 bytes" : expected;
}

gpulap_event gpulap_tag_event(const struct tag *tag, uint64_t first_frame, int64_t time_ns, gpulap_site *site) {
    *site = (gpulap_site){.name = tag->key, .category = tag->value, .file = ""};
    return (gpulap_event){
        .time_ns = time_ns, .name = tag->key, .site = site, .as.value = (int64_t)first_frame, .kind = GPULAP_EVENT_TAG};
}

uint64_t gpulap_tag_hash(const char *key) {
    return gpulap_hash_bytes(0, key, strlen(key));
}
