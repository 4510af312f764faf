/* Any text gives the fdinfo parser sizes that are whole or unknown, and names that are safe to print. */
#include "monitor/fdinfo.h"

#include <stdlib.h>
#include <string.h>

static void require_printable(const char *name) {
    for (; *name; name++)
        if ((unsigned char)*name < ' ')
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1), keys[40];
    if (!text)
        return 0;
    memcpy(text, bytes, size);
    struct fdinfo info;
    gpulap_fdinfo_parse(text, &info);
    gpulap_fdinfo_list_keys(text, keys, sizeof keys);
    if (info.dedicated_bytes < GPULAP_UNKNOWN || info.system_bytes < GPULAP_UNKNOWN || strlen(keys) >= sizeof keys)
        abort();
    require_printable(info.driver);
    require_printable(info.device);
    for (size_t i = 0; i < info.engine_count; i++)
        require_printable(info.engines[i].name);
    free(text);
    return 0;
}
