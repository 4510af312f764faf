/* With GPULAP_DISABLE an engine links without the library, and no argument is evaluated. Built as C and as C++. */
#define GPULAP_DISABLE
#include <gpulap/budget.h>
#include <gpulap/commands.h>
#include <gpulap/sink.h>
#ifdef __cplusplus
#include <gpulap/gpulap.hpp>
#endif

static int evaluated;

static const char *make_name(void) {
    evaluated++;
    return "name";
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

    const gpulap_frame_id frame = gpulap_begin_frame(profiler);
    gpulap_recorder *rec = gpulap_begin_commands(profiler, frame, commands, &options);
    GPULAP_BEGIN(rec, "a");
    GPULAP_NEXT(rec, "b");
    GPULAP_BEGIN_NAMED(rec, make_name());
    GPULAP_NEXT_NAMED(rec, make_name());
    gpulap_begin_named(rec, make_name());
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
    return evaluated || has_results || profiler || rec || frame;
}
