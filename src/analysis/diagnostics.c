/* What the profiler logged while a capture was taken: each message once, with its highest count. */
#include "analysis/diagnostics.h"

#include "analysis/common/allocate.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>

void add_diagnostic(struct diagnostics *diagnostics, const gpulap_event *event) {
    if (event->kind != GPULAP_EVENT_DIAGNOSTIC)
        return;
    diagnostics->is_over_budget |= strcmp(event->site->category, gpulap_result_name(GPULAP_ERROR_OVER_BUDGET)) == 0;
    const uint64_t key = gpulap_hash_bytes(0, event->name, strlen(event->name));
    size_t index = 0;
    while (index < diagnostics->count && diagnostics->items[index].key != key)
        index++;
    if (index == MAX_DIAGNOSTICS) {
        diagnostics->has_more = true;
        return;
    }
    struct diagnostic *diagnostic = &diagnostics->items[index];
    if (index == diagnostics->count) {
        diagnostics->count++;
        diagnostic->key = key;
        (void)snprintf(diagnostic->message, sizeof diagnostic->message, "%s", event->name);
    }
    diagnostic->count = GPULAP_MAX(diagnostic->count, (uint64_t)GPULAP_MAX(event->as.value, 1));
}

char *diagnostic_text(struct host *host, const struct diagnostic *diagnostic) {
    return diagnostic->count == 1
               ? allocate_text(host, "%s", diagnostic->message)
               : allocate_text(host, "%s (%" PRIu64 " times)", diagnostic->message, diagnostic->count);
}
