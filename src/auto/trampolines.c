/* A trampoline passes a call to the hook of its device, or to the loader if gpulap never saw that device. */
#include "auto/trampolines.h"

#include <string.h>

static _Atomic(PFN_vkVoidFunction) loader_functions[HOOKED_FUNCTION_COUNT];

static inline PFN_vkVoidFunction target_of(const void *handle, size_t number) {
    const struct tracked_device *device = handle ? gpulap_dispatch_find(handle) : NULL;
    if (GPULAP_LIKELY(device && device->hooked[number]))
        return device->hooked[number];
    return atomic_load_explicit(&loader_functions[number], memory_order_relaxed);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_TRAMPOLINE(result, name, parameters, arguments)                                              \
    static VKAPI_ATTR result VKAPI_CALL trampoline_##name parameters {                                      \
        GPULAP_RETURN_##result((result(VKAPI_PTR *) parameters)target_of(handle, HOOKED_##name)) arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
GPULAP_HOOKED_FUNCTIONS(DEFINE_TRAMPOLINE)

static const struct hook trampolines[HOOKED_FUNCTION_COUNT] = {
#define LIST_TRAMPOLINE(result, name, parameters, arguments) {"vk" #name, (PFN_vkVoidFunction)trampoline_##name},
    GPULAP_HOOKED_FUNCTIONS(LIST_TRAMPOLINE)};

PFN_vkVoidFunction gpulap_find_trampoline(const char *name, PFN_vkVoidFunction function) {
    for (size_t i = 0; i < HOOKED_FUNCTION_COUNT; i++) {
        if (strcmp(name, trampolines[i].name) == 0) {
            atomic_store(&loader_functions[i], function);
            return trampolines[i].function;
        }
    }
    return function;
}

void gpulap_connect_trampolines(struct tracked_device *device) {
    for (size_t i = 0; i < HOOKED_FUNCTION_COUNT; i++)
        device->hooked[i] = gpulap_tracker_device_function(device->next.handle, trampolines[i].name);
}
