/* At exit the layer cannot ask the program's profiler to close a sink: its code or its allocator may be gone. So the
 * layer closes the sink itself, behind a lock, and drops what the profiler delivers afterwards. */
#include "layer/shared_sink.h"

#include "layer/exit_flush.h"
#include "os/thread.h"

struct shared_sink {
    struct host *host;
    gpulap_writer writer; /* only a sink that has one gets the events that are waiting at exit */
    struct mutex lock;
    gpulap_sink inner;
    bool is_closed;
};

#define WHILE_OPEN(user, statement)          \
    do {                                     \
        struct shared_sink *shared = (user); \
        gpulap_lock(&shared->lock);          \
        if (!shared->is_closed)              \
            (statement);                     \
        gpulap_unlock(&shared->lock);        \
    } while (0)

static void start_shared(void *user, const gpulap_timeline_info *info) {
    WHILE_OPEN(user, shared->inner.start(shared->inner.user, info));
}

static void pass_shared_frame(void *user, const gpulap_frame *frame) {
    WHILE_OPEN(user, shared->inner.frame(shared->inner.user, frame));
}

static void pass_shared_events(void *user, const gpulap_event *events, size_t count) {
    WHILE_OPEN(user, shared->inner.events(shared->inner.user, events, count));
}

static void begin_shared_flush(void *user) {
    (void)user;
}

static gpulap_result await_shared_flush(void *user) {
    gpulap_result result = GPULAP_OK;
    WHILE_OPEN(user, result = shared->inner.flush(shared->inner.user));
    return result;
}

static gpulap_result close_inner(struct shared_sink *shared) {
    gpulap_lock(&shared->lock);
    const gpulap_result result = shared->is_closed ? GPULAP_OK : shared->inner.close(shared->inner.user);
    shared->is_closed = true;
    gpulap_unlock(&shared->lock);
    return result;
}

static void close_shared_at_exit(const struct open_output *output) {
    close_inner(output->owner);
}

static gpulap_result close_shared(void *user) {
    struct shared_sink *shared = user;
    exit_flush_remove(shared);
    const gpulap_result result = close_inner(shared);
    gpulap_mutex_destroy(&shared->lock);
    gpulap_free(shared->host, shared);
    return result;
}

gpulap_sink share_sink(struct host *host, gpulap_sink sink) {
    struct shared_sink *shared = gpulap_allocate(host, sizeof *shared);
    if (!shared) {
        sink.close(sink.user);
        return (gpulap_sink){0};
    }
    *shared = (struct shared_sink){.host = host,
                                   .writer = {shared, begin_shared_flush, await_shared_flush, .is_safe_at_exit = true},
                                   .inner = sink};
    gpulap_mutex_init(&shared->lock);
    exit_flush_add(host, (struct open_output){.owner = shared, .close = close_shared_at_exit});
    return (gpulap_sink){.user = shared,
                         .start = start_shared,
                         .frame = pass_shared_frame,
                         .events = pass_shared_events,
                         .close = close_shared,
                         .writer = &shared->writer};
}
