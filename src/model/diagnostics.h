/* Passes what gpulap_log_misuse and gpulap_log_warning have logged on to the sinks, as GPULAP_EVENT_DIAGNOSTIC.
 *
 * A part with a log of its own sets `keeps_copies` in its host's messages, and makes the last two calls from the
 * callbacks of its source. */
#ifndef GPULAP_MODEL_DIAGNOSTICS_H
#define GPULAP_MODEL_DIAGNOSTICS_H

#include "base/messages.h"

#include <gpulap/sink.h>

/* Does so for the profiler's own log. */
void gpulap_add_diagnostics_source(gpulap_profiler *profiler);

/* Delivers each message that is new or has occurred twice as often as the sinks know; with `exactly`, each that has
 * occurred again at all. Needs the delivery lock. */
void gpulap_deliver_diagnostics(gpulap_profiler *profiler, struct messages *messages, bool exactly);

/* Gives a sink that has just started each message that the others have had. */
void gpulap_replay_diagnostics(struct messages *messages, const gpulap_sink *sink);

#endif
