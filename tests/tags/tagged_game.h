/* Plays a made-up game that flips a setting, on a GPU whose clock drifts and whose frames retire late.
 *
 *     frame 8.5 ms: shadows 2, lighting 2.5, post 4. The tag "fog" is "off" and "on" by turns. */
#ifndef TESTS_TAGS_TAGGED_GAME_H
#define TESTS_TAGS_TAGGED_GAME_H

#include <gpulap/sink.h>

/* A zero field changes nothing. Shares are fractions. */
struct tagged_game {
    uint32_t frames;
    uint64_t seed;
    const char *device, *build; /* the second is a tag */
    uint32_t level_frames;      /* the tag "level" is "docks" and "roof" by turns, and the roof takes twice as long */

    uint32_t flip_frames;             /* the length of a stretch; without it, there is no tag "fog" */
    double fog_cost;                  /* added to lighting while the fog is on, or in every frame if it has no tag */
    uint32_t first_foggy, last_foggy; /* only these frames have that cost */
    bool has_fog_pass;                /* "fog" takes 1 ms while it is on */
    double flip_cost;                 /* added to shadows in the first frame after the fog comes on */

    double noise;        /* of each pass in each frame */
    double run_noise;    /* one draw for the whole run */
    double slope;        /* by which the GPU slows down steadily, over the run */
    double wander;       /* a swing of that size, and as much again in a random walk and in sudden steps */
    double hitch_chance; /* of a frame in which lighting takes 3 to 30 times as long */

    bool swaps_frames;    /* every third frame retires before the one ahead of it */
    uint32_t lost_every;  /* frames are not delivered */
    uint32_t timed_every; /* lighting is timed in one frame of this many, at random, and otherwise sits out */
    uint32_t draws;       /* further scopes, of 1 us */
    double memory_bytes;
};

/* The CPU waits for the frame before last, so a frame's time is the GPU time of that one. */
void play_tagged_game(const struct tagged_game *game, const gpulap_sink *sink);
bool write_tagged_game(const char *path, struct tagged_game game);

#endif
