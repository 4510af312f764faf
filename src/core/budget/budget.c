/* Keeps the budget's settings, and gives each frame its plan and its estimate of added time. */
#include "core/budget/budget.h"

#include <math.h>

/* ---- Settings ---- */

void gpulap_budget_init(struct budget *budget, struct host *host, _Atomic uint32_t *full_timing_frames) {
    budget->host = host;
    budget->full_timing_frames = full_timing_frames;
    gpulap_mutex_init(&budget->lock);
}

void gpulap_budget_free(struct budget *budget) {
    gpulap_free(budget->host, budget->schedule);
    gpulap_mutex_destroy(&budget->lock);
}

static bool has_limits(const struct budget *budget) {
    return budget->share > 0 || budget->filters.levels || !gpulap_category_filter_is_empty(&budget->filters.categories);
}

static void unlock_budget(struct budget *budget) {
    atomic_store(&budget->may_be_selective, has_limits(budget) || budget->latest.is_selective);
    gpulap_unlock(&budget->lock);
}

static void publish_idle_gap(struct budget *budget) {
    if (budget->schedule)
        atomic_store(&budget->idle_gap_ns, (uint32_t)fmin(1.5 * budget->stamp_cost.stamp_ns + 1, UINT32_MAX));
}

gpulap_result gpulap_budget_set_share(struct budget *budget, double share) {
    gpulap_lock(&budget->lock);
    if (share > 0 && !budget->schedule)
        budget->schedule = gpulap_schedule_create(budget->host);
    const bool is_set = share <= 0 || budget->schedule;
    budget->share = is_set ? share : 0;
    publish_idle_gap(budget);
    unlock_budget(budget);
    return is_set ? GPULAP_OK : GPULAP_ERROR_OUT_OF_MEMORY;
}

void gpulap_budget_set_levels(struct budget *budget, uint32_t levels) {
    gpulap_lock(&budget->lock);
    budget->filters.levels = levels;
    unlock_budget(budget);
}

bool gpulap_budget_set_category(struct budget *budget, const char *category, bool on) {
    gpulap_lock(&budget->lock);
    const bool fits = gpulap_category_filter_set(&budget->filters.categories, category, on);
    unlock_budget(budget);
    return fits;
}

/* ---- Planning ---- */

static bool count_down(_Atomic uint32_t *counter) {
    uint32_t left = atomic_load(counter);
    while (left && !atomic_compare_exchange_weak(counter, &left, left - 1)) {
    }
    return left != 0;
}

static enum probe usual_probe(gpulap_frame_id id) {
    return id % 16 == 8 ? PROBE_STAMP : id % 32 == 12 ? PROBE_RESOLVE : PROBE_NONE;
}

static void plan_locked(struct budget *budget, bool is_selective, struct plan *plan) {
    *plan = (struct plan){plan->probe, plan->idle_gap_ns, .is_selective = is_selective, .filters = budget->filters};
    if (is_selective && budget->share > 0) {
        gpulap_schedule_plan(budget->schedule, &budget->stamp_cost, budget->share, plan);
        if (budget->stamp_cost.probes_ns.count < 3 && plan->probe == PROBE_NONE) /* nothing can be planned without */
            plan->probe = PROBE_STAMP;
    }
    budget->latest = *plan;
}

void gpulap_budget_plan_frame(struct budget *budget, gpulap_frame_id id, struct plan *plan) {
    plan->probe = (uint8_t)usual_probe(id);
    plan->idle_gap_ns = atomic_load_explicit(&budget->idle_gap_ns, memory_order_relaxed);
    plan->is_selective = plan->is_sampled = false;
    const bool times_everything = count_down(budget->full_timing_frames);
    atomic_store_explicit(&budget->is_first_frame, id == 1 && !times_everything, memory_order_relaxed);
    if (!atomic_load(&budget->may_be_selective))
        return;
    gpulap_lock(&budget->lock);
    plan_locked(budget, !times_everything && has_limits(budget), plan);
    unlock_budget(budget);
}

void gpulap_budget_plan_outside_frame(struct budget *budget, bool runs_once, struct plan *plan) {
    plan->is_selective = plan->is_sampled = false;
    plan->idle_gap_ns = 0;
    if (!atomic_load(&budget->may_be_selective))
        return;
    gpulap_lock(&budget->lock);
    /* A tracked device's first frame begins with the device, before the program can set anything. */
    if (runs_once && !budget->latest.is_selective && atomic_load(&budget->is_first_frame))
        plan_locked(budget, has_limits(budget), &(struct plan){.probe = PROBE_NONE});
    *plan = runs_once ? budget->latest : (struct plan){.is_selective = has_limits(budget), .filters = budget->filters};
    gpulap_unlock(&budget->lock);
}

/* ---- Learning ---- */

void gpulap_budget_learn(struct budget *budget, const struct plan *plan, const struct frame_measurements *measured,
                         gpulap_frame *frame) {
    struct stamp_cost *cost = &budget->stamp_cost;
    gpulap_lock(&budget->lock);
    if (measured->probes_ns[PROBE_STAMP] != GPULAP_UNKNOWN) {
        gpulap_stamp_cost_add_probe(cost, measured->probes_ns[PROBE_STAMP]);
        publish_idle_gap(budget);
    }
    if (measured->probes_ns[PROBE_RESOLVE] != GPULAP_UNKNOWN) {
        gpulap_recent_add(&budget->resolve_probes_ns, (double)measured->probes_ns[PROBE_RESOLVE]);
        budget->resolve_probe_ns = gpulap_recent_quantile(&budget->resolve_probes_ns, 0.5);
    }
    /* The probe of a resolve includes one stamp. */
    const double resolves_ns = measured->resolves * fmax(budget->resolve_probe_ns - cost->stamp_ns, 0);
    if (budget->share > 0 && plan->is_sampled)
        gpulap_schedule_learn(budget->schedule, cost, budget->share, resolves_ns, plan, measured, frame);

    const bool is_compared = gpulap_knows_drain_cost(cost);
    frame->added_ns = GPULAP_UNKNOWN;
    if ((is_compared || cost->probes_ns.count) && frame->duration_ns != GPULAP_UNKNOWN) {
        frame->added_ns =
            llround(fmin(gpulap_likely_cost_ns(cost, measured->stamps) + resolves_ns, (double)frame->duration_ns));
        frame->added_basis = is_compared ? GPULAP_COST_COMPARED_FRAMES : GPULAP_COST_ADJACENT_STAMPS;
    }
    gpulap_unlock(&budget->lock);
}
