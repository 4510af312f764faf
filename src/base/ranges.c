/* An interval tree, balanced as a treap, so that an allocation with many thousands of bindings stays cheap. */
#include "base/ranges.h"

#include "base/map.h"

static bool is_range_before(uint64_t start, uint64_t tag, const struct range *other) {
    return start != other->start ? start < other->start : tag < other->tag;
}

static uint64_t subtree_reach(const struct range *root, enum range_filter filter) {
    return root ? root->reach[filter] : 0;
}

static uint64_t own_reach(const struct range *range, enum range_filter filter) {
    return filter == RANGES_ALL || range->is_image ? range->end : 0;
}

static struct range *update_reach(struct range *root) {
    for (enum range_filter filter = RANGES_ALL; filter <= RANGES_OF_IMAGES; filter++) {
        const uint64_t left = subtree_reach(root->left, filter), right = subtree_reach(root->right, filter);
        root->reach[filter] = GPULAP_MAX(own_reach(root, filter), GPULAP_MAX(left, right));
    }
    return root;
}

static void split_ranges(struct range *root, const struct range *at, struct range **before, struct range **after) {
    if (!root) {
        *before = *after = NULL;
    } else if (is_range_before(at->start, at->tag, root)) {
        split_ranges(root->left, at, before, &root->left);
        *after = update_reach(root);
    } else {
        split_ranges(root->right, at, &root->right, after);
        *before = update_reach(root);
    }
}

static struct range *join_ranges(struct range *before, struct range *after) {
    if (!before || !after)
        return before ? before : after;
    if (before->priority > after->priority) {
        before->right = join_ranges(before->right, after);
        return update_reach(before);
    }
    after->left = join_ranges(before, after->left);
    return update_reach(after);
}

struct range *gpulap_ranges_insert(struct range *root, struct range *range) {
    range->priority = (uint32_t)gpulap_hash_number(gpulap_hash_number(range->start) ^ range->tag);
    struct range **link = &root;
    for (struct range *above = root; above && above->priority > range->priority; above = *link) {
        for (enum range_filter filter = RANGES_ALL; filter <= RANGES_OF_IMAGES; filter++)
            above->reach[filter] = GPULAP_MAX(above->reach[filter], own_reach(range, filter));
        link = is_range_before(range->start, range->tag, above) ? &above->left : &above->right;
    }
    split_ranges(*link, range, &range->left, &range->right);
    *link = update_reach(range);
    return root;
}

struct range *gpulap_ranges_remove(struct range *root, const struct range *range) {
    if (root == range)
        return join_ranges(root->left, root->right);
    struct range **link = is_range_before(range->start, range->tag, root) ? &root->left : &root->right;
    *link = gpulap_ranges_remove(*link, range);
    const bool gave_reach = root->reach[RANGES_ALL] == range->end || root->reach[RANGES_OF_IMAGES] == range->end;
    return gave_reach ? update_reach(root) : root;
}

struct range *gpulap_ranges_find_from(struct range *root, uint64_t start, uint64_t tag) {
    struct range *found = NULL;
    while (root) {
        const bool is_too_early = root->start != start ? root->start < start : root->tag < tag;
        found = is_too_early ? found : root;
        root = is_too_early ? root->right : root->left;
    }
    return found;
}

struct range *gpulap_ranges_find(struct range *root, uint64_t start, uint64_t tag) {
    while (root && (root->start != start || root->tag != tag))
        root = is_range_before(start, tag, root) ? root->left : root->right;
    return root;
}

/* Moves *position over the subtree's ranges that start before `end`, and returns the gaps that it crossed. */
static uint64_t sweep_ranges(const struct range *root, enum range_filter filter, uint64_t *position, uint64_t end) {
    uint64_t gaps = 0;
    for (; root && root->reach[filter] > *position && *position < end; root = root->right) {
        if (root->start > *position)
            gaps += sweep_ranges(root->left, filter, position, end);
        else /* all to the left start before *position too, so they leave no gap */
            *position = GPULAP_MAX(*position, subtree_reach(root->left, filter));
        if (root->start >= end)
            break;
        if (own_reach(root, filter) > *position) {
            gaps += root->start > *position ? root->start - *position : 0;
            *position = root->end;
        }
    }
    return gaps;
}

uint64_t gpulap_ranges_uncovered(const struct range *root, enum range_filter filter, uint64_t start, uint64_t end) {
    const uint64_t gaps = sweep_ranges(root, filter, &start, end);
    return gaps + (start < end ? end - start : 0);
}

void gpulap_ranges_visit(struct range *root, void (*visit)(void *context, struct range *range), void *context) {
    for (struct range *right; root; root = right) {
        right = root->right;
        gpulap_ranges_visit(root->left, visit, context);
        visit(context, root);
    }
}
