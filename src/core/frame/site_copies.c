/* Replaces the sites in recordings with copies. */
#include "core/frame/site_copies.h"

#include "base/text.h"

#include <string.h>

static const gpulap_site site_without_memory = {.name = "(out of memory)", .category = "", .file = ""};

static gpulap_site *copy_site(struct host *host, const gpulap_site *site) {
    gpulap_site *copy = gpulap_allocate(host, sizeof *copy + gpulap_site_text_bytes(site));
    if (copy)
        gpulap_site_copy(copy, site, (char *)(copy + 1));
    return copy;
}

static gpulap_site *copy_by_content(struct site_copies *copies, const gpulap_site *site) {
    uint64_t key = (uint64_t)site->line << 32 | site->flags;
    key = gpulap_hash_bytes(key, site->name, strlen(site->name));
    key = gpulap_hash_bytes(key, site->category, strlen(site->category));
    key = gpulap_hash_bytes(key, site->file, strlen(site->file));
    struct map_entry *entry = gpulap_map_insert(copies->host, &copies->by_content, key);
    if (entry && !entry->pointer)
        entry->pointer = copy_site(copies->host, site);
    return entry ? entry->pointer : NULL;
}

static const gpulap_site *copy_of(struct site_copies *copies, const gpulap_site *site) {
    struct map_entry *entry = gpulap_map_insert(copies->host, &copies->by_address, GPULAP_TO_WORD(site));
    if (entry && !entry->pointer)
        entry->pointer = copy_by_content(copies, site);
    return entry && entry->pointer ? entry->pointer : &site_without_memory;
}

static void copy_in_word(struct site_copies *copies, uint64_t *word) {
    *word = GPULAP_TO_WORD(copy_of(copies, GPULAP_FROM_WORD(*word & ~(uint64_t)TAG_MASK))) | (*word & TAG_MASK);
}

void gpulap_copy_sites_of_recording(void *copies, struct recording *recording) {
    if (atomic_load(&recording->recorder) || recording->has_site_copies)
        return;
    recording->has_site_copies = true;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        uint64_t *record = gpulap_block_records(block), *const end = record + block->record_words;
        for (; record != end; record += 1 + gpulap_record_extra_words(*record)) {
            const uint64_t tag = *record & TAG_MASK;
            if (tag == TAG_BEGIN || tag == TAG_NEXT)
                copy_in_word(copies, record);
            else if (tag == TAG_OTHER &&
                     (GPULAP_RECORD_OP(*record) == OP_BEGIN_UNTIMED || GPULAP_RECORD_OP(*record) == OP_BEGIN_SHARED))
                copy_in_word(copies, record + 1);
        }
    }
}

void gpulap_copy_site_of_scope(struct site_copies *copies, gpulap_scope *scope) {
    const gpulap_site *copy = copy_of(copies, scope->site);
    scope->name = scope->name == scope->site->name ? copy->name : scope->name;
    scope->site = copy;
}

void gpulap_site_copies_free(struct site_copies *copies) {
    for (size_t i = 0; i < copies->by_content.capacity; i++)
        if (copies->by_content.entries[i].key)
            gpulap_free(copies->host, copies->by_content.entries[i].pointer);
    gpulap_map_free(copies->host, &copies->by_content);
}
