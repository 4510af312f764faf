/* Pushes open scopes, with their names. */
#include "track/record/open_scopes.h"

#include "base/text.h"

const gpulap_site gpulap_label_site = {.name = "", .category = "label", .file = ""};

bool gpulap_open_scopes_push(struct host *host, struct open_scopes *open, const gpulap_site *site, const char *name) {
    const size_t length = gpulap_text_name_length(host, name), depth = open->scopes.count;
    const size_t offset = open->text.count = depth ? open->scopes.items[depth - 1].name_end : 0;
    struct named_scope *scope =
        gpulap_array_reserve(host, &open->text, offset + length + 1) ? gpulap_array_push(host, &open->scopes) : NULL;
    if (!scope)
        return false;
    *scope = (struct named_scope){site, (uint32_t)offset, (uint32_t)(offset + length + 1), false};
    memcpy(open->text.items + offset, name, length);
    open->text.items[offset + length] = '\0';
    return true;
}

void gpulap_open_scopes_free(struct host *host, struct open_scopes *open) {
    gpulap_array_free(host, &open->scopes);
    gpulap_array_free(host, &open->text);
}
