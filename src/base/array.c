/* The growable array. */
#include "base/array.h"

#include <string.h>

void *gpulap_array_grow(struct host *host, void *items, size_t count, size_t *capacity, size_t total,
                        size_t item_bytes) {
    const size_t wanted = GPULAP_MAX(total, *capacity + *capacity / 2 + 4);
    void *grown = wanted <= SIZE_MAX / item_bytes ? gpulap_allocate(host, wanted * item_bytes) : NULL;
    if (!grown)
        return items;
    if (count)
        memcpy(grown, items, count * item_bytes);
    gpulap_free(host, items);
    *capacity = wanted;
    return grown;
}
