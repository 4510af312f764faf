/* Makes, resets and destroys pages and chunks. */
#include "core/page.h"

#include "core/gpu.h"

static const struct page_shape {
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics; /* results come in bit order, which is that of gpulap_pipeline_counts */
    uint32_t width;
    uint32_t queries;
} page_shapes[SUPPLY_PAGE_KINDS] = {
    [SUPPLY_TIMESTAMPS] = {VK_QUERY_TYPE_TIMESTAMP, 0, 1, GPULAP_PAGE_QUERIES},
    [SUPPLY_GRAPHICS_COUNTS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                    VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                                    VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT |
                                    VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
                                4, GPULAP_SLOT_RESULTS / 4},
    [SUPPLY_COMPUTE_COUNTS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                               VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT, 1, GPULAP_SLOT_RESULTS / 4},
};

static bool create_page_pool(struct gpu *gpu, const struct page_shape *shape, struct page *page) {
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = shape->type,
        .queryCount = shape->queries + page->spare_offset,
        .pipelineStatistics = shape->statistics,
    };
    const VkResult result = gpu->vk.CreateQueryPool(gpu->vk.handle, &info, gpu->vk.allocator, &page->pool);
    if (result != VK_SUCCESS)
        gpulap_log_warning(gpu->host, GPULAP_ERROR_VULKAN, "vkCreateQueryPool returned %d, so some scopes are untimed",
                           result);
    return result == VK_SUCCESS;
}

static struct page *build_page(struct gpu *gpu, const struct page_shape *shape) {
    struct page *page = gpulap_allocate_zeroed(gpu->host, sizeof *page);
    if (page && gpulap_readback_take(&gpu->readback, &gpu->vk, gpu->host, &page->readback)) {
        page->width = shape->width;
        page->spare_offset = gpu->vk.defers_stamps && shape->type == VK_QUERY_TYPE_TIMESTAMP ? shape->queries : 0;
        if (create_page_pool(gpu, shape, page))
            return page;
        gpulap_readback_put(&gpu->readback, &gpu->vk, gpu->host, &page->readback);
    }
    gpulap_free(gpu->host, page);
    return NULL;
}

struct page *gpulap_page_create(struct gpu *gpu, enum supply kind) {
    struct page *page = NULL;
    if (atomic_fetch_add(&gpu->page_count, 1) < gpu->vk.pool_limit)
        page = build_page(gpu, &page_shapes[kind]);
    else
        gpulap_log_warning(gpu->host, GPULAP_ERROR_POOL_LIMIT,
                           "MoltenVK fakes times past about %u query pools, so the scopes that need more are untimed",
                           gpu->vk.pool_limit);
    if (!page)
        atomic_fetch_sub(&gpu->page_count, 1);
    return page;
}

void gpulap_page_destroy(struct gpu *gpu, struct page *page) {
    gpu->vk.DestroyQueryPool(gpu->vk.handle, page->pool, gpu->vk.allocator);
    gpulap_readback_put(&gpu->readback, &gpu->vk, gpu->host, &page->readback);
    gpulap_free(gpu->host, page);
    atomic_fetch_sub(&gpu->page_count, 1);
}

void gpulap_page_reset(const struct device *vk, VkCommandBuffer commands, const struct page *page, uint32_t first,
                       uint32_t count) {
    for (uint32_t part = 0; part < (page->spare_offset ? 2 : 1); part++, first += page->spare_offset) {
        if (commands)
            vk->CmdResetQueryPool(commands, page->pool, first, count);
        else
            vk->ResetQueryPool(vk->handle, page->pool, first, count);
    }
}

static struct unit *create_page_unit(struct gpu *gpu, uint32_t kind) {
    return (struct unit *)gpulap_page_create(gpu, (enum supply)kind);
}

static void destroy_page_unit(struct gpu *gpu, struct unit *unit) {
    gpulap_page_destroy(gpu, (struct page *)unit);
}

static void reset_page_unit(struct gpu *gpu, struct unit *unit, uint32_t used) {
    if (used)
        gpulap_page_reset(&gpu->vk, VK_NULL_HANDLE, (struct page *)unit, 0, used);
}

static struct unit *create_chunk(struct gpu *gpu, uint32_t kind) {
    (void)kind;
    return gpulap_allocate(gpu->host, sizeof(struct chunk));
}

static void destroy_chunk(struct gpu *gpu, struct unit *unit) {
    gpulap_free(gpu->host, unit);
}

static void leave_chunk_as_it_is(struct gpu *gpu, struct unit *unit, uint32_t used) {
    (void)gpu, (void)unit, (void)used;
}

void gpulap_supply_init(struct stock *stock, struct gpu *gpu, enum supply kind) {
    const bool is_memory = kind == SUPPLY_MEMORY;
    *stock = (struct stock){
        .gpu = gpu,
        .kind = kind,
        .unit_size = is_memory ? GPULAP_CHUNK_WORDS : page_shapes[kind].queries,
        .create = is_memory ? create_chunk : create_page_unit,
        .destroy = is_memory ? destroy_chunk : destroy_page_unit,
        .clean = is_memory                ? leave_chunk_as_it_is
                 : gpu->vk.ResetQueryPool ? reset_page_unit
                                          : NULL,
    };
    gpulap_mutex_init(&stock->lock);
}
