/* Keeps the set of swapchains that have no vsync. */
#include "track/objects/swapchains.h"

void gpulap_swapchains_free(struct swapchain_table *table) {
    gpulap_map_free(table->host, &table->immediate);
    gpulap_mutex_destroy(&table->lock);
}

void gpulap_set_present_mode(struct swapchain_table *table, uint64_t swapchain, VkPresentModeKHR mode) {
    if (mode != VK_PRESENT_MODE_IMMEDIATE_KHR && mode != VK_PRESENT_MODE_MAILBOX_KHR) {
        gpulap_forget_swapchain(table, swapchain);
        return;
    }
    gpulap_lock(&table->lock);
    gpulap_map_insert(table->host, &table->immediate, swapchain);
    gpulap_unlock(&table->lock);
}

void gpulap_forget_swapchain(struct swapchain_table *table, uint64_t swapchain) {
    gpulap_lock(&table->lock);
    struct map_entry *entry = gpulap_map_find(&table->immediate, swapchain);
    if (entry)
        gpulap_map_remove(&table->immediate, entry);
    gpulap_unlock(&table->lock);
}

const gpulap_site *gpulap_swapchain_site(struct swapchain_table *table, uint64_t swapchain, const gpulap_site *sites) {
    gpulap_lock(&table->lock);
    const bool is_immediate = gpulap_map_find(&table->immediate, swapchain) != NULL;
    gpulap_unlock(&table->lock);
    return &sites[is_immediate];
}
