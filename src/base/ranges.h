/* The bound ranges of one allocation, which may overlap, and how many bytes they cover. */
#ifndef GPULAP_BASE_RANGES_H
#define GPULAP_BASE_RANGES_H

#include <stdbool.h>
#include <stdint.h>

enum range_filter {
    RANGES_ALL,
    RANGES_OF_IMAGES
};

/* A node of a treap ordered by start and tag, which the caller sets with `end` and `is_image`. Null is no ranges. */
struct range {
    struct range *left, *right;
    uint64_t start, end, tag;
    uint64_t reach[2]; /* the largest end in this subtree, by filter */
    uint32_t priority;
    bool is_image;
};

/* These two return the new root. */
struct range *gpulap_ranges_insert(struct range *root, struct range *range);
struct range *gpulap_ranges_remove(struct range *root, const struct range *range);

/* The range with this start and tag, or null. */
struct range *gpulap_ranges_find(struct range *root, uint64_t start, uint64_t tag);

/* The first range that does not come before this start and tag, or null. */
struct range *gpulap_ranges_find_from(struct range *root, uint64_t start, uint64_t tag);

/* How many bytes from `start` to `end` lie in no range that passes the filter. */
uint64_t gpulap_ranges_uncovered(const struct range *root, enum range_filter filter, uint64_t start, uint64_t end);

/* Visits the ranges in order. `visit` may free the one that it is given, if the whole tree is being dropped. */
void gpulap_ranges_visit(struct range *root, void (*visit)(void *context, struct range *range), void *context);

#endif
