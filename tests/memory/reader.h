/* A sink that replays a ledger's events into a naive model, byte by byte, and checks each counter sample against it. */
#ifndef TESTS_MEMORY_READER_H
#define TESTS_MEMORY_READER_H

#include <gpulap/memory.h>
#include <gpulap/sink.h>

#define READER_MAX_LIVE 512
#define READER_MAX_SERIES 256
#define READER_MAX_BOUND_BYTES 256 /* bindings lie within this much of an allocation */
#define MEMORY(number) ((VkDeviceMemory)(uintptr_t)(number))

struct reader_item {
    gpulap_memory_event start;
    int state;
    char name[32];
};

struct reader_series {
    char name[64];
    int64_t last, peak;
};

struct reader {
    struct reader_item live[READER_MAX_LIVE]; /* allocations and bindings */
    size_t live_count;
    size_t samples, losses;
    int64_t time_ns, loss_ns;
    bool expects_peaks; /* samples are not checked against the events */
    struct reader_series series[READER_MAX_SERIES];
    char diagnostic[256]; /* the last, after its count */
    char fault[256];      /* the first, or "" */
    char story[2048];     /* the events in short, with "=" for a run of samples */
};

gpulap_sink reader_sink(struct reader *reader);

/* What the counter of this name is, by the events so far. GPULAP_UNKNOWN for one that they do not decide. */
int64_t reader_counter(const struct reader *reader, const char *name);

/* What the samples of this name have been, as the report and the overlay keep it. Zero if there were none. */
struct reader_series *reader_series(struct reader *reader, const char *name);

/* Fails the test unless the reader has found no fault and holds what the ledger does. */
void assert_reader_agrees(struct reader *reader, gpulap_ledger *ledger);

#endif
