/* The parts of the soak test. An engine plays rounds of frames, and the gauges are read after each round, when the
 * same sinks are attached and the same settings apply. */
#ifndef TESTS_SOAK_SOAK_H
#define TESTS_SOAK_SOAK_H

#include "soak/device.h"

#include <gpulap/sink.h>

/* Ends the program unless the condition holds, or the call returns GPULAP_OK. */
#define MUST(condition) soak_require(condition, #condition, __FILE__, __LINE__)
#define MUST_SUCCEED(call) soak_require((call) == GPULAP_OK, #call, __FILE__, __LINE__)
void soak_require(bool holds, const char *text, const char *file, int line);

/* ---- engine.c ---- */

/* Settings, threads and the visiting sink change with each scene. */
#define SCENE_FRAMES 125
#define ROUND_SCENES 8

struct engine;
struct engine *engine_start(gpulap_profiler *profiler, const gpulap_desc *desc);

/* Plays a scene, with random settings or with the defaults, and sleeps for `pause_us` after each frame. */
void engine_play_scene(struct engine *engine, bool has_random_settings, uint32_t pause_us);
void engine_stop(struct engine *engine);

/* ---- listeners.c ---- */

/* Attaches the sinks that stay for the whole run. */
struct listeners;
struct listeners *listeners_start(gpulap_profiler *profiler, const gpulap_host *host);

/* Attaches one more sink, of each kind in turn. Dismissing it detaches it and deletes its file. */
void listeners_admit_visitor(struct listeners *listeners);
void listeners_dismiss_visitor(struct listeners *listeners);

/* Reads the statistics, dumps the flight recorder and flushes. */
void listeners_consult(struct listeners *listeners);
void listeners_stop(struct listeners *listeners);

/* ---- gauges.c ---- */

/* Counts the bytes that gpulap holds, and ends the program on an error. */
gpulap_host gauges_host(void);
uint64_t gauges_allocated_bytes(void);

#define QUARTERS 4
void gauges_read(gpulap_profiler *profiler, uint32_t quarter);

/* Prints a table, and returns whether every gauge stayed flat. */
bool gauges_judge(void);

/* ---- leaks.c ---- */

/* Leaks some of all that the gauges measure, to show that they notice. */
void leak_everything(gpulap_profiler *profiler);

#endif
