/* Outputs are closed last of all, since the program's own destructors may yet use or destroy a device.
 * No Vulkan call is made: the statics of a driver or of a layer below may be gone already, even for an atexit handler.
 */
#include "layer/exit_flush.h"

#include "base/array.h"
#include "os/process.h"
#include "os/thread.h"

#include <stdlib.h>

#define EXIT_FLUSH_TIMEOUT_MS 5000

static struct mutex outputs_lock = {PTHREAD_MUTEX_INITIALIZER};
static GPULAP_ARRAY(struct open_output) outputs;
static _Atomic uint32_t owning_process; /* a child of fork has the list, but no driver or writer threads */
static _Atomic bool has_failed, is_closing;

__attribute__((unused)) static void note_exit_code(int code, void *unused) {
    (void)unused;
    atomic_store(&has_failed, code != 0);
}

bool exit_flush_is_failure(void) {
    return atomic_load(&is_closing) && atomic_load(&has_failed);
}

static void close_outputs(void *unused) {
    (void)unused;
    gpulap_lock(&outputs_lock);
    atomic_store(&is_closing, true);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i].close(&outputs.items[i]);
    gpulap_unlock(&outputs_lock);
}

/* Exit may have been called from a signal handler, on top of code that holds one of our locks. So another thread does
 * the work, and this one waits only so long. */
__attribute__((destructor)) static void close_at_exit(void) {
    static struct thread closer;
    if (atomic_load(&owning_process) == gpulap_process_id() && gpulap_thread_start(&closer, close_outputs, NULL))
        (void)gpulap_thread_try_join(&closer, EXIT_FLUSH_TIMEOUT_MS);
}

void exit_flush_add(struct host *host, struct open_output output) {
    gpulap_lock(&outputs_lock);
    if (atomic_exchange(&owning_process, gpulap_process_id()) != gpulap_process_id()) {
        outputs.count = 0;
#ifdef __GLIBC__
        (void)on_exit(note_exit_code, NULL);
#endif
    }
    struct open_output *place = gpulap_array_push(host, &outputs);
    if (place)
        *place = output;
    gpulap_unlock(&outputs_lock);
}

void exit_flush_remove(const void *owner) {
    gpulap_lock(&outputs_lock);
    for (size_t i = 0; i < outputs.count; i++)
        if (outputs.items[i].owner == owner)
            outputs.items[i] = outputs.items[--outputs.count];
    gpulap_unlock(&outputs_lock);
}
