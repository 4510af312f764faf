/* Collects the results of blocks. */
#include "core/queries/results.h"

#include <string.h>

void gpulap_read_block_on_host(struct device *device, struct block *block) {
    uint64_t answers[1024]; /* for each query, its results and then its availability */
    const uint32_t width = block->page->width, step = (width + 1) * block->stride;
    const uint32_t queries_per_call = (uint32_t)GPULAP_COUNT_OF(answers) / step;
    block->state = BLOCK_COLLECTED;
    for (uint32_t done = 0; done < block->query_count; done += queries_per_call) {
        const uint32_t count = GPULAP_MIN(queries_per_call, block->query_count - done);
        const size_t size_bytes = (size_t)count * step * sizeof *answers;
        memset(answers, 0, size_bytes); /* lavapipe can leave a word unwritten */
        const VkResult result =
            device->GetQueryPoolResults(device->handle, block->page->pool, block->first_query + done * block->stride,
                                        count * block->stride, size_bytes, answers, (width + 1) * sizeof *answers,
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
        gpulap_device_note_result(device, result);
        if (result < VK_SUCCESS)
            block->state = BLOCK_READ_FAILED;
        if (result < VK_SUCCESS && result != VK_ERROR_DEVICE_LOST)
            gpulap_log_warning(device->host, GPULAP_ERROR_VULKAN,
                               "vkGetQueryPoolResults returned %d, so some scopes read as not executed", result);
        uint64_t *place = block->results + (size_t)done * width;
        for (const uint64_t *answer = answers; answer != answers + (size_t)count * step; answer += step)
            for (uint32_t i = 0; i < width; i++)
                *place++ = result >= VK_SUCCESS && answer[width] ? answer[i] : GPULAP_NO_RESULT;
    }
}

bool gpulap_stamp_is_available(struct device *device, struct page *page, uint32_t query) {
    uint64_t result;
    gpulap_read_block_on_host(
        device, &(struct block){
                    .page = page, .results = &result, .first_query = (uint16_t)query, .query_count = 1, .stride = 1});
    return result != GPULAP_NO_RESULT;
}

void gpulap_collect_blocks(struct device *device, struct block *block) {
    for (; block; block = block->next) {
        if (!block->query_count || block->state >= BLOCK_COLLECTED)
            continue;
        const uint64_t *readback = gpulap_block_readback(block);
        const size_t size_bytes = (size_t)block->query_count * block->page->width * sizeof *readback;
        if (block->state != BLOCK_HOST_READ && *readback != GPULAP_NO_RESULT) {
            if (block->results != readback)
                memcpy(block->results, readback, size_bytes);
            block->state = BLOCK_COLLECTED;
        } else if (block->state == BLOCK_OWN_COPY) {
            memset(block->results, 0xff, size_bytes);
            block->state = BLOCK_OWN_COPY_MISSING;
        } else if (atomic_load_explicit(&device->is_lost, memory_order_relaxed)) { /* its reset may never have run */
            memset(block->results, 0xff, size_bytes);
            block->state = BLOCK_READ_FAILED;
        } else {
            gpulap_read_block_on_host(device, block);
        }
    }
}
