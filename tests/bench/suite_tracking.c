/* What the automatic way and the layer cost, against the same program with bare timestamps. */
#include "tracking_program.h"

#include "common/gpu.h"
#include "layer/manifest.h"

#include <gpulap/capture.h>

#ifdef BENCH_HAS_LAYER
#define HAS_LAYER true
#else
#define HAS_LAYER false
#endif

#define COLUMNS "bare|explicit|automatic|automatic/bare|bare, labels|layer|layer/bare, labels"

enum {
    WARM_UP_FRAMES = 4,
    MAX_ROUNDS = 61,
    ONE_BUFFER_SHAPES = 2, /* the first ones, in which each thread has one buffer */
    SOFTWARE_SHAPES = 8    /* the rest take a software driver seconds for each frame */
};

static const struct frame_shape shapes[] = {
    {1, 1000, 1, 1}, {8, 125, 8, 1},  {200, 1, 1, 1},   {200, 1, 1, 20}, {200, 5, 1, 1},
    {200, 5, 1, 20}, {2000, 1, 1, 1}, {2000, 1, 1, 20}, {2000, 5, 1, 1}, {2000, 5, 1, 20},
};

/* What one way gave for one shape. */
struct outcome {
    struct tracking_program *program;
    double samples[FIGURE_COUNT][WARM_UP_FRAMES + MAX_ROUNDS];
    uint32_t frames_run, frames_arrived;
    uint32_t timed_scopes, stamps; /* in all the frames that arrived */
};

static struct outcome outcomes[COUNT_OF(shapes)][WAY_COUNT];

static void count_frame(struct outcome *outcome, const gpulap_frame *frame) {
    outcome->frames_arrived++;
    outcome->stamps += frame->stamp_count;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++)
        outcome->timed_scopes += scope->status == GPULAP_STATUS_TIMED && !strcmp(scope->name, TRACKING_SCOPE_NAME);
}

/* The capture has the frames in the order in which they ran. */
static void count_captured_frame(void *user, const gpulap_frame *frame) {
    (void)user;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        struct outcome *outcome = &outcomes[shape][WAY_LAYER];
        if (outcome->frames_arrived < outcome->frames_run) {
            count_frame(outcome, frame);
            return;
        }
    }
}

static double run_frame(void *user) {
    struct outcome *outcome = user;
    double figures[FIGURE_COUNT];
    const gpulap_frame *frame = tracking_run_frame(outcome->program, figures);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        outcome->samples[figure][outcome->frames_run] = figures[figure];
    outcome->frames_run++;
    if (frame)
        count_frame(outcome, frame);
    return figures[FIGURE_FRAME_US];
}

static void measure_shape(struct tracking_program *const *programs, size_t shape) {
    struct bench_entry entries[WAY_COUNT];
    for (size_t way = 0; way < WAY_COUNT; way++) {
        tracking_begin_shape(programs[way], shapes[shape]);
        outcomes[shape][way].program = programs[way];
        entries[way] = (struct bench_entry){.trial = run_frame, .user = &outcomes[shape][way]};
    }
    const unsigned rounds = shapes[shape].buffers > 200 ? 13 : MAX_ROUNDS;
    bench_measure(entries, WAY_COUNT, WARM_UP_FRAMES, bench_real_device()->is_software ? 5 : rounds);
    for (size_t way = 0; way < WAY_COUNT; way++)
        tracking_end_shape(programs[way]);
}

static void begin_row(size_t index) {
    const struct frame_shape shape = shapes[index];
    if (index < ONE_BUFFER_SHAPES)
        bench_row("%u scopes, %u thread%s", shape.buffers * shape.scopes, shape.threads, shape.threads > 1 ? "s" : "");
    else
        bench_row("%u buffers of %u, %u call%s", shape.buffers, shape.scopes, shape.calls, shape.calls > 1 ? "s" : "");
}

static void print_figure(const char *title, enum tracking_figure figure, size_t first, size_t end, double at_most) {
    bench_table(title, COLUMNS);
    for (size_t shape = first; shape < end; shape++) {
        if (figure == FIGURE_RECORD_US && shapes[shape].calls > 1)
            continue;
        struct bench_result results[WAY_COUNT];
        begin_row(shape);
        for (size_t way = 0; way < WAY_COUNT; way++) {
            struct outcome *outcome = &outcomes[shape][way];
            const uint32_t skipped = bench_is_quick() ? 0 : WARM_UP_FRAMES;
            results[way] = bench_summarise(outcome->samples[figure] + skipped, outcome->frames_run - skipped);
            bench_cell(results[way]);
            if (way == WAY_AUTOMATIC || way == WAY_LAYER)
                bench_figure(results[way].median / results[way == WAY_LAYER ? WAY_BARE_LABELLED : WAY_BARE].median,
                             at_most);
        }
    }
}

/* A profiler that left scopes out would look fast. */
static void print_stamps(size_t end) {
    static const enum tracking_way ways[] = {WAY_EXPLICIT, WAY_AUTOMATIC, WAY_LAYER};
    static const char *const names[] = {"the explicit calls", "the automatic way", "the layer"};
    bench_table("Timestamps written for each scope, where bare has 2", "explicit|automatic|layer");
    for (size_t shape = 0; shape < end; shape++) {
        const uint32_t scopes = outcomes[shape][WAY_BARE].frames_run * shapes[shape].buffers * shapes[shape].scopes;
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            if (outcomes[shape][ways[i]].timed_scopes != scopes)
                bench_invalidate("%s timed %u of %u scopes", names[i], outcomes[shape][ways[i]].timed_scopes, scopes);
        begin_row(shape);
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            bench_figure((double)outcomes[shape][ways[i]].stamps / scopes, BENCH_NO_TARGET);
    }
}

void bench_suite_tracking(void) {
    if (!HAS_LAYER || !bench_gpu())
        return;
    char folder[] = "/tmp/gpulap-bench-XXXXXX", path[sizeof folder + 16];
    BENCH_REQUIRE(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/layer.gpulap", folder);
    setenv("GPULAP_OUTPUT", path, 1);
    struct tracking_program *programs[WAY_COUNT];
    for (enum tracking_way way = 0; way < WAY_COUNT; way++) {
        if (way == WAY_LAYER)
            enable_layer();
        programs[way] = tracking_open(way);
    }
    unsetenv("VK_INSTANCE_LAYERS");

    const size_t all = bench_real_device()->is_software ? SOFTWARE_SHAPES : COUNT_OF(shapes);
    for (size_t shape = 0; shape < all; shape++)
        measure_shape(programs, shape);
    for (size_t way = 0; way < WAY_COUNT; way++)
        tracking_close(programs[way]);
    BENCH_REQUIRE(gpulap_replay(path, &(gpulap_sink){.frame = count_captured_frame}, NULL) == GPULAP_OK);
    (void)remove(path);
    (void)remove(folder);

    print_figure("A scope with its dispatch, ns", FIGURE_SCOPE_NS, 0, ONE_BUFFER_SHAPES, 1.15);
    print_figure("Recording, with the pool's reset, begin and end, microseconds", FIGURE_RECORD_US, ONE_BUFFER_SHAPES,
                 all, 1.15);
    print_figure("The submit calls, microseconds", FIGURE_SUBMIT_US, ONE_BUFFER_SHAPES, all, 1.5);
    print_figure("The wait and the results, once the GPU is idle, microseconds", FIGURE_COLLECT_US, 0, all,
                 BENCH_NO_TARGET);
    print_figure("The whole frame on the CPU, microseconds", FIGURE_FRAME_US, 0, all, BENCH_NO_TARGET);
    print_figure("The frame on the GPU, with any time that it waits for a submit, microseconds", FIGURE_GPU_US, 0, all,
                 BENCH_NO_TARGET);
    print_stamps(all);
    bench_note("Device: %s", bench_real_device()->name);
}
