/* The scopes that are open in a command buffer or on a queue, outermost first, with copies of their run-time names. */
#ifndef GPULAP_TRACK_RECORD_OPEN_SCOPES_H
#define GPULAP_TRACK_RECORD_OPEN_SCOPES_H

#include "base/array.h"

extern const gpulap_site gpulap_label_site;

/* Where a scope comes from. The ends of one kind close only scopes of that kind. */
enum scope_kind {
    KIND_MACRO,
    KIND_LABEL,
    KIND_PASS
};

struct named_scope {
    const gpulap_site *site;
    uint32_t name_offset, name_end; /* equal if it has its site's name */
    uint8_t kind;
    bool has_ended; /* but stays open until the scopes of other kinds that began inside it end */
    bool is_merged; /* it has the name of the one before, and is no scope of its own */
};

/* Zero is empty. To pop a scope, lower `scopes.count`. */
struct open_scopes {
    GPULAP_ARRAY(struct named_scope) scopes;
    GPULAP_ARRAY(char) text;
};

/* Gives the innermost scope a name. `length` may be SIZE_MAX for a terminated one. If memory ran out, pops the scope.
 */
struct named_scope *gpulap_open_scopes_name(struct host *host, struct open_scopes *open, const char *name,
                                            size_t length);

/* `name` is null for the site's. Returns the scope, or null if memory ran out. */
static inline struct named_scope *gpulap_open_scopes_push(struct host *host, struct open_scopes *open,
                                                          enum scope_kind kind, const gpulap_site *site,
                                                          const char *name, size_t length) {
    const uint32_t offset = open->scopes.count ? open->scopes.items[open->scopes.count - 1].name_end : 0;
    struct named_scope *scope = gpulap_array_push(host, &open->scopes);
    if (scope)
        *scope = (struct named_scope){.site = site, .name_offset = offset, .name_end = offset, .kind = (uint8_t)kind};
    return scope && name ? gpulap_open_scopes_name(host, open, name, length) : scope;
}

/* Null for a scope that has its site's. */
static inline const char *gpulap_own_name(const struct open_scopes *open, const struct named_scope *scope) {
    return scope->name_offset == scope->name_end ? NULL : open->text.items + scope->name_offset;
}

static inline const char *gpulap_name_at(const struct open_scopes *open, size_t index) {
    const struct named_scope *scope = &open->scopes.items[index];
    return scope->name_offset == scope->name_end ? scope->site->name : open->text.items + scope->name_offset;
}

static inline size_t gpulap_own_name_length(const struct named_scope *scope) {
    return scope->name_end - scope->name_offset - (size_t)1;
}

/* Pushes all of `from`. False if memory ran out. */
bool gpulap_open_scopes_append(struct host *host, struct open_scopes *open, const struct open_scopes *from);

/* The index of the outermost label with this name among the first `count` scopes, or `count`. */
size_t gpulap_find_open_label(const struct open_scopes *open, size_t count, const char *name);

void gpulap_open_scopes_free(struct host *host, struct open_scopes *open);

#endif
