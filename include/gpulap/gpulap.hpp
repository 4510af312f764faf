// For C++: a GPU scope that ends itself.
#ifndef GPULAP_GPULAP_HPP
#define GPULAP_GPULAP_HPP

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

} // namespace gpulap

// Times the rest of the enclosing block. The arguments are those of GPULAP_BEGIN, GPULAP_BEGIN_IN and
// GPULAP_BEGIN_NAMED.
#define GPULAP_SCOPE(recorder, name) GPULAP_SCOPE_IN(recorder, name, "", 0)
#define GPULAP_SCOPE_IN(recorder, name, category, flags) \
    GPULAP_GUARD(__COUNTER__, recorder, GPULAP_STATIC_SITE(name, category, flags))
#define GPULAP_SCOPE_NAMED(recorder, name) GPULAP_GUARD(__COUNTER__, recorder, GPULAP_STATIC_SITE("", "", 0), name)

#define GPULAP_STATIC_SITE(name, category, flags)                           \
    []() -> const gpulap_site * {                                           \
        static const gpulap_site site = GPULAP_SITE(name, category, flags); \
        return &site;                                                       \
    }()
#define GPULAP_JOIN(left, right) left##right
#ifdef GPULAP_DISABLE
#define GPULAP_GUARD(number, ...) GPULAP_OFF_VOID(gpulap::scope_guard(__VA_ARGS__))
#else
#define GPULAP_GUARD(number, ...) const gpulap::scope_guard GPULAP_JOIN(gpulap_guard_, number)(__VA_ARGS__)
#endif

#endif
