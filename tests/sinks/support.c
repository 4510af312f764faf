/* What the tests of the sinks share. */
#include "sinks/support.h"

#include "model/profiler.h"
#include "os/file.h"

struct host_record host_record;

static char *files_read[16];
static size_t files_read_count;

static void *count_allocation(void *user, size_t size_bytes) {
    (void)user;
    size_t *block = ++host_record.allocations == host_record.failing_allocation ? NULL : malloc(size_bytes + 16);
    if (!block)
        return NULL;
    *block = size_bytes;
    const uint64_t live_bytes = atomic_fetch_add(&host_record.live_bytes, size_bytes) + size_bytes;
    if (live_bytes > host_record.peak_bytes)
        host_record.peak_bytes = live_bytes;
    return (char *)block + 16;
}

static void count_free(void *user, void *memory) {
    (void)user;
    size_t *block = (size_t *)((char *)memory - 16);
    host_record.live_bytes -= *block;
    free(block);
}

static void count_message(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    if (host_record.lines[diagnostic->code]++ == 0)
        (void)snprintf(host_record.first_messages[diagnostic->code], sizeof host_record.first_messages[0], "%s",
                       diagnostic->message);
}

const gpulap_host counting_host = {.allocate = count_allocation, .free = count_free, .log = count_message};

int support_setup(void **state) {
    (void)state;
    memset(&host_record, 0, sizeof host_record);
    return 0;
}

int support_teardown(void **state) {
    (void)state;
    while (files_read_count)
        free(files_read[--files_read_count]);
    return host_record.live_bytes != 0;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = gpulap_file_open(path);
    assert_non_null(file);
    assert_true(files_read_count < GPULAP_COUNT_OF(files_read));
    const size_t file_bytes = (size_t)gpulap_file_size(file);
    char *content = files_read[files_read_count++] = calloc(file_bytes + 1, 1);
    assert_int_equal(fread(content, 1, file_bytes, file), file_bytes);
    assert_int_equal(fclose(file), 0);
    if (size)
        *size = file_bytes;
    return content;
}

void write_file(const char *path, const void *bytes, size_t size) {
    gpulap_file_remove(path); /* some file systems wait for the disk when a file is written over */
    FILE *file = gpulap_file_create(path);
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

gpulap_sink open_sink(const char *path) {
    gpulap_sink sink;
    assert_int_equal(
        gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true, .host = counting_host}, &sink), GPULAP_OK);
    sink.start(sink.user, &story_info);
    return sink;
}

void close_sink(gpulap_sink sink) {
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

gpulap_result replay_to(const char *path, gpulap_sink sink) {
    return gpulap_replay(path, &sink, &(gpulap_replay_options){.host = counting_host});
}

void emit_passing_threads(const gpulap_sink *sink, uint32_t first_id, uint32_t count) {
    for (uint32_t id = first_id; id < first_id + count; id++) {
        const int64_t time_ns = story_info.start_ns + (int64_t)id * 1000000;
        const gpulap_event events[] = {
            {time_ns, "job", &gpulap_no_site, .thread_id = id, .kind = GPULAP_EVENT_THREAD_NAME},
            {time_ns, "work", &gpulap_no_site, .thread_id = id, .kind = GPULAP_EVENT_BEGIN},
            {time_ns, "", &gpulap_no_site, .thread_id = id, .depth = 1, .kind = GPULAP_EVENT_THREAD_EXIT},
        };
        sink->events(sink->user, events, GPULAP_COUNT_OF(events));
        const gpulap_submission submission = {time_ns, id, .first_scope = GPULAP_NO_SCOPE};
        sink->frame(sink->user, &(gpulap_frame){id, .submissions = &submission, .submission_count = 1,
                                                .cpu_begin_ns = time_ns, .cpu_end_ns = time_ns});
    }
}

void emit_diagnostic(const gpulap_sink *sink, int64_t count) {
    static const gpulap_site site = {"", "ring full", "", 0, 0};
    sink->events(sink->user, &(gpulap_event){500, "the ring is full", &site, {count}, .kind = GPULAP_EVENT_DIAGNOSTIC},
                 1);
}

static void audit_frame(void *user, const gpulap_frame *frame) {
    struct audit *audit = user;
    audit->side_works += frame->is_side_work;
    if (frame->is_side_work)
        return;
    audit->first_frame = audit->frames++ ? audit->first_frame : frame->id;
    audit->last_frame = frame->id;
    audit->scopes += frame->scope_count;
}

static void audit_memory(struct audit *audit, const gpulap_memory_event *memory) {
    const size_t slot = memory->allocation % 0x1000 / 64;
    bool *is_live = &audit->is_live[slot], *is_bound = &audit->is_bound[slot];
    audit->faults += *is_live == (memory->action == GPULAP_MEMORY_ALLOCATE);
    if (memory->action <= GPULAP_MEMORY_UNBIND)
        audit->faults += *is_bound != (memory->action == GPULAP_MEMORY_UNBIND);
    if (memory->action <= GPULAP_MEMORY_FREE) {
        *is_live = memory->action == GPULAP_MEMORY_ALLOCATE;
        audit->total_bytes += (*is_live ? 1 : -1) * (int64_t)memory->size_bytes;
    } else if (memory->action <= GPULAP_MEMORY_UNBIND) {
        *is_bound = memory->action == GPULAP_MEMORY_BIND;
    }
    audit->names_before_counters += memory->action == GPULAP_MEMORY_NAME && !audit->has_counter;
}

static void audit_events(void *user, const gpulap_event *events, size_t count) {
    struct audit *audit = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        const bool is_total = event->kind == GPULAP_EVENT_COUNTER && strcmp(event->name, "total") == 0;
        if (is_total || event->kind == GPULAP_EVENT_MEMORY) {
            audit->faults += event->time_ns < audit->ledger_ns;
            audit->ledger_ns = event->time_ns;
        }
        if (is_total) {
            audit->has_counter = true;
            audit->counter_bytes = (int64_t)event->as.number;
            audit->faults += audit->counter_bytes != audit->total_bytes;
        } else if (event->kind == GPULAP_EVENT_MEMORY) {
            audit_memory(audit, event->as.memory);
        } else if (event->kind == GPULAP_EVENT_FRAMES_LOST) {
            audit->frames_lost += (uint64_t)event->as.value;
        } else if (event->kind == GPULAP_EVENT_DIAGNOSTIC) {
            audit->diagnostic_count = event->as.value;
        }
        audit->thread_names += event->kind == GPULAP_EVENT_THREAD_NAME;
    }
}

struct audit audit_capture(const char *path, gpulap_result expected) {
    struct audit audit = {0};
    assert_int_equal(replay_to(path, (gpulap_sink){.user = &audit, .frame = audit_frame, .events = audit_events}),
                     expected);
    assert_int_equal(audit.faults, 0);
    return audit;
}

void assert_audit_matches(const struct audit *audit, const struct story *story) {
    assert_int_equal(audit->thread_names, STORY_THREADS);
    assert_int_equal(audit->counter_bytes, story->total_bytes);
    for (size_t i = 0; i < STORY_ALLOCATIONS; i++) {
        assert_int_equal(audit->is_live[i], story->allocations[i].is_live);
        assert_int_equal(audit->is_bound[i], story->allocations[i].is_bound);
    }
}
