// The C++ half of test_guard.c.
#include "mock/mock.h"

#include <gpulap/gpulap.hpp>

#include <stdexcept>
#include <string>

extern "C" void record_with_guards(gpulap_recorder *rec, VkCommandBuffer commands) {
    GPULAP_SCOPE(rec, "outer");
    for (int i = 1; i <= 2; i++) {
        GPULAP_SCOPE_NAMED(rec, ("lamp " + std::to_string(i)).c_str());
        mock_work(commands, 2);
    }
    try {
        GPULAP_SCOPE_IN(rec, "throws", "faults", 0);
        mock_work(commands, 3);
        throw std::runtime_error("leaves the scope");
    } catch (const std::runtime_error &) {
        mock_work(commands, 10);
    }
}

extern "C" void end_commands_inside_a_guard(gpulap_recorder *rec, void (*meanwhile)(void *user), void *user) {
    GPULAP_SCOPE(rec, "whole buffer");
    gpulap_end_commands(rec);
    meanwhile(user);
}
