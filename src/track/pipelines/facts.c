/* Keeps one record for each name, which outlives its pipelines, and delivers a record whole whenever it has changed. */
#include "track/pipelines/facts.h"

#include "base/array.h"
#include "base/text.h"
#include "os/exit.h"

/* A program can make up pipelines and names without end. Further creations all go into one record. */
#define MAX_PIPELINE_RECORDS 65536
#define OTHER_PIPELINES "other pipelines"
#define MAX_TEXT_FACTS 256 /* in one record */

struct text_fact {
    int64_t value;
    gpulap_site site;
    char texts[];
};

struct pipeline_record {
    struct pipeline_record *next_changed;
    int64_t time_ns; /* of the last change */
    int64_t creations, creation_ns, cache_hits;
    uint32_t code_bytes;
    bool is_changed;
    GPULAP_ARRAY(struct text_fact *) texts;
    char name[];
};

/* ---- Delivering ---- */

static void gather_fact(const struct sink_list *sinks, struct gathered_events *gathered,
                        const struct pipeline_record *record, const gpulap_site *site, int64_t value,
                        gpulap_unit unit) {
    *gpulap_gather_event(sinks, gathered) = (gpulap_event){.time_ns = record->time_ns,
                                                           .name = record->name,
                                                           .site = site,
                                                           .as.value = value,
                                                           .kind = GPULAP_EVENT_PIPELINE,
                                                           .unit = (uint8_t)unit};
}

static void gather_record(const struct sink_list *sinks, struct gathered_events *gathered,
                          const struct pipeline_record *record) {
    static const gpulap_site creations = {"", GPULAP_PIPELINE_CREATIONS, "", 0, 0},
                             time = {"", GPULAP_PIPELINE_CREATION_TIME, "", 0, 0},
                             hits = {"", GPULAP_PIPELINE_CACHE_HITS, "", 0, 0},
                             size = {"", GPULAP_PIPELINE_CODE_SIZE, "", 0, 0};
    gather_fact(sinks, gathered, record, &creations, record->creations, GPULAP_UNIT_NONE);
    gather_fact(sinks, gathered, record, &time, record->creation_ns, GPULAP_UNIT_NANOSECONDS);
    if (record->cache_hits != GPULAP_UNKNOWN)
        gather_fact(sinks, gathered, record, &hits, record->cache_hits, GPULAP_UNIT_NONE);
    if (record->code_bytes)
        gather_fact(sinks, gathered, record, &size, record->code_bytes, GPULAP_UNIT_BYTES);
    for (size_t i = 0; i < record->texts.count; i++)
        gather_fact(sinks, gathered, record, &record->texts.items[i]->site, record->texts.items[i]->value,
                    GPULAP_UNIT_NONE);
}

static void drain_facts(struct source *source) {
    struct pipeline_facts *facts = (struct pipeline_facts *)source;
    if (!atomic_load_explicit(&facts->has_changes, memory_order_relaxed))
        return;
    if (!gpulap_is_exiting_thread())
        gpulap_lock(&facts->lock);
    else if (!gpulap_exit_lock(&facts->lock))
        return;
    struct gathered_events gathered;
    gathered.count = 0;
    for (struct pipeline_record *record = facts->first_changed; record; record = record->next_changed) {
        gather_record(source->sinks, &gathered, record);
        record->is_changed = false;
    }
    gpulap_deliver_gathered(source->sinks, &gathered);
    facts->first_changed = facts->last_changed = NULL;
    atomic_store(&facts->has_changes, false);
    gpulap_unlock(&facts->lock);
}

static void replay_facts(struct source *source, const gpulap_sink *sink) {
    struct pipeline_facts *facts = (struct pipeline_facts *)source;
    const struct sink_list only = {.items = &(struct attached_sink){.sink = *sink}, .count = 1};
    struct gathered_events gathered;
    gathered.count = 0;
    gpulap_lock(&facts->lock);
    for (size_t i = 0; i < facts->by_name.capacity; i++)
        if (facts->by_name.entries[i].key)
            gather_record(&only, &gathered, facts->by_name.entries[i].pointer);
    gpulap_deliver_gathered(&only, &gathered);
    gpulap_unlock(&facts->lock);
}

void gpulap_facts_open(struct pipeline_facts *facts, struct router *router) {
    gpulap_mutex_init(&facts->lock);
    facts->source = (struct source){.drain = drain_facts, .replay_state = replay_facts};
    if (router)
        gpulap_router_add_source(router, &facts->source);
}

void gpulap_facts_free(struct pipeline_facts *facts) {
    for (size_t i = 0; i < facts->by_name.capacity; i++) {
        struct pipeline_record *record = facts->by_name.entries[i].key ? facts->by_name.entries[i].pointer : NULL;
        if (!record)
            continue;
        for (size_t k = 0; k < record->texts.count; k++)
            gpulap_free(facts->host, record->texts.items[k]);
        gpulap_array_free(facts->host, &record->texts);
        gpulap_free(facts->host, record);
    }
    gpulap_map_free(facts->host, &facts->by_name);
    gpulap_mutex_destroy(&facts->lock);
}

/* ---- Adding ---- */

static struct pipeline_record *find_pipeline_record(const struct pipeline_facts *facts, const char *name) {
    const struct map_entry *entry = gpulap_map_find(&facts->by_name, gpulap_hash_bytes(0, name, strlen(name)));
    return entry ? entry->pointer : NULL;
}

/* Null if memory ran out. */
static struct pipeline_record *add_pipeline_record(struct pipeline_facts *facts, const char *name) {
    const size_t length = strlen(name);
    struct pipeline_record *record = gpulap_allocate_zeroed(facts->host, sizeof *record + length + 1);
    struct map_entry *entry =
        record ? gpulap_map_insert(facts->host, &facts->by_name, gpulap_hash_bytes(0, name, length)) : NULL;
    if (!entry) {
        gpulap_free(facts->host, record);
        return NULL;
    }
    record->cache_hits = GPULAP_UNKNOWN;
    memcpy(record->name, name, length + 1);
    return entry->pointer = record;
}

static void note_record_changed(struct pipeline_facts *facts, struct pipeline_record *record) {
    record->time_ns = gpulap_now_ns();
    if (record->is_changed)
        return;
    record->is_changed = true;
    record->next_changed = NULL;
    *(facts->last_changed ? &facts->last_changed->next_changed : &facts->first_changed) = record;
    facts->last_changed = record;
    atomic_store(&facts->has_changes, true);
}

void gpulap_facts_add_creation(struct pipeline_facts *facts, const char *name, int64_t duration_ns, int cache_hits,
                               uint32_t code_bytes) {
    gpulap_lock(&facts->lock);
    struct pipeline_record *record = find_pipeline_record(facts, name);
    if (!record && facts->by_name.count >= MAX_PIPELINE_RECORDS) {
        record = find_pipeline_record(facts, name = OTHER_PIPELINES);
        code_bytes = 0;
    }
    record = record ? record : add_pipeline_record(facts, name);
    if (record) {
        record->creations++;
        record->creation_ns += duration_ns;
        record->code_bytes = code_bytes;
        if (cache_hits != GPULAP_UNKNOWN)
            record->cache_hits = GPULAP_MAX(record->cache_hits, 0) + cache_hits;
        note_record_changed(facts, record);
    }
    gpulap_unlock(&facts->lock);
}

/* Null if there is no room for it. */
static struct text_fact *find_or_add_text_fact(struct host *host, struct pipeline_record *record,
                                               const gpulap_site *site) {
    for (size_t i = 0; i < record->texts.count; i++) {
        struct text_fact *fact = record->texts.items[i];
        if (strcmp(fact->site.category, site->category) == 0 && strcmp(fact->site.file, site->file) == 0)
            return fact;
    }
    if (record->texts.count == MAX_TEXT_FACTS || !gpulap_array_reserve(host, &record->texts, record->texts.count + 1))
        return NULL;
    struct text_fact *fact = gpulap_allocate(host, sizeof *fact + gpulap_site_text_bytes(site));
    if (fact) {
        gpulap_site_copy(&fact->site, site, fact->texts);
        record->texts.items[record->texts.count++] = fact;
    }
    return fact;
}

void gpulap_facts_set(struct pipeline_facts *facts, const char *name, const char *category, const char *file,
                      int64_t value) {
    gpulap_lock(&facts->lock);
    struct pipeline_record *record = find_pipeline_record(facts, name);
    struct text_fact *fact =
        record ? find_or_add_text_fact(facts->host, record, &(gpulap_site){"", category, file, 0, 0}) : NULL;
    if (fact) {
        fact->value = value;
        note_record_changed(facts, record);
    }
    gpulap_unlock(&facts->lock);
}
