/* A debug messenger that passes the driver's reports of bindings on to the address map. */
#include "track/objects/addresses.h"

#include "track/dispatch/pnext.h"

static const char *object_kind_name(VkObjectType type) {
    switch (type) {
    case VK_OBJECT_TYPE_BUFFER:
        return "buffer";
    case VK_OBJECT_TYPE_IMAGE:
        return "image";
    case VK_OBJECT_TYPE_DEVICE_MEMORY:
        return "memory";
    case VK_OBJECT_TYPE_PIPELINE:
        return "pipeline";
    default:
        return "object";
    }
}

static VKAPI_ATTR VkBool32 VKAPI_CALL note_address_binding(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                           VkDebugUtilsMessageTypeFlagsEXT types,
                                                           const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                           void *addresses) {
    (void)severity, (void)types;
    const VkDeviceAddressBindingCallbackDataEXT *binding =
        gpulap_pnext_find(data->pNext, VK_STRUCTURE_TYPE_DEVICE_ADDRESS_BINDING_CALLBACK_DATA_EXT);
    if (!binding || !data->objectCount)
        return VK_FALSE;
    const VkDebugUtilsObjectNameInfoEXT *object = data->pObjects;
    const struct address_range range = {binding->baseAddress, binding->size};
    if (binding->bindingType == VK_DEVICE_ADDRESS_BINDING_TYPE_BIND_EXT)
        gpulap_map_address(addresses, object->objectHandle, object_kind_name(object->objectType), range);
    else
        gpulap_unmap_address(addresses, object->objectHandle, range);
    return VK_FALSE;
}

void gpulap_follow_addresses(struct tracked_device *device, VkInstance instance, const struct next_instance *next,
                             struct address_map *addresses) {
    const VkDebugUtilsMessengerCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
                                                     .messageType =
                                                         VK_DEBUG_UTILS_MESSAGE_TYPE_DEVICE_ADDRESS_BINDING_BIT_EXT,
                                                     .pfnUserCallback = note_address_binding,
                                                     .pUserData = addresses};
    if (next->CreateDebugUtilsMessengerEXT &&
        next->CreateDebugUtilsMessengerEXT(instance, &info, NULL, &device->messenger) == VK_SUCCESS)
        device->addresses = addresses;
}

void gpulap_stop_following_addresses(struct tracked_device *device, VkInstance instance,
                                     const struct next_instance *next) {
    if (device->addresses)
        next->DestroyDebugUtilsMessengerEXT(instance, device->messenger, NULL);
    device->addresses = NULL;
}
