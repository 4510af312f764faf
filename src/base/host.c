/* Allocation and diagnostics through the caller's callbacks. */
#include "base/host.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *default_allocate(void *user, size_t size_bytes) {
    (void)user;
    return malloc(size_bytes);
}

static void default_free(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void default_log(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    (void)fprintf(stderr, "gpulap: %s%s: %s\n", diagnostic->severity == GPULAP_SEVERITY_WARNING ? "warning: " : "",
                  gpulap_result_name(diagnostic->code), diagnostic->message);
}

gpulap_result gpulap_host_init(struct host *host, const gpulap_host *callbacks) {
    *host = (struct host){0};
    if (callbacks)
        host->callbacks = *callbacks;
    if (!host->callbacks.log)
        host->callbacks.log = default_log;
    if (!host->callbacks.allocate != !host->callbacks.free)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "host.allocate and host.free must be given together");
    if (!host->callbacks.allocate) {
        host->callbacks.allocate = default_allocate;
        host->callbacks.free = default_free;
    }
    return gpulap_check_reserved(host, gpulap_host, &host->callbacks);
}

void *gpulap_allocate(struct host *host, size_t size_bytes) {
    void *memory = host->callbacks.allocate(host->callbacks.user, size_bytes);
    if (!memory)
        gpulap_log_misuse(host, GPULAP_ERROR_OUT_OF_MEMORY, "the allocator refused %zu bytes", size_bytes);
    return memory;
}

void *gpulap_allocate_zeroed(struct host *host, size_t size_bytes) {
    void *memory = gpulap_allocate(host, size_bytes);
    return memory ? memset(memory, 0, size_bytes) : NULL;
}

void gpulap_free(struct host *host, void *memory) {
    if (memory)
        host->callbacks.free(host->callbacks.user, memory);
}

static void keep_message(struct host *host, struct message *message, gpulap_result code, const char *text) {
    const size_t text_bytes = strlen(text) + 1, size_bytes = sizeof(struct kept_message) + text_bytes;
    /* A failure of gpulap_allocate is a message itself, which must not recurse. The next occurrence tries again. */
    struct kept_message *none = NULL, *kept = code == GPULAP_ERROR_OUT_OF_MEMORY
                                                  ? host->callbacks.allocate(host->callbacks.user, size_bytes)
                                                  : gpulap_allocate(host, size_bytes);
    if (!kept)
        return;
    *kept = (struct kept_message){.code = code};
    memcpy(kept->text, text, text_bytes);
    if (!atomic_compare_exchange_strong(&message->kept, &none, kept))
        gpulap_free(host, kept);
}

uint64_t gpulap_messages_count(struct host *host, gpulap_result code, const char *format, const char *text) {
    struct message *message = gpulap_messages_entry(&host->messages, code, format, text);
    if (!message)
        return 0;
    const uint64_t count = atomic_fetch_add(&message->count, 1) + 1;
    if (host->messages.keeps_copies && !atomic_load(&message->kept))
        keep_message(host, message, code, text);
    atomic_store(&host->messages.has_changed, true);
    return count;
}

void gpulap_messages_free(struct host *host) {
    for (size_t i = 0; i < GPULAP_MAX_MESSAGES; i++)
        gpulap_free(host, atomic_exchange(&host->messages.entries[i].kept, NULL));
}

/* The first three occurrences, and then each power of ten. */
static bool is_worth_repeating(uint64_t count) {
    if (count <= 3)
        return true;
    while (count % 10 == 0)
        count /= 10;
    return count == 1;
}

static void log_diagnostic(struct host *host, gpulap_result code, gpulap_severity severity, bool recurs,
                           const char *format, va_list arguments) {
    uint64_t count = atomic_fetch_add_explicit(&host->occurrences[code], 1, memory_order_relaxed) + 1;
    char message[GPULAP_MAX_NAME_BYTES + 512];
    (void)vsnprintf(message, sizeof message, format, arguments);
    gpulap_text_make_printable(message);
    const uint64_t own_count = recurs ? gpulap_messages_count(host, code, format, message) : 0;
    count = own_count ? own_count : count;
    if (recurs && !is_worth_repeating(count))
        return;
    const size_t length = strlen(message);
    if (recurs && count >= 10)
        (void)snprintf(message + length, sizeof message - length, " (%" PRIu64 " times so far)", count);
    host->callbacks.log(host->callbacks.user, &(gpulap_diagnostic){code, severity, message, count});
}

#define LOG_VARIADIC(severity, recurs)                                   \
    do {                                                                 \
        va_list arguments;                                               \
        va_start(arguments, format);                                     \
        log_diagnostic(host, code, severity, recurs, format, arguments); \
        va_end(arguments);                                               \
    } while (0)

gpulap_result gpulap_fail(struct host *host, gpulap_result code, const char *format, ...) {
    LOG_VARIADIC(GPULAP_SEVERITY_ERROR, false);
    return code;
}

void gpulap_log_misuse(struct host *host, gpulap_result code, const char *format, ...) {
    LOG_VARIADIC(GPULAP_SEVERITY_ERROR, true);
}

void gpulap_log_warning(struct host *host, gpulap_result code, const char *format, ...) {
    LOG_VARIADIC(GPULAP_SEVERITY_WARNING, true);
}

gpulap_result gpulap_check_zero(struct host *host, const char *type, const void *reserved, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++)
        if (((const unsigned char *)reserved)[i])
            return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT,
                               "%s.reserved is not zero: zero the struct before you fill it in, or use the gpulap that "
                               "its header came from",
                               type);
    return GPULAP_OK;
}

const char *gpulap_result_name(gpulap_result result) {
    static const char *const names[GPULAP_RESULT_COUNT] = {
        [GPULAP_OK] = "ok",
        [GPULAP_ERROR_INVALID_ARGUMENT] = "invalid argument",
        [GPULAP_ERROR_OUT_OF_MEMORY] = "out of memory",
        [GPULAP_ERROR_UNSUPPORTED] = "unsupported",
        [GPULAP_ERROR_VULKAN] = "Vulkan error",
        [GPULAP_ERROR_DEVICE_LOST] = "device lost",
        [GPULAP_ERROR_NO_TIMESTAMPS] = "no timestamps",
        [GPULAP_ERROR_NEEDS_RESET] = "needs reset",
        [GPULAP_ERROR_POOL_LIMIT] = "pool limit",
        [GPULAP_ERROR_RING_FULL] = "ring full",
        [GPULAP_ERROR_STALE_FRAME] = "stale frame",
        [GPULAP_ERROR_FRAME_NOT_RETIRED] = "frame not retired",
        [GPULAP_ERROR_RECORDER_LEFT_OPEN] = "recorder left open",
        [GPULAP_ERROR_SCOPE_LEFT_OPEN] = "scope left open",
        [GPULAP_ERROR_EXTRA_END] = "extra end",
        [GPULAP_ERROR_SIMULTANEOUS_USE] = "simultaneous use",
        [GPULAP_ERROR_SCOPE_LIMIT] = "scope limit",
        [GPULAP_ERROR_DEPTH_LIMIT] = "depth limit",
        [GPULAP_ERROR_NAME_LIMIT] = "name limit",
        [GPULAP_ERROR_IMPLAUSIBLE_TIME] = "implausible time",
        [GPULAP_ERROR_CLOCK_MISMATCH] = "clock mismatch",
        [GPULAP_ERROR_FILE] = "file error",
        [GPULAP_ERROR_UNKNOWN_FORMAT] = "unknown format",
        [GPULAP_ERROR_NEWER_VERSION] = "newer version",
        [GPULAP_ERROR_DAMAGED] = "damaged",
        [GPULAP_ERROR_TRUNCATED] = "truncated",
        [GPULAP_ERROR_BUFFER_FULL] = "buffer full",
        [GPULAP_ERROR_UNKNOWN_ALLOCATION] = "unknown allocation",
        [GPULAP_ERROR_UNKNOWN_DRIVER] = "unknown driver",
        [GPULAP_ERROR_OVER_BUDGET] = "over budget",
        [GPULAP_ERROR_FILE_IN_USE] = "file in use",
        [GPULAP_ERROR_RETIRED_TOO_SOON] = "retired too soon",
        [GPULAP_ERROR_QUERY_NOT_ALLOWED] = "query not allowed",
        [GPULAP_ERROR_NOT_INTERCEPTED] = "not intercepted",
        [GPULAP_ERROR_HANG] = "hang",
    };
    return (size_t)result < GPULAP_COUNT_OF(names) ? names[result] : "unknown result";
}
