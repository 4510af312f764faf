/* The two ways for an engine to use gpulap, behind one set of calls. */
#ifndef TESTS_MODEL_WAY_H
#define TESTS_MODEL_WAY_H

#include "model/model.h"

#define QUEUE_COUNT 5
#define MAX_PENDING 10

/* A slot holds the command buffers of one primary and its secondaries, as an engine's command pool would. The reusable
 * recordings have the first, and each run of a pending frame has one. */
#define SLOT_COUNT (REUSABLE_COUNT + MAX_PENDING * MAX_RUNS)

/* The mock's queue for each of the scripts'. */
extern const uint32_t mock_queues[QUEUE_COUNT];

struct way {
    struct fixture *f;

    gpulap_frame_id (*begin_frame)(struct way *way);
    void (*end_frame)(struct way *way, gpulap_frame_id frame);

    /* Records a script and its secondaries. Scripts of different slots may be recorded at once. */
    void (*record)(struct way *way, struct script *script, gpulap_frame_id frame);
    void (*release)(struct way *way, uint32_t slot);

    /* Submits the runs from `first` on that are not discarded. */
    void (*submit)(struct way *way, struct model *model, uint32_t first, gpulap_frame_id frame);

    /* For a frame that has run, after which it must have been delivered. It does not move the GPU. */
    void (*retire)(struct way *way, struct model *model, gpulap_frame_id frame);

    /* Lets the GPU finish, destroys the profiler, releases every slot and frees the way. */
    void (*close)(struct way *way);
};

/* Each creates the fixture's device and profiler. The seed chooses among calls that must make no difference. */
struct way *open_explicit_way(struct fixture *f);
struct way *open_automatic_way(struct fixture *f, uint64_t seed);

#endif
