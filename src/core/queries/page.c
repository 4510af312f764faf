/* Creates, resets and destroys pages. */
#include "core/queries/page.h"

static const struct page_shape {
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics; /* results come in bit order, which is that of gpulap_pipeline_counts */
    uint32_t width;
    uint32_t queries;
} page_shapes[PAGE_KINDS] = {
    [SEGMENT_TIMESTAMPS] = {VK_QUERY_TYPE_TIMESTAMP, 0, 1, GPULAP_PAGE_QUERIES},
    [SEGMENT_GRAPHICS_STATISTICS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                     VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
                                     4, GPULAP_SLOT_RESULTS / 4},
    [SEGMENT_COMPUTE_STATISTICS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                    VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT, 1,
                                    GPULAP_SLOT_RESULTS / 4},
};

uint32_t gpulap_page_query_count(enum segment_kind kind) {
    return page_shapes[kind].queries;
}

static bool create_query_pool(const struct device *device, const struct page_shape *shape, struct page *page) {
    page->width = shape->width;
    page->spare_offset = device->is_lavapipe && shape->type == VK_QUERY_TYPE_TIMESTAMP ? shape->queries : 0;
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = shape->type,
        .queryCount = shape->queries + page->spare_offset,
        .pipelineStatistics = shape->statistics,
    };
    const VkResult result = device->CreateQueryPool(device->handle, &info, device->allocator, &page->pool);
    if (result != VK_SUCCESS)
        gpulap_log_warning(device->host, GPULAP_ERROR_VULKAN,
                           "vkCreateQueryPool returned %d, so some scopes are untimed", result);
    return result == VK_SUCCESS;
}

static struct page *build_page(struct page_allocator *allocator, const struct page_shape *shape) {
    struct page *page = gpulap_allocate_zeroed(allocator->device->host, sizeof *page);
    if (page && gpulap_readback_take(&allocator->readback, &page->readback)) {
        if (create_query_pool(allocator->device, shape, page))
            return page;
        gpulap_readback_put(&allocator->readback, &page->readback);
    }
    gpulap_free(allocator->device->host, page);
    return NULL;
}

struct page *gpulap_page_create(struct page_allocator *allocator, enum segment_kind kind) {
    const struct device *device = allocator->device;
    struct page *page = NULL;
    if (atomic_fetch_add(&allocator->page_count, 1) < device->pool_limit)
        page = build_page(allocator, &page_shapes[kind]);
    else
        gpulap_log_warning(device->host, GPULAP_ERROR_POOL_LIMIT,
                           "MoltenVK fakes times past about %u query pools, so the scopes that need more are untimed",
                           device->pool_limit);
    if (!page)
        atomic_fetch_sub(&allocator->page_count, 1);
    return page;
}

void gpulap_page_destroy(struct page_allocator *allocator, struct page *page) {
    const struct device *device = allocator->device;
    device->DestroyQueryPool(device->handle, page->pool, device->allocator);
    gpulap_readback_put(&allocator->readback, &page->readback);
    gpulap_free(device->host, page);
    atomic_fetch_sub(&allocator->page_count, 1);
}

void gpulap_reset_queries(const struct device *device, VkCommandBuffer commands, struct segment_range queries) {
    const struct page *page = (struct page *)queries.segment;
    for (uint32_t part = 0; queries.count && part < (page->spare_offset ? 2 : 1); part++) {
        const uint32_t first = queries.first + part * page->spare_offset;
        if (commands)
            device->CmdResetQueryPool(commands, page->pool, first, queries.count);
        else
            device->ResetQueryPool(device->handle, page->pool, first, queries.count);
    }
}
