/* A Dear ImGui window that shows a profiler live. Its code, gpulap_overlay.cpp, is compiled with the engine, against
 * the engine's ImGui: link the CMake target gpulap::overlay. Needs no Vulkan. */
#ifndef GPULAP_OVERLAY_H
#define GPULAP_OVERLAY_H

#include <gpulap/flight_recorder.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpulap_overlay gpulap_overlay;

typedef struct gpulap_overlay_desc {
    const char *title;      /* of the window, which tells two overlays apart; default "gpulap" */
    uint32_t window_frames; /* behind the graph and the figures; default 240 */
    int64_t target_ns;      /* a frame time to draw as a line, and to mark longer frames by; default none */

    /* What "Save capture" dumps. By default the overlay adds a flight recorder of its own, with `capture_path`. */
    gpulap_flight_recorder *flight_recorder;
    const char *capture_path; /* as gpulap_flight_desc.path; default "capture.gpulap" */
    uint64_t reserved[4];     /* must be zero */
} gpulap_overlay_desc;

/* Attaches an overlay, which lives until the profiler is destroyed. `desc` may be null. On failure *overlay is null.
 * Threads: any. */
gpulap_result gpulap_add_overlay(gpulap_profiler *profiler, const gpulap_overlay_desc *desc, gpulap_overlay **overlay);

/* Draws the window, between ImGui::NewFrame and ImGui::Render. With `open`, it has a close button that clears *open,
 * and is drawn only while that is true. Either may be null. Threads: ImGui's, which need not be the render thread. */
void gpulap_draw_overlay(gpulap_overlay *overlay, bool *open);

#ifdef __cplusplus
}
#endif

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_overlay(gpulap_profiler *profiler, const gpulap_overlay_desc *desc,
                                               gpulap_overlay **overlay) {
    (void)profiler, (void)desc;
    if (!overlay)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *overlay = NULL;
    return GPULAP_OK;
}
#define gpulap_add_overlay gpulap_off_overlay
#define gpulap_draw_overlay(...) GPULAP_OFF_VOID(gpulap_draw_overlay(__VA_ARGS__))
#endif

#endif
