/* The one device of a soak test. A program links either mock_device.c or real_device.c. */
#ifndef TESTS_SOAK_DEVICE_H
#define TESTS_SOAK_DEVICE_H

#include <gpulap/gpulap.h>

#define FRAMES_IN_FLIGHT 3

gpulap_desc device_open(void);

/* Returns whether Vulkan was used rightly, as far as this device can tell. */
bool device_close(void);

VkCommandBuffer device_allocate(VkCommandBufferLevel level);
void device_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
void device_work(VkCommandBuffer commands);
void device_execute(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries);
void device_end(VkCommandBuffer commands);

/* Slots are waited for in the order that they were submitted. */
void device_submit(uint32_t slot, uint32_t count, const VkCommandBuffer *commands);
void device_wait(uint32_t slot);

#endif
