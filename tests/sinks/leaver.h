/* A game that never calls gpulap_destroy, for building into a program or a library. */
#ifndef TESTS_SINKS_LEAVER_H
#define TESTS_SINKS_LEAVER_H

#include <gpulap/sink.h>

#define LEAVER_FRAMES 20

/* Attaches left.gpulap, a file in each other format, and a flight recorder that has a dump due. */
gpulap_profiler *leaver_start(const gpulap_host *host);

/* Delivers frames as retiring does, and then names the thread. */
void leaver_play(gpulap_profiler *profiler);

#endif
