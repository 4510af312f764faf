/* The engine that a fragment in the docs takes for granted. */
#include <gpulap/gpulap.h>

extern VkInstance instance;
extern VkPhysicalDevice gpu;
extern VkDevice device;
extern VkQueue queue;
extern uint32_t family;
extern VkCommandBuffer commands;
extern VkCommandBufferBeginInfo begin_info;
extern VkSubmitInfo submit_info;
extern bool running;

extern gpulap_profiler *profiler;
extern gpulap_recorder *rec;

extern struct slot {
    VkCommandBuffer commands;
    VkFence fence;
    gpulap_frame_id frame;
} * slot;

void draw_shadows(VkCommandBuffer buffer);
void draw_light(VkCommandBuffer buffer);
