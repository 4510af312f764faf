/* Collects results at retire: from the copies that ran, and on the host for the rest. */
#include "core/gpu.h"
#include "core/resolve.h"

static void read_on_host(struct gpu *gpu, struct block *block) {
    uint64_t answers[1024]; /* for each query, its results and then its availability */
    const uint32_t width = block->page->width, step = (width + 1) * block->stride;
    const uint32_t batch = (uint32_t)GPULAP_COUNT_OF(answers) / step;
    block->route = ROUTE_ARRIVED;
    for (uint32_t done = 0; done < block->query_count; done += batch) {
        const uint32_t count = GPULAP_MIN(batch, block->query_count - done);
        const size_t size_bytes = (size_t)count * step * sizeof *answers;
        memset(answers, 0, size_bytes); /* lavapipe can leave a word unwritten */
        const VkResult result =
            gpu->vk.GetQueryPoolResults(gpu->vk.handle, block->page->pool, block->first_query + done * block->stride,
                                        count * block->stride, size_bytes, answers, (width + 1) * sizeof *answers,
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
        gpulap_gpu_note_result(gpu, result);
        if (result < VK_SUCCESS)
            block->route = ROUTE_READ_FAILED;
        if (result < VK_SUCCESS && result != VK_ERROR_DEVICE_LOST)
            gpulap_log_warning(gpu->host, GPULAP_ERROR_VULKAN,
                               "vkGetQueryPoolResults returned %d, so some scopes read as not executed", result);
        uint64_t *place = block->results + (size_t)done * width;
        for (const uint64_t *answer = answers; answer != answers + (size_t)count * step; answer += step)
            for (uint32_t i = 0; i < width; i++)
                *place++ = result >= VK_SUCCESS && answer[width] ? answer[i] : GPULAP_NO_RESULT;
    }
}

bool gpulap_stamp_is_available(struct gpu *gpu, struct page *page, uint32_t query) {
    uint64_t result;
    read_on_host(gpu,
                 &(struct block){
                     .page = page, .results = &result, .first_query = (uint16_t)query, .query_count = 1, .stride = 1});
    return result != GPULAP_NO_RESULT;
}

static void read_blocks(struct gpu *gpu, struct block *block) {
    for (; block; block = block->next) {
        if (!block->query_count || block->route >= ROUTE_ARRIVED)
            continue;
        const uint64_t *readback = gpulap_block_readback(block);
        const size_t size_bytes = (size_t)block->query_count * block->page->width * sizeof *readback;
        if (block->route != ROUTE_HOST_READ && *readback != GPULAP_NO_RESULT) {
            if (block->results != readback)
                memcpy(block->results, readback, size_bytes);
            block->route = ROUTE_ARRIVED;
        } else if (block->route == ROUTE_OWN_COPY) {
            memset(block->results, 0xff, size_bytes);
            block->route = ROUTE_OWN_COPY_MISSING;
        } else {
            read_on_host(gpu, block);
        }
    }
}

void gpulap_read_results(struct gpu *gpu, struct recording *recording) {
    read_blocks(gpu, recording->blocks);
    read_blocks(gpu, recording->counts);
}

int64_t gpulap_resolve_probe_ns(struct gpu *gpu, struct frame *frame) {
    read_blocks(gpu, &frame->resolve_probe);
    const uint64_t *stamps = frame->resolve_probe.results;
    if (!frame->resolve_probe.query_count || !gpulap_is_tick(stamps[0]) || !gpulap_is_tick(stamps[1]))
        return GPULAP_UNKNOWN;
    const int64_t ticks = gpulap_ticks_between(stamps[0], stamps[1], 32); /* no counter is narrower */
    return ticks < 0 ? GPULAP_UNKNOWN : gpulap_ticks_to_ns(gpu->clock.period_ns, ticks);
}
