// For C++: GPU and CPU scopes that end themselves.
#ifndef GPULAP_GPULAP_HPP
#define GPULAP_GPULAP_HPP

#include <gpulap/cpu.h>
#include <gpulap/gpulap.h>

namespace gpulap {

// Begins a scope, and ends it when it goes out of scope, which must be before gpulap_end_commands.
class scope_guard {
public:
    scope_guard(gpulap_recorder *recorder, const gpulap_site *site) noexcept : recorder_(recorder) {
        if (recorder_)
            gpulap_begin(recorder_, site);
    }
    scope_guard(gpulap_recorder *recorder, const gpulap_site *site, const char *name) noexcept : recorder_(recorder) {
        if (recorder_)
            gpulap_begin_named_at(recorder_, site, name);
    }
    ~scope_guard() {
        GPULAP_END(recorder_);
    }
    scope_guard(const scope_guard &) = delete;
    scope_guard &operator=(const scope_guard &) = delete;

private:
    gpulap_recorder *recorder_;
};

// The same for a CPU scope. It must go out of scope on the thread that made it, and before gpulap_destroy.
class cpu_scope_guard {
public:
    cpu_scope_guard(gpulap_profiler *profiler, const gpulap_site *site) noexcept : profiler_(profiler) {
        gpulap_cpu_begin(profiler_, site);
    }
    cpu_scope_guard(gpulap_profiler *profiler, const gpulap_site *site, const char *name) noexcept
        : profiler_(profiler) {
        gpulap_cpu_begin_named(profiler_, site, name);
    }
    ~cpu_scope_guard() {
        gpulap_cpu_end(profiler_);
    }
    cpu_scope_guard(const cpu_scope_guard &) = delete;
    cpu_scope_guard &operator=(const cpu_scope_guard &) = delete;

private:
    gpulap_profiler *profiler_;
};

} // namespace gpulap

// Times the rest of the enclosing block. The arguments are those of GPULAP_BEGIN, GPULAP_BEGIN_IN and
// GPULAP_BEGIN_NAMED.
#define GPULAP_SCOPE(recorder, name) GPULAP_SCOPE_IN(recorder, name, "", 0)
#define GPULAP_SCOPE_IN(recorder, name, category, flags) \
    GPULAP_GUARD(scope_guard, __COUNTER__, recorder, GPULAP_STATIC_SITE(name, category, flags))
#define GPULAP_SCOPE_NAMED(recorder, name) \
    GPULAP_GUARD(scope_guard, __COUNTER__, recorder, GPULAP_STATIC_SITE("", "", 0), name)

// The same on the CPU, with the arguments of GPULAP_CPU_BEGIN and its kin.
#define GPULAP_CPU_SCOPE(profiler, name) GPULAP_CPU_SCOPE_IN(profiler, name, "")
#define GPULAP_CPU_SCOPE_IN(profiler, name, category) \
    GPULAP_GUARD(cpu_scope_guard, __COUNTER__, profiler, GPULAP_STATIC_SITE(name, category, 0))
#define GPULAP_CPU_SCOPE_NAMED(profiler, name) \
    GPULAP_GUARD(cpu_scope_guard, __COUNTER__, profiler, GPULAP_STATIC_SITE("", "", 0), name)

#define GPULAP_STATIC_SITE(name, category, flags)                           \
    []() -> const gpulap_site * {                                           \
        static const gpulap_site site = GPULAP_SITE(name, category, flags); \
        return &site;                                                       \
    }()
#define GPULAP_JOIN(left, right) left##right
#ifdef GPULAP_DISABLE
#define GPULAP_GUARD(type, number, ...) GPULAP_OFF_VOID(gpulap::type(__VA_ARGS__))
#else
#define GPULAP_GUARD(type, number, ...) const gpulap::type GPULAP_JOIN(gpulap_guard_, number)(__VA_ARGS__)
#endif

#endif
