/* The growable array. */
#ifndef GPULAP_BASE_ARRAY_H
#define GPULAP_BASE_ARRAY_H

#include "base/host.h"

/* Zero is an empty array. The macros evaluate their arguments more than once. */
#define GPULAP_ARRAY(type) \
    struct {               \
        type *items;       \
        size_t count;      \
        size_t capacity;   \
    }

/* Makes room for `total` items in all. False, with the array unchanged, if memory ran out. */
#define gpulap_array_reserve(host, array, total)                                                                      \
    ((total) <= (array)->capacity ||                                                                                  \
     ((array)->items =                                                                                                \
          gpulap_array_grow(host, (array)->items, (array)->count, &(array)->capacity, total, sizeof *(array)->items), \
      (total) <= (array)->capacity))

/* Appends an item that is not initialised and returns its address, or null. */
#define gpulap_array_push(host, array) \
    (gpulap_array_reserve(host, array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

#define gpulap_array_free(host, array) \
    (gpulap_free(host, (array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Returns the new storage, or the old if it could not grow. */
void *gpulap_array_grow(struct host *host, void *items, size_t count, size_t *capacity, size_t total,
                        size_t item_bytes);

#endif
