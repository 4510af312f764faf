/* What only some scopes have: a value, and pipeline statistics. */
#include "core/builder.h"

#include <string.h>

/* Under multiview the counts are spread over a query for each view, of which only the first need be written. */
static void add_counts(gpulap_detail *detail, gpulap_status status, const struct block *block) {
    int64_t sums[4] = {GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN};
    if (status == GPULAP_STATUS_TIMED && block->results[0] == GPULAP_NO_RESULT)
        status = GPULAP_STATUS_NOT_EXECUTED;
    const uint32_t width = status == GPULAP_STATUS_TIMED ? block->page->width : 0;
    for (uint32_t column = 0; column < width; column++) {
        uint64_t sum = 0;
        for (uint32_t view = 0; view < block->query_count; view++)
            if (block->results[view * width] != GPULAP_NO_RESULT)
                sum += block->results[view * width + column];
        sums[GPULAP_COUNT_OF(sums) - width + column] = (int64_t)sum;
    }
    detail->has_counts = true;
    detail->counts_status = (uint8_t)status;
    detail->counts = (gpulap_pipeline_counts){sums[0], sums[1], sums[2], sums[3]};
}

void gpulap_add_detail(struct tree_storage *tree, gpulap_scope *scope, const uint64_t *record) {
    if (!scope->detail && tree->details.count == tree->details.capacity)
        return;
    if (!scope->detail)
        scope->detail = memset(&tree->details.items[tree->details.count++], 0, sizeof *scope->detail);
    gpulap_detail *detail = (gpulap_detail *)scope->detail;
    if (GPULAP_RECORD_OP(record[0]) == OP_COUNTS) {
        add_counts(detail, (gpulap_status)GPULAP_RECORD_ARGUMENT(record[0]), GPULAP_FROM_WORD(record[1]));
    } else {
        detail->has_value = true;
        detail->value = (int64_t)record[1];
    }
}
