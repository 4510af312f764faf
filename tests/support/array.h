/* A growable array for tests, which aborts when memory runs out. */
#ifndef TESTS_SUPPORT_ARRAY_H
#define TESTS_SUPPORT_ARRAY_H

#include <stdlib.h>

/* Zero is an empty array. The macros evaluate their arguments more than once. */
#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `total` items in all. */
#define array_reserve(array, total) \
    ((array)->items = array_grow((array)->items, &(array)->capacity, total, sizeof *(array)->items))

/* Appends an item that is not initialised, and returns its address. */
#define array_push(array) (array_reserve(array, (array)->count + 1), &(array)->items[(array)->count++])

#define array_free(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

static inline void *array_grow(void *items, size_t *capacity, size_t total, size_t item_bytes) {
    if (items && total <= *capacity)
        return items;
    *capacity = total + total / 2 + 4;
    void *grown = realloc(items, *capacity * item_bytes);
    if (!grown)
        abort();
    return grown;
}

#endif
