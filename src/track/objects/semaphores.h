/* A device's semaphores: their names, and who signals each value that is waited for. Any thread may call these. */
#ifndef GPULAP_TRACK_SEMAPHORES_H
#define GPULAP_TRACK_SEMAPHORES_H

#include "base/array.h"
#include "base/map.h"
#include "os/thread.h"

#include <gpulap/frame.h>

/* A signal that has been made or submitted. The last four are as in gpulap_semaphore_use. */
struct semaphore_signal {
    uint64_t value;
    uint8_t signaller;
    uint8_t queue;
    uint32_t number;
    int64_t time_ns;
};

/* One wait or signal of a batch. It keeps its semaphore's state alive until it is released. */
struct semaphore_use {
    struct tracked_semaphore *semaphore;
    uint64_t handle;
    uint64_t value; /* 0 for a binary semaphore */
    bool is_signal;
    struct semaphore_signal binary_signal; /* the one that a wait for a binary semaphore has taken */
};

typedef GPULAP_ARRAY(struct semaphore_use) semaphore_uses;

/* Set the host, and initialise the lock. */
struct semaphore_table {
    struct host *host;
    struct mutex lock;
    struct map by_handle;
    GPULAP_ARRAY(struct tracked_semaphore *) all; /* by number, from 1 */
    struct tracked_semaphore *unused;             /* a list of those whose number is free again */
};

void gpulap_semaphores_free(struct semaphore_table *table);

/* `name` may be null. */
void gpulap_name_semaphore(struct semaphore_table *table, uint64_t handle, const char *name);

/* Goes before the call that signals or submits. A batch gives its list of uses, and anything else null. */
void gpulap_add_semaphore_signal(struct semaphore_table *table, uint64_t handle, struct semaphore_signal signal,
                                 semaphore_uses *uses);
void gpulap_add_semaphore_wait(struct semaphore_table *table, uint64_t handle, uint64_t value, semaphore_uses *uses);

/* Gives `visit` each use, with the signaller of a wait as far as it is known now. `visit` runs under the table's lock,
 * and the name lasts only as long. */
void gpulap_visit_semaphore_uses(struct semaphore_table *table, const semaphore_uses *uses,
                                 void (*visit)(void *user, const gpulap_semaphore_use *use), void *user);

/* The same for its waits alone, less those for a value that the timeline began with or has long passed. */
void gpulap_visit_open_waits(struct semaphore_table *table, const semaphore_uses *uses,
                             void (*visit)(void *user, const gpulap_semaphore_use *use), void *user);

/* Empties the list. */
void gpulap_release_semaphore_uses(struct semaphore_table *table, semaphore_uses *uses);

#endif
