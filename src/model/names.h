/* The interner: gives each distinct text a small number, counted from 0, and keeps a copy of it. */
#ifndef GPULAP_MODEL_NAMES_H
#define GPULAP_MODEL_NAMES_H

#include "base/array.h"
#include "base/map.h"

#define GPULAP_NO_NAME UINT32_MAX

/* The longest text that is kept whole. It is above the limit of names, so that it holds a file's path too. */
#define GPULAP_MAX_TEXT_BYTES 4096

struct name {
    const char *text; /* terminated, and in place until the table is cleared */
    size_t length;
};

/* Zero is an empty table. */
struct names {
    GPULAP_ARRAY(struct name) list; /* by number */
    struct map numbers;
    GPULAP_ARRAY(char *) slabs;
    size_t stored_bytes; /* how far the slabs, end to end, are taken */
};

/* The number of these bytes, which need not be text: `list.count` if they are new. GPULAP_NO_NAME if memory ran out. */
uint32_t gpulap_names_intern(struct host *host, struct names *names, const void *text, size_t length);

/* Gives a text the next number without looking for it, for a table that is only ever read by number. */
uint32_t gpulap_names_append(struct host *host, struct names *names, const void *text, size_t length);

/* Forgets every text, and keeps the memory. */
void gpulap_names_clear(struct names *names);
void gpulap_names_free(struct host *host, struct names *names);

#endif
