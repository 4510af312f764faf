/* Commands, and the rules that can be checked while one is recorded. */
#include "mock/internal.h"

#define CHECK(condition, rule, text) REQUIRE(commands->head.mock, condition, rule, text)
#define SECONDARY_CONTENTS VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT

/* ---- The engine's side ---- */

void mock_append(struct commands *commands, struct command command) {
    const bool is_allowed_among_secondaries = command.op == OP_EXECUTE || command.op == OP_END_PASS;
    if (!CHECK(commands->now.stage == STAGE_RECORDING, "recording", "the command buffer is not recording"))
        return;
    (void)CHECK(!(commands->now.pass_flags & SECONDARY_CONTENTS) || is_allowed_among_secondaries ||
                    command.op == OP_PROBE,
                "contents", "a command in a pass whose contents are secondaries");
    command.tag = commands->now.tag;
    *array_push(&commands->list) = command;
}

void mock_work(VkCommandBuffer commands, uint64_t ticks) {
    mock_append(FROM_HANDLE(commands, commands), (struct command){.op = OP_WORK, .number = ticks});
}

void mock_draw(VkCommandBuffer commands, uint64_t vertices) {
    mock_append(FROM_HANDLE(commands, commands), (struct command){.op = OP_WORK, .counts = {.vertices = vertices}});
}

void mock_dispatch(VkCommandBuffer commands, uint64_t invocations) {
    mock_append(FROM_HANDLE(commands, commands),
                (struct command){.op = OP_WORK, .counts = {.invocations = invocations}});
}

void mock_barrier(VkCommandBuffer commands) {
    mock_append(FROM_HANDLE(commands, commands), (struct command){.op = OP_BARRIER, .number = true});
}

void mock_tag(VkCommandBuffer commands, uint32_t tag) {
    FROM_HANDLE(commands, commands)->now.tag = tag;
}

void mock_probe(VkCommandBuffer commands, int64_t *time_ns) {
    mock_append(FROM_HANDLE(commands, commands), (struct command){.op = OP_PROBE, .time_ns = time_ns});
}

void mock_probe_start(VkCommandBuffer commands, int64_t *time_ns) {
    FROM_HANDLE(commands, commands)->start_ns = time_ns;
}

void mock_begin_pass(VkCommandBuffer handle, uint32_t view_mask, VkRenderingFlags flags) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(!commands->now.in_pass, "renderpass", "a pass begins inside a pass");
    mock_append(commands, (struct command){.op = OP_BEGIN_PASS, .flags = flags});
    commands->now.in_pass = true;
    commands->now.pass_flags = flags;
    commands->now.view_mask = view_mask;
}

void mock_end_pass(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(!(commands->now.active.pool && commands->now.active_in_pass), "06999",
                "a pass ends while a query that began in it is active");
    mock_append(commands, (struct command){.op = OP_END_PASS, .flags = commands->now.pass_flags});
    commands->now.in_pass = false;
    commands->now.pass_flags = commands->now.view_mask = 0;
}

void mock_set_video_scope(VkCommandBuffer commands, bool inside) {
    FROM_HANDLE(commands, commands)->now.in_video_scope = inside;
}

void mock_set_per_tile(VkCommandBuffer commands, bool inside) {
    FROM_HANDLE(commands, commands)->now.per_tile = inside;
}

void mock_execute(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(!commands->now.active.pool, "00101", "secondaries are executed while a query is active");
    for (uint32_t i = 0; i < count; i++) {
        struct commands *secondary = FROM_HANDLE(commands, secondaries[i]);
        if (CHECK(secondary->flags & MOCK_SECONDARY && secondary->now.stage == STAGE_EXECUTABLE, "00089",
                  "not an executable secondary") &&
            CHECK(secondary->now.view_mask == commands->now.view_mask, "06031", "a secondary has another view mask"))
            mock_append(commands,
                        (struct command){.op = OP_EXECUTE, .number = secondary->generation, .secondary = secondary});
    }
}

struct recorded_commands mock_recorded(VkCommandBuffer handle) {
    const struct commands *commands = FROM_HANDLE(commands, handle);
    struct recorded_commands recorded = commands->now.recorded;
    recorded.labels = commands->labels.count ? commands->labels.items : "";
    return recorded;
}

/* ---- The library's side ---- */

static void record(struct commands *commands, struct command command) {
    struct recorded_commands *recorded = &commands->now.recorded;
    recorded->commands++;
    recorded->stamps += command.op == OP_STAMP;
    recorded->markers += command.op == OP_MARKER;
    recorded->copies += command.op == OP_COPY;
    recorded->resets += command.op == OP_RESET;
    recorded->statistics_queries += command.op == OP_BEGIN_QUERY;
    mock_append(commands, command);
}

static bool family_has(const struct commands *commands, VkQueueFlags any) {
    return commands->head.mock->config.families[commands->family].flags & any;
}

static bool check_family(struct commands *commands, VkQueueFlags any) {
    return CHECK(family_has(commands, any), "cmdpool", "a command that this queue family lacks");
}

static bool check_outside(struct commands *commands) {
    return CHECK(!commands->now.in_pass, "renderpass", "a command that must be outside a render pass") &&
           CHECK(!commands->now.in_video_scope, "videocoding", "a command that must be outside a video scope");
}

static bool check_queries_allowed(struct commands *commands) {
    return CHECK(!(commands->flags & MOCK_PROTECTED), "01885", "a query in a protected command buffer") &&
           CHECK(!(commands->flags & MOCK_SEVERAL_DEVICES), "device group", "a query on several devices");
}

static bool check_not_active(struct commands *commands, struct query_range range, const char *rule) {
    const struct query_range active = commands->now.active;
    return CHECK(active.pool != range.pool || active.first - range.first >= range.count, rule, "the query is active");
}

/* The queries that one write takes here: one for each view. */
static struct query_range views_from(const struct commands *commands, VkQueryPool pool, uint32_t first) {
    uint32_t count = 0;
    for (uint32_t mask = commands->now.view_mask; mask; mask &= mask - 1)
        count++;
    return (struct query_range){FROM_HANDLE(pool, pool), first, MAX(count, 1)};
}

static bool check_stages(struct commands *commands, VkPipelineStageFlags stages) {
    VkPipelineStageFlags valid = VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT |
                                 VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT;
    if (family_has(commands, GRAPHICS_OR_COMPUTE | VK_QUEUE_TRANSFER_BIT))
        valid |= VK_PIPELINE_STAGE_TRANSFER_BIT;
    if (family_has(commands, VK_QUEUE_COMPUTE_BIT))
        valid |= VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    if (family_has(commands, VK_QUEUE_GRAPHICS_BIT))
        valid |= VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
    return CHECK(stages && !(stages & ~valid), "04074", "a stage that the family or the features lack");
}

static VKAPI_ATTR void VKAPI_CALL write_timestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage,
                                                  VkQueryPool pool, uint32_t query) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    const struct query_range range = views_from(commands, pool, query);
    if (mock_check_range(commands->head.mock, range, range.count > 1 ? "00831" : "04904") &&
        CHECK(range.pool->type == VK_QUERY_TYPE_TIMESTAMP, "01416", "not a timestamp pool") &&
        CHECK(commands->head.mock->config.families[commands->family].valid_bits, "00829",
              "the family has no timestamps") &&
        CHECK(!commands->now.per_tile, "10640", "a timestamp under per-tile execution") &&
        CHECK(!(stage & (stage - 1)), "03859", "a timestamp at several stages") && check_stages(commands, stage) &&
        check_queries_allowed(commands))
        record(commands, (struct command){.op = OP_STAMP, .flags = stage, .queries = range});
}

static VKAPI_ATTR void VKAPI_CALL reset_queries(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                                                uint32_t count) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    const struct query_range range = {FROM_HANDLE(pool, pool), first, count};
    if (mock_check_range(commands->head.mock, range, "09437") &&
        check_family(commands, GRAPHICS_OR_COMPUTE | ANY_VIDEO) && check_outside(commands) &&
        check_not_active(commands, range, "02841") && check_queries_allowed(commands))
        record(commands, (struct command){.op = OP_RESET, .queries = range});
}

static VKAPI_ATTR void VKAPI_CALL begin_query(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                              VkQueryControlFlags flags) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    const struct query_range range = views_from(commands, pool, query);
    if (mock_check_range(commands->head.mock, range, "00808") &&
        CHECK(range.pool->statistics && !flags, "02804", "not a statistics query") &&
        CHECK(!commands->now.active.pool, "01922", "a statistics query is active already") &&
        CHECK(!(range.pool->statistics & GRAPHICS_STATISTICS) || family_has(commands, VK_QUEUE_GRAPHICS_BIT), "00804",
              "graphics counters on a family without graphics") &&
        CHECK(!(range.pool->statistics & ~GRAPHICS_STATISTICS) || family_has(commands, VK_QUEUE_COMPUTE_BIT), "00805",
              "compute counters on a family without compute") &&
        CHECK(!commands->now.in_video_scope, "07131", "a statistics query in a video scope") &&
        check_queries_allowed(commands)) {
        record(commands, (struct command){.op = OP_BEGIN_QUERY, .queries = range});
        commands->now.active = range;
        commands->now.active_in_pass = commands->now.in_pass;
    }
}

static VKAPI_ATTR void VKAPI_CALL end_query(VkCommandBuffer handle, VkQueryPool pool, uint32_t query) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    const struct query_range active = commands->now.active;
    if (CHECK(active.pool && active.pool == FROM_HANDLE(pool, pool) && active.first == query, "01923",
              "the query is not active") &&
        CHECK(commands->now.active_in_pass == commands->now.in_pass, "07007", "a query ends in a pass that it spans"))
        record(commands, (struct command){.op = OP_END_QUERY, .queries = active});
    commands->now.active.pool = NULL;
}

static bool check_destination(struct commands *commands, const struct buffer *buffer, uint64_t offset) {
    return mock_check_alive(commands->head.mock, (const struct object *)buffer) &&
           CHECK(offset < buffer->size, "00819", "an offset past the buffer's end") &&
           CHECK(buffer->usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT, "00825", "not a transfer destination") &&
           CHECK(buffer->memory, "00826", "the buffer has no memory") &&
           CHECK(!(commands->flags & MOCK_PROTECTED), "01885", "protected commands write unprotected memory");
}

static VKAPI_ATTR void VKAPI_CALL copy_results(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                               VkBuffer destination, VkDeviceSize offset, VkDeviceSize stride,
                                               VkQueryResultFlags flags) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    struct buffer *buffer = FROM_HANDLE(buffer, destination);
    const struct query_range range = {FROM_HANDLE(pool, pool), first, count};
    if (!mock_check_range(commands->head.mock, range, "09437") || !check_family(commands, GRAPHICS_OR_COMPUTE) ||
        !check_outside(commands) || !check_not_active(commands, range, "07429") ||
        !check_destination(commands, buffer, offset))
        return;
    const uint64_t size = mock_check_results(commands->head.mock, range, offset, buffer->size - offset, stride, flags);
    if (size)
        record(commands, (struct command){OP_COPY, flags, range, {buffer, offset, size}, .number = stride});
}

static VKAPI_ATTR void VKAPI_CALL fill_buffer(VkCommandBuffer handle, VkBuffer destination, VkDeviceSize offset,
                                              VkDeviceSize size, uint32_t word) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    struct buffer *buffer = FROM_HANDLE(buffer, destination);
    if (!check_family(commands, GRAPHICS_OR_COMPUTE | VK_QUEUE_TRANSFER_BIT) || !check_outside(commands) ||
        !check_destination(commands, buffer, offset))
        return;
    size = size == VK_WHOLE_SIZE ? (buffer->size - offset) / 4 * 4 : size;
    if (CHECK(size && (offset | size) % 4 == 0 && size <= buffer->size - offset, "00027", "a fill does not fit"))
        record(commands, (struct command){.op = OP_FILL, .flags = word, .bytes = {buffer, offset, size}});
}

/* Where the device has coherent memory, it is AMD's, and a marker in any other memory could be lost in a cache. */
static VKAPI_ATTR void VKAPI_CALL write_marker(VkCommandBuffer handle, VkPipelineStageFlagBits stage,
                                               VkBuffer destination, VkDeviceSize offset, uint32_t marker) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    struct buffer *buffer = FROM_HANDLE(buffer, destination);
    if (check_family(commands, GRAPHICS_OR_COMPUTE | VK_QUEUE_TRANSFER_BIT) && check_stages(commands, stage) &&
        CHECK(!commands->now.in_video_scope, "videocoding", "a marker in a video scope") &&
        check_destination(commands, buffer, offset) &&
        CHECK(offset % 4 == 0 && offset + 4 <= buffer->size, "01798", "a marker does not fit") &&
        CHECK(!(commands->head.mock->offered & GPULAP_FEATURE_COHERENT_MEMORY) ||
                  buffer->memory->properties & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD,
              "cached marker", "a marker goes to memory that the GPU caches"))
        record(commands,
               (struct command){.op = OP_MARKER, .flags = stage, .bytes = {buffer, offset, 4}, .number = marker});
}

static bool is_write_to_host_read(VkAccessFlags from, VkAccessFlags to) {
    return from & (VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_MEMORY_WRITE_BIT) &&
           to & (VK_ACCESS_HOST_READ_BIT | VK_ACCESS_MEMORY_READ_BIT);
}

static VKAPI_ATTR void VKAPI_CALL pipeline_barrier(VkCommandBuffer handle, VkPipelineStageFlags from,
                                                   VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                                                   const VkMemoryBarrier *barriers, uint32_t buffer_count,
                                                   const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                                   const VkImageMemoryBarrier *images) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)flags, (void)image_count, (void)images;
    if (!check_outside(commands) || !check_stages(commands, from) || !check_stages(commands, to))
        return;
    const bool stages_fit =
        from & (VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT) && to & VK_PIPELINE_STAGE_HOST_BIT;
    bool reaches_host = false;
    for (uint32_t i = 0; i < count; i++)
        reaches_host |= stages_fit && is_write_to_host_read(barriers[i].srcAccessMask, barriers[i].dstAccessMask);
    record(commands, (struct command){.op = OP_BARRIER,
                                      .flags = reaches_host,
                                      .number = !!(from & to & VK_PIPELINE_STAGE_ALL_COMMANDS_BIT)});
    for (const VkBufferMemoryBarrier *barrier = buffers; buffer_count--; barrier++)
        if (stages_fit && is_write_to_host_read(barrier->srcAccessMask, barrier->dstAccessMask))
            mock_append(commands, (struct command){
                                      .op = OP_BARRIER,
                                      .flags = true,
                                      .bytes = {FROM_HANDLE(buffer, barrier->buffer), barrier->offset, barrier->size}});
}

static void append_label_text(struct commands *commands, const char *text) {
    const size_t length = strlen(text);
    array_reserve(&commands->labels, commands->labels.count + length + 1);
    memcpy(commands->labels.items + commands->labels.count, text, length + 1);
    commands->labels.count += length;
}

static VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    if (!check_family(commands, GRAPHICS_OR_COMPUTE) ||
        !CHECK(label->sType == VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT && label->pLabelName, "label", "a bad label"))
        return;
    record(commands, (struct command){.op = OP_BEGIN_LABEL});
    commands->now.recorded.open_labels++;
    append_label_text(commands, label->pLabelName);
    append_label_text(commands, "(");
}

static VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    if (!check_family(commands, GRAPHICS_OR_COMPUTE) ||
        !CHECK(commands->now.recorded.open_labels || !(commands->flags & MOCK_SECONDARY), "01913",
               "a secondary ends a label that it did not begin"))
        return;
    record(commands, (struct command){.op = OP_END_LABEL});
    commands->now.recorded.open_labels--;
    append_label_text(commands, ")");
}

const struct entry_point mock_command_entries[] = {
    ENTRY(vkCmdWriteTimestamp, write_timestamp),
    ENTRY(vkCmdResetQueryPool, reset_queries),
    ENTRY(vkCmdBeginQuery, begin_query),
    ENTRY(vkCmdEndQuery, end_query),
    ENTRY(vkCmdCopyQueryPoolResults, copy_results),
    ENTRY(vkCmdFillBuffer, fill_buffer),
    ENTRY(vkCmdWriteBufferMarkerAMD, write_marker),
    ENTRY(vkCmdPipelineBarrier, pipeline_barrier),
    ENTRY(vkCmdBeginDebugUtilsLabelEXT, begin_label),
    ENTRY(vkCmdEndDebugUtilsLabelEXT, end_label),
    {0},
};
