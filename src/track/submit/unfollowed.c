/* Finds the secondaries that a primary executes unfollowed. */
#include "track/submit/unfollowed.h"

#include "track/submit/collector.h"

struct secondary_search {
    VkCommandBuffer primary;
    bool forgets;
    struct tracked_buffer *found; /* a list */
};

static void match_secondary(void *user, void *state) {
    struct secondary_search *search = user;
    struct tracked_buffer *secondary = state;
    VkCommandBuffer primary = search->primary;
    if (search->forgets) {
        atomic_compare_exchange_strong(&secondary->unfollowed_primary, &primary, VK_NULL_HANDLE);
    } else if (atomic_load(&secondary->unfollowed_primary) == primary) {
        secondary->next_unfollowed = search->found;
        search->found = secondary;
    }
}

static struct tracked_buffer *search_secondaries(struct buffer_table *table, VkCommandBuffer primary, bool forgets) {
    struct secondary_search search = {.primary = primary, .forgets = forgets};
    if (atomic_load_explicit(&table->context.has_unfollowed_secondaries, memory_order_relaxed))
        gpulap_handle_table_visit(&table->buffers, match_secondary, &search);
    return search.found;
}

void gpulap_reset_unfollowed_secondaries(const struct tracked_device *device, VkCommandBuffer primary,
                                         struct tracked_buffer **left) {
    struct tracked_buffer *secondary = search_secondaries(device->buffers, primary, false);
    for (struct tracked_buffer *next; secondary; secondary = next) {
        next = secondary->next_unfollowed;
        gpulap_collect_buffer(device->collector, secondary);
        if (!gpulap_buffer_reset_queries(secondary)) {
            secondary->next_unfollowed = *left;
            *left = secondary;
        }
        secondary->runs.needs_reset = true;
    }
}

void gpulap_forget_unfollowed_secondaries(const struct tracked_device *device, VkCommandBuffer primary) {
    search_secondaries(device->buffers, primary, true);
}
