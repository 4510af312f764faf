/* Keeps a command buffer's recorder in step with its open scopes. */
#include "track/record/recording.h"

static const gpulap_site pass_site = {.name = "", .category = "pass", .file = ""};

static gpulap_recorder *get_recorder(struct tracked_recording *recording) {
    if (!recording->has_scopes) {
        recording->has_scopes = true;
        if (recording->pass.is_suspended)
            recording->options.flags |= GPULAP_COMMANDS_RESUMING;
        recording->recorder =
            gpulap_begin_reusable(recording->context->profiler, recording->handle, &recording->options);
    }
    return recording->recorder;
}

static void flush_end(struct tracked_recording *recording) {
    if (recording->has_deferred_end)
        gpulap_end(recording->recorder);
    recording->has_stamped |= recording->has_deferred_end;
    recording->has_deferred_end = false;
}

/* An end can be deferred only if all work that may follow is hooked, and draws are hooked only if they are timed. */
static void defer_end(struct tracked_recording *recording) {
    flush_end(recording);
    recording->has_deferred_end = true;
    if ((recording->pass.is_inside && !recording->context->times_draws) ||
        atomic_load_explicit(&recording->context->has_unhooked_work, memory_order_relaxed))
        flush_end(recording);
}

static void begin_or_next(struct tracked_recording *recording, const gpulap_site *site, const char *name) {
    (recording->has_deferred_end ? gpulap_next_named_at : gpulap_begin_named_at)(get_recorder(recording), site, name);
    recording->has_deferred_end = false;
    recording->has_stamped = true;
}

/* Tells the recorder of the labels that have ended or begun since a timestamp was last known to be allowed. */
static void flush_scopes(struct tracked_recording *recording) {
    for (; recording->deferred_carried_ends && !recording->begun_scopes; recording->deferred_carried_ends--) {
        flush_end(recording);
        gpulap_end_carried(get_recorder(recording));
        recording->has_stamped = true;
    }
    const struct open_scopes *open = &recording->open;
    for (uint32_t i = recording->begun_scopes; i < open->scopes.count; i = ++recording->begun_scopes)
        begin_or_next(recording, open->scopes.items[i].site, gpulap_open_scope_name(open, i));
}

static void flush_scopes_if_allowed(struct tracked_recording *recording) {
    if (recording->has_work && !recording->pass.is_suspended)
        flush_scopes(recording);
}

static void end_scopes_above(struct tracked_recording *recording, size_t depth) {
    for (; recording->begun_scopes > depth; recording->begun_scopes--)
        defer_end(recording);
}

void gpulap_force_stamps(const struct recording_context *context, VkCommandBuffer commands) {
    if (context->stamp_barrier)
        context->stamp_barrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0,
                               NULL, 0, NULL, 0, NULL);
}

static void force_new_stamps(struct tracked_recording *recording) {
    if (recording->has_stamped && gpulap_pass_is_outside(&recording->pass))
        gpulap_force_stamps(recording->context, recording->handle);
    recording->has_stamped = false;
}

void gpulap_recording_note_work(struct tracked_recording *recording) {
    recording->has_work = true;
    flush_scopes(recording);
    flush_end(recording);
}

void gpulap_recording_before_work(struct tracked_recording *recording) {
    gpulap_recording_note_work(recording);
    force_new_stamps(recording);
}

/* ---- Labels and commands ---- */

void gpulap_recording_begin_label(struct tracked_recording *recording, const char *name) {
    if (recording->dropped_labels ||
        !gpulap_open_scopes_push(recording->context->host, &recording->open, &gpulap_label_site, name))
        recording->dropped_labels++;
    flush_scopes_if_allowed(recording);
}

void gpulap_recording_end_label(struct tracked_recording *recording) {
    struct named_scope *scopes = recording->open.scopes.items;
    size_t depth = recording->open.scopes.count;
    while (depth && (scopes[depth - 1].site != &gpulap_label_site || scopes[depth - 1].has_ended))
        depth--;
    if (recording->dropped_labels) {
        recording->dropped_labels--;
    } else if (depth && depth == recording->open.scopes.count) {
        end_scopes_above(recording, --recording->open.scopes.count);
    } else if (depth) {
        scopes[depth - 1].has_ended = true;
    } else if (!(recording->options.flags & GPULAP_COMMANDS_SECONDARY)) {
        recording->carried_ends++;
        recording->deferred_carried_ends++;
        flush_scopes_if_allowed(recording);
    }
}

void gpulap_recording_begin_command(struct tracked_recording *recording, const gpulap_site *site, const char *name) {
    recording->has_work = true;
    flush_scopes(recording);
    begin_or_next(recording, site, name);
    force_new_stamps(recording);
}

void gpulap_recording_end_command(struct tracked_recording *recording) {
    defer_end(recording);
}

/* ---- Render passes ----
 * A pass is timed from outside, which is right on a tiler too, except where it resumes or suspends. */

/* A buffer whose first work resumes a pass has been between the parts of that pass all along. */
static void note_resuming(struct tracked_recording *recording) {
    if (recording->has_work)
        return;
    recording->has_work = recording->begins_resumed = true;
    recording->pass = gpulap_pass_initial(recording->options.usage, recording->options.view_mask, true);
}

/* The recorder need not know of an ordinary pass, and is faster if it does not. */
static void declare_pass(struct tracked_recording *recording, uint32_t view_mask, uint32_t flags) {
    recording->is_pass_declared |= view_mask || flags;
    if (recording->is_pass_declared)
        gpulap_begin_pass(get_recorder(recording), view_mask, flags);
    gpulap_pass_begin(&recording->pass, view_mask, flags);
}

void gpulap_recording_before_pass(struct tracked_recording *recording, const char *name, uint32_t view_mask,
                                  uint32_t flags) {
    (void)gpulap_open_scopes_push(recording->context->host, &recording->open, &pass_site, name);
    if (flags & VK_RENDERING_RESUMING_BIT)
        note_resuming(recording);
    else
        gpulap_recording_note_work(recording);
    declare_pass(recording, view_mask, flags);
}

void gpulap_recording_before_subpass(struct tracked_recording *recording, uint32_t view_mask, uint32_t flags) {
    flush_end(recording);
    declare_pass(recording, view_mask, flags);
}

/* Ends the pass's scope, and the labels around it that ended inside it. Labels that began inside it and are still open
 * end too, and begin again after it. */
static void end_pass_scope(struct tracked_recording *recording) {
    struct named_scope *scopes = recording->open.scopes.items;
    size_t kept = 0;
    for (size_t i = 0; i < recording->open.scopes.count; i++) {
        if (scopes[i].has_ended || scopes[i].site == &pass_site)
            end_scopes_above(recording, kept);
        else
            scopes[kept++] = scopes[i];
    }
    recording->open.scopes.count = kept;
}

void gpulap_recording_before_pass_end(struct tracked_recording *recording) {
    if (recording->pass.will_suspend)
        end_pass_scope(recording);
    flush_end(recording);
    if (recording->is_pass_declared)
        gpulap_end_pass(recording->recorder);
    recording->is_pass_declared = false;
}

void gpulap_recording_after_pass_end(struct tracked_recording *recording) {
    gpulap_pass_end(&recording->pass);
    end_pass_scope(recording);
    flush_scopes_if_allowed(recording);
}

void gpulap_recording_before_secondaries(struct tracked_recording *recording,
                                         const struct executed_secondaries *secondaries) {
    if (secondaries->begin_resumed)
        note_resuming(recording);
    gpulap_recording_before_work(recording);
    if (secondaries->have_scopes)
        gpulap_execute_commands(recording->context->profiler, get_recorder(recording), secondaries->count,
                                secondaries->handles);
    /* An empty pass tells the recorder that the secondaries have suspended one, or have resumed and ended one. */
    if (gpulap_pass_follow_secondary(&recording->pass, secondaries->end_suspended)) {
        gpulap_begin_pass(recording->recorder, 0,
                          GPULAP_PASS_SECONDARIES | (secondaries->end_suspended ? GPULAP_PASS_SUSPENDING : 0));
        gpulap_end_pass(recording->recorder);
    }
}

/* ---- The end ---- */

void gpulap_recording_finish(struct tracked_recording *recording) {
    if (!recording->has_work)
        return;
    flush_scopes(recording);
    if (recording->options.flags & GPULAP_COMMANDS_SECONDARY)
        end_scopes_above(recording, 0);
    flush_end(recording);
    force_new_stamps(recording);
    gpulap_carry_scopes(recording->recorder);
    gpulap_end_commands(recording->recorder);
    recording->recorder = NULL;
}

void gpulap_recording_reset(struct tracked_recording *recording) {
    if (recording->has_scopes)
        gpulap_release_commands(recording->context->profiler, recording->handle);
    recording->open.scopes.count = 0;
    *recording =
        (struct tracked_recording){.context = recording->context, .handle = recording->handle, .open = recording->open};
}
