/* Stopping the GPU, and what the device says of a fault and of its addresses. */
#include "mock/internal.h"

#include <stdio.h>

#define FAULT_PRECISION 4096

void mock_stop_gpu(struct mock *mock, struct mock_stop stop) {
    mock_lock(mock);
    mock->stop = stop;
    mock->will_stop = true;
    mock->has_stopped = false;
    mock_unlock(mock);
}

void mock_resume(struct mock *mock) {
    mock_lock(mock);
    mock->will_stop = mock->has_stopped = false;
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
        mock->queues[i].hangs = false;
    mock_unlock(mock);
}

bool mock_has_stopped(struct mock *mock, uint32_t *tag) {
    mock_lock(mock);
    const bool has_stopped = mock->has_stopped;
    *tag = mock->stopped_tag;
    mock_unlock(mock);
    return has_stopped;
}

static VKAPI_ATTR VkResult VKAPI_CALL get_fault_info(VkDevice device, VkDeviceFaultCountsEXT *counts,
                                                     VkDeviceFaultInfoEXT *info) {
    struct mock *mock = mock_of(device);
    (void)REQUIRE(mock, mock->lost, "07336", "a fault is asked for, and the device is not lost");
    (void)REQUIRE(mock, mock->config.features & GPULAP_FEATURE_DEVICE_FAULT, "feature", "deviceFault is not enabled");
    const uint32_t addresses = mock->stop.address != 0;
    if (!info) {
        *counts = (VkDeviceFaultCountsEXT){counts->sType, counts->pNext, addresses, 1, 64};
        return VK_SUCCESS;
    }
    (void)REQUIRE(mock, !counts->vendorBinarySize || info->pVendorBinaryData, "07339", "no room for the vendor's data");
    (void)snprintf(info->description, sizeof info->description, "%s", addresses ? "page fault" : "timeout");
    counts->addressInfoCount = MIN(counts->addressInfoCount, addresses);
    counts->vendorInfoCount = MIN(counts->vendorInfoCount, 1);
    if (counts->addressInfoCount)
        *info->pAddressInfos = (VkDeviceFaultAddressInfoEXT){VK_DEVICE_FAULT_ADDRESS_TYPE_READ_INVALID_EXT,
                                                             mock->stop.address, FAULT_PRECISION};
    if (counts->vendorInfoCount)
        *info->pVendorInfos = (VkDeviceFaultVendorInfoEXT){"unit 3", 0x1f, 0};
    return VK_INCOMPLETE;
}

/* ---- The instance's one debug messenger ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_messenger(VkInstance instance,
                                                       const VkDebugUtilsMessengerCreateInfoEXT *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkDebugUtilsMessengerEXT *handle) {
    (void)allocator;
    mock_of(instance)->messenger = *info;
    *handle = TO_HANDLE(VkDebugUtilsMessengerEXT, &mock_of(instance)->messenger);
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_messenger(VkInstance instance, VkDebugUtilsMessengerEXT handle,
                                                    const VkAllocationCallbacks *allocator) {
    (void)handle, (void)allocator;
    mock_of(instance)->messenger = (VkDebugUtilsMessengerCreateInfoEXT){0};
}

void mock_report_binding(struct mock *mock, VkObjectType type, uint64_t handle, uint64_t address, uint64_t size,
                         bool is_bound) {
    const VkDebugUtilsMessageTypeFlagsEXT kind = VK_DEBUG_UTILS_MESSAGE_TYPE_DEVICE_ADDRESS_BINDING_BIT_EXT;
    const VkDeviceAddressBindingCallbackDataEXT binding = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_ADDRESS_BINDING_CALLBACK_DATA_EXT,
        .baseAddress = address,
        .size = size,
        .bindingType = is_bound ? VK_DEVICE_ADDRESS_BINDING_TYPE_BIND_EXT : VK_DEVICE_ADDRESS_BINDING_TYPE_UNBIND_EXT};
    const VkDebugUtilsObjectNameInfoEXT object = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type,
                                                  handle, NULL};
    const VkDebugUtilsMessengerCallbackDataEXT data = {.sType =
                                                           VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
                                                       .pNext = &binding,
                                                       .objectCount = 1,
                                                       .pObjects = &object};
    if (mock->config.features & HAS_ADDRESS_REPORTS && mock->messenger.messageType & kind)
        mock->messenger.pfnUserCallback(VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT, kind, &data,
                                        mock->messenger.pUserData);
}

const struct entry_point mock_fault_entries[] = {
    ENTRY(vkGetDeviceFaultInfoEXT, get_fault_info),
    ENTRY(vkCreateDebugUtilsMessengerEXT, create_messenger),
    ENTRY(vkDestroyDebugUtilsMessengerEXT, destroy_messenger),
    {0},
};
