/* The soak test's device on the mock, whose virtual clock runs at 60 frames a second. */
#include "mock/mock.h"
#include "soak/device.h"

static struct mock *mock;

gpulap_desc device_open(void) {
    struct mock_config config = mock_default_config();
    config.features |= GPULAP_FEATURE_DEBUG_UTILS | GPULAP_FEATURE_PIPELINE_STATISTICS;
    config.families[MOCK_GRAPHICS].valid_bits = 36; /* wraps every 69 seconds */
    config.drift_ppm = 20;
    config.stamp_cost_ticks = 2000;
    mock = mock_create(&config);
    gpulap_desc desc = {0};
    mock_describe(mock, &desc);
    return desc;
}

bool device_close(void) {
    return mock_destroy(mock) == 0;
}

VkCommandBuffer device_allocate(VkCommandBufferLevel level) {
    return mock_allocate(mock, MOCK_GRAPHICS, level == VK_COMMAND_BUFFER_LEVEL_SECONDARY ? MOCK_SECONDARY : 0);
}

void device_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    mock_begin(commands, usage, 0);
}

void device_work(VkCommandBuffer commands) {
    mock_work(commands, 200000);
}

void device_execute(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries) {
    mock_execute(commands, count, secondaries);
}

void device_end(VkCommandBuffer commands) {
    mock_end(commands);
}

void device_submit(uint32_t slot, uint32_t count, const VkCommandBuffer *commands) {
    (void)slot;
    mock_submit(mock, MOCK_GRAPHICS, count, commands);
    mock_sleep(15000000);
}

void device_wait(uint32_t slot) {
    (void)slot;
    mock_run_next(mock, MOCK_GRAPHICS);
}
