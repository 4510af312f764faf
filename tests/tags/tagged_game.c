/* Plays a made-up game with tags into a sink. */
#include "tags/tagged_game.h"

#include "base/host.h"
#include "cli/game.h"
#include "model/profiler.h"

#include <gpulap/sinks.h>

#include <math.h>
#include <stdio.h>

#define MOST_DRAWS 500
#define FIRST_SCOPES 5

struct played_frame {
    gpulap_frame frame;
    gpulap_queue_activity queue;
    gpulap_scope scopes[FIRST_SCOPES + MOST_DRAWS];
};

struct tag_player {
    const struct tagged_game *game;
    const gpulap_sink *sink;
    uint64_t random;
    double run_factor, phase, walk, step;
    int64_t now_ns, gpu_end_ns;
    struct played_frame pending[4]; /* by id */
    char draw_names[MOST_DRAWS][16];
};

static void send(const struct tag_player *player, gpulap_event event, const char *category) {
    const gpulap_site site = {event.name, category, "", 0, 0};
    event.site = &site;
    event.time_ns = player->now_ns;
    player->sink->events(player->sink->user, &event, 1);
}

static void set_tag(const struct tag_player *player, uint32_t id, const char *key, const char *value) {
    send(player, (gpulap_event){.name = key, .as.value = id, .kind = GPULAP_EVENT_TAG}, value);
}

/* Whether a frame is in an odd stretch. Tags the first of each. */
static bool take_turns(const struct tag_player *player, uint32_t id, uint32_t length, const char *const names[3]) {
    const bool is_odd = length && (id - 1) / length % 2;
    if (length && (id - 1) % length == 0)
        set_tag(player, id, names[0], names[1 + is_odd]);
    return is_odd;
}

static double clock_factor(struct tag_player *player, uint32_t id) {
    const struct tagged_game *game = player->game;
    const double place = (double)id / game->frames;
    player->walk += game->wander * random_normal(&player->random) / sqrt(game->frames);
    if (random_share(&player->random) * game->frames < 5)
        player->step = game->wander * random_normal(&player->random);
    return player->run_factor * (1 + game->slope * place) *
           exp(game->wander * sin(player->phase + 15 * place) + player->walk + player->step);
}

static void add_scope(struct played_frame *played, const char *name, double time_ns) {
    gpulap_frame *frame = &played->frame;
    played->scopes[frame->scope_count++] = (gpulap_scope){name,
                                                          &gpulap_no_site,
                                                          .begin_ns = frame->begin_ns + frame->duration_ns,
                                                          .duration_ns = (int64_t)time_ns,
                                                          .self_ns = (int64_t)time_ns,
                                                          .depth = 1};
    frame->duration_ns += (int64_t)time_ns;
}

static void record_frame(struct tag_player *player, uint32_t id) {
    const struct tagged_game *game = player->game;
    const bool is_on = take_turns(player, id, game->flip_frames, (const char *const[]){"fog", "off", "on"});
    const bool is_roof = take_turns(player, id, game->level_frames, (const char *const[]){"level", "docks", "roof"});
    double times_ns[] = {2e6, 2.5e6, 4e6};
    if ((is_on || !game->flip_frames) && id >= game->first_foggy && (!game->last_foggy || id <= game->last_foggy))
        times_ns[LIGHTING] *= 1 + game->fog_cost;
    if (is_on && (id - 1) % game->flip_frames == 0)
        times_ns[SHADOWS] *= 1 + game->flip_cost;
    if (random_share(&player->random) < game->hitch_chance)
        times_ns[LIGHTING] *= 3 + 27 * random_share(&player->random);

    struct played_frame *played = &player->pending[id % 4];
    gpulap_frame *frame = &played->frame;
    *frame = (gpulap_frame){.id = id,
                            .scopes = played->scopes,
                            .scope_count = 1,
                            .queues = &played->queue,
                            .queue_count = 1,
                            .begin_ns = GPULAP_MAX(player->gpu_end_ns, player->now_ns),
                            .cpu_begin_ns = player->now_ns - 1000,
                            .cpu_end_ns = player->now_ns,
                            .calibrated = true};
    const double factor = clock_factor(player, id) * (is_roof ? 2 : 1);
    for (size_t pass = 0; pass < GAME_PASSES; pass++)
        add_scope(played, game_scope_names[pass],
                  times_ns[pass] * factor * exp(game->noise * random_normal(&player->random)));
    if (is_on && game->has_fog_pass)
        add_scope(played, "fog", 1e6 * factor);
    for (uint32_t draw = 0; draw < game->draws; draw++)
        add_scope(played, player->draw_names[draw], 1000 * factor);
    played->scopes[0] = (gpulap_scope){"frame", &gpulap_no_site, .begin_ns = frame->begin_ns,
                                       .duration_ns = frame->duration_ns, .parent = GPULAP_NO_SCOPE};
    gpulap_scope *lighting = &played->scopes[1 + LIGHTING];
    if (game->timed_every && random_share(&player->random) * game->timed_every >= 1) {
        lighting->status = GPULAP_STATUS_SAT_OUT;
        lighting->begin_ns = lighting->duration_ns = lighting->self_ns = played->scopes[0].self_ns = GPULAP_UNKNOWN;
    } else if (game->timed_every) {
        lighting->chance = (uint16_t)(GPULAP_CHANCE_SCALE / game->timed_every);
    }
    played->queue = (gpulap_queue_activity){.name = "graphics"};
    player->gpu_end_ns = frame->begin_ns + frame->duration_ns;
}

static void retire_frame(const struct tag_player *player, uint32_t id) {
    const struct tagged_game *game = player->game;
    if (id && id <= game->frames && !(game->lost_every && id % game->lost_every == 0))
        player->sink->frame(player->sink->user, &player->pending[id % 4].frame);
}

void play_tagged_game(const struct tagged_game *game, const gpulap_sink *sink) {
    static struct tag_player player; /* too large for a stack */
    player = (struct tag_player){game, sink, .random = game->seed, .now_ns = 1000000};
    player.run_factor = exp(game->run_noise * random_normal(&player.random));
    player.phase = 7 * random_share(&player.random);
    for (uint32_t draw = 0; draw < game->draws; draw++)
        (void)snprintf(player.draw_names[draw], sizeof *player.draw_names, "draw %u", (unsigned)draw);
    sink->start(sink->user, &(gpulap_timeline_info){.process_name = "game",
                                                    .device_name = game->device ? game->device : "Test GPU",
                                                    .vendor_id = 0x10de,
                                                    .driver_version = 580u << 22 | 82 << 14 | 7 << 6});
    if (game->build)
        set_tag(&player, 1, "build", game->build);
    if (game->memory_bytes > 0)
        send(&player,
             (gpulap_event){.name = "Device memory",
                            .as.number = game->memory_bytes,
                            .kind = GPULAP_EVENT_COUNTER,
                            .unit = GPULAP_UNIT_BYTES},
             "memory");
    for (uint32_t id = 1; id <= game->frames + 3; id++) {
        if (id > 2) {
            const gpulap_frame *awaited = &player.pending[(id - 2) % 4].frame;
            player.now_ns = GPULAP_MAX(player.now_ns, awaited->begin_ns + awaited->duration_ns);
            if (!game->swaps_frames || id % 3 != 0)
                retire_frame(&player, id - 2);
            if (game->swaps_frames && id % 3 == 1)
                retire_frame(&player, id - 3);
        }
        player.now_ns += 1000;
        if (id <= game->frames) {
            record_frame(&player, id);
            send(&player, (gpulap_event){.name = "frame", .as.value = id, .kind = GPULAP_EVENT_FRAME_MARK}, "");
        }
    }
}

bool write_tagged_game(const char *path, struct tagged_game game) {
    gpulap_sink sink;
    if (gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink) != GPULAP_OK)
        return false;
    play_tagged_game(&game, &sink);
    return sink.close(sink.user) == GPULAP_OK;
}
