/* A linked list of copied events, with a hash table beside it. */
#include "model/event_list.h"

#include "base/text.h"

const gpulap_event *gpulap_event_list_find(const struct event_list *list, uint64_t key) {
    const struct map_entry *found = gpulap_map_find(&list->by_key, key);
    return found ? &((const struct listed_event *)found->pointer)->event : NULL;
}

void gpulap_event_list_put(struct host *host, struct event_list *list, uint64_t key, const gpulap_event *event) {
    gpulap_event_list_remove(host, list, key);
    gpulap_site site = *event->site;
    site.name = event->name;
    struct listed_event *copy = gpulap_allocate(host, sizeof *copy + gpulap_site_text_bytes(&site));
    if (!copy)
        return;
    *copy = (struct listed_event){.previous = list->last, .event = *event};
    gpulap_site_copy(&copy->site, &site, copy->texts);
    copy->event.name = copy->site.name;
    copy->event.site = &copy->site;
    if (event->kind == GPULAP_EVENT_MEMORY) {
        copy->memory = *event->as.memory;
        copy->event.as.memory = &copy->memory;
    }
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
    struct map_entry *entry = key ? gpulap_map_insert(host, &list->by_key, key) : NULL;
    if (entry)
        entry->pointer = copy;
}

bool gpulap_event_list_remove(struct host *host, struct event_list *list, uint64_t key) {
    struct map_entry *found = gpulap_map_find(&list->by_key, key);
    if (!found)
        return false;
    struct listed_event *listed = found->pointer;
    *(listed->previous ? &listed->previous->next : &list->first) = listed->next;
    *(listed->next ? &listed->next->previous : &list->last) = listed->previous;
    gpulap_free(host, listed);
    gpulap_map_remove(&list->by_key, found);
    return true;
}

void gpulap_event_list_free(struct host *host, struct event_list *list) {
    for (struct listed_event *listed = list->first, *next; listed; listed = next) {
        next = listed->next;
        gpulap_free(host, listed);
    }
    gpulap_map_free(host, &list->by_key);
    *list = (struct event_list){0};
}
