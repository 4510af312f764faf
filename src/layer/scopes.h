/* Turns the labels, passes and draws of one command buffer into well-nested scopes.
 *
 * A buffer may begin between the parts of a suspended pass, where Vulkan allows labels but no timestamp, and only its
 * first work shows whether it does. So scopes wait on the buffer's stack until a timestamp is known to be allowed.
 * A scope's end waits too, where the layer sees all that could come next, so that a neighbour can share it. */
#ifndef GPULAP_LAYER_SCOPES_H
#define GPULAP_LAYER_SCOPES_H

#include "layer/buffers.h"

/* Goes before any command that gives the GPU work. */
void scopes_before_work(struct buffer *buffer);

void scopes_begin_label(struct buffer *buffer, const char *name);
void scopes_end_label(struct buffer *buffer);

/* These go around a draw or a dispatch. */
void scopes_begin_command(struct buffer *buffer, const gpulap_site *site, const char *name);
void scopes_end_command(struct buffer *buffer);

/* These go around the commands that begin and end a render pass. `flags` are VkRenderingFlags. */
void scopes_before_pass(struct buffer *buffer, const char *name, uint32_t view_mask, uint32_t flags);
void scopes_inside_pass(struct buffer *buffer);
void scopes_before_subpass(struct buffer *buffer, uint32_t view_mask, uint32_t flags);
void scopes_before_pass_end(struct buffer *buffer);
void scopes_after_pass_end(struct buffer *buffer);

void scopes_before_secondaries(struct buffer *buffer, uint32_t count, const VkCommandBuffer *secondaries);

/* Goes before vkEndCommandBuffer. A buffer without work gets no recorder: its labels are timed when it is submitted. */
void scopes_finish(struct buffer *buffer);

#endif
