/* With GPULAP_DISABLE an engine links without the library, and no argument is evaluated. Built as C and as C++. */
#define GPULAP_DISABLE
#include <gpulap/auto.h>
#include <gpulap/budget.h>
#include <gpulap/capture.h>
#include <gpulap/commands.h>
#include <gpulap/hang.h>
#include <gpulap/memory.h>
#include <gpulap/monitor.h>
#include <gpulap/overlay.h>
#include <gpulap/sink.h>
#include <gpulap/stats.h>
#include <gpulap/tags.h>
#ifdef __cplusplus
#include <gpulap/gpulap.hpp>
#endif

#include <string.h>

static int evaluated;

static const char *make_name(void) {
    evaluated++;
    return "name";
}

/* As in the library, where a null profiler takes any arguments. */
static bool null_places_for_results_do_no_harm(void) {
    gpulap_queue queue = 7, *no_queue = NULL;
    const gpulap_result refused = GPULAP_ERROR_INVALID_ARGUMENT;
    return gpulap_add_queue(NULL, "copy", 0, &queue) == GPULAP_OK && queue == 0 &&
           gpulap_add_queue(NULL, "copy", 0, no_queue) == GPULAP_OK &&
           gpulap_add_queue(NULL, "copy", 0, NULL) == GPULAP_OK && gpulap_create(NULL, NULL) == refused &&
           gpulap_create_without_gpu(NULL, NULL) == refused && gpulap_create_stats(NULL, NULL) == refused &&
           gpulap_create_ledger(NULL, NULL) == refused && gpulap_create_monitor(NULL, NULL) == refused &&
           gpulap_start_watcher(NULL, NULL) == refused && gpulap_add_overlay(NULL, NULL, NULL) == refused;
}

static bool only_success_is_named_ok(void) {
    return strcmp(gpulap_result_name(GPULAP_OK), "ok") == 0 &&
           strcmp(gpulap_result_name(gpulap_create(NULL, NULL)), "invalid argument") == 0 &&
           strcmp(gpulap_result_name(gpulap_replay("never.gpulap", NULL, NULL)), "unsupported") == 0 &&
           strcmp(gpulap_result_name(GPULAP_ERROR_FILE), "error") == 0;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL loader(VkInstance instance, const char *name) {
    (void)instance, (void)name;
    evaluated++;
    return NULL;
}

static bool the_automatic_way_is_gone(VkDevice device, VkCommandBuffer commands) {
    GPULAP_CMD_BEGIN(commands, "a");
    GPULAP_CMD_NEXT_IN(commands, "b", "category", GPULAP_SITE_PINNED);
    GPULAP_CMD_BEGIN_NAMED(commands, make_name());
    GPULAP_CMD_NEXT_NAMED(commands, make_name());
#ifdef __cplusplus
    GPULAP_CMD_SCOPE(commands, "guard");
    GPULAP_CMD_SCOPE_NAMED(commands, make_name());
#endif
    gpulap_cmd_set_value(commands, evaluated++);
    gpulap_cmd_count_pipeline(commands);
    GPULAP_CMD_END(commands);
    gpulap_mark_frame(gpulap_profiler_of(device));
    return gpulap_set_auto_options(NULL) == GPULAP_OK && gpulap_intercept(loader) == loader &&
           !gpulap_profiler_of(device) && !gpulap_ledger_of(device) && !evaluated;
}

int main(void) {
    static gpulap_desc desc;
    static gpulap_commands_options options;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    gpulap_profiler *profiler;
    if (gpulap_create(&desc, &profiler) != GPULAP_OK)
        return 1;
    gpulap_add_queue(profiler, make_name(), 0, &options.queue);
    gpulap_add_sink(profiler, NULL, NULL);
    gpulap_set_timing(profiler, true);
    gpulap_set_labels(profiler, true);
    gpulap_set_ring_depth(profiler, 2);
    gpulap_retire_frame(profiler, gpulap_begin_side_work(profiler));
    gpulap_set_gpu_budget(profiler, 1);
    gpulap_watch_for_hangs(profiler, NULL);
    gpulap_check_for_hang(profiler);
    gpulap_bind_address(profiler, 1, make_name(), 0, 0);
    gpulap_unbind_address(profiler, 1);
    gpulap_report_device_lost(profiler);
    gpulap_set_tag(profiler, "level", make_name());

    const gpulap_frame_id frame = gpulap_begin_frame(profiler);
    gpulap_recorder *rec = gpulap_begin_commands(profiler, frame, commands, &options);
    GPULAP_BEGIN(rec, "a");
    GPULAP_NEXT(rec, "b");
    GPULAP_BEGIN_NAMED(rec, make_name());
    GPULAP_NEXT_NAMED(rec, make_name());
    gpulap_begin_named(rec, make_name());
    gpulap_next_named(rec, make_name());
    gpulap_free_frame(profiler, gpulap_copy_latest_frame(profiler));
#ifdef __cplusplus
    GPULAP_SCOPE(rec, "guard");
    GPULAP_SCOPE_NAMED(rec, make_name());
#endif
    gpulap_set_value(rec, evaluated++);
    gpulap_count_pipeline(rec);
    options.parent = gpulap_current_scope(rec);
    gpulap_begin_pass(rec, 0, 0);
    gpulap_execute_commands(profiler, rec, 1, &commands);
    gpulap_end_pass(rec);
    GPULAP_END(rec);
    gpulap_end_carried(rec);
    gpulap_resolve(rec);
    gpulap_carry_scopes(rec);
    gpulap_end_commands(rec);
    gpulap_end_commands(gpulap_begin_reusable(profiler, commands, NULL));
    gpulap_submit(profiler, frame, 0, 1, &commands);
    gpulap_release_commands(profiler, commands);
    gpulap_end_frame(profiler, frame);
    gpulap_retire_frame(profiler, frame);

    const bool has_results =
        gpulap_find_scope(gpulap_latest_frame(profiler), "a") || gpulap_get_counters(profiler).frames_begun;
    gpulap_destroy(profiler);
    return evaluated || has_results || profiler || rec || frame || !null_places_for_results_do_no_harm() ||
           !only_success_is_named_ok() || !the_automatic_way_is_gone(desc.device, commands);
}
