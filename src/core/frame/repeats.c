/* Counts the scopes of each path. Where memory has run out, a scope keeps its name. */
#include "core/frame/repeats.h"

#include <stdio.h>

/* This one and all after it share a name, so that a loop of passes does not fill the report. */
#define LAST_REPEAT 16

void gpulap_number_repeat(struct host *host, struct repeats *repeats, gpulap_scope *scopes, uint32_t index,
                          bool continues) {
    uint64_t path = scopes[index].queue;
    for (uint32_t i = index; i != GPULAP_NO_SCOPE; i = scopes[i].parent)
        path = gpulap_hash_bytes(path, scopes[i].name, strlen(scopes[i].name));
    struct map_entry *count = gpulap_map_insert(host, &repeats->counts, path);
    if (count && !continues && count->number < LAST_REPEAT)
        count->number++;
    if (!count || count->number < 2)
        return;
    char name[GPULAP_MAX_NAME_BYTES];
    const int length = snprintf(name, sizeof name, "%.200s #%d%s", scopes[index].name, (int)count->number,
                                count->number == LAST_REPEAT ? "+" : "");
    const uint32_t number = gpulap_names_intern(host, &repeats->names, name, (size_t)length);
    if (number != GPULAP_NO_NAME)
        scopes[index].name = repeats->names.list.items[number].text;
}

void gpulap_repeats_clear(struct repeats *repeats) {
    if (!repeats->counts.count)
        return;
    gpulap_map_clear(&repeats->counts);
    gpulap_names_clear(&repeats->names);
}

void gpulap_repeats_free(struct host *host, struct repeats *repeats) {
    gpulap_map_free(host, &repeats->counts);
    gpulap_names_free(host, &repeats->names);
}
