/* How fast the statistics take frames in, and how long a summary takes. */
#include "bench.h"

#include "support/basics.h"

#include <gpulap/stats.h>

#include <stdio.h>
#include <stdlib.h>

struct stats_rig {
    gpulap_stats *stats;
    gpulap_scope *scopes;
    uint32_t scope_count;
    uint32_t name_count;
    bool is_shuffled; /* the scopes come in another order in each frame */
    char (*names)[32];
    uint64_t random;
};

static double time_adding_frame(void *user) {
    static const gpulap_site site = {.name = "", .category = "", .file = ""};
    struct stats_rig *rig = user;
    for (uint32_t i = 0; i < rig->scope_count; i++) {
        const uint64_t random = hash_number(hash_number(++rig->random));
        const int64_t duration_ns = 20000 + (int64_t)(random % 30000);
        rig->scopes[i] = (gpulap_scope){.name = rig->names[(rig->is_shuffled ? random >> 32 : i) % rig->name_count],
                                        .site = &site,
                                        .duration_ns = duration_ns,
                                        .self_ns = duration_ns,
                                        .depth = !rig->is_shuffled && i % 5};
    }
    const gpulap_frame frame = {.scopes = rig->scopes, .scope_count = rig->scope_count};
    const int64_t start_ns = gpulap_now_ns();
    BENCH_REQUIRE(gpulap_stats_add_frame(rig->stats, &frame));
    return rig->scope_count / bench_since_ns(start_ns) * 1e3;
}

static double time_summary(void *user) {
    const int64_t start_ns = gpulap_now_ns();
    const gpulap_summary *summary = gpulap_summarise(((struct stats_rig *)user)->stats);
    BENCH_REQUIRE(summary && !summary->untracked_scopes);
    gpulap_free_summary(summary);
    return bench_since_ns(start_ns) / 1e3;
}

static void measure_statistics(struct stats_rig rig, uint32_t window_frames) {
    BENCH_REQUIRE(gpulap_create_stats(&(gpulap_stats_options){.window_frames = window_frames}, &rig.stats) ==
                  GPULAP_OK);
    struct bench_entry adding = {.trial = time_adding_frame, .user = &rig},
                       reading = {.trial = time_summary, .user = &rig};
    bench_measure(&adding, 1, 250, 101);
    bench_measure(&reading, 1, 1, 7);
    bench_figure_at_least(adding.result.median, window_frames ? 25 : BENCH_NO_TARGET);
    bench_cell(reading.result);
    gpulap_destroy_stats(rig.stats);
}

void bench_suite_statistics(void) {
    static const struct stats_rig shapes[] = {
        {.scope_count = 100, .name_count = 100},
        {.scope_count = 1000, .name_count = 1000},
        {.scope_count = 10000, .name_count = 10000},
        {.scope_count = 10000, .name_count = 50},
        {.scope_count = 1000, .name_count = 1000, .is_shuffled = true},
    };
    bench_table("Statistics", "all frames: M scopes/s|summary, us|240 frames: M scopes/s|summary, us");
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct stats_rig rig = shapes[i];
        rig.scopes = bench_allocate(rig.scope_count, sizeof *rig.scopes);
        rig.names = bench_allocate(rig.name_count, sizeof *rig.names);
        for (uint32_t name = 0; name < rig.name_count; name++)
            (void)snprintf(rig.names[name], sizeof rig.names[name], "shadow caster %u", name);
        bench_row("%u scopes, %u names%s", rig.scope_count, rig.name_count, rig.is_shuffled ? ", shuffled" : "");
        measure_statistics(rig, GPULAP_ALL_FRAMES);
        measure_statistics(rig, 0);
        free(rig.scopes);
        free(rig.names);
    }
}
