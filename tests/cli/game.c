/* Plays a made-up game into a sink, with the unevenness of a real one and a regression of a known size. */
#include "game.h"

#include "model/profiler.h"
#include "model/tree.h"

#include <math.h>
#include <stdio.h>

#define TURN 6.283185307179586
#define MAX_SCOPES (FIRST_DRAW + GAME_MAX_DRAWS)

const char *const game_scope_names[] = {"shadows", "lighting", "post", "probes"};

struct player {
    const struct game *game;
    const gpulap_sink *sink;
    uint64_t random;
    double clock, drift_phase, drift_turns, wander[MAX_SCOPES];
    double usual_ns, added_ns; /* of the scope that is slowed */
    char draw_names[GAME_MAX_DRAWS][16];
    gpulap_scope scopes[1 + MAX_SCOPES];
    gpulap_frame frame;
    struct host host;
    struct activity activity;
};

/* SplitMix64, whose neighbouring seeds give unrelated series. */
double random_share(uint64_t *seed) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return ((double)((bits ^ bits >> 31) >> 11) + 0.5) / 0x1p53;
}

double random_normal(uint64_t *seed) {
    const double radius = sqrt(-2 * log(random_share(seed)));
    return radius * cos(TURN * random_share(seed));
}

static bool is_slowed(struct player *player, uint32_t frame) {
    const struct slowdown *slow = &player->game->slowdown;
    return slow->factor > 0 && frame >= slow->first && (!slow->last || frame <= slow->last) &&
           (!slow->every || (frame - slow->first) % slow->every == 0) &&
           (slow->chance == 0 || random_share(&player->random) < slow->chance);
}

static double scope_time(struct player *player, uint32_t scope, uint32_t frame) {
    static const double usual_ns[] = {2e6, 2.5e6, 4e6, 3e6, 40e3};
    const struct game *game = player->game;
    double time_ns = usual_ns[GPULAP_MIN(scope, FIRST_DRAW)] * player->clock, scene = 1;
    for (size_t i = 0; scope < GAME_PASSES && i < GAME_MAX_SCENES; i++)
        if (game->scenes[i].from_frame > 0 && frame >= game->scenes[i].from_frame)
            scene = game->scenes[i].factors[scope];
    double *wander = &player->wander[scope];
    *wander =
        game->correlation * *wander + sqrt(1 - game->correlation * game->correlation) * random_normal(&player->random);
    time_ns *= scene * fmax(1 + game->noise * *wander, 0.05) *
               (1 + game->drift * sin(player->drift_phase + TURN * player->drift_turns * frame / game->frames));
    if (scope == game->slowdown.scope) {
        const double added_ns = is_slowed(player, frame) ? time_ns * (game->slowdown.factor - 1) : 0;
        player->usual_ns += time_ns;
        player->added_ns += added_ns;
        time_ns += added_ns;
    }
    for (size_t i = 0; scope == LIGHTING && i < GPULAP_COUNT_OF(game->stalls.first_frames); i++)
        if (game->stalls.first_frames[i] && frame - game->stalls.first_frames[i] < game->stalls.length)
            time_ns *= game->stalls.factor;
    if (frame <= game->warm_up_frames && (scope == LIGHTING || !game->only_lighting_warms_up))
        time_ns *= game->warm_up_factor;
    return time_ns * (frame == game->hitch_frame && scope == LIGHTING ? 100 : 1);
}

static void begin_frame(struct player *player, const char *root, bool is_side_work) {
    const int64_t begin_ns = player->frame.begin_ns + player->frame.duration_ns + 1000000;
    player->frame = (gpulap_frame){.id = player->frame.id + !is_side_work,
                                   .scopes = player->scopes,
                                   .scope_count = 1,
                                   .queues = player->activity.queues,
                                   .queue_count = 1,
                                   .begin_ns = begin_ns,
                                   .calibrated = true,
                                   .added_ns = GPULAP_UNKNOWN,
                                   .is_side_work = is_side_work};
    player->scopes[0] =
        (gpulap_scope){.name = root, .site = &gpulap_no_site, .begin_ns = begin_ns, .parent = GPULAP_NO_SCOPE};
}

/* It is timed on one turn in `every`, or on all for 0. */
static void add_scope(struct player *player, const char *name, double time_ns, uint32_t every, uint32_t turn) {
    const bool is_timed = !every || turn % every == 0;
    gpulap_frame *frame = &player->frame;
    player->scopes[frame->scope_count++] =
        (gpulap_scope){.name = name,
                       .site = &gpulap_no_site,
                       .begin_ns = is_timed ? frame->begin_ns + frame->duration_ns : GPULAP_UNKNOWN,
                       .duration_ns = is_timed ? llround(time_ns) : GPULAP_UNKNOWN,
                       .depth = 1,
                       .status = is_timed ? GPULAP_STATUS_TIMED : GPULAP_STATUS_SAT_OUT,
                       .chance = (uint16_t)(is_timed && every ? GPULAP_CHANCE_SCALE / every : 0)};
    player->scopes[0].duration_ns = frame->duration_ns += llround(time_ns);
}

static void deliver_frame(struct player *player) {
    if (!player->sink)
        return;
    gpulap_tree_summarise(&player->host, player->scopes, player->frame.scope_count, &player->activity, 1);
    player->sink->frame(player->sink->user, &player->frame);
}

static void remove_times(struct player *player, const struct untimed *untimed) {
    for (uint32_t i = 0; i < player->frame.scope_count; i++) {
        if (untimed->is_whole_frame || i == 1 + LIGHTING) {
            player->scopes[i].status = (uint8_t)untimed->status;
            player->scopes[i].begin_ns = player->scopes[i].duration_ns = GPULAP_UNKNOWN;
        }
    }
    if (untimed->is_whole_frame)
        player->frame.begin_ns = player->frame.duration_ns = GPULAP_UNKNOWN;
}

static void play_frame(struct player *player, uint32_t frame) {
    const struct game *game = player->game;
    if (frame >= game->loading.first && frame <= game->loading.last) {
        begin_frame(player, "loading", false);
        add_scope(player, "spinner", game->loading.time_ns, 0, 0);
        deliver_frame(player);
        return;
    }
    const bool has_hitch = random_share(&player->random) < game->hitch_chance;
    const uint32_t hitched = (uint32_t)(random_share(&player->random) * (GAME_PASSES + 1));
    const double random_hitch = 3 + 27 * random_share(&player->random);
    const double hitch = game->hitch_factor > 0 ? game->hitch_factor : random_hitch;
    const bool has_probes =
        game->probes_every ? frame % game->probes_every == 0 : random_share(&player->random) < game->probes_chance;
    begin_frame(player, "frame", false);
    for (uint32_t scope = 0; scope < FIRST_DRAW + game->draws; scope++)
        if (scope != PROBES || has_probes)
            add_scope(
                player, scope < FIRST_DRAW ? game_scope_names[scope] : player->draw_names[scope - FIRST_DRAW],
                scope_time(player, scope, frame) *
                    (has_hitch && (hitched == scope || hitched == GAME_PASSES || game->hitch_factor > 0) ? hitch : 1),
                game->timed_every, frame + scope);
    if (frame >= game->untimed.first && frame <= game->untimed.last)
        remove_times(player, &game->untimed);
    if (!game->lost_every || frame % game->lost_every != 2)
        deliver_frame(player);
    const bool has_uploads = random_share(&player->random) < game->upload_chance;
    for (uint32_t i = 0; has_uploads && i < GPULAP_MAX(game->upload_count, 1); i++) {
        begin_frame(player, "streaming", !game->uploads_are_frames);
        add_scope(player, "upload", 0.3e6, 0, 0);
        deliver_frame(player);
    }
}

double play_game(const struct game *game, const gpulap_sink *sink) {
    struct player player = {
        .game = game, .sink = sink, .random = game->seed, .activity.queues = {{.name = "graphics"}}};
    gpulap_host_init(&player.host, NULL);
    player.clock = 1 + game->clock_noise * random_normal(&player.random);
    player.drift_phase = TURN * random_share(&player.random);
    player.drift_turns = 0.3 + 2 * random_share(&player.random);
    for (uint32_t scope = 0; scope < FIRST_DRAW + game->draws; scope++)
        player.wander[scope] = random_normal(&player.random);
    for (uint32_t draw = 0; draw < game->draws; draw++)
        (void)snprintf(player.draw_names[draw], sizeof player.draw_names[draw], "draw %u", (unsigned)draw);
    for (uint32_t frame = 1; frame <= game->frames; frame++)
        play_frame(&player, frame);
    gpulap_activity_free(&player.host, &player.activity);
    return player.added_ns / player.usual_ns;
}
