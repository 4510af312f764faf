/* A recording: what a recorder leaves behind for its frame. It is a stream of records, in blocks that each own a range
 * of queries.
 *
 * Stamps take queries in the order that they are written, so a record needs no query index, and a block's written
 * queries have no holes, which a copy could not cross. */
#ifndef GPULAP_CORE_RECORD_RECORDING_H
#define GPULAP_CORE_RECORD_RECORDING_H

#include "core/budget/sampling.h"
#include "core/queries/block.h"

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
    OP_END_SHARED,  /* ends at the last stamp. Argument: whether an earlier recording began the scope */
    OP_NO_STAMP,    /* the next shared record has no stamp to share. Argument: the status that says why */
    OP_EXTRA_END,
    OP_FRAME_STAMP, /* a stamp for the frame's total alone */
    OP_PROBE,       /* a stamp directly before the next, to learn what one costs */
    OP_SAMPLE,      /* the open scope could have sat out. Argument: its sampled_path, above 16 bits of its chance */
    OP_SPAN,        /* a stamp for the budget. Argument: a span_edge, 2 if it shares the last one, and 4 x its pair */
    OP_NUMBER,      /* numbers the open scope among those of its path. Argument: whether it continues the last */
    OP_MARKER,      /* a buffer marker. Argument: marker_flag bits */
    /* One word follows each of the rest. */
    OP_BEGIN_UNTIMED, /* argument: a status. The site follows */
    OP_BEGIN_SHARED,  /* begins at the last stamp. The site follows */
    OP_VALUE,         /* the value follows */
    OP_STATISTICS,    /* argument: a status. The block of the pipeline statistics query follows, or null */
    OP_ANCHOR,        /* the open scope is the parent of other recordings. At retire the word becomes their list */
    OP_COMMANDS,      /* counts for the open scope. Argument: draws. Dispatches follow, above 32 bits of barriers */
    OP_EXECUTE,       /* the VkCommandBuffer of the recording's next secondary follows */
};

enum marker_flag {
    MARKER_AFTER_WORK = 1,    /* work may lie between the record before and this one */
    MARKER_AT_BOTTOM = 2,     /* it is written once all earlier work has finished, and not as the GPU comes to it */
    MARKER_BEFORE_BARRIER = 4 /* no later work begins before it is written */
};

#define GPULAP_RECORD(op, argument) ((uint64_t)(argument) << 8 | (uint64_t)(op) << 2 | TAG_OTHER)
#define GPULAP_RECORD_OP(record) ((enum record_op)((record) >> 2 & 63))
#define GPULAP_RECORD_ARGUMENT(record) ((uint32_t)((record) >> 8))
#define GPULAP_TO_WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
#define GPULAP_FROM_WORD(word) ((void *)(uintptr_t)(word))

/* How many words follow a record. */
static inline uint32_t gpulap_record_extra_words(uint64_t record) {
    if ((record & TAG_MASK) != TAG_OTHER)
        return 0;
    const enum record_op op = GPULAP_RECORD_OP(record);
    return op == OP_NAME ? GPULAP_RECORD_ARGUMENT(record) : op >= OP_BEGIN_UNTIMED;
}

struct listed_semaphore {
    struct listed_semaphore *next;
    gpulap_semaphore_use use;
    char name[];
};

/* One call of gpulap_submit, or one tracked batch. */
struct submission {
    struct submission *next;
    int64_t time_ns;
    int64_t host_signal_ns; /* the latest that it waited for, or 0 */
    uint32_t thread_id;
    uint32_t number; /* on its queue */
    uint8_t queue;
    bool is_tracked;
    bool is_partly_timed; /* its first and last stamps may leave some of its work out */
    uint16_t semaphore_count;
    struct listed_semaphore *semaphores; /* the last first */
    uint32_t index;                      /* among its frame's */
};

struct recording_counts {
    uint32_t scopes;
    uint32_t dropped_scopes;
    uint32_t details;  /* at most this many scopes have a gpulap_detail */
    uint32_t resolves; /* that recorded a command */
    struct sampling_counts sampling;
};

struct recording {
    VkCommandBuffer commands;
    struct block *blocks;
    struct block *statistics; /* pipeline statistics queries, the newest first */
    struct recording *secondaries;
    uint64_t *parent; /* the word of its OP_ANCHOR */
    const struct submission *submission;
    _Atomic(gpulap_recorder *) recorder; /* until it has ended */
    struct reusable *source;             /* for a run of a reusable buffer, until its results have been collected */
    _Atomic uint32_t *markers;           /* the words of its marker slot, or null */
    const struct block *last_copied;     /* the last block that a resolve of its own copies, or null */

    struct recording *next;           /* in the frame, the newest first */
    struct recording *next_in_bucket; /* in the frame's index, or among its runs of reusable buffers */
    struct recording *next_sibling;   /* among a primary's secondaries */
    struct recording *next_uncopied;  /* among those that the queue's next resolve covers */

    uint64_t reusables_begun; /* when it began: tells which of two recordings of one handle is the newer */
    /* Orders all that gpulap_submit has named, from 1. The watchdog reads what else that call sets only after this. */
    _Atomic uint64_t submit_number;
    struct recording_counts counts;
    uint32_t index; /* among its frame's recordings */
    uint32_t thread_id;
    uint32_t submit_order; /* from 1; 0 if gpulap_submit has not named it */
    uint8_t queue;
    uint8_t first_queue; /* the one that it was begun for */
    bool is_secondary;
    bool is_reusable_run;
    bool is_tracked;      /* by src/track, whose calls a diagnostic must then name */
    bool awaits_execute;  /* it is a secondary that gpulap_execute_commands has not named */
    bool is_executed;     /* it is among a primary's secondaries */
    bool is_untimed;      /* no scope in it can be timed, which was said when it began */
    bool is_partly_timed; /* scopes before its first stamp or after its last may have been left out */
    bool is_ambiguous;    /* its results could be another run's, so they are not used */
    bool has_site_copies; /* see frame/site_copies.h */
    bool carries;         /* its open scopes stay open */
    bool ends_carried;    /* it has OP_END_CARRIED */
    bool breaks_carrying; /* it lacks a record that one of those two needed */
    bool is_over_limit;   /* of scopes in a frame */
    bool copies_others;   /* its resolve waits for earlier work on its queue */
    bool ends_suspended;
    bool needs_earlier_stamp; /* it shares the last stamp of whatever ran before it */
    bool lacks_earlier_stamp; /* and work ran after that stamp */
};

static inline void gpulap_await_own_copy(struct recording *recording, struct block *block) {
    gpulap_block_await_copy(block, BLOCK_OWN_COPY);
    recording->last_copied = block;
}

typedef void recording_visitor(void *user, struct recording *recording);

#endif
