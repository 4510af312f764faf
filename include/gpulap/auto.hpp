// For C++, where auto.h includes it: scopes that end themselves, and auto.h's calls for wrapped handles and strings.
//
// A handle may be anything that converts to Vulkan's, such as vk::CommandBuffer, or whose operator* gives such a thing,
// as with vk::UniqueCommandBuffer and vk::raii::CommandBuffer. A name may be anything with data() and size().
#ifndef GPULAP_AUTO_HPP
#define GPULAP_AUTO_HPP

#include <gpulap/auto.h>
#include <gpulap/gpulap.hpp>

namespace gpulap {
namespace detail {

// In each pair the first is preferred, since 0 is an int.
template <class Handle, class Wrapper>
auto unwrap(const Wrapper &wrapper, int) -> decltype(static_cast<Handle>(wrapper)) {
    return static_cast<Handle>(wrapper);
}
template <class Handle, class Owner> auto unwrap(const Owner &owner, long) -> decltype(static_cast<Handle>(*owner)) {
    return static_cast<Handle>(*owner);
}

struct text {
    const char *data;
    size_t length;
};
template <class String>
auto text_of(const String &name, size_t length, int) -> decltype(text{name.data(), static_cast<size_t>(name.size())}) {
    const size_t size = static_cast<size_t>(name.size());
    return {size ? name.data() : "", size < length ? size : length};
}
inline text text_of(const char *name, size_t length, long) {
    return {name, length};
}

} // namespace detail
} // namespace gpulap

// The parentheses keep the macros of GPULAP_DISABLE from a name.
#define GPULAP_UNWRAP(Handle, wrapper) gpulap::detail::unwrap<Handle>(wrapper, 0)
#define GPULAP_WRAPS(Handle) \
    class Wrapper, class = decltype(GPULAP_UNWRAP(Handle, *static_cast<const Wrapper *>(nullptr)))

template <GPULAP_WRAPS(VkDevice)> gpulap_profiler *(gpulap_profiler_of)(const Wrapper &device) {
    return gpulap_profiler_of(GPULAP_UNWRAP(VkDevice, device));
}
template <GPULAP_WRAPS(VkDevice)> gpulap_ledger *(gpulap_ledger_of)(const Wrapper &device) {
    return gpulap_ledger_of(GPULAP_UNWRAP(VkDevice, device));
}
template <GPULAP_WRAPS(VkCommandBuffer)> void(gpulap_cmd_begin)(const Wrapper &commands, const gpulap_site *site) {
    gpulap_cmd_begin(GPULAP_UNWRAP(VkCommandBuffer, commands), site);
}
template <GPULAP_WRAPS(VkCommandBuffer)> void(gpulap_cmd_next)(const Wrapper &commands, const gpulap_site *site) {
    gpulap_cmd_next(GPULAP_UNWRAP(VkCommandBuffer, commands), site);
}
template <GPULAP_WRAPS(VkCommandBuffer), class Name>
void(gpulap_cmd_begin_named)(const Wrapper &commands, const gpulap_site *site, const Name &name, size_t length) {
    const gpulap::detail::text text = gpulap::detail::text_of(name, length, 0);
    gpulap_cmd_begin_named(GPULAP_UNWRAP(VkCommandBuffer, commands), site, text.data, text.length);
}
template <GPULAP_WRAPS(VkCommandBuffer), class Name>
void(gpulap_cmd_next_named)(const Wrapper &commands, const gpulap_site *site, const Name &name, size_t length) {
    const gpulap::detail::text text = gpulap::detail::text_of(name, length, 0);
    gpulap_cmd_next_named(GPULAP_UNWRAP(VkCommandBuffer, commands), site, text.data, text.length);
}
template <GPULAP_WRAPS(VkCommandBuffer)> void(gpulap_cmd_end)(const Wrapper &commands) {
    gpulap_cmd_end(GPULAP_UNWRAP(VkCommandBuffer, commands));
}
template <GPULAP_WRAPS(VkCommandBuffer)> void(gpulap_cmd_set_value)(const Wrapper &commands, int64_t value) {
    gpulap_cmd_set_value(GPULAP_UNWRAP(VkCommandBuffer, commands), value);
}
template <GPULAP_WRAPS(VkCommandBuffer)> void(gpulap_cmd_count_pipeline)(const Wrapper &commands) {
    gpulap_cmd_count_pipeline(GPULAP_UNWRAP(VkCommandBuffer, commands));
}

namespace gpulap {

// Begins a scope, and ends it when it goes out of scope, which must be before vkEndCommandBuffer.
class cmd_scope_guard {
public:
    template <GPULAP_WRAPS(VkCommandBuffer)>
    cmd_scope_guard(const Wrapper &commands, const gpulap_site *site)
        : commands_(GPULAP_UNWRAP(VkCommandBuffer, commands)) {
        gpulap_cmd_begin(commands_, site);
    }
    template <GPULAP_WRAPS(VkCommandBuffer), class Name>
    cmd_scope_guard(const Wrapper &commands, const gpulap_site *site, const Name &name)
        : commands_(GPULAP_UNWRAP(VkCommandBuffer, commands)) {
        gpulap_cmd_begin_named(commands_, site, name, GPULAP_TERMINATED);
    }
    ~cmd_scope_guard() {
        gpulap_cmd_end(commands_);
    }
    cmd_scope_guard(const cmd_scope_guard &) = delete;
    cmd_scope_guard &operator=(const cmd_scope_guard &) = delete;

private:
    VkCommandBuffer commands_;
};

} // namespace gpulap

#undef GPULAP_WRAPS
#undef GPULAP_UNWRAP

// Times the rest of the enclosing block. The arguments are those of GPULAP_CMD_BEGIN and its kin.
#define GPULAP_CMD_SCOPE(commands, name) GPULAP_CMD_SCOPE_IN(commands, name, "", 0)
#define GPULAP_CMD_SCOPE_IN(commands, name, category, flags) \
    GPULAP_GUARD(cmd_scope_guard, __COUNTER__, commands, GPULAP_STATIC_SITE(name, category, flags))
#define GPULAP_CMD_SCOPE_NAMED(commands, name) \
    GPULAP_GUARD(cmd_scope_guard, __COUNTER__, commands, GPULAP_STATIC_SITE("", "", 0), name)

#endif
