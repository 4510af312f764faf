/* The .gpulap format: what it keeps, and how its reader meets files that are not whole. */
#include "capture/bytes.h"
#include "capture/capture_format.h"
#include "capture/checksum.h"
#include "model/profiler.h"
#include "sinks/support.h"
#include "sinks/transcript.h"

#include <inttypes.h>

#define FROZEN_CAPTURE SOURCE_FOLDER "/version-1.gpulap"

static const char *transcribe(const char *path) {
    FILE *stream = fopen("capture.txt", "wb");
    assert_int_equal(replay_to(path, transcript_sink(stream)), GPULAP_OK);
    assert_int_equal(fclose(stream), 0);
    return read_file("capture.txt", NULL);
}

static void every_field_survives(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        FILE *stream = fopen("capture.txt", "wb");
        const gpulap_sink direct = transcript_sink(stream), sink = open_sink("story.gpulap");
        direct.start(direct.user, &story_info);
        story_emit(&(struct story){.seed = seed}, &direct, 400);
        story_emit(&(struct story){.seed = seed}, &sink, 400);
        assert_int_equal(fclose(stream), 0);
        close_sink(sink);
        const char *expected = read_file("capture.txt", NULL);
        assert_true(strcmp(transcribe("story.gpulap"), expected) == 0);
    }
}

/* Version 1 holds no chances, so those that the reader infers are no part of the file's listing. */
static void version_1_file_reads_as_it_always_has(void **state) {
    (void)state;
    char *text = (char *)transcribe(FROZEN_CAPTURE);
    for (char *line = text; (line = strstr(line, "\nchance\t"));) {
        const char *rest = strchr(line + 1, '\n');
        memmove(line, rest, strlen(rest) + 1);
    }
    assert_true(strcmp(text, read_file(SOURCE_FOLDER "/version-1.txt", NULL)) == 0);
}

static void version_2_file_reads_as_it_always_has(void **state) {
    (void)state;
    const char *expected = read_file(SOURCE_FOLDER "/version-2.txt", NULL);
    assert_non_null(strstr(expected, "\nchance\t"));
    assert_true(strcmp(transcribe(SOURCE_FOLDER "/version-2.gpulap"), expected) == 0);
}

/* The frozen file has a chunk for each frame, and one for its end. */
static void cut_at_any_byte_it_opens_up_to_the_last_whole_chunk(void **state) {
    (void)state;
    size_t size, chunk_start = CAPTURE_HEADER_BYTES, whole_chunks = 0;
    const uint8_t *bytes = (uint8_t *)read_file(FROZEN_CAPTURE, &size);
    for (size_t length = 1; length < size; length++) {
        if (length == chunk_start + CAPTURE_CHUNK_HEADER_BYTES + gpulap_load_word32(bytes + chunk_start)) {
            chunk_start = length;
            whole_chunks++;
        }
        write_file("cut.gpulap", bytes, length);
        assert_int_equal(audit_capture("cut.gpulap", GPULAP_ERROR_TRUNCATED).frames, whole_chunks);
    }
    assert_int_equal(whole_chunks, 4);
    assert_int_equal(host_record.lines[GPULAP_ERROR_TRUNCATED], size - 1);
    assert_said(GPULAP_ERROR_TRUNCATED, "cut.gpulap was cut short");
}

static void any_flipped_bit_is_noticed(void **state) {
    (void)state;
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file(FROZEN_CAPTURE, &size);
    for (size_t i = CAPTURE_HEADER_BYTES; i < size; i++) {
        bytes[i] ^= (uint8_t)(1 << i % 8);
        write_file("flipped.gpulap", bytes, size);
        const bool is_in_last_chunk = i >= size - CAPTURE_CHUNK_HEADER_BYTES - 2;
        audit_capture("flipped.gpulap", is_in_last_chunk ? GPULAP_ERROR_TRUNCATED : GPULAP_ERROR_DAMAGED);
        bytes[i] ^= (uint8_t)(1 << i % 8);
    }
    assert_said(GPULAP_ERROR_DAMAGED, "flipped.gpulap fails its checks after byte 12");
}

static void other_files_are_refused_by_name(void **state) {
    (void)state;
    audit_capture("missing.gpulap", GPULAP_ERROR_FILE);
    assert_said(GPULAP_ERROR_FILE, "missing.gpulap: No such file");
    audit_capture(".", GPULAP_ERROR_FILE);
    write_file("other.gpulap", "", 0);
    audit_capture("other.gpulap", GPULAP_ERROR_UNKNOWN_FORMAT);
    assert_said(GPULAP_ERROR_UNKNOWN_FORMAT, "other.gpulap is empty");
    write_file("other.gpulap", "{\"traceEvents\":[]}", 18);
    audit_capture("other.gpulap", GPULAP_ERROR_UNKNOWN_FORMAT);
    write_file("other.gpulap", CAPTURE_MAGIC "\3\0\0", CAPTURE_HEADER_BYTES);
    audit_capture("other.gpulap", GPULAP_ERROR_NEWER_VERSION);
    assert_said(GPULAP_ERROR_NEWER_VERSION, "format version 3");
}

static void write_one_chunk(const char *path, const uint8_t *records, size_t size, uint32_t claimed_size) {
    struct checksum_table table;
    gpulap_checksum_init(&table);
    assert_int_equal(gpulap_checksum(&table, (const uint8_t *)"123456789", 9), 0xcbf43926);
    uint8_t bytes[128], *header = gpulap_put_bytes(bytes, CAPTURE_MAGIC "\1\0\0", CAPTURE_HEADER_BYTES);
    uint8_t *at = gpulap_put_word(gpulap_put_word(header, claimed_size, 4), gpulap_checksum(&table, records, size), 4);
    at = gpulap_put_bytes(gpulap_put_word(at, gpulap_checksum(&table, header, 8), 4), records, size);
    write_file(path, bytes, (size_t)(at - bytes));
}

static void what_a_later_release_adds_is_skipped(void **state) {
    (void)state;
    /* An unknown record, and a frame with the id 7 and two more bytes than version 1 knows. */
    const uint8_t records[] = {99, 3, 1, 2, 3, RECORD_FRAME, 4, 1 << FIELD_ID, 14, 0xaa, 0xbb, RECORD_END, 0};
    write_one_chunk("later.gpulap", records, sizeof records, sizeof records);
    assert_int_equal(audit_capture("later.gpulap", GPULAP_OK).last_frame, 7);
}

/* Numbers, not names, stand in these records: they are what a file holds. */
#define TEXT_AND_LABEL_X 3, 1, 'x', 4, 5, 0, 0, 0, 0, 0

static void check_later_frame(void *user, const gpulap_frame *frame) {
    assert_int_equal(frame->scopes[0].status, GPULAP_STATUS_UNSUPPORTED);
    assert_int_equal(frame->added_basis, GPULAP_COST_UNKNOWN);
    ++*(int *)user;
}

static void check_later_events(void *user, const gpulap_event *events, size_t count) {
    assert_int_equal(count, 2);
    assert_true(events[0].kind == GPULAP_EVENT_COUNTER && events[0].unit == GPULAP_UNIT_NONE);
    assert_true(events[0].as.number == 5 && events[0].time_ns == 3);
    assert_true(events[1].kind == GPULAP_EVENT_FRAMES_LOST && events[1].as.value == 2);
    ++*(int *)user;
}

static void later_values_and_fields_cost_only_themselves(void **state) {
    (void)state;
    /* clang-format off */
    const uint8_t records[] = {
        3, 1, 'y', 2, 0, TEXT_AND_LABEL_X,     /* a text that a reset takes away */
        5, 10, 0x80, 0xca, 0x40, 2, 2, 18, 6,  /* one scope, one queue, basis 9, and a 21st field */
        0, 0x10, 99,                           /* the queue's name, and a scope of status 99 */
        6, 23, 4,
        0x4f, 0, 0, 2, 8,                      /* kind 15 */
        0x08, 0, 0, 2, 1, 40,                  /* memory action 20 */
        0x63, 0, 0, 2, 77, 10,                 /* a counter in unit 77 */
        0x46, 0, 0, 0, 4,                      /* two frames lost */
        7, 0};
    /* clang-format on */
    write_one_chunk("later.gpulap", records, sizeof records, sizeof records);
    int calls = 0;
    assert_int_equal(
        replay_to("later.gpulap", (gpulap_sink){&calls, .frame = check_later_frame, .events = check_later_events}),
        GPULAP_OK);
    assert_int_equal(calls, 2);
}

/* Such a bit would stand for bytes of unknown length, so all after it would be misread. */
static void unused_bits_of_a_scope_are_damage(void **state) {
    (void)state;
    static const uint8_t heads[][2] = {{0x40, 0}, {0xc0, 0}, {0x40, 0x04}};
    for (size_t i = 0; i < GPULAP_COUNT_OF(heads); i++) {
        const uint8_t records[] = {TEXT_AND_LABEL_X, 5, 8, 0x80, 0x0a, 2, 2, 0, heads[i][0], 9, heads[i][1], 7, 0};
        write_one_chunk("bits.gpulap", records, sizeof records, sizeof records);
        audit_capture("bits.gpulap", i ? GPULAP_ERROR_DAMAGED : GPULAP_OK);
    }
}

static void check_inferred_chances(void *user, const gpulap_frame *frame) {
    static const uint16_t expected[] = {0, GPULAP_CHANCE_SCALE / 4, 0, 0, 0};
    assert_int_equal(frame->scope_count, GPULAP_COUNT_OF(expected));
    for (uint32_t i = 0; i < frame->scope_count; i++)
        assert_int_equal(frame->scopes[i].chance, expected[i]);
    ++*(int *)user;
}

static void version_1_scopes_get_the_share_that_was_timed_as_their_chance(void **state) {
    (void)state;
    /* clang-format off */
    const uint8_t records[] = {
        TEXT_AND_LABEL_X, 4, 5, 0, 0, 0, 0, 1, /* and a label that is pinned */
        5, 20, 0x80, 0x0a, 10, 2, 0,           /* five scopes on one queue */
        0x04, 1, 9, 0x04, 0, 2,                /* a pinned one, and a timed one inside it */
        0x15, 0, 6, 0x15, 0, 6, 0x15, 0, 6,    /* three that sat out */
        7, 0};
    /* clang-format on */
    write_one_chunk("old.gpulap", records, sizeof records, sizeof records);
    int calls = 0;
    assert_int_equal(replay_to("old.gpulap", (gpulap_sink){&calls, .frame = check_inferred_chances}), GPULAP_OK);
    assert_int_equal(calls, 1);
}

static void absurd_sizes_take_little_memory(void **state) {
    (void)state;
    const uint8_t million_scopes[] = {RECORD_FRAME, 5, 0x80, 1 << (FIELD_SCOPE_COUNT - 7), 0x80, 0x89, 0x7a};
    write_one_chunk("absurd.gpulap", million_scopes, sizeof million_scopes, sizeof million_scopes);
    audit_capture("absurd.gpulap", GPULAP_ERROR_DAMAGED);
    write_one_chunk("absurd.gpulap", million_scopes, sizeof million_scopes, CAPTURE_MAX_CHUNK_BYTES);
    audit_capture("absurd.gpulap", GPULAP_ERROR_TRUNCATED);
    write_one_chunk("absurd.gpulap", million_scopes, sizeof million_scopes, UINT32_MAX);
    audit_capture("absurd.gpulap", GPULAP_ERROR_DAMAGED);
    assert_in_range(host_record.peak_bytes, 1, 2 << 20);
}

static bool stop_at_once(void *user, uint64_t read_bytes, uint64_t total_bytes) {
    assert_in_range(read_bytes, 1, total_bytes - 1);
    ++*(int *)user;
    return false;
}

static void progress_can_stop_a_replay(void **state) {
    (void)state;
    int calls = 0;
    assert_int_equal(gpulap_replay(FROZEN_CAPTURE, &(gpulap_sink){.user = &calls},
                                   &(gpulap_replay_options){.progress = stop_at_once}),
                     GPULAP_OK);
    assert_int_equal(calls, 1);
}

/* The texts stay at one address while their content changes. */
static void emit_numbered_frames(const gpulap_sink *sink, uint64_t count) {
    char name[32], file[32];
    const gpulap_site site = {"", "", file, 1, 0};
    const gpulap_scope scope = {name, &site, .begin_ns = 1, .duration_ns = 1, .parent = GPULAP_NO_SCOPE};
    for (uint64_t id = 1; id <= count; id++) {
        (void)snprintf(name, sizeof name, "frame %" PRIu64, id / 2);
        (void)snprintf(file, sizeof file, "frame %" PRIu64, (id + 1) / 2);
        sink->frame(sink->user, &(gpulap_frame){id, .scopes = &scope, .scope_count = 1,
                                                .queues = &(gpulap_queue_activity){.name = "q"}, .queue_count = 1});
    }
}

static void check_numbered_frame(void *user, const gpulap_frame *frame) {
    assert_int_equal(frame->id, ++*(uint64_t *)user);
    assert_int_equal(strtoull(frame->scopes[0].name + 6, NULL, 10), frame->id / 2);
    assert_int_equal(strtoull(frame->scopes[0].site->file + 6, NULL, 10), (frame->id + 1) / 2);
}

static void new_names_in_every_frame_are_kept_in_bounded_memory(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("names.gpulap");
    emit_numbered_frames(&sink, 200000);
    close_sink(sink);
    uint64_t count = 0;
    assert_int_equal(replay_to("names.gpulap", (gpulap_sink){.user = &count, .frame = check_numbered_frame}),
                     GPULAP_OK);
    assert_int_equal(count, 200000);
    assert_in_range(host_record.peak_bytes, 1, 10 << 20);
}

static void largest_and_deepest_frame_passes_a_small_buffer(void **state) {
    (void)state;
    gpulap_scope *scopes = calloc(GPULAP_MAX_SCOPES, sizeof *scopes);
    for (uint32_t i = 0; i < GPULAP_MAX_SCOPES; i++)
        scopes[i] = (gpulap_scope){"deep", &gpulap_no_site, .begin_ns = i, .depth = i % GPULAP_MAX_DEPTH};
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink("large.gpulap", &(gpulap_file_options){.buffer_bytes = 1}, &sink),
                     GPULAP_OK);
    sink.frame(sink.user, &(gpulap_frame){1, .scopes = scopes, .scope_count = GPULAP_MAX_SCOPES,
                                          .queues = &(gpulap_queue_activity){.name = "q"}, .queue_count = 1});
    close_sink(sink);
    free(scopes);
    assert_int_equal(audit_capture("large.gpulap", GPULAP_OK).scopes, GPULAP_MAX_SCOPES);
}

static void failed_allocation_costs_at_most_a_marked_frame(void **state) {
    (void)state;
    for (uint64_t failing = 1; failing <= host_record.allocations + 1; failing++) {
        host_record.allocations = 0;
        host_record.failing_allocation = failing;
        gpulap_sink sink;
        if (gpulap_open_file_sink("short.gpulap", &(gpulap_file_options){.host = counting_host}, &sink) != GPULAP_OK)
            continue;
        struct story story = {.seed = 5};
        sink.start(sink.user, &story_info);
        story_emit(&story, &sink, 10);
        close_sink(sink);
        host_record.failing_allocation = 0;
        const uint64_t allocations = host_record.allocations;
        const struct audit audit = audit_capture("short.gpulap", GPULAP_OK);
        assert_audit_matches(&audit, &story);
        assert_in_range(audit.frames, 9, 10);
        assert_int_equal(audit.frames + audit.frames_lost, 10);
        host_record.allocations = allocations;
    }
    assert_true(host_record.lines[GPULAP_ERROR_OUT_OF_MEMORY] > 20);
}

static void damaged_tail_costs_only_itself_and_damage_in_the_middle_is_an_error(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("torn.gpulap");
    story_emit(&(struct story){.seed = 1}, &sink, 2000);
    close_sink(sink);
    size_t size;
    const char *whole = read_file("torn.gpulap", &size);
    char *bytes = calloc(2, size);
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        const size_t from = round < 2 ? size - 4096 : CAPTURE_HEADER_BYTES + story_random(&seed, size - 400000);
        write_file("torn.gpulap", whole, from);
        const uint64_t good_frames = audit_capture("torn.gpulap", GPULAP_ERROR_TRUNCATED).frames;
        assert_true(round >= 2 || good_frames > 1500);
        memcpy(bytes, whole, size);
        for (size_t i = from; i < size; i++)
            bytes[i] = (char)(round % 2 ? story_random(&seed, 256) : 0);
        write_file("torn.gpulap", bytes, size);
        assert_int_equal(audit_capture("torn.gpulap", GPULAP_ERROR_TRUNCATED).frames, good_frames);
        const size_t to = round < 2 ? from + 100 : from + 50000;
        memcpy(bytes + to, whole + to, size - to);
        write_file("torn.gpulap", bytes, size);
        assert_int_equal(audit_capture("torn.gpulap", GPULAP_ERROR_DAMAGED).frames, good_frames);
    }
    memcpy(bytes, whole, size);
    write_file("torn.gpulap", bytes, size + 4096);
    assert_int_equal(audit_capture("torn.gpulap", GPULAP_ERROR_TRUNCATED).frames, 2000);
    memcpy(bytes + size, whole, size);
    write_file("torn.gpulap", bytes, 2 * size);
    audit_capture("torn.gpulap", GPULAP_ERROR_DAMAGED);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SINK_TEST(every_field_survives),
        SINK_TEST(version_1_file_reads_as_it_always_has),
        SINK_TEST(version_2_file_reads_as_it_always_has),
        SINK_TEST(version_1_scopes_get_the_share_that_was_timed_as_their_chance),
        SINK_TEST(cut_at_any_byte_it_opens_up_to_the_last_whole_chunk),
        SINK_TEST(any_flipped_bit_is_noticed),
        SINK_TEST(other_files_are_refused_by_name),
        SINK_TEST(what_a_later_release_adds_is_skipped),
        SINK_TEST(later_values_and_fields_cost_only_themselves),
        SINK_TEST(unused_bits_of_a_scope_are_damage),
        SINK_TEST(absurd_sizes_take_little_memory),
        SINK_TEST(progress_can_stop_a_replay),
        SINK_TEST(new_names_in_every_frame_are_kept_in_bounded_memory),
        SINK_TEST(largest_and_deepest_frame_passes_a_small_buffer),
        SINK_TEST(failed_allocation_costs_at_most_a_marked_frame),
        SINK_TEST(damaged_tail_costs_only_itself_and_damage_in_the_middle_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
