/* The scopes that are open in a command buffer or on a queue, outermost first, with copies of their names. */
#ifndef GPULAP_TRACK_OPEN_SCOPES_H
#define GPULAP_TRACK_OPEN_SCOPES_H

#include "base/array.h"

extern const gpulap_site gpulap_label_site;

struct named_scope {
    const gpulap_site *site; /* its category tells the kind of scope */
    uint32_t name_offset, name_end;
    bool has_ended; /* but stays open until the end of a render pass that began inside it */
};

/* Zero is empty. To pop a scope, lower `scopes.count`. */
struct open_scopes {
    GPULAP_ARRAY(struct named_scope) scopes;
    GPULAP_ARRAY(char) text;
};

/* False if memory ran out. */
bool gpulap_open_scopes_push(struct host *host, struct open_scopes *open, const gpulap_site *site, const char *name);
void gpulap_open_scopes_free(struct host *host, struct open_scopes *open);

static inline const char *gpulap_open_scope_name(const struct open_scopes *open, size_t index) {
    return open->text.items + open->scopes.items[index].name_offset;
}

#endif
