/* The model that the ledger is checked against. */
#include "reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void note_fault(struct reader *reader, const char *what, const char *name) {
    if (!*reader->fault)
        (void)snprintf(reader->fault, sizeof reader->fault, "%s: %s", what, name);
}

static bool is_binding(const gpulap_memory_event *event) {
    return event->action == GPULAP_MEMORY_BIND || event->action == GPULAP_MEMORY_UNBIND;
}

static bool same_allocation(const gpulap_memory_event *a, const gpulap_memory_event *b) {
    return a->allocation == b->allocation && a->origin == b->origin && a->ledger == b->ledger;
}

static bool same_object(const gpulap_memory_event *a, const gpulap_memory_event *b) {
    return a->object == b->object && a->object_type == b->object_type && a->ledger == b->ledger;
}

static struct reader_item *find_item(struct reader *reader, const gpulap_memory_event *event, bool binding) {
    for (struct reader_item *item = reader->live; item < reader->live + reader->live_count; item++)
        if (is_binding(&item->start) == binding && same_allocation(&item->start, event) &&
            (!binding || (same_object(&item->start, event) && item->start.offset_bytes == event->offset_bytes)))
            return item;
    return NULL;
}

static int64_t bytes_used_by(const struct reader *reader, const gpulap_memory_event *allocation, uint32_t type) {
    uint32_t users[READER_MAX_BOUND_BYTES] = {0};
    for (const struct reader_item *item = reader->live; item < reader->live + reader->live_count; item++)
        if (is_binding(&item->start) && same_allocation(&item->start, allocation))
            for (uint64_t at = item->start.offset_bytes; at < item->start.offset_bytes + item->start.size_bytes; at++)
                users[at] = users[at] == VK_OBJECT_TYPE_IMAGE ? users[at] : item->start.object_type;
    int64_t bytes = 0;
    for (size_t at = 0; at < READER_MAX_BOUND_BYTES; at++)
        bytes += users[at] == type;
    return bytes;
}

static bool is_numbered(const char *name, const char *prefix, int32_t number) {
    return strncmp(name, prefix, strlen(prefix)) == 0 && strtol(name + strlen(prefix), NULL, 10) == number;
}

static int64_t share_of_device_memory(const struct reader *reader, const struct reader_item *item, const char *part) {
    static const char *const states[] = {": in use", ": backing heaps", ": cached"};
    const gpulap_memory_event *start = &item->start;
    const int64_t size = (int64_t)start->size_bytes;
    if (!*part || is_numbered(part, ": heap ", start->heap) || is_numbered(part, ": type ", start->memory_type) ||
        !strcmp(part, states[item->state]) || (start->origin == GPULAP_ORIGIN_IMPORTED && !strcmp(part, ": imported")))
        return size;
    if (start->origin == GPULAP_ORIGIN_DRIVER)
        return strcmp(part, start->object_type == VK_OBJECT_TYPE_COMMAND_POOL ? ": commands" : ": driver") ? 0 : size;
    if (!strcmp(part, ": unbound"))
        return size - bytes_used_by(reader, start, VK_OBJECT_TYPE_BUFFER) -
               bytes_used_by(reader, start, VK_OBJECT_TYPE_IMAGE);
    if (!strcmp(part, ": buffers"))
        return bytes_used_by(reader, start, VK_OBJECT_TYPE_BUFFER);
    return strcmp(part, ": images") ? 0 : bytes_used_by(reader, start, VK_OBJECT_TYPE_IMAGE);
}

static int64_t share_of(const struct reader *reader, const struct reader_item *item, const char *name) {
    static const char *const scopes[] = {"command", "object", "cache", "device", "instance"};
    const gpulap_memory_event *start = &item->start;
    char own[64] = "";
    if (start->origin == GPULAP_ORIGIN_HOST)
        (void)snprintf(own, sizeof own, "Host memory: scope %s", scopes[start->memory_type]);
    else if (start->origin == GPULAP_ORIGIN_DRIVER)
        (void)snprintf(own, sizeof own, "Driver memory: %s",
                       start->object_type == VK_OBJECT_TYPE_COMMAND_POOL ? "command pools" : "pipelines");
    if (!strcmp(name, own) || (start->origin == GPULAP_ORIGIN_HOST && !strcmp(name, "Host memory")))
        return (int64_t)start->size_bytes;
    if (start->origin == GPULAP_ORIGIN_HOST || strncmp(name, "Device memory", strlen("Device memory")) != 0)
        return 0;
    return share_of_device_memory(reader, item, name + strlen("Device memory"));
}

int64_t reader_counter(const struct reader *reader, const char *name) {
    const char *const slash = strstr(name, " / "); /* as in "Device 2 / Host memory" */
    const long ledger = slash ? strtol(name + strlen("Device "), NULL, 10) - 1 : 0;
    int64_t bytes = 0;
    for (const struct reader_item *item = reader->live; item < reader->live + reader->live_count; item++)
        if (!is_binding(&item->start) && (!slash || item->start.ledger == ledger))
            bytes += share_of(reader, item, slash ? slash + 3 : name);
    return strstr(name, "budget") ? GPULAP_UNKNOWN : bytes;
}

/* A peak that the sinks have missed is the one sample that the events do not give. Its true value must follow. */
static void read_sample(struct reader *reader, const gpulap_event *event) {
    const int64_t expected = reader_counter(reader, event->name);
    const bool may_be_peak = reader->expects_peaks || (reader->losses && event->time_ns == reader->loss_ns);
    reader->samples++;
    if ((expected >= 0 && event->as.number != (double)expected && !may_be_peak) || event->unit != GPULAP_UNIT_BYTES ||
        strcmp(event->site->category, "memory") != 0)
        note_fault(reader, "a sample differs from the replay", event->name);
    struct reader_series *series = reader_series(reader, event->name);
    series->last = (int64_t)event->as.number;
    series->peak = series->last > series->peak ? series->last : series->peak;
}

struct reader_series *reader_series(struct reader *reader, const char *name) {
    struct reader_series *series = reader->series;
    while (*series->name && strcmp(series->name, name) != 0)
        series++;
    assert_true(series < reader->series + READER_MAX_SERIES - 1);
    (void)snprintf(series->name, sizeof series->name, "%s", name);
    return series;
}

static void read_end(struct reader *reader, struct reader_item *item, const gpulap_memory_event *end) {
    if (!same_object(&item->start, end) || item->start.size_bytes != end->size_bytes || item->start.heap != end->heap ||
        item->start.memory_type != end->memory_type)
        note_fault(reader, "an end does not repeat its start", item->name);
    *item = reader->live[--reader->live_count];
    for (size_t i = 0; !is_binding(end) && i < reader->live_count; i++)
        if (same_allocation(&reader->live[i].start, end))
            note_fault(reader, "a binding outlives its allocation", reader->live[i].name);
}

static void read_change(struct reader *reader, const gpulap_memory_event *change, const char *name) {
    struct reader_item *item = find_item(reader, change, is_binding(change));
    if (change->action == GPULAP_MEMORY_NAME && change->object) {
        for (size_t i = 0; i < reader->live_count; i++)
            if (same_object(&reader->live[i].start, change))
                (void)snprintf(reader->live[i].name, sizeof reader->live[i].name, "%s", name);
    } else if (change->action == GPULAP_MEMORY_ALLOCATE || change->action == GPULAP_MEMORY_BIND) {
        if (item || reader->live_count == READER_MAX_LIVE ||
            (is_binding(change) && !find_item(reader, change, false))) {
            note_fault(reader, "a start out of place", name);
            return;
        }
        item = &reader->live[reader->live_count++];
        *item = (struct reader_item){.start = *change};
        (void)snprintf(item->name, sizeof item->name, "%s", name);
    } else if (!item) {
        if (change->action != GPULAP_MEMORY_FAILURE)
            note_fault(reader, "a change of what is not alive", name);
    } else if (change->action == GPULAP_MEMORY_NAME) {
        (void)snprintf(item->name, sizeof item->name, "%s", name);
    } else if (change->action == GPULAP_MEMORY_MOVE) {
        item->state = change->state;
    } else {
        read_end(reader, item, change);
    }
}

static void read_events(void *user, const gpulap_event *events, size_t count) {
    static const char *const actions[] = {"allocate", "free", "bind", "unbind", "name", "move", "failure"};
    struct reader *reader = user;
    for (const gpulap_event *event = events; event < events + count; event++) {
        if (event->kind == GPULAP_EVENT_DIAGNOSTIC) {
            (void)snprintf(reader->diagnostic, sizeof reader->diagnostic, "%d: %s", (int)event->as.value, event->name);
            continue;
        }
        const size_t told = strlen(reader->story);
        char *story = reader->story + told;
        if (event->time_ns < reader->time_ns)
            note_fault(reader, "time steps back", event->name);
        reader->time_ns = event->time_ns;
        if (event->kind == GPULAP_EVENT_EVENTS_LOST) {
            reader->losses++;
            reader->loss_ns = event->time_ns;
        }
        if (event->kind == GPULAP_EVENT_MEMORY) {
            read_change(reader, event->as.memory, event->name);
            (void)snprintf(story, sizeof reader->story - told, "%s(%s) ", actions[event->as.memory->action],
                           event->name);
        } else if (event->kind == GPULAP_EVENT_COUNTER) {
            read_sample(reader, event);
            if (told < 2 || story[-2] != '=')
                (void)snprintf(story, sizeof reader->story - told, "= ");
        }
    }
}

gpulap_sink reader_sink(struct reader *reader) {
    memset(reader, 0, sizeof *reader);
    return (gpulap_sink){.user = reader, .events = read_events};
}

void assert_reader_agrees(struct reader *reader, gpulap_ledger *ledger) {
    static gpulap_allocation allocations[READER_MAX_LIVE];
    gpulap_memory_counter counters[128];
    assert_string_equal(reader->fault, "");
    for (size_t i = 0, count = gpulap_list_memory_counters(ledger, counters, 128); i < count; i++)
        if (counters[i].group < GPULAP_GROUP_BUDGET) {
            assert_int_equal(reader_counter(reader, counters[i].name), counters[i].bytes);
            assert_int_equal(reader_series(reader, counters[i].name)->last, counters[i].bytes);
        }
    for (size_t i = 0, count = gpulap_list_allocations(ledger, allocations, READER_MAX_LIVE); i < count; i++) {
        bool is_name_known = !*allocations[i].name;
        for (const struct reader_item *item = reader->live; item < reader->live + reader->live_count; item++)
            is_name_known |=
                same_allocation(&item->start, &allocations[i].memory) && strcmp(item->name, allocations[i].name) == 0;
        assert_true(is_name_known);
    }
}
