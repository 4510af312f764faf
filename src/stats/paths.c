/* The tree of paths: which path a scope belongs to. */
#include "stats/paths.h"

void gpulap_paths_init(struct path_tree *tree, uint32_t max_paths) {
    *tree = (struct path_tree){.max_paths = max_paths, .first_root = GPULAP_NO_PATH, .first_free = GPULAP_NO_PATH};
}

static void free_path_node(struct host *host, struct path_node *node) {
    gpulap_free(host, node->text);
    node->text = NULL;
}

void gpulap_paths_free(struct host *host, struct path_tree *tree) {
    for (size_t i = 0; i < tree->nodes.count; i++)
        free_path_node(host, &tree->nodes.items[i]);
    gpulap_array_free(host, &tree->nodes);
    gpulap_map_free(host, &tree->indices);
    gpulap_map_free(host, &tree->candidates);
}

void gpulap_paths_begin_frame(struct path_tree *tree, uint64_t frame) {
    tree->frame = frame;
    tree->is_crowded = tree->indices.count >= tree->max_paths - tree->max_paths / 8;
}

static bool has_place_for_path(struct host *host, struct path_tree *tree, uint64_t key) {
    if (tree->indices.count == tree->max_paths)
        return false;
    if (!tree->is_crowded)
        return true;
    if (tree->candidates.count == tree->max_paths)
        gpulap_map_clear(&tree->candidates);
    struct map_entry *candidate = gpulap_map_insert(host, &tree->candidates, key);
    if (candidate && !candidate->number)
        candidate->number = tree->frame;
    return candidate && candidate->number != tree->frame;
}

/* The link that leads to a node. */
static uint32_t *link_to_path(struct path_tree *tree, const struct path_node *node) {
    if (node->previous_sibling != GPULAP_NO_PATH)
        return &tree->nodes.items[node->previous_sibling].next_sibling;
    return node->parent == GPULAP_NO_PATH ? &tree->first_root : &tree->nodes.items[node->parent].first_child;
}

static bool copy_path_text(struct host *host, struct path_node *node, const gpulap_scope *scope) {
    const char *const texts[] = {scope->name, scope->site->category, scope->site->file};
    size_t sizes[GPULAP_COUNT_OF(texts)], total = 0;
    for (size_t i = 0; i < GPULAP_COUNT_OF(texts); i++)
        total += sizes[i] = strlen(texts[i]) + 1;
    char *at = node->text = gpulap_allocate(host, total);
    for (size_t i = 0; at && i < GPULAP_COUNT_OF(texts); at += sizes[i++])
        memcpy(at, texts[i], sizes[i]);
    node->text_bytes = (uint32_t)total;
    return node->text != NULL;
}

static uint32_t add_path(struct host *host, struct path_tree *tree, struct path_node *node, const gpulap_scope *scope) {
    const bool is_reused = tree->first_free != GPULAP_NO_PATH;
    if (!has_place_for_path(host, tree, node->key)) {
        gpulap_log_warning(host, GPULAP_ERROR_SCOPE_LIMIT,
                           "the statistics leave out \"%s\": they hold %zu paths already, and max_paths is %u",
                           scope->name, tree->indices.count, (unsigned)tree->max_paths);
        return GPULAP_NO_PATH;
    }
    if (!gpulap_array_reserve(host, &tree->nodes, tree->nodes.count + !is_reused) || !copy_path_text(host, node, scope))
        return GPULAP_NO_PATH;
    struct map_entry *entry = gpulap_map_insert(host, &tree->indices, node->key);
    if (!entry) {
        free_path_node(host, node);
        return GPULAP_NO_PATH;
    }
    const uint32_t path = is_reused ? tree->first_free : (uint32_t)tree->nodes.count++;
    if (is_reused)
        tree->first_free = tree->nodes.items[path].next_sibling;
    entry->number = path;
    tree->text_bytes += node->text_bytes;

    uint32_t *link = link_to_path(tree, node);
    node->next_sibling = *link;
    if (*link != GPULAP_NO_PATH)
        tree->nodes.items[*link].previous_sibling = path;
    *link = path;
    tree->nodes.items[path] = *node;
    return path;
}

uint32_t gpulap_paths_find(struct host *host, struct path_tree *tree, uint32_t parent, uint32_t sibling,
                           const gpulap_scope *scope) {
    const uint64_t seed = (uint64_t)parent << 32 | (uint64_t)scope->queue << 24;
    const uint64_t key = gpulap_hash_bytes(seed, scope->name, strlen(scope->name));
    const struct map_entry *entry = gpulap_map_find(&tree->indices, key);
    if (entry)
        return gpulap_path_matches(&tree->nodes.items[entry->number], parent, scope) ? (uint32_t)entry->number
                                                                                     : GPULAP_NO_PATH;
    const bool has_sibling = sibling != GPULAP_NO_PATH && tree->nodes.items[sibling].parent == parent;
    struct path_node node = {
        .parent = parent,
        .queue = scope->queue,
        .depth = scope->depth,
        .first_child = GPULAP_NO_PATH,
        .previous_sibling = has_sibling ? sibling : GPULAP_NO_PATH,
        .line = scope->site->line,
        .flags = scope->site->flags,
        .key = key,
    };
    return add_path(host, tree, &node, scope);
}

void gpulap_paths_remove(struct host *host, struct path_tree *tree, uint32_t path) {
    struct path_node *node = &tree->nodes.items[path];
    *link_to_path(tree, node) = node->next_sibling;
    if (node->next_sibling != GPULAP_NO_PATH)
        tree->nodes.items[node->next_sibling].previous_sibling = node->previous_sibling;
    gpulap_map_remove(&tree->indices, gpulap_map_find(&tree->indices, node->key));
    tree->text_bytes -= node->text_bytes;
    free_path_node(host, node);
    node->next_sibling = tree->first_free;
    tree->first_free = path;
}
