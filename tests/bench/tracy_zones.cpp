// Tracy's CPU zones, in a module that suite_events.c loads once the client may be started.
#include "contenders/contender.h"

#include <tracy/Tracy.hpp>

extern "C" void bench_run_tracy_zones(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        ZoneScoped;
        ENGINE_WORK();
    }
}
