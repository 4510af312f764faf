/* CPU scopes, instants and counters, on the same timeline as the GPU's scopes. Needs no Vulkan.
 *
 * Threads: any. An event goes into a buffer of its thread's own, and reaches the sinks when a frame ends or retires,
 * or at gpulap_flush. If none of those happens for a while, the thread of a later event delivers them, or the
 * profiler's own (see sink.h). Only a profiler's first event, gpulap_register_name and gpulap_set_cpu_category can
 * wait for a lock. */
#ifndef GPULAP_CPU_H
#define GPULAP_CPU_H

#include <gpulap/event.h>

#define GPULAP_MAX_THREADS 1024 /* alive at once; the events of further ones are counted as lost */

/* Categories that tell the report what a CPU scope does, in any letter case. Tracking records the Vulkan calls under
 * them; an engine that makes the explicit calls puts them around its own. */
#define GPULAP_CATEGORY_GPU_WAIT "gpu wait" /* for a fence, a semaphore, or an idle queue or device */
#define GPULAP_CATEGORY_WAIT "wait"         /* for anything: it counts as the GPU's if it ends as GPU work does */
#define GPULAP_CATEGORY_PRESENT "present"   /* acquiring, presenting, or sleeping to cap the frame rate */
#define GPULAP_CATEGORY_IMMEDIATE_PRESENT "immediate present" /* acquiring and presenting without vsync */
#define GPULAP_CATEGORY_SUBMIT "submit"
#define GPULAP_CATEGORY_ALLOCATION "allocation"
#define GPULAP_CATEGORY_PIPELINE "pipeline" /* creating pipelines and shaders */

/* Begins a scope inside this thread's open one. `name` is a string literal. */
#define GPULAP_CPU_BEGIN(profiler, name) GPULAP_CPU_BEGIN_IN(profiler, name, "")

/* Ends this thread's open scope. */
#define GPULAP_CPU_END(profiler) gpulap_cpu_end(profiler)

/* Marks a moment on this thread. */
#define GPULAP_INSTANT(profiler, name) GPULAP_INSTANT_IN(profiler, name, "")

/* Gives the counter of this name a new value, in a gpulap_unit. */
#define GPULAP_COUNTER(profiler, name, number, unit) GPULAP_COUNTER_IN(profiler, name, "", number, unit)

/* The same with a category, a literal too. */
#define GPULAP_CPU_BEGIN_IN(profiler, name, category) \
    GPULAP_CPU_AT_SITE(name, category, gpulap_cpu_begin(profiler, &gpulap_site_))
#define GPULAP_INSTANT_IN(profiler, name, category) \
    GPULAP_CPU_AT_SITE(name, category, gpulap_instant(profiler, &gpulap_site_, NULL))
#define GPULAP_COUNTER_IN(profiler, name, category, number, unit) \
    GPULAP_CPU_AT_SITE(name, category, gpulap_counter(profiler, &gpulap_site_, NULL, (double)(number), unit))

/* Begins a scope with a name made at run time, which is copied. */
#define GPULAP_CPU_BEGIN_NAMED(profiler, name) \
    GPULAP_CPU_AT_SITE("", "", gpulap_cpu_begin_named(profiler, &gpulap_site_, name))

/* What the macros call. A `name` is copied and stands in for the site's; either may be null. */
GPULAP_API void gpulap_cpu_begin(gpulap_profiler *profiler, const gpulap_site *site);
GPULAP_API void gpulap_cpu_begin_named(gpulap_profiler *profiler, const gpulap_site *site, const char *name);
GPULAP_API void gpulap_cpu_end(gpulap_profiler *profiler);
GPULAP_API void gpulap_instant(gpulap_profiler *profiler, const gpulap_site *site, const char *name);
GPULAP_API void gpulap_counter(gpulap_profiler *profiler, const gpulap_site *site, const char *name, double number,
                               gpulap_unit unit);

/* Names the calling thread, for the sinks of now and of later. The name is copied. */
GPULAP_API void gpulap_name_thread(gpulap_profiler *profiler, const char *name);

/* Makes a site from run-time texts, for gpulap_cpu_begin or gpulap_begin, where it costs as little as a literal. It
 * lives as long as the profiler, and the same arguments give the same site. `category` may be null, and `flags` are
 * GPULAP_SITE_*. If this fails, the site has an empty name. */
GPULAP_API const gpulap_site *gpulap_register_name(gpulap_profiler *profiler, const char *name, const char *category,
                                                   uint32_t flags);

#define GPULAP_MAX_FILTERED_CPU_CATEGORIES 16

/* Stops or resumes recording the CPU events of a category; "" is those without one. A scope that is open ends as it
 * began, and the children of one that is left out take its place. */
GPULAP_API gpulap_result gpulap_set_cpu_category(gpulap_profiler *profiler, const char *category, bool on);

#define GPULAP_CPU_AT_SITE(name, category, call)                                \
    do {                                                                        \
        static const gpulap_site gpulap_site_ = GPULAP_SITE(name, category, 0); \
        call;                                                                   \
    } while (0)

#ifdef GPULAP_DISABLE
static inline const gpulap_site *gpulap_off_site(const gpulap_site *unused) {
    static const gpulap_site empty = {"", "", "", 0, 0};
    (void)unused;
    return &empty;
}
#define gpulap_cpu_begin(...) GPULAP_OFF_VOID(gpulap_cpu_begin(__VA_ARGS__))
#define gpulap_cpu_begin_named(...) GPULAP_OFF_VOID(gpulap_cpu_begin_named(__VA_ARGS__))
#define gpulap_cpu_end(...) GPULAP_OFF_VOID(gpulap_cpu_end(__VA_ARGS__))
#define gpulap_instant(...) GPULAP_OFF_VOID(gpulap_instant(__VA_ARGS__))
#define gpulap_counter(...) GPULAP_OFF_VOID(gpulap_counter(__VA_ARGS__))
#define gpulap_name_thread(...) GPULAP_OFF_VOID(gpulap_name_thread(__VA_ARGS__))
#define gpulap_register_name(...) gpulap_off_site(GPULAP_OFF_POINTER(gpulap_register_name(__VA_ARGS__)))
#define gpulap_set_cpu_category(...) GPULAP_OFF_RESULT(gpulap_set_cpu_category(__VA_ARGS__))
#endif

#endif
