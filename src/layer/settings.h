/* The layer's settings, from the environment and from VK_EXT_layer_settings. */
#ifndef GPULAP_LAYER_SETTINGS_H
#define GPULAP_LAYER_SETTINGS_H

#include "model/tag.h"
#include "os/file.h"

#include <gpulap/hang.h>

#include <vulkan/vulkan_core.h>

#define LAYER_NAME "VK_LAYER_GPULAP_profiler"

#ifndef VK_EXT_layer_settings
#define VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT ((VkStructureType)1000496000)

typedef enum VkLayerSettingTypeEXT {
    VK_LAYER_SETTING_TYPE_BOOL32_EXT,
    VK_LAYER_SETTING_TYPE_INT32_EXT,
    VK_LAYER_SETTING_TYPE_INT64_EXT,
    VK_LAYER_SETTING_TYPE_UINT32_EXT,
    VK_LAYER_SETTING_TYPE_UINT64_EXT,
    VK_LAYER_SETTING_TYPE_FLOAT32_EXT,
    VK_LAYER_SETTING_TYPE_FLOAT64_EXT,
    VK_LAYER_SETTING_TYPE_STRING_EXT
} VkLayerSettingTypeEXT;

typedef struct VkLayerSettingEXT {
    const char *pLayerName;
    const char *pSettingName;
    VkLayerSettingTypeEXT type;
    uint32_t valueCount;
    const void *pValues;
} VkLayerSettingEXT;

typedef struct VkLayerSettingsCreateInfoEXT {
    VkStructureType sType;
    const void *pNext;
    uint32_t settingCount;
    const VkLayerSettingEXT *pSettings;
} VkLayerSettingsCreateInfoEXT;
#endif

struct layer_settings {
    char output[GPULAP_MAX_PATH_BYTES + 1]; /* one byte more, so that a path that is too long is refused, not cut */
    bool output_exclusive;
    uint32_t extras; /* GPULAP_AUTO_*, beyond submits and passes */
    float budget_percent;
    gpulap_hang_options hangs;
    char tags[GPULAP_MAX_TAG_SETTING_BYTES + 1]; /* each "KEY=VALUE" with its terminator, and then an empty one */
};

/* `chain` is that of VkInstanceCreateInfo. A value that makes no sense is reported, and the default stands. */
void read_settings(struct host *host, const void *chain, struct layer_settings *settings);

#endif
