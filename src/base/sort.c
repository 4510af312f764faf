/* Heapsort. */
#include "base/sort.h"

struct sort_heap {
    unsigned char *items;
    size_t item_bytes;
    int (*compare)(const void *, const void *);
};

static int heap_is_less(const struct sort_heap *heap, size_t a, size_t b) {
    return heap->compare(heap->items + a * heap->item_bytes, heap->items + b * heap->item_bytes) < 0;
}

static void heap_swap(const struct sort_heap *heap, size_t a, size_t b) {
    const size_t size = heap->item_bytes;
    unsigned char *restrict left = heap->items + a * size, *restrict right = heap->items + b * size;
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = left[i];
        left[i] = right[i];
        right[i] = byte;
    }
}

static void heap_sift_down(const struct sort_heap *heap, size_t parent, size_t count) {
    for (size_t child = 2 * parent + 1; child < count; parent = child, child = 2 * parent + 1) {
        if (child + 1 < count && heap_is_less(heap, child, child + 1))
            child++;
        if (!heap_is_less(heap, parent, child))
            return;
        heap_swap(heap, parent, child);
    }
}

void gpulap_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *)) {
    const struct sort_heap heap = {items, item_bytes, compare};
    size_t in_order = 1;
    while (in_order < count && !heap_is_less(&heap, in_order, in_order - 1))
        in_order++;
    if (in_order >= count)
        return;
    for (size_t parent = count / 2; parent-- > 0;)
        heap_sift_down(&heap, parent, count);
    while (--count) {
        heap_swap(&heap, 0, count);
        heap_sift_down(&heap, 0, count);
    }
}

double gpulap_select(double *values, size_t count, size_t rank) {
    while (rank < count) {
        const double pivot = values[count / 2];
        size_t below = 0, above = 0, kept = 0;
        for (size_t i = 0; i < count; i++) {
            below += values[i] < pivot;
            above += values[i] > pivot;
        }
        if (rank >= below && rank < count - above)
            return pivot;
        const double side = rank < below ? -1 : 1;
        for (size_t i = 0; i < count; i++) {
            values[kept] = values[i];
            kept += side * values[i] > side * pivot;
        }
        rank -= rank < below ? 0 : count - above;
        count = kept;
    }
    return 0;
}
