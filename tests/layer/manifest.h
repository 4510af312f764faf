/* Puts the layer of this build tree on top of the instances that the process creates from now on. */
#ifndef TESTS_LAYER_MANIFEST_H
#define TESTS_LAYER_MANIFEST_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void enable_layer(void) {
    char program[PATH_MAX] = "", folders[2 * PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        *strrchr(program, '/') = '\0';
    /* The loader ignores the second variable where the first is set. */
    const char *variable = getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", *others = getenv(variable);
    (void)snprintf(folders, sizeof folders, "%s/../share/vulkan/explicit_layer.d%s%s", program, others ? ":" : "",
                   others ? others : "");
    setenv(variable, folders, 1);
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_GPULAP_profiler", 1);
}

#endif
