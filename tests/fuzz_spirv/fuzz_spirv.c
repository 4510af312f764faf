/* Any words give the SPIR-V reader no cause to leave them, and a pipeline a name that is safe to print. */
#include "track/pipelines/identity.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t *words = size ? malloc(size) : NULL; /* aligned, and with no room to spare */
    if (!words)
        return 0;
    const struct shader_code code = gpulap_read_shader_code(memcpy(words, bytes, size), size, true);
    free(words);
    struct pipeline_identity identity = {0};
    gpulap_identity_add_stage(&identity, VK_SHADER_STAGE_VERTEX_BIT, &code, "main", NULL);
    gpulap_identity_add_stage(&identity, VK_SHADER_STAGE_FRAGMENT_BIT, &code, "shade", NULL);
    generated_name name;
    gpulap_identity_name(&identity, name);
    if (strlen(strrchr(name, ' ') + 1) != 8)
        abort();
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ')
            abort();
    return 0;
}
