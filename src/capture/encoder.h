/* Turns what a sink is given into capture records. This is all that a file costs the render thread. */
#ifndef GPULAP_CAPTURE_ENCODER_H
#define GPULAP_CAPTURE_ENCODER_H

#include "capture/bytes.h"
#include "capture/capture_format.h"
#include "capture/labels.h"

/* Zero, with a host, is a new encoder. */
struct encoder {
    struct host *host;
    struct labels labels;
    size_t texts_written, labels_written;
    struct capture_history history;
    bool must_reset; /* set it, and the next record needs none of those before */
    byte_array body;
};

/* Each appends to `out`. If memory runs out it returns false and appends nothing. */
bool gpulap_encode_info(struct encoder *encoder, const gpulap_timeline_info *info, byte_array *out);
bool gpulap_encode_frame(struct encoder *encoder, const gpulap_frame *frame, byte_array *out);
/* From 1 to CAPTURE_MAX_EVENTS of them. */
bool gpulap_encode_events(struct encoder *encoder, const gpulap_event *events, size_t count, byte_array *out);

void gpulap_encoder_free(struct encoder *encoder);

#endif
