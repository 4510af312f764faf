/* Sorting for the render thread. The C library's qsort may call malloc, behind the back of the caller's allocator. */
#ifndef GPULAP_BASE_SORT_H
#define GPULAP_BASE_SORT_H

#include <stddef.h>

/* As qsort: not stable. It allocates nothing, and takes linear time on items that are in order already. */
void gpulap_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *));

/* The value that sorting would put at `rank`, among some tens that are no NAN. It overwrites them. 0 if there is none.
 */
double gpulap_select(double *values, size_t count, size_t rank);

/* -1, 0 or 1, for writing a comparison. */
#define GPULAP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
