/* Limits the GPU time that timestamps add: by a budget, under which scopes are sampled, and by filters.
 * Each setting applies from the next gpulap_begin_frame, and may be made from any thread. Needs no Vulkan. */
#ifndef GPULAP_BUDGET_H
#define GPULAP_BUDGET_H

#include <gpulap/base.h>

/* The most that timestamps may add to a frame, from 0 to 100. With 0 every scope is timed in every frame. Otherwise
 * the frame's total and pinned scopes always are, and the others are sampled: see GPULAP_STATUS_SAT_OUT. */
GPULAP_API gpulap_result gpulap_set_gpu_budget(gpulap_profiler *profiler, float percent);

/* Times only scopes nested less than `levels` deep in their recorder. 0 lifts the limit. */
GPULAP_API void gpulap_set_depth_filter(gpulap_profiler *profiler, uint32_t levels);

#define GPULAP_MAX_FILTERED_CATEGORIES 16

/* Stops or resumes timing the GPU scopes of a category. "" is the scopes without one. */
GPULAP_API gpulap_result gpulap_set_category_timing(gpulap_profiler *profiler, const char *category, bool on);

/* Sets the budget and the filters aside for this many frames. */
GPULAP_API void gpulap_time_everything(gpulap_profiler *profiler, uint32_t frame_count);

#ifdef GPULAP_DISABLE
#define gpulap_set_gpu_budget(...) GPULAP_OFF_RESULT(gpulap_set_gpu_budget(__VA_ARGS__))
#define gpulap_set_depth_filter(...) GPULAP_OFF_VOID(gpulap_set_depth_filter(__VA_ARGS__))
#define gpulap_set_category_timing(...) GPULAP_OFF_RESULT(gpulap_set_category_timing(__VA_ARGS__))
#define gpulap_time_everything(...) GPULAP_OFF_VOID(gpulap_time_everything(__VA_ARGS__))
#endif

#endif
