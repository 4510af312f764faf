/* Times the creation of pipelines, and follows a deferred one to its end. */
#include "track/pipelines/creation.h"

#include "cpu/cpu.h"
#include "track/pipelines/compiler_statistics.h"

#include <gpulap/cpu.h>

#include <inttypes.h>
#include <stdio.h>

/* ---- Before the call ---- */

struct creation *gpulap_begin_creation(const struct tracked_device *device, const char *function, uint32_t count,
                                       const void *infos, size_t info_bytes, const void *handles) {
    if (!device->pipelines->profiler || !count)
        return NULL;
    struct call_scratch scratch = {.host = device->host};
    const size_t item_bytes = count * sizeof(struct created_pipeline);
    void *copies = gpulap_scratch_copy(&scratch, infos, count * info_bytes, count * info_bytes);
    struct creation *creation = copies ? gpulap_scratch_copy(&scratch, NULL, 0, sizeof *creation + item_bytes) : NULL;
    if (!creation) {
        gpulap_scratch_free(&scratch);
        return NULL;
    }
    *creation = (struct creation){.table = device->pipelines,
                                  .next = &device->next,
                                  .function = function,
                                  .kind = TRACKED_PIPELINES,
                                  .scratch = scratch,
                                  .infos = copies,
                                  .handles = handles,
                                  .count = count};
    memset(creation->items, 0, item_bytes);
    return creation;
}

static void free_creation(struct creation *creation) {
    struct call_scratch scratch = creation->scratch;
    gpulap_scratch_free(&scratch);
}

uint64_t gpulap_pipeline_flags(const void *chain, VkPipelineCreateFlags flags) {
    const VkPipelineCreateFlags2CreateInfoKHR *wider =
        gpulap_pnext_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return wider ? wider->flags : flags;
}

/* False if the flag could not be set. */
static bool ask_for_statistics(struct call_scratch *scratch, const void **chain, VkPipelineCreateFlags *flags) {
    const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR;
    if (!gpulap_pnext_find(*chain, type)) {
        *flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        return true;
    }
    VkPipelineCreateFlags2CreateInfoKHR *wider = gpulap_pnext_edit(scratch, chain, type);
    if (wider)
        wider->flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    return wider != NULL;
}

void gpulap_ask_for_feedback(struct creation *creation, uint32_t index, const void **chain,
                             VkPipelineCreateFlags *flags, uint32_t stage_count) {
    struct created_pipeline *item = &creation->items[index];
    /* A pipeline that is made from binaries must be described as the one that they came from. */
    if (creation->table->has_statistics && !gpulap_pnext_find(*chain, PIPELINE_BINARY_INFO))
        item->has_statistics = ask_for_statistics(&creation->scratch, chain, flags) &&
                               !(gpulap_pipeline_flags(*chain, *flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO;
    const VkPipelineCreationFeedbackCreateInfo *programs = gpulap_pnext_find(*chain, type);
    if (programs)
        item->feedback = programs->pPipelineCreationFeedback;
    if (programs || !creation->table->has_feedback)
        return;
    /* Early drivers write the feedback of each stage, whether or not it is asked for. */
    VkPipelineCreationFeedback *stages = gpulap_scratch_copy(&creation->scratch, NULL, 0, stage_count * sizeof *stages);
    if (!stages)
        return;
    item->own_request = (VkPipelineCreationFeedbackCreateInfo){type, *chain, &item->own_feedback, stage_count, stages};
    item->feedback = &item->own_feedback;
    *chain = &item->own_request;
}

/* ---- After it ---- */

void gpulap_add_creation_scope(gpulap_profiler *profiler, const char *function, const char *subject, int64_t begin_ns) {
    static const gpulap_site site = {.name = "", .category = GPULAP_CATEGORY_PIPELINE, .file = ""};
    const int64_t end_ns = gpulap_now_ns();
    tracked_name name;
    (void)snprintf(name, sizeof name, "%s%s%s", function, *subject ? " " : "", subject);
    gpulap_cpu_add_scope(profiler, &site, name, begin_ns, end_ns);
}

/* 0 for one that could not be created. A handle has 64 bits on every platform. */
static uint64_t created_handle(const struct creation *creation, uint32_t index) {
    uint64_t handle;
    memcpy(&handle, (const char *)creation->handles + index * sizeof handle, sizeof handle);
    return handle;
}

/* Null if the driver gave none. */
static const VkPipelineCreationFeedback *feedback_of(const struct creation *creation, uint32_t index) {
    const VkPipelineCreationFeedback *feedback =
        created_handle(creation, index) ? creation->items[index].feedback : NULL;
    return feedback && feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT ? feedback : NULL;
}

static int cache_hits_of(const struct creation *creation, uint32_t index) {
    const VkPipelineCreationFeedback *feedback = feedback_of(creation, index);
    return feedback ? !!(feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT)
                    : GPULAP_UNKNOWN;
}

/* The call's time is shared out by these, since a driver may work on several pipelines at once. */
static double weight_of_pipeline(const struct creation *creation, uint32_t index) {
    const VkPipelineCreationFeedback *feedback = feedback_of(creation, index);
    return (created_handle(creation, index) != 0) + (feedback ? (double)feedback->duration : 0);
}

/* It is named after the slowest pipeline. */
static void add_scope_of_creation(const struct creation *creation) {
    uint32_t slowest = 0;
    for (uint32_t i = 1; i < creation->count; i++)
        slowest = weight_of_pipeline(creation, i) > weight_of_pipeline(creation, slowest) ? i : slowest;
    generated_name name;
    gpulap_identity_name(&creation->items[slowest].identity, name);
    const char *outcome = !created_handle(creation, slowest)      ? " (not created)"
                          : cache_hits_of(creation, slowest) == 1 ? " (cache hit)"
                                                                  : "";
    char subject[sizeof name + 48];
    (void)snprintf(subject, sizeof subject, creation->count > 1 ? "%s%s and %" PRIu32 " more" : "%s%s", name, outcome,
                   creation->count - 1);
    gpulap_add_creation_scope(creation->table->profiler, creation->function, subject, creation->begin_ns);
}

static void keep_created_pipelines(const struct creation *creation) {
    struct pipeline_table *table = creation->table;
    double total_weight = 0;
    for (uint32_t i = 0; i < creation->count; i++)
        total_weight += weight_of_pipeline(creation, i);
    for (uint32_t i = 0; i < creation->count; i++) {
        const struct created_pipeline *item = &creation->items[i];
        if (!created_handle(creation, i))
            continue;
        const double share = weight_of_pipeline(creation, i) / total_weight;
        generated_name name;
        gpulap_identity_name(&item->identity, name);
        gpulap_keep_pipeline(table, creation->kind, created_handle(creation, i), &item->identity);
        gpulap_facts_add_creation(&table->facts, name, (int64_t)(share * (double)creation->spent_ns + 0.5),
                                  cache_hits_of(creation, i), item->identity.code_bytes);
        if (item->has_statistics)
            gpulap_read_compiler_statistics(creation->next, ((const VkPipeline *)creation->handles)[i], &table->facts,
                                            name);
    }
}

void gpulap_end_creation(struct creation *creation) {
    if (!creation)
        return;
    creation->spent_ns = gpulap_now_ns() - creation->begin_ns;
    add_scope_of_creation(creation);
    keep_created_pipelines(creation);
    free_creation(creation);
}

/* ---- Deferred operations ----
 * The program may free its array of handles once any call has told it that the operation is complete. So whichever call
 * sees that first reads them, and `deferred_lock` holds the others back until it has. */

bool gpulap_prepare_to_defer(struct pipeline_table *table, VkDeferredOperationKHR operation) {
    gpulap_lock(&table->deferred_lock);
    const bool has_room = gpulap_map_insert(table->host, &table->deferred, GPULAP_HANDLE_KEY(operation)) != NULL;
    gpulap_unlock(&table->deferred_lock);
    return has_room;
}

static struct creation *find_deferred(const struct pipeline_table *table, VkDeferredOperationKHR operation) {
    const struct map_entry *entry = gpulap_map_find(&table->deferred, GPULAP_HANDLE_KEY(operation));
    return entry ? entry->pointer : NULL;
}

/* Ends what the operation had under way, and gives it `next`, which may be null. */
static void replace_deferred(struct pipeline_table *table, VkDeferredOperationKHR operation, bool is_complete,
                             struct creation *next) {
    gpulap_lock(&table->deferred_lock);
    struct map_entry *entry = operation ? gpulap_map_find(&table->deferred, GPULAP_HANDLE_KEY(operation)) : NULL;
    struct creation *earlier = entry ? entry->pointer : NULL;
    if (earlier && is_complete)
        keep_created_pipelines(earlier);
    if (earlier)
        free_creation(earlier);
    if (entry && next)
        entry->pointer = next;
    else if (entry)
        gpulap_map_remove(&table->deferred, entry);
    gpulap_unlock(&table->deferred_lock);
}

void gpulap_defer_creation(struct creation *creation, VkDeferredOperationKHR operation) {
    creation->spent_ns = gpulap_now_ns() - creation->begin_ns;
    generated_name name;
    gpulap_identity_name(&creation->items[0].identity, name);
    gpulap_add_creation_scope(creation->table->profiler, creation->function, name, creation->begin_ns);
    replace_deferred(creation->table, operation, false, creation);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_join_operation(VkDevice handle, VkDeferredOperationKHR operation) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct pipeline_table *table = device->pipelines;
    const int64_t begin_ns = gpulap_now_ns();
    const VkResult result = device->next.DeferredOperationJoinKHR(handle, operation);
    generated_name name = "";
    gpulap_lock(&table->deferred_lock);
    struct creation *creation = find_deferred(table, operation);
    if (creation) {
        creation->spent_ns += gpulap_now_ns() - begin_ns;
        gpulap_identity_name(&creation->items[0].identity, name);
    }
    gpulap_unlock(&table->deferred_lock);
    if (*name)
        gpulap_add_creation_scope(table->profiler, "vkDeferredOperationJoinKHR", name, begin_ns);
    if (result == VK_SUCCESS)
        replace_deferred(table, operation, true, NULL);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_operation_result(VkDevice handle, VkDeferredOperationKHR operation) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetDeferredOperationResultKHR(handle, operation);
    if (result != VK_NOT_READY)
        replace_deferred(device->pipelines, operation, true, NULL);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_operation(VkDevice handle, VkDeferredOperationKHR operation,
                                                         const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    replace_deferred(device->pipelines, operation, false, NULL);
    device->next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

const struct hook gpulap_deferred_hooks[] = {
    GPULAP_HOOK(DeferredOperationJoinKHR, hook_join_operation),
    GPULAP_HOOK(GetDeferredOperationResultKHR, hook_get_operation_result),
    GPULAP_HOOK(DestroyDeferredOperationKHR, hook_destroy_operation),
    {0},
};
