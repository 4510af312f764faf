/* Reads the keys of a DRM client. */
#include "monitor/fdinfo.h"

#include "base/compiler.h"
#include "base/escape.h"

#include <stdio.h>
#include <string.h>

#define FDINFO_MAX_REGIONS 32

struct fdinfo_span {
    const char *at, *end;
};

/* In the order of preference. drm-memory-* is amdgpu's older name for drm-resident-*. */
static const char *const fdinfo_memory_keys[] = {"total-", "resident-", "memory-"};

struct fdinfo_regions {
    struct fdinfo_region {
        char name[GPULAP_FDINFO_NAME_BYTES];
        int64_t bytes;
        size_t key; /* that `bytes` came from */
    } items[FDINFO_MAX_REGIONS];
    size_t count;
};

static struct fdinfo_span trim_span(const char *at, const char *end) {
    while (at < end && strchr(" \t\r", *at))
        at++;
    while (at < end && strchr(" \t\r", end[-1]))
        end--;
    return (struct fdinfo_span){at, end};
}

static bool take_prefix(struct fdinfo_span *span, const char *prefix) {
    const size_t length = strlen(prefix);
    if ((size_t)(span->end - span->at) < length || memcmp(span->at, prefix, length) != 0)
        return false;
    span->at += length;
    return true;
}

static bool is_span(struct fdinfo_span span, const char *text) {
    return take_prefix(&span, text) && span.at == span.end;
}

static void copy_span(char name[GPULAP_FDINFO_NAME_BYTES], struct fdinfo_span span) {
    const size_t length = GPULAP_MIN((size_t)(span.end - span.at), GPULAP_FDINFO_NAME_BYTES - 1);
    memcpy(name, span.at, length);
    name[length] = '\0';
    gpulap_text_make_printable(name);
}

/* Finds the next drm-* line, and gives its key without that prefix. */
static bool next_drm_line(const char **text, struct fdinfo_span *key, struct fdinfo_span *value) {
    while (**text) {
        const char *line = *text, *end = line + strcspn(line, "\n");
        const char *colon = memchr(line, ':', (size_t)(end - line));
        *text = *end ? end + 1 : end;
        if (!colon)
            continue;
        *key = trim_span(line, colon);
        *value = trim_span(colon + 1, end);
        if (take_prefix(key, "drm-"))
            return true;
    }
    return false;
}

/* Takes the digits, and leaves the unit. */
static int64_t take_number(struct fdinfo_span *value) {
    const char *start = value->at;
    int64_t number = 0;
    for (; value->at < value->end && *value->at >= '0' && *value->at <= '9'; value->at++) {
        if (number >= INT64_MAX / 10)
            return GPULAP_UNKNOWN;
        number = number * 10 + (*value->at - '0');
    }
    if (value->at == start)
        return GPULAP_UNKNOWN;
    *value = trim_span(value->at, value->end);
    return number;
}

static int64_t parse_fdinfo_count(struct fdinfo_span value, const char *unit) {
    const int64_t number = take_number(&value);
    return is_span(value, "") || is_span(value, unit) ? number : GPULAP_UNKNOWN;
}

static int64_t parse_fdinfo_bytes(struct fdinfo_span value) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"", 0}, {"KiB", 10}, {"kB", 10}, {"MiB", 20}, {"GiB", 30}};
    const int64_t number = take_number(&value);
    for (size_t i = 0; number >= 0 && i < GPULAP_COUNT_OF(units); i++)
        if (is_span(value, units[i].name) && number <= INT64_MAX >> units[i].shift)
            return number << units[i].shift;
    return GPULAP_UNKNOWN;
}

static struct fdinfo_engine *ensure_fdinfo_engine(struct fdinfo *info, struct fdinfo_span name) {
    struct fdinfo_engine engine = {"", GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN};
    copy_span(engine.name, name);
    for (size_t i = 0; i < info->engine_count; i++)
        if (strcmp(info->engines[i].name, engine.name) == 0)
            return &info->engines[i];
    if (info->engine_count == GPULAP_FDINFO_MAX_ENGINES)
        return NULL;
    info->engines[info->engine_count] = engine;
    return &info->engines[info->engine_count++];
}

/* A key that begins like another comes before it, here and in the caller. */
static bool parse_engine_line(struct fdinfo *info, struct fdinfo_span key, struct fdinfo_span value) {
    static const struct {
        const char *prefix, *unit;
        size_t offset;
    } fields[] = {
        {"engine-capacity-", "", offsetof(struct fdinfo_engine, capacity)},
        {"engine-", "ns", offsetof(struct fdinfo_engine, busy_ns)},
        {"cycles-", "", offsetof(struct fdinfo_engine, busy_cycles)},
        {"total-cycles-", "", offsetof(struct fdinfo_engine, total_cycles)},
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(fields); i++) {
        if (!take_prefix(&key, fields[i].prefix))
            continue;
        struct fdinfo_engine *engine = ensure_fdinfo_engine(info, key);
        if (engine)
            *(int64_t *)((char *)engine + fields[i].offset) = parse_fdinfo_count(value, fields[i].unit);
        return true;
    }
    return false;
}

static void parse_memory_line(struct fdinfo_regions *regions, struct fdinfo_span key, struct fdinfo_span value) {
    struct fdinfo_region region = {.bytes = parse_fdinfo_bytes(value)};
    while (region.key < GPULAP_COUNT_OF(fdinfo_memory_keys) && !take_prefix(&key, fdinfo_memory_keys[region.key]))
        region.key++;
    if (region.key == GPULAP_COUNT_OF(fdinfo_memory_keys) || region.bytes < 0)
        return;
    copy_span(region.name, key);
    size_t i = 0;
    while (i < regions->count && strcmp(regions->items[i].name, region.name) != 0)
        i++;
    if (i == regions->count && i < FDINFO_MAX_REGIONS)
        regions->items[regions->count++] = region;
    else if (i < regions->count && region.key < regions->items[i].key)
        regions->items[i] = region;
}

/* The sum that a region belongs to. amdgpu's gds, gws, oa and doorbell are not memory of either kind. */
static int64_t *sum_of_region(struct fdinfo *info, const char *name) {
    static const char *const dedicated[] = {"vram", "local", "stolen-local"};
    static const char *const system[] = {"gtt", "cpu", "system", "stolen", "memory"};
    for (size_t i = 0; i < GPULAP_COUNT_OF(dedicated); i++)
        if (strncmp(name, dedicated[i], strlen(dedicated[i])) == 0)
            return &info->dedicated_bytes;
    for (size_t i = 0; i < GPULAP_COUNT_OF(system); i++)
        if (strncmp(name, system[i], strlen(system[i])) == 0)
            return &info->system_bytes;
    return NULL;
}

static bool is_known_drm_driver(const char *name) {
    static const char *const known[] = {"amdgpu", "i915", "xe", "msm", "panfrost", "panthor", "v3d"};
    for (size_t i = 0; i < GPULAP_COUNT_OF(known); i++)
        if (strcmp(name, known[i]) == 0)
            return true;
    return false;
}

bool gpulap_fdinfo_parse(const char *text, struct fdinfo *info) {
    *info = (struct fdinfo){.dedicated_bytes = GPULAP_UNKNOWN, .system_bytes = GPULAP_UNKNOWN};
    struct fdinfo_regions regions = {0};
    for (struct fdinfo_span key, value; next_drm_line(&text, &key, &value);) {
        char *identity = is_span(key, "driver")      ? info->driver
                         : is_span(key, "pdev")      ? info->device
                         : is_span(key, "client-id") ? info->client
                                                     : NULL;
        if (identity && !*identity) /* some kernels print these in the core, and again in the driver */
            copy_span(identity, value);
        else if (!identity && !parse_engine_line(info, key, value))
            parse_memory_line(&regions, key, value);
    }
    info->is_known_driver = is_known_drm_driver(info->driver);
    for (size_t i = 0; info->is_known_driver && i < regions.count; i++) {
        int64_t *sum = sum_of_region(info, regions.items[i].name);
        if (sum)
            *sum = gpulap_add_known(*sum, regions.items[i].bytes);
    }
    return *info->driver != '\0';
}

void gpulap_fdinfo_list_keys(const char *text, char *keys, size_t size) {
    size_t length = 0;
    *keys = '\0';
    for (struct fdinfo_span key, value; length < size && next_drm_line(&text, &key, &value);)
        length += (size_t)snprintf(keys + length, size - length, "%sdrm-%.*s", length ? ", " : "",
                                   (int)(key.end - key.at), key.at);
}
