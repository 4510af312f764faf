/* Adds shaders, pipelines and object names to the mock, and writes the SPIR-V for them. Only one thread may defer. */
#ifndef TESTS_PIPELINES_COMPILER_H
#define TESTS_PIPELINES_COMPILER_H

#include "track/dispatch/newer.h"

#include <stdbool.h>

/* The Nth pipeline of a call takes N times this long, unless the call has a cache: then each is a hit, and takes 1 ns.
 * One with FAIL_ON_PIPELINE_COMPILE_REQUIRED and no cache is not created. */
#define COMPILE_NS 1000

/* Whether the device offers VK_KHR_pipeline_executable_properties. It gives 40 "Registers" and 1.6 "Spills". */
extern bool compiler_has_statistics;

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL compiler_proc_addr(VkInstance instance, const char *name);

/* What a module says of itself. Each text may be null. */
struct source {
    const char *file;     /* of its OpSource */
    const char *string;   /* an OpString that comes first, and that nothing refers to */
    const char *function; /* an OpName */
    const char *block;    /* that of the type of a bound variable without a name */
    uint32_t body;
};

/* Valid until this thread's next call. */
VkShaderModuleCreateInfo assemble(struct source source);

#endif
