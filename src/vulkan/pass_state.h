/* Where a command buffer stands among its render passes, and what Vulkan lets gpulap add to it there. */
#ifndef GPULAP_VULKAN_PASS_STATE_H
#define GPULAP_VULKAN_PASS_STATE_H

#include <gpulap/commands.h>

struct pass_state {
    uint8_t views;        /* a query takes one slot for each view of a multiview pass; 1 anywhere else */
    bool is_inside;       /* a pass that this buffer began, or the one that a secondary continues */
    bool has_secondaries; /* the contents of this subpass are secondary command buffers */
    bool will_suspend;    /* the end of this pass suspends it */
    bool is_suspended;    /* between a part of a pass that was suspended and the part that resumes it */
};

static inline uint8_t gpulap_pass_view_count(uint32_t view_mask) {
    uint8_t count = 0;
    for (; view_mask; view_mask &= view_mask - 1)
        count++;
    return count ? count : 1;
}

/* The state in which a buffer begins. `view_mask` is that of the pass which a secondary continues. */
static inline struct pass_state gpulap_pass_initial(VkCommandBufferUsageFlags usage, uint32_t view_mask,
                                                    bool is_suspended) {
    return (struct pass_state){.views = gpulap_pass_view_count(view_mask),
                               .is_inside = usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                               .is_suspended = is_suspended};
}

/* Begins or resumes a pass, or goes on to its next subpass. `flags` are GPULAP_PASS_*. */
static inline void gpulap_pass_begin(struct pass_state *pass, uint32_t view_mask, uint32_t flags) {
    *pass = (struct pass_state){.views = gpulap_pass_view_count(view_mask),
                                .is_inside = true,
                                .has_secondaries = flags & GPULAP_PASS_SECONDARIES,
                                .will_suspend = flags & GPULAP_PASS_SUSPENDING};
}

static inline void gpulap_pass_end(struct pass_state *pass) {
    *pass = (struct pass_state){.views = 1, .is_suspended = pass->will_suspend};
}

/* A secondary that is executed outside a pass may suspend one, or resume and end one. Returns whether it did. */
static inline bool gpulap_pass_follow_secondary(struct pass_state *pass, bool ends_suspended) {
    const bool changes = !pass->is_inside && pass->is_suspended != ends_suspended;
    if (changes)
        pass->is_suspended = ends_suspended;
    return changes;
}

/* Whether not even a timestamp may be added here. */
static inline bool gpulap_pass_forbids_commands(const struct pass_state *pass) {
    return pass->has_secondaries || pass->is_suspended;
}

/* Whether no pass is open or suspended, so that copies, query resets and barriers are allowed. */
static inline bool gpulap_pass_is_outside(const struct pass_state *pass) {
    return !pass->is_inside && !pass->is_suspended;
}

#endif
