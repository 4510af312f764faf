/* Plays a made-up game into a sink. */
#include "player.h"

#include "base/hash.h"
#include "model/profiler.h"

#include <gpulap/cpu.h>

double player_random(struct pacing_player *player) {
    player->random += 0x9e3779b97f4a7c15u;
    return (double)(gpulap_hash_number(gpulap_hash_number(player->random)) >> 11) * 0x1p-53;
}

static int64_t noisy(struct pacing_player *player, int64_t time_ns) {
    return (int64_t)((double)time_ns * (1 + player->noise * (2 * player_random(player) - 1)));
}

void play_cpu_event(const struct pacing_player *player, gpulap_event event, const char *category) {
    const gpulap_site site = {event.name, category, "game.c", 1, 0};
    event.site = &site;
    event.time_ns += player->now_ns;
    event.thread_id = event.thread_id ? event.thread_id : FRAME_THREAD;
    player->sink.events(player->sink.user, &event, 1);
}

static void play_nested_scope(struct pacing_player *player, gpulap_event event, const char *category) {
    const int64_t duration_ns = event.as.value;
    play_cpu_event(player, event, category);
    event.kind = GPULAP_EVENT_END;
    event.time_ns = duration_ns;
    play_cpu_event(player, event, category);
    player->now_ns += event.thread_id == WORKER_THREAD ? 0 : duration_ns;
}

void play_cpu_scope(struct pacing_player *player, uint32_t thread_id, const char *name, const char *category,
                    int64_t duration_ns) {
    play_nested_scope(player, (gpulap_event){.name = name, .as.value = duration_ns, .thread_id = thread_id}, category);
}

static gpulap_scope gpu_scope(const char *name, uint16_t depth, int64_t begin_ns, int64_t duration_ns) {
    return (gpulap_scope){name,
                          &gpulap_no_site,
                          .begin_ns = begin_ns,
                          .duration_ns = duration_ns,
                          .depth = depth,
                          .parent = depth ? 0 : GPULAP_NO_SCOPE};
}

static void play_gpu_work(struct pacing_player *player, int64_t cpu_begin_ns) {
    const int64_t signal_ns = player->now_ns + player->semaphore_wait_ns;
    const int64_t begin_ns = GPULAP_MAX(signal_ns, player->gpu_end_ns[1]) + player->start_delay_ns;
    const int64_t shadows_ns = noisy(player, 2 * MS), lighting_ns = noisy(player, 4 * MS + player->extra_lighting_ns);
    player->gpu_end_ns[0] = player->gpu_end_ns[1];
    player->gpu_end_ns[1] = begin_ns + shadows_ns + lighting_ns;
    gpulap_scope scopes[] = {gpu_scope("scene", 0, begin_ns, shadows_ns + lighting_ns),
                             gpu_scope("shadows", 1, begin_ns, shadows_ns),
                             gpu_scope("lighting", 1, begin_ns + shadows_ns, lighting_ns)};
    if (player->lighting_sits_out) {
        scopes[2] = gpu_scope("lighting", 1, GPULAP_UNKNOWN, GPULAP_UNKNOWN);
        scopes[2].status = GPULAP_STATUS_SAT_OUT;
    }
    const gpulap_semaphore_use upload = {"upload", player->id, .signaller = GPULAP_SIGNALLER_HOST,
                                         .signal_ns = signal_ns};
    const gpulap_submission submission = {.time_ns = player->now_ns,
                                          .number = (uint32_t)player->id,
                                          .semaphore_count = 1,
                                          .semaphores = &upload,
                                          .begin_ns = begin_ns,
                                          .end_ns = player->gpu_end_ns[1]};
    struct activity activity = {.queues = {{.name = "graphics"}}};
    gpulap_tree_summarise(player->host, scopes, GPULAP_COUNT_OF(scopes), &activity, 1);
    const gpulap_frame frame = {.id = player->id,
                                .scopes = scopes,
                                .scope_count = GPULAP_COUNT_OF(scopes),
                                .queues = activity.queues,
                                .queue_count = 1,
                                .submissions = &submission,
                                .submission_count = !player->hides_submits,
                                .begin_ns = begin_ns,
                                .duration_ns = scopes[0].duration_ns,
                                .cpu_begin_ns = cpu_begin_ns,
                                .cpu_end_ns = player->now_ns};
    if (!player->loses_frame)
        player->sink.frame(player->sink.user, &frame);
    gpulap_activity_free(player->host, &activity);
}

void play_frames(struct pacing_player *player, uint32_t count) {
    for (; count; count--) {
        player->id++;
        play_cpu_scope(player, FRAME_THREAD, "fence",
                       player->wait_category ? player->wait_category : GPULAP_CATEGORY_GPU_WAIT,
                       GPULAP_MAX(player->gpu_end_ns[0] - player->now_ns, 0));
        const int64_t begin_ns = player->now_ns;
        play_cpu_event(player, (gpulap_event){.name = "update"}, "");
        player->now_ns += noisy(player, 2 * MS);
        play_nested_scope(
            player,
            (gpulap_event){.name = "physics", .as.value = noisy(player, MS + player->extra_physics_ns), .depth = 1},
            "");
        play_cpu_event(player, (gpulap_event){.name = "update", .kind = GPULAP_EVENT_END}, "");
        play_cpu_event(
            player, (gpulap_event){.name = "frame", .as.value = (int64_t)player->id, .kind = GPULAP_EVENT_FRAME_MARK},
            "");
        play_gpu_work(player, begin_ns);
    }
}

void play_game_with_hitch(gpulap_sink sink, struct host *host) {
    struct pacing_player player = {.sink = sink, .host = host};
    while (player.id < 101) {
        player.extra_physics_ns = player.id == 50 ? 97 * MS : 7 * MS;
        play_frames(&player, 1);
    }
}
