/* Beginning and ending scopes. The fast path is a check, one record and the driver's call; all else is the slow one. */
#include "base/text.h"
#include "core/gpu.h"

/* An untimed begin, the word that its end will need, and a block for the stamp of the sibling that ends before it. */
#define MAX_SCOPE_WORDS (2 + 1 + GPULAP_BLOCK_WORDS)

/* ---- The slow path ---- */

static GPULAP_INLINE uint32_t name_words(size_t length) {
    return (uint32_t)(length / sizeof(uint64_t)) + 1;
}

/* Calling memcpy would cost more than all the rest of a scope. The pieces overlap where they must. */
static GPULAP_INLINE void copy_short_text(char *to, const char *from, size_t length) {
    if (length >= 16) {
        for (size_t done = 0; done + 16 < length; done += 16)
            memcpy(to + done, from + done, 16);
        memcpy(to + length - 16, from + length - 16, 16);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

static GPULAP_INLINE void put_name(gpulap_recorder *recorder, const char *name, size_t length) {
    const uint32_t words = name_words(length);
    uint64_t *place = recorder->cursor;
    recorder->cursor = place + 1 + words;
    place[0] = GPULAP_RECORD(OP_NAME, words);
    place[words] = 0;
    copy_short_text((char *)(place + 1), name, length);
}

static void begin_label(gpulap_recorder *recorder, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    recorder->gpu->vk.CmdBeginLabel(recorder->commands, &label);
}

static void count_dropped_scope(gpulap_recorder *recorder) {
    if (recorder->recording)
        recorder->recording->tally.dropped_scopes++;
    else if (recorder->frame)
        atomic_fetch_add(&recorder->frame->dropped_scopes, 1);
}

/* Takes the innermost scope off the stack, ends its label and its statistics, and returns its flags. */
static uint8_t pop_scope(gpulap_recorder *recorder) {
    const uint8_t flags = recorder->scope_flags[--recorder->depth];
    recorder->scope_flags[recorder->depth] = 0;
    recorder->flagged -= flags != 0;
    if (flags & SCOPE_COUNTING)
        gpulap_counting_end(recorder, true);
    if (flags & SCOPE_LABELLED && recorder->pass.is_barred)
        recorder->labels_owed++;
    else if (flags & SCOPE_LABELLED)
        recorder->gpu->vk.CmdEndLabel(recorder->commands);
    return flags;
}

/* Ends the innermost scope's record. Its word is in reserve, so this cannot fail, though it may go without a stamp. */
static void put_end(gpulap_recorder *recorder, uint8_t flags) {
    if (flags & SCOPE_UNRECORDED || !recorder->recording)
        return;
    const gpulap_status status = flags & SCOPE_UNTIMED ? GPULAP_STATUS_NO_CAPACITY : gpulap_space_reserve_end(recorder);
    if (status == GPULAP_STATUS_TIMED) {
        gpulap_space_stamp_anywhere(recorder, TAG_END);
        gpulap_total_note_stamp(recorder, true);
    } else {
        *recorder->cursor++ = GPULAP_RECORD(OP_END_UNTIMED, status);
        recorder->is_total_behind = recorder->needs_total;
    }
}

static void report_extra_end(gpulap_recorder *recorder) {
    /* With a recording, the tree's builder reports this, and can name the scope before it. */
    if (gpulap_space_reserve_words(recorder, 1))
        *recorder->cursor++ = GPULAP_RECORD(OP_EXTRA_END, 0);
    else
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_EXTRA_END, "GPULAP_END or GPULAP_NEXT with no scope open");
}

static GPULAP_NOINLINE void end_slowly(gpulap_recorder *recorder) {
    if (recorder->is_ended) {
        /* The tree's builder names the scope, which was left open. */
        if (recorder->late_ends)
            gpulap_recorder_take_late_end(recorder);
        else
            gpulap_recorder_has_ended(recorder, "GPULAP_END");
        return;
    }
    gpulap_recorder_settle(recorder);
    if (recorder->overflow) {
        recorder->overflow--;
    } else if (recorder->depth) {
        put_end(recorder, recorder->scope_flags[recorder->depth - 1]);
        pop_scope(recorder);
    } else {
        report_extra_end(recorder);
    }
    gpulap_space_resume(recorder);
}

/* Whether the plan wants the scope timed. If not, the frame's total may need a stamp here all the same. */
static gpulap_status ask_for_turn(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                  uint32_t level) {
    if (!recorder->recording || !recorder->turns.plan.is_selective || recorder->refusal != GPULAP_STATUS_TIMED)
        return GPULAP_STATUS_TIMED;
    const gpulap_status turn = gpulap_turns_admit(&recorder->turns, &recorder->recording->tally, site, name, level);
    if (turn != GPULAP_STATUS_TIMED)
        gpulap_total_open(recorder);
    return turn;
}

static void push_scope(gpulap_recorder *recorder, uint8_t flags) {
    recorder->scope_flags[recorder->depth++] = flags;
    recorder->flagged += flags != 0;
}

/* `name` is null for a scope that has its site's. With `is_next`, the innermost scope ends first. */
static GPULAP_NOINLINE void begin_slowly(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                         bool is_next) {
    if (recorder->is_ended) {
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_EXTRA_END,
                          "the scope \"%.64s\" is dropped: it begins after gpulap_end_commands",
                          name ? name : site->name);
        return;
    }
    if (is_next && (recorder->overflow || !recorder->depth)) {
        end_slowly(recorder);
        is_next = false;
    }
    gpulap_recorder_settle(recorder);
    const char *shown = name ? name : site->name;
    const uint32_t level = recorder->depth - is_next;
    if (level == GPULAP_MAX_DEPTH) {
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_DEPTH_LIMIT,
                          "the scope \"%.64s\" is dropped: it is nested more than %d deep", shown, GPULAP_MAX_DEPTH);
        recorder->overflow++;
        count_dropped_scope(recorder);
        return;
    }

    gpulap_status status = ask_for_turn(recorder, site, shown, level);
    if (!is_next && status == GPULAP_STATUS_TIMED)
        gpulap_put_probe(recorder);
    const size_t length = name ? gpulap_text_name_length(recorder->gpu->host, name) : 0;
    const uint32_t words = (name ? 1 + name_words(length) : 0) + MAX_SCOPE_WORDS;
    const bool has_parent = !level || !(recorder->scope_flags[level - 1] & SCOPE_UNRECORDED);
    const bool is_recorded = has_parent && gpulap_space_reserve_words(recorder, words);
    if (!is_recorded)
        status = GPULAP_STATUS_NO_CAPACITY;
    else if (status == GPULAP_STATUS_TIMED)
        status = gpulap_space_reserve_stamps(recorder, level + 2); /* its two, and the ends of those around it */

    bool shares_stamp = false;
    if (is_next) {
        const uint8_t previous = recorder->scope_flags[level];
        shares_stamp = status == GPULAP_STATUS_TIMED && !(previous & (SCOPE_UNTIMED | SCOPE_UNRECORDED));
        if (!shares_stamp)
            put_end(recorder, previous);
        pop_scope(recorder);
    }

    uint8_t flags = status == GPULAP_STATUS_TIMED ? 0 : is_recorded ? SCOPE_UNTIMED : SCOPE_UNRECORDED;
    if (recorder->has_labels && !recorder->pass.is_barred) {
        begin_label(recorder, shown);
        flags |= SCOPE_LABELLED;
    }
    push_scope(recorder, flags);
    if (!is_recorded) {
        count_dropped_scope(recorder);
        return;
    }
    recorder->recording->tally.scopes++;
    if (name)
        put_name(recorder, name, length);
    if (status == GPULAP_STATUS_TIMED) {
        gpulap_space_stamp_anywhere(recorder, GPULAP_TO_WORD(site) | (shares_stamp ? TAG_NEXT : TAG_BEGIN));
        gpulap_total_note_stamp(recorder, false);
    } else {
        *recorder->cursor++ = GPULAP_RECORD(OP_BEGIN_UNTIMED, status);
        *recorder->cursor++ = GPULAP_TO_WORD(site);
    }
    gpulap_space_resume(recorder);
}

/* ---- The fast path ---- */

void gpulap_begin(gpulap_recorder *recorder, const gpulap_site *site) {
    if (GPULAP_LIKELY(recorder && recorder->room)) {
        recorder->room--;
        recorder->depth++;
        gpulap_space_stamp(recorder, GPULAP_TO_WORD(site) | TAG_BEGIN);
    } else if (recorder) {
        begin_slowly(recorder, site, NULL, false);
    }
}

void gpulap_next(gpulap_recorder *recorder, const gpulap_site *site) {
    if (GPULAP_LIKELY(recorder && recorder->room && recorder->depth)) {
        recorder->room--;
        gpulap_space_stamp(recorder, GPULAP_TO_WORD(site) | TAG_NEXT);
    } else if (recorder) {
        begin_slowly(recorder, site, NULL, true);
    }
}

void gpulap_end(gpulap_recorder *recorder) {
    if (GPULAP_LIKELY(recorder && recorder->depth > recorder->floor)) {
        recorder->depth--;
        gpulap_space_stamp(recorder, TAG_END);
    } else if (recorder) {
        end_slowly(recorder);
    }
}

static GPULAP_INLINE void begin_named(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                      bool is_next) {
    if (!recorder)
        return;
    site = site ? site : &gpulap_no_site;
    name = name ? name : "(null)";
    const size_t length = strlen(name);
    const uint32_t cost = name_words(length) / 2 + 1; /* the name's words, as room, which is two words a scope */
    if (GPULAP_UNLIKELY(length > GPULAP_MAX_NAME_BYTES || recorder->room <= cost || recorder->depth < is_next)) {
        begin_slowly(recorder, site, name, is_next);
        return;
    }
    recorder->granted -= cost;
    recorder->room -= cost + 1;
    recorder->depth += !is_next;
    put_name(recorder, name, length);
    gpulap_space_stamp(recorder, GPULAP_TO_WORD(site) | (is_next ? TAG_NEXT : TAG_BEGIN));
}

void gpulap_begin_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name) {
    begin_named(recorder, site, name, false);
}

void gpulap_next_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name) {
    begin_named(recorder, site, name, true);
}

void gpulap_begin_named(gpulap_recorder *recorder, const char *name) {
    gpulap_begin_named_at(recorder, NULL, name);
}

/* ---- More about the open scope ---- */

bool gpulap_scope_is_recorded(gpulap_recorder *recorder, const char *call) {
    if (!recorder)
        return false;
    gpulap_recorder_settle(recorder);
    if (!recorder->depth)
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "%s: no scope is open", call);
    return recorder->recording && recorder->depth && !recorder->overflow &&
           !(recorder->scope_flags[recorder->depth - 1] & SCOPE_UNRECORDED);
}

void gpulap_scope_add_flag(gpulap_recorder *recorder, enum scope_flag flag) {
    uint8_t *flags = &recorder->scope_flags[recorder->depth - 1];
    recorder->flagged += !*flags;
    *flags |= (uint8_t)flag;
}

void gpulap_set_value(gpulap_recorder *recorder, int64_t value) {
    if (!gpulap_scope_is_recorded(recorder, "gpulap_set_value"))
        return;
    if (gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_VALUE, 0), (uint64_t)value))
        recorder->recording->tally.details++;
    gpulap_space_resume(recorder);
}

gpulap_scope_ref gpulap_current_scope(gpulap_recorder *recorder) {
    if (!recorder || !recorder->frame || !recorder->depth ||
        !gpulap_scope_is_recorded(recorder, "gpulap_current_scope"))
        return (gpulap_scope_ref){0};
    const uint32_t level = recorder->depth - 1;
    if (!(recorder->scope_flags[level] & SCOPE_ANCHORED)) {
        uint64_t *record = gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_ANCHOR, 0), 0);
        if (!record)
            return (gpulap_scope_ref){0};
        recorder->anchors[level] = record + 1;
        gpulap_scope_add_flag(recorder, SCOPE_ANCHORED);
    }
    return (gpulap_scope_ref){atomic_load(&recorder->owner), recorder->anchors[level]};
}

/* ---- Scopes that outlast the recorder ---- */

void gpulap_scopes_abandon(gpulap_recorder *recorder) {
    gpulap_space_suspend(recorder);
    gpulap_counting_end(recorder, false);
    recorder->late_ends += recorder->depth + recorder->overflow;
    while (recorder->depth)
        pop_scope(recorder);
    recorder->overflow = 0;
}

void gpulap_carry_scopes(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    gpulap_recorder_settle(recorder);
    if (recorder->recording && recorder->depth) {
        recorder->recording->carries = true;
        if (recorder->overflow || recorder->scope_flags[recorder->depth - 1] & SCOPE_UNRECORDED)
            recorder->recording->breaks_carrying = true;
    }
    gpulap_scopes_abandon(recorder);
}

void gpulap_end_carried(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    gpulap_recorder_settle(recorder);
    if (recorder->depth) {
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
                          "gpulap_end_carried: %u scopes of this recorder have no GPULAP_END yet", recorder->depth);
        while (recorder->depth)
            end_slowly(recorder);
        gpulap_space_suspend(recorder);
    }
    if (!recorder->recording)
        return;
    recorder->recording->ends_carried = true;
    if (!gpulap_space_reserve_words(recorder, 1)) {
        recorder->recording->breaks_carrying = true;
        return;
    }
    const gpulap_status status = gpulap_space_reserve_stamps(recorder, 1);
    if (status == GPULAP_STATUS_TIMED)
        gpulap_space_stamp_anywhere(recorder, GPULAP_RECORD(OP_END_CARRIED, status));
    else
        *recorder->cursor++ = GPULAP_RECORD(OP_END_CARRIED, status);
}
