/* Turns capture records back into calls of a sink. It trusts none of the bytes. */
#ifndef GPULAP_CAPTURE_DECODER_H
#define GPULAP_CAPTURE_DECODER_H

#include "capture/capture_format.h"
#include "model/names.h"
#include "model/tree.h"

/* Zero, with a host, is a new decoder. */
struct decoder {
    struct host *host;
    bool lacks_chances; /* set it for the records of version 1 */
    bool has_started;   /* the sink has had its `start` */
    bool has_ended;     /* RECORD_END was seen */
    bool awaits_reset;  /* set it, and records are skipped up to the next RECORD_RESET */
    struct names texts;
    GPULAP_ARRAY(gpulap_site) sites; /* by label */
    struct capture_history history;

    GPULAP_ARRAY(gpulap_scope) scopes;
    GPULAP_ARRAY(gpulap_detail) details;
    GPULAP_ARRAY(gpulap_submission) submissions;
    GPULAP_ARRAY(gpulap_semaphore_use) semaphores;
    struct activity activity;
    GPULAP_ARRAY(gpulap_event) events;
    GPULAP_ARRAY(gpulap_memory_event) memory_events;
};

/* Feeds the records of one chunk to a sink. Records that the sink has no callback for cost next to nothing.
 * GPULAP_ERROR_DAMAGED is for the caller to report, who knows where the bytes came from. */
gpulap_result gpulap_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, const gpulap_sink *sink);

void gpulap_decoder_free(struct decoder *decoder);

#endif
