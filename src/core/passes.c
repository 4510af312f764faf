/* Render passes that change where a command may go, and the commands that must wait for them. */
#include "core/gpu.h"

uint8_t gpulap_view_count(uint32_t view_mask) {
    uint8_t count = 0;
    for (; view_mask; view_mask &= view_mask - 1)
        count++;
    return count ? count : 1;
}

void gpulap_labels_pay(gpulap_recorder *recorder) {
    for (; recorder->labels_owed; recorder->labels_owed--)
        recorder->gpu->vk.CmdEndLabel(recorder->commands);
}

void gpulap_recorder_catch_up(gpulap_recorder *recorder) {
    if (recorder->counting.is_overdue)
        gpulap_counting_end(recorder, false);
    if (!recorder->pass.is_barred)
        gpulap_labels_pay(recorder);
}

static void leave_subpass(gpulap_recorder *recorder) {
    gpulap_recorder_settle(recorder);
    if (recorder->pass.is_inside && recorder->counting.began_in_pass)
        gpulap_counting_end(recorder, false);
}

void gpulap_begin_pass(gpulap_recorder *recorder, uint32_t view_mask, uint32_t flags) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    gpulap_total_open(recorder);
    /* Secondaries may not run under an active query, and a buffer that ends suspended could not end it. */
    if (flags & (GPULAP_PASS_SECONDARIES | GPULAP_PASS_SUSPENDING))
        gpulap_counting_end(recorder, false);
    recorder->pass = (struct pass_state){
        .views = gpulap_view_count(view_mask),
        .is_inside = true,
        .will_suspend = flags & GPULAP_PASS_SUSPENDING,
        .is_barred = flags & GPULAP_PASS_SECONDARIES,
    };
}

void gpulap_end_pass(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    if (recorder->pass.will_suspend)
        gpulap_total_close(recorder);
    recorder->pass = (struct pass_state){.views = 1, .is_barred = recorder->pass.will_suspend};
}

void gpulap_pass_follow(gpulap_recorder *recorder, const struct recording *secondary) {
    if (!recorder->pass.is_inside)
        recorder->pass.is_barred = secondary->ends_suspended;
}
