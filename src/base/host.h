/* The caller's allocator and log, as the rest of the library uses them. */
#ifndef GPULAP_BASE_HOST_H
#define GPULAP_BASE_HOST_H

#include "base/compiler.h"
#include "base/messages.h"

#include <gpulap/base.h>

#include <stdatomic.h>

#define GPULAP_RESULT_COUNT (GPULAP_ERROR_HANG + 1)

struct host {
    gpulap_host callbacks;
    _Atomic uint64_t occurrences[GPULAP_RESULT_COUNT];
    struct messages messages;
};

/* Fills in the defaults; `callbacks` may be null. The host can log even if this fails. */
gpulap_result gpulap_host_init(struct host *host, const gpulap_host *callbacks);

/* Both report GPULAP_ERROR_OUT_OF_MEMORY before they return null. */
void *gpulap_allocate(struct host *host, size_t size_bytes);
void *gpulap_allocate_zeroed(struct host *host, size_t size_bytes);

/* `memory` may be null, and may hold `host` itself. */
void gpulap_free(struct host *host, void *memory);

/* Logs why a call fails, every time, and returns `code`. */
GPULAP_PRINTF(3) gpulap_result gpulap_fail(struct host *host, gpulap_result code, const char *format, ...);

/* Log what can recur in every frame, each message ever more rarely: misuse as an error, anything else as a warning.
 * Put names in double quotes, where their digits tell messages apart; see messages.h. */
GPULAP_PRINTF(3) void gpulap_log_misuse(struct host *host, gpulap_result code, const char *format, ...);
GPULAP_PRINTF(3) void gpulap_log_warning(struct host *host, gpulap_result code, const char *format, ...);

/* Counts a message without logging it, and returns how often it has occurred. 0 if the table is full. */
uint64_t gpulap_messages_count(struct host *host, gpulap_result code, const char *format, const char *text);
void gpulap_messages_free(struct host *host);

static inline gpulap_result gpulap_first_error(gpulap_result earlier, gpulap_result later) {
    return earlier != GPULAP_OK ? earlier : later;
}

/* Refuses a struct of the caller's whose `reserved` is not zero, since a later version would give that a meaning. */
#define gpulap_check_reserved(host, type, value) \
    gpulap_check_zero(host, #type, (value)->reserved, sizeof((value)->reserved))
gpulap_result gpulap_check_zero(struct host *host, const char *type, const void *reserved, size_t size_bytes);

#endif
