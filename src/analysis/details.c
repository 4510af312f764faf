/* What the scopes of each path carry beside their times. */
#include "analysis/details.h"

static void add_figure(struct detail_totals *totals, uint64_t frame, bool is_known, int64_t figure) {
    totals->calls++;
    totals->frames += totals->last_frame != frame;
    totals->last_frame = frame;
    if (!is_known)
        return;
    totals->min = totals->samples ? GPULAP_MIN(totals->min, figure) : figure;
    totals->max = totals->samples ? GPULAP_MAX(totals->max, figure) : figure;
    totals->samples++;
    totals->sum += (double)figure;
}

static void add_detail(struct detail_totals *kinds, uint64_t frame, const gpulap_detail *detail) {
    if (detail->has_value)
        add_figure(&kinds[DETAIL_VALUE], frame, true, detail->value);
    if (detail->has_commands) {
        add_figure(&kinds[DETAIL_DRAWS], frame, true, detail->commands.draws);
        add_figure(&kinds[DETAIL_DISPATCHES], frame, true, detail->commands.dispatches);
        add_figure(&kinds[DETAIL_BARRIERS], frame, true, detail->commands.barriers);
    }
    const int64_t counts[] = {detail->counts.vertices, detail->counts.primitives, detail->counts.fragment_invocations,
                              detail->counts.compute_invocations};
    for (size_t i = 0; detail->has_counts && i < GPULAP_COUNT_OF(counts); i++)
        add_figure(&kinds[DETAIL_VERTICES + i], frame, detail->counts_status == GPULAP_STATUS_TIMED && counts[i] >= 0,
                   counts[i]);
}

void add_details(struct host *host, struct details *details, const gpulap_frame *frame,
                 const gpulap_frame_paths *paths) {
    details->frame_count++;
    for (const gpulap_scope *scope = frame->scopes, *end = scope + frame->scope_count; scope != end; scope++) {
        if (GPULAP_LIKELY(!scope->detail))
            continue;
        const uint32_t path = paths->scope_paths[scope - frame->scopes];
        if (path == GPULAP_NO_PATH || scope->status == GPULAP_STATUS_NOT_EXECUTED)
            continue;
        while (details->paths.count <= path)
            *APPEND_TO(host, &details->paths) = NULL;
        if (!details->paths.items[path])
            details->paths.items[path] = gpulap_allocate_zeroed(host, sizeof(struct path_details));
        add_detail(details->paths.items[path]->kinds, details->frame_count, scope->detail);
    }
}

void free_details(struct host *host, struct details *details) {
    for (size_t i = 0; i < details->paths.count; i++)
        gpulap_free(host, details->paths.items[i]);
    gpulap_array_free(host, &details->paths);
}

const struct detail_totals *find_detail(const struct details *details, uint32_t path, enum detail_kind kind) {
    const struct path_details *found = path < details->paths.count ? details->paths.items[path] : NULL;
    return found && found->kinds[kind].samples ? &found->kinds[kind] : NULL;
}
