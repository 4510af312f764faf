/* Writes a random engine's memory to a trace, and prints the ledger's counters as lines of "bytes name". */
#include "engine.h"

#include <gpulap/sinks.h>

#include <inttypes.h>

int main(int argc, char **argv) {
    gpulap_profiler *profiler;
    struct engine engine = {.random = 11};
    if (argc != 2 || gpulap_create_without_gpu(NULL, &profiler) || gpulap_create_ledger(NULL, &engine.ledger) ||
        set_fake_device(engine.ledger) || gpulap_attach_ledger(engine.ledger, profiler))
        return 1;
    for (int step = 0; step < 2000; step++) {
        engine_step(&engine);
        if (step == 500 && gpulap_add_file_sink(profiler, argv[1]))
            return 1;
    }
    const gpulap_result result = gpulap_destroy(profiler);
    gpulap_memory_counter counters[128];
    for (size_t i = 0, count = gpulap_list_memory_counters(engine.ledger, counters, 128); i < count; i++)
        printf("%" PRIi64 " %s\n", counters[i].bytes, counters[i].name);
    engine_free_host_memory(&engine);
    gpulap_destroy_ledger(engine.ledger);
    return result != GPULAP_OK;
}
