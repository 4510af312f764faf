/* Submission and execution, and the rules that depend on what has run before. */
#include "mock/internal.h"

#define FOR_EACH_COMMAND(command, commands) \
    for (size_t index_ = 0; index_ < (commands)->list.count && ((command) = &(commands)->list.items[index_]); index_++)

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

void mock_submit(struct mock *mock, uint32_t index, uint32_t count, const VkCommandBuffer *handles) {
    struct queue *queue = &mock->queues[index];
    bool suspended = false;
    mock_lock(mock);
    for (uint32_t i = 0; i < count; i++) {
        struct commands *commands = FROM_HANDLE(commands, handles[i]);
        if (!is_submittable(mock, commands, index % MOCK_FAMILY_COUNT))
            continue;
        check_order(mock, queue, commands, &suspended);
        count_pending(commands, 1);
        *array_push(&queue->pending) = (struct submitted){commands, mock->runs, false};
    }
    (void)REQUIRE(mock, !suspended, "06014", "a submission ends with a pass suspended");
    if (queue->pending.count)
        queue->pending.items[queue->pending.count - 1].ends_batch = true;
    if (mock->lost)
        mock_abandon_submissions(mock);
    mock_unlock(mock);
}

void mock_abandon_submissions(struct mock *mock) {
    for (struct queue *queue = mock->queues; queue < mock->queues + MOCK_QUEUE_COUNT; queue++)
        while (queue->pending.count)
            count_pending(queue->pending.items[--queue->pending.count].commands, -1);
}

bool mock_is_busy(const struct mock *mock) {
    size_t pending = 0;
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
        pending += mock->queues[i].pending.count;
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

static void run_commands(struct run *run, const struct commands *commands) {
    const struct command *command;
    FOR_EACH_COMMAND(command, commands) {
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
            break;
        case OP_FILL:
            run_fill(run->mock, command);
            break;
        case OP_BARRIER:
            if (command->flags)
                run_host_barrier(run->mock, command->bytes);
            break;
        case OP_WORK:
            run->last_work_ticks = run->ticks;
            run->ticks += command->number;
            run->counts.vertices += command->counts.vertices;
            run->counts.invocations += command->counts.invocations;
            break;
        case OP_EXECUTE:
            run_commands(run, command->secondary);
            break;
        case OP_PROBE:
            *command->time_ns = mock_time_of(run->mock, run->ticks);
            break;
        default:
            break;
        }
    }
}

/* Runs the oldest submission of a queue that has one, and returns the counter at its end. */
static uint64_t run_submission(struct mock *mock, uint32_t index, uint64_t ticks) {
    struct queue *queue = &mock->queues[index];
    struct run run = {mock, index, queue->pending.items[0].runs_before, ticks, ticks, {0}};
    size_t count = 0;
    mock->runs++;
    do {
        run_commands(&run, queue->pending.items[count].commands);
        count_pending(queue->pending.items[count].commands, -1);
    } while (!queue->pending.items[count++].ends_batch);
    queue->pending.count -= count;
    memmove(queue->pending.items, queue->pending.items + count, queue->pending.count * sizeof *queue->pending.items);
    (void)REQUIRE(mock, !mock->unseen_writes.count, "barrier", "a transfer write lacks a barrier to the host");
    mock->unseen_writes.count = 0;
    mock_advance_clock_to(mock_time_of(mock, run.ticks));
    return run.ticks;
}

/* Runs up to `limit` submissions on each of some queues, and returns whether any ran. */
static bool run_queues(struct mock *mock, uint32_t first, uint32_t count, uint32_t limit) {
    mock_lock(mock);
    const uint64_t runs = mock->runs, start_ticks = mock_ticks_at(mock, gpulap_now_ns());
    for (uint32_t queue = first; queue < first + count; queue++) {
        uint64_t ticks = start_ticks;
        for (uint32_t i = 0; i < limit && mock->queues[queue].pending.count; i++)
            ticks = run_submission(mock, queue, ticks);
    }
    const bool ran = mock->runs != runs;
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
