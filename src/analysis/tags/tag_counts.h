/* How many frames have each value of each tag, in bounded memory. */
#ifndef GPULAP_ANALYSIS_TAG_COUNTS_H
#define GPULAP_ANALYSIS_TAG_COUNTS_H

#include "analysis/common/frame_range.h"
#include "analysis/tags/tag_history.h"
#include "base/map.h"

#define MAX_COUNTED_VALUES 256 /* of one key */

struct tag_count {
    char *key;
    char *value; /* null for all the values past the limit */
    bool is_built_in;
    uint64_t frames;
    struct frame_range ids; /* the first frame that has it, and the last */
};

/* Zero is empty. */
struct tag_counts {
    GPULAP_ARRAY(struct tag_count) rows;
    struct map indices;      /* by the hash of a key and a value */
    struct map value_counts; /* by the hash of a key */
};

void count_frame_tags(struct tag_counts *counts, const struct tag_history *history, gpulap_frame_id id);
void add_tag_counts(struct host *host, struct tag_counts *counts, const struct tag_counts *other);

/* By key, and then the commonest value first. Nothing can be added afterwards. */
void sort_tag_counts(struct tag_counts *counts);

void free_tag_counts(struct host *host, struct tag_counts *counts);

/* The end of the sorted rows that have the key of `first`. */
const struct tag_count *end_of_key(const struct tag_counts *counts, const struct tag_count *first);

#endif
