/* Runs whole frames through a contender, on one thread or several, and times its share of them. */
#include "rig.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* Worker 0 is the caller's own thread. */
struct worker {
    struct rig *rig;
    pthread_t thread;
    struct bench_commands commands;
    double record_ns;
};

struct rig {
    const struct contender *contender;
    struct workload workload;
    void *state;
    struct run_time_name *names;
    struct worker *workers;
    struct bench_commands last; /* holds the resolve */

    uint32_t scopes; /* of this frame; 0 tells the workers to leave */
    pthread_barrier_t barrier;
    atomic_uint awake;
};

static void record_share(struct worker *worker) {
    struct rig *rig = worker->rig;
    struct batch batch = {
        .workload = &rig->workload, .count = rig->scopes / rig->workload.buffers, .names = rig->names};
    batch.first = (uint32_t)(worker - rig->workers) * worker->commands.count * batch.count;
    bench_commands_begin(&worker->commands);

    /* Waking a thread takes longer than its share of a small frame, and the threads are meant to contend. */
    atomic_fetch_add(&rig->awake, 1);
    while (atomic_load(&rig->awake) < rig->workload.threads)
        sched_yield();

    const int64_t start_ns = gpulap_now_ns();
    for (uint32_t i = 0; i < worker->commands.count; i++, batch.first += batch.count) {
        batch.commands = worker->commands.buffers[i];
        rig->contender->record(rig->state, &batch);
    }
    worker->record_ns = bench_since_ns(start_ns);
}

static void *run_worker(void *user) {
    struct worker *worker = user;
    for (;;) {
        pthread_barrier_wait(&worker->rig->barrier);
        if (!worker->rig->scopes)
            return NULL;
        record_share(worker);
        pthread_barrier_wait(&worker->rig->barrier);
    }
}

static void meet_workers(struct rig *rig) {
    if (rig->workload.threads > 1)
        pthread_barrier_wait(&rig->barrier);
}

struct run_time_name *rig_make_names(uint32_t count) {
    struct run_time_name *names = bench_allocate(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++)
        (void)snprintf(names[i].text, sizeof names[i].text, "spot light %u", i);
    return names;
}

struct rig *rig_open(const struct contender *contender, const struct workload *workload) {
    if (!contender)
        return NULL;
    struct rig *rig = bench_allocate(1, sizeof *rig);
    const uint32_t threads = MAX(workload->threads, 1), buffers = MAX(workload->buffers, threads);
    rig->contender = contender;
    rig->workload = *workload;
    rig->workload.threads = threads;
    rig->workload.buffers = buffers;
    rig->state = contender->open(&rig->workload);
    rig->last = bench_commands_create(workload->device, 1);
    rig->names = rig_make_names(workload->named ? workload->scopes : 0);

    BENCH_REQUIRE(!pthread_barrier_init(&rig->barrier, NULL, threads));
    rig->workers = bench_allocate(threads, sizeof *rig->workers);
    for (uint32_t i = 0; i < threads; i++) {
        struct worker *worker = &rig->workers[i];
        *worker = (struct worker){.rig = rig, .commands = bench_commands_create(workload->device, buffers / threads)};
        BENCH_REQUIRE(i == 0 || !pthread_create(&worker->thread, NULL, run_worker, worker));
    }
    return rig;
}

void rig_close(struct rig *rig) {
    if (!rig)
        return;
    rig->scopes = 0;
    meet_workers(rig);
    for (uint32_t i = 0; i < rig->workload.threads; i++) {
        if (i > 0)
            pthread_join(rig->workers[i].thread, NULL);
        bench_commands_destroy(&rig->workers[i].commands);
    }
    bench_commands_destroy(&rig->last);
    rig->contender->close(rig->state);
    pthread_barrier_destroy(&rig->barrier);
    free(rig->workers);
    free(rig->names);
    free(rig);
}

/* Makes a call that the contender may not have, and adds its time to `cost.retire_ns`. */
#define CALL_FOR_RETIRE(function, ...)                  \
    do {                                                \
        if (rig->contender->function) {                 \
            const int64_t start_ns = gpulap_now_ns();   \
            rig->contender->function(__VA_ARGS__);      \
            cost.retire_ns += bench_since_ns(start_ns); \
        }                                               \
    } while (0)

struct frame_cost rig_run_frame(struct rig *rig, uint32_t scopes) {
    struct frame_cost cost = {0};
    BENCH_REQUIRE(scopes <= rig->workload.scopes && scopes % (SCOPE_GROUP * rig->workload.buffers) == 0);
    rig->scopes = scopes;
    atomic_store(&rig->awake, 0);
    CALL_FOR_RETIRE(begin_frame, rig->state);

    meet_workers(rig);
    record_share(&rig->workers[0]);
    meet_workers(rig);
    for (uint32_t i = 0; i < rig->workload.threads; i++) {
        cost.record_ns += rig->workers[i].record_ns;
        CALL_FOR_RETIRE(submit, rig->state, &rig->workers[i].commands);
        bench_commands_run(&rig->workers[i].commands);
    }

    bench_commands_begin(&rig->last);
    CALL_FOR_RETIRE(resolve, rig->state, rig->last.buffers[0]);
    bench_commands_run(&rig->last);
    CALL_FOR_RETIRE(collect, rig->state, scopes);
    return cost;
}

static struct frame_cost cost_per_scope(struct rig *rig) {
    const struct frame_cost cost = rig_run_frame(rig, rig->workload.scopes);
    return (struct frame_cost){cost.record_ns / rig->scopes, cost.retire_ns / rig->scopes};
}

double rig_record_cost(void *rig) {
    return cost_per_scope(rig).record_ns;
}

double rig_retire_cost(void *rig) {
    return cost_per_scope(rig).retire_ns;
}

double rig_whole_cost(void *rig) {
    const struct frame_cost cost = cost_per_scope(rig);
    return cost.record_ns + cost.retire_ns;
}

void rig_compare(struct lane *lanes, size_t count, double (*trial)(void *rig)) {
    struct bench_entry *entries = bench_allocate(count, sizeof *entries);
    const struct workload *first = &lanes[0].workload;
    const bool too_slow = first->device->is_software && first->scopes > 1000;
    for (size_t i = 0; i < count && !too_slow; i++) {
        entries[i].user = rig_open(lanes[i].contender, &lanes[i].workload);
        entries[i].trial = entries[i].user ? trial : NULL;
    }

    /* The warm-up goes once round gpulap's ring of frames, and one further. */
    const bool is_real = first->device != bench_idle_device() && first->device != bench_null_device();
    const unsigned rounds = (is_real ? 200000 : 400000) / first->scopes;
    bench_measure(entries, count, 5, MIN(MAX(rounds, is_real ? 3 : 9), first->device->is_software ? 5 : 401));

    for (size_t i = 0; i < count; i++) {
        lanes[i].result = entries[i].result;
        rig_close(entries[i].user);
    }
    free(entries);
}

void rig_print_row(const struct lane *lanes, size_t count) {
    const struct workload *workload = &lanes[0].workload;
    char spread[32] = "";
    if (workload->buffers)
        (void)snprintf(spread, sizeof spread, ", %u buffers", workload->buffers);
    else if (workload->threads)
        (void)snprintf(spread, sizeof spread, ", %u threads", workload->threads);
    bench_row("%6u %s %s%s%s", workload->scopes, workload->nested ? "nested" : "flat",
              workload->named ? "run-time" : "static", workload->labels ? ", labels" : "", spread);
    for (size_t i = 0; i < count; i++)
        bench_cell(lanes[i].result);
}
