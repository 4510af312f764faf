/* Plays a made-up game into a sink, with the unevenness of a real one and a regression of a known size.
 *
 *     frame 8.5 ms: shadows 2, lighting 2.5, post 4 */
#ifndef TESTS_CLI_GAME_H
#define TESTS_CLI_GAME_H

#include <gpulap/sink.h>

#define GAME_PASSES 3
#define GAME_MAX_SCENES 4
#define GAME_MAX_DRAWS 200

enum {
    SHADOWS,
    LIGHTING,
    POST,
    PROBES,
    FIRST_DRAW
};

/* A zero field changes nothing. Frames are counted from 1. */
struct game {
    uint32_t frames;
    uint64_t seed;
    double noise, correlation; /* a standard deviation as a fraction; between neighbouring frames */
    double clock_noise;        /* one draw for the whole run */
    double drift;              /* the most that a slow swing of this run's own adds or takes */

    struct {
        double from_frame; /* in ascending order */
        double factors[GAME_PASSES];
    } scenes[GAME_MAX_SCENES];

    double hitch_chance;     /* of a frame in which one pass, or each, takes 3 to 30 times as long */
    double hitch_factor;     /* or each takes this many times as long */
    uint32_t hitch_frame;    /* lighting takes 100 times as long */
    uint32_t warm_up_frames; /* these take `warm_up_factor` times as long */
    double warm_up_factor;
    bool only_lighting_warms_up;

    struct slowdown {
        uint32_t scope;
        double factor;
        uint32_t first, last, every; /* 0 for the ends of the run, and for each frame */
        double chance;               /* or in this share of the frames, at random */
    } slowdown;

    struct stalls {
        double factor; /* of lighting */
        uint32_t length, first_frames[5];
    } stalls;

    struct untimed {
        gpulap_status status;
        uint32_t first, last;
        bool is_whole_frame; /* else lighting only */
    } untimed;

    struct loading {
        double time_ns; /* of a scope that is all there is in these frames */
        uint32_t first, last;
    } loading;

    uint32_t probes_every; /* "probes" takes 3 ms in these frames */
    double probes_chance;  /* or in this share of them, at random */
    uint32_t draws;        /* scopes of 40 us */
    uint32_t timed_every;  /* scopes inside the frame are timed in one frame of this many */
    uint32_t lost_every;
    double upload_chance;  /* of an "upload" of 0.3 ms after a frame */
    uint32_t upload_count; /* if more than one */
    bool uploads_are_frames;
};

extern const char *const game_scope_names[PROBES + 1];

double random_share(uint64_t *seed);
double random_normal(uint64_t *seed);

/* Returns the time that the slowdown added to its scope, as a fraction of that scope's time without it, hitches and a
 * warm-up. `sink` may be null. */
double play_game(const struct game *game, const gpulap_sink *sink);

#endif
