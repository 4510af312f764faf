/* What the sinks cost: on the render thread, in bytes, and how fast files are written and read. */
#include "contenders/rig.h"

#include <gpulap/capture.h>
#include <gpulap/flight_recorder.h>
#include <gpulap/sinks.h>

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FOLDER_TEMPLATE "/tmp/gpulap-bench-XXXXXX"

static char folder[] = FOLDER_TEMPLATE;

/* Valid until the next call. */
static const char *scratch_path(const char *name) {
    static char path[sizeof FOLDER_TEMPLATE + 32];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* ---- On the render thread ---- */

static void *open_with_capture(const struct workload *workload) {
    struct gpulap_state *state = contender_gpulap()->open(workload);
    BENCH_REQUIRE(gpulap_add_file_sink(state->profiler, scratch_path("live.gpulap")) == GPULAP_OK);
    BENCH_REQUIRE(unlink(scratch_path("live.gpulap")) == 0);
    return state;
}

static gpulap_flight_recorder *last_recorder;
static _Atomic bool is_dump_written;

static void discard_dump(void *user, const char *path, gpulap_result result) {
    (void)user;
    BENCH_REQUIRE(result == GPULAP_OK && unlink(path) == 0);
    is_dump_written = true;
}

static void *open_with_flight_recorder(const struct workload *workload) {
    struct gpulap_state *state = contender_gpulap()->open(workload);
    const gpulap_flight_desc desc = {.path = scratch_path("flight.pftrace"), .on_dump = discard_dump};
    BENCH_REQUIRE(gpulap_add_flight_recorder(state->profiler, &desc, &last_recorder) == GPULAP_OK);
    return state;
}

static void compare_render_thread(struct workload workload) {
    struct contender capture = *contender_gpulap(), flight = capture;
    capture.open = open_with_capture;
    flight.open = open_with_flight_recorder;
    workload.device = bench_null_device();
    struct lane lanes[] = {
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = &capture, .workload = workload},
        {.contender = &flight, .workload = workload},
        {.contender = contender_tracy(), .workload = workload},
    };
    rig_compare(lanes, COUNT_OF(lanes), rig_retire_cost);
    rig_print_row(lanes, COUNT_OF(lanes));
    bench_figure(lane_ratio(&lanes[1], &lanes[3]), workload.scopes == 1000 ? 1 : BENCH_NO_TARGET);
}

/* By this thread's own time, since on a small machine the dump's threads take its core. */
static double thread_frame_us(struct rig *rig, bool asks_for_dump) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    if (asks_for_dump)
        gpulap_request_dump(last_recorder);
    rig_run_frame(rig, 1000);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    usleep(200);
    return (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
}

static void measure_dump(void) {
    struct contender flight = *contender_gpulap();
    flight.open = open_with_flight_recorder;
    const struct workload workload = {.device = bench_null_device(), .scopes = 1000};
    struct rig *rig = rig_open(&flight, &workload);
    double frames_us[1000];
    const size_t most = bench_is_quick() ? 20 : COUNT_OF(frames_us);
    for (int i = 0; i < 10; i++)
        thread_frame_us(rig, false);
    bench_table("A whole frame with a flight recorder, us of the render thread's time", "before a dump|during it");
    bench_row("1000 scopes");
    for (int is_dumping = 0; is_dumping < 2; is_dumping++) {
        size_t count = 0;
        for (; count < most && !is_dump_written; count++)
            frames_us[count] = thread_frame_us(rig, is_dumping && !count);
        bench_cell(bench_summarise(frames_us, count));
    }
    rig_close(rig);
}

/* ---- Files ---- */

/* Frames of groups of one parent and four children, each with a name of its own and 2 to 60 microseconds long. */
struct file_job {
    const char *name;
    uint32_t scopes_per_frame;
    uint32_t frame_count;
    gpulap_scope *scopes;
    double bytes_per_scope;
};

static int64_t lay_out_scopes(struct file_job *job, const struct run_time_name *names) {
    static const gpulap_site site = GPULAP_SITE("", "", 0);
    uint64_t random = 1;
    int64_t now_ns = gpulap_now_ns();
    for (uint32_t i = 0; i < job->scopes_per_frame; i++) {
        random = random * 6364136223846793005u + 1;
        const uint32_t parent = i - i % SCOPE_GROUP;
        gpulap_scope *scope = &job->scopes[i];
        *scope = (gpulap_scope){names[i].text, &site, .begin_ns = now_ns += (int64_t)(random >> 55), .thread_id = 1};
        scope->parent = i == parent ? GPULAP_NO_SCOPE : parent;
        scope->depth = i != parent;
        now_ns += scope->duration_ns = scope->depth * (2000 + (int64_t)(random >> 24) % 58000);
        job->scopes[parent].duration_ns = now_ns - job->scopes[parent].begin_ns;
    }
    return now_ns - job->scopes[0].begin_ns;
}

/* Millions of scopes a second, by the processor time of all threads, so that no second core is counted on. */
static double scope_rate(const struct file_job *job, clock_t start) {
    return (double)job->scopes_per_frame * job->frame_count * CLOCKS_PER_SEC / (double)(clock() - start + 1) / 1e6;
}

static double write_file_trial(void *user) {
    struct file_job *job = user;
    struct run_time_name *names = rig_make_names(job->scopes_per_frame);
    const int64_t span_ns = lay_out_scopes(job, names);
    const gpulap_queue_activity queue = {.name = "graphics"};
    gpulap_frame frame = {
        .scopes = job->scopes, .scope_count = job->scopes_per_frame, .queues = &queue, .queue_count = 1};
    unlink(scratch_path(job->name));

    const clock_t start = clock();
    gpulap_sink sink;
    BENCH_REQUIRE(gpulap_open_file_sink(scratch_path(job->name), &(gpulap_file_options){.lossless = true}, &sink) ==
                  GPULAP_OK);
    while (++frame.id <= job->frame_count) {
        const int64_t jitter_ns = (int64_t)(frame.id * 7919 % 100000);
        for (uint32_t i = 0; i < frame.scope_count; i++)
            job->scopes[i].begin_ns += span_ns + jitter_ns;
        frame.begin_ns = job->scopes[0].begin_ns;
        frame.duration_ns = span_ns + jitter_ns / 8;
        frame.cpu_begin_ns = frame.begin_ns - span_ns - jitter_ns;
        frame.cpu_end_ns = frame.begin_ns;
        sink.frame(sink.user, &frame);
    }
    BENCH_REQUIRE(sink.close(sink.user) == GPULAP_OK);
    const double rate = scope_rate(job, start);

    struct stat status;
    BENCH_REQUIRE(stat(scratch_path(job->name), &status) == 0);
    job->bytes_per_scope = (double)status.st_size / job->scopes_per_frame / job->frame_count;
    free(names);
    return rate;
}

static void count_scopes_read(void *count, const gpulap_frame *frame) {
    *(uint64_t *)count += frame->scope_count;
}

static double read_file_trial(void *user) {
    const struct file_job *job = user;
    uint64_t count = 0;
    const clock_t start = clock();
    BENCH_REQUIRE(gpulap_replay(scratch_path(job->name), &(gpulap_sink){&count, .frame = count_scopes_read}, NULL) ==
                  GPULAP_OK);
    BENCH_REQUIRE(count == (uint64_t)job->scopes_per_frame * job->frame_count);
    return scope_rate(job, start);
}

static void measure_files(uint32_t scopes_per_frame) {
    static const struct {
        const char *name;
        double least_rate;
    } formats[] = {{"a.gpulap", BENCH_NO_TARGET},
                   {"a.pftrace", 10},
                   {"a.json", 5},
                   {"a.csv", BENCH_NO_TARGET},
                   {"a.folded", BENCH_NO_TARGET}};
    const bool is_usual = scopes_per_frame == 1000;
    struct file_job job = {.scopes_per_frame = scopes_per_frame};
    job.frame_count = MAX((bench_is_quick() ? 10000 : 300000) / scopes_per_frame, 1);
    job.scopes = bench_allocate(scopes_per_frame, sizeof *job.scopes);
    bench_row("%u a frame", scopes_per_frame);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        job.name = formats[i].name;
        struct bench_entry writing = {.trial = write_file_trial, .user = &job},
                           reading = {.trial = read_file_trial, .user = &job};
        bench_measure(&writing, 1, 0, 3);
        if (i == 0) {
            bench_measure(&reading, 1, 0, 5);
            bench_figure(job.bytes_per_scope, is_usual ? 8 : BENCH_NO_TARGET);
            bench_figure_at_least(reading.result.median, is_usual ? 30 : BENCH_NO_TARGET);
        }
        bench_figure_at_least(writing.result.median, is_usual ? formats[i].least_rate : BENCH_NO_TARGET);
        unlink(scratch_path(job.name));
    }
    free(job.scopes);
}

void bench_suite_sinks(void) {
    contender_tracy();
    BENCH_REQUIRE(mkdtemp(folder));
    bench_table("Retire with a sink, on the render thread, ns per scope",
                "no sink|file sink|flight recorder|Tracy|file sink/Tracy");
    compare_render_thread((struct workload){.scopes = 10});
    compare_render_thread((struct workload){.scopes = 1000});
    compare_render_thread((struct workload){.scopes = 1000, .nested = true, .named = true});
    compare_render_thread((struct workload){.scopes = 100000});
    measure_dump();

    bench_table("Files, millions of scopes a second of processor time",
                "capture bytes a scope|read capture|write capture|Perfetto|JSON|CSV|folded");
    for (uint32_t scopes = 10; scopes <= 100000; scopes *= 100)
        measure_files(scopes);
    bench_note("Each scope of a frame has its own name, so with the largest frames most of the work is on new names.");
    BENCH_REQUIRE(rmdir(folder) == 0);
}
