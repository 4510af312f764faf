/* Gives the name of an object to each part that shows it. */
#include "track/objects/addresses.h"
#include "track/objects/semaphores.h"
#include "track/pipelines/pipelines.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkObjectType type = info->objectType;
    gpulap_objects_set_name(device->objects, info);
    gpulap_pipelines_rename(device->pipelines, info);
    if (type == VK_OBJECT_TYPE_SEMAPHORE)
        gpulap_name_semaphore(device->semaphores, info->objectHandle, info->pObjectName);
    if (type == VK_OBJECT_TYPE_DEVICE_MEMORY || type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE) {
        gpulap_track_name(device->ledger, type, info->objectHandle, info->pObjectName);
        gpulap_name_addresses_of(device, info->objectHandle, info->pObjectName);
    }
    return device->next.SetDebugUtilsObjectNameEXT ? device->next.SetDebugUtilsObjectNameEXT(handle, info) : VK_SUCCESS;
}

const struct hook gpulap_name_hooks[] = {GPULAP_HOOK(SetDebugUtilsObjectNameEXT, hook_set_name), {0}};
