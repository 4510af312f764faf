/* Plays a made-up game whose frames are uneven into a sink, with its scopes sampled as under a GPU budget. */
#include "stats/sampled_game.h"

#include "model/profiler.h"
#include "model/tree.h"
#include "support/basics.h"

#include <math.h>

#define MAX_SCOPES 400
#define ROUND_POSITIONS 370
#define MENU_FRAMES 8
#define STAMP_NS 200
#define SURE_NS 2e6 /* a favoured scope of this length is always timed */

struct player {
    const struct sampled_game *game;
    uint64_t work_random, sampling_random;
    double noise, level;
    double chance, window_start; /* of this frame */
    uint32_t number;
    int64_t now_ns;
    uint8_t queue;
    uint16_t depth;
    uint32_t open[4];
    gpulap_scope scopes[MAX_SCOPES];
    gpulap_frame frame;
    struct host host;
    struct activity activity;
};

static double uniform(uint64_t *random) {
    return (double)(hash_number(hash_number(++*random)) >> 11) * 0x1p-53;
}

static bool has(const struct player *player, enum game_trait trait) {
    return player->game->traits & trait;
}

/* A factor around 1, whose standard deviation is the game's noise. */
static double draw_noise(struct player *player) {
    return 1 + player->noise * sqrt(12) * (uniform(&player->work_random) - 0.5);
}

static gpulap_scope *begin_scope(struct player *player, const char *name, double usual_ns) {
    const uint32_t index = player->frame.scope_count++;
    const double chance = player->game->favours_large ? fmax(player->chance, usual_ns / SURE_NS) : player->chance;
    const bool is_timed =
        fmod(index + ROUND_POSITIONS - player->window_start, ROUND_POSITIONS) < player->chance * ROUND_POSITIONS ||
        uniform(&player->sampling_random) * (1 - player->chance) < chance - player->chance;
    player->scopes[index] = (gpulap_scope){
        .name = name,
        .site = &gpulap_no_site,
        .begin_ns = is_timed ? player->now_ns : GPULAP_UNKNOWN,
        .duration_ns = GPULAP_UNKNOWN,
        .parent = player->depth ? player->open[player->depth - 1] : GPULAP_NO_SCOPE,
        .depth = player->depth,
        .queue = player->queue,
        .status = is_timed ? GPULAP_STATUS_TIMED : GPULAP_STATUS_SAT_OUT,
        .chance = is_timed && chance < 1 ? (uint16_t)(chance * GPULAP_CHANCE_SCALE) : 0,
    };
    player->open[player->depth++] = index;
    return &player->scopes[index];
}

static void end_scope_with_stamp(struct player *player, double own_ns, int64_t stamp_ns) {
    gpulap_scope *scope = &player->scopes[player->open[--player->depth]];
    player->now_ns += llround(own_ns * player->level * draw_noise(player));
    if (scope->status != GPULAP_STATUS_TIMED)
        return;
    if (player->game->chance > 0) {
        player->now_ns += stamp_ns;
        player->frame.added_ns += stamp_ns;
    }
    player->frame.stamp_count++;
    scope->duration_ns = player->now_ns - scope->begin_ns;
}

static void end_scope(struct player *player, double own_ns) {
    end_scope_with_stamp(player, own_ns, STAMP_NS);
}

static void run_pass(struct player *player, const char *name, double time_ns) {
    begin_scope(player, name, time_ns);
    end_scope(player, time_ns);
}

static void begin_frame(struct player *player, bool is_side_work) {
    player->now_ns += 100000;
    player->frame = (gpulap_frame){.id = player->number,
                                   .scopes = player->scopes,
                                   .queues = player->activity.queues,
                                   .queue_count = 2,
                                   .begin_ns = player->now_ns,
                                   .calibrated = true,
                                   .added_basis = GPULAP_COST_COMPARED_FRAMES,
                                   .is_side_work = is_side_work};
    player->window_start = fmod(player->window_start + player->chance * ROUND_POSITIONS, ROUND_POSITIONS);
    const double wander = 1 + 0.3 * sin(player->number / 90.0) + 0.1 * (uniform(&player->sampling_random) - 0.5);
    player->chance = player->game->chance > 0 ? fmin(player->game->chance * wander, 1) : 1;
}

static void deliver_frame(struct player *player, const gpulap_sink *sink) {
    player->frame.duration_ns = player->now_ns - player->frame.begin_ns;
    gpulap_tree_summarise(&player->host, player->scopes, player->frame.scope_count, &player->activity, 2);
    sink->frame(sink->user, &player->frame);
}

static void run_draws(struct player *player) {
    const int count = has(player, TRAIT_DRAW_COUNTS) ? 100 + (int)(201 * uniform(&player->work_random)) : 200;
    for (int draw = 0; draw < count; draw++) {
        if (has(player, TRAIT_CULLING) && uniform(&player->work_random) > 0.7)
            continue;
        const double time_ns = has(player, TRAIT_CULLING) && draw == 77 ? 150 * 20e3 : 15e3 + 1e3 * (draw % 11);
        begin_scope(player, "draw", 20e3);
        end_scope_with_stamp(player, time_ns, has(player, TRAIT_OVERLAP) ? 10000 : STAMP_NS);
    }
}

static void run_graphics(struct player *player) {
    static const int dispatch_counts[] = {1, 2, 4, 8, 40};
    begin_scope(player, "shadows", 1.5e6);
    for (int cascade = 1; cascade <= 4; cascade++)
        run_pass(player, "cascade", 140e3 * cascade);
    end_scope(player, 100e3);
    begin_scope(player, "opaque", 4e6);
    run_draws(player);
    end_scope(player, 20e3);
    if (has(player, TRAIT_SKIPPING) && player->number % 10 == 0)
        run_pass(player, "probes", 3e6);
    if (has(player, TRAIT_SKIPPING) && uniform(&player->work_random) < 1.0 / 3)
        run_pass(player, "decals", 0.9e6);
    begin_scope(player, "lighting", 2.5e6);
    end_scope(player, has(player, TRAIT_HITCH) && player->number == player->game->frames / 3 ? 300e6 : 2.5e6);
    const bool has_spike = has(player, TRAIT_SPIKES) && uniform(&player->work_random) < 0.03;
    begin_scope(player, "particles", has(player, TRAIT_SPIKES) ? 1e6 : 50e3);
    end_scope(player, has_spike ? 5e6 : 50e3);
    for (int i = 0; has(player, TRAIT_SUBMITS) && i < dispatch_counts[player->number % 5]; i++)
        run_pass(player, "dispatch", 100e3);
    begin_scope(player, "post", 1e6);
    run_pass(player, "bloom", 0.6e6);
    run_pass(player, "tone map", 0.25e6);
    end_scope(player, 0);
}

static void run_compute(struct player *player) {
    const int64_t graphics_end_ns = player->now_ns;
    player->now_ns = player->frame.begin_ns;
    player->queue = 1;
    begin_scope(player, "simulation", 3e6);
    run_pass(player, "cloth", 2e6);
    run_pass(player, "water", 1e6);
    end_scope(player, 0);
    player->queue = 0;
    player->now_ns = MAX(player->now_ns, graphics_end_ns);
}

static double find_level(struct player *player) {
    if (has(player, TRAIT_MENU) && player->number <= MENU_FRAMES + 1)
        return player->number <= MENU_FRAMES ? 0.02 : 200;
    return draw_noise(player) * (has(player, TRAIT_DRIFT) ? 1 + 0.3 * sin(player->number / 250.0) : 1);
}

void play_sampled_game(const struct sampled_game *game, const gpulap_sink *sink) {
    struct player player = {.game = game,
                            .work_random = game->seed << 40,
                            .sampling_random = ~game->seed << 40,
                            .activity.queues = {{.name = "graphics"}, {.name = "compute"}}};
    gpulap_host_init(&player.host, NULL);
    player.noise = has(&player, TRAIT_NOISE) ? 0.05 + 0.15 * uniform(&player.work_random) : 0;
    player.window_start = ROUND_POSITIONS * uniform(&player.sampling_random);
    for (player.number = 1; player.number <= game->frames; player.number++) {
        player.level = find_level(&player);
        begin_frame(&player, false);
        run_graphics(&player);
        if (has(&player, TRAIT_QUEUES))
            run_compute(&player);
        deliver_frame(&player, sink);
        if (has(&player, TRAIT_SIDE_WORK) && uniform(&player.work_random) < 0.2) {
            player.level = 1;
            begin_frame(&player, true);
            begin_scope(&player, "streaming", 2e6);
            run_pass(&player, "upload", 2e6);
            end_scope(&player, 0);
            deliver_frame(&player, sink);
        }
    }
    gpulap_activity_free(&player.host, &player.activity);
}
