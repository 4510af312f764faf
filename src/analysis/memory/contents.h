/* What fills device memory at one moment, in groups by name. Each byte is in one group. */
#ifndef GPULAP_ANALYSIS_CONTENTS_H
#define GPULAP_ANALYSIS_CONTENTS_H

#include "analysis/memory/moments.h"

enum content_kind {
    CONTENT_IMAGES,
    CONTENT_BUFFERS,
    CONTENT_UNBOUND,
    CONTENT_DRIVER,
    CONTENT_KIND_COUNT
};

/* What is of one kind and heap, and has names that differ only in their numbers. */
struct content_group {
    uint64_t key;
    char *name;             /* with # for each number that differs; may be "" */
    bool is_name_of_memory; /* the group has no name of its own, and goes by that of the allocations that it is in */
    enum content_kind kind;
    int32_t heap;
    int64_t count;        /* of objects, or of the allocations that have unbound bytes */
    double size_bytes;    /* where bindings overlap, an image has the bytes before a buffer, and then the smaller */
    double aliased_bytes; /* bound as well, but in the size of another binding */
};

/* Zero is empty. */
struct memory_contents {
    GPULAP_ARRAY(struct content_group) groups; /* largest first */
    double size_bytes, kind_bytes[CONTENT_KIND_COUNT];
};

struct memory_contents group_contents(struct host *host, const struct moments *moments, enum moment moment);

/* The groups that are larger in `after`, with the differences in place of their counts and sizes. The totals are the
 * differences of the totals, so they allow for what shrank. */
struct memory_contents find_growth(struct host *host, const struct memory_contents *before,
                                   const struct memory_contents *after);

void free_contents(struct host *host, struct memory_contents *contents);

const char *content_kind_name(enum content_kind kind);

/* Such as: the images "tile #", or: unnamed buffers in "staging". For gpulap_free. */
char *describe_group(struct host *host, const struct content_group *group);

#endif
