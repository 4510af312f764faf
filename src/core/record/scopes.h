/* Scopes for a caller that keeps the stream's `last_stamp` true. They write no stamp where they can share the last. */
#ifndef GPULAP_CORE_RECORD_SCOPES_H
#define GPULAP_CORE_RECORD_SCOPES_H

#include "core/record/recorder.h"

/* `name` is null for the site's, and else terminated and within the limit. With `is_next` the open scope ends first. */
void gpulap_begin_sharing(gpulap_recorder *recorder, const gpulap_site *site, const char *name, size_t length,
                          bool is_next);
void gpulap_end_sharing(gpulap_recorder *recorder);

/* Gives the open scope the chance that its batch had of being timed. */
void gpulap_note_chance(gpulap_recorder *recorder, uint16_t chance);

/* Has the open scope's name numbered if the frame has several such: see frame/repeats.h. */
void gpulap_number_scope(gpulap_recorder *recorder, bool continues);

/* Adds to the counts of whichever scope is open here when the buffer runs. */
void gpulap_count_commands(gpulap_recorder *recorder, gpulap_command_counts counts);

#endif
