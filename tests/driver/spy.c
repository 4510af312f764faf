/* Wraps the functions that spy.h reports on. */
#include "spy.h"

#include <stdio.h>
#include <string.h>

_Thread_local struct spy spy;

static PFN_vkCmdBeginDebugUtilsLabelEXT real_begin_label;
static PFN_vkCmdEndDebugUtilsLabelEXT real_end_label;

static void note_label(const char *name, char bracket) {
    const size_t length = strlen(spy.labels);
    snprintf(spy.labels + length, sizeof spy.labels - length, "%s%c", name, bracket);
}

static VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label) {
    note_label(label->pLabelName, '(');
    real_begin_label(commands, label);
}

static VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer commands) {
    note_label("", ')');
    real_end_label(commands);
}

static VKAPI_ATTR VkResult VKAPI_CALL read_queries(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                                                   size_t size, void *data, VkDeviceSize stride,
                                                   VkQueryResultFlags flags) {
    spy.host_reads++;
    return vkGetQueryPoolResults(device, pool, first, count, size, data, stride, flags);
}

static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real) {
    if (real && strcmp(name, "vkCmdBeginDebugUtilsLabelEXT") == 0) {
        real_begin_label = (PFN_vkCmdBeginDebugUtilsLabelEXT)real;
        return (PFN_vkVoidFunction)begin_label;
    }
    if (real && strcmp(name, "vkCmdEndDebugUtilsLabelEXT") == 0) {
        real_end_label = (PFN_vkCmdEndDebugUtilsLabelEXT)real;
        return (PFN_vkVoidFunction)end_label;
    }
    return strcmp(name, "vkGetQueryPoolResults") == 0 ? (PFN_vkVoidFunction)read_queries : real;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device, const char *name) {
    return wrap(name, vkGetDeviceProcAddr(device, name));
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL spy_get_instance_proc_addr(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    return wrap(name, vkGetInstanceProcAddr(instance, name));
}
