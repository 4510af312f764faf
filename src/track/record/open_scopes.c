/* Keeps the names of open scopes. */
#include "track/record/open_scopes.h"

#include "base/text.h"

const gpulap_site gpulap_label_site = {.name = "", .category = "label", .file = ""};

struct named_scope *gpulap_open_scopes_name(struct host *host, struct open_scopes *open, const char *name,
                                            size_t length) {
    struct named_scope *scope = &open->scopes.items[open->scopes.count - 1];
    length = GPULAP_MIN(length == SIZE_MAX ? strlen(name) : length, GPULAP_MAX_NAME_BYTES + 1);
    open->text.count = scope->name_offset;
    if (!gpulap_array_reserve(host, &open->text, scope->name_offset + length + 1)) {
        open->scopes.count--;
        return NULL;
    }
    char *copy = memcpy(open->text.items + scope->name_offset, name, length);
    copy[length] = '\0';
    if (length > GPULAP_MAX_NAME_BYTES) {
        length = gpulap_text_name_length(host, copy);
        copy[length] = '\0';
    }
    scope->name_end = (uint32_t)(scope->name_offset + length + 1);
    return scope;
}

bool gpulap_open_scopes_append(struct host *host, struct open_scopes *open, const struct open_scopes *from) {
    for (size_t i = 0; i < from->scopes.count; i++) {
        const struct named_scope *scope = &from->scopes.items[i];
        if (!gpulap_open_scopes_push(host, open, (enum scope_kind)scope->kind, scope->site,
                                     gpulap_own_name(from, scope), SIZE_MAX))
            return false;
    }
    return true;
}

size_t gpulap_find_open_label(const struct open_scopes *open, size_t count, const char *name) {
    size_t index = 0;
    while (index < count &&
           (open->scopes.items[index].kind != KIND_LABEL || strcmp(gpulap_name_at(open, index), name) != 0))
        index++;
    return index;
}

void gpulap_open_scopes_free(struct host *host, struct open_scopes *open) {
    gpulap_array_free(host, &open->scopes);
    gpulap_array_free(host, &open->text);
}
