/* The reusable recordings of the explicit calls, by command buffer. Any thread may call these. */
#ifndef GPULAP_CORE_REUSABLE_TABLE_H
#define GPULAP_CORE_REUSABLE_TABLE_H

#include "base/map.h"
#include "core/record/recorder.h"

struct reusable_table {
    struct host *host;
    struct suballocator *suballocators;
    _Atomic uint64_t begun_count; /* ever. While it stands still, other buffers are spared the lock. */

    struct mutex lock; /* guards the rest, and every reusable recording that has ended */
    struct map by_commands;
    bool has_unknown_executors;
};

void gpulap_reusable_table_init(struct reusable_table *table, struct host *host, struct suballocator *suballocators);
void gpulap_reusable_table_free(struct reusable_table *table);

/* A zeroed recording for a buffer that has none, or null. */
struct reusable *gpulap_reusable_table_add(struct reusable_table *table, VkCommandBuffer commands);
void gpulap_reusable_table_remove(struct reusable_table *table, VkCommandBuffer commands);

/* The recorder of a reusable buffer executes this secondary. */
void gpulap_reusable_table_execute(struct reusable_table *table, gpulap_recorder *recorder, VkCommandBuffer commands);

/* Detaches the recorder of a reusable buffer, and ends the buffer with a resolve where that is allowed. */
void gpulap_reusable_table_finish(struct reusable_table *table, gpulap_recorder *recorder);

/* The recording in `frame` of a buffer that is about to run. If the buffer is reusable, this makes it ready and returns
 * a new copy. The frame and the result may be null. */
struct recording *gpulap_recording_to_run(struct reusable_table *table, struct pending_frame *frame,
                                          VkCommandBuffer commands);

/* Collects the results of each run in a frame that is retiring. */
void gpulap_reusable_table_collect(struct reusable_table *table, struct pending_frame *frame);

void gpulap_reusable_table_visit(struct reusable_table *table, recording_visitor *visit, void *user);

#endif
