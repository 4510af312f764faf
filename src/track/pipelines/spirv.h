/* Finds what a SPIR-V module says about where it came from. */
#ifndef GPULAP_TRACK_PIPELINES_SPIRV_H
#define GPULAP_TRACK_PIPELINES_SPIRV_H

#include <stddef.h>
#include <stdint.h>

typedef char shader_name[64];

/* Each is printable, and "" where the module has been stripped of it. */
struct spirv_names {
    shader_name file;   /* without its folders */
    shader_name symbol; /* its last function but the entry point, and a resource: one that it writes, if it says so */
};

/* The words may be anything. It reads each at most three times, and none beyond the module's annotations. */
struct spirv_names gpulap_read_spirv_names(const uint32_t *words, size_t count);

/* Of a text that is too long it keeps the end, where paths and qualified names differ. */
void gpulap_copy_shader_name(shader_name name, const char *text, size_t length);

#endif
