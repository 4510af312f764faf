/* Which swapchains present without waiting for the display, so that time in their calls is not put down to vsync. */
#ifndef GPULAP_TRACK_SWAPCHAINS_H
#define GPULAP_TRACK_SWAPCHAINS_H

#include "base/map.h"
#include "os/thread.h"
#include "track/dispatch/call_scopes.h"

/* Set the host, and initialise the lock. */
struct swapchain_table {
    struct host *host;
    /* The fence of the latest acquire, until it is submitted. A wait for it is one for that swapchain. */
    _Atomic uint64_t acquire_fence, acquired_swapchain;

    struct mutex lock;
    struct map immediate; /* their handles */
};

/* Two sites for a call that takes a swapchain, in the order that gpulap_swapchain_site wants. */
#define GPULAP_PRESENT_SITES(function) \
    { GPULAP_CALL_SITE(function, PRESENT), GPULAP_CALL_SITE(function, IMMEDIATE_PRESENT) }

void gpulap_swapchains_free(struct swapchain_table *table);
void gpulap_set_present_mode(struct swapchain_table *table, uint64_t swapchain, VkPresentModeKHR mode);
void gpulap_forget_swapchain(struct swapchain_table *table, uint64_t swapchain);

/* The one of two sites that fits the swapchain's mode. */
const gpulap_site *gpulap_swapchain_site(struct swapchain_table *table, uint64_t swapchain, const gpulap_site *sites);

#endif
