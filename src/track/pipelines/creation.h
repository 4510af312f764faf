/* One call that creates pipelines or shader objects: what the driver is asked on gpulap's behalf, and what comes of it.
 */
#ifndef GPULAP_TRACK_PIPELINES_CREATION_H
#define GPULAP_TRACK_PIPELINES_CREATION_H

#include "track/dispatch/pnext.h"
#include "track/pipelines/pipelines.h"

struct created_pipeline {
    struct pipeline_identity identity;
    const VkPipelineCreationFeedback *feedback; /* the program's or `own_feedback`; null if there is none */
    VkPipelineCreationFeedback own_feedback;
    VkPipelineCreationFeedbackCreateInfo own_request;
    bool has_statistics;
};

struct creation {
    struct pipeline_table *table;
    const struct next_device *next;
    const char *function;
    enum pipeline_kind kind;
    struct call_scratch scratch; /* holds this struct too */
    void *infos;                 /* a copy of the program's, to change and to pass on */
    const void *handles;         /* where the driver puts them */
    int64_t begin_ns;
    int64_t spent_ns; /* in the driver, on all threads */
    uint32_t count;
    struct created_pipeline items[];
};

/* Null if the call is only to be passed on. Otherwise fill in each identity, set `begin_ns`, and call the driver. */
struct creation *gpulap_begin_creation(const struct tracked_device *device, const char *function, uint32_t count,
                                       const void *infos, size_t info_bytes, const void *handles);

/* A pipeline's flags, which a struct in its chain may replace. */
uint64_t gpulap_pipeline_flags(const void *chain, VkPipelineCreateFlags flags);

/* Asks for one pipeline's feedback and statistics. `chain` and `flags` are in its copied info. */
void gpulap_ask_for_feedback(struct creation *creation, uint32_t index, const void **chain,
                             VkPipelineCreateFlags *flags, uint32_t stage_count);

/* Records the CPU scope and the pipelines, and frees `creation`, which may be null. */
void gpulap_end_creation(struct creation *creation);

/* The same for a call that returned VK_OPERATION_DEFERRED_KHR: the pipelines are recorded once they exist. The first
 * goes before the call, and is false if memory ran out. */
bool gpulap_prepare_to_defer(struct pipeline_table *table, VkDeferredOperationKHR operation);
void gpulap_defer_creation(struct creation *creation, VkDeferredOperationKHR operation);

/* A CPU scope that ends now. `subject` may be "". */
void gpulap_add_creation_scope(gpulap_profiler *profiler, const char *function, const char *subject, int64_t begin_ns);

#endif
