/* Query pools, and what the host may do with them. */
#include "mock/internal.h"

static bool check_pool_info(struct mock *mock, const VkQueryPoolCreateInfo *info) {
    const struct mock_config *config = &mock->config;
    VkQueueFlags families = 0;
    for (uint32_t i = 0; i < MOCK_FAMILY_COUNT; i++)
        families |= config->families[i].flags;
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) {
        (void)REQUIRE(mock, config->features & GPULAP_FEATURE_PIPELINE_STATISTICS, "00791", "statistics are off");
        (void)REQUIRE(mock, info->pipelineStatistics, "09534", "a statistics pool counts nothing");
    }
    (void)REQUIRE(mock, !config->moltenvk || (info->queryCount <= 4096 && mock->totals.live_pools < 32), "MoltenVK",
                  "the times of this pool would be faked");
    (void)REQUIRE(mock, families & (GRAPHICS_OR_COMPUTE | ANY_VIDEO), "09663", "no family can use a query pool");
    (void)REQUIRE(mock, !info->flags, "extension", "flags of a query pool need maintenance9");
    return REQUIRE(mock, info->queryCount, "02763", "a pool of no queries");
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkQueryPool *handle) {
    struct mock *mock = mock_of(device);
    memset(handle, GARBAGE_BYTE, sizeof *handle);
    mock_lock(mock);
    const bool fails =
        mock_call_fails(mock) || mock->totals.live_pools >= mock->config.max_pools || !check_pool_info(mock, info);
    if (!fails) {
        struct pool *pool = mock_create_object(mock, "a query pool", sizeof *pool, allocator);
        pool->object.storage = calloc(info->queryCount, sizeof(struct query));
        pool->type = info->queryType;
        pool->statistics = pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS ? info->pipelineStatistics : 0;
        pool->count = info->queryCount;
        mock->totals.pools_created++;
        mock->totals.live_pools++;
        mock->totals.live_queries += pool->count;
        *handle = TO_HANDLE(VkQueryPool, pool);
    }
    mock_unlock(mock);
    return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice device, VkQueryPool handle,
                                               const VkAllocationCallbacks *allocator) {
    struct mock *mock = mock_of(device);
    mock_lock(mock);
    if (mock_destroy_object(mock, FROM_HANDLE(object, handle), allocator)) {
        mock->totals.live_pools--;
        mock->totals.live_queries -= FROM_HANDLE(pool, handle)->count;
    }
    mock_unlock(mock);
}

bool mock_check_range(struct mock *mock, struct query_range range, const char *rule) {
    return mock_check_alive(mock, (const struct object *)range.pool) &&
           REQUIRE(mock, range.first < range.pool->count && range.count <= range.pool->count - range.first, rule,
                   "queries lie outside their pool");
}

uint64_t mock_check_results(struct mock *mock, struct query_range range, uint64_t address, uint64_t size,
                            uint64_t stride, VkQueryResultFlags flags) {
    uint64_t words = range.pool->statistics ? 0 : 1;
    for (uint32_t bit = 0; bit < STATISTIC_COUNT; bit++)
        words += range.pool->statistics >> bit & 1;
    const uint64_t one = 8 * (words + (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 1 : 0));
    const uint64_t all = (range.count - 1) * stride + one;
    const bool right =
        REQUIRE(mock, range.count, "empty", "results of no queries") &&
        REQUIRE(mock, flags & VK_QUERY_RESULT_64_BIT, "32 bits", "32-bit results may wrap or saturate") &&
        REQUIRE(mock, !(flags & VK_QUERY_RESULT_PARTIAL_BIT), "09439", "partial results") &&
        REQUIRE(mock, !(flags & VK_QUERY_RESULT_WITH_STATUS_BIT_KHR), "11874", "results with status") &&
        REQUIRE(mock, (address | stride) % 8 == 0, "00815", "results are not aligned to 8 bytes") &&
        REQUIRE(mock, range.count == 1 || stride, "09438", "a stride of zero") &&
        REQUIRE(mock, range.count == 1 || stride >= one, "08993", "the stride is less than one result") &&
        REQUIRE(mock, all <= size, "00817", "the results do not fit");
    return right ? all : 0;
}

static uint64_t statistic_of(struct work_counts counts, VkQueryPipelineStatisticFlags statistic) {
    switch (statistic) {
    case VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT:
        return counts.vertices;
    case VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT:
        return counts.vertices / 3;
    case VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT:
        return counts.vertices * 10;
    case VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT:
        return counts.invocations;
    default:
        return GARBAGE_BYTE;
    }
}

bool mock_write_results(struct query_range range, void *to, uint64_t stride, VkQueryResultFlags flags) {
    const VkQueryPipelineStatisticFlags statistics = range.pool->statistics;
    bool all_available = true;
    for (uint32_t i = 0; i < range.count; i++) {
        const struct query *query = &queries_of(range)[i];
        const bool available = query->state == QUERY_AVAILABLE;
        uint64_t *const first = (uint64_t *)((char *)to + i * stride), *word = first;
        if (!statistics)
            *word++ = query->ticks;
        for (uint32_t statistic = 1; statistic <= statistics; statistic <<= 1)
            if (statistics & statistic)
                *word++ = statistic_of(query->counts, statistic);
        if (!available)
            memset(first, GARBAGE_BYTE, (size_t)(word - first) * sizeof *word);
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            *word = available ? 0x100 : 0; /* any number but zero means available */
        all_available &= available;
    }
    return all_available;
}

/* Takes the lock, after a moment in which another thread's access to the same queries shows. */
static void begin_host_access(struct mock *mock, struct host_access *access) {
    const struct query_range range = access->range;
    mock_lock(mock);
    for (const struct host_access *other = mock->host_accesses; other; other = other->next)
        if (other->range.pool == range.pool && (other->resets || access->resets))
            (void)REQUIRE(mock,
                          range.first >= other->range.first + other->range.count ||
                              other->range.first >= range.first + range.count,
                          "02742", "queries are reset while another thread reads or resets them");
    access->next = mock->host_accesses;
    mock->host_accesses = access;
    mock_unlock(mock);
    if (mock->config.during_host_access)
        mock->config.during_host_access(mock->config.user);
    mock_lock(mock);
    struct host_access **link = &mock->host_accesses;
    while (*link != access)
        link = &(*link)->next;
    *link = access->next;
}

static VKAPI_ATTR void VKAPI_CALL reset_on_host(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    struct mock *mock = mock_of(device);
    struct host_access access = {.range = {FROM_HANDLE(pool, pool), first, count}, .resets = true};
    begin_host_access(mock, &access);
    mock->totals.host_resets++;
    (void)REQUIRE(mock, mock->config.features & GPULAP_FEATURE_HOST_QUERY_RESET, "02665", "host reset is not enabled");
    if (mock_check_range(mock, access.range, "09437"))
        for (struct query *query = queries_of(access.range), *end = query + count; query != end; query++)
            if (REQUIRE(mock, !query->pending, "02741", "a query is reset while submitted commands use it"))
                *query = (struct query){.state = QUERY_RESET};
    mock_unlock(mock);
}

static VkResult read_results(struct mock *mock, struct query_range range, size_t size, void *to, uint64_t stride,
                             VkQueryResultFlags flags) {
    mock->totals.host_reads++;
    (void)REQUIRE(mock, !(flags & VK_QUERY_RESULT_WAIT_BIT), "wait", "a host read waits");
    (void)REQUIRE(mock, !mock->config.host_read_waits || !mock_is_busy(mock), "wait",
                  "a host read waits for the device");
    if (!mock_check_range(mock, range, "09437") || !mock_check_results(mock, range, (uintptr_t)to, size, stride, flags))
        return VK_ERROR_UNKNOWN;
    if ((mock->lost && !mock->config.reads_when_lost) || mock_call_fails(mock)) {
        memset(to, GARBAGE_BYTE, size);
        return mock->lost ? VK_ERROR_DEVICE_LOST : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    for (uint32_t i = 0; i < range.count; i++)
        (void)REQUIRE(mock, queries_of(range)[i].state != QUERY_UNINITIALISED, "09401", "a query was never reset");
    return mock_write_results(range, to, stride, flags) ? VK_SUCCESS : VK_NOT_READY;
}

static VKAPI_ATTR VkResult VKAPI_CALL read_on_host(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                                                   size_t size, void *to, VkDeviceSize stride,
                                                   VkQueryResultFlags flags) {
    struct mock *mock = mock_of(device);
    struct host_access access = {.range = {FROM_HANDLE(pool, pool), first, count}};
    begin_host_access(mock, &access);
    const VkResult result = read_results(mock, access.range, size, to, stride, flags);
    mock_unlock(mock);
    return result;
}

const struct entry_point mock_query_entries[] = {
    ENTRY(vkCreateQueryPool, create_pool),      ENTRY(vkDestroyQueryPool, destroy_pool),
    ENTRY(vkResetQueryPool, reset_on_host),     ENTRY(vkResetQueryPoolEXT, reset_on_host),
    ENTRY(vkGetQueryPoolResults, read_on_host), {0},
};
