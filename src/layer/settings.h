/* The layer's settings, from the environment and from VK_EXT_layer_settings. */
#ifndef GPULAP_LAYER_SETTINGS_H
#define GPULAP_LAYER_SETTINGS_H

#include "layer/layer.h"
#include "os/file.h"

struct settings {
    char output[GPULAP_MAX_PATH_BYTES + 1]; /* with room for a path that is too long to stay so */
    bool output_exclusive;
    bool draws;
    float budget_percent;
};

/* `chain` is that of VkInstanceCreateInfo. A value that makes no sense is reported, and the default stands. */
void read_settings(const void *chain, struct settings *settings);

#endif
