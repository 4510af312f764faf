// The overlay in a Dear ImGui without a display, read through ImGui's own text log.
#include "feed.h"
#include "tracy/deliver.h"

#include <gpulap/capture.h>
#include <gpulap/gpulap.hpp>
#include <gpulap/overlay.h>

#include <imgui.h>
#include <imgui_internal.h>

#include <chrono>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>

extern "C" {
#include <cmocka.h>
}

namespace {

gpulap_profiler *profiler;
gpulap_overlay *overlay;

int set_up(void **) {
    ImGui::CreateContext();
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1000, 1000};
    io.Fonts->Build();
    gpulap_create_without_gpu(nullptr, &profiler);
    gpulap_overlay_desc desc = {};
    desc.window_frames = 4;
    desc.capture_path = "overlay.gpulap";
    return gpulap_add_overlay(profiler, &desc, &overlay) != GPULAP_OK;
}

int tear_down(void **) {
    ImGui::DestroyContext();
    return gpulap_destroy(profiler) != GPULAP_OK;
}

// Draws a frame, and returns its text with single spaces.
std::string draw() {
    ImGui::NewFrame();
    ImGui::Begin("gpulap"); // the log ends with the window that it began in
    ImGui::SetWindowSize({800, 900});
    ImGui::LogToClipboard(0);
    gpulap_draw_overlay(overlay, nullptr);
    ImGui::End();
    ImGui::Render();
    std::string text;
    for (const char *at = ImGui::GetClipboardText(); at && *at; at++)
        if (!std::strchr(" \n|", *at))
            text += *at;
        else if (!text.empty() && text.back() != ' ')
            text += ' ';
    return text;
}

std::string draw_when_refreshed() {
    std::this_thread::sleep_for(std::chrono::milliseconds(260));
    draw();
    return draw();
}

void assert_shows(const std::string &text, const char *words) {
    if (text.find(words) == std::string::npos)
        fail_msg("\"%s\" is not in \"%s\"", words, text.c_str());
}

void press(const char *label) {
    ImGui::ActivateItem(ImGui::FindWindowByName("gpulap")->GetID(label));
    draw();
}

void deliver_frame(int64_t duration_ms) {
    const int64_t ms = 1000000, now_ns = gpulap_now_ns();
    const gpulap_scope scopes[] = {
        timed_scope(0, "scene", now_ns, now_ns + duration_ms * ms, 0),
        timed_scope(1, "100%s ##lit", now_ns, now_ns + ms, 0),
        untimed_scope(1, "resting", GPULAP_STATUS_SAT_OUT),
        timed_scope(0, "cull", now_ns, now_ns + ms, 1),
    };
    deliver_scopes(profiler, scopes, 4);
}

void shows_the_tree_the_queues_and_memory(void **) {
    draw();
    assert_shows(draw(), "No frame has been retired yet");
    deliver_frame(4);
    GPULAP_COUNTER(profiler, "textures", 3 << 20, GPULAP_UNIT_BYTES);
    GPULAP_COUNTER(profiler, "textures", 1024, GPULAP_UNIT_BYTES);
    gpulap_flush(profiler);
    const std::string text = draw_when_refreshed();
    assert_shows(text, "scene 4.000 4.000 4.000 4.000 4.000 - 1.00 1 100.0%");
    assert_shows(text, "100%s ##lit 1.000");
    assert_shows(text, "resting - - - - - - 1.00 0 -");
    assert_shows(text, "cull [compute] 1.000");
    assert_shows(text, "compute busy");
    assert_shows(text, "textures 1.0 KiB 3.0 MiB");
}

void says_why_frames_are_slow(void **) {
    deliver_game_with_hitch(profiler);
    const std::string text = draw_when_refreshed();
    assert_shows(text, "Bound by the CPU");
    assert_shows(text, "frame 51, 100 ms against the usual 10.0 ms: CPU scope \"update/physics\" (+90.0 ms)");
}

void side_work_shows_as_scopes_and_is_no_frame(void **) {
    deliver_frame(4);
    const gpulap_scope upload = timed_scope(0, "upload", 0, 50000000, 0);
    deliver_side_work(profiler, &upload);
    const std::string text = draw_when_refreshed();
    assert_shows(text, "max 4.000 ms over 1 frames");
    assert_shows(text, ": 4.000 ms");
    assert_shows(text, "upload 50.000");
}

void mean_from_samples_shows_its_margin_and_no_percentile(void **) {
    for (int64_t frame = 0; frame < 4; frame++) {
        gpulap_scope scopes[] = {timed_scope(0, "scene", 0, 4000000, 0),
                                 untimed_scope(1, "fog", GPULAP_STATUS_SAT_OUT)};
        if (frame % 2) {
            scopes[1] = timed_scope(1, "fog", 0, frame == 1 ? 990000 : 1010000, 0);
            scopes[1].chance = GPULAP_CHANCE_SCALE / 2;
        }
        deliver_scopes(profiler, scopes, 2);
    }
    const std::string text = draw_when_refreshed();
    assert_shows(text, "mean +/- p50");
    assert_shows(text, "fog 1.010 ~1.000 9.0% - - - ");
}

void pause_holds_the_figures(void **) {
    deliver_frame(4);
    draw();
    press("Pause");
    deliver_frame(9);
    assert_shows(draw_when_refreshed(), "scene 4.000");
    press("Pause");
    assert_shows(draw(), "scene 9.000 6.500");
}

void click_on_the_graph_shows_that_frame(void **) {
    for (const int64_t duration_ms : {4, 30, 5, 6})
        deliver_frame(duration_ms);
    draw();
    assert_shows(draw(), ": 6.000 ms");
    ImGuiIO &io = ImGui::GetIO();
    const ImVec2 corner = ImGui::FindWindowByName("gpulap")->Pos;
    io.MousePos = {corner.x + 300, corner.y + 110};
    for (const bool is_down : {false, true, false}) {
        io.MouseDown[0] = is_down;
        draw();
    }
    io.MousePos = {0, 0};
    const std::string text = draw();
    assert_shows(text, "[x] Pause");
    assert_shows(text, ": 30.000 ms");
}

void button_saves_a_capture_that_opens(void **) {
    (void)std::remove("overlay-1.gpulap");
    deliver_frame(4);
    {
        GPULAP_CPU_SCOPE(profiler, "outer");
        GPULAP_CPU_SCOPE_NAMED(profiler, std::string("inner").c_str());
    }
    gpulap_flush(profiler);
    draw();
    press("Save capture");
    gpulap_flush(profiler);
    assert_shows(draw(), "saved overlay-1.gpulap");

    std::string read;
    gpulap_sink sink = {};
    sink.user = &read;
    sink.frame = [](void *user, const gpulap_frame *frame) {
        *static_cast<std::string *>(user) += frame->scopes[0].name;
    };
    sink.events = [](void *user, const gpulap_event *events, size_t count) {
        for (size_t i = 0; i < count; i++)
            *static_cast<std::string *>(user) += std::string(" ") + events[i].name;
    };
    assert_int_equal(gpulap_replay("overlay-1.gpulap", &sink, nullptr), GPULAP_OK);
    assert_shows(read, "scene outer inner inner outer");
    assert_int_equal(std::remove("overlay-1.gpulap"), 0);
}

void folder_that_cannot_be_written_costs_only_the_button(void **) {
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    gpulap_create_without_gpu(nullptr, &profiler);
    gpulap_overlay_desc desc = {};
    desc.capture_path = "no/such.gpulap";
    assert_int_equal(gpulap_add_overlay(profiler, &desc, &overlay), GPULAP_OK);
    deliver_frame(4);
    draw();
    press("Save capture");
    const std::string text = draw();
    assert_shows(text, "captures cannot be saved: no/such.gpulap");
    assert_shows(text, "scene 4.000");
}

void nonzero_reserved_is_refused(void **) {
    gpulap_overlay_desc desc = {};
    desc.reserved[3] = 1;
    assert_int_equal(gpulap_add_overlay(profiler, &desc, &overlay), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_null(overlay);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(shows_the_tree_the_queues_and_memory, set_up, tear_down),
        cmocka_unit_test_setup_teardown(says_why_frames_are_slow, set_up, tear_down),
        cmocka_unit_test_setup_teardown(side_work_shows_as_scopes_and_is_no_frame, set_up, tear_down),
        cmocka_unit_test_setup_teardown(nonzero_reserved_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(mean_from_samples_shows_its_margin_and_no_percentile, set_up, tear_down),
        cmocka_unit_test_setup_teardown(pause_holds_the_figures, set_up, tear_down),
        cmocka_unit_test_setup_teardown(click_on_the_graph_shows_that_frame, set_up, tear_down),
        cmocka_unit_test_setup_teardown(button_saves_a_capture_that_opens, set_up, tear_down),
        cmocka_unit_test_setup_teardown(folder_that_cannot_be_written_costs_only_the_button, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
