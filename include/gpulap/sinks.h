/* Ready-made sinks: trace files and a readable text tree. Needs no Vulkan. */
#ifndef GPULAP_SINKS_H
#define GPULAP_SINKS_H

#include <gpulap/sink.h>

#include <stdio.h>

/* Writes the profiler's timeline to a file until it is destroyed or the program exits. The extension picks the format,
 * in any letter case: .gpulap, .pftrace, .json, .csv or .folded. In the file's name, "%p" is the process id and "%%" a
 * percent sign. The path "-" writes a capture to stdout. A file that exists is replaced, unless the call fails, as it
 * does with GPULAP_ERROR_FILE_IN_USE while another sink is writing it. A thread of the sink's own does the writing; if
 * it falls behind, whole frames are skipped and marked. Threads: any. */
GPULAP_API gpulap_result gpulap_add_file_sink(gpulap_profiler *profiler, const char *path);

typedef struct gpulap_file_options {
    bool lossless;       /* wait for the disk rather than skip frames: for tools, not for a render thread */
    size_t buffer_bytes; /* how much may wait for the writer thread; default 32 MiB, or 2 MiB if lossless */
    gpulap_host host;
    const char *format; /* stands in for the path's extension: "csv" or ".csv", in any letter case */
    uint8_t reserved[32 - sizeof(char *)];
} gpulap_file_options;

/* Makes the same sink without attaching it, for gpulap_add_sink, which gives an id to detach it by, or for
 * gpulap_replay. `options` may be null. Unless a profiler takes the sink, call its `close`. Threads: any. */
GPULAP_API gpulap_result gpulap_open_file_sink(const char *path, const gpulap_file_options *options, gpulap_sink *sink);

/* Prints a frame as an indented tree. `frame` may be null. Threads: any. */
GPULAP_API void gpulap_print_frame(const gpulap_frame *frame, FILE *stream);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_open_file_sink(const char *path, const gpulap_file_options *options,
                                                      gpulap_sink *sink) {
    (void)path;
    if (!sink)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *sink = gpulap_off_sink(options);
    return GPULAP_OK;
}
#define gpulap_add_file_sink(...) GPULAP_OFF_RESULT(gpulap_add_file_sink(__VA_ARGS__))
#define gpulap_open_file_sink gpulap_off_open_file_sink
#define gpulap_print_frame(...) GPULAP_OFF_VOID(gpulap_print_frame(__VA_ARGS__))
#endif

#endif
