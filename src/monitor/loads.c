/* Adding up the loads of engines. */
#include "monitor/loads.h"

#include <string.h>

static void add_engine_load(struct host *host, engine_usage_array *engines, const gpulap_engine_usage *load) {
    for (size_t i = 0; i < engines->count; i++) {
        gpulap_engine_usage *engine = &engines->items[i];
        if (strcmp(engine->name, load->name) == 0 && strcmp(engine->device, load->device) == 0) {
            engine->busy_percent = GPULAP_MIN(engine->busy_percent + load->busy_percent, 100);
            return;
        }
    }
    gpulap_engine_usage *engine = gpulap_array_push(host, engines);
    if (engine) {
        *engine = *load;
        engine->busy_percent = GPULAP_MIN(engine->busy_percent, 100);
    }
}

double gpulap_busiest_percent(const engine_usage_array *engines) {
    double percent = GPULAP_UNKNOWN;
    for (size_t i = 0; i < engines->count; i++)
        percent = GPULAP_MAX(percent, engines->items[i].busy_percent);
    return percent;
}

void gpulap_loads_add(struct host *host, struct engine_loads *loads, const gpulap_engine_usage *load) {
    add_engine_load(host, &loads->of_sample, load);
    add_engine_load(host, &loads->of_process, load);
}
