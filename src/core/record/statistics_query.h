/* Pipeline statistics: the one query that a recorder may have active. */
#ifndef GPULAP_CORE_RECORD_STATISTICS_QUERY_H
#define GPULAP_CORE_RECORD_STATISTICS_QUERY_H

#include "core/record/stream.h"

/* Zero is none. */
struct statistics_query {
    struct block *block;
    uint64_t *record;
    bool began_in_pass;
    bool is_deferred; /* the buffer has had no work, so no command is known to be allowed yet */
    bool is_overdue;  /* its scope has ended at a place where the query cannot */
};

/* Gives the open scope a record, and begins its query if that is allowed. Returns whether it did. */
bool gpulap_statistics_begin(struct statistics_query *query, struct record_stream *stream);

/* Records the command that begins a deferred query, if there is one. */
void gpulap_statistics_begin_deferred(struct statistics_query *query, const struct record_stream *stream);

/* Ends the query, now if that is allowed. Unless `is_whole`, its scope goes on and has no counts. */
void gpulap_statistics_end(struct statistics_query *query, struct record_stream *stream, bool is_whole);

#endif
