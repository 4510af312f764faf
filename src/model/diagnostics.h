/* Passes what gpulap_log_misuse and gpulap_log_warning have logged on to the sinks, as GPULAP_EVENT_DIAGNOSTIC.
 *
 * A source with a log of its own sets `keeps_copies` in its host's messages, and calls these from its callbacks. */
#ifndef GPULAP_MODEL_DIAGNOSTICS_H
#define GPULAP_MODEL_DIAGNOSTICS_H

#include "base/messages.h"
#include "model/sink_list.h"

/* Delivers each message that is new, or whose count has doubled since it was last delivered. With `is_final`, it
 * delivers each whose count has changed at all. */
void gpulap_deliver_diagnostics(const struct sink_list *sinks, struct messages *messages, bool is_final);

/* Gives a sink that has just started each message that the others have had. */
void gpulap_replay_diagnostics(struct messages *messages, const gpulap_sink *sink);

#endif
