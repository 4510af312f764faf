/* Numbers labels by content. */
#include "capture/labels.h"

#define SPARE_LABELS 16384

bool gpulap_labels_begin_call(struct labels *labels, size_t count) {
    if (++labels->call == 0)
        memset(labels->known, 0, sizeof labels->known);
    labels->category.address = labels->file.address = NULL;
    labels->largest_call = GPULAP_MAX(labels->largest_call, count);
    if (labels->texts.list.count <= SPARE_LABELS + 4 * labels->largest_call &&
        labels->list.count <= SPARE_LABELS + 4 * labels->largest_call)
        return false;
    gpulap_labels_clear(labels);
    return true;
}

/* Neighbouring scopes mostly share their file and category, down to the address. */
static GPULAP_INLINE bool is_numbered_text(const struct labels *labels, struct known_text *known, const char *text,
                                           uint32_t number) {
    if (known->address == text)
        return known->number == number;
    if (strcmp(text, labels->texts.list.items[number].text) != 0)
        return false;
    *known = (struct known_text){text, number};
    return true;
}

static uint32_t number_site_text(struct host *host, struct labels *labels, struct known_text *known, const char *text) {
    if (known->address != text) {
        known->number = gpulap_names_intern(host, &labels->texts, text, strlen(text));
        known->address = known->number == GPULAP_NO_NAME ? NULL : text;
    }
    return known->number;
}

static GPULAP_NOINLINE uint32_t intern_label(struct host *host, struct labels *labels, const char *name,
                                             const gpulap_site *site) {
    struct label_key key = {.line = site->line, .flags = site->flags};
    key.name = gpulap_names_intern(host, &labels->texts, name, strlen(name));
    key.category = number_site_text(host, labels, &labels->category, site->category);
    key.file = number_site_text(host, labels, &labels->file, site->file);
    if (key.name == GPULAP_NO_NAME || key.category == GPULAP_NO_NAME || key.file == GPULAP_NO_NAME ||
        !gpulap_array_reserve(host, &labels->list, labels->list.count + 1))
        return GPULAP_NO_NAME;
    const uint32_t number = gpulap_names_intern(host, &labels->keys, &key, sizeof key);
    if (number == GPULAP_NO_NAME)
        return number;
    if (number == labels->list.count)
        labels->list.items[labels->list.count++] = (struct label){labels->texts.list.items[key.name].text, key, number};
    labels->list.items[labels->previous].follower = number;
    return labels->previous = number;
}

uint32_t gpulap_labels_search(struct host *host, struct labels *labels, const char *name, const gpulap_site *site) {
    if (GPULAP_LIKELY(labels->list.count)) {
        const uint32_t guess = labels->list.items[labels->previous].follower;
        const struct label *label = &labels->list.items[guess];
        if (label->key.line == site->line && label->key.flags == site->flags &&
            is_numbered_text(labels, &labels->category, site->category, label->key.category) &&
            is_numbered_text(labels, &labels->file, site->file, label->key.file) && strcmp(label->name, name) == 0)
            return labels->previous = guess;
    }
    return intern_label(host, labels, name, site);
}

void gpulap_labels_clear(struct labels *labels) {
    gpulap_names_clear(&labels->texts);
    gpulap_names_clear(&labels->keys);
    labels->list.count = labels->previous = 0;
}

void gpulap_labels_free(struct host *host, struct labels *labels) {
    gpulap_names_free(host, &labels->texts);
    gpulap_names_free(host, &labels->keys);
    gpulap_array_free(host, &labels->list);
}
