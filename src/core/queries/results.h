/* Collects results on the host, without waiting: from the copies that ran, and with a host read for the rest. */
#ifndef GPULAP_CORE_QUERIES_RESULTS_H
#define GPULAP_CORE_QUERIES_RESULTS_H

#include "core/queries/block.h"

/* Fills in the results of a list of blocks whose command buffer has finished or was discarded. */
void gpulap_collect_blocks(struct device *device, struct block *blocks);

/* Whether a timestamp has been written. */
bool gpulap_stamp_is_available(struct device *device, struct page *page, uint32_t query);

/* Asks the driver for one block's results, without waiting, even on a lost device. Its queries have been reset. */
void gpulap_read_block_on_host(struct device *device, struct block *block);

#endif
