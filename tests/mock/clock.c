/* The virtual host clock, the device's counter and their calibration, and the rest that the linker wraps. */
#include "mock/internal.h"

#include "os/cycles.h"

#include <math.h>

#define RAW_CLOCK_OFFSET_NS (-3000000000)
#ifdef _WIN32
#define HOST_TICKS_PER_NS 2 /* so that a performance counter that is taken for nanoseconds shows */
#else
#define HOST_TICKS_PER_NS 1
#endif

static _Atomic int64_t now_ns = 1000000000000;
static _Thread_local uint64_t locks_taken;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names. */
int64_t __wrap_gpulap_now_ns(void) {
    return atomic_load_explicit(&now_ns, memory_order_relaxed);
}

int64_t __wrap_gpulap_clock_ticks_to_ns(uint64_t ticks) {
    return (int64_t)ticks / HOST_TICKS_PER_NS;
}

int64_t __wrap_gpulap_clock_raw_offset_ns(void) {
    return RAW_CLOCK_OFFSET_NS;
}

/* CPU events then read the virtual clock too. */
struct cycle_counter __wrap_gpulap_cycles_choose_counter(void) {
    return (struct cycle_counter){.per_second = 1000000000};
}

void __real_gpulap_lock(void *mutex);

void __wrap_gpulap_lock(void *mutex) {
    locks_taken++;
    __real_gpulap_lock(mutex);
}
/* NOLINTEND(bugprone-reserved-identifier) */

uint64_t mock_locks_taken(void) {
    return locks_taken;
}

void mock_lock(struct mock *mock) {
    test_lock(&mock->mutex);
}

void mock_unlock(struct mock *mock) {
    test_unlock(&mock->mutex);
}

void mock_sleep(int64_t duration_ns) {
    now_ns += duration_ns;
}

void mock_advance_clock_to(int64_t time_ns) {
    int64_t seen_ns = now_ns;
    while (seen_ns < time_ns && !atomic_compare_exchange_weak(&now_ns, &seen_ns, time_ns))
        continue;
}

uint64_t mock_ticks_at(const struct mock *mock, int64_t time_ns) {
    return mock->epoch_ticks + (uint64_t)(int64_t)ceil((double)(time_ns - mock->epoch_ns) / mock->true_period_ns);
}

int64_t mock_time_of(const struct mock *mock, uint64_t ticks) {
    return mock->epoch_ns + (int64_t)ceil((double)(int64_t)(ticks - mock->epoch_ticks) * mock->true_period_ns);
}

void mock_set_counter(struct mock *mock, uint64_t ticks) {
    mock_lock(mock);
    mock->epoch_ns = now_ns;
    mock->epoch_ticks = ticks;
    mock_unlock(mock);
}

void mock_set_period(struct mock *mock, float period_ns) {
    mock_lock(mock);
    mock->epoch_ticks = mock_ticks_at(mock, now_ns);
    mock->epoch_ns = now_ns;
    mock->config.period_ns = period_ns;
    mock->true_period_ns = (period_ns > 0 && isfinite(period_ns) ? period_ns : 1) / (1 + mock->config.drift_ppm / 1e6);
    mock_unlock(mock);
}

static VkResult list_time_domains(struct mock *mock, bool is_ext, uint32_t *count, VkTimeDomainEXT *domains) {
    const struct mock_config *config = &mock->config;
    /* The loader hands out both names, whatever the driver has. */
    (void)REQUIRE(mock, config->features & GPULAP_FEATURE_CALIBRATED_TIMESTAMPS && is_ext == config->calibration_is_ext,
                  "extension", "time domains were asked of an extension that is not enabled");
    mock_lock(mock);
    const bool fails = mock_call_fails(mock);
    mock_unlock(mock);
    if (fails)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *count = domains ? MIN(*count, config->time_domain_count) : config->time_domain_count;
    if (domains)
        memcpy(domains, config->time_domains, *count * sizeof *domains);
    return *count < config->time_domain_count ? VK_INCOMPLETE : VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_time_domains_khr(VkPhysicalDevice device, uint32_t *count,
                                                            VkTimeDomainEXT *domains) {
    return list_time_domains(mock_of(device), false, count, domains);
}

static VKAPI_ATTR VkResult VKAPI_CALL list_time_domains_ext(VkPhysicalDevice device, uint32_t *count,
                                                            VkTimeDomainEXT *domains) {
    return list_time_domains(mock_of(device), true, count, domains);
}

static uint64_t read_domain(struct mock *mock, VkTimeDomainEXT domain, int64_t time_ns) {
    const struct mock_config *config = &mock->config;
    bool listed = false;
    for (uint32_t i = 0; i < config->time_domain_count; i++)
        listed |= config->time_domains[i] == domain;
    (void)REQUIRE(mock, listed, "02354", "a time domain that the device does not list");
    switch (domain) {
    case VK_TIME_DOMAIN_DEVICE_EXT: {
        const int64_t error_ns = ((int64_t)(mock->totals.calibrations % 3) - 1) * (int64_t)(config->deviation_ns / 2);
        const uint32_t bits = config->families[0].valid_bits;
        return mock_ticks_at(mock, time_ns + config->calibration_skew_ns + error_ns) & UINT64_MAX >> (64 - bits) % 64;
    }
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT:
        return (uint64_t)time_ns;
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT:
        return (uint64_t)(time_ns + RAW_CLOCK_OFFSET_NS);
    case VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_EXT:
        return (uint64_t)time_ns * HOST_TICKS_PER_NS;
    default:
        mock_violate(mock, "unknown domain", "a time domain that the library cannot know was read");
        return 0;
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL calibrate(VkDevice device, uint32_t count,
                                                const VkCalibratedTimestampInfoEXT *infos, uint64_t *timestamps,
                                                uint64_t *deviation_ns) {
    struct mock *mock = mock_of(device);
    mock_lock(mock);
    const bool fails = mock_call_fails(mock);
    const int64_t time_ns = now_ns;
    mock->totals.calibrations++;
    for (uint32_t i = 0; i < count && !fails; i++) {
        for (uint32_t j = 0; j < i; j++)
            (void)REQUIRE(mock, infos[i].timeDomain != infos[j].timeDomain, "09246", "a time domain is given twice");
        timestamps[i] = read_domain(mock, infos[i].timeDomain, time_ns);
        *deviation_ns = mock->config.deviation_ns;
    }
    mock_unlock(mock);
    return fails ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

/* Older headers lack the KHR names. */
const struct entry_point mock_clock_entries[] = {
    ENTRY(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT, list_time_domains_ext),
    ENTRY(vkGetCalibratedTimestampsEXT, calibrate),
    {"vkGetPhysicalDeviceCalibrateableTimeDomainsKHR", (PFN_vkVoidFunction)list_time_domains_khr},
    {"vkGetCalibratedTimestampsKHR", (PFN_vkVoidFunction)calibrate},
    {0},
};
