/* Numbers each label, which is a name with its site, by content and at the cost of about one string comparison. */
#ifndef GPULAP_CAPTURE_LABELS_H
#define GPULAP_CAPTURE_LABELS_H

#include "model/names.h"

/* The first three are numbers in `labels.texts`. */
struct label_key {
    uint32_t name, category, file, line, flags;
};

struct label {
    const char *name;
    struct label_key key;
    uint32_t follower; /* the label that came after it last time, and so probably will again */
};

/* Caches the number of the text at an address. It holds only during one call of the sink. */
struct known_text {
    const char *address;
    uint32_t number;
};

struct known_label {
    const char *name;
    const gpulap_site *site;
    uint32_t number;
    uint32_t call;
};

/* Zero is an empty table. */
struct labels {
    struct names texts;
    struct names keys;
    GPULAP_ARRAY(struct label) list; /* by number */
    size_t largest_call;
    uint32_t call;
    uint32_t previous;
    struct known_text category, file;
    struct known_label known[128];
};

/* Begins a call of a sink with roughly `count` labels. Returns true if the table had grown so far past any one
 * call's needs that it was cleared, which is what bounds its memory. */
bool gpulap_labels_begin_call(struct labels *labels, size_t count);

uint32_t gpulap_labels_search(struct host *host, struct labels *labels, const char *name, const gpulap_site *site);

/* The label's number: `list.count` if it is new. GPULAP_NO_NAME if memory ran out. */
static GPULAP_INLINE uint32_t gpulap_labels_number(struct host *host, struct labels *labels, const char *name,
                                                   const gpulap_site *site) {
    const uint64_t mixed = ((uintptr_t)name ^ (uintptr_t)site << 7) * UINT64_C(0x9e3779b97f4a7c15);
    struct known_label *known = &labels->known[(mixed >> 57) % GPULAP_COUNT_OF(labels->known)];
    if (known->call == labels->call && known->name == name && known->site == site)
        return labels->previous = known->number;
    const uint32_t number = gpulap_labels_search(host, labels, name, site);
    if (GPULAP_LIKELY(number != GPULAP_NO_NAME))
        *known = (struct known_label){name, site, number, labels->call};
    return number;
}

void gpulap_labels_clear(struct labels *labels);
void gpulap_labels_free(struct host *host, struct labels *labels);

#endif
