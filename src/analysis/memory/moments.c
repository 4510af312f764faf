/* What device memory was alive at earlier moments of a capture. */
#include "analysis/memory/moments.h"

#include "base/text.h"

static bool is_start(const gpulap_memory_event *change) {
    return change->action == GPULAP_MEMORY_ALLOCATE || change->action == GPULAP_MEMORY_BIND;
}

static uint64_t *total_of(struct moments *moments, const gpulap_memory_event *start) {
    return start->action == GPULAP_MEMORY_BIND ? &moments->bound_bytes : &moments->allocated_bytes;
}

static bool had_begun(const struct moments *moments, enum moment moment, const gpulap_event *start) {
    return start->time_ns <= moments->starts_before[moment];
}

static void end_item(struct host *host, struct moments *moments, const gpulap_event *start) {
    const gpulap_memory_event *memory = start->as.memory;
    if (memory->origin == GPULAP_ORIGIN_HOST)
        return;
    *total_of(moments, memory) -= memory->size_bytes;
    for (enum moment moment = 0; moment < MOMENT_COUNT; moment++)
        if (had_begun(moments, moment, start))
            *APPEND_TO(host, &moments->ended[moment].list) = (struct memory_item){
                *memory, gpulap_text_copy_name(host, gpulap_allocations_name(&moments->live, memory))};
}

void apply_memory_event(struct host *host, struct moments *moments, const gpulap_event *event) {
    const gpulap_memory_event *change = event->as.memory;
    const bool is_end = change->action == GPULAP_MEMORY_FREE || change->action == GPULAP_MEMORY_UNBIND;
    gpulap_event numbered = *event;
    if (is_start(change) || is_end) {
        /* A start that comes again ends the earlier one. */
        const gpulap_event *start = gpulap_allocations_start(&moments->live, change);
        if (start)
            end_item(host, moments, start);
        else if (is_end)
            return;
    }
    if (is_start(change)) {
        numbered.time_ns = ++moments->start_count;
        *total_of(moments, change) += change->origin == GPULAP_ORIGIN_HOST ? 0 : change->size_bytes;
    }
    gpulap_allocations_apply(host, &moments->live, &numbered);
}

void set_moment(struct host *host, struct moments *moments, enum moment moment) {
    struct memory_items *ended = &moments->ended[moment];
    while (ended->list.count)
        gpulap_free(host, (char *)ended->list.items[--ended->list.count].name);
    moments->starts_before[moment] = moments->start_count;
}

struct memory_items list_alive(struct host *host, const struct moments *moments, enum moment moment) {
    struct memory_items alive = {0};
    for (size_t i = 0; i < moments->ended[moment].list.count; i++)
        *APPEND_TO(host, &alive.list) = moments->ended[moment].list.items[i];
    for (const struct listed_event *listed = moments->live.events.first; listed; listed = listed->next) {
        const gpulap_memory_event *memory = &listed->memory;
        if (is_start(memory) && memory->origin != GPULAP_ORIGIN_HOST && had_begun(moments, moment, &listed->event))
            *APPEND_TO(host, &alive.list) =
                (struct memory_item){*memory, gpulap_allocations_name(&moments->live, memory)};
    }
    return alive;
}

void free_moments(struct host *host, struct moments *moments) {
    for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
        set_moment(host, moments, moment);
        gpulap_array_free(host, &moments->ended[moment].list);
    }
    gpulap_allocations_free(host, &moments->live);
}
