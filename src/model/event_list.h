/* Copies of events, in the order that they were added. One that has a key can be found, replaced and removed. */
#ifndef GPULAP_MODEL_EVENT_LIST_H
#define GPULAP_MODEL_EVENT_LIST_H

#include "base/map.h"

#include <gpulap/event.h>

struct listed_event {
    struct listed_event *previous, *next;
    gpulap_event event; /* points into this struct */
    gpulap_site site;
    gpulap_memory_event memory;
    char texts[];
};

/* Zero is empty. */
struct event_list {
    struct listed_event *first, *last;
    struct map by_key;
};

/* Null if there is none. */
const gpulap_event *gpulap_event_list_find(const struct event_list *list, uint64_t key);

/* Appends an event, in place of any that had its key. The key 0 stands for none. */
void gpulap_event_list_put(struct host *host, struct event_list *list, uint64_t key, const gpulap_event *event);

/* Returns whether there was such an event. */
bool gpulap_event_list_remove(struct host *host, struct event_list *list, uint64_t key);

void gpulap_event_list_free(struct host *host, struct event_list *list);

#endif
