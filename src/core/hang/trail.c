/* Turns recordings into the steps of a trail, and reads their breadcrumbs. */
#include "core/hang/trail.h"

#include "core/queries/marker_slots.h"
#include "core/queries/results.h"

#include <string.h>

bool gpulap_trail_lock(const struct trail *trail, struct mutex *lock) {
    if (trail->is_after_loss)
        gpulap_lock(lock);
    return trail->is_after_loss || gpulap_try_lock(lock);
}

void gpulap_trail_free(struct trail *trail) {
    struct host *host = trail->device->host;
    gpulap_array_free(host, &trail->sequences);
    gpulap_array_free(host, &trail->steps);
    gpulap_names_free(host, &trail->texts);
}

const char *gpulap_trail_keep_text(struct trail *trail, const char *text) {
    const uint32_t number = gpulap_names_intern(trail->device->host, &trail->texts, text, strlen(text));
    return number == GPULAP_NO_NAME ? "(out of memory)" : trail->texts.list.items[number].text;
}

/* ---- Steps ---- */

static void push_trail_step(struct trail *trail, struct trail_step step) {
    struct trail_step *place = trail->is_incomplete ? NULL : gpulap_array_push(trail->device->host, &trail->steps);
    step.depth = (uint16_t)GPULAP_MIN(trail->depth, UINT16_MAX);
    trail->is_incomplete |= !place;
    if (place)
        *place = step;
}

void gpulap_trail_set_key(struct trail *trail, uint64_t high, uint64_t low) {
    trail->next_id = gpulap_hash_number(gpulap_hash_number(high) + low);
}

void gpulap_trail_add_step(struct trail *trail, enum trail_step_kind kind, uint32_t flags) {
    const uint64_t id = kind == TRAIL_CRUMB ? (trail->next_id += 2) | 1 : 0;
    push_trail_step(trail, (struct trail_step){.kind = (uint8_t)kind, .flags = (uint8_t)flags, .id = id});
}

void gpulap_trail_add_submit(struct trail *trail, const char *name, const char *awaited) {
    push_trail_step(trail, (struct trail_step){.kind = TRAIL_SUBMIT,
                                               .name = gpulap_trail_keep_text(trail, name),
                                               .text = awaited ? gpulap_trail_keep_text(trail, awaited) : NULL});
}

void gpulap_trail_begin_scope(struct trail *trail, const gpulap_site *site, const char *name) {
    push_trail_step(trail, (struct trail_step){.kind = TRAIL_BEGIN,
                                               .line = site->line,
                                               .name = gpulap_trail_keep_text(trail, name ? name : site->name),
                                               .text = gpulap_trail_keep_text(trail, site->file)});
    trail->depth++;
}

void gpulap_trail_end_scopes(struct trail *trail, uint32_t count) {
    for (; count && trail->depth > trail->outer_depth; count--, trail->depth--)
        gpulap_trail_add_step(trail, TRAIL_END, 0);
}

void gpulap_trail_begin_sequence(struct trail *trail, uint32_t queue, bool is_submitted) {
    struct trail_sequence *sequence =
        trail->is_incomplete ? NULL : gpulap_array_push(trail->device->host, &trail->sequences);
    trail->is_incomplete |= !sequence;
    if (sequence)
        *sequence = (struct trail_sequence){
            .first = (uint32_t)trail->steps.count, .queue = (uint8_t)queue, .is_submitted = is_submitted};
}

/* Each scope that is still open may hold whatever runs next. */
void gpulap_trail_end_sequence(struct trail *trail) {
    trail->outer_depth = 0;
    do {
        gpulap_trail_add_step(trail, TRAIL_WORK, STEP_AFTER_WORK);
        gpulap_trail_end_scopes(trail, 1);
    } while (trail->depth);
    if (!trail->is_incomplete)
        trail->sequences.items[trail->sequences.count - 1].end = (uint32_t)trail->steps.count;
}

/* ---- Breadcrumbs ---- */

static uint32_t crumb_state(bool is_known, bool is_written) {
    return !is_known ? 0 : is_written ? CRUMB_WRITTEN : CRUMB_MISSING;
}

uint32_t gpulap_trail_read_copy(const struct trail *trail, const uint64_t *result) {
    return crumb_state(trail->trusts_mapped_memory, *(const volatile uint64_t *)result != GPULAP_NO_RESULT);
}

/* One recording as it is being turned into steps. */
struct record_walk {
    struct trail *trail;
    struct trail_run *run;
    const char *name;       /* of the next scope */
    const uint64_t *result; /* of the next stamp; null if those of this block cannot be read */
    uint32_t marker_count;
    uint32_t markers[MARKER_WORDS];
};

/* Returns the results for the caller to free, or null. lavapipe would wait for the whole device. */
static uint64_t *read_stamps_now(struct device *device, const struct block *block) {
    if (!block->query_count || device->is_lavapipe)
        return NULL;
    struct block copy = {.page = block->page,
                         .results = gpulap_allocate(device->host, block->query_count * sizeof *copy.results),
                         .first_query = block->first_query,
                         .query_count = block->query_count,
                         .stride = block->stride};
    if (copy.results)
        gpulap_read_block_on_host(device, &copy);
    if (copy.state == BLOCK_COLLECTED)
        return copy.results;
    gpulap_free(device->host, copy.results);
    return NULL;
}

static void walk_stamp(struct record_walk *walk) {
    const uint32_t state = walk->result ? crumb_state(true, *walk->result++ != GPULAP_NO_RESULT) : 0;
    gpulap_trail_add_step(walk->trail, TRAIL_CRUMB, STEP_AFTER_WORK | CRUMB_PROVES | state);
}

static void walk_marker(struct record_walk *walk, uint32_t marker_flags) {
    const bool is_at_bottom = marker_flags & MARKER_AT_BOTTOM;
    uint32_t flags = crumb_state(walk->run->reads_memory && walk->trail->trusts_mapped_memory,
                                 ++walk->marker_count <= walk->markers[is_at_bottom ? WORD_BOTTOM : WORD_TOP]);
    flags |= marker_flags & MARKER_AFTER_WORK ? STEP_AFTER_WORK : 0;
    flags |= is_at_bottom ? CRUMB_PROVES : 0;
    flags |= !is_at_bottom || marker_flags & MARKER_BEFORE_BARRIER ? CRUMB_GATES : 0;
    gpulap_trail_add_step(walk->trail, TRAIL_CRUMB, flags);
}

/* ---- Records ---- */

static void walk_work(struct record_walk *walk) {
    gpulap_trail_add_step(walk->trail, TRAIL_WORK, STEP_AFTER_WORK);
}

static void walk_begin(struct record_walk *walk, uint64_t site) {
    gpulap_trail_begin_scope(walk->trail, GPULAP_FROM_WORD(site & ~(uint64_t)TAG_MASK), walk->name);
    walk->name = NULL;
}

static void walk_other(struct record_walk *walk, const uint64_t *record) {
    const uint32_t argument = GPULAP_RECORD_ARGUMENT(*record);
    const enum record_op op = GPULAP_RECORD_OP(*record);
    if (op == OP_FRAME_STAMP || op == OP_PROBE || (op == OP_SPAN && !(argument & 2)) ||
        (op == OP_END_CARRIED && argument == GPULAP_STATUS_TIMED))
        walk_stamp(walk);
    else if (op == OP_BEGIN_UNTIMED || op == OP_END_UNTIMED || op == OP_END_CARRIED || op == OP_NO_STAMP)
        walk_work(walk);

    if (op == OP_NAME)
        walk->name = (const char *)(record + 1);
    else if (op == OP_BEGIN_UNTIMED || op == OP_BEGIN_SHARED)
        walk_begin(walk, record[1]);
    else if (op == OP_END_UNTIMED || op == OP_END_CARRIED || op == OP_END_SHARED)
        gpulap_trail_end_scopes(walk->trail, 1);
    else if (op == OP_MARKER)
        walk_marker(walk, argument);
    else if (op == OP_EXECUTE)
        walk->run->add_secondary(walk->trail, walk->run, record[1]);
}

/* Returns whether its stamps could be read. */
static bool walk_block(struct record_walk *walk, const struct block *block) {
    const uint64_t *record = gpulap_block_records(block), *const end = record + block->record_words;
    uint64_t *results = walk->run->reads_stamps ? read_stamps_now(walk->trail->device, block) : NULL;
    walk->result = results;
    for (; record != end; record += 1 + gpulap_record_extra_words(*record)) {
        const uint64_t tag = *record & TAG_MASK;
        if (tag == TAG_OTHER) {
            walk_other(walk, record);
            continue;
        }
        walk_stamp(walk);
        if (tag != TAG_BEGIN)
            gpulap_trail_end_scopes(walk->trail, 1);
        if (tag != TAG_END)
            walk_begin(walk, *record);
    }
    gpulap_free(walk->trail->device->host, results);
    return results != NULL;
}

void gpulap_trail_add_run(struct trail *trail, struct trail_run *run) {
    const struct recording *recording = run->recording;
    struct record_walk walk = {.trail = trail, .run = run};
    for (int word = 0; recording->markers && word < MARKER_WORDS; word++)
        walk.markers[word] = atomic_load_explicit(&recording->markers[word], memory_order_relaxed);
    const uint32_t depth = trail->depth;
    uint32_t copy_state = 0;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        const bool has_stamps = walk_block(&walk, block);
        if (block != recording->last_copied)
            continue;
        /* The copy lies somewhere between this block and the end, and tells only what the stamps could not. */
        copy_state = run->reads_memory && !has_stamps ? gpulap_trail_read_copy(trail, gpulap_block_readback(block)) : 0;
        gpulap_trail_add_step(trail, TRAIL_CRUMB, CRUMB_PROVES | (copy_state & CRUMB_WRITTEN));
    }
    if (recording->last_copied)
        gpulap_trail_add_step(trail, TRAIL_CRUMB, STEP_AFTER_WORK | (copy_state & CRUMB_MISSING));
    if (!recording->carries && trail->depth > depth) {
        walk_work(&walk);
        gpulap_trail_end_scopes(trail, trail->depth - depth);
    }
}
