/* A sink that writes down every field that it is given: a line each, with the fields apart by tabs. */
#ifndef TESTS_SINKS_TRANSCRIPT_H
#define TESTS_SINKS_TRANSCRIPT_H

#include <gpulap/sink.h>

#include <stdio.h>

gpulap_sink transcript_sink(FILE *stream);

#endif
