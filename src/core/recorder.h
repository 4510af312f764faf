/* The recorder: the state of one command buffer while it is being recorded. */
#ifndef GPULAP_CORE_RECORDER_H
#define GPULAP_CORE_RECORDER_H

#include "core/frame.h"

#include <gpulap/commands.h>

/* What sets an open scope apart from those of the fast path, which have no flag. */
enum scope_flag {
    SCOPE_UNTIMED = 1,
    SCOPE_UNRECORDED = 2,
    SCOPE_LABELLED = 4,
    SCOPE_COUNTING = 8,
    SCOPE_ANCHORED = 16
};

struct pass_state {
    uint8_t views;  /* slots that a query takes here */
    bool is_inside; /* a declared pass, or the one that a secondary continues */
    bool will_suspend;
    bool is_barred; /* no command may be added: the contents are secondaries, or the pass is suspended */
};

/* The statistics query that is active. */
struct counting {
    struct block *block; /* null if there is none */
    uint64_t *record;
    bool began_in_pass;
    bool is_overdue; /* its scope has ended at a place where the query cannot */
};

struct gpulap_recorder {
    /* All that the fast path touches; space.c keeps it safe. */
    uint64_t *cursor;
    VkCommandBuffer commands;
    VkQueryPool pool;
    PFN_vkCmdWriteTimestamp write_timestamp;
    uint32_t query;
    uint32_t room;  /* how many scopes may begin without a check */
    uint32_t depth; /* open scopes */
    uint32_t floor; /* scopes deeper than this may end without a check */

    struct gpu *gpu;
    struct recording *recording; /* null when there are only labels to write */
    struct frame *frame;         /* one of these two is set where there is a recording */
    struct reusable *reusable;
    struct block *block;
    struct page *page;
    uint64_t *cursor_end;
    uint32_t query_end;
    uint32_t next_run_words; /* runs double, so that busy recorders seldom meet */
    uint32_t next_run_queries;
    uint32_t expected_stamps; /* beyond the queries taken so far */
    uint32_t granted;         /* `room` when it was last set */
    uint32_t reported;        /* scopes that the frame's count includes */

    uint32_t flagged;     /* open scopes that have a flag */
    uint32_t overflow;    /* open scopes past the depth limit */
    uint32_t labels_owed; /* labels whose scope ended where no command may be added */
    uint32_t late_ends;   /* scopes that were still open when it ended or carried them */
    uint32_t place;       /* in `awaiting_ends` */
    uint8_t refusal;      /* the status of every scope, or TIMED if they can be timed */
    bool is_ended;
    bool has_labels;
    bool is_secondary;
    bool is_in_same_batch;
    bool is_queryless; /* it may not even copy or reset queries */
    bool needs_total;  /* see gpulap_total_open */
    bool is_total_open;
    bool is_total_behind; /* there may have been work since the last stamp for the total */
    struct pass_state pass;
    struct counting counting;

    struct recording *last_secondary;
    struct block *first_uncopied; /* where the next resolve goes on from */
    struct block *copied_counts;
    struct recording *copied_secondary;

    /* The rest is not cleared between uses. */
    struct gpulap_recorder *next;
    _Atomic gpulap_frame_id owner;         /* the frame that it was taken for; 0 while it is idle */
    uint8_t scope_flags[GPULAP_MAX_DEPTH]; /* zero beyond `depth` */
    struct turns turns;
    uint64_t *anchors[GPULAP_MAX_DEPTH]; /* of the scopes with SCOPE_ANCHORED */
    char apart[GPULAP_CACHE_LINE_BYTES];
};

/* Every recorder that was ever needed. None is freed before the profiler, so taking one needs no lock. */
struct recorder_pool {
    _Atomic(gpulap_recorder *) all;
    _Atomic(gpulap_recorder *) search_from[64]; /* by thread: the one that it had last is still in its cache */
    /* A C++ guard may end its scope after gpulap_end_commands. Until it has, no other buffer gets its recorder. */
    _Atomic(gpulap_recorder *) awaiting_ends[64];
    _Atomic uint32_t next_place;
    gpulap_recorder last_resort; /* for a reusable buffer, whose secondaries must be known even when memory runs out */
};

#define GPULAP_REUSABLE_OWNER UINT64_MAX
#define GPULAP_AWAITING_OWNER (UINT64_MAX - 1)

/* Copies and resets need one of these. */
#define GPULAP_WORK_QUEUE_FLAGS (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)

extern const gpulap_commands_options gpulap_default_options;

/* ---- recorder.c ---- */

/* A recorder that writes labels at most, or null with a diagnostic. */
gpulap_recorder *gpulap_recorder_take(struct gpu *gpu, gpulap_frame_id owner, VkCommandBuffer commands,
                                      const gpulap_commands_options *options, bool has_labels);

/* Makes it record, into a zeroed recording that is followed by `words` for its first block. */
void gpulap_recorder_attach(gpulap_recorder *recorder, struct recording *recording, uint64_t *memory, uint32_t words,
                            const gpulap_commands_options *options, const struct plan *plan);

/* Completes its recording as it stands. From then on it only ends its labels. */
void gpulap_recorder_detach(gpulap_recorder *recorder);

void gpulap_recorder_put(gpulap_recorder *recorder);

/* Whether it is used after gpulap_end_commands, with a diagnostic if so. */
bool gpulap_recorder_has_ended(const gpulap_recorder *recorder, const char *call);

/* One of its `late_ends` has come. */
void gpulap_recorder_take_late_end(gpulap_recorder *recorder);

/* Takes back a recorder that will never be ended. */
void gpulap_recorder_discard(gpulap_recorder *recorder);

/* For a diagnostic: the name of its first scope, if that is at hand. */
const char *gpulap_recorder_first_name(const gpulap_recorder *recorder);

/* Takes back the detached recorders of frames after `after_id` and up to `id`, which will never be ended. */
void gpulap_recorders_reclaim(struct gpu *gpu, gpulap_frame_id after_id, gpulap_frame_id id);
void gpulap_recorders_free(struct gpu *gpu);

/* ---- space.c ---- */

/* Closes the fast path. The next scope to begin or end reopens it. */
void gpulap_space_suspend(gpulap_recorder *recorder);

/* Opens the fast path as far as the space in hand allows, if nothing needs the slow one. */
void gpulap_space_resume(gpulap_recorder *recorder);

/* Makes room for `words` of records and then one gpulap_space_reserve_stamps. False if there is no recording. */
bool gpulap_space_reserve_words(gpulap_recorder *recorder, uint32_t words);

/* Makes room for this many stamps at this place, and returns TIMED, or else why not. */
gpulap_status gpulap_space_reserve_stamps(gpulap_recorder *recorder, uint32_t stamps);

/* The same for the end of a timed scope, whose word is in reserve. */
gpulap_status gpulap_space_reserve_end(gpulap_recorder *recorder);

/* Goes on with this run of queries. There is room for a block. */
void gpulap_space_use_queries(gpulap_recorder *recorder, struct run run);

/* Appends a record and one word after it, and returns the record's place, or null. */
uint64_t *gpulap_space_put_pair(gpulap_recorder *recorder, uint64_t record, uint64_t word);

void gpulap_space_seal_block(gpulap_recorder *recorder);

/* Seals the block and starts another at `memory`, which has room for it. */
void gpulap_space_open_block(gpulap_recorder *recorder, uint64_t *memory);

static inline bool gpulap_space_block_has_stamps(const gpulap_recorder *recorder) {
    return recorder->query != recorder->block->first_query;
}

/* Makes sure that the next stamp is the first of its block. There is room for a block. */
void gpulap_space_part_stamps(gpulap_recorder *recorder);

/* Appends a record and writes its stamp, on the fast path. */
static GPULAP_INLINE void gpulap_space_stamp(gpulap_recorder *recorder, uint64_t record) {
    const uint32_t query = recorder->query;
    *recorder->cursor++ = record;
    recorder->query = query + 1;
    recorder->write_timestamp(recorder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, recorder->pool, query);
}

/* The same, off the fast path: in any pass, and on any driver. */
void gpulap_space_stamp_anywhere(gpulap_recorder *recorder, uint64_t record);

/* ---- lone_stamps.c ---- */

/* Where scopes may sit out, a primary has a stamp before its first work and after its last, for the frame's total. */
void gpulap_total_open(gpulap_recorder *recorder);
void gpulap_total_close(gpulap_recorder *recorder);

/* A scope's own stamp has been written, and serves where it can. */
void gpulap_total_note_stamp(gpulap_recorder *recorder, bool is_end);

/* Writes the frame's probe, if it still wants one. The caller writes a stamp next, for which this keeps room. */
void gpulap_put_probe(gpulap_recorder *recorder);

/* ---- scopes.c ---- */

/* Settles the recorder, which may be null, and says whether its open scope has a record. */
bool gpulap_scope_is_recorded(gpulap_recorder *recorder, const char *call);

/* Keeps the open scope off the fast path until it ends. */
void gpulap_scope_add_flag(gpulap_recorder *recorder, enum scope_flag flag);

/* Ends what open scopes have begun in the command buffer, and leaves their records open. */
void gpulap_scopes_abandon(gpulap_recorder *recorder);

/* ---- passes.c ---- */

uint8_t gpulap_view_count(uint32_t view_mask);

/* A secondary can suspend a pass, or resume and finish one, and the primary is then where it left off. */
void gpulap_pass_follow(gpulap_recorder *recorder, const struct recording *secondary);

void gpulap_labels_pay(gpulap_recorder *recorder);

/* Adds the commands that have been waiting for a place where they are allowed, if this is one. */
void gpulap_recorder_catch_up(gpulap_recorder *recorder);

/* Closes the fast path and catches up. Every call but the fast path's own does this first. */
static inline void gpulap_recorder_settle(gpulap_recorder *recorder) {
    gpulap_space_suspend(recorder);
    if (recorder->labels_owed || recorder->counting.is_overdue)
        gpulap_recorder_catch_up(recorder);
}

/* ---- counting.c ---- */

/* Ends the statistics query, now if that is allowed. Unless `is_whole`, its scope goes on and it has no counts. */
void gpulap_counting_end(gpulap_recorder *recorder, bool is_whole);

#endif
