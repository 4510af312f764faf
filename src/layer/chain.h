/* Reading a pNext chain, and changing a copy of it: the program's own is const, and may lie in read-only memory. */
#ifndef GPULAP_LAYER_CHAIN_H
#define GPULAP_LAYER_CHAIN_H

#include "layer/layer.h"

/* Memory that lasts for one call. Zero is empty. */
struct scratch {
    struct scratch_block *blocks;
};

/* Room for `size_bytes`, which begins with a copy of `copied_bytes` from `source`. Null if memory ran out. */
void *scratch_copy(struct scratch *scratch, const void *source, size_t copied_bytes, size_t size_bytes);
void scratch_free(struct scratch *scratch);

/* The first struct of this type, or null. */
const void *chain_find(const void *chain, VkStructureType type);

/* Copies the chain as far as its struct of this type, and returns that one's copy. Null, with the chain as good as
 * before, if there is none, or memory ran out, or a struct on the way is newer than the layer and so of unknown size.
 */
void *chain_edit(struct scratch *scratch, const void **chain, VkStructureType type);

/* Takes the struct of this type out, if there is one. False where chain_edit could not reach it. */
bool chain_remove(struct scratch *scratch, const void **chain, VkStructureType type);

bool has_name(const char *const *names, uint32_t count, const char *name);

/* Replaces a list of extensions by a copy that has this one too. */
bool add_name(struct scratch *scratch, const char *const **names, uint32_t *count, const char *name);

#endif
