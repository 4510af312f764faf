/* The file formats other than the capture. Each is a plain sink that runs on the writer thread. */
#ifndef GPULAP_FORMATS_FORMAT_H
#define GPULAP_FORMATS_FORMAT_H

#include "formats/output_file.h"

#include <gpulap/sink.h>

/* The callbacks get a state of `state_bytes` that begins with a pointer to the output, and is otherwise zero.
 * Any may be null. */
struct format {
    size_t state_bytes;
    void (*start)(void *state, const gpulap_timeline_info *info);
    void (*frame)(void *state, const gpulap_frame *frame);
    void (*events)(void *state, const gpulap_event *events, size_t count);
    void (*put_ending)(void *state); /* see gpulap_output_end */
    void (*release)(void *state);    /* frees what the state points to */
};

extern const struct format gpulap_perfetto_format, gpulap_json_format, gpulap_csv_format, gpulap_folded_format;

#endif
