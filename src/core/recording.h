/* What a recorder leaves behind for its frame: a stream of records, in blocks that each own a run of queries.
 *
 * Stamps take queries in the order that they are written, so a record needs no query index, and a block's written
 * queries have no holes, which a copy could not cross. */
#ifndef GPULAP_CORE_RECORDING_H
#define GPULAP_CORE_RECORDING_H

#include "core/page.h"

/* A record is one 64-bit word, and some have more after it. The first three, which the fast path writes, each use a
 * stamp, and hold a site's address beside the tag. */
enum record_tag {
    TAG_BEGIN,
    TAG_NEXT,
    TAG_END,
    TAG_OTHER, /* a record_op in the next 6 bits, and its argument above them */
    TAG_MASK = 3
};

enum record_op {
    OP_NAME,        /* names the next scope. Argument: how many words of text follow */
    OP_END_UNTIMED, /* argument: the status, if the scope had none */
    OP_END_CARRIED, /* argument: a status; it uses a stamp if that is TIMED */
    OP_EXTRA_END,
    OP_MARK,  /* a stamp for the frame's total alone */
    OP_PROBE, /* a stamp directly before the next, to learn what one costs */
    /* One word follows each of the rest. */
    OP_BEGIN_UNTIMED, /* argument: a status. The site follows */
    OP_VALUE,         /* the value follows */
    OP_COUNTS,        /* argument: a status. The block of the statistics query follows, or null */
    OP_ANCHOR,        /* a parent of recordings elsewhere. A word follows, which at retire becomes their list */
    OP_EXECUTE,       /* the VkCommandBuffer of the recording's next secondary follows */
};

#define GPULAP_RECORD(op, argument) ((uint64_t)(argument) << 8 | (uint64_t)(op) << 2 | TAG_OTHER)
#define GPULAP_RECORD_OP(record) ((enum record_op)((record) >> 2 & 63))
#define GPULAP_RECORD_ARGUMENT(record) ((uint32_t)((record) >> 8))
#define GPULAP_TO_WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
#define GPULAP_FROM_WORD(word) ((void *)(uintptr_t)(word))
#define GPULAP_WORDS(size_bytes) ((uint32_t)(((size_bytes) + sizeof(uint64_t) - 1) / sizeof(uint64_t)))

/* How many words follow a record. */
static inline uint32_t gpulap_record_extra_words(uint64_t record) {
    if ((record & TAG_MASK) != TAG_OTHER)
        return 0;
    const enum record_op op = GPULAP_RECORD_OP(record);
    return op == OP_NAME ? GPULAP_RECORD_ARGUMENT(record) : op >= OP_BEGIN_UNTIMED;
}

/* In place of a result that the GPU never wrote. */
#define GPULAP_NO_RESULT UINT64_MAX

/* How a block's results will reach the host. */
enum route {
    ROUTE_HOST_READ,
    ROUTE_OWN_COPY,   /* a copy in the same submitted buffer: if that did not run, neither did the block */
    ROUTE_LATER_COPY, /* a copy in another buffer, which may yet be discarded */
    /* Once they have been collected: */
    ROUTE_ARRIVED,
    ROUTE_OWN_COPY_MISSING,
    ROUTE_READ_FAILED
};

/* Its records follow it in memory. */
struct block {
    _Alignas(uint64_t) struct block *next;
    struct page *page;
    uint64_t *results; /* query_count * page->width of them */
    uint16_t first_query;
    uint16_t query_count; /* queries that were written, not counting the extra slots of multiview */
    uint16_t record_words;
    uint8_t stride; /* slots a query: the number of views */
    uint8_t route;
};

#define GPULAP_BLOCK_WORDS GPULAP_WORDS(sizeof(struct block))

static inline uint64_t *gpulap_block_records(const struct block *block) {
    return (uint64_t *)(block + 1);
}

/* Where a copy puts the block's results. */
static inline uint64_t *gpulap_block_readback(const struct block *block) {
    return block->page->readback.results + (size_t)block->first_query * block->page->width;
}

/* One call of gpulap_submit. */
struct submission {
    struct submission *next;
    gpulap_submission shown;
    bool has_scopes; /* filled in at retire */
};

/* What recordings hold, added up for a frame at retire. */
struct tally {
    uint32_t scopes;
    uint32_t dropped_scopes;
    uint32_t details;  /* at most this many scopes have a gpulap_detail */
    uint32_t resolves; /* that recorded a command */
    uint32_t stamps;   /* these two are worked out at retire */
    uint32_t words;
    uint32_t turn_positions; /* these three are the budget's */
    uint32_t turn_candidates;
    uint32_t turns_taken;
};

struct recording {
    VkCommandBuffer commands;
    struct block *blocks;
    struct block *counts; /* statistics queries, the newest first */
    struct recording *secondaries;
    uint64_t *parent; /* the word of its OP_ANCHOR */
    struct submission *submission;
    _Atomic(gpulap_recorder *) recorder; /* until it has ended */
    struct reusable *source;             /* for a run of a reusable buffer, until its results have been taken */

    struct recording *next;           /* in the frame, the newest first */
    struct recording *next_in_bucket; /* in the frame's index, or among its reruns */
    struct recording *next_sibling;   /* among a primary's secondaries, or an anchor's children */
    struct recording *next_uncopied;  /* among those that the queue's next resolve covers */

    struct tally tally;
    uint64_t reusables_begun; /* when it began: tells which of two recordings of one handle is the newer */
    uint32_t thread_id;
    uint32_t submit_order; /* from 1; 0 if gpulap_submit has not named it */
    uint8_t queue;
    bool is_rerun;        /* it is a run of a reusable buffer */
    bool awaits_execute;  /* it is a secondary that gpulap_execute_commands has not named */
    bool is_untimed;      /* no scope in it can be timed, which was said when it began */
    bool has_site_copies; /* see site_copies.h */
    bool is_executed;     /* it is among a primary's secondaries */
    bool is_refused;      /* it ran twice, so its times mean nothing */
    bool carries;         /* its open scopes stay open */
    bool ends_carried;    /* it has OP_END_CARRIED */
    bool breaks_carrying; /* it lacks a record that one of those two needed */
    bool is_over_limit;
    bool covers_others; /* its resolve waits for earlier work on its queue */
    bool ends_suspended;

    /* Filled in at retire. */
    bool never_ran;
    bool is_placed; /* it has a stamp that can be believed */
    bool is_built;
    uint64_t first_tick;  /* that stamp */
    int64_t offset_ticks; /* and how long after the frame's reference it came */
    int64_t start_ticks;  /* with a parent: the same, or a secondary's; INT64_MAX if it is not known */
};

#endif
