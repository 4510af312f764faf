/* Copies of pNext chains and of lists of extensions. */
#include "track/dispatch/pnext.h"

#include "track/dispatch/lists.h"

#include <string.h>

struct scratch_block {
    struct scratch_block *next;
    uint64_t memory[];
};

void *gpulap_scratch_copy(struct call_scratch *scratch, const void *source, size_t copied_bytes, size_t size_bytes) {
    struct scratch_block *block = gpulap_allocate(scratch->host, sizeof *block + size_bytes);
    if (!block)
        return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    return copied_bytes ? memcpy(block->memory, source, copied_bytes) : block->memory;
}

void gpulap_scratch_free(struct call_scratch *scratch) {
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        gpulap_free(scratch->host, block);
    }
}

const void *gpulap_pnext_find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

/* 0 if it is not known. */
static size_t chained_struct_bytes(VkStructureType type) {
    struct alignment_probe {
        char first;
        uint64_t wide;
    };
    static const struct {
        uint32_t type, size_bytes;
    } structs[] = {
#define LIST_STRUCT(name, type, on_64, on_32, packed) \
    {type, sizeof(void *) == 8 ? (on_64) : offsetof(struct alignment_probe, wide) == 8 ? (on_32) : (packed)},
        GPULAP_CHAINED_STRUCTS(LIST_STRUCT)}; /* NOLINT(bugprone-branch-clone) */
    for (size_t i = 0; i < GPULAP_COUNT_OF(structs); i++)
        if (structs[i].type == (uint32_t)type)
            return structs[i].size_bytes;
    return 0;
}

/* Makes the struct at *link a copy, and returns it. */
static VkBaseInStructure *copy_link(struct call_scratch *scratch, const VkBaseInStructure **link) {
    const bool is_loaders = (*link)->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    const size_t size_bytes = is_loaders ? scratch->loader_struct_bytes : chained_struct_bytes((*link)->sType);
    VkBaseInStructure *copy = size_bytes ? gpulap_scratch_copy(scratch, *link, size_bytes, size_bytes) : NULL;
    if (copy)
        *link = copy;
    return copy;
}

/* Copies the structs before one that is in the chain, and returns the place that points to it. */
static const VkBaseInStructure **copy_up_to(struct call_scratch *scratch, const VkBaseInStructure **link,
                                            VkStructureType type) {
    while (link && (*link)->sType != type) {
        VkBaseInStructure *copy = copy_link(scratch, link);
        link = copy ? &copy->pNext : NULL;
    }
    return link;
}

void *gpulap_pnext_edit(struct call_scratch *scratch, const void **chain, VkStructureType type) {
    const VkBaseInStructure *first = *chain,
                            **link = gpulap_pnext_find(first, type) ? copy_up_to(scratch, &first, type) : NULL;
    void *copy = link ? copy_link(scratch, link) : NULL;
    *chain = first;
    return copy;
}

bool gpulap_pnext_remove(struct call_scratch *scratch, const void **chain, VkStructureType type) {
    if (!gpulap_pnext_find(*chain, type))
        return true;
    const VkBaseInStructure *first = *chain, **link = copy_up_to(scratch, &first, type);
    if (link)
        *link = (*link)->pNext;
    *chain = first;
    return link != NULL;
}

bool gpulap_has_extension(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

bool gpulap_add_extension(struct call_scratch *scratch, const char *const **names, uint32_t *count, const char *name) {
    if (gpulap_has_extension(*names, *count, name))
        return true;
    const char **longer = gpulap_scratch_copy(scratch, *names, *count * sizeof *longer, (*count + 1) * sizeof *longer);
    if (!longer)
        return false;
    longer[(*count)++] = name;
    *names = longer;
    return true;
}
