/* Copies of pNext chains and of lists of extensions. */
#include "layer/chain.h"

#include "vulkan_lists.h"

#include <string.h>

struct scratch_block {
    struct scratch_block *next;
    uint64_t memory[];
};

void *scratch_copy(struct scratch *scratch, const void *source, size_t copied_bytes, size_t size_bytes) {
    struct scratch_block *block = gpulap_allocate(&layer_host, sizeof *block + size_bytes);
    if (!block)
        return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    return copied_bytes ? memcpy(block->memory, source, copied_bytes) : block->memory;
}

void scratch_free(struct scratch *scratch) {
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        gpulap_free(&layer_host, block);
    }
}

const void *chain_find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

/* 0 if it is not known. */
static size_t struct_size(VkStructureType type) {
    static const struct {
        VkStructureType type;
        uint32_t size_bytes;
    } structs[] = {{VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
                   {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT,
                    sizeof(VkPhysicalDeviceFrameBoundaryFeaturesEXT)},
#define LIST_STRUCT(type, name) {type, sizeof(name)},
                   CHAINED_STRUCTS(LIST_STRUCT)};
    for (size_t i = 0; i < GPULAP_COUNT_OF(structs); i++)
        if (structs[i].type == type)
            return structs[i].size_bytes;
    return 0;
}

/* Makes the struct at *link a copy, and returns it. */
static VkBaseInStructure *copy_link(struct scratch *scratch, const VkBaseInStructure **link) {
    const size_t size_bytes = struct_size((*link)->sType);
    VkBaseInStructure *copy = size_bytes ? scratch_copy(scratch, *link, size_bytes, size_bytes) : NULL;
    if (copy)
        *link = copy;
    return copy;
}

/* Copies the structs before one that is in the chain, and returns the place that points to it. */
static const VkBaseInStructure **reach(struct scratch *scratch, const VkBaseInStructure **link, VkStructureType type) {
    while (link && (*link)->sType != type) {
        VkBaseInStructure *copy = copy_link(scratch, link);
        link = copy ? &copy->pNext : NULL;
    }
    return link;
}

void *chain_edit(struct scratch *scratch, const void **chain, VkStructureType type) {
    const VkBaseInStructure *first = *chain, **link = chain_find(first, type) ? reach(scratch, &first, type) : NULL;
    void *copy = link ? copy_link(scratch, link) : NULL;
    *chain = first;
    return copy;
}

bool chain_remove(struct scratch *scratch, const void **chain, VkStructureType type) {
    if (!chain_find(*chain, type))
        return true;
    const VkBaseInStructure *first = *chain, **link = reach(scratch, &first, type);
    if (link)
        *link = (*link)->pNext;
    *chain = first;
    return link != NULL;
}

bool has_name(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

bool add_name(struct scratch *scratch, const char *const **names, uint32_t *count, const char *name) {
    if (has_name(*names, *count, name))
        return true;
    const char **longer = scratch_copy(scratch, *names, *count * sizeof *longer, (*count + 1) * sizeof *longer);
    if (!longer)
        return false;
    longer[(*count)++] = name;
    *names = longer;
    return true;
}
