/* Reading a pNext chain, and changing a copy of it: the program's own is const, and may lie in read-only memory. */
#ifndef GPULAP_TRACK_PNEXT_H
#define GPULAP_TRACK_PNEXT_H

#include "base/host.h"
#include "track/dispatch/newer.h"

/* Memory that lasts for one Vulkan call. Set `host`, and zero the rest. */
struct call_scratch {
    struct host *host;
    size_t loader_struct_bytes; /* in vkCreateDevice: the size of the loader's own structs, which vk.xml lacks */
    struct scratch_block *blocks;
};

/* Room for `size_bytes`, which begins with a copy of `copied_bytes` from `source`. Null if memory ran out. */
void *gpulap_scratch_copy(struct call_scratch *scratch, const void *source, size_t copied_bytes, size_t size_bytes);
void gpulap_scratch_free(struct call_scratch *scratch);

/* The first struct of this type, or null. */
const void *gpulap_pnext_find(const void *chain, VkStructureType type);

/* Copies the chain as far as its struct of this type, and returns that one's copy. Null, with the chain as good as
 * before, if there is none, or memory ran out, or a struct on the way is newer than gpulap and so of unknown size. */
void *gpulap_pnext_edit(struct call_scratch *scratch, const void **chain, VkStructureType type);

/* Takes the struct of this type out, if there is one. False where gpulap_pnext_edit could not reach it. */
bool gpulap_pnext_remove(struct call_scratch *scratch, const void **chain, VkStructureType type);

bool gpulap_has_extension(const char *const *names, uint32_t count, const char *name);

/* Replaces a list of extensions by a copy that has this one too. */
bool gpulap_add_extension(struct call_scratch *scratch, const char *const **names, uint32_t *count, const char *name);

#endif
