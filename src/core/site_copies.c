/* Replaces the sites in recordings with copies. */
#include "core/site_copies.h"

#include "core/gpu.h"

static const gpulap_site site_without_memory = {.name = "(out of memory)", .category = "", .file = ""};

static char *append_text(char **end, const char *text) {
    char *copy = memcpy(*end, text, strlen(text) + 1);
    *end += strlen(text) + 1;
    return copy;
}

static gpulap_site *copy_site(struct host *host, const gpulap_site *site) {
    gpulap_site *copy =
        gpulap_allocate(host, sizeof *copy + strlen(site->name) + strlen(site->category) + strlen(site->file) + 3);
    if (!copy)
        return NULL;
    char *end = (char *)(copy + 1);
    *copy = *site;
    copy->name = append_text(&end, site->name);
    copy->category = append_text(&end, site->category);
    copy->file = append_text(&end, site->file);
    return copy;
}

static gpulap_site *copy_by_content(struct host *host, struct site_copies *copies, const gpulap_site *site) {
    uint64_t key = (uint64_t)site->line << 32 | site->flags;
    key = gpulap_hash_bytes(key, site->name, strlen(site->name));
    key = gpulap_hash_bytes(key, site->category, strlen(site->category));
    key = gpulap_hash_bytes(key, site->file, strlen(site->file));
    struct map_entry *entry = gpulap_map_insert(host, &copies->by_content, key);
    if (entry && !entry->pointer)
        entry->pointer = copy_site(host, site);
    return entry ? entry->pointer : NULL;
}

static const gpulap_site *copy_of(struct gpu *gpu, const gpulap_site *site) {
    struct map_entry *entry = gpulap_map_insert(gpu->host, &gpu->site_copies.by_address, GPULAP_TO_WORD(site));
    if (entry && !entry->pointer)
        entry->pointer = copy_by_content(gpu->host, &gpu->site_copies, site);
    return entry && entry->pointer ? entry->pointer : &site_without_memory;
}

static void copy_in_word(struct gpu *gpu, uint64_t *word) {
    *word = GPULAP_TO_WORD(copy_of(gpu, GPULAP_FROM_WORD(*word & ~(uint64_t)TAG_MASK))) | (*word & TAG_MASK);
}

static void copy_in_recording(void *gpu, struct recording *recording) {
    if (atomic_load(&recording->recorder) || recording->has_site_copies)
        return;
    recording->has_site_copies = true;
    for (const struct block *block = recording->blocks; block; block = block->next) {
        uint64_t *record = gpulap_block_records(block), *const end = record + block->record_words;
        for (; record != end; record += 1 + gpulap_record_extra_words(*record)) {
            const uint64_t tag = *record & TAG_MASK;
            if (tag == TAG_BEGIN || tag == TAG_NEXT)
                copy_in_word(gpu, record);
            else if (tag == TAG_OTHER && GPULAP_RECORD_OP(*record) == OP_BEGIN_UNTIMED)
                copy_in_word(gpu, record + 1);
        }
    }
}

void gpulap_copy_sites(struct gpu *gpu) {
    gpulap_lock(&gpu->profiler->delivery);
    for (size_t i = 0; i < gpu->tree.scopes.count; i++) {
        gpulap_scope *scope = &gpu->tree.scopes.items[i];
        const gpulap_site *copy = copy_of(gpu, scope->site);
        scope->name = scope->name == scope->site->name ? copy->name : scope->name;
        scope->site = copy;
    }
    gpulap_lock(&gpu->ring.lock);
    gpulap_lock(&gpu->reusables.lock);
    for (size_t i = 0; gpulap_ring_slot(&gpu->ring, i); i++)
        gpulap_frame_visit_recordings(gpulap_ring_slot(&gpu->ring, i), copy_in_recording, gpu);
    const struct map *reusables = &gpu->reusables.by_commands;
    for (size_t i = 0; i < reusables->capacity; i++)
        if (reusables->entries[i].key)
            copy_in_recording(gpu, &((struct reusable *)reusables->entries[i].pointer)->recording);
    gpulap_unlock(&gpu->reusables.lock);
    gpulap_unlock(&gpu->ring.lock);
    gpulap_map_free(gpu->host, &gpu->site_copies.by_address);
    gpulap_unlock(&gpu->profiler->delivery);
}

void gpulap_site_copies_free(struct host *host, struct site_copies *copies) {
    for (size_t i = 0; i < copies->by_content.capacity; i++)
        if (copies->by_content.entries[i].key)
            gpulap_free(host, copies->by_content.entries[i].pointer);
    gpulap_map_free(host, &copies->by_content);
}
