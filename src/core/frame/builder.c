/* Plays a frame's recordings in the order that the GPU ran them, into one pre-order array. */
#include "core/frame/builder.h"

#include "base/prefetch.h"

#include <string.h>

/* Recordings within recordings: secondaries and children by explicit parent. Deeper ones become roots. */
#define MAX_NESTED_RECORDINGS 32

/* A time is nanoseconds on the host's clock, or the status that says why there are none. */
#define NO_TIME(status) (INT64_MIN + (int64_t)(status))
#define IS_TIME(time_ns) ((time_ns) > NO_TIME(GPULAP_STATUS_COUNT))

struct builder {
    const struct device *device;
    struct tree_arrays *tree;
    const struct placement *placement;
    bool lost_a_recording;
    struct tree_totals totals;
    gpulap_scope *scopes;
    uint32_t count;
    uint32_t capacity;
    uint32_t open;          /* the innermost open scope, or GPULAP_NO_SCOPE */
    uint32_t depth;         /* open scopes in the tree */
    uint32_t dropped_depth; /* open scopes that were dropped */
    int64_t first_ns;
    int64_t last_ns;
    int64_t shared_ns;    /* the time of the stamp that was played last */
    bool counts_drains;   /* only a budget needs that, and it slows the loop over the records */
    uint64_t idle_gap_ns; /* see the plan */
    struct {
        int64_t time_ns;
        struct stamp_counts stamps;
        uint32_t scopes;
        uint32_t queue;
    } span_begin;
    uint32_t nesting;
    uint32_t awaited_depths; /* how many of the next have a list */
    struct recording_time
        *awaited[GPULAP_MAX_DEPTH + 1]; /* by depth: children by explicit parent that are still to come */
};

/* One recording as it is being played. */
struct player {
    const struct recording *recording;
    const uint64_t *result; /* of the next stamp */
    const char *name;       /* for the next scope, if it was made at run time */
    const struct recording *secondary;
    uint64_t first_tick; /* these four are copies, at hand for each stamp */
    int64_t offset_ticks;
    int64_t base_ns;
    double period_ns;
    uint64_t mask;
    uint64_t limit_ticks; /* 0 if none of its stamps can be believed */
    uint32_t base_level;  /* the open scopes that are not its own */
    bool may_end_carried;
};

static void play_recording(struct builder *builder, const struct recording *recording, bool is_root);

static uint32_t open_levels(const struct builder *builder) {
    return builder->depth + builder->dropped_depth;
}

/* ---- Stamps ---- */

static GPULAP_NOINLINE int64_t explain_result(const struct builder *builder, const struct player *player,
                                              uint64_t result) {
    if (result == GPULAP_NO_RESULT)
        return NO_TIME(GPULAP_STATUS_NOT_EXECUTED);
    const bool is_unsupported = player->recording->is_ambiguous || !(builder->placement->period_ns > 0);
    return NO_TIME(is_unsupported ? GPULAP_STATUS_UNSUPPORTED : GPULAP_STATUS_IMPLAUSIBLE);
}

static GPULAP_INLINE int64_t read_time(struct builder *builder, struct player *player, bool counts_drains) {
    const uint64_t result = *player->result++;
    const uint64_t ticks = (result - player->first_tick) & player->mask;
    if (GPULAP_UNLIKELY(ticks >= player->limit_ticks || !gpulap_is_tick(result)))
        return builder->shared_ns = explain_result(builder, player, result);
    const int64_t ns = player->base_ns + gpulap_ticks_to_ns(player->period_ns, (int64_t)ticks + player->offset_ticks);
    builder->last_ns = GPULAP_MAX(builder->last_ns, ns);
    if (counts_drains) {
        builder->totals.stamps.stamps++;
        builder->totals.stamps.drains += (uint64_t)ns - (uint64_t)builder->shared_ns > builder->idle_gap_ns;
    }
    return builder->shared_ns = ns;
}

static int64_t next_time(struct builder *builder, struct player *player) {
    return read_time(builder, player, builder->counts_drains);
}

static int64_t time_of_offset(const struct builder *builder, int64_t ticks) {
    return builder->placement->alignment.ns + gpulap_ticks_to_ns(builder->placement->period_ns, ticks);
}

/* ---- Children by explicit parent ---- */

static void await_children(struct builder *builder, struct recording_time *children) {
    builder->awaited[builder->depth] = children;
    builder->awaited_depths += children != NULL;
}

/* Plays the awaited children of the open scope that began before `time_ns`. */
static GPULAP_NOINLINE void play_awaited(struct builder *builder, int64_t time_ns) {
    struct recording_time *child = builder->awaited[builder->depth];
    if (!child || builder->dropped_depth)
        return;
    builder->awaited[builder->depth] = NULL;
    builder->awaited_depths--;
    for (; child; child = child->next_child) {
        const bool has_start = child->start_ticks != INT64_MAX;
        if (time_ns != INT64_MAX && (!has_start || time_of_offset(builder, child->start_ticks) >= time_ns))
            break;
        play_recording(builder, child->recording, false);
    }
    await_children(builder, child);
}

/* ---- Scopes ---- */

static GPULAP_NOINLINE void drop_scope(struct builder *builder, const char *name) {
    if (builder->depth == GPULAP_MAX_DEPTH)
        gpulap_log_misuse(builder->device->host, GPULAP_ERROR_DEPTH_LIMIT,
                          "the scope \"%.64s\" is dropped: it is nested more than %d deep", name, GPULAP_MAX_DEPTH);
    builder->dropped_depth++;
    builder->totals.dropped_scopes++;
}

static GPULAP_INLINE void open_scope(struct builder *builder, struct player *player, uint64_t site_word,
                                     int64_t time_ns) {
    const gpulap_site *site = GPULAP_FROM_WORD(site_word & ~(uint64_t)TAG_MASK);
    const char *name = player->name ? player->name : site->name;
    player->name = NULL;
    if (GPULAP_UNLIKELY(builder->awaited_depths))
        play_awaited(builder, time_ns);
    if (GPULAP_UNLIKELY(builder->count == builder->capacity || builder->depth == GPULAP_MAX_DEPTH)) {
        drop_scope(builder, name);
        return;
    }
    gpulap_scope *scope = &builder->scopes[builder->count];
    scope->name = name;
    scope->site = site;
    scope->detail = NULL;
    scope->begin_ns = time_ns;
    scope->parent = builder->open;
    scope->thread_id = player->recording->thread_id;
    scope->depth = (uint16_t)builder->depth++;
    scope->queue = player->recording->queue;
    scope->status = GPULAP_STATUS_TIMED;
    scope->chance = scope->reserved = 0;
    builder->open = builder->count++;
}

static GPULAP_NOINLINE void close_untimed(struct builder *builder, gpulap_scope *scope, int64_t end) {
    const int64_t cause = !IS_TIME(scope->begin_ns) ? scope->begin_ns
                          : !IS_TIME(end)           ? end
                                                    : NO_TIME(GPULAP_STATUS_IMPLAUSIBLE);
    scope->status = (uint8_t)(cause - INT64_MIN);
    scope->begin_ns = scope->duration_ns = GPULAP_UNKNOWN;
    scope->chance = 0;
    if (!builder->totals.statuses[scope->status]++ && scope->status == GPULAP_STATUS_IMPLAUSIBLE)
        gpulap_log_warning(
            builder->device->host, GPULAP_ERROR_IMPLAUSIBLE_TIME,
            "the scope \"%.64s\" is untimed: a stamp reads zero, runs backwards or lies outside its frame",
            scope->name);
}

static GPULAP_INLINE void close_scope(struct builder *builder, int64_t time_ns) {
    if (GPULAP_UNLIKELY(builder->dropped_depth)) {
        builder->dropped_depth--;
        return;
    }
    if (GPULAP_UNLIKELY(builder->awaited_depths))
        play_awaited(builder, INT64_MAX);
    gpulap_scope *scope = &builder->scopes[builder->open];
    builder->open = scope->parent;
    builder->depth--;
    if (GPULAP_LIKELY(IS_TIME(scope->begin_ns) && time_ns >= scope->begin_ns))
        scope->duration_ns = time_ns - scope->begin_ns;
    else
        close_untimed(builder, scope, time_ns);
}

/* Closes the scopes above `level`, whose end never came. */
static void close_unended(struct builder *builder, uint32_t level, gpulap_status status, const char *mistake) {
    while (open_levels(builder) > level) {
        if (!builder->dropped_depth && status == GPULAP_STATUS_LEFT_OPEN)
            gpulap_log_misuse(builder->device->host, GPULAP_ERROR_SCOPE_LEFT_OPEN, "the scope \"%.64s\" at %s:%u %s",
                              builder->scopes[builder->open].name, builder->scopes[builder->open].site->file,
                              builder->scopes[builder->open].site->line, mistake);
        close_scope(builder, NO_TIME(status));
    }
}

static void report_stray_end(const struct builder *builder, const char *call) {
    gpulap_log_misuse(builder->device->host, GPULAP_ERROR_EXTRA_END,
                      "%s with no scope to end, after the scope \"%.64s\"", call,
                      builder->count ? builder->scopes[builder->count - 1].name : "");
}

/* The status of a carried scope that finds no end. */
static gpulap_status unended_status(const struct builder *builder, uint32_t queue) {
    const gpulap_status status = builder->placement->carrying[queue];
    return status == GPULAP_STATUS_TIMED ? GPULAP_STATUS_LEFT_OPEN : status;
}

static void end_carried_scope(struct builder *builder, struct player *player, int64_t time_ns) {
    const gpulap_status carrying = builder->placement->carrying[player->recording->queue];
    if (player->may_end_carried && player->base_level) {
        player->base_level--;
        close_scope(builder, carrying == GPULAP_STATUS_TIMED ? time_ns : NO_TIME(carrying));
    } else if (carrying == GPULAP_STATUS_TIMED) {
        report_stray_end(builder, player->recording->is_tracked ? "GPULAP_CMD_END" : "gpulap_end_carried");
    }
}

/* ---- Recordings ---- */

static void play_probe(struct builder *builder, struct player *player, const struct block *block) {
    const int64_t time_ns = next_time(builder, player);
    if (player->result == block->results + block->query_count)
        return;
    struct player ahead = *player;
    const int64_t next = read_time(builder, &ahead, false);
    if (IS_TIME(time_ns) && next >= time_ns)
        builder->totals.stamp_probe_ns = next - time_ns;
}

static void play_sample(struct builder *builder, uint32_t argument) {
    struct tree_arrays *tree = builder->tree;
    if (builder->dropped_depth)
        return;
    builder->scopes[builder->open].chance = (uint16_t)argument;
    if (tree->samples.count < tree->samples.capacity)
        tree->samples.items[tree->samples.count++] = (struct scope_sample){builder->open, argument >> 16};
}

static void play_span_edge(struct builder *builder, struct player *player, uint32_t argument) {
    if (!(argument & 2))
        next_time(builder, player);
    const struct stamp_counts now = builder->totals.stamps, before = builder->span_begin.stamps;
    if ((argument & 1) == SPAN_BEGIN) {
        builder->span_begin.time_ns = builder->shared_ns;
        builder->span_begin.stamps = now;
        builder->span_begin.scopes = builder->count;
        builder->span_begin.queue = player->recording->queue;
    } else if (IS_TIME(builder->span_begin.time_ns) && builder->shared_ns >= builder->span_begin.time_ns &&
               builder->span_begin.queue == player->recording->queue) {
        builder->totals.span = (struct span_sample){builder->shared_ns - builder->span_begin.time_ns,
                                                    {now.stamps - before.stamps, now.drains - before.drains},
                                                    builder->count - builder->span_begin.scopes,
                                                    (uint16_t)(argument >> 2)};
    }
}

/* The open scope has an end without a stamp. */
static void explain_untimed(const struct builder *builder, const struct player *player, uint32_t status) {
    if (status == GPULAP_STATUS_UNSUPPORTED && !player->recording->is_untimed && !builder->dropped_depth)
        gpulap_log_warning(
            builder->device->host, GPULAP_ERROR_QUERY_NOT_ALLOWED,
            "the scope \"%.64s\" is not timed: it begins or ends in a pass of secondaries or between the parts of a "
            "suspended pass, where Vulkan allows no timestamp",
            builder->scopes[builder->open].name);
}

/* Under multiview the counts are spread over a query for each view, of which only the first need be written. */
static void add_pipeline_counts(gpulap_detail *detail, gpulap_status status, const struct block *block) {
    int64_t sums[4] = {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN};
    if (status == GPULAP_STATUS_TIMED && block->results[0] == GPULAP_NO_RESULT)
        status = GPULAP_STATUS_NOT_EXECUTED;
    const uint32_t width = status == GPULAP_STATUS_TIMED ? block->page->width : 0;
    for (uint32_t column = 0; column < width; column++) {
        uint64_t sum = 0;
        for (uint32_t view = 0; view < block->query_count; view++)
            if (block->results[view * width] != GPULAP_NO_RESULT)
                sum += block->results[view * width + column];
        sums[GPULAP_COUNT_OF(sums) - width + column] = (int64_t)sum;
    }
    detail->has_counts = true;
    detail->counts_status = (uint8_t)status;
    detail->counts = (gpulap_pipeline_counts){sums[0], sums[1], sums[2], sums[3]};
}

/* Null if memory ran out. */
static gpulap_detail *detail_of_scope(struct tree_arrays *tree, gpulap_scope *scope) {
    if (!scope->detail && tree->details.count < tree->details.capacity)
        scope->detail = memset(&tree->details.items[tree->details.count++], 0, sizeof *scope->detail);
    return (gpulap_detail *)scope->detail;
}

static void add_commands(struct builder *builder, uint32_t scope, gpulap_command_counts counts) {
    gpulap_detail *detail = scope == GPULAP_NO_SCOPE ? NULL : detail_of_scope(builder->tree, &builder->scopes[scope]);
    if (detail) {
        detail->commands.draws += counts.draws;
        detail->commands.dispatches += counts.dispatches;
        detail->commands.barriers += counts.barriers;
    }
}

/* Each scope has its own commands so far. With a recording lost, any may lack some, and so none is given counts. */
static void sum_commands(struct builder *builder) {
    for (uint32_t i = builder->count; i-- > 0;) {
        gpulap_detail *detail = detail_of_scope(builder->tree, &builder->scopes[i]);
        if (detail) {
            detail->has_commands = !builder->lost_a_recording;
            add_commands(builder, builder->scopes[i].parent, detail->commands);
        }
    }
}

static void add_detail(struct tree_arrays *tree, gpulap_scope *scope, const uint64_t *record) {
    gpulap_detail *detail = detail_of_scope(tree, scope);
    if (!detail)
        return;
    if (GPULAP_RECORD_OP(record[0]) == OP_STATISTICS) {
        add_pipeline_counts(detail, (gpulap_status)GPULAP_RECORD_ARGUMENT(record[0]), GPULAP_FROM_WORD(record[1]));
    } else {
        detail->has_value = true;
        detail->value = (int64_t)record[1];
    }
}

static void play_detail(struct builder *builder, const struct player *player, const uint64_t *record) {
    if (builder->dropped_depth)
        return;
    gpulap_scope *scope = &builder->scopes[builder->open];
    add_detail(builder->tree, scope, record);
    if (*record == GPULAP_RECORD(OP_STATISTICS, GPULAP_STATUS_NESTED))
        gpulap_log_warning(builder->device->host, GPULAP_ERROR_QUERY_NOT_ALLOWED,
                           "the scope \"%.64s\" has no pipeline counts, since a scope around it is counting",
                           scope->name);
    else if (*record == GPULAP_RECORD(OP_STATISTICS, GPULAP_STATUS_UNSUPPORTED) && builder->device->has_statistics &&
             !player->recording->is_untimed)
        gpulap_log_warning(
            builder->device->host, GPULAP_ERROR_QUERY_NOT_ALLOWED,
            "the scope \"%.64s\" has no pipeline counts: they cannot enclose secondaries, a suspension or some of a "
            "pass's subpasses, nor be taken under another query, on a transfer queue or in an explicit reusable buffer",
            scope->name);
}

/* Between recordings, the work of a lost one may lie after the last stamp. */
static void forget_stamp_if_lost(struct builder *builder) {
    if (builder->lost_a_recording)
        builder->shared_ns = NO_TIME(GPULAP_STATUS_NO_CAPACITY);
}

/* Plays a record with TAG_OTHER that is not a name. */
static GPULAP_NOINLINE void play_other(struct builder *builder, struct player *player, const struct block *block,
                                       const uint64_t *record) {
    const uint32_t argument = GPULAP_RECORD_ARGUMENT(*record);
    switch (GPULAP_RECORD_OP(*record)) {
    case OP_BEGIN_UNTIMED:
        open_scope(builder, player, record[1], NO_TIME(argument));
        explain_untimed(builder, player, argument);
        break;
    case OP_END_UNTIMED:
        explain_untimed(builder, player, argument);
        close_scope(builder, NO_TIME(argument));
        break;
    case OP_END_CARRIED:
        end_carried_scope(builder, player,
                          argument == GPULAP_STATUS_TIMED ? next_time(builder, player) : NO_TIME(argument));
        break;
    case OP_SAMPLE:
        play_sample(builder, argument);
        break;
    case OP_SPAN:
        play_span_edge(builder, player, argument);
        break;
    case OP_BEGIN_SHARED:
        open_scope(builder, player, record[1], builder->shared_ns);
        break;
    case OP_END_SHARED:
        if (argument)
            end_carried_scope(builder, player, builder->shared_ns);
        else
            close_scope(builder, builder->shared_ns);
        break;
    case OP_NO_STAMP:
        builder->shared_ns = NO_TIME(argument);
        break;
    case OP_EXTRA_END:
        report_stray_end(builder, "GPULAP_END or GPULAP_NEXT");
        break;
    case OP_FRAME_STAMP:
        next_time(builder, player);
        break;
    case OP_PROBE:
        play_probe(builder, player, block);
        break;
    case OP_VALUE:
    case OP_STATISTICS:
        play_detail(builder, player, record);
        break;
    case OP_NUMBER:
        if (!builder->dropped_depth)
            gpulap_number_repeat(builder->device->host, &builder->tree->repeats, builder->scopes, builder->open,
                                 argument);
        break;
    case OP_COMMANDS:
        add_commands(builder, builder->open,
                     (gpulap_command_counts){argument, (uint32_t)(record[1] >> 32), (uint32_t)record[1]});
        break;
    case OP_ANCHOR:
        if (!builder->dropped_depth)
            await_children(builder, GPULAP_FROM_WORD(record[1]));
        break;
    case OP_EXECUTE:
        /* A secondary can lack this record, and this record its secondary, where memory ran out. */
        for (const struct recording *secondary = player->secondary; secondary; secondary = secondary->next_sibling) {
            if (GPULAP_TO_WORD(secondary->commands) == record[1]) {
                player->secondary = secondary->next_sibling;
                play_recording(builder, secondary, false);
                break;
            }
        }
        forget_stamp_if_lost(builder);
        break;
    default:
        break;
    }
}

static GPULAP_INLINE void play_records(struct builder *builder, struct player *player, const struct block *block,
                                       bool counts_drains) {
    const uint64_t *record = gpulap_block_records(block), *const end = record + block->record_words;
    player->result = block->results;
    /* The GPU wrote the results, and any thread the records, so neither is in this core's cache. */
    gpulap_prefetch(block->results, block->query_count * sizeof *block->results, false);
    gpulap_prefetch(record, block->record_words * sizeof *record, false);
    for (; record != end; record++) {
        const uint64_t tag = *record & TAG_MASK;
        if (tag == TAG_OTHER && GPULAP_RECORD_OP(*record) == OP_NAME) {
            player->name = (const char *)(record + 1);
            record += GPULAP_RECORD_ARGUMENT(*record);
            continue;
        }
        if (tag == TAG_OTHER) {
            play_other(builder, player, block, record);
            record += gpulap_record_extra_words(*record);
            continue;
        }
        const int64_t time_ns = read_time(builder, player, counts_drains);
        if (tag != TAG_BEGIN)
            close_scope(builder, time_ns);
        if (tag != TAG_END)
            open_scope(builder, player, *record, time_ns);
    }
}

static void play_block(struct builder *builder, struct player *player, const struct block *block) {
    if (builder->counts_drains) {
        play_records(builder, player, block, true);
        return;
    }
    play_records(builder, player, block, false);
    builder->totals.stamps.stamps += player->limit_ticks ? block->query_count : 0;
}

static void note_first_scope(struct builder *builder, gpulap_submission *submission, uint32_t from) {
    if (from < builder->count && submission->first_scope == GPULAP_EMPTY_SUBMISSION)
        submission->first_scope = GPULAP_NO_SCOPE;
    for (uint32_t i = from; i < builder->count && submission->first_scope == GPULAP_NO_SCOPE; i++)
        if (builder->scopes[i].status == GPULAP_STATUS_TIMED && IS_TIME(builder->scopes[i].begin_ns))
            submission->first_scope = i;
}

static void play_recording(struct builder *builder, const struct recording *recording, bool is_root) {
    struct recording_time *time = gpulap_time_of(builder->placement, recording);
    if (time->is_built || builder->nesting == MAX_NESTED_RECORDINGS)
        return;
    time->is_built = true;
    struct player player = {.recording = recording,
                            .secondary = recording->secondaries,
                            .base_level = open_levels(builder),
                            .may_end_carried = is_root};
    if (time->is_placed) {
        player.first_tick = time->first_tick;
        player.offset_ticks = time->offset_ticks;
        player.base_ns = builder->placement->alignment.ns;
        player.period_ns = builder->placement->period_ns;
        player.mask = UINT64_MAX >> (64 - builder->device->queues[recording->queue].valid_bits);
        player.limit_ticks = GPULAP_MIN((uint64_t)builder->placement->max_distance_ticks, player.mask / 2) + 1;
        builder->first_ns = GPULAP_MIN(builder->first_ns, time_of_offset(builder, time->offset_ticks));
    }
    if (recording->lacks_earlier_stamp)
        builder->shared_ns = NO_TIME(GPULAP_STATUS_UNSUPPORTED);
    forget_stamp_if_lost(builder);
    const uint32_t first_scope = builder->count;
    builder->nesting++;
    for (const struct block *block = recording->blocks; block; block = block->next)
        play_block(builder, &player, block);
    if (!recording->carries)
        close_unended(builder, player.base_level, GPULAP_STATUS_LEFT_OPEN,
                      recording->is_tracked ? "has no GPULAP_CMD_END in its secondary, so it is not timed"
                                            : "has no GPULAP_END before gpulap_end_commands, so it is not timed");
    else if (!is_root)
        close_unended(builder, player.base_level, unended_status(builder, recording->queue),
                      "is carried, which only a primary without a parent can do");
    builder->nesting--;
    /* Where a recording was lost, it may have been the primary. */
    if (GPULAP_UNLIKELY(recording->awaits_execute && !builder->lost_a_recording && !recording->is_executed &&
                        !recording->parent && time->is_placed && builder->count > first_scope))
        gpulap_log_misuse(
            builder->device->host, GPULAP_ERROR_INVALID_ARGUMENT,
            "the secondary with the scope \"%.64s\" ran without gpulap_execute_commands, so its scopes are roots, "
            "and their time also counts as the self time of the scope that ran it",
            builder->scopes[first_scope].name);
    if (recording->submission && recording->submission->index < builder->tree->submissions.count)
        note_first_scope(builder, &builder->tree->submissions.items[recording->submission->index], first_scope);
}

static void play_roots(struct builder *builder) {
    const struct ordered_recording *ordered = builder->placement->order.items;
    for (size_t left = builder->placement->order.count; left && ordered->group != GROUP_CHILDREN; left--, ordered++) {
        const uint32_t group = ordered->group;
        play_recording(builder, ordered->time->recording, group != GROUP_NEVER_RAN);
        if (group != GROUP_NEVER_RAN && (left == 1 || ordered[1].group != group))
            close_unended(builder, 0, unended_status(builder, group),
                          ordered->time->recording->is_tracked
                              ? "has no GPULAP_CMD_END in its frame, so it is not timed"
                              : "is carried, and has no gpulap_end_carried in its frame");
    }
}

struct tree_totals gpulap_build_tree(struct tree_arrays *tree, const struct device *device,
                                     const struct placement *placement, const struct recording *recordings,
                                     const struct pending_frame *frame) {
    struct builder builder = {
        .device = device,
        .tree = tree,
        .placement = placement,
        .lost_a_recording = atomic_load(&frame->lost_a_recording),
        .totals = {.stamp_probe_ns = GPULAP_UNKNOWN, .span.duration_ns = GPULAP_UNKNOWN},
        .span_begin.time_ns = NO_TIME(GPULAP_STATUS_NOT_EXECUTED),
        .counts_drains = frame->plan.is_sampled || frame->plan.idle_gap_ns,
        .idle_gap_ns = frame->plan.idle_gap_ns,
        .scopes = tree->scopes.items,
        .capacity = (uint32_t)GPULAP_MIN(tree->scopes.capacity, GPULAP_MAX_SCOPES),
        .open = GPULAP_NO_SCOPE,
        .first_ns = INT64_MAX,
        .last_ns = INT64_MIN,
        .shared_ns = NO_TIME(GPULAP_STATUS_UNSUPPORTED),
    };
    gpulap_repeats_clear(&tree->repeats);
    play_roots(&builder);
    /* Whatever lost its place in the tree for want of memory is a root. */
    for (; recordings; recordings = recordings->next)
        play_recording(&builder, recordings, false);
    tree->scopes.count = builder.count;
    if (device->counts_commands)
        sum_commands(&builder);

    struct tree_totals totals = builder.totals;
    totals.stamps.drains -= totals.stamps.drains != 0; /* the first stamp has nothing to wait for */
    uint32_t timed = builder.count;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        timed -= totals.statuses[status];
    totals.statuses[GPULAP_STATUS_TIMED] = timed;
    const bool has_time = builder.first_ns <= builder.last_ns;
    totals.begin_ns = has_time ? builder.first_ns : GPULAP_UNKNOWN;
    const bool has_end = !memchr(frame->lacks_last_stamp, true, sizeof frame->lacks_last_stamp);
    totals.duration_ns = has_time && has_end ? builder.last_ns - builder.first_ns : GPULAP_UNKNOWN;
    return totals;
}
