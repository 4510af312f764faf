/* Submission and execution, and the rules that depend on what has run before. */
#include "mock/internal.h"

#define FOR_EACH_COMMAND(command, commands) \
    for (size_t index_ = 0; index_ < (commands)->list.count && ((command) = &(commands)->list.items[index_]); index_++)

static void run_alongside(struct mock *mock);

/* ---- Submission ---- */

static bool is_submittable(struct mock *mock, const struct commands *commands, uint32_t family) {
    const VkCommandBufferUsageFlags usage = commands->now.usage;
    bool valid =
        REQUIRE(mock, commands->now.stage == STAGE_EXECUTABLE, "00070", "the command buffer is not executable") &&
        REQUIRE(mock, commands->family == family, "00074", "the command buffer is of another family") &&
        REQUIRE(mock, !commands->pending || usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, "00071",
                "the command buffer is pending already") &&
        REQUIRE(mock, !(commands->now.submitted && usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT), "00070",
                "a one-time command buffer is submitted again");
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
        const struct pool *pool = command->queries.pool;
        const struct buffer *buffer = command->bytes.buffer;
        valid = valid && REQUIRE(mock,
                                 (!pool || pool->object.alive) &&
                                     (!buffer || (buffer->object.alive && buffer->memory->object.alive)) &&
                                     (command->op != OP_EXECUTE || command->secondary->generation == command->number),
                                 "00070", "the command buffer uses what has been destroyed");
        valid = valid && (command->op != OP_EXECUTE || is_submittable(mock, command->secondary, family));
    }
    return valid;
}

/* Checks what holds along a queue, across command buffers. */
static void check_order(struct mock *mock, struct queue *queue, const struct commands *commands, bool *suspended) {
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
        (void)REQUIRE(mock, !*suspended || command->op > OP_WORK, "suspended",
                      "a command between a suspended pass and its resumption");
        if (command->op == OP_BEGIN_PASS) {
            (void)REQUIRE(mock, *suspended == !!(command->flags & VK_RENDERING_RESUMING_BIT), "06016",
                          "suspending and resuming passes do not pair up");
            *suspended = false;
        } else if (command->op == OP_END_PASS) {
            *suspended = command->flags & VK_RENDERING_SUSPENDING_BIT;
        } else if (command->op == OP_EXECUTE) {
            check_order(mock, queue, command->secondary, suspended);
        } else if (command->op == OP_BEGIN_LABEL) {
            queue->label_depth++;
        } else if (command->op == OP_END_LABEL) {
            queue->label_depth -= REQUIRE(mock, queue->label_depth, "01912", "no label is open on the queue");
        }
    }
}

/* Adds 1 or -1 to the pending count of all that a recording refers to. */
static void count_pending(struct commands *commands, int change) {
    const uint32_t step = (uint32_t)change;
    commands->pending += step;
    commands->now.submitted = true;
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
        if (command->queries.pool) {
            command->queries.pool->object.pending += step;
            for (struct query *query = queries_of(command->queries), *end = query + command->queries.count;
                 query != end; query++)
                query->pending += step;
        }
        if (command->bytes.buffer) {
            command->bytes.buffer->object.pending += step;
            command->bytes.buffer->memory->object.pending += step;
        }
        if (command->op == OP_EXECUTE)
            count_pending(command->secondary, change);
    }
}

static void count_step(const struct submitted *step, int change) {
    struct object *const objects[] = {(struct object *)step->wait, (struct object *)step->signal,
                                      (struct object *)step->fence};
    for (uint32_t i = 0; i < COUNT_OF(objects); i++)
        if (objects[i])
            objects[i]->pending += (uint32_t)change;
    if (step->commands)
        count_pending(step->commands, change);
}

static void add_step(struct queue *queue, struct submitted step) {
    step.runs_before = queue->head.mock->runs;
    count_step(&step, 1);
    *array_push(&queue->steps) = step;
}

static void add_commands(struct queue *queue, VkCommandBuffer handle, bool is_protected, bool *suspended) {
    struct mock *mock = queue->head.mock;
    struct commands *commands = FROM_HANDLE(commands, handle);
    if (!REQUIRE(mock, !(commands->flags & MOCK_SECONDARY), "00075", "a secondary is submitted") ||
        !REQUIRE(mock, !!(commands->flags & MOCK_PROTECTED) == is_protected, "04120",
                 "a batch and its command buffer differ in protection") ||
        !is_submittable(mock, commands, (uint32_t)(queue - mock->queues) % MOCK_FAMILY_COUNT))
        return;
    check_order(mock, queue, commands, suspended);
    add_step(queue, (struct submitted){.commands = commands, .start_ns = commands->start_ns});
    commands->start_ns = NULL;
}

/* `value` counts only for a timeline. */
static void add_semaphore(struct queue *queue, VkSemaphore handle, uint64_t value, bool waits) {
    struct semaphore *semaphore = FROM_HANDLE(semaphore, handle);
    if (!mock_check_alive(queue->head.mock, (struct object *)semaphore))
        return;
    if (!waits)
        semaphore->queue = (uint32_t)(queue - queue->head.mock->queues);
    add_step(queue, (struct submitted){.wait = waits ? semaphore : NULL,
                                       .signal = waits ? NULL : semaphore,
                                       .value = semaphore->is_timeline ? value : 1});
}

/* The call's fence, which may be null, signals with its last batch. */
static void end_batch(struct queue *queue, bool suspended, VkFence handle) {
    struct mock *mock = queue->head.mock;
    struct fence *fence = FROM_HANDLE(fence, handle);
    (void)REQUIRE(mock, !suspended, "06014", "a submission ends with a pass suspended");
    if (fence && mock_check_alive(mock, &fence->object))
        (void)REQUIRE(mock, !fence->signalled && !fence->object.pending, "00063", "a fence is signalled or in use");
    mock->totals.fences_submitted += fence != NULL;
    if (fence)
        fence->queue = (uint32_t)(queue - mock->queues);
    add_step(queue, (struct submitted){.fence = fence, .ends_batch = true});
    if (mock->lost)
        mock_abandon_submissions(mock);
    run_alongside(mock);
}

void mock_submit(struct mock *mock, uint32_t index, uint32_t count, const VkCommandBuffer *handles) {
    bool suspended = false;
    mock_lock(mock);
    for (uint32_t i = 0; i < count; i++)
        add_commands(&mock->queues[index], handles[i], FROM_HANDLE(commands, handles[i])->flags & MOCK_PROTECTED,
                     &suspended);
    end_batch(&mock->queues[index], suspended, VK_NULL_HANDLE);
    mock_unlock(mock);
}

/* Takes the lock. A call that fails has no effect. */
static VkResult begin_call(struct queue *queue, uint32_t batch_count, VkFence fence) {
    struct mock *mock = queue->head.mock;
    mock_lock(mock);
    mock->totals.submit_calls++;
    if (mock->lost)
        return VK_ERROR_DEVICE_LOST;
    if (mock->config.failing_submits) {
        mock->config.failing_submits--;
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    if (!batch_count)
        end_batch(queue, false, fence);
    return VK_SUCCESS;
}

static void add_batch(struct queue *queue, const VkSubmitInfo *info, VkFence fence) {
    const VkProtectedSubmitInfo *protection = mock_find_struct(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    const VkTimelineSemaphoreSubmitInfo *values =
        mock_find_struct(info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    bool suspended = false;
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
        add_semaphore(queue, info->pWaitSemaphores[i],
                      values && i < values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues[i] : 0, true);
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        add_commands(queue, info->pCommandBuffers[i], protection && protection->protectedSubmit, &suspended);
    for (uint32_t i = 0; i < info->signalSemaphoreCount; i++)
        add_semaphore(queue, info->pSignalSemaphores[i],
                      values && i < values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues[i] : 0, false);
    end_batch(queue, suspended, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL submit(VkQueue handle, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    struct queue *queue = FROM_HANDLE(queue, handle);
    const VkResult result = begin_call(queue, count, fence);
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        add_batch(queue, &infos[i], i + 1 == count ? fence : VK_NULL_HANDLE);
    mock_unlock(queue->head.mock);
    return result;
}

static void add_batch_2(struct queue *queue, const VkSubmitInfo2 *info, VkFence fence) {
    bool suspended = false;
    for (uint32_t i = 0; i < info->waitSemaphoreInfoCount; i++)
        add_semaphore(queue, info->pWaitSemaphoreInfos[i].semaphore, info->pWaitSemaphoreInfos[i].value, true);
    for (uint32_t i = 0; i < info->commandBufferInfoCount; i++)
        if (REQUIRE(queue->head.mock,
                    info->pCommandBufferInfos[i].sType == VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, "sType",
                    "a struct of the wrong type"))
            add_commands(queue, info->pCommandBufferInfos[i].commandBuffer, info->flags & VK_SUBMIT_PROTECTED_BIT,
                         &suspended);
    for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++)
        add_semaphore(queue, info->pSignalSemaphoreInfos[i].semaphore, info->pSignalSemaphoreInfos[i].value, false);
    end_batch(queue, suspended, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL submit_2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *infos,
                                               VkFence fence) {
    struct queue *queue = FROM_HANDLE(queue, handle);
    struct mock *mock = queue->head.mock;
    (void)REQUIRE(mock, mock->engine_features & HAS_SUBMIT_2, "03866", "synchronization2 is not enabled");
    const VkResult result = begin_call(queue, count, fence);
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        add_batch_2(queue, &infos[i], i + 1 == count ? fence : VK_NULL_HANDLE);
    mock_unlock(mock);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue handle, const VkPresentInfoKHR *info) {
    struct queue *queue = FROM_HANDLE(queue, handle);
    struct mock *mock = queue->head.mock;
    mock_lock(mock);
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
        add_semaphore(queue, info->pWaitSemaphores[i], 0, true);
    if (info->waitSemaphoreCount)
        end_batch(queue, false, VK_NULL_HANDLE);
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain *swapchain = FROM_HANDLE(swapchain, info->pSwapchains[i]);
        if (mock_check_alive(mock, (struct object *)swapchain))
            mock_show(mock, swapchain, info->pImageIndices[i],
                      queue->free_ticks ? mock_time_of(mock, queue->free_ticks) : gpulap_now_ns());
    }
    const bool lost = mock->lost;
    mock_unlock(mock);
    return lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *handle) {
    struct mock *mock = mock_of(device);
    const uint32_t number = index * MOCK_FAMILY_COUNT + family;
    if (REQUIRE(mock, number < MOCK_QUEUE_COUNT && mock->queues[number].is_created, "00385", "no such queue"))
        *handle = TO_HANDLE(VkQueue, &mock->queues[number]);
}

static VKAPI_ATTR void VKAPI_CALL get_queue_2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *handle) {
    get_queue(device, info->queueFamilyIndex, info->queueIndex, handle);
}

const struct entry_point mock_queue_entries[] = {
    ENTRY(vkGetDeviceQueue, get_queue), ENTRY(vkGetDeviceQueue2, get_queue_2), ENTRY(vkQueueSubmit, submit),
    ENTRY(vkQueueSubmit2, submit_2),    ENTRY(vkQueuePresentKHR, present),     {0},
};

void mock_abandon_submissions(struct mock *mock) {
    for (struct queue *queue = mock->queues; queue < mock->queues + MOCK_QUEUE_COUNT; queue++)
        while (queue->steps.count > queue->done)
            count_step(&queue->steps.items[--queue->steps.count], -1);
}

static bool runs(const struct commands *commands, const struct commands *wanted) {
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
        if (command->op == OP_EXECUTE && runs(command->secondary, wanted))
            return true;
    }
    return commands == wanted;
}

void mock_withdraw(struct commands *commands) {
    struct mock *mock = commands->head.mock;
    for (struct queue *queue = mock->queues; queue < mock->queues + MOCK_QUEUE_COUNT; queue++)
        for (size_t i = queue->done; i < queue->steps.count; i++) {
            struct submitted *step = &queue->steps.items[i];
            if (step->commands && runs(step->commands, commands)) {
                count_step(step, -1);
                step->commands = NULL;
            }
        }
}

bool mock_is_busy(const struct mock *mock) {
    size_t pending = 0;
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
        pending += mock->queues[i].steps.count - mock->queues[i].done;
    return pending;
}

/* ---- Execution ---- */

struct run {
    struct mock *mock;
    uint32_t queue;
    uint64_t runs_before;
    uint64_t ticks;
    uint64_t last_work_ticks; /* where the latest work began, which is what the top of the pipe sees */
    struct work_counts counts;
    bool is_working;        /* no barrier or timestamp has waited for the latest work */
    uint64_t commands_seen; /* in this step, with those of secondaries */
    bool has_stopped;
    uint32_t lookahead; /* how many more commands the front end comes to, once it has */
};

/* Submission order exists on one queue only. Across queues, the host must have seen the earlier use finish. */
static struct query *touch(const struct run *run, struct query_range range, uint32_t index) {
    struct query *query = &queries_of(range)[index];
    (void)REQUIRE(run->mock, query->last_queue == run->queue || query->last_run <= run->runs_before, "race",
                  "two queues use a query in no certain order");
    query->last_queue = (uint8_t)run->queue;
    query->last_run = run->mock->runs;
    return query;
}

static void run_stamp(struct run *run, const struct command *command) {
    struct mock *mock = run->mock;
    const struct mock_config *config = &mock->config;
    run->ticks += run->is_working ? config->lost_overlap_ticks : 0;
    run->is_working = false;
    uint64_t ticks = command->flags == VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT ? run->last_work_ticks : run->ticks;
    if (config->distort_stamp)
        ticks = config->distort_stamp(config->user, ticks);
    ticks &= UINT64_MAX >> (64 - config->families[run->queue % MOCK_FAMILY_COUNT].valid_bits);
    for (uint32_t view = 0; view < command->queries.count; view++) {
        struct query *query = touch(run, command->queries, view);
        (void)REQUIRE(mock, query->state == QUERY_RESET, "00830",
                      "a timestamp is written to a query that is not reset");
        const bool is_hidden = view && config->extra_views == MOCK_VIEWS_NEVER_AVAILABLE;
        query->state = is_hidden ? QUERY_USED_BUT_UNAVAILABLE : QUERY_AVAILABLE;
        query->ticks = !view || config->extra_views == MOCK_VIEWS_TIMES ? ticks : 0;
    }
    run->ticks += config->stamp_cost_ticks;
    mock->totals.stamps_run++;
    *array_push(&mock->late_writes) = (struct late_write){.queries = command->queries};
}

static void run_begin_query(struct run *run, struct query_range range) {
    run->counts = (struct work_counts){0};
    for (uint32_t view = 0; view < range.count; view++) {
        struct query *query = touch(run, range, view);
        (void)REQUIRE(run->mock, query->state == QUERY_RESET, "00807", "a query begins that is not reset");
        query->state = QUERY_ACTIVE;
    }
}

/* Vulkan lets the views share the counts in any way: here the last view has them all, or the first. */
static void run_end_query(struct run *run, struct query_range range) {
    const uint32_t holder = run->mock->config.extra_views == MOCK_VIEWS_TIMES ? range.count - 1 : 0;
    for (uint32_t view = 0; view < range.count; view++) {
        struct query *query = touch(run, range, view);
        query->state = QUERY_AVAILABLE;
        query->counts = view == holder ? run->counts : (struct work_counts){0};
    }
}

static char *begin_transfer_write(struct mock *mock, struct buffer_range bytes) {
    *array_push(&mock->unseen_writes) = bytes;
    return (char *)bytes.buffer->memory->object.storage + bytes.buffer->offset + bytes.offset;
}

static void run_copy(struct run *run, const struct command *command) {
    for (uint32_t i = 0; i < command->queries.count; i++) {
        const bool is_finished = queries_of(command->queries)[i].last_run <= run->runs_before;
        const struct query *query = touch(run, command->queries, i);
        (void)(REQUIRE(run->mock, query->state != QUERY_UNINITIALISED, "09402", "a query was never reset") &&
               REQUIRE(run->mock, query->state == QUERY_AVAILABLE, "08752", "a copy of an unwritten query may hang") &&
               REQUIRE(run->mock, is_finished || command->flags & VK_QUERY_RESULT_WAIT_BIT, "unordered copy",
                       "a copy without WAIT does not wait for earlier writes"));
    }
    mock_write_results(command->queries, begin_transfer_write(run->mock, command->bytes), command->number,
                       command->flags);
}

static void run_fill(struct mock *mock, const struct command *command) {
    char *to = begin_transfer_write(mock, command->bytes);
    for (uint64_t offset = 0; offset < command->bytes.size; offset += sizeof command->flags)
        memcpy(to + offset, &command->flags, sizeof command->flags);
}

static void run_host_barrier(struct mock *mock, struct buffer_range covered) {
    size_t kept = 0;
    for (size_t i = 0; covered.buffer && i < mock->unseen_writes.count; i++) {
        const struct buffer_range write = mock->unseen_writes.items[i];
        if (write.buffer != covered.buffer || write.offset < covered.offset ||
            write.offset - covered.offset + write.size > covered.size)
            mock->unseen_writes.items[kept++] = write;
    }
    mock->unseen_writes.count = kept;
}

static void run_marker(struct mock *mock, const struct command *command) {
    const struct buffer *buffer = command->bytes.buffer;
    _Atomic uint32_t *word =
        (_Atomic uint32_t *)((char *)buffer->memory->object.storage + buffer->offset + command->bytes.offset);
    const uint32_t old_value = atomic_exchange_explicit(word, (uint32_t)command->number, memory_order_relaxed);
    if (command->flags != VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT)
        *array_push(&mock->late_writes) = (struct late_write){.marker = word, .old_value = old_value};
}

static void stop_in_work(struct run *run, uint32_t tag) {
    struct mock *mock = run->mock;
    mock->will_stop = false;
    mock->has_stopped = run->has_stopped = mock->queues[run->queue].hangs = true;
    mock->stopped_tag = tag;
    mock->queues[run->queue].commands_done = run->commands_seen - 1;
    run->lookahead = mock->stop.lookahead;
    for (uint32_t left = mock->stop.is_fault ? mock->stop.overlap : 0; left && mock->late_writes.count; left--) {
        const struct late_write *write = &mock->late_writes.items[--mock->late_writes.count];
        if (write->marker)
            *write->marker = write->old_value;
        for (uint32_t i = 0; i < write->queries.count; i++)
            queries_of(write->queries)[i].state = QUERY_RESET;
    }
}

/* Past a command that never ends, the front end still writes the markers at the top of the pipe. */
static void look_ahead(struct run *run, const struct command *command) {
    if (command->op == OP_BARRIER && command->number)
        run->lookahead = 0;
    if (run->lookahead && command->op == OP_MARKER && command->flags == VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT)
        run_marker(run->mock, command);
    run->lookahead -= run->lookahead != 0;
}

static void run_commands(struct run *run, const struct commands *commands) {
    struct mock *mock = run->mock;
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
        if (command->op == OP_EXECUTE) {
            run_commands(run, command->secondary);
            continue;
        }
        if (run->has_stopped) {
            look_ahead(run, command);
            continue;
        }
        if (run->commands_seen++ < mock->queues[run->queue].commands_done)
            continue;
        if (command->op == OP_WORK && mock->will_stop && !mock->stop.skipped--) {
            stop_in_work(run, command->tag);
            continue;
        }
        switch (command->op) {
        case OP_STAMP:
            run_stamp(run, command);
            break;
        case OP_RESET:
            for (uint32_t i = 0; i < command->queries.count; i++)
                touch(run, command->queries, i)->state = QUERY_RESET;
            break;
        case OP_BEGIN_QUERY:
            run_begin_query(run, command->queries);
            break;
        case OP_END_QUERY:
            run_end_query(run, command->queries);
            break;
        case OP_COPY:
            run_copy(run, command);
            run->ticks += run->mock->config.copy_cost_ticks;
            run->mock->totals.copies_run++;
            break;
        case OP_FILL:
            run_fill(run->mock, command);
            break;
        case OP_BARRIER:
            run->is_working = false;
            mock->late_writes.count = command->number ? 0 : mock->late_writes.count;
            if (command->flags)
                run_host_barrier(run->mock, command->bytes);
            break;
        case OP_WORK:
            run->is_working = true;
            run->last_work_ticks = run->ticks;
            run->ticks += command->number;
            run->counts.vertices += command->counts.vertices;
            run->counts.invocations += command->counts.invocations;
            break;
        case OP_MARKER:
            run_marker(mock, command);
            break;
        case OP_PROBE:
            *command->time_ns = mock_time_of(run->mock, run->ticks);
            break;
        default:
            break;
        }
    }
}

/* Returns whether it has finished. */
static bool run_step(struct run *run, const struct submitted *step) {
    if (step->wait) {
        run->runs_before = MAX(run->runs_before, step->wait->last_run);
        if ((step->wait->last_run || run->mock->config.runs_alongside) && (int64_t)(step->wait->ticks - run->ticks) > 0)
            run->last_work_ticks = run->ticks = step->wait->ticks;
        step->wait->value -= !step->wait->is_timeline;
    }
    if (step->start_ns)
        *step->start_ns = mock_time_of(run->mock, run->ticks);
    run->commands_seen = 0;
    if (step->commands)
        run_commands(run, step->commands);
    if (run->has_stopped)
        return false;
    run->mock->queues[run->queue].commands_done = 0;
    if (step->signal) {
        (void)REQUIRE(run->mock, step->value > step->signal->value, "03242", "a signal does not raise its semaphore");
        step->signal->value = step->value;
        step->signal->last_run = run->mock->runs;
        step->signal->ticks = run->ticks;
    }
    if (step->fence) {
        step->fence->signalled = true;
        step->fence->ticks = run->ticks;
    }
    count_step(step, -1);
    return true;
}

static bool can_run(const struct queue *queue) {
    for (size_t i = queue->done; !queue->hangs && i < queue->steps.count; i++) {
        const struct submitted *step = &queue->steps.items[i];
        if (!step->wait || step->wait->value < step->value)
            return !step->wait;
    }
    return false;
}

/* Runs the oldest batch of a queue that can run, and returns the counter at its end. */
static uint64_t run_batch(struct mock *mock, uint32_t index, uint64_t ticks) {
    struct queue *queue = &mock->queues[index];
    struct run run = {mock, index, queue->steps.items[queue->done].runs_before, ticks, .last_work_ticks = ticks};
    mock->runs++;
    mock->late_writes.count = 0;
    while (run_step(&run, &queue->steps.items[queue->done]) && !queue->steps.items[queue->done++].ends_batch)
        continue;
    if (run.has_stopped) {
        for (size_t i = queue->done + 1; i < queue->steps.count && !queue->steps.items[i].wait; i++)
            if (queue->steps.items[i].commands)
                run_commands(&run, queue->steps.items[i].commands);
        if (mock->stop.is_fault)
            mock_lose_device_locked(mock);
        mock->unseen_writes.count = 0;
    }
    if (queue->done >= queue->steps.count / 2) {
        queue->steps.count -= queue->done;
        memmove(queue->steps.items, queue->steps.items + queue->done, queue->steps.count * sizeof *queue->steps.items);
        queue->done = 0;
    }
    (void)REQUIRE(mock, !mock->unseen_writes.count, "barrier", "a transfer write lacks a barrier to the host");
    mock->unseen_writes.count = 0;
    if (mock->config.runs_alongside)
        *array_push(&mock->ends_ns) = mock_time_of(mock, run.ticks);
    else
        mock_advance_clock_to(mock_time_of(mock, run.ticks));
    return queue->free_ticks = run.ticks;
}

/* ---- Running alongside the host ----
 * A batch is run as soon as all that it waits for is known, ahead of the clock. */

static void run_alongside(struct mock *mock) {
    for (bool ran = mock->config.runs_alongside; ran;) {
        const uint64_t start_ticks = mock_ticks_at(mock, gpulap_now_ns() + mock->config.start_latency_ns);
        ran = false;
        for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
            for (; can_run(&mock->queues[i]); ran = true)
                run_batch(mock, i, MAX(start_ticks, mock->queues[i].free_ticks));
    }
}

bool mock_has_passed(const struct mock *mock, uint64_t ticks) {
    return !mock->config.runs_alongside || !ticks || mock_time_of(mock, ticks) <= gpulap_now_ns();
}

bool mock_sleep_to_next_end(struct mock *mock) {
    int64_t next_ns = INT64_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < mock->ends_ns.count; i++) {
        if (mock->ends_ns.items[i] > gpulap_now_ns()) {
            next_ns = MIN(next_ns, mock->ends_ns.items[i]);
            mock->ends_ns.items[kept++] = mock->ends_ns.items[i];
        }
    }
    mock->ends_ns.count = kept;
    if (kept)
        mock_advance_clock_to(next_ns);
    return kept;
}

void mock_signal_outside_queue(struct mock *mock, struct semaphore *semaphore, uint64_t value, int64_t time_ns) {
    semaphore->value = value;
    if (mock->config.runs_alongside)
        semaphore->ticks = mock_ticks_at(mock, MAX(time_ns, gpulap_now_ns()));
    run_alongside(mock);
}

/* ---- Running when the test says so ---- */

bool mock_run_any(struct mock *mock, uint32_t first) {
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++) {
        const uint32_t queue = (first + i) % MOCK_QUEUE_COUNT;
        if (can_run(&mock->queues[queue])) {
            run_batch(mock, queue, mock_ticks_at(mock, gpulap_now_ns()));
            return true;
        }
    }
    return false;
}

/* Runs up to `limit` batches on some queues, and returns whether any ran. One queue may release another. */
static bool run_queues(struct mock *mock, uint32_t first, uint32_t count, uint32_t limit) {
    uint64_t ticks[MOCK_QUEUE_COUNT];
    uint32_t ran = 0, ran_before;
    mock_lock(mock);
    const uint64_t start_ticks = mock_ticks_at(mock, gpulap_now_ns());
    for (uint32_t queue = first; queue < first + count; queue++)
        ticks[queue] = start_ticks;
    do {
        ran_before = ran;
        for (uint32_t queue = first; queue < first + count; queue++)
            for (; ran < limit && can_run(&mock->queues[queue]); ran++)
                ticks[queue] = run_batch(mock, queue, ticks[queue]);
    } while (ran != ran_before);
    mock_unlock(mock);
    return ran;
}

bool mock_run_next(struct mock *mock, uint32_t queue) {
    return run_queues(mock, queue, 1, 1);
}

void mock_run_queue(struct mock *mock, uint32_t queue) {
    run_queues(mock, queue, 1, UINT32_MAX);
}

void mock_run(struct mock *mock) {
    run_queues(mock, 0, MOCK_QUEUE_COUNT, UINT32_MAX);
}
