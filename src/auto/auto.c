/* Keeps the engine's options, and tells it once if gpulap is not hooked up. */
#include "auto/auto.h"

#include "base/host.h"

static gpulap_auto_options auto_options;
static atomic_flag auto_options_lock = ATOMIC_FLAG_INIT; /* held only over a copy */
static _Atomic bool has_reported_unseen;

static void copy_auto_options(gpulap_auto_options *to, const gpulap_auto_options *from) {
    while (atomic_flag_test_and_set(&auto_options_lock))
        continue;
    *to = *from;
    atomic_flag_clear(&auto_options_lock);
}

gpulap_result gpulap_set_auto_options(const gpulap_auto_options *options) {
    const gpulap_auto_options chosen = options ? *options : (gpulap_auto_options){0};
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &chosen.host);
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&host, gpulap_auto_options, &chosen);
    if (result != GPULAP_OK)
        return result;
    if (chosen.scopes & ~(GPULAP_AUTO_SUBMITS | GPULAP_AUTO_PASSES | GPULAP_AUTO_DRAWS))
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "options.scopes has a bit that is no GPULAP_AUTO_*");
    copy_auto_options(&auto_options, &chosen);
    atomic_store(&has_reported_unseen, false); /* there may be a new log, which has not heard it */
    return GPULAP_OK;
}

gpulap_auto_options gpulap_get_auto_options(void) {
    gpulap_auto_options options;
    copy_auto_options(&options, &auto_options);
    return options;
}

static GPULAP_NOINLINE void log_unseen(const char *what) {
    const gpulap_auto_options options = gpulap_get_auto_options();
    struct host host;
    gpulap_host_init(&host, &options.host);
    gpulap_fail(&host, GPULAP_ERROR_NOT_INTERCEPTED,
                "gpulap never saw this %s, and leaves it alone. It must see vkCreateInstance and vkCreateDevice: link "
                "gpulap::auto ahead of the Vulkan loader, or give volk or vulkan.hpp the result of "
                "gpulap_intercept(vkGetInstanceProcAddr)",
                what);
}

void gpulap_report_unseen(const char *what) {
    if (!atomic_load_explicit(&has_reported_unseen, memory_order_relaxed) &&
        !atomic_exchange(&has_reported_unseen, true))
        log_unseen(what);
}
