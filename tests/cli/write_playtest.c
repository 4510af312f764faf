/* write_playtest FILE FRAMES [FPS]: a capture with all that `gpulap view` shows, for its tests. With FPS it is written
 * at that pace, and each frame's id is printed as it ends.
 *
 * The game is that of pacing/player.h, in four scenes of 1,000 frames that repeat. Lighting takes 4 ms more in the
 * second, physics 7 ms more in the third, and the queue waits for a semaphore in the fourth. In every 500 frames, the
 * 250th has a hitch on the CPU and the 400th one on the GPU.
 * A "level" of 100 MiB is alive throughout, a "tile N" of 1 MiB from each frame N that ends in 00 on, and a "scratch"
 * of 500 MiB during a part of frame 1,500. A thread "streamer" is inside "stream level" from frame 10 on.
 * The tag "checkpoint" has a new value every 30 frames. */
#include "model/tag.h"
#include "pacing/player.h"

#include <gpulap/sinks.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define STREAMER_THREAD 9
#define HOST_BLOCKS 600 /* so many that only some sections of view's index keep the live memory */

static double allocated_bytes;

static void change_memory(struct pacing_player *player, const char *name, uint64_t number, int64_t mebibytes) {
    gpulap_memory_event memory = {.allocation = number,
                                  .size_bytes = (uint64_t)llabs(mebibytes) << 20,
                                  .action = mebibytes > 0 ? GPULAP_MEMORY_ALLOCATE : GPULAP_MEMORY_FREE};
    gpulap_event event = {.time_ns = player->now_ns, .name = name, .kind = GPULAP_EVENT_MEMORY, .as.memory = &memory};
    play_cpu_event(player, event, "");
    allocated_bytes += (double)mebibytes * (1 << 20);
    event = (gpulap_event){.time_ns = player->now_ns,
                           .name = "Device memory",
                           .kind = GPULAP_EVENT_COUNTER,
                           .unit = GPULAP_UNIT_BYTES,
                           .as.number = allocated_bytes};
    play_cpu_event(player, event, "memory");
}

static void allocate_on_host(struct pacing_player *player, uint64_t number) {
    const gpulap_memory_event memory = {.allocation = number, .size_bytes = 64, .origin = GPULAP_ORIGIN_HOST};
    play_cpu_event(player, (gpulap_event){.name = "", .kind = GPULAP_EVENT_MEMORY, .as.memory = &memory}, "");
}

static void play_thread_event(struct pacing_player *player, gpulap_event_kind kind, uint32_t thread, const char *name) {
    play_cpu_event(player,
                   (gpulap_event){.time_ns = player->now_ns, .name = name, .kind = (uint8_t)kind, .thread_id = thread},
                   "");
}

static void set_checkpoint(const struct pacing_player *player, uint64_t id) {
    struct tag tag = {.key = "checkpoint"};
    (void)snprintf(tag.value, sizeof tag.value, "%" PRIu64, id / 30);
    gpulap_site site;
    const gpulap_event event = gpulap_tag_event(&tag, id, player->now_ns, &site);
    player->sink.events(player->sink.user, &event, 1);
}

static void play_next_frame(struct pacing_player *player) {
    const uint64_t id = player->id + 1, scene = (id - 1) / 1000 % 4;
    char name[32];
    (void)snprintf(name, sizeof name, "tile %" PRIu64, id);
    if (id == 1) {
        play_thread_event(player, GPULAP_EVENT_THREAD_NAME, FRAME_THREAD, "main");
        play_thread_event(player, GPULAP_EVENT_THREAD_NAME, STREAMER_THREAD, "streamer");
        change_memory(player, "level", 1, 100);
        for (uint64_t block = 0; block < HOST_BLOCKS; block++)
            allocate_on_host(player, block);
    }
    if (id == 10)
        play_thread_event(player, GPULAP_EVENT_BEGIN, STREAMER_THREAD, "stream level");
    if (id % 30 == 1)
        set_checkpoint(player, id);
    if (id % 100 == 0)
        change_memory(player, name, id, 1);
    if (id == 1500) {
        change_memory(player, "scratch", 2, 500);
        change_memory(player, "", 2, -500);
    }
    player->extra_lighting_ns = (scene == 1 ? 4 * MS : 0) + (id % 500 == 400 ? 30 * MS : 0);
    player->extra_physics_ns = (scene == 2 ? 7 * MS : 0) + (id % 500 == 250 ? 60 * MS + (int64_t)id * 1000 : 0);
    player->semaphore_wait_ns = scene == 3 ? 12 * MS : 0;
    play_cpu_scope(player, WORKER_THREAD, "cull", "", MS);
    play_frames(player, 1);
}

int main(int count, char **arguments) {
    struct host host;
    struct pacing_player player = {.host = &host, .noise = 0.05};
    if (count < 3 || gpulap_host_init(&host, NULL) != GPULAP_OK ||
        gpulap_open_file_sink(arguments[1], &(gpulap_file_options){.lossless = true}, &player.sink) != GPULAP_OK)
        return EXIT_FAILURE;
    const long fps = count > 3 ? strtol(arguments[3], NULL, 10) : 0;
    player.sink.start(player.sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = "Test GPU"});
    for (unsigned long frames = strtoul(arguments[2], NULL, 10); frames--;) {
        play_next_frame(&player);
        if (fps > 1 && printf("%" PRIu64 "\n", player.id) > 0 && fflush(stdout) == 0)
            nanosleep(&(struct timespec){.tv_nsec = 1000000000 / fps}, NULL);
    }
    return player.sink.close(player.sink.user) == GPULAP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
