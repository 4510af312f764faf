/* Gathers the facts about pipelines by generated name and their times by scope name, and joins the two. */
#include "analysis/pipelines/pipeline_totals.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/figure.h"

#include <inttypes.h>
#include <math.h>

/* Above what tracking writes. */
#define MAX_CREATED_NAMES 100000
#define MAX_TEXTS_OF_A_NAME 256
#define MAX_PIPELINE_TEXTS 2000000

#define NO_CREATION ((struct creation_totals){NAN, NAN, NAN})

static uint64_t hash_of_name(const char *name) {
    return gpulap_hash_bytes(0, name, strlen(name));
}

static bool is_same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* NAN only if both are. */
static double add_known(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static void add_creation(struct creation_totals *sum, struct creation_totals more) {
    *sum = (struct creation_totals){add_known(sum->count, more.count), add_known(sum->total_ns, more.total_ns),
                                    add_known(sum->cache_hits, more.cache_hits)};
}

/* ---- Facts ---- */

static bool has_room_for_text(struct pipeline_totals *totals, size_t own_count) {
    return own_count < MAX_TEXTS_OF_A_NAME && totals->text_count++ < MAX_PIPELINE_TEXTS;
}

static void add_debug_name(struct pipeline_totals *totals, struct created_pipelines *created, const char *name) {
    for (size_t i = 0; i < created->debug_names.count; i++)
        if (is_same_text(created->debug_names.items[i], name))
            return;
    if (has_room_for_text(totals, created->debug_names.count))
        *APPEND_TO(totals->host, &created->debug_names) = allocate_text(totals->host, "%s", name);
}

static void set_statistic(struct pipeline_totals *totals, struct created_pipelines *created,
                          const gpulap_event *event) {
    for (size_t i = 0; i < created->statistics.count; i++) {
        struct compiler_statistic *known = &created->statistics.items[i];
        if (is_same_text(known->name, event->site->category) && is_same_text(known->shader, event->site->file)) {
            known->value = event->as.value;
            return;
        }
    }
    if (has_room_for_text(totals, created->statistics.count))
        *APPEND_TO(totals->host, &created->statistics) =
            (struct compiler_statistic){allocate_text(totals->host, "%s", event->site->file),
                                        allocate_text(totals->host, "%s", event->site->category), event->as.value};
}

void add_pipeline_event(struct pipeline_totals *totals, const gpulap_event *event) {
    if (event->kind != GPULAP_EVENT_PIPELINE)
        return;
    struct map_entry *index = gpulap_map_find(&totals->created_indices, hash_of_name(event->name));
    if (!index && totals->created.count == MAX_CREATED_NAMES)
        return;
    if (!index) {
        index = gpulap_map_insert(totals->host, &totals->created_indices, hash_of_name(event->name));
        index->number = totals->created.count;
        *APPEND_TO(totals->host, &totals->created) = (struct created_pipelines){
            .name = allocate_text(totals->host, "%s", event->name), .creation = NO_CREATION, .code_bytes = NAN};
    }
    struct created_pipelines *created = &totals->created.items[index->number];
    const char *fact = event->site->category;
    if (is_same_text(fact, GPULAP_PIPELINE_DEBUG_NAME))
        add_debug_name(totals, created, event->site->file);
    else if (*event->site->file)
        set_statistic(totals, created, event);
    else if (is_same_text(fact, GPULAP_PIPELINE_CREATIONS))
        created->creation.count = (double)event->as.value;
    else if (is_same_text(fact, GPULAP_PIPELINE_CREATION_TIME))
        created->creation.total_ns = (double)event->as.value;
    else if (is_same_text(fact, GPULAP_PIPELINE_CACHE_HITS))
        created->creation.cache_hits = (double)event->as.value;
    else if (is_same_text(fact, GPULAP_PIPELINE_CODE_SIZE))
        created->code_bytes = (double)event->as.value;
}

/* ---- Times ---- */

/* An engine may use the same categories, but its scopes have a file. */
static bool is_tracked_as(const gpulap_path *path, const char *category) {
    return !*path->site.file && is_same_text(path->site.category, category);
}

void add_pipeline_path(struct pipeline_totals *totals, const gpulap_path *path, double total_ns, double share,
                       uint64_t calls) {
    totals->has_tracked_scopes |= is_tracked_as(path, "submit");
    totals->has_more_than_submits |= !is_tracked_as(path, "submit");
    if (!calls || (!is_tracked_as(path, "draw") && !is_tracked_as(path, "dispatch")))
        return;
    struct map_entry *index = gpulap_map_find(&totals->row_indices, hash_of_name(path->name));
    if (!index) {
        index = gpulap_map_insert(totals->host, &totals->row_indices, hash_of_name(path->name));
        index->number = totals->rows.count;
        *APPEND_TO(totals->host, &totals->rows) =
            (struct pipeline_row){.name = path->name, .total_ns = NAN, .share = NAN, .creation = NO_CREATION};
    }
    struct pipeline_row *row = &totals->rows.items[index->number];
    row->calls += calls;
    row->total_ns = add_known(row->total_ns, total_ns);
    row->share = add_known(row->share, share);
    row->is_estimated |= path->calls[GPULAP_STATUS_SAT_OUT] != 0;
    row->timed_calls += isnan(total_ns) ? 0 : calls;
    row->unsampled_calls += isnan(total_ns) ? path->calls[GPULAP_STATUS_SAT_OUT] : 0;
}

/* ---- Joining ---- */

static int compare_largest_first(double a, double b, const char *a_name, const char *b_name) {
    a = isnan(a) ? -1 : a;
    b = isnan(b) ? -1 : b;
    return a != b ? GPULAP_COMPARE(b, a) : strcmp(a_name, b_name);
}

static int compare_created(const void *left, const void *right) {
    const struct created_pipelines *a = left, *b = right;
    return compare_largest_first(a->creation.total_ns, b->creation.total_ns, a->name, b->name);
}

static int compare_pipeline_rows(const void *left, const void *right) {
    const struct pipeline_row *a = left, *b = right;
    return compare_largest_first(a->total_ns, b->total_ns, a->name, b->name);
}

static void add_variant(struct pipeline_totals *totals, const char *name, const struct created_pipelines *created) {
    const struct map_entry *index = gpulap_map_find(&totals->row_indices, hash_of_name(name));
    if (!index)
        return;
    struct pipeline_row *row = &totals->rows.items[index->number];
    add_creation(&row->creation, created->creation);
    row->variant = row->variant_count++ ? NULL : created;
}

void finish_pipeline_totals(struct pipeline_totals *totals) {
    gpulap_sort(totals->created.items, totals->created.count, sizeof *totals->created.items, compare_created);
    totals->creation = NO_CREATION;
    for (size_t i = 0; i < totals->created.count; i++) {
        const struct created_pipelines *created = &totals->created.items[i];
        add_creation(&totals->creation, created->creation);
        add_variant(totals, created->name, created);
        for (size_t k = 0; k < created->debug_names.count; k++)
            add_variant(totals, created->debug_names.items[k], created);
    }
    /* Where a pipeline has no sample in one pass, its calls in the others stand for those. */
    for (size_t i = 0; i < totals->rows.count; i++) {
        struct pipeline_row *row = &totals->rows.items[i];
        const double scale = 1 + (double)row->unsampled_calls / (double)row->timed_calls;
        row->total_ns *= scale;
        row->share = row->share * scale > 1 ? 1 : row->share * scale;
    }
    gpulap_sort(totals->rows.items, totals->rows.count, sizeof *totals->rows.items, compare_pipeline_rows);
}

void free_pipeline_totals(struct pipeline_totals *totals) {
    struct host *host = totals->host;
    for (size_t i = 0; i < totals->created.count; i++) {
        struct created_pipelines *created = &totals->created.items[i];
        for (size_t k = 0; k < created->debug_names.count; k++)
            gpulap_free(host, created->debug_names.items[k]);
        for (size_t k = 0; k < created->statistics.count; k++) {
            gpulap_free(host, created->statistics.items[k].shader);
            gpulap_free(host, created->statistics.items[k].name);
        }
        gpulap_array_free(host, &created->debug_names);
        gpulap_array_free(host, &created->statistics);
        gpulap_free(host, created->name);
    }
    gpulap_array_free(host, &totals->created);
    gpulap_array_free(host, &totals->rows);
    gpulap_map_free(host, &totals->created_indices);
    gpulap_map_free(host, &totals->row_indices);
}

/* ---- Words ---- */

char *add_debug_names(const struct pipeline_totals *totals, const char *text) {
    char *named = allocate_text(totals->host, "%s", text);
    for (size_t i = 0; i < totals->created.count; i++) {
        const struct created_pipelines *created = &totals->created.items[i];
        const char *found =
            created->debug_names.count && strstr(text, created->name) ? strstr(named, created->name) : NULL;
        if (!found || found == named || found[-1] != ' ') /* in the path of a GPU scope, it is a twin without a name */
            continue;
        char name[100];
        gpulap_copy_name_end(name, sizeof name, created->debug_names.items[0]);
        char *longer = allocate_text(totals->host, "%.*s%s (%s)%s", (int)(found - named), named, name, created->name,
                                     found + strlen(created->name));
        gpulap_free(totals->host, named);
        named = longer;
    }
    return named;
}

char *describe_top_pipeline(const struct pipeline_totals *totals) {
    const struct pipeline_row *top = totals->rows.count ? totals->rows.items : NULL;
    char name[160];
    gpulap_copy_name_end(name, sizeof name, top ? top->name : "");
    if (top && !isnan(top->total_ns))
        return allocate_text(totals->host, "The pipeline \"%s\" takes the most GPU time: %s%s, in %" PRIu64 " call%s.",
                             name, top->is_estimated ? "about " : "", percent_text(top->share).text, top->calls,
                             top->calls == 1 ? "" : "s");
    if (top || (!totals->has_tracked_scopes && !totals->created.count))
        return NULL;
    return allocate_text(
        totals->host, "%sTo see which pipeline takes the time, %s.",
        totals->has_tracked_scopes && !totals->has_more_than_submits ? "Only whole submits are timed. " : "",
        totals->has_tracked_scopes ? "use gpulap run --draws" : "set GPULAP_AUTO_DRAWS, or use gpulap run --draws");
}
