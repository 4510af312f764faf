/* Asks the driver for the statistics of each of a pipeline's executables. Their names differ by vendor. */
#include "track/pipelines/compiler_statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct statistics_buffers {
    VkPipelineExecutablePropertiesKHR executables[16];
    VkPipelineExecutableStatisticKHR statistics[64];
};

static int64_t value_of_statistic(const VkPipelineExecutableStatisticKHR *statistic) {
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic->value.b32;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR:
        return llround(statistic->value.f64);
    default:
        /* NVIDIA's driver 580 sets bit 36 of this one, even for a shader that has no local memory. */
        return strcmp(statistic->name, "Local Memory Size") == 0 ? statistic->value.i64 & UINT32_MAX
                                                                 : statistic->value.i64;
    }
}

/* The shaders of a ray tracing pipeline may share a name, and then get numbers. */
static void name_executable(const VkPipelineExecutablePropertiesKHR *executables, uint32_t index, char *name,
                            size_t size_bytes) {
    uint32_t number = 1;
    for (uint32_t i = 0; i < index; i++)
        number += strcmp(executables[i].name, executables[index].name) == 0;
    (void)snprintf(name, size_bytes, number > 1 ? "%.100s #%" PRIu32 : "%.100s", executables[index].name, number);
}

void gpulap_read_compiler_statistics(const struct next_device *next, VkPipeline pipeline, struct pipeline_facts *facts,
                                     const char *name) {
    struct statistics_buffers *buffers = gpulap_allocate_zeroed(facts->host, sizeof *buffers);
    if (!buffers)
        return;
    for (size_t i = 0; i < GPULAP_COUNT_OF(buffers->executables); i++)
        buffers->executables[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR;
    for (size_t i = 0; i < GPULAP_COUNT_OF(buffers->statistics); i++)
        buffers->statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;

    const VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
    uint32_t executable_count = 0;
    VkResult result = next->GetPipelineExecutablePropertiesKHR(next->handle, &whole, &executable_count, NULL);
    executable_count = GPULAP_MIN(executable_count, (uint32_t)GPULAP_COUNT_OF(buffers->executables));
    if (result >= VK_SUCCESS)
        result =
            next->GetPipelineExecutablePropertiesKHR(next->handle, &whole, &executable_count, buffers->executables);
    for (uint32_t index = 0; index < executable_count && result >= VK_SUCCESS; index++) {
        const VkPipelineExecutableInfoKHR part = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, pipeline,
                                                  index};
        uint32_t count = GPULAP_COUNT_OF(buffers->statistics);
        result = next->GetPipelineExecutableStatisticsKHR(next->handle, &part, &count, buffers->statistics);
        char shader[128];
        name_executable(buffers->executables, index, shader, sizeof shader);
        for (uint32_t i = 0; i < count && result >= VK_SUCCESS; i++)
            gpulap_facts_set(facts, name, buffers->statistics[i].name, *shader ? shader : "shader",
                             value_of_statistic(&buffers->statistics[i]));
    }
    gpulap_free(facts->host, buffers);
}
